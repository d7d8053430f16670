"""How a source, a target and a shape become the arguments of a command. None of these calls UR.

An operand is a handle or an address, or None where the command has no such side.
"""

from typing import Any

import numpy as np

from conformance.support.geometry import Layout, Shape, Triple
from conformance.support.images import Format
from fixtures import OUT, launch_arguments

Arguments = dict[str, Any]
#: The variable of order_global.kernel.
VARIABLE_NAME = "order_global"


def _box(prefix: str, layout: Layout) -> Arguments:
    return {
        f"{prefix}Origin": layout.origin,
        f"{prefix}RowPitch": layout.row,
        f"{prefix}SlicePitch": layout.slice,
    }


def _pointers(source: Any, target: Any, shape: Shape) -> Arguments:
    return {"pSrc": source + shape.source_start, "pDst": target + shape.target_start}


def _pattern(source: Any, shape: Shape) -> Arguments:
    return {"pPattern": source, "patternSize": len(shape.unit)}


def _in_pixels(triple: Triple, shape: Shape) -> Triple:
    return triple[0] // shape.pixel, triple[1], triple[2]


def _image(image: Any, inside: Layout, outside: Layout, shape: Shape) -> Arguments:
    where = {"origin": _in_pixels(inside.origin, shape), "region": _in_pixels(shape.region, shape)}
    return {"hImage": image, **where, "rowPitch": outside.row, "slicePitch": outside.slice}


def nothing(_source: Any, _target: Any, _shape: Shape) -> Arguments:
    return {}


def buffer_read(source: Any, target: Any, shape: Shape) -> Arguments:
    where = {"offset": shape.source_start, "size": shape.width}
    return {"hBuffer": source, "pDst": target + shape.target_start, **where}


def buffer_write(source: Any, target: Any, shape: Shape) -> Arguments:
    where = {"offset": shape.target_start, "size": shape.width}
    return {"hBuffer": target, "pSrc": source + shape.source_start, **where}


def buffer_copy(source: Any, target: Any, shape: Shape) -> Arguments:
    where = {"srcOffset": shape.source_start, "dstOffset": shape.target_start, "size": shape.width}
    return {"hBufferSrc": source, "hBufferDst": target, **where}


def buffer_fill(source: Any, target: Any, shape: Shape) -> Arguments:
    return {"hBuffer": target, **_pattern(source, shape), "offset": shape.target_start, "size": shape.width}


def rect_read(source: Any, target: Any, shape: Shape) -> Arguments:
    boxes = _box("buffer", shape.source) | _box("host", shape.target)
    return {"hBuffer": source, "pDst": target, "region": shape.region, **boxes}


def rect_write(source: Any, target: Any, shape: Shape) -> Arguments:
    boxes = _box("host", shape.source) | _box("buffer", shape.target)
    return {"hBuffer": target, "pSrc": source, "region": shape.region, **boxes}


def rect_copy(source: Any, target: Any, shape: Shape) -> Arguments:
    boxes = _box("src", shape.source) | _box("dst", shape.target)
    return {"hBufferSrc": source, "hBufferDst": target, "region": shape.region, **boxes}


def image_read(source: Any, target: Any, shape: Shape) -> Arguments:
    return {**_image(source, shape.source, shape.target, shape), "pDst": target + shape.target_start}


def image_write(source: Any, target: Any, shape: Shape) -> Arguments:
    return {**_image(target, shape.target, shape.source, shape), "pSrc": source + shape.source_start}


def image_copy(source: Any, target: Any, shape: Shape) -> Arguments:
    where = {"srcOrigin": shape.source.origin, "dstOrigin": shape.target.origin, "region": shape.region}
    return {"hImageSrc": source, "hImageDst": target} | {k: _in_pixels(v, shape) for k, v in where.items()}


def bindless_copy(source: Any, target: Any, shape: Shape) -> Arguments:
    """Between rows of USM, as images with one byte a pixel."""
    layouts, height = {"Src": shape.source, "Dst": shape.target}, shape.region[1]
    arguments = {"pSrc": source, "pDst": target}
    for side, layout in layouts.items():
        extent = {"width": layout.row, "height": height, "rowPitch": layout.row, "numMipLevel": 1}
        arguments[f"p{side}ImageDesc"] = {"type": "IMAGE2D", **extent}
        arguments[f"p{side}ImageFormat"] = Format("R").struct
    region = {"srcOffset": shape.source.origin, "dstOffset": shape.target.origin, "copyExtent": shape.region}
    kinds = {"imageCopyFlags": "DEVICE_TO_DEVICE", "imageCopyInputTypes": "MEM_TO_MEM"}
    return {**arguments, "pCopyRegion": region, **kinds}


def buffer_map(source: Any, _target: Any, shape: Shape, flags: str = "READ") -> Arguments:
    return {"hBuffer": source, "mapFlags": flags, "offset": shape.source_start, "size": shape.width}


def unmap(_source: Any, target: Any, _shape: Shape) -> Arguments:
    return {"hMem": target}


def usm_fill(source: Any, target: Any, shape: Shape) -> Arguments:
    return {"pMem": target + shape.target_start, **_pattern(source, shape), "size": shape.width}


def usm_fill_2d(source: Any, target: Any, shape: Shape) -> Arguments:
    extent = {"pitch": shape.target.row, "width": shape.width, "height": shape.region[1]}
    return {"pMem": target + shape.target_start, **_pattern(source, shape), **extent}


def usm_copy(source: Any, target: Any, shape: Shape) -> Arguments:
    return {**_pointers(source, target, shape), "size": shape.width}


def usm_copy_2d(source: Any, target: Any, shape: Shape) -> Arguments:
    pitches = {"srcPitch": shape.source.row, "dstPitch": shape.target.row}
    return {**_pointers(source, target, shape), **pitches, "width": shape.width, "height": shape.region[1]}


def prefetch(source: Any, _target: Any, shape: Shape, flags: str = "HOST_TO_DEVICE") -> Arguments:
    return {"pMem": source + shape.source_start, "size": shape.width, "flags": flags}


def advise(source: Any, _target: Any, shape: Shape, advice: str = "DEFAULT") -> Arguments:
    return {"pMem": source + shape.source_start, "size": shape.width, "advice": advice}


def variable_read(source: Any, target: Any, shape: Shape, name: str = VARIABLE_NAME) -> Arguments:
    where = {"count": shape.width, "offset": shape.source_start}
    return {"hProgram": source, "name": name, **where, "pDst": target + shape.target_start}


def variable_write(source: Any, target: Any, shape: Shape, name: str = VARIABLE_NAME) -> Arguments:
    where = {"count": shape.width, "offset": shape.target_start}
    return {"hProgram": target, "name": name, **where, "pSrc": source + shape.source_start}


def launch(source: Any, target: Any, shape: Shape, rounds: int = 0) -> Arguments:
    """Of blend.kernel, whose first work-item takes time in proportion to `rounds`."""
    numbers = (shape.target_start, shape.source_start, shape.unit[0], rounds, 0)
    return launch_arguments(shape.width, [target, source, *map(np.uint32, numbers)], offset=0)


def timestamp(_source: Any, _target: Any, _shape: Shape) -> Arguments:
    return {"phEvent": OUT}


def native_command(_source: Any, _target: Any, _shape: Shape) -> Arguments:
    return {"pfnNativeEnqueue": lambda _queue, _data: None}


def allocation(_source: Any, _target: Any, shape: Shape) -> Arguments:
    return {"size": shape.width}

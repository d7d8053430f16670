"""The table of transfers and fills: each entry point, its twin, and how a shape becomes its arguments."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

from fixtures import checks


@dataclass(frozen=True)
class Command:
    function: str
    #: From the source (a fill's pattern), the target and the shape.
    arguments: Callable
    #: The usual kinds of operand.
    source: str
    target: str
    #: The name of its blocking parameter.
    blocking: str = ""
    twin: str = ""
    #: The twin's names for parameters, where they differ.
    renamed: dict = field(default_factory=dict)

    def name(self, appended):
        return self.twin if appended else self.function

    def cases(self):
        """Values for `command, appended`: the command and, if it has one, its twin."""
        routes = [False, True] if self.twin else [False]
        return [
            pytest.param(self, route, id=self.name(route), marks=checks(self.name(route))) for route in routes
        ]


def cases(*commands):
    return pytest.mark.parametrize(
        ("command", "appended"), [case for each in commands for case in each.cases()]
    )


def _range(place, shape):
    return {"offset": place.start(shape.region), "size": shape.region[0]}


def _address(memory, place, shape):
    return memory + place.start(shape.region)


def _box(prefix, place):
    return {
        f"{prefix}Origin": place.origin,
        f"{prefix}RowPitch": place.row,
        f"{prefix}SlicePitch": place.slice,
    }


def _read(source, target, shape):
    return {"hBuffer": source, "pDst": _address(target, shape.target, shape), **_range(shape.source, shape)}


def _write(source, target, shape):
    return {"hBuffer": target, "pSrc": _address(source, shape.source, shape), **_range(shape.target, shape)}


def _copy(source, target, shape):
    offsets = {"srcOffset": shape.source.start(shape.region), "dstOffset": shape.target.start(shape.region)}
    return {"hBufferSrc": source, "hBufferDst": target, "size": shape.region[0], **offsets}


def _read_rect(source, target, shape):
    boxes = _box("buffer", shape.source) | _box("host", shape.target)
    return {"hBuffer": source, "pDst": target, "region": shape.region, **boxes}


def _write_rect(source, target, shape):
    boxes = _box("host", shape.source) | _box("buffer", shape.target)
    return {"hBuffer": target, "pSrc": source, "region": shape.region, **boxes}


def _copy_rect(source, target, shape):
    boxes = _box("src", shape.source) | _box("dst", shape.target)
    return {"hBufferSrc": source, "hBufferDst": target, "region": shape.region, **boxes}


def _fill(source, target, shape):
    return {
        "hBuffer": target,
        "pPattern": source,
        "patternSize": len(shape.unit),
        **_range(shape.target, shape),
    }


def _pointers(source, target, shape):
    return {"pSrc": _address(source, shape.source, shape), "pDst": _address(target, shape.target, shape)}


def _usm_copy(source, target, shape):
    return {**_pointers(source, target, shape), "size": shape.region[0]}


def _usm_copy_2d(source, target, shape):
    pitches = {"srcPitch": shape.source.row, "dstPitch": shape.target.row}
    return {
        **_pointers(source, target, shape),
        **pitches,
        "width": shape.region[0],
        "height": shape.region[1],
    }


def _usm_pattern(source, target, shape):
    return {"pMem": _address(target, shape.target, shape), "pPattern": source, "patternSize": len(shape.unit)}


def _usm_fill(source, target, shape):
    return {**_usm_pattern(source, target, shape), "size": shape.region[0]}


def _usm_fill_2d(source, target, shape):
    extent = {"pitch": shape.target.row, "width": shape.region[0], "height": shape.region[1]}
    return _usm_pattern(source, target, shape) | extent


def _twins(name, arguments, source, target, blocking="", **renamed):
    twin = f"urCommandBufferAppend{name}Exp"
    return Command(f"urEnqueue{name}", arguments, source, target, blocking, twin, renamed)


_HANDLES = {"hBufferSrc": "hSrcMem", "hBufferDst": "hDstMem"}
_ORIGINS = {"bufferOrigin": "bufferOffset", "hostOrigin": "hostOffset"}

READ = _twins("MemBufferRead", _read, "buffer", "plain", "blockingRead")
WRITE = _twins("MemBufferWrite", _write, "plain", "buffer", "blockingWrite")
COPY = _twins("MemBufferCopy", _copy, "buffer", "buffer", **_HANDLES)
READ_RECT = _twins("MemBufferReadRect", _read_rect, "buffer", "plain", "blockingRead", **_ORIGINS)
WRITE_RECT = _twins("MemBufferWriteRect", _write_rect, "plain", "buffer", "blockingWrite", **_ORIGINS)
COPY_RECT = _twins("MemBufferCopyRect", _copy_rect, "buffer", "buffer", **_HANDLES)
FILL = _twins("MemBufferFill", _fill, "plain", "buffer")
USM_COPY = _twins("USMMemcpy", _usm_copy, "device", "device", "blocking")
USM_FILL = _twins("USMFill", _usm_fill, "plain", "device", pMem="pMemory")
USM_COPY_2D = Command("urEnqueueUSMMemcpy2D", _usm_copy_2d, "device", "device", "blocking")
USM_FILL_2D = Command("urEnqueueUSMFill2D", _usm_fill_2d, "plain", "device")

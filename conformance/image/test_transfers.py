"""Creating, reading, writing and copying images of each type."""

import numpy as np
import pytest

from conformance.support.commands import COMMANDS
from conformance.support.geometry import Layout, Shape
from conformance.support.images import AXES, BYTES, Format, Image, cut
from conformance.support.operands import host_pages
from conformance.support.shapes import HUGE
from conformance.support.transfers import STYLES, styles
from conformance.support.unclear import array_layer, copy_in_place, image_limits
from fixtures import UrError, check, checks, pattern, raises, slow, unsupported, validation, variation

READ, WRITE, COPY = "urEnqueueMemImageRead", "urEnqueueMemImageWrite", "urEnqueueMemImageCopy"
EXTENT = (19, 7, 5)
#: Origin and region.
REGIONS = {
    "inside": ((5, 1, 2), (9, 4, 2)),
    "whole": ((0, 0, 0), EXTENT),
    "first pixel": ((0, 0, 0), (1, 1, 1)),
    "last pixel": ((18, 6, 4), (1, 1, 1)),
    "whole rows": ((0, 3, 1), (19, 2, 3)),
}

every_type = pytest.mark.parametrize("kind", AXES)
two_pixel_sizes = pytest.mark.parametrize(
    "format_", [BYTES, Format("RGBA", "UNSIGNED_INT32")], ids=["4", "16"]
)


def patterned(memory, kind, format_=BYTES, extent=EXTENT, seed=1):
    image = Image(memory, kind, extent, format_)
    return image.write(pattern(image.model.size, seed))


@pytest.fixture
def image(memory, kind, format_):
    return patterned(memory, kind, format_)


def host_layouts(image, region):
    """By label: the pitches of the region in host memory."""
    width, height, _ = image.in_bytes(region)
    wide = width + 3 * image.pixel
    layouts = {"pitches 0": (0, 0), "packed rows": (width, 0), "padded rows": (wide, 0)}
    if image.kind == "IMAGE1D_ARRAY":  # either pitch could be meant to separate its layers, so they are equal
        layouts = {"pitches 0": (0, 0), "padded layers": (wide, wide)}
    elif len(AXES[image.kind]) == 3:
        layouts |= {"padded slices": (0, width * (height + 1)), "both padded": (wide, wide * (height + 2))}
    return {label: Layout(row=row, slice=slice_, slack=wide) for label, (row, slice_) in layouts.items()}


def host_transfers(image):
    """Each region and layout in one style, and the first region in all of them."""
    for index, (name, (origin, region)) in enumerate(REGIONS.items()):
        origin, region = cut(image.kind, origin, 0), cut(image.kind, region, 1)
        for label, place in host_layouts(image, region).items():
            for style in [STYLES[index % len(STYLES)]] if index else STYLES:
                yield f"{name}, {label}, {style}", origin, region, place, style


@checks(READ, says="indicates if the read is blocking")
@every_type
@two_pixel_sizes
@array_layer("urEnqueueMemImage* left the wrong bytes*", "reading changed the image")
def test_read_fills_the_rows_and_spares_the_padding(ur, queue, memory, image):
    for label, origin, region, place, style in host_transfers(image):
        with variation(label):
            size = image.in_bytes(region)
            expected = np.array(pattern(place.size(size), 2))
            host = memory.host(expected)
            place.window(expected, size)[...] = image.box(origin, region)

            shape = Shape(size, Layout(image.in_bytes(origin)), place, pixel=image.pixel)
            arguments = COMMANDS["image_read"].arguments(image.handle, host, shape)
            event = ur.call(READ, queue, **arguments, **style.arguments("blockingRead"))
            if not style.blocking:
                style.wait(ur, queue, event)
            host.expect(expected, f"{READ} left the wrong bytes")
    image.expect("reading changed the image")


@checks(WRITE, says="indicates if the write is blocking")
@every_type
@two_pixel_sizes
@array_layer("urEnqueueMemImage* left the wrong bytes*")
def test_write_changes_its_region_and_nothing_else(ur, queue, memory, image):
    for label, origin, region, place, style in host_transfers(image):
        with variation(label):
            size = image.in_bytes(region)
            box = image.write(image.model).box(origin, region)  # whatever an earlier write did
            box[...] = ~box
            data = np.array(pattern(place.size(size), 2))
            place.window(data, size)[...] = box
            host = memory.host(data)

            shape = Shape(size, place, Layout(image.in_bytes(origin)), pixel=image.pixel)
            arguments = COMMANDS["image_write"].arguments(host, image.handle, shape)
            event = ur.call(WRITE, queue, **arguments, **style.arguments("blockingWrite"))
            host.expect(data, f"{WRITE} changed its source")
            if style.blocking:
                host.write(~data)
            style.wait(ur, queue, event)
            image.expect(f"{WRITE} left the wrong bytes")


def copy(ur, queue, source, target, origins, region, style):
    layouts = [Layout(source.in_bytes(origin)) for origin in origins]
    shape = Shape(source.in_bytes(region), *layouts, pixel=source.pixel)
    arguments = COMMANDS["image_copy"].arguments(source.handle, target.handle, shape)
    event = ur.call(COPY, queue, **arguments, **style.arguments())
    style.wait(ur, queue, event)
    target.box(origins[1], region)[...] = source.box(origins[0], region)
    target.expect(f"{COPY} left the wrong bytes")
    source.expect(f"{COPY} changed its source")


@checks(COPY)
@every_type
@two_pixel_sizes
@array_layer("urEnqueueMemImage* left the wrong bytes*", "urEnqueueMemImageCopy changed its source*")
def test_copy_between_images_of_different_sizes(ur, queue, memory, kind, format_):
    source, larger = patterned(memory, kind, format_), patterned(memory, kind, format_, (23, 10, 6))
    for name, (origin, region) in REGIONS.items():
        for style, into in zip(styles(can_block=False), [(4, 3, 1), (0, 0, 0)], strict=True):
            with variation(f"{name}, {style}"):
                larger.write(pattern(larger.model.size, 2))
                origins = cut(kind, origin, 0), cut(kind, into, 0)
                copy(ur, queue, source, larger, origins, cut(kind, region, 1), style)


@checks(READ, WRITE, COPY)
@pytest.mark.parametrize("order", ["R", "RG", "RGBA"])
def test_copy_of_each_pixel_size(ur, queue, memory, order):
    for channel in ("UNSIGNED_INT8", "UNSIGNED_INT16"):
        with variation(channel):
            try:
                source, target = (
                    patterned(memory, "IMAGE2D", Format(order, channel), seed=n) for n in (1, 2)
                )
            except UrError as error:
                if error.function != "urMemImageCreate" or order == "RGBA":
                    raise
                unsupported(order, f"the device has no {order} images of {channel}")
            copy(ur, queue, source, target, [(2, 1, 0), (5, 3, 0)], (9, 3, 1), STYLES[0])


@checks(COPY)
@every_type
@array_layer("urEnqueueMemImage* left the wrong bytes*", "urEnqueueMemImageCopy changed its source*")
@copy_in_place("timed out in urEnqueueMemImageCopy", "urEnqueueMemImageCopy returned UNKNOWN, *")
def test_copy_within_one_image(ur, queue, memory, kind):
    """The regions do not overlap. The brief speaks of "another" image, so refusing is right too."""
    image = patterned(memory, kind)
    origins = cut(kind, (1, 1, 0), 0), cut(kind, (11, 2, 1), 0)
    with raises("SUCCESS", "OVERLAPPING_REGIONS", "INVALID_MEM_OBJECT"):
        copy(ur, queue, image, image, origins, cut(kind, (7, 3, 2), 1), STYLES[0])


@checks(READ, WRITE, COPY)
@every_type
@validation
@array_layer("urEnqueueMemImage* left the wrong bytes*", "urEnqueueMemImageCopy changed its source*")
def test_layers_let_the_whole_image_through(ur, queue, memory, kind):
    source, other = patterned(memory, kind), patterned(memory, kind, seed=2)
    copy(ur, queue, source, other, [(0, 0, 0), (0, 0, 0)], source.extent, STYLES[0])


@slow
@checks(READ, WRITE, COPY)
def test_many_megabytes(ur, queue, memory):
    extent = (2048, HUGE // (2048 * BYTES.pixel), 1)
    source, other = (patterned(memory, "IMAGE2D", extent=extent, seed=seed) for seed in (1, 2))
    copy(ur, queue, source, other, [(3, 1, 0), (1, 2, 0)], (2045, extent[1] - 2, 1), STYLES[0])


@checks("urMemImageCreate", says="pointer to the buffer data")
@every_type
@pytest.mark.parametrize("flag", ["ALLOC_COPY_HOST_POINTER", "USE_HOST_POINTER"])
@array_layer("the image does not hold what the host memory held at its creation (*")
def test_image_starts_with_pitched_host_memory(memory, kind, flag):
    probe = Image(memory, kind, EXTENT)
    size = probe.in_bytes(probe.extent)
    for label, place in host_layouts(probe, probe.extent).items():
        with variation(label):
            data = pattern(place.size(size) + place.slice)
            host = host_pages(memory, data)
            image = Image(
                memory,
                kind,
                EXTENT,
                BYTES,
                f"READ_WRITE|{flag}",
                host,
                rowPitch=place.row,
                slicePitch=place.slice,
            )
            if flag != "USE_HOST_POINTER":
                host.write(~data)
            image.model[...] = place.window(data, size)
            image.expect("the image does not hold what the host memory held at its creation")


@checks("urMemImageCreate", says="allocation and usage information flags")
@pytest.mark.parametrize("flags", ["READ_ONLY", "WRITE_ONLY", "ALLOC_HOST_POINTER"])
def test_flags_do_not_hinder_transfers(memory, flags):
    image = Image(memory, "IMAGE2D", EXTENT, flags=flags)
    image.write(pattern(image.model.size)).expect("the image does not hold what was written")


@checks("urMemImageCreate", says="pointer to image description")
@every_type
def test_image_has_the_size_that_was_asked_for(ur, memory, kind):
    for extent in (EXTENT, (2, 2, 2)):
        image = Image(memory, kind, extent)
        for axis, size in zip(AXES[kind], extent, strict=False):
            if axis != "arraySize":
                reported = ur.query("urMemImageGetInfo", axis.upper(), image.handle)
                check.equal(reported, size, f"the image has another {axis} than was asked for")


@checks("urMemImageCreate", returns="INVALID_IMAGE_SIZE")
@image_limits(
    "SIGSEGV in urMemImageCreate", "*an image beyond the device's limits", "* expected INVALID_IMAGE_SIZE"
)
def test_impossible_width_leaves_a_working_context(ur, device, memory):
    """The header gives no condition for the code, so refusing is only a recommendation."""
    earlier = patterned(memory, "IMAGE2D")
    width = ur.info(device, "IMAGE2D_MAX_WIDTH") + 1
    description = {"type": "IMAGE2D", "width": width, "height": 1, "depth": 1}
    created = ur.poisoned("ur_mem_handle_t")
    with raises("INVALID_IMAGE_SIZE", should=True) as raised:
        ur.urMemImageCreate(memory.context, "READ_WRITE", BYTES.struct, description, None, created)

    if raised.code != "SUCCESS":
        check(not created.written or not created.value, "a failed creation left a handle")
    earlier.expect("an earlier image lost its bytes")
    patterned(memory, "IMAGE2D", seed=2).expect("a later image does not work")

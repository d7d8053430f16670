"""Each format keeps its bytes, and means to a kernel what its name says."""

import numpy as np
import pytest

from conformance.support.images import (
    ALL_ORDERS,
    CHANNEL_TYPES,
    ORDERS,
    OTHER_ORDERS,
    Format,
    Image,
    formats_of,
)
from fixtures import LAUNCH, UrError, check, checks, goes_without, pattern, unclear, unsupported, variation
from fixtures.repeatable import THE_ANSWER

WIDTH, HEIGHT = 7, 5
EXTENT = (WIDTH, HEIGHT, 1)

every_order = pytest.mark.parametrize(
    "order",
    [
        pytest.param("RGBA", marks=checks("urMemImageCreate", says="must be supported by all the adapters")),
        *(
            pytest.param(order, marks=checks("urMemImageCreate", says="image format spec"))
            for order in ORDERS[1:]
        ),
    ],
)


def pixels(format_):
    """Channel values by pixel. Floats are finite, and exact in half precision."""
    if format_.dtype.kind == "f":
        values = (pattern(WIDTH * HEIGHT * format_.channels).view(np.int8) / 8).astype(format_.dtype)
    else:
        values = pattern(WIDTH * HEIGHT * format_.pixel).view(format_.dtype)
    return values.reshape(WIDTH * HEIGHT, -1)


def written_image(memory, format_):
    """None where the device refuses a format that it may lack."""
    try:
        image = Image(memory, "IMAGE2D", EXTENT, format_)
    except UrError as error:
        if format_.order == "RGBA":
            raise
        # OpenCL, the analogue, has some of these orders only with some types, and calls the rest invalid.
        if format_.order in ORDERS or error.code != "INVALID_IMAGE_FORMAT_DESCRIPTOR":
            check.should.equal(
                error.code, "UNSUPPORTED_IMAGE_FORMAT", "a missing format is refused with another code"
            )
        goes_without(f"images of {format_.order} are refused")
        return None
    return image.write(pixels(format_))


def as_loaded(format_):
    """The RGBA values that a kernel gets: a missing colour is 0, and a missing alpha 1."""
    stored = pixels(format_)
    if "NORM" in format_.channel:
        stored = np.maximum(stored / np.iinfo(format_.dtype).max, -1)
    loaded = np.tile(np.array([0, 0, 0, 1], f"{stored.dtype.kind}4"), (len(stored), 1))
    loaded[:, ["RGBA".index(channel) for channel in format_.order]] = stored
    return loaded


@every_order
def test_format_keeps_its_bytes(ur, memory, order):
    for channel in CHANNEL_TYPES:
        with variation(channel):
            format_ = Format(order, channel)
            if image := written_image(memory, format_):
                image.expect("the image does not hold what was written")
                size = ur.query("urMemImageGetInfo", "ELEMENT_SIZE", image.handle)
                check.equal(size, format_.pixel, "a pixel has another size than its format's")


@every_order
@unclear(
    "The spec does not say what a kernel reads for a channel that the format lacks.",
    "a kernel read the wrong values (*SIGNED_INT*)",
    cases=["R", "RG"],
)
def test_kernel_reads_the_channels_that_the_format_names(ur, queue, memory, kernels, order):
    for channel in CHANNEL_TYPES:
        with variation(channel):
            format_ = Format(order, channel)
            if not (image := written_image(memory, format_)):
                continue
            expected = as_loaded(format_)
            out = memory.buffer(expected.nbytes)
            ur.launch(
                queue, kernels(f"image_access.load_{expected.dtype.kind}"), EXTENT[:2], [out, image.handle]
            )
            ur.urQueueFinish(queue)
            if "NORM" in channel:
                error = np.abs(out.read(np.float32) - expected.ravel()).max()
                check(error < 1e-5, "a kernel read the wrong values", error)
            else:
                out.expect(expected, "a kernel read the wrong values")


@checks("urMemImageCreate", says="image format spec")
@pytest.mark.parametrize("order", [order for order in OTHER_ORDERS if "X" not in order])
def test_rarer_format_is_refused_or_keeps_its_bytes(memory, order):
    for format_ in formats_of(order):
        with variation(format_.channel):
            if image := written_image(memory, format_):
                image.expect("the image does not hold what was written")


@checks("urMemImageCreate", says="image format spec")
@checks("urMemImageGetInfo", enumerator="FORMAT")
def test_image_reports_each_format(ur, memory):
    for format_ in (format_ for order in ALL_ORDERS for format_ in formats_of(order)):
        with variation(f"{format_.order} {format_.channel}"):
            try:
                image = Image(memory, "IMAGE2D", EXTENT, format_)
            except UrError:
                if format_.order == "RGBA":
                    raise
                continue  # the tests above judge a refusal
            reported = ur.query("urMemImageGetInfo", "FORMAT", image.handle)
            check.equal(reported, format_.struct, "the image reports another format", THE_ANSWER)


def linear(encoded):
    """An sRGB colour's share of light."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


#: From the stored channels to red, green, blue and alpha. They mean what they do in OpenCL and SPIR-V.
MEANINGS = {
    "RGB": lambda r, g, b: (r, g, b, np.ones_like(r)),
    "INTENSITY": lambda i: (i, i, i, i),
    "LUMINANCE": lambda y: (y, y, y, np.ones_like(y)),
    "SRGBA": lambda r, g, b, a: (linear(r), linear(g), linear(b), a),
}


@checks("urMemImageCreate", says="image format spec")
@pytest.mark.parametrize("order", MEANINGS)
def test_kernel_reads_what_a_rarer_order_means(ur, queue, memory, kernels, order):
    format_ = Format(order, "UNORM_INT8")
    image = written_image(memory, format_) or unsupported(order, f"the device has no {order} images")
    out = memory.buffer(WIDTH * HEIGHT * 16)

    ur.launch(queue, kernels("image_access.load_f"), EXTENT[:2], [out, image.handle])
    ur.urQueueFinish(queue)

    expected = np.stack(MEANINGS[order](*(pixels(format_).T / 255)), axis=1)
    error = np.abs(out.read(np.float32) - expected.ravel()).max()
    check(error < 0.005, "a kernel read the wrong values", error)  # sRGB may be half a step off


@checks("urMemImageCreate", LAUNCH)
def test_host_reads_what_a_kernel_wrote(ur, queue, memory, kernels):
    for channel in ("UNSIGNED_INT8", "UNSIGNED_INT16", "UNSIGNED_INT32"):
        with variation(channel):
            format_ = Format("RGBA", channel)
            image = Image(memory, "IMAGE2D", EXTENT, format_)
            values = memory.buffer(as_loaded(format_))
            ur.launch(queue, kernels("image_access.store_u"), EXTENT[:2], [image.handle, values])
            ur.urQueueFinish(queue)
            image.model.flat = pixels(format_).view(np.uint8)
            image.expect("the image does not hold what a kernel wrote")

"""An image at a limit of the device works. One past it, with no layer, works or is refused."""

import pytest

from conformance.limits.outcomes import RULE, refusal
from conformance.support.images import AXES, BYTES, Image
from conformance.support.unclear import image_limits
from fixtures import check, checks, needs, pattern, unsupported, variation

#: By name: the type, the axis, and the query for its limit.
LIMITS = {
    "2d_width": ("IMAGE2D", 0, "IMAGE2D_MAX_WIDTH"),
    "2d_height": ("IMAGE2D", 1, "IMAGE2D_MAX_HEIGHT"),
    "3d_width": ("IMAGE3D", 0, "IMAGE3D_MAX_WIDTH"),
    "3d_height": ("IMAGE3D", 1, "IMAGE3D_MAX_HEIGHT"),
    "3d_depth": ("IMAGE3D", 2, "IMAGE3D_MAX_DEPTH"),
    "layers": ("IMAGE2D_ARRAY", 2, "IMAGE_MAX_ARRAY_SIZE"),
}


def round_trip(memory, kind, axis, length):
    image = Image(memory, kind, [length if each == axis else 2 for each in range(len(AXES[kind]))])
    image.write(pattern(image.model.size)).expect("the image does not keep its pixels")


@checks("urMemImageCreate", prose=RULE)
@pytest.mark.parametrize("name", LIMITS)
@image_limits("SIGSEGV in urMemImageCreate", "*an image beyond the device's limits")
def test_thin_image_at_and_past_a_limit(ur, device, memory, name):
    needs("IMAGE_SUPPORT")
    kind, axis, query = LIMITS[name]
    limit = ur.info(device, query) or unsupported(query, "the device has no such images")

    with variation("at the limit"):
        code = refusal(round_trip, memory, kind, axis, limit)
        check(not code, f"an image within the device's limits gives {code}", code)
    with variation("one more"):
        refusal(round_trip, memory, kind, axis, limit + 1)
    with variation("2^32 more"):  # its low bits are a size that fits
        sizes = {each: (1 << 32) + 2 if at == axis else 2 for at, each in enumerate(AXES[kind])}
        description = {"type": kind, "depth": 1, **sizes}
        code = ur.result("urMemImageCreate", memory.context, "READ_WRITE", BYTES.struct, description)
        check.should(code != "SUCCESS", "an image of over 2^32 pixels along one axis is accepted")

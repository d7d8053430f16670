"""What the three support queries promise can be made, and what cannot exist is not promised."""

import itertools
from dataclasses import replace

import pytest

from conformance.experimental.bindless import GATHERABLE, SHAPES, Images
from conformance.support.images import ALL_ORDERS, WORDS, Format, formats_of
from conformance.support.unclear import image_limits
from fixtures import UrError, check, checks, needs, raises, supports, unsupported, variation
from fixtures.repeatable import THE_ANSWER

MEMORY, UNSAMPLED, SAMPLED = (
    f"urBindlessImagesGetImage{kind}SupportExp"
    for kind in ("MemoryHandleType", "UnsampledHandle", "SampledHandle")
)
ALLOCATE, INFO = "urBindlessImagesImageAllocateExp", "urBindlessImagesImageGetInfoExp"
TYPES = {**SHAPES, "gather": GATHERABLE}
PLANE, MAX_WIDTH = SHAPES["plane"], "IMAGE2D_MAX_WIDTH"

each_query = pytest.mark.parametrize(
    "query",
    [
        pytest.param(name, id=kind, marks=checks(name, says=["pImageDesc: [in]", "pSupportedRet: [out]"]))
        for kind, name in {"memory": MEMORY, "unsampled": UNSAMPLED, "sampled": SAMPLED}.items()
    ],
)


def is_supported(images, query, description, form=WORDS, memory_type="OPAQUE_HANDLE"):
    return images.ur.call(query, *images.where, description, form.struct, memory_type)


@checks(MEMORY, says="pImageFormat: [in]")
@checks(ALLOCATE)
@pytest.mark.parametrize("order", [order for order in ALL_ORDERS if order not in ("R", "RG", "RGBA")])
def test_supported_order_can_be_allocated(memory, order):
    """test_bindless_copy.py has the three usual orders."""
    images = Images(memory)
    supported = [
        form for form in formats_of(order) if is_supported(images, MEMORY, PLANE.description(), form)
    ]
    if not supported:
        unsupported(order, f"the device has no bindless images of {order}")
    for form in supported:
        with variation(form.channel):
            image = images.allocate(PLANE, form)
            if form.has_known_size:
                images.write(image, PLANE.data(form))
                images.expect(image, PLANE.data(form), "the pixels came back changed")


@checks(INFO, enumerator="FORMAT")
def test_image_reports_its_channel_order(ur, context, memory):
    images = Images(memory)
    for order, channel in itertools.product(ALL_ORDERS, ("UNSIGNED_INT8", "UNSIGNED_INT16")):
        with variation(f"{order} {channel}"):
            try:
                image = images.allocate(PLANE, Format(order, channel))
            except UrError as error:
                if error.code == "UNSUPPORTED_IMAGE_FORMAT" and order != "RGBA":
                    continue
                raise
            reported = ur.query(INFO, "FORMAT", context, image.handle)
            check.equal(reported, image.form.struct, "the image reports another channel order", THE_ANSWER)


@each_query
def test_type_that_the_device_lacks_is_not_supported(memory, query):
    images = Images(memory)
    check(is_supported(images, query, PLANE.description()), "a small plane is not supported")
    described = {shape.capability: shape.description() for shape in TYPES.values()}
    described["MIPMAP_SUPPORT_EXP"] = PLANE.description(numMipLevel=2)
    for capability, description in described.items():
        answer = is_supported(images, query, description)
        check(supports(capability) or not answer, f"an image is supported without {capability}")


#: More than any device has along one axis, and no more than fits in 32 bits.
ABSURD = 1 << 31


@each_query
@pytest.mark.parametrize("name", [*TYPES, "line_mipmap", "plane_mipmap"])
def test_absurd_size_is_not_supported(memory, query, name):
    """Nothing is allocated."""
    images, shape = Images(memory), TYPES[name.removesuffix("_mipmap")]
    needs("MIPMAP_SUPPORT_EXP" if "mipmap" in name else shape.capability)
    small = shape.description(numMipLevel=2 if "mipmap" in name else 1)
    for axis in sorted(small.keys() & {"width", "height", "depth", "arraySize"}):
        for memory_type in ("OPAQUE_HANDLE", "USM_POINTER"):
            with variation(f"{axis}, {memory_type}"):
                answer = is_supported(images, query, small | {axis: ABSURD}, WORDS, memory_type)
                check(not answer, "an image that no device can hold is supported")


@each_query
def test_absurd_cube_is_not_supported_however_its_faces_are_counted(memory, query):
    """The header does not say whether arraySize counts them."""
    images, cube = Images(memory), SHAPES["cube"]
    needs(cube.capability)
    description = cube.description(width=ABSURD, height=ABSURD, arraySize=0)
    check(not is_supported(images, query, description), "an image that no device can hold is supported")


@checks(ALLOCATE, MEMORY)
@pytest.mark.parametrize("levels", [1, 2], ids=["plain", "mipmap"])
@image_limits("SIGSEGV in urBindlessImagesImageAllocateExp", "*an image beyond the device's limits")
def test_unsupported_width_leaves_a_working_context(ur, device, memory, levels):
    """The header gives no condition for its codes, so refusing is only a recommendation."""
    images, data = Images(memory), PLANE.data(WORDS)
    needs("MIPMAP_SUPPORT_EXP" if levels > 1 else PLANE.capability)
    earlier, wide = images.allocate(PLANE, WORDS, data), replace(PLANE, width=4 * ur.info(device, MAX_WIDTH))
    answer = is_supported(images, MEMORY, wide.description(numMipLevel=levels))
    check(not answer, f"an image beyond {MAX_WIDTH} is supported")

    with raises("INVALID_IMAGE_SIZE", "INVALID_VALUE", should=True):
        images.allocate(wide, WORDS, levels=levels)

    images.expect(earlier, data, "an earlier image lost its pixels")
    images.expect(images.allocate(PLANE, WORDS, data), data, "a later image does not work")


@each_query
def test_support_ends_at_the_limits_of_volumes_and_pitches(ur, device, memory, query):
    images = Images(memory)
    for shape, memory_type, member, limit in [
        (SHAPES["volume"], "OPAQUE_HANDLE", "width", "IMAGE3D_MAX_WIDTH"),
        (SHAPES["volume"], "OPAQUE_HANDLE", "height", "IMAGE3D_MAX_HEIGHT"),
        (SHAPES["volume"], "OPAQUE_HANDLE", "depth", "IMAGE3D_MAX_DEPTH"),
        (PLANE, "USM_POINTER", "rowPitch", "MAX_IMAGE_LINEAR_PITCH_EXP"),
    ]:
        if most := ur.info(device, limit):
            answer = is_supported(images, query, shape.description(**{member: 2 * most}), WORDS, memory_type)
            check(not answer, f"an image beyond {limit} is supported")


@checks(UNSAMPLED, SAMPLED, says="imageMemHandleType: [in]")
@checks("urBindlessImagesSampledImageCreateExp", "urBindlessImagesSampledImageHandleDestroyExp")
@pytest.mark.parametrize("name", [*TYPES, "line_in_usm", "plane_in_usm"])
def test_supported_handles_come_and_go_and_leave_the_pixels(memory, name):
    images, shape, in_usm = Images(memory), TYPES[name.removesuffix("_in_usm")], "usm" in name
    if in_usm:
        needs(f"BINDLESS_IMAGES_{shape.type.removeprefix('IMAGE')}_USM_SUPPORT_EXP")
    image = images.pitched(shape, WORDS) if in_usm else images.allocate(shape, WORDS)
    images.write(image, shape.data(WORDS))
    asked = image.description, WORDS, "USM_POINTER" if in_usm else "OPAQUE_HANDLE"

    for kind, query in {"Unsampled": UNSAMPLED, "Sampled": SAMPLED}.items():
        if is_supported(images, query, *asked):
            sampler = [{"filterMode": "NEAREST", "addressingMode": "CLAMP"}] * (kind == "Sampled")
            handles = [images.create_handle(kind, image, *sampler) for _ in range(3)]
            for handle in handles:
                images.destroy_handle(kind, handle)
        else:
            check(kind == "Unsampled", "the device claims this kind of image, and cannot sample it")

    images.expect(image, shape.data(WORDS), "the image lost its pixels with its handles")

"""Kernels read and write bindless images through unsampled and sampled handles."""

import numpy as np
import pytest

from conformance.experimental.bindless import GATHERABLE, SHAPES, Images, Pixels, Shape, centres, expect_near
from conformance.support.images import CHANNEL_TYPES, FLOATS, WORDS, Format
from fixtures import check, checks, current_spec, needs, skip, struct, variation

UNSAMPLED, SAMPLED = "urBindlessImagesUnsampledImageCreateExp", "urBindlessImagesSampledImageCreateExp"
#: Powers of two, so that normalized coordinates are exact.
BLOCK = Shape("IMAGE3D", 8, 4, 2)
ADDRESSING = ["CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"]
USER_PITCH = "ur_exp_image_user_pitch_desc_t"
MISREAD = "the kernel sampled wrong values"


@checks(UNSAMPLED, says=["hImageMem: [in]", "phImage: [out]"])
@checks("urBindlessImagesUnsampledImageHandleDestroyExp")
@pytest.mark.parametrize("name", SHAPES)
def test_kernel_reads_and_writes_an_unsampled_image(ur, memory, kernels, name):
    images, shape = Images(memory), SHAPES[name]
    kernel = kernels("bindless.exchange")
    old, new, other = (shape.data(WORDS, seed) for seed in (1, 2, 3))
    image, bystander = images.allocate(shape, WORDS, old), images.allocate(shape, WORDS, other)
    images.unsampled(bystander)
    handle = ur.call(UNSAMPLED, *images.where, image.handle, WORDS.struct, image.description)

    images.run(kernel, shape.extent, handle, name, new).expect(old, "the kernel read wrong pixels")
    ur.urBindlessImagesUnsampledImageHandleDestroyExp(*images.where, handle)

    images.expect(image, new, "the image does not hold what the kernel wrote")
    images.expect(bystander, other, "another image changed")


@checks(SAMPLED, says=["hImageMem: [in]", "phImage: [out]"])
@checks("urBindlessImagesSampledImageHandleDestroyExp")
@pytest.mark.parametrize("name", ["line", "plane", "volume", "lines", "planes"])
def test_kernel_samples_every_pixel(ur, memory, kernels, name):
    images, shape = Images(memory), SHAPES[name]
    image = images.allocate(shape, FLOATS)
    sampler = {"addressingMode": "CLAMP_TO_EDGE", "filterMode": "NEAREST"}
    kept = images.sampled(image)
    brief = ur.call(SAMPLED, *images.where, image.handle, FLOATS.struct, image.description, sampler)
    ur.urBindlessImagesSampledImageHandleDestroyExp(*images.where, brief)
    for seed in (1, 2):  # a handle refers to the memory, and is no copy of it
        data = shape.data(FLOATS, seed)
        images.write(image, data)
        expect_near(images.sample(kernels, kept, name, centres(shape)), data, MISREAD)


def in_usm(images, kind, shape, data):
    """Rows at an address that suits any sampler."""
    memory, row = images.memory, shape.width * FLOATS.pixel
    alignment = images.ur.info(memory.device, "IMAGE_PITCH_ALIGN_EXP") or 1
    pitch = (row // alignment + 1) * alignment if shape.height > 1 else row
    block = memory.usm(kind, pitch * shape.height + 4096)
    start = -block.address % 4096
    for y, pixels in enumerate(data[0]):
        block.write(pixels, start + y * pitch)
    return Pixels(block + start, shape, FLOATS, pitch)


#: The shape, the memory behind it, the way to read it, and what promises that.
READINGS = [
    ("line", "image", "fetch_line", ["BINDLESS_SAMPLED_IMAGE_FETCH_1D_SUPPORT_EXP"]),
    ("plane", "image", "fetch_plane", ["BINDLESS_SAMPLED_IMAGE_FETCH_2D_SUPPORT_EXP"]),
    ("volume", "image", "fetch_volume", ["BINDLESS_SAMPLED_IMAGE_FETCH_3D_SUPPORT_EXP"]),
    ("line", "device", "fetch_line", ["BINDLESS_SAMPLED_IMAGE_FETCH_1D_USM_SUPPORT_EXP"]),
    ("plane", "device", "fetch_plane", ["BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM_SUPPORT_EXP"]),
    ("line", "device", "line", ["BINDLESS_SAMPLE_1D_USM_SUPPORT_EXP"]),
    ("plane", "device", "plane", ["BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP"]),
    ("plane", "pitched", "plane", ["BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP"]),
    (
        "plane",
        "shared",
        "plane",
        ["BINDLESS_SAMPLE_2D_USM_SUPPORT_EXP", "BINDLESS_IMAGES_SHARED_USM_SUPPORT_EXP"],
    ),
]


@checks(SAMPLED, says="pImageDesc: [in]")
@pytest.mark.parametrize(
    ("name", "backing", "way", "capabilities"), READINGS, ids=[f"{row[1]}-{row[2]}" for row in READINGS]
)
def test_each_claimed_way_of_reading_works(memory, kernels, name, backing, way, capabilities):
    images, shape = Images(memory), SHAPES[name]
    needs(*capabilities)
    data = shape.data(FLOATS)
    if backing in ("image", "pitched"):
        image = images.allocate(shape, FLOATS) if backing == "image" else images.pitched(shape, FLOATS)
        images.write(image, data)
    else:
        image = in_usm(images, backing, shape, data)
    expect_near(images.sample(kernels, images.sampled(image), way, centres(shape)), data, MISREAD)


@checks(SAMPLED, says="pImageFormat: [in]")
@checks("urBindlessImagesGetImageSampledHandleSupportExp", says="pSupportedRet: [out]")
def test_each_supported_channel_type_is_converted(ur, memory, kernels):
    images, shape, tried = Images(memory), SHAPES["plane"], 0
    for name, dtype in CHANNEL_TYPES.items():
        form = Format("RGBA", name)
        asked = shape.description(), form.struct, "OPAQUE_HANDLE"
        if not ur.urBindlessImagesGetImageSampledHandleSupportExp(*images.where, *asked):
            continue
        tried += 1
        with variation(name):
            data = shape.data(form)
            if name.endswith("INT32"):
                data >>= 12  # the kernel reports in floats
            expected = np.maximum(data / np.iinfo(dtype).max, -1) if "NORM" in name else data
            handle = images.sampled(images.allocate(shape, form, data))
            way = "integers" if "SIGNED" in name else "plane"
            expect_near(images.sample(kernels, handle, way, centres(shape)), expected, MISREAD, 1e-4)
    check(tried, "no format can be sampled")


@checks(SAMPLED, says="pImageFormat: [in]")
@pytest.mark.parametrize("name", ["line", "plane"])
def test_normalized_channels_in_usm_are_scaled(memory, kernels, name):
    images, shape = Images(memory), SHAPES[name]
    needs(f"BINDLESS_SAMPLED_IMAGE_FETCH_{shape.type.removeprefix('IMAGE')}_USM_SUPPORT_EXP")
    for channel in (channel for channel in CHANNEL_TYPES if "NORM" in channel):
        with variation(channel):
            form = Format("RGBA", channel)
            image, data = images.pitched(shape, form), shape.data(form)
            images.write(image, data)
            found = images.sample(kernels, images.sampled(image), f"fetch_{name}", centres(shape))
            expect_near(found, np.maximum(data / np.iinfo(form.dtype).max, -1), MISREAD, 1e-4)


@checks(SAMPLED, says="pImageDesc: [in]")
def test_pitch_that_the_user_declares_is_followed(memory, kernels):
    images, shape = Images(memory), SHAPES["plane"]
    needs("BINDLESS_SAMPLED_IMAGE_FETCH_2D_USM_SUPPORT_EXP")
    if USER_PITCH not in current_spec().structs:
        skip(f"this release has no {USER_PITCH}")
    data = shape.data(FLOATS)
    image = in_usm(images, "device", shape, data)
    image.more = struct(USER_PITCH, rowPitch=image.pitch, slicePitch=0)

    found = images.sample(kernels, images.sampled(image), "fetch_plane", centres(shape))

    expect_near(found, data, MISREAD)


@checks("urBindlessImagesGetImageUnsampledHandleSupportExp", says="pSupportedRet: [out]")
def test_each_supported_unsampled_handle_can_be_made(ur, memory):
    images, shape, handles = Images(memory), SHAPES["plane"], []
    for form in (Format(order, name) for order in ("R", "RGBA") for name in CHANNEL_TYPES):
        asked = shape.description(), form.struct, "OPAQUE_HANDLE"
        if ur.urBindlessImagesGetImageUnsampledHandleSupportExp(*images.where, *asked):
            handles.append(images.unsampled(images.allocate(shape, form)))
    check(handles, "no format can have an unsampled handle")
    check(len(set(handles)) == len(handles), "two images have the same handle")


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(name, id=kind, marks=checks(name, says=["pImageDesc: [in]", "imageMemHandleType: [in]"]))
        for kind in ("MemoryHandleType", "UnsampledHandle", "SampledHandle")
        for name in [f"urBindlessImagesGetImage{kind}SupportExp"]
    ],
)
def test_support_ends_at_the_limits_of_the_device(ur, device, memory, function):
    images = Images(memory)
    for memory_type, dimension, limit in [
        ("OPAQUE_HANDLE", "width", "IMAGE2D_MAX_WIDTH"),
        ("OPAQUE_HANDLE", "height", "IMAGE2D_MAX_HEIGHT"),
        ("USM_POINTER", "width", "MAX_IMAGE_LINEAR_WIDTH_EXP"),
        ("USM_POINTER", "height", "MAX_IMAGE_LINEAR_HEIGHT_EXP"),
    ]:
        if most := ur.info(device, limit):
            description = SHAPES["plane"].description(**{dimension: most + 1})
            answer = ur.call(function, *images.where, description, WORDS.struct, memory_type)
            check(not answer, f"an image beyond {limit} is supported")


def addressed(index, size, mode):
    """The pixel that a whole coordinate stands for; None is the border."""
    if mode == "CLAMP":
        return index if 0 <= index < size else None
    if mode == "CLAMP_TO_EDGE":
        return min(max(index, 0), size - 1)
    mirrored = mode == "MIRRORED_REPEAT" and index // size % 2
    return size - 1 - index % size if mirrored else index % size


def expect_addressing(images, kernels, modes, **sampler):
    data = BLOCK.data(FLOATS)
    handle = images.sampled(images.allocate(BLOCK, FLOATS, data), normalized=True, **sampler)
    places = [(x, y, z) for x in (-3, 2, 9) for y in (-2, 1, 6) for z in (-1, 1, 2)]
    pixels = [tuple(map(addressed, place, BLOCK.extent, modes)) for place in places]
    expected = [np.zeros(4) if None in pixel else data[pixel[::-1]] for pixel in pixels]
    found = images.sample(kernels, handle, "volume", (np.array(places) + 0.5) / BLOCK.extent)
    expect_near(found, expected, "the sampler does not follow its addressing mode")


@checks(SAMPLED, says="pSamplerDesc: [in]")
@pytest.mark.parametrize("mode", ADDRESSING)
def test_addressing_mode(memory, kernels, mode):
    expect_addressing(Images(memory), kernels, [mode] * 3, addressing=mode)


@checks(SAMPLED, says="pSamplerDesc: [in]")
def test_addressing_mode_of_each_dimension(memory, kernels):
    needs("BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP")
    for first in range(len(ADDRESSING)):
        modes = (ADDRESSING * 2)[first : first + 3]
        with variation(", ".join(modes)):
            chained = struct("ur_exp_sampler_addr_modes_t", addrModes=modes)
            expect_addressing(Images(memory), kernels, modes, addressing=modes[0], more=chained)


@checks(SAMPLED, says="pSamplerDesc: [in]")
@pytest.mark.parametrize("where", ["description", "chain"])
def test_no_addressing_samples_the_inside(memory, kernels, where):
    images, data, chained = Images(memory), BLOCK.data(FLOATS), None
    if where == "chain":
        needs("BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP")
        chained = struct("ur_exp_sampler_addr_modes_t", addrModes=["NONE"] * 3)
    handle = images.sampled(images.allocate(BLOCK, FLOATS, data), addressing="NONE", more=chained)
    expect_near(images.sample(kernels, handle, "volume", centres(BLOCK)), data, MISREAD)


@checks(SAMPLED, says="pSamplerDesc: [in]")
@pytest.mark.parametrize("filtering", ["NEAREST", "LINEAR"])
def test_filter_mode(memory, kernels, filtering):
    images, data = Images(memory), BLOCK.data(FLOATS)
    image = images.allocate(BLOCK, FLOATS, data)
    points = np.array([(x + 0.75, 1.5, 0.5) for x in range(BLOCK.width - 1)])
    left, right = data[0, 1, :-1], data[0, 1, 1:]
    expected = 0.75 * left + 0.25 * right if filtering == "LINEAR" else left
    for normalized in (False, True):
        with variation("normalized" if normalized else "in pixels"):
            handle = images.sampled(image, normalized, filtering=filtering)
            found = images.sample(kernels, handle, "volume", points / BLOCK.extent if normalized else points)
            expect_near(found, expected, "the sampler does not follow its filter mode", tolerance=1)


@checks(SAMPLED)
def test_gather_gives_the_four_neighbours(memory, kernels):
    images, data = Images(memory), GATHERABLE.data(FLOATS)
    image = images.allocate(GATHERABLE, FLOATS, data)
    corners = [(1, 1), (5, 2), (12, 6)]
    found = images.sample(kernels, images.sampled(image), "gather", corners)
    expected = [np.sort(data[0, y - 1 : y + 1, x - 1 : x + 1, 0], axis=None) for x, y in corners]
    expect_near(np.sort(found), expected, MISREAD)


@checks(SAMPLED, says="pSamplerDesc: [in]")
@pytest.mark.parametrize("mode", ["DISJOINTED", "SEAMLESS"])
def test_cubemap_filters_across_faces_only_if_seamless(memory, kernels, mode):
    images, shape = Images(memory), SHAPES["cube"]
    if mode == "SEAMLESS":
        needs("CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP")
    colours = 16 * np.arange(6, dtype=np.float32)
    image = images.allocate(shape, FLOATS, np.repeat(colours, shape.width * shape.height * 4))
    chained = struct("ur_exp_sampler_cubemap_properties_t", cubemapFilterMode=mode)
    handle = images.sampled(image, normalized=True, filtering="LINEAR", more=chained)
    axes = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]

    found = images.sample(kernels, handle, "cube", [*axes, (1, 0, 0.99)])

    expect_near(found[:6], np.repeat(colours, 4), "a direction leads to the wrong face")
    mixed = colours[0] + 1 < found[6, 0] < colours[4] - 1
    check(mixed == (mode == "SEAMLESS"), "the edge of a face does not follow the filter mode", found[6, 0])

"""Samplers, judged by what a kernel reads through them.

The header only names the modes. They mean what they do in OpenCL and SPIR-V.
"""

import itertools

import numpy as np
import pytest

from conformance.support.images import FLOATS, Image
from conformance.support.references import Counts
from fixtures import LAUNCH, check, checks, needs, pattern, struct, variation

WIDTH, HEIGHT = 8, 4
TEXELS = (pattern(WIDTH * HEIGHT * 4) + np.float32(1)).reshape(HEIGHT, WIDTH, 4)
#: Hardware filters with weights of 8 bits, and the texels go up to 256.
TOLERANCE = {"NEAREST": 0, "LINEAR": 2}
WRAPPING = ["REPEAT", "MIRRORED_REPEAT"]
#: Wrapping is defined only for normalized coordinates.
SAMPLERS = [
    (addressing, filter_, normalized)
    for addressing in ["NONE", "CLAMP_TO_EDGE", "CLAMP", *WRAPPING]
    for filter_ in TOLERANCE
    for normalized in ([True] if addressing in WRAPPING else [False, True])
]


def addressed(index, size, addressing):
    """The texel that an index stands for, or -1 for the border."""
    match addressing:
        case "CLAMP":
            return np.where((index >= 0) & (index < size), index, -1)
        case "REPEAT":
            return index % size
        case "MIRRORED_REPEAT":
            return np.minimum(index % (2 * size), 2 * size - 1 - index % (2 * size))
    return np.clip(index, 0, size - 1)


def taps(coordinate, size, addressing, filter_):
    """Along one axis: the texels that a sample blends, each with its weight."""
    if filter_ == "NEAREST":
        return [(addressed(np.floor(coordinate).astype(int), size, addressing), np.ones_like(coordinate))]
    low, weight = np.divmod(coordinate - 0.5, 1)
    low = low.astype(int)
    return [(addressed(low, size, addressing), 1 - weight), (addressed(low + 1, size, addressing), weight)]


def sampled(points, addressing, filter_):
    bordered = np.pad(TEXELS, [(0, 1), (0, 1), (0, 0)])
    columns = taps(points[:, 0], WIDTH, addressing, filter_)
    rows = taps(points[:, 1], HEIGHT, addressing, filter_)
    return sum(
        bordered[y, x] * (across * down)[:, None]
        for (x, across), (y, down) in itertools.product(columns, rows)
    )


def sample_points(addressing):
    """In texels, and off every edge and centre. With no addressing, they all lie well inside."""

    def along(size):
        start, end = (0.75, size - 0.5) if addressing == "NONE" else (-size - 1.25, 2 * size + 2)
        return np.arange(start, end, 0.5 if addressing == "NONE" else 1.5)

    return np.array(list(itertools.product(along(WIDTH), along(HEIGHT))), np.float32)


@checks("urSamplerCreate", says="pointer to the sampler description")
@pytest.mark.parametrize("addressing", dict.fromkeys(addressing for addressing, _, _ in SAMPLERS))
def test_kernel_samples_as_the_description_says(ur, queue, memory, kernels, objects, addressing):
    """All the samplers exist at once, so that an adapter which confuses them is seen."""
    samplers = {
        (mode, filter_, scaled): objects.sampler(scaled, mode, filter_) for mode, filter_, scaled in SAMPLERS
    }
    image = Image(memory, "IMAGE2D", (WIDTH, HEIGHT), FLOATS).write(TEXELS)
    kernel, points = kernels("image_access.sample"), sample_points(addressing)

    for (mode, filter_, normalized), sampler in samplers.items():
        if mode != addressing:
            continue
        with variation(f"{filter_}, {'normalized' if normalized else 'in texels'}"):
            at = memory.buffer(points / np.float32([WIDTH, HEIGHT]) if normalized else points)
            out = memory.buffer(len(points) * 16)
            ur.launch(queue, kernel, len(points), [out, at, image.handle, sampler])
            ur.urQueueFinish(queue)
            seen = out.read(np.float32).reshape(-1, 4)
            errors = np.abs(seen - sampled(points, addressing, filter_)).max(axis=1)
            worst = f"off by {errors.max()} at texel {points[errors.argmax()]}"
            check(errors.max() <= TOLERANCE[filter_], "a kernel sampled the wrong values", worst)


@checks(LAUNCH, enumerator="UR_EXP_KERNEL_ARG_TYPE_SAMPLER")
def test_launch_keeps_its_samplers_and_images_apart(ur, queue, memory, kernels, objects):
    modes, texels = ("CLAMP_TO_EDGE", "CLAMP"), (TEXELS, TEXELS + 1)
    samplers = [objects.sampler(False, mode, "NEAREST") for mode in modes]
    images = [Image(memory, "IMAGE2D", (WIDTH, HEIGHT), FLOATS).write(t).handle for t in texels]
    kernel, out = kernels("image_access.sample_two"), memory.buffer(48)
    counts = Counts(ur, None, [*samplers, *images])

    for _ in range(8):
        ur.launch(queue, kernel, 1, [out, images[0], samplers[0], images[1], samplers[1]])
    ur.urQueueFinish(queue)

    expected = np.float32([texels[0][0, 0], np.zeros(4), texels[1][0, 0]])
    out.expect(expected, "a kernel got another sampler or image than it was given")
    counts.expect_near_start(4)


def expect_modes(ur, sampler, description):
    for query, member in [
        ("NORMALIZED_COORDS", "normalizedCoords"),
        ("ADDRESSING_MODE", "addressingMode"),
        ("FILTER_MODE", "filterMode"),
    ]:
        check.equal(ur.info(sampler, query), description[member], f"the sampler reports another {query}")


@checks("urSamplerCreate", says="pointer to the sampler description")
@checks("urSamplerGetInfo")
def test_every_sampler_reports_its_modes(ur, objects):
    described = [objects.sampler_arguments(scaled, mode, filter_) for mode, filter_, scaled in SAMPLERS]
    samplers = [ur.urSamplerCreate(**arguments) for arguments in described]
    for sampler, arguments in zip(samplers, described, strict=True):
        expect_modes(ur, sampler, arguments["pDesc"])


#: The structures that the header lets urSamplerCreate find in its chain, and what promises each.
CHAINED = {
    "ur_exp_sampler_mip_properties_t": (
        "MIPMAP_SUPPORT_EXP",
        {"minMipmapLevelClamp": 1, "maxMipmapLevelClamp": 3, "maxAnisotropy": 2, "mipFilterMode": "LINEAR"},
    ),
    "ur_exp_sampler_addr_modes_t": (
        "BINDLESS_UNIQUE_ADDRESSING_PER_DIM_SUPPORT_EXP",
        {"addrModes": ["CLAMP", "MIRRORED_REPEAT", "REPEAT"]},
    ),
    "ur_exp_sampler_cubemap_properties_t": (
        "CUBEMAP_SEAMLESS_FILTERING_SUPPORT_EXP",
        {"cubemapFilterMode": "SEAMLESS"},
    ),
}


@checks("urSamplerCreate", "urSamplerGetInfo")
@pytest.mark.parametrize("chained", CHAINED)
def test_chained_properties_leave_the_other_modes_alone(ur, context, objects, chained):
    capability, members = CHAINED[chained]
    description = objects.sampler_arguments(False, "CLAMP", "NEAREST")["pDesc"]
    needs(capability)

    sampler = ur.urSamplerCreate(context, description | {"pNext": struct(chained, **members)})

    expect_modes(ur, sampler, description)

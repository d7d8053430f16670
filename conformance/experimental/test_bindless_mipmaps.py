"""A mipmap's levels are images of their own, and a sampler chooses among them."""

import numpy as np
import pytest

from conformance.experimental.bindless import Images, Pixels, Shape, expect_near
from conformance.support.images import FLOATS, WORDS
from fixtures import check, checks, needs, struct, variation

GET_LEVEL, SAMPLED = "urBindlessImagesMipmapGetLevelExp", "urBindlessImagesSampledImageCreateExp"
LEVELS = 4
SQUARE = Shape("IMAGE2D", 32, 32)
UNEVEN = [Shape("IMAGE1D", 37), Shape("IMAGE2D", 37, 18), Shape("IMAGE3D", 19, 17, 16)]
#: What a sampler finds in level n is n times this.
STEP = 16


def mipmap(images, shape, form):
    """The whole, and its levels, which are freed with it."""
    needs("MIPMAP_SUPPORT_EXP")
    whole, levels = images.allocate(shape, form, levels=LEVELS), []
    for number in range(LEVELS):
        halved = Shape(shape.type, *(max(1, size >> number) for size in shape.extent))
        levels.append(Pixels(images.ur.call(GET_LEVEL, *images.where, whole.handle, number), halved, form))
    return whole, levels


@checks(GET_LEVEL, says=["hImageMem: [in]", "mipmapLevel: [in]", "phImageMem: [out]"])
@checks("urBindlessImagesMipmapFreeExp", "urBindlessImagesImageGetInfoExp")
@pytest.mark.parametrize("shape", UNEVEN, ids=lambda shape: shape.type)
def test_each_level_is_half_the_size_and_has_its_own_pixels(ur, context, memory, shape):
    images = Images(memory)
    _, levels = mipmap(images, shape, WORDS)
    for number, level in enumerate(levels):
        for query, size in zip(("WIDTH", "HEIGHT", "DEPTH"), level.shape.extent, strict=True):
            reported = ur.query("urBindlessImagesImageGetInfoExp", query, context, level.handle)
            assert max(1, reported) == size, f"level {number} has the wrong {query}"
        images.write(level, level.shape.data(WORDS, number))
    for number, level in enumerate(levels):
        images.expect(level, level.shape.data(WORDS, number), f"level {number} lost its pixels")


@checks("urBindlessImagesImageGetInfoExp", says="hImageMem: [in]")
@pytest.mark.parametrize("shape", UNEVEN, ids=lambda shape: shape.type)
def test_whole_mipmap_reports_its_first_level(ur, context, memory, shape):
    whole, _ = mipmap(Images(memory), shape, WORDS)
    for query, size in zip(("WIDTH", "HEIGHT", "DEPTH"), shape.extent, strict=True):
        reported = ur.query("urBindlessImagesImageGetInfoExp", query, context, whole.handle)
        check.equal(max(1, reported), size, f"the mipmap has another {query} than its first level")
    reported = ur.query("urBindlessImagesImageGetInfoExp", "FORMAT", context, whole.handle)
    check.equal(reported, WORDS.struct, "the mipmap reports another format than it was given")


@checks(GET_LEVEL, "urBindlessImagesUnsampledImageCreateExp")
def test_kernel_writes_one_level(memory, kernels):
    images = Images(memory)
    needs("MIPMAP_LEVEL_REFERENCE_SUPPORT_EXP")
    _, levels = mipmap(images, SQUARE, WORDS)
    contents = [level.shape.data(WORDS, number) for number, level in enumerate(levels)]
    for level, data in zip(levels, contents, strict=True):
        images.write(level, data)
    chosen = levels[2]
    old, contents[2] = contents[2], chosen.shape.data(WORDS, LEVELS)

    handle = images.unsampled(chosen)
    seen = images.run(kernels("bindless.exchange"), chosen.shape.extent, handle, "plane", contents[2])

    seen.expect(old, "the kernel read wrong pixels")
    for number, level in enumerate(levels):
        images.expect(level, contents[number], f"level {number} has wrong pixels")


def graded(images):
    whole, levels = mipmap(images, SQUARE, FLOATS)
    for number, level in enumerate(levels):
        images.write(level, np.full_like(level.shape.data(FLOATS), STEP * number))
    return whole


def sampler(images, whole, lowest=0, highest=LEVELS - 1, between="NEAREST", anisotropy=1):
    chained = struct(
        "ur_exp_sampler_mip_properties_t",
        minMipmapLevelClamp=lowest,
        maxMipmapLevelClamp=highest,
        maxAnisotropy=anisotropy,
        mipFilterMode=between,
    )
    return images.sampled(whole, normalized=True, filtering="LINEAR", more=chained)


@checks(SAMPLED, says="pSamplerDesc: [in]")
def test_sampler_clamps_and_mixes_levels(memory, kernels):
    images = Images(memory)
    whole, asked = graded(images), np.array([0, 0.25, 1, 1.75, 2, 3])
    for label, settings, expected in [
        ("nearest level", {}, asked.round()),
        ("between levels", {"between": "LINEAR"}, asked),
        ("clamped", {"between": "LINEAR", "lowest": 1, "highest": 2}, asked.clip(1, 2)),
    ]:
        with variation(label):
            points = [(0.5, 0.5, level) for level in asked]
            found = images.sample(kernels, sampler(images, whole, **settings), "level", points)
            expect_near(found, np.repeat(STEP * expected, 4), "the sampler chose the wrong level", STEP / 8)


@checks(SAMPLED, says="pSamplerDesc: [in]")
def test_anisotropic_sampler_takes_a_finer_level(ur, device, memory, kernels):
    images = Images(memory)
    needs("MIPMAP_ANISOTROPY_SUPPORT_EXP")
    most = ur.info(device, "MIPMAP_MAX_ANISOTROPY_EXP")
    assert most >= 2, "anisotropic filtering is claimed, with no ratio above 1"
    whole = graded(images)
    footprint = [(0.5, 0.5, 8 / SQUARE.width, 1 / SQUARE.height)]  # eight pixels by one

    plain, fine = (
        images.sample(kernels, sampler(images, whole, anisotropy=ratio), "slope", footprint)[0, 0]
        for ratio in (1, min(most, 16))
    )

    check(plain > 0, "a wide footprint is sampled from the finest level", plain)
    # The spec does not say how a ratio turns into a level.
    check.should(fine < plain, "maxAnisotropy makes no difference to the level", (fine, plain))

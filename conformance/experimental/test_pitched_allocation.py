"""The pool and the descriptor of urUSMPitchedAllocExp. Its rows are tested with the bindless copies."""

import pytest

from conformance.support.unclear import over_aligned
from conformance.support.usm import expect_at, pages, store
from fixtures import check, checks, needs, pattern, raises, struct, validation

ALLOCATE = "urUSMPitchedAllocExp"
WIDTH, HEIGHT = 100, 2


@pytest.fixture
def pitched(ur, context, device):
    """Allocates a few rows, and gives their address and their size with the padding."""
    needs("BINDLESS_IMAGES_SUPPORT_EXP", "BINDLESS_IMAGES_2D_USM_SUPPORT_EXP")

    def allocate(descriptor=None, pool=None):
        address, pitch = ur.call(ALLOCATE, context, device, descriptor, pool, WIDTH, HEIGHT, 4)
        return address, pitch * HEIGHT

    return allocate


def expect_usable(memory, allocations):
    for seed, (address, size) in enumerate(allocations):
        store(memory, address, pattern(size, seed))
    for seed, (address, size) in enumerate(allocations):
        expect_at(memory, address, pattern(size, seed), "a pitched allocation lost its bytes")


@checks(ALLOCATE, says=["support memory pooling", "served from a specified memory pool", "must be isolated"])
def test_pools_share_no_page(ur, context, memory, pitched):
    needs("USM_POOL_SUPPORT")
    pools = [ur.urUSMPoolCreate(context, {}) for _ in range(2)]

    made = [pitched(pool=pool) for pool in pools * 3]

    first, second = (pages(memory.view(*each) for each in made[start::2]) for start in (0, 1))
    check(not first & second, "allocations of two pools share a page")
    expect_usable(memory, made)


@pytest.mark.parametrize(
    "chained",
    [
        pytest.param(name, marks=checks(ALLOCATE, says=[f"See also {name}", "only affect the single"]))
        for name in ("ur_usm_host_desc_t", "ur_usm_device_desc_t")
    ],
)
def test_descriptor_gives_working_memory_and_binds_no_other(memory, pitched, chained):
    described = pitched({"pNext": struct(chained, flags=0), "hints": "SET_READ_MOSTLY", "align": 8})

    check(described[0] % 8 == 0, "an allocation is misaligned")
    expect_usable(memory, [described, pitched()])


@checks(ALLOCATE, says=["widthInBytes: [in]", "elementSizeBytes: [in]", "pResultPitch: [out]"])
@pytest.mark.usefixtures("pitched")
@pytest.mark.parametrize("element", [1, 2, 3, 4, 6, 8, 12, 16])
def test_pitch_holds_a_row_of_any_element(ur, context, device, memory, element):
    """These are the sizes of pixels. The header does not say which an adapter must take."""
    width = 257 * element
    with raises("SUCCESS", *["INVALID_VALUE"] * (element in (6, 12))):
        address, pitch = ur.call(ALLOCATE, context, device, None, None, width, HEIGHT, element)
        check(pitch >= width, "the pitch is less than a row", pitch)
        expect_usable(memory, [(address, pitch * HEIGHT)])


@validation
@checks(ALLOCATE, returns="INVALID_VALUE", says="largest data type")
@over_aligned("urUSMFree returned INVALID_ARGUMENT, *")
def test_alignment_beyond_every_type_should_be_refused(pitched):
    """No query gives the size of the largest type, so this is only a recommendation."""
    pitched({"align": 8})
    with raises("INVALID_VALUE", should=True):
        pitched({"align": 1 << 20})

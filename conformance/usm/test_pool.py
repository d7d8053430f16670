"""urUSMPoolCreate, and allocation from a pool."""

import numpy as np
import pytest

from conformance.support.usm import allocate, check_disjoint, every_kind, filled, pages
from fixtures import check, checks, needs, pattern, struct, variation
from fixtures.memory import USM_KINDS

SIZES = [1, 64, 100, 4097, 70_001]


@pytest.fixture
def new_pool(objects):
    needs("USM_POOL_SUPPORT")
    return objects.pool


def check_contents(allocations):
    check_disjoint(allocations)
    for seed, allocation in enumerate(allocations):
        allocation.expect(pattern(allocation.size, seed), "an allocation lost its bytes")


@every_kind(says=["served from a specified memory pool", "must be isolated"])
@checks("urUSMPoolCreate", says="multiple instances of the pool")
@checks("urUSMPoolCreate", prose="PROG, Memory Pooling: allocations from different pools never share a page")
def test_pools_share_no_page(ur, context, memory, new_pool, kind):
    pools = [new_pool(), new_pool()]
    requests = [(size, pool) for size in SIZES for pool in pools]
    allocations = [filled(memory, kind, size, seed, pool=pool) for seed, (size, pool) in enumerate(requests)]

    check(pools[0] != pools[1], "two pools have one handle")
    check(not pages(allocations[0::2]) & pages(allocations[1::2]), "allocations of two pools share a page")
    check_contents(allocations)
    for allocation, (_, pool) in zip(allocations, requests, strict=True):
        owner = ur.query("urUSMGetMemAllocInfo", "POOL", context, allocation)
        check(owner == pool, "an allocation is not from the pool that was named")


@checks("urUSMPoolCreate", says="See also ur_usm_pool_limits_desc_t")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_limits_decide_what_is_pooled_and_not_what_may_be_allocated(memory, new_pool, kind):
    for poolable, smallest in [(4096, 64 << 10), (1 << 20, 4096), (0, 4096)]:
        with variation(f"pooled up to {poolable}, from blocks of {smallest}"):
            limits = struct(
                "ur_usm_pool_limits_desc_t", maxPoolableSize=poolable, minDriverAllocSize=smallest
            )
            pool = new_pool(pNext=limits)
            sizes = [*SIZES, *(size for size in (poolable, poolable + 1) if size), smallest + 1]
            check_contents([filled(memory, kind, size, seed, pool=pool) for seed, size in enumerate(sizes)])


@every_kind()
def test_pooled_allocation_is_aligned(memory, new_pool, kind):
    pool = new_pool()
    for align in (2, 8):
        addresses = [allocate(memory, kind, size, pool=pool, pUSMDesc={"align": align}) for size in SIZES]
        check(not any(address % align for address in addresses), "an allocation is misaligned", align)


@checks("urUSMPoolCreate", enumerator="UR_USM_POOL_FLAG_ZERO_INITIALIZE_BLOCK")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_new_blocks_are_zeroed_on_request(ur, context, queue, memory, new_pool, kind):
    """Another pool first hands dirty memory back. Nothing is freed into this one: reuse need not be zero."""
    dirty = new_pool()
    for allocation in [filled(memory, kind, size, pool=dirty) for size in SIZES]:
        ur.urUSMFree(context, allocation.base)
    ur.urUSMPoolRelease(dirty)

    pool = new_pool(flags="ZERO_INITIALIZE_BLOCK")
    for size in SIZES:
        copy = memory.host(size)
        ur.urEnqueueUSMMemcpy(queue, True, copy, allocate(memory, kind, size, pool=pool), size)
        ur.urQueueFinish(queue)
        copy.expect(np.zeros(size, np.uint8), "new memory of a zeroing pool is not zero")


@checks("urUSMPoolRelease", says="must be freed prior")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_deleting_a_pool_spares_other_memory(ur, context, memory, new_pool, kind):
    doomed, kept = new_pool(), new_pool()
    temporary = filled(memory, kind, 100, pool=doomed)
    others = [filled(memory, kind, 100, 0, pool=kept), filled(memory, kind, 100, 1)]
    ur.urUSMFree(context, temporary.base)
    ur.urUSMPoolRelease(doomed)
    check_contents([*others, filled(memory, kind, 100, 2, pool=kept)])

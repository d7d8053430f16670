"""Allocations and frees that take their place in a queue, and the pools that serve them."""

import numpy as np
import pytest

from conformance.support.usm import expect_at, store
from fixtures import OUT, check, checks, needs, pattern, raises, struct, validation, variation
from fixtures.memory import USM_KINDS

FREE, GET, SET = "urEnqueueUSMFreeExp", "urUSMPoolGetInfoExp", "urUSMPoolSetInfoExp"
ALLOCATORS = {kind: f"urEnqueueUSM{kind.title()}AllocExp" for kind in USM_KINDS}
MIB = 1 << 20


def each_kind(**claim):
    return [pytest.param(kind, marks=checks(function, **claim)) for kind, function in ALLOCATORS.items()]


@pytest.fixture(autouse=True)
def _needs_the_feature(ur):
    needs("ASYNC_USM_ALLOCATIONS_SUPPORT_EXP")


def new_pool(memory, chained=None):
    description = {"flags": "USE_NATIVE_MEMORY_POOL_EXP", "pNext": chained}
    return memory.ur.urUSMPoolCreateExp(memory.context, memory.device, description)


def allocate_now(memory, pool, size):
    address = memory.ur.urEnqueueUSMDeviceAllocExp(memory.queue, pool, size)
    memory.ur.urQueueFinish(memory.queue)
    return address


def free_now(memory, pool, *addresses):
    for address in addresses:
        memory.ur.call(FREE, memory.queue, pool, address)
    memory.ur.urQueueFinish(memory.queue)


def ask(ur, pool, name):
    return ur.query(GET, f"{name}_EXP", pool)


def assign(ur, pool, name, value):
    ur.call(SET, pool, f"{name}_EXP", np.uint64(value), 8)


@checks(FREE, says=["pMem: [in]", "phEvent: [out]"])
@pytest.mark.parametrize("kind", each_kind(says=["size: [in]", "ppMem: [out]", "phEvent: [out]"]))
def test_later_commands_use_the_memory_with_no_wait(ur, context, queue, memory, kernels, kind):
    needs(USM_KINDS[kind][1])
    iota, counts = kernels("basic.iota"), [1, 3, 1025, 3, MIB // 4 + 1]
    results = [memory.usm("device", 4 * count) for count in counts]

    made = [ur.call(ALLOCATORS[kind], queue, None, 4 * count, {"flags": 0}, phEvent=OUT) for count in counts]
    for number, ((address, _), count) in enumerate(zip(made, counts, strict=True)):
        ur.launch(queue, iota, count, [address, np.uint32(number << 24)])
    reported = ur.query("urUSMGetMemAllocInfo", "TYPE", context, made[0][0])
    for (address, _), result in zip(made, results, strict=True):
        ur.urEnqueueUSMMemcpy(queue, False, result, address, result.size)
        freed = ur.call(FREE, queue, None, address, phEvent=OUT)
    ur.urEventWait(phEventWaitList=[freed])

    for number, (result, count) in enumerate(zip(results, counts, strict=True)):
        result.expect(np.arange(count, dtype=np.uint32) + (number << 24), "an allocation lost its bytes")
    check.equal(reported, kind.upper(), "the memory is of another kind")
    wanted = f"ENQUEUE_USM_{kind.upper()}_ALLOC_EXP"
    check.equal(ur.info(made[0][1], "COMMAND_TYPE"), wanted, "the event has the wrong type")


@checks(FREE, says="phEventWaitList: [in]")
@pytest.mark.parametrize("free_on", ["same_queue", "other_queue"])
@pytest.mark.parametrize("kind", each_kind())
def test_memory_is_not_reused_before_its_free_has_run(
    ur, context, device, queue, memory, hold, kind, free_on
):
    needs(USM_KINDS[kind][1])
    data, allocate = pattern(4096), ALLOCATORS[kind]
    witness = memory.usm("device", data.size)
    freeing = queue if free_on == "same_queue" else ur.urQueueCreate(context, device)
    rival = ur.urQueueCreate(context, device)
    address = ur.call(allocate, queue, None, data.size)
    ur.urQueueFinish(queue)
    store(memory, address, data)

    held = hold(patience=0.2)
    read = ur.urEnqueueUSMMemcpy(
        queue, False, witness, address, data.size, phEventWaitList=[held], phEvent=OUT
    )
    ur.call(FREE, freeing, None, address, phEventWaitList=[] if freeing is queue else [read])
    for taker in (rival, freeing):
        taken = ur.call(allocate, taker, None, data.size)
        ur.urEnqueueUSMFill(taker, taken, 1, b"\0", data.size)
        ur.call(FREE, taker, None, taken)
    held.settle(queue, freeing, rival)
    held.let_go()
    ur.urQueueFinish(queue)

    witness.expect(data, "memory was given out again while a command still had to read it")


@checks("urUSMPoolCreateExp", says="Create a memory pool associated with a single device")
@checks("urUSMPoolDestroyExp", says="Destroy a memory pool associated with a single device")
@checks(ALLOCATORS["device"], FREE, says="pPool: [in]")
@checks(GET, enumerator="USED_CURRENT_EXP")
@checks(GET, enumerator="USED_HIGH_EXP")
@checks(GET, enumerator="RESERVED_CURRENT_EXP")
@checks(GET, enumerator="RESERVED_HIGH_EXP")
def test_pool_accounts_for_what_it_serves(ur, memory):
    pool, bystander = new_pool(memory), new_pool(memory)
    first, second = (allocate_now(memory, pool, size) for size in (MIB, 2 * MIB))
    store(memory, first, pattern(MIB))
    store(memory, second, pattern(2 * MIB, 2))

    used, reserved = ask(ur, pool, "USED_CURRENT"), ask(ur, pool, "RESERVED_CURRENT")
    check(used >= 3 * MIB, "the pool counts less than is in use", used)
    check(reserved >= used, "the pool has less backing memory than is in use", (reserved, used))
    check.equal(ask(ur, bystander, "USED_HIGH"), 0, "another pool served the allocation")

    free_now(memory, pool, second)
    ur.urUSMPoolDestroyExp(memory.context, memory.device, bystander)
    left = ask(ur, pool, "USED_CURRENT")
    check(MIB <= left <= used - 2 * MIB, "the count does not follow a free", (used, left))
    expect_at(memory, first, pattern(MIB), "an allocation lost its bytes")

    free_now(memory, pool, first)
    check.equal(ask(ur, pool, "USED_CURRENT"), 0, "an empty pool counts memory as in use")
    check(ask(ur, pool, "USED_HIGH") >= used, "USED_HIGH_EXP is below an earlier use")
    check(ask(ur, pool, "RESERVED_HIGH") >= reserved, "RESERVED_HIGH_EXP is below an earlier reserve")


@checks(SET, says=["Set a property for a USM memory pool", "propName: [in]", "pPropValue: [in]"])
@checks(GET, enumerator="RELEASE_THRESHOLD_EXP")
def test_release_threshold_reads_back(ur, memory):
    pool, bystander = new_pool(memory), new_pool(memory)
    before = ask(ur, bystander, "RELEASE_THRESHOLD")
    for threshold in (0, 64 * MIB, 5 << 30):
        assign(ur, pool, "RELEASE_THRESHOLD", threshold)
        check.equal(
            ask(ur, pool, "RELEASE_THRESHOLD"), threshold, "the threshold is not the one that was set"
        )
    check.equal(ask(ur, bystander, "RELEASE_THRESHOLD"), before, "another pool's threshold changed")


@checks("urUSMPoolSetThresholdExp", says=["Set a new release threshold", "newThreshold: [in]"])
def test_threshold_from_its_own_setter_reads_back(ur, context, device, memory):
    pool = new_pool(memory)
    for threshold in (64 * MIB, 0, 5 << 30):
        ur.urUSMPoolSetThresholdExp(context, device, pool, threshold)
        check.equal(
            ask(ur, pool, "RELEASE_THRESHOLD"), threshold, "the threshold is not the one that was set"
        )


@checks(SET)
def test_watermark_can_be_reset(ur, memory):
    pool = new_pool(memory)
    free_now(memory, pool, allocate_now(memory, pool, MIB))
    assign(ur, pool, "USED_HIGH", 0)
    check.equal(ask(ur, pool, "USED_HIGH"), 0, "the watermark is not the one that was set")


@checks("urUSMPoolTrimToExp", says=["Attempt to release a pool's memory", "minBytesToKeep: [in]"])
def test_trimming_spares_what_is_in_use_and_what_is_to_be_kept(ur, context, device, memory):
    pool = new_pool(memory)
    ur.result(SET, pool, "RELEASE_THRESHOLD_EXP", np.uint64(1 << 40), 8)  # or a free may trim by itself
    live = allocate_now(memory, pool, MIB)
    ur.defer(free_now, memory, pool, live)
    store(memory, live, pattern(MIB))
    free_now(memory, pool, allocate_now(memory, pool, 96 * MIB))
    before = ask(ur, pool, "RESERVED_CURRENT")

    for keep in (before, before // 2, 0):
        ur.urUSMPoolTrimToExp(context, device, pool, keep)
        left = ask(ur, pool, "RESERVED_CURRENT")
        check(left >= max(keep, MIB), "the pool kept less than it must", (keep, left))
        expect_at(memory, live, pattern(MIB), "trimming damaged memory that is in use")
    check.should(left < 96 * MIB, "trimming released nothing", (before, left))


def expect_to_serve(ur, memory, pool, named):
    before = ask(ur, pool, "USED_CURRENT")
    address = allocate_now(memory, named, MIB)
    grown = ask(ur, pool, "USED_CURRENT") - before
    free_now(memory, named, address)
    check(grown >= MIB, "the allocation did not come from that pool", grown)


@checks("urUSMPoolGetDefaultDevicePoolExp", says=["Get the default pool for a device", "pPool: [out]"])
def test_default_pool_serves_allocations_that_name_no_pool(ur, context, device, memory):
    pool = ur.urUSMPoolGetDefaultDevicePoolExp(context, device)
    for label, named in [("by name", pool), ("with no pool", None)]:
        with variation(label):
            expect_to_serve(ur, memory, pool, named)


@checks("urUSMPoolSetDevicePoolExp", says=["Set the current pool for a device", "hPool: [in]"])
@checks("urUSMPoolGetDevicePoolExp", says=["Get the currently set pool for a device", "pPool: [out]"])
def test_current_pool_is_the_one_that_was_set(ur, context, device, memory):
    pool, default = new_pool(memory), ur.urUSMPoolGetDefaultDevicePoolExp(context, device)
    ur.urUSMPoolSetDevicePoolExp(context, device, pool)
    ur.defer(ur.urUSMPoolSetDevicePoolExp, context, device, default)
    expect_to_serve(ur, memory, pool, ur.urUSMPoolGetDevicePoolExp(context, device))


@checks("urUSMPoolCreateExp", says=["pPoolDesc: [in]", "See also"])
def test_pool_with_limits_serves_what_fits(ur, memory):
    limits = struct("ur_usm_pool_limits_desc_t", maxPoolableSize=64 * MIB, minDriverAllocSize=2 * MIB)
    pool = new_pool(memory, limits)
    expect_to_serve(ur, memory, pool, pool)


@checks("urUSMPoolCreateExp", says="pPoolDesc: [in]")
def test_pool_over_a_buffer_serves_from_that_buffer(device, memory):
    block = memory.usm("device", 8 * MIB, guard=0)
    chained = struct(
        "ur_usm_pool_buffer_desc_t", pMem=block, size=block.size, memType="DEVICE", device=device
    )
    pool = new_pool(memory, chained)
    address = allocate_now(memory, pool, 1000)
    free_now(memory, pool, address)
    check(block.address <= address <= block + (block.size - 1000), "the allocation lies outside the buffer")


@validation
@checks(SET, returns="UNSUPPORTED_ENUMERATION")
def test_context_of_a_pool_cannot_be_set(ur, context, memory):
    pool = new_pool(memory)
    with raises("UNSUPPORTED_ENUMERATION"):
        ur.call(SET, pool, "CONTEXT", np.uint64(int(context)), 8)

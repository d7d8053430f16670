"""urUSMHostAlloc, urUSMDeviceAlloc, urUSMSharedAlloc and urUSMFree."""

import numpy as np
import pytest

from conformance.support.unclear import over_aligned
from conformance.support.usm import allocate, check_disjoint, every_kind, filled
from fixtures import (
    LAUNCH,
    UrError,
    check,
    checks,
    current_spec,
    goes_without,
    needs,
    pattern,
    raises,
    struct,
    unclear,
    validation,
    variation,
)
from fixtures.memory import USM_KINDS

SIZE = 4 * 1031
HOST_DESC, DEVICE_DESC = "ur_usm_host_desc_t", "ur_usm_device_desc_t"
#: Every device has a type of this size, so no smaller alignment may be refused.
SAFE_ALIGNMENT = 8
ALIGNMENT_REFUSALS = ["INVALID_VALUE", "UNSUPPORTED_ALIGNMENT"]


def members(enum):
    return [member.short for member in current_spec().enums[enum].members.values()]


def query(memory, pointer, name):
    return memory.ur.query("urUSMGetMemAllocInfo", name, memory.context, pointer)


@every_kind(says="minimum size in bytes")
def test_allocations_have_their_kind_and_size_and_share_no_bytes(memory, kind):
    sizes = [1, 1, 3, 8, 63, 64, 65, 255, 4095, 4096, 4097, 65537, (2 << 20) + 1]
    allocations = [filled(memory, kind, size, seed) for seed, size in enumerate(sizes)]

    check_disjoint(allocations)
    for seed, allocation in enumerate(allocations):
        with variation(f"{allocation.size} bytes"):
            allocation.expect(pattern(allocation.size, seed), "an allocation lost its bytes to another")
            check.equal(query(memory, allocation, "TYPE"), kind.upper(), "the memory is of another kind")
            check(query(memory, allocation, "SIZE") >= allocation.size, "the allocation is too small")


@every_kind(says="minimum size in bytes")
def test_many_allocations_of_one_size_share_no_bytes(ur, memory, kind):
    """A pool serves these from one list of blocks. Every third is freed on the way, for it to reuse."""
    for size in (24, 4096):
        live = []
        for index in range(100):
            live.append(allocate(memory, kind, size))
            if index % 3 == 2:
                ur.urUSMFree(memory.context, live.pop(len(live) // 2))
        gaps = np.diff(sorted(map(int, live)))
        check(gaps.min() >= size, "two live allocations overlap")


@every_kind(says="allocation descriptor")
@over_aligned(*(f"an allocation is misaligned (align {align})" for align in (256, 512, 4096, 65536)))
def test_alignment_is_honoured_or_refused(memory, kind):
    """Several odd sizes for each, so that luck does not align them all."""
    for align in [0, *(1 << power for power in (*range(10), 12, 16))]:
        with variation(f"align {align}"):
            permitted = ["SUCCESS", *(ALIGNMENT_REFUSALS if align > SAFE_ALIGNMENT else [])]
            with raises(*permitted) as raised:
                kept = filled(memory, kind, 77, pUSMDesc={"align": align})
            if raised.code != "SUCCESS":
                continue
            sizes = (1, 3, 24, 129, 129, 1000, 5001)
            addresses = [kept.address, *(allocate(memory, kind, n, pUSMDesc={"align": align}) for n in sizes)]
            check(not any(address % (align or 1) for address in addresses), "an allocation is misaligned")
            kept.expect(pattern(77))


def descriptors(kind, chained):
    """Valid descriptors by label. Some flags speak only of shared allocations."""
    if chained == "hints":
        hints = [*members("ur_usm_advice_flag_t"), "SET_READ_MOSTLY|BIAS_CACHED"]
        return {hint: {"hints": hint} for hint in hints}
    flags = [0] if chained == HOST_DESC else [0, "WRITE_COMBINED"]
    if kind == "shared":
        flags += ["INITIAL_PLACEMENT"] if chained == HOST_DESC else ["INITIAL_PLACEMENT", "DEVICE_READ_ONLY"]
    table = {f"flags {flag}": {"pNext": struct(chained, flags=flag)} for flag in flags}
    if kind == "shared" and chained == HOST_DESC:
        table["both descriptors"] = {"pNext": struct(HOST_DESC, pNext=struct(DEVICE_DESC))}
    return table


def described(kind, chained):
    says = "only affect the single allocation" if chained == "hints" else f"See also {chained}"
    return pytest.param(kind, chained, marks=checks(USM_KINDS[kind][0], says=says))


@pytest.mark.parametrize(
    ("kind", "chained"),
    [
        *(described(kind, "hints") for kind in USM_KINDS),
        *(described(kind, HOST_DESC) for kind in ("host", "shared")),
        *(described(kind, DEVICE_DESC) for kind in ("device", "shared")),
    ],
)
def test_descriptor_gives_working_memory_and_binds_no_other(ur, queue, memory, kernels, kind, chained):
    """A kernel reads the described allocation, and writes one that is made after it."""
    copy = kernels("basic.copy")
    for label, descriptor in descriptors(kind, chained).items():
        with variation(label):
            source = memory.usm(kind, pattern(SIZE), pUSMDesc={**descriptor, "align": SAFE_ALIGNMENT})
            later = memory.usm(kind, SIZE)
            check(source.base % SAFE_ALIGNMENT == 0, "an allocation is misaligned")
            check.equal(query(memory, source.base, "TYPE"), kind.upper(), "the memory is of another kind")
            ur.launch(queue, copy, SIZE // 4, [later, source])
            ur.urQueueFinish(queue)
            later.expect(pattern(SIZE), "the kernel's result is wrong")


@every_kind(says="See also ur_usm_alloc_location_desc_t")
def test_location_gives_working_memory_or_is_refused(memory, kind):
    """The spec does not say which partitions exist."""
    descriptor = {"pNext": struct("ur_usm_alloc_location_desc_t", location=0)}
    try:
        located = filled(memory, kind, SIZE, pUSMDesc=descriptor)
    except UrError as error:
        listed = error.code in current_spec().functions[error.function].codes
        check.should(listed, "a location is refused with a code that the header does not list", error.code)
        goes_without("an allocation at a location is refused")
    else:
        located.expect(pattern(SIZE))
    filled(memory, kind, SIZE, 2).expect(pattern(SIZE, 2), "a later allocation does not work")


@every_kind(["host", "shared"])
@checks(LAUNCH)
def test_host_and_device_see_each_others_writes(ur, queue, memory, kernels, kind):
    kernel = kernels("basic.scale_add")
    allocation = memory.usm(kind, SIZE)
    direct = memory.view(allocation.address, SIZE)
    for seed in (1, 2):
        direct.write(pattern(SIZE, seed))
        allocation.expect(pattern(SIZE, seed), "a copy missed the host's stores")
        ur.launch(queue, kernel, SIZE // 4, [allocation, np.uint32(3), np.uint32(7)])
        ur.urQueueFinish(queue)
        result = pattern(SIZE, seed).view(np.uint32) * np.uint32(3) + np.uint32(7)
        direct.expect(result, "the host's loads missed the kernel's result")


@checks(LAUNCH, prose="ur_device_info_t, USM_SYSTEM_SHARED_SUPPORT: kernels can reach ordinary host memory")
def test_kernel_reaches_plain_host_memory_where_that_is_claimed(ur, queue, memory, kernels):
    needs("USM_SYSTEM_SHARED_SUPPORT")
    source, copy = memory.host(pattern(SIZE)), memory.host(SIZE)
    ur.launch(queue, kernels("basic.copy"), SIZE // 4, [copy, source])
    ur.urQueueFinish(queue)
    copy.expect(pattern(SIZE), "the kernel's result is wrong")


@every_kind()
@checks("urUSMFree")
def test_freed_memory_is_reused_without_harm_to_the_living(ur, context, memory, kind):
    sizes = [24, 700, 24, 4096, 70_001, 700, 1]
    living = {}
    for seed in range(42):
        living[seed] = filled(memory, kind, sizes[seed % len(sizes)], seed)
        check_disjoint(living.values())
        if seed % 3:
            victim = list(living)[seed * 5 % len(living)]
            freed = living.pop(victim)
            freed.expect(pattern(freed.size, victim), "an allocation lost its bytes")
            ur.urUSMFree(context, freed.base)
    for seed, allocation in living.items():
        allocation.expect(pattern(allocation.size, seed), "an allocation lost its bytes")


@checks("urUSMFree", says="required to wait for previously enqueued commands")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_free_waits_for_a_pending_copy(ur, context, queue, memory, hold, kind):
    """The copy only reads the memory, so an adapter that frees it early corrupts nothing."""
    source, copy = filled(memory, kind, SIZE), memory.usm("device", SIZE)
    held = hold()
    ur.urEnqueueUSMMemcpy(queue, False, copy, source, SIZE, phEventWaitList=[held])
    held.flush(queue)

    held.let_go_after(0.03)
    ur.urUSMFree(context, source.base)
    check(not held.active, "urUSMFree returned while a copy from the memory was pending")
    held.let_go()
    ur.urQueueFinish(queue)
    copy.expect(pattern(SIZE), "the copy read freed memory")


@checks("urUSMFree", says="required to wait for previously enqueued commands")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_free_waits_for_a_pending_kernel(ur, context, queue, memory, kernels, hold, kind):
    """The kernel follows no pointer, so an adapter that frees the memory early corrupts nothing."""
    kernel, doomed, out = kernels("arguments.addresses"), filled(memory, kind, SIZE), memory.buffer(24)
    held = hold()
    ur.launch(queue, kernel, 1, [out, doomed, np.uint64(77), doomed], phEventWaitList=[held])
    held.flush(queue)

    held.let_go_after(0.03)
    ur.urUSMFree(context, doomed.base)
    check(not held.active, "urUSMFree returned while a kernel that takes the memory was pending")
    held.let_go()
    ur.urQueueFinish(queue)
    check.equal(int(out.read(np.uint64)[1]), 77, "the kernel did not run")


@every_kind(["host", "device"], returns="INVALID_USM_SIZE", says="is greater than")
@unclear(
    "Upstream lets an adapter try a size beyond the limit, and its text has not followed.",
    "* returned OUT_OF_*_MEMORY, expected INVALID_USM_SIZE",
)
def test_impossible_size_leaves_no_pointer_and_a_working_context(ur, memory, kind):
    """Its low 32 bits are a size that would fit. Shared memory is left out: too much can hang a GPU."""
    earlier = filled(memory, kind, SIZE)
    pointer = ur.poisoned("void *")
    with raises("INVALID_USM_SIZE") as raised:
        allocate(memory, kind, (1 << 50) + 64, ppMem=pointer)

    if raised.code != "SUCCESS":
        check(not pointer.written or not pointer.value, "a failed allocation left a pointer")
    earlier.expect(pattern(SIZE), "an earlier allocation lost its bytes")
    filled(memory, kind, SIZE, 2).expect(pattern(SIZE, 2), "a later allocation does not work")


@every_kind(returns="INVALID_VALUE", says="largest data type")
@validation
@over_aligned("urUSMFree returned INVALID_ARGUMENT, *")
def test_alignment_beyond_every_type_should_be_refused(memory, kind):
    """No query gives the size of the largest type, so this is only a recommendation."""
    allocate(memory, kind, 64, pUSMDesc={"align": SAFE_ALIGNMENT})
    with raises("INVALID_VALUE", should=True):
        allocate(memory, kind, 64, pUSMDesc={"align": 1 << 20})


@every_kind(returns="INVALID_VALUE")
def test_alignment_that_is_no_power_of_two_should_be_refused(memory, kind):
    """No layer runs, and the spec leaves this check to one."""
    with raises("INVALID_VALUE", should=True):
        allocate(memory, kind, 64, pUSMDesc={"align": 3})


@checks("urUSMGetMemAllocInfo", enumerator="TYPE")
def test_memory_that_is_not_usm_has_no_kind(memory):
    """The header lists codes for a wrong pointer, and has the type UNKNOWN. Either will do."""
    needs("USM_DEVICE_SUPPORT")
    with raises("SUCCESS", "INVALID_VALUE", "INVALID_MEM_OBJECT"):
        check.equal(query(memory, memory.host(SIZE), "TYPE"), "UNKNOWN", "ordinary memory has a kind of USM")

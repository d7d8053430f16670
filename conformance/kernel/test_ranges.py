"""A launch runs exactly the range that it was given."""

import math

import pytest

from conformance.kernel.ranges import REQUIRED, Report, Visits, check_range, fits, sized_kernel
from conformance.support.unclear import chosen_size
from fixtures import LAUNCH, OUT, UrError, check, checks, goes_without, unsupported, variation

GLOBAL_SIZE = checks(LAUNCH, says=["number of dimensions, from 1 to 3", "the number of global work-items"])
LOCAL_SIZE = checks(LAUNCH, says="number of local work-items forming a work-group")
OFFSET = checks(LAUNCH, says="offset used to calculate the global ID")

#: Global and local sizes, by the number of dimensions. Extents differ, so that no two can be exchanged.
CHOSEN = {
    1: [((1,), (1,)), ((13,), (1,)), ((21,), (7,)), ((33,), (33,)), ((192,), (64,)), ((1024,), (16,))],
    2: [((10, 21), (5, 3)), ((8, 8), (2, 4)), ((1, 12), (1, 4)), ((12, 1), (4, 1)), ((6, 5), (6, 5))],
    3: [
        ((4, 9, 20), (2, 3, 5)),
        ((8, 8, 8), (4, 2, 1)),
        ((8, 8, 8), (1, 2, 4)),
        ((1, 1, 6), (1, 1, 3)),
        ((6, 4, 1), (3, 2, 1)),
        ((3, 5, 7), (1, 1, 1)),
    ],
}
UNCHOSEN = {
    1: [(1,), (2,), (97,), (256,), (1000,), (1031,), (8209,)],
    2: [(1, 1), (7, 13), (1, 67), (64, 6), (2, 1031)],
    3: [(1, 1, 1), (3, 5, 7), (1, 1, 131), (16, 8, 4), (2, 3, 256)],
}
dimensions = pytest.mark.parametrize("dimensions", [1, 2, 3], ids=["1d", "2d", "3d"])


@pytest.fixture
def report(kernels):
    return kernels("ranges.report")


@GLOBAL_SIZE
@LOCAL_SIZE
@dimensions
def test_given_local_size(ur, device, queue, memory, report, dimensions):
    for size, local in CHOSEN[dimensions]:
        if fits(ur, device, report, local):
            with variation(f"{size} in groups of {local}"):
                check_range(ur, queue, memory, report, size, local)


@GLOBAL_SIZE
@checks(LAUNCH, says="the runtime implementation will choose the work-group size")
@dimensions
def test_absent_local_size(ur, device, queue, memory, report, dimensions):
    for size in UNCHOSEN[dimensions]:
        with variation(f"{size}"):
            chosen = check_range(ur, queue, memory, report, size)
            check(
                not chosen or fits(ur, device, report, chosen), "the chosen size exceeds the limits", chosen
            )


@OFFSET
@dimensions
@pytest.mark.parametrize("grouped", [True, False], ids=["local_size", "no_local_size"])
def test_offsets(ur, queue, memory, report, dimensions, grouped):
    size, local = (4, 9, 5)[:dimensions], (2, 3, 1)[:dimensions] if grouped else None
    alone = [(1, 0, 0), (0, 7, 0), (0, 0, 11)][:dimensions]
    # One kernel throughout, so the last two show an offset that outlives its launch.
    for offset in [*alone, (3, 500, 70001), (2**31 + 5, 2**24 + 1, 2**32 - 9), (0, 0, 0), (9, 8, 7), None]:
        given = offset and offset[:dimensions]
        with variation(f"offset {given}"):
            check_range(ur, queue, memory, report, size, local, given)


@OFFSET
def test_dimension_of_one_item_keeps_its_offset(ur, queue, memory, report):
    for size in [(1,), (1, 1), (5, 1), (1, 5), (1, 1, 1), (3, 2, 1), (3, 1, 2), (3, 1, 1)]:
        with variation(f"{size}"):
            check_range(ur, queue, memory, report, size, None, (7, 11, 13)[: len(size)])


@OFFSET
def test_offset_beyond_32_bits_is_used_or_refused(ur, device, queue, memory, report):
    if ur.info(device, "ADDRESS_BITS") < 64:
        unsupported("ADDRESS_BITS", "the device's ids have 32 bits")
    try:
        check_range(ur, queue, memory, report, (4, 3, 2), (2, 1, 1), (2**32 + 1, 2**33 + 2, 2**40 + 3))
    except UrError as error:
        if error.code != "INVALID_VALUE":
            raise
        goes_without("an offset beyond 32 bits is refused")


@GLOBAL_SIZE
@pytest.mark.parametrize(
    ("size", "local"),
    [
        ((1048583,), None),
        ((3 * 70001,), (3,)),
        ((2, 4 * 17001), (1, 4)),
        ((1, 2, 4 * 17001), (1, 1, 4)),
        ((130, 66, 34), None),
    ],
    ids=["prime", "many_groups", "tall", "deep", "block"],
)
def test_large_range(ur, queue, memory, kernels, size, local):
    visits = Visits(memory, size)

    ur.launch(queue, kernels("ranges.visit"), size, visits.arguments, local)

    ur.urQueueFinish(queue)
    visits.expect_each_once()


@LOCAL_SIZE
@checks("urKernelGetGroupInfo", enumerator="WORK_GROUP_SIZE")
@pytest.mark.parametrize("axis", [0, 1, 2], ids=list("xyz"))
def test_largest_work_group(ur, device, queue, memory, report, axis):
    largest = ur.query("urKernelGetGroupInfo", "WORK_GROUP_SIZE", report, device)
    assert 1 <= largest <= ur.info(device, "MAX_WORK_GROUP_SIZE")
    limits = ur.info(device, "MAX_WORK_ITEM_SIZES")
    local = [1, 1, 1]
    for step in range(3):  # as long as can be along `axis`; the other two take what is left
        along = (axis + step) % 3
        local[along] = min(limits[along], largest // math.prod(local))

    check_range(ur, queue, memory, report, (2 * local[0], local[1], local[2]), local)


@LOCAL_SIZE
@checks("urKernelGetGroupInfo", enumerator="COMPILE_WORK_GROUP_SIZE")
@pytest.mark.parametrize("local", [REQUIRED, None], ids=["local_size", "no_local_size"])
@chosen_size(
    "the kernel ran in other work-groups than it requires",
    "* returned INVALID_WORK_GROUP_SIZE, *",
    cases="no_local_size",
)
def test_required_work_group_size(ur, context, device, queue, memory, kernels, local):
    kernel = sized_kernel(ur, context, device, kernels)
    required = ur.query("urKernelGetGroupInfo", "COMPILE_WORK_GROUP_SIZE", kernel, device)
    check.equal(tuple(required), REQUIRED, "the required work-group size is not the source's")

    used = check_range(ur, queue, memory, kernel, (12, 12, 12), local)

    check.equal(used, REQUIRED, "the kernel ran in other work-groups than it requires")


@GLOBAL_SIZE
@OFFSET
@pytest.mark.parametrize("waits", [True, False], ids=["wait_list", "no_wait_list"])
def test_range_is_the_same_with_events(ur, queue, memory, report, waits):
    size, local, offset = (4, 9, 10), (2, 3, 5), (5, 6, 7)
    seen = Report(memory, size)
    before = [ur.urEnqueueEventsWait(queue, phEvent=OUT)] if waits else None

    done = ur.launch(queue, report, size, seen.arguments, local, offset, phEventWaitList=before, phEvent=OUT)

    ur.urEventWait(phEventWaitList=[done])
    seen.expect(local, offset)


@LOCAL_SIZE
@OFFSET
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_launch_forgets_the_range_of_the_one_before(ur, queue, memory, kernels, dimensions):
    """Each launch of the kernel differs from the last in one thing."""
    kernel = kernels("ranges.report")
    ranges = [(8, 4, 0), (8, 2, 0), (8, None, 0), (8, 1, 0), (8, 1, 3), (8, 1, 0), (4, 1, 0), (4, 2, 0)]
    for step, (size, local, offset) in enumerate(ranges):
        with variation(f"launch {step + 1}"):
            size, local, offset = (None if n is None else (n,) * dimensions for n in (size, local, offset))
            check_range(ur, queue, memory, kernel, size, local, offset)

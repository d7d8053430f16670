"""A launch at a limit runs. One past it, with no layer, runs whole or is refused."""

import math

import numpy as np
import pytest

from conformance.limits.census import each_route, expect_whole, kernel_for, launch, whole_or_refused
from conformance.limits.outcomes import RULE, needs_time
from conformance.support.jobs import Job
from conformance.support.objects import Objects
from conformance.support.ordering import STALE, BlockedProducer
from fixtures import LAUNCH, OUT, Local, check, checks, launch_arguments, slow, unsupported, variation

pytestmark = checks(prose=RULE)
#: A size, and the size of its groups. A CPU runs only the second by default.
MANY = {
    "past_2_32": (((1 << 32) + 4096,), (256,)),
    "past_2_32_no_local_size": (((1 << 32) + 4096,), None),
    "2_32_no_local_size": ((1 << 32,), None),
    "past_2_31": (((1 << 31) + 4096,), (256,)),
    "past_2_31_no_local_size": (((1 << 31) + 4096,), None),
    "product_past_2_32": ((65536, 65535, 2), (256, 1, 1)),
    "height_past_2_32": ((1, (1 << 32) + 4096, 1), (1, 256, 1)),
}
#: More groups than this take too long on a slow device.
MOST_GROUPS = 1 << 18


def along(axis, number):
    return tuple(number if each == axis else 1 for each in range(3))


@slow
@each_route
@pytest.mark.parametrize("name", MANY)
def test_very_many_work_items(ur, device, objects, function, name):
    size, local = MANY[name]
    if ur.info(device, "ADDRESS_BITS") < 64:
        unsupported("ADDRESS_BITS", "the device's ids have 32 bits")
    if (name, function) != ("past_2_32_no_local_size", LAUNCH):
        needs_time()

    whole_or_refused(objects, function, size, local)


@each_route
@pytest.mark.parametrize("axis", [0, 1, 2], ids=list("xyz"))
def test_number_of_groups(ur, device, objects, function, axis):
    """A limit that is too high to reach is tried from above alone, where the launch must be refused."""
    limit = ur.info(device, "MAX_WORK_GROUPS_3D")[axis]
    with variation("at the limit"):
        expect_whole(objects, function, along(axis, min(limit, MOST_GROUPS)), (1, 1, 1))
    if limit < 1 << 40:
        for label, groups in {"one more": limit + 1, "2^32 more": (1 << 32) + 7}.items():
            with variation(label):
                whole_or_refused(objects, function, along(axis, max(groups, limit + 1)), (1, 1, 1))


@each_route
@pytest.mark.parametrize("axis", [0, 1, 2], ids=list("xyz"))
def test_size_of_a_group(ur, device, objects, function, axis):
    largest = ur.query("urKernelGetGroupInfo", "WORK_GROUP_SIZE", kernel_for(objects, (1, 1, 1)), device)
    limit = min(largest, ur.info(device, "MAX_WORK_ITEM_SIZES")[axis])
    too_large = {"one more": along(axis, limit + 1), "twice": tuple(2 * n for n in along(axis, limit))}

    for label, local in too_large.items():
        with variation(label):
            whole_or_refused(objects, function, local, local)
    with variation("2^32 more"):  # its low bits are a size that fits
        code = whole_or_refused(objects, function, along(axis, 4), along(axis, (1 << 32) + 4))
        check.should(code, "a group of over 2^32 work-items is accepted")
    with variation("at the limit"):
        expect_whole(objects, function, along(axis, 2 * limit), along(axis, limit))


@each_route
def test_local_memory(ur, device, objects, function):
    """The kernel uses only the start of each array, so that an accepted launch does no harm."""
    limit, kernel = ur.info(device, "LOCAL_MEM_SIZE"), objects.kernel("locals.four_locals")
    out, one = objects.memory.buffer(4096), np.uint32(1)

    for label, size in {"2^31 more": (1 << 31) + 64, "2^32 more": (1 << 32) + 64, "twice": 2 * limit}.items():
        with variation(label):
            arguments = [Local(size), one, Local(8), Local(1), out, one, one, one, Local(4)]
            code = launch(objects, function, kernel, **launch_arguments(1, arguments, 1, offset=0))
            check.should(code, "more local memory than the device has is accepted")
    expect_whole(objects, function, (64,))


def launch_nothing(ur, device, size, local):
    objects = Objects(ur, device)
    job, kernel = Job(objects, "buffer_copy", late=True), kernel_for(objects, size)
    counts, other = objects.memory.buffer(np.zeros(3, np.uint32)), objects.new_queue()
    arguments = [counts, *[np.uint64(0)] * (2 if len(size) == 1 else 4)]
    blocked = BlockedProducer(objects, [job], patience=0.1)
    event = ur.poisoned("ur_event_handle_t", initial=0)
    range_ = launch_arguments(size, arguments, local, offset=(0,) * len(size))

    code = ur.result(
        LAUNCH, hQueue=objects.queue, hKernel=kernel, **range_, phEventWaitList=[blocked.event], phEvent=event
    )

    if code == "SUCCESS" and check(event.value, "the launch succeeded and gave no event"):
        after = job.enqueue(other, phEventWaitList=[event.value], phEvent=OUT)
        blocked.held.settle(objects.queue, other)
        blocked.unblock()
        ur.urEventWait(phEventWaitList=[after])
        job.expect_done(STALE)
    blocked.unblock()
    ur.urQueueFinish(objects.queue)
    if not math.prod(size):
        counts.expect(np.zeros(3, np.uint32), "an empty range ran work-items")


@checks(LAUNCH)
@pytest.mark.parametrize(
    ("size", "local"),
    [((0,), None), ((0,), (4,)), ((4, 0), None), ((4, 0), (2, 1)), ((0, 4, 4), None), ((4, 4, 0), (1, 1, 1))],
    ids=["0", "0_local_size", "4x0", "4x0_local_size", "0x4x4", "4x4x0_local_size"],
)
def test_empty_range_runs_nothing_or_is_refused(sandbox, size, local):
    """One that is accepted still keeps its place, and gives an event."""
    sandbox.check(launch_nothing, size, local)


@checks(LAUNCH)
def test_group_of_no_items_should_not_crash(sandbox):
    """The header gives no condition for it, and no meaning."""
    for size, local in [((4,), (0,)), ((4, 4), (2, 0)), ((4, 0), (1, 0))]:
        with variation(f"groups of {local}"):
            sandbox.check(launch_nothing, size, local, should=True)


@slow
@checks(LAUNCH)
@checks("urKernelGetGroupInfo", enumerator="WORK_GROUP_SIZE")
def test_largest_group_of_a_kernel_that_needs_many_registers(ur, device, queue, memory, kernels, native):
    """An option may limit its registers, and so move the limit."""
    sizes = ur.info(device, "MAX_WORK_ITEM_SIZES")
    for options in (None, *native.register_options):
        kernel = ur.urKernelCreate(kernels.built("registers", options), "crowded")
        largest = ur.query("urKernelGetGroupInfo", "WORK_GROUP_SIZE", kernel, device)
        for rest in [(), (1,), (1, 1), (2,), (2, 2)]:
            with variation(f"{len(rest) + 1} dimensions"):
                local = (min(largest // math.prod(rest), sizes[0]) or 1, *rest)
                visits = memory.buffer(bytes(4))
                if math.prod(local) <= largest:
                    ur.launch(queue, kernel, local, [visits, np.uint32(0)], local)
                    ur.urQueueFinish(queue)
                    visits.expect(np.uint32(math.prod(local)), "the launch did not run whole")

"""Launch properties do what they say where the device claims them, and are refused elsewhere."""

import numpy as np
import pytest

from conformance.kernel.ranges import check_range
from conformance.support.ordering import STALE, BlockedProducer
from fixtures import LAUNCH, OUT, check, checks, pattern, raises, struct, unsupported, validation, variation

CAPABILITIES = "KERNEL_LAUNCH_CAPABILITIES"
SUGGEST = "urKernelSuggestMaxCooperativeGroupCount"
#: A value for each property that any launch can use.
HARMLESS = {
    "COOPERATIVE": 1,
    "OPPORTUNISTIC_QUEUE_SERIALIZE": 1,
    "CLUSTER_DIMENSION": [1, 1, 1],
    "WORK_GROUP_MEMORY": 64,
}
#: The struct that carries a property, and its member. The other properties are flags.
STRUCTS = {
    "CLUSTER_DIMENSION": ("ur_kernel_launch_cluster_property_t", "clusterDim"),
    "WORK_GROUP_MEMORY": ("ur_kernel_launch_workgroup_property_t", "workgroup_mem_size"),
}


def properties(**values):
    """`launchPropList`: flags, and a chain of structs."""
    chain = None
    for name in [name for name in values if name in STRUCTS]:
        ctype, member = STRUCTS[name]
        chain = struct(ctype, pNext=chain, **{member: values[name]})
    return {"flags": "|".join(name for name in values if name not in STRUCTS) or 0, "pNext": chain}


def claimed(ur, device):
    capabilities = ur.info(device, CAPABILITIES)
    return [name for name in HARMLESS if name in capabilities]


def needs_property(ur, device, name):
    if name not in claimed(ur, device):
        unsupported(CAPABILITIES, f"the device does not claim {name}")


@checks(LAUNCH, says="launch properties")
def test_claimed_properties_leave_the_range_alone(ur, device, queue, memory, kernels):
    names = claimed(ur, device)
    for chosen in dict.fromkeys([(), *((name,) for name in names), tuple(names)]):
        with variation(", ".join(chosen) or "none"):
            listed = properties(**{name: HARMLESS[name] for name in chosen})
            kernel = kernels("ranges.report")
            check_range(ur, queue, memory, kernel, (4, 3, 10), (2, 3, 5), (5, 6, 7), launchPropList=listed)


@checks(LAUNCH, says=["launch properties", "phEventWaitList: [in]", "phEvent: [out]"])
@pytest.mark.parametrize("name", HARMLESS)
def test_launch_with_a_property_waits_and_gives_its_event(ur, device, queue, memory, objects, name):
    """One work-group, since a cooperative launch may be limited to that."""
    needs_property(ur, device, name)
    kernel, source, out = objects.kernel("basic.copy"), objects.make_scratch(), memory.buffer(4)
    memory.wrap(source, 4).write(pattern(4))
    blocked = BlockedProducer(objects)  # which clears the scratch buffer
    more = {"launchPropList": properties(**{name: HARMLESS[name]}), "phEventWaitList": [blocked.event]}

    event = ur.launch(queue, kernel, (1, 1, 1), [out, source], (1, 1, 1), **more, phEvent=OUT)

    blocked.expect_awaited(queue, event)
    out.expect(bytes(4), STALE)
    check.equal(ur.info(event, "COMMAND_TYPE"), "KERNEL_LAUNCH", "the event has the wrong type")


@validation
@checks(LAUNCH, says="isn't supported by the device")
@pytest.mark.parametrize("name", HARMLESS)
def test_property_is_accepted_only_if_claimed(ur, device, queue, kernels, name):
    refusal = "INVALID_OPERATION" if LAUNCH in ur.spec.functions else "UNSUPPORTED_FEATURE"
    kernel, listed = kernels("basic.nothing"), properties(**{name: HARMLESS[name]})

    with raises("SUCCESS" if name in claimed(ur, device) else refusal):
        ur.launch(queue, kernel, (1, 1, 1), [np.uint32(0)], (1, 1, 1), launchPropList=listed)


@checks(SUGGEST, returns="UNSUPPORTED_FEATURE")
def test_group_count_is_given_only_if_claimed(ur, device, kernels):
    kernel = kernels("basic.nothing")

    with raises("SUCCESS" if "COOPERATIVE" in claimed(ur, device) else "UNSUPPORTED_FEATURE"):
        ur.call(SUGGEST, kernel, device, 1, [1], 0)


@checks(SUGGEST, says=["maximum number of work groups", "size of dynamic shared memory"])
@checks(LAUNCH, enumerator="UR_KERNEL_LAUNCH_FLAG_COOPERATIVE")
def test_cooperative_groups_run_at_once(ur, device, queue, memory, kernels):
    needs_property(ur, device, "COOPERATIVE")
    kernel = kernels("meeting.meet")
    groups = ur.call(SUGGEST, kernel, device, 1, [128], 0)
    assert groups >= 1
    in_three = ur.call(SUGGEST, kernel, device, 3, [8, 4, 4], 0)
    check.should.equal(in_three, groups, "the count depends on the work-group's shape")
    with_memory = ur.call(SUGGEST, kernel, device, 1, [128], 16 << 10)
    check(with_memory <= groups, "more groups fit when each takes more memory", with_memory)
    arrived, seen = memory.buffer(np.uint32(0)), memory.buffer(4 * groups)

    arguments = [arrived, seen, np.uint32(1 << 20)]
    ur.launch(queue, kernel, 128 * groups, arguments, 128, launchPropList=properties(COOPERATIVE=1))

    ur.urQueueFinish(queue)
    seen.expect(np.full(groups, groups, np.uint32), "the work-groups did not all run at once")


@checks(SUGGEST, says="size of dynamic shared memory")
def test_no_cooperative_group_fits_in_less_memory_than_it_needs(ur, device, kernels):
    needs_property(ur, device, "COOPERATIVE")
    count, too_much = ur.poisoned("uint32_t"), 2 * ur.info(device, "LOCAL_MEM_SIZE")

    code = ur.result(SUGGEST, kernels("meeting.meet"), device, 1, [128], too_much, count)

    check(code != "SUCCESS" or count.value == 0, "groups are said to fit that need more than the device has")


@checks(LAUNCH, enumerator="UR_KERNEL_LAUNCH_PROPERTIES_FLAG_CLUSTER_DIMENSION")
@pytest.mark.parametrize(
    ("dimensions", "cluster"), [(1, [4, 1, 1]), (2, [4, 2, 1]), (3, [1, 2, 4])], ids=["1d", "2d", "3d"]
)
def test_cluster_has_the_given_shape(ur, device, queue, memory, kernels, dimensions, cluster):
    needs_property(ur, device, "CLUSTER_DIMENSION")
    out, listed = memory.buffer(12), properties(CLUSTER_DIMENSION=cluster)
    kernel = kernels("launch_properties.cluster")

    ur.launch(queue, kernel, [8] * dimensions, [out], [2] * dimensions, launchPropList=listed)

    ur.urQueueFinish(queue)
    check.equal(out.read(np.uint32).tolist(), cluster, "the cluster has another shape than was given")


@checks(LAUNCH, enumerator="UR_KERNEL_LAUNCH_PROPERTIES_FLAG_WORK_GROUP_MEMORY")
def test_work_group_memory_is_allocated(ur, device, queue, memory, kernels):
    needs_property(ur, device, "WORK_GROUP_MEMORY")
    kernel = kernels("launch_properties.group_memory")
    for size in (1, 1001, 20000):
        with variation(f"{size} bytes"):
            out = memory.buffer(np.uint32(0))
            ur.launch(queue, kernel, 1, [out], launchPropList=properties(WORK_GROUP_MEMORY=size))
            ur.urQueueFinish(queue)
            [given] = out.read(np.uint32)
            check(given >= size, "the work-group got less memory than was asked for", given)

"""A launch keeps the arguments and the range of its call, however long it waits."""

import numpy as np
import pytest

from conformance.kernel.arguments import some_scalars
from conformance.kernel.ranges import Report
from conformance.support.local_memory import FourLocals
from fixtures import LAUNCH, checks, launch_arguments, pattern

pytestmark = checks(LAUNCH, says="Enqueue a command to execute a kernel")


@pytest.fixture(params=["in_order", "out_of_order"])
def queue(request, ur, context, device):
    flags = "OUT_OF_ORDER_EXEC_MODE_ENABLE" if request.param == "out_of_order" else 0
    return ur.urQueueCreate(context, device, {"flags": flags})


@pytest.fixture
def launch_held(ur, queue, hold):
    """Enqueue each launch behind one held event, then overwrite the host memory that the calls read."""

    def launch(kernel, launches, scratch=()):
        held = hold()
        for arguments in launches:
            ur.call(LAUNCH, hQueue=queue, hKernel=kernel, phEventWaitList=[held], **arguments)
        for host in scratch:
            host.write(np.zeros(host.size, np.uint8))
        held.let_go()
        ur.urQueueFinish(queue)

    return launch


@pytest.mark.parametrize("kind", ["buffer", "device"])
def test_values_and_memory(memory, kernels, launch_held, kind):
    launches, scratch, results = [], [], []
    for seed in range(4):
        values, expected = some_scalars(seed)
        out = memory.buffer(len(expected)) if kind == "buffer" else memory.usm(kind, len(expected))
        hosts = [memory.host(value) for value in values]
        by_value = [{"type": "VALUE", "size": host.size, "value": {"value": host}} for host in hosts]
        launches.append(launch_arguments(1, [out, *by_value]))
        scratch += hosts
        results.append((out, expected))

    launch_held(kernels("arguments.scalars"), launches, scratch)

    for out, expected in results:
        out.expect(expected, "a launch did not keep the arguments of its call")


def test_large_value(memory, kernels, launch_held):
    block, out = memory.host(pattern(4 * 67)), memory.buffer(8 * 75)
    by_value = {"type": "VALUE", "size": block.size, "value": {"value": block}}
    arguments = [bytes(3), bytes(24), out, by_value, np.uint8(0)]

    launch_held(kernels("arguments.structs"), [launch_arguments(1, arguments)], [block])

    expected = np.zeros(75, np.uint64)
    expected[7:74] = pattern(4 * 67).view(np.uint32)
    out.expect(expected, "a launch did not keep the struct of its call")


def test_local_sizes(memory, kernels, launch_held):
    sets = [FourLocals(memory, counts) for counts in [(1025, 65, 513, 257), (300, 2, 700, 5), (1, 1, 1, 1)]]

    launches = [launch_arguments(arrays.SIZE, arrays.arguments, arrays.GROUP) for arrays in sets]
    launch_held(kernels("locals.four_locals"), launches)

    for arrays in sets:
        arrays.expect()


def test_ranges(memory, kernels, launch_held):
    ranges = [((4, 9, 10), (2, 3, 5), (5, 6, 7)), ((14,), (7,), (100,)), ((6, 4), (3, 1), (0, 0))]
    reports = [Report(memory, size) for size, _, _ in ranges]
    launches, scratch = [], []
    for report, numbers in zip(reports, ranges, strict=True):
        size, local, offset = hosts = [memory.host(np.array(each, np.uint64)) for each in numbers]
        arrays = {"pGlobalWorkSize": size, "pLocalWorkSize": local, "pGlobalWorkOffset": offset}
        launches.append(launch_arguments(report.size, report.arguments) | arrays)
        scratch += hosts

    launch_held(kernels("ranges.report"), launches, scratch)

    for report, (_, local, offset) in zip(reports, ranges, strict=True):
        report.expect(local, offset)

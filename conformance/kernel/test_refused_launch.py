"""A launch that is refused runs nothing, and leaves the kernel and the queue usable."""

import numpy as np
import pytest

from conformance.kernel.ranges import Report, check_range, linear_size_metadata, size_metadata, sized_kernel
from conformance.support.local_memory import FourLocals
from fixtures import LAUNCH, Local, check, checks, covers, launch_arguments, raises, skip, unclear, validation

pytestmark = validation
#: In some headers the offset is not optional.
ORIGIN = (0, 0, 0)


def expect_all_or_nothing(ur, queue, report, local, code):
    ur.urQueueFinish(queue)
    if code == "SUCCESS":
        report.expect(local)
    else:
        report.arguments[0].expect(np.zeros(report.count + 1, np.uint32), "the refused launch ran")


@checks(LAUNCH, returns="INVALID_WORK_GROUP_SIZE")
@pytest.mark.parametrize("mistake", ["too_large", "not_the_required", "too_deep"])
def test_impossible_work_group(ur, context, device, queue, memory, kernels, mistake):
    if mistake == "too_large":
        kernel, local = kernels("ranges.report"), (ur.info(device, "MAX_WORK_GROUP_SIZE"), 2, 1)
        size = local
    elif mistake == "too_deep":
        kernel, local = kernels("ranges.report"), (1, 1, ur.info(device, "MAX_WORK_ITEM_SIZES")[2] + 1)
        size = local
    else:
        kernel, size, local = sized_kernel(ur, context, device, kernels), (12, 12, 12), (2, 3, 4)
    report = Report(memory, size)

    # The header lists the code and gives no condition for it.
    with raises("INVALID_WORK_GROUP_SIZE", should=True) as raised:
        ur.launch(queue, kernel, size, report.arguments, local, ORIGIN)

    expect_all_or_nothing(ur, queue, report, local, raised.code)
    check_range(ur, queue, memory, kernel, (8, 6, 4), (4, 3, 2), ORIGIN)


@checks(LAUNCH, says="the number of global work-items")
def test_local_size_that_does_not_divide_the_range_is_exact_or_refused(ur, queue, memory, kernels):
    """A runtime may leave the last group short. It may not round the range to whole groups."""
    report, local = Report(memory, (7, 6, 5)), (2, 3, 5)
    launch = launch_arguments(report.size, report.arguments, local, ORIGIN)

    code = ur.result(LAUNCH, hQueue=queue, hKernel=kernels("ranges.report"), **launch)

    check(code in ("SUCCESS", "INVALID_WORK_GROUP_SIZE"), f"the launch gives {code}", code)
    expect_all_or_nothing(ur, queue, report, local, code)


@checks(LAUNCH, returns="INVALID_WORK_GROUP_SIZE")
@pytest.mark.parametrize("query", ["COMPILE_MAX_WORK_GROUP_SIZE", "COMPILE_MAX_LINEAR_WORK_GROUP_SIZE"])
def test_work_group_beyond_the_limit_that_the_kernel_reports(
    ur, context, device, queue, memory, kernels, query
):
    linear = linear_size_metadata("report", 24)
    limit = linear if "LINEAR" in query else size_metadata("report@max_work_group_size", (4, 3, 2))
    program = kernels.unbuilt("ranges", pProperties={"pMetadatas": [limit]})
    ur.urProgramBuild(context, program)
    kernel = ur.urKernelCreate(program, "report")
    if not np.any(ur.query("urKernelGetGroupInfo", query, kernel, device)):
        skip("needs an adapter that takes a kernel's limits from metadata")
    report = Report(memory, (8, 6, 6))

    with raises("INVALID_WORK_GROUP_SIZE", should=True) as raised:
        ur.launch(queue, kernel, report.size, report.arguments, (4, 3, 3), ORIGIN)

    expect_all_or_nothing(ur, queue, report, (4, 3, 3), raised.code)
    check_range(ur, queue, memory, kernel, (8, 6, 4), (4, 3, 2), ORIGIN)


@checks(LAUNCH, returns="OUT_OF_RESOURCES")
def test_more_local_memory_than_the_device_has(ur, adapter, device, queue, memory, kernels):
    """The kernel uses a few bytes of it, so a launch that is let through stays within bounds."""
    kernel, arrays = kernels("locals.four_locals"), FourLocals(memory, (3, 5, 7, 9))
    too_much = Local(ur.info(device, "LOCAL_MEM_SIZE") + 4096)
    if too_much.size > 1 << 26:
        skip("needs a device whose local memory is small enough to exceed without harm")

    with raises("OUT_OF_RESOURCES", "OUT_OF_DEVICE_MEMORY", "ADAPTER_SPECIFIC", should=True) as raised:
        ur.launch(queue, kernel, arrays.SIZE, [*arrays.arguments[:-1], too_much], arrays.GROUP, ORIGIN[:1])

    if raised.code == "ADAPTER_SPECIFIC":
        covers("urAdapterGetLastError", says=["pointer to a C string where", "pointer to an integer"])
        message, error = ur.urAdapterGetLastError(adapter)
        check(message, "ADAPTER_SPECIFIC left no message")
        empty = (0, ur.spec.enums["ur_result_t"].find("UR_RESULT_ERROR_ADAPTER_SPECIFIC").value)
        check.should(error not in empty, "the adapter's own code does not say what went wrong", error)
    ur.urQueueFinish(queue)
    if raised.code != "SUCCESS":
        ur.launch(queue, kernel, arrays.SIZE, arrays.arguments, arrays.GROUP, ORIGIN[:1])
        ur.urQueueFinish(queue)
    arrays.expect()


@checks(LAUNCH, returns="INVALID_KERNEL_ARGS")
@unclear(
    "ur_result_t deprecates INVALID_KERNEL_ARGS, and calls such a launch undefined.",
    "* expected INVALID_KERNEL_ARGS",
    "*a launch with an argument that was never set",
)
def test_arguments_never_given(ur, queue, kernels):
    if LAUNCH not in ur.spec.functions:
        skip("this release leaves a launch without arguments undefined")
    kernel = kernels("basic.nothing")  # it never reads its argument

    with raises("INVALID_KERNEL_ARGS"):
        ur.launch(queue, kernel, (1, 1, 1))

    ur.launch(queue, kernel, (1, 1, 1), [np.uint32(0)])

"""A launch that is refused runs nothing, and leaves the kernel and the queue usable."""

import numpy as np
import pytest

from conformance.kernel.ranges import Report, check_range, sized_kernel
from fixtures import LAUNCH, checks, raises, skip, validation

pytestmark = validation
#: In some headers the offset is not optional.
ORIGIN = (0, 0, 0)


@checks(LAUNCH, returns="INVALID_WORK_GROUP_SIZE")
@pytest.mark.parametrize("mistake", ["too_large", "not_the_required"])
def test_impossible_work_group(ur, context, device, queue, memory, kernels, mistake):
    if mistake == "too_large":
        kernel, local = kernels("ranges.report"), (ur.info(device, "MAX_WORK_GROUP_SIZE"), 2, 1)
        size = local
    else:
        kernel, size, local = sized_kernel(ur, context, device, kernels), (12, 12, 12), (2, 3, 4)
    report = Report(memory, size)

    # The header lists the code and gives no condition for it.
    with raises("INVALID_WORK_GROUP_SIZE", should=True) as raised:
        ur.launch(queue, kernel, size, report.arguments, local, ORIGIN)

    ur.urQueueFinish(queue)
    if raised.code == "SUCCESS":
        report.expect(local)
    else:
        report.arguments[0].expect(np.zeros(report.count + 1, np.uint32), "the refused launch ran")
    check_range(ur, queue, memory, kernel, (8, 6, 4), (4, 3, 2), ORIGIN)


@checks(LAUNCH, returns="INVALID_KERNEL_ARGS")
def test_arguments_never_given(ur, queue, kernels):
    if LAUNCH not in ur.spec.functions:
        skip("this release leaves a launch without arguments undefined")
    kernel = kernels("basic.nothing")  # it never reads its argument

    with raises("INVALID_KERNEL_ARGS"):
        ur.launch(queue, kernel, (1, 1, 1))

    ur.launch(queue, kernel, (1, 1, 1), [np.uint32(0)])

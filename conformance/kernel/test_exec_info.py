"""urKernelSetExecInfo."""

import numpy as np
import pytest

from conformance.support.local_memory import FourLocals
from fixtures import array, checks, variation

FUNCTION = "urKernelSetExecInfo"
ALLOWED = checks(FUNCTION, enumerator="UR_KERNEL_EXEC_INFO_USM_INDIRECT_ACCESS")
LISTED = checks(FUNCTION, enumerator="UR_KERNEL_EXEC_INFO_USM_PTRS")


@pytest.mark.parametrize("kind", ["host", "device", "shared"])
@pytest.mark.parametrize(
    ("allowed", "listed"),
    [
        pytest.param(True, False, marks=ALLOWED, id="allowed"),
        pytest.param(False, True, marks=LISTED, id="listed"),
        pytest.param(True, True, marks=[ALLOWED, LISTED], id="both"),
    ],
)
def test_kernel_reaches_memory_that_no_argument_names(ur, queue, memory, kernels, allowed, listed, kind):
    kernel = kernels("arguments.follow")
    words = [memory.usm(kind, np.uint32(number)) for number in range(5)]
    table = memory.buffer(np.array([word.address for word in words], np.uint64))

    if listed:
        pointers = array("void *", [word.base for word in words])
        ur.urKernelSetExecInfo(kernel, "USM_PTRS", 8 * len(words), pPropValue=pointers)
    if allowed:
        ur.urKernelSetExecInfo(kernel, "USM_INDIRECT_ACCESS", 1, {}, np.uint8(True))

    for _ in range(2):  # the setting lasts
        ur.launch(queue, kernel, len(words), [table])
    ur.urQueueFinish(queue)
    for number, word in enumerate(words):
        word.expect(np.uint32(9 * number + 4))


@checks(FUNCTION, enumerator="UR_KERNEL_EXEC_INFO_CACHE_CONFIG")
@checks(FUNCTION, says="pointer to execution info properties")
def test_hints_change_no_result(ur, queue, memory, kernels):
    kernel = kernels("locals.four_locals")
    configurations = ur.spec.enums["ur_kernel_cache_config_t"].members.values()
    hints = {each.short: ("CACHE_CONFIG", np.uint32(each.value)) for each in configurations}
    for label, (name, value) in {**hints, "no indirect access": ("USM_INDIRECT_ACCESS", np.uint8(0))}.items():
        with variation(label):
            arrays = FourLocals(memory, (129, 17, 257, 33))
            ur.urKernelSetExecInfo(kernel, name, value.nbytes, pPropValue=value)
            ur.launch(queue, kernel, arrays.SIZE, arrays.arguments, arrays.GROUP)
            ur.urQueueFinish(queue)
            arrays.expect()

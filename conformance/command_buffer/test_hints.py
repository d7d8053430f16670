"""USM prefetch and advise in a command buffer: hints that change no data and still order their neighbours."""

import numpy as np
import pytest

from fixtures import OUT, check, checks, current_spec, launch_arguments, needs, pattern, variation

PREFETCH = "urCommandBufferAppendUSMPrefetchExp"
ADVISE = "urCommandBufferAppendUSMAdviseExp"
LAUNCH = "urCommandBufferAppendKernelLaunchWithArgsExp"
SIZE = 3 * 4096
FLAGS = {PREFETCH: ("flags", "ur_usm_migration_flag_t"), ADVISE: ("advice", "ur_usm_advice_flag_t")}

every_flag = [
    pytest.param(function, flag, id=f"{function}-{flag}", marks=checks(function, says=["ignored", parameter]))
    for function, (parameter, enum) in FLAGS.items()
    for flag in current_spec().enums[enum].members
]
both_hints = [
    pytest.param(hint, marks=checks(hint, says=["pSyncPointWaitList", "pSyncPoint:"])) for hint in FLAGS
]


@pytest.fixture
def commands(ur, context, device):
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    return ur.urCommandBufferCreateExp(context, device, {})


def submit(ur, queue, commands):
    ur.urEnqueueCommandBufferExp(hQueue=queue, hCommandBuffer=commands)
    ur.urQueueFinish(queue)


@pytest.mark.parametrize(("hint", "flag"), every_flag)
def test_hint_gives_a_sync_point_and_keeps_the_data(ur, queue, memory, commands, hint, flag):
    data = memory.usm("shared", pattern(SIZE))
    choice = {FLAGS[hint][0]: flag}

    whole = ur.call(hint, commands, data, SIZE, **choice, pSyncPoint=OUT)
    part = ur.call(hint, commands, data + 4001, 97, **choice, pSyncPointWaitList=[whole], pSyncPoint=OUT)
    ur.call(hint, commands, data, SIZE, **choice, pSyncPointWaitList=[part])

    check(whole != part, "two commands share a sync point")
    ur.urCommandBufferFinalizeExp(commands)
    submit(ur, queue, commands)
    data.expect(pattern(SIZE), "a hint changed the data")


@pytest.mark.parametrize("hint", both_hints)
@pytest.mark.parametrize("kind", ["shared", "device"])
def test_hint_carries_the_dependency_between_its_neighbours(ur, queue, memory, kernels, commands, hint, kind):
    """Only the hint links a slow producer to its consumer. On device memory it is a no-op."""
    count, rounds = 4, 200_000
    start = pattern(4 * count).view(np.uint32)
    data, copy, reference = (memory.usm(kind, start) for _ in range(3))
    ur.launch(queue, kernels("basic.churn"), count, [reference, np.uint32(rounds)])
    ur.urQueueFinish(queue)

    def append(kernel, args, **waits):
        range_ = launch_arguments(count, args, offset=0)
        return ur.call(
            LAUNCH, hCommandBuffer=commands, hKernel=kernels(kernel), **range_, **waits, pSyncPoint=OUT
        )

    produced = append("basic.churn", [data, np.uint32(rounds)])
    hinted = ur.call(hint, commands, data, data.size, pSyncPointWaitList=[produced], pSyncPoint=OUT)
    append("basic.copy", [copy, data], pSyncPointWaitList=[hinted])
    ur.urCommandBufferFinalizeExp(commands)

    for submission in ("first submission", "second submission"):
        with variation(submission):
            data.write(start)
            submit(ur, queue, commands)
            copy.expect(reference.read(), "the command after the hint did not wait for the one before it")

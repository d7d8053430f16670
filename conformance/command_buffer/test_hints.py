"""USM prefetch and advise in a command buffer: hints that change no data and still order their neighbours."""

import pytest

from conformance.command_buffer.recording import APPENDS, Recording
from conformance.order.bench import LARGE, Bench
from fixtures import OUT, check, checks, current_spec, needs, pattern, variation

PREFETCH = "urCommandBufferAppendUSMPrefetchExp"
ADVISE = "urCommandBufferAppendUSMAdviseExp"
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


def by_kernel(recording, target, source):
    return recording.slow_copy(target, source, [recording.delay()])


def by_copies(recording, target, source):
    """Copies from the host may have an engine of their own. A hint may follow a kernel by sharing its one."""
    bulk = [recording.bench.usm(kind, 4 * LARGE) for kind in ("device", "host")]
    after = recording.delay()
    for to, of in [bulk] * 32 + [(target, source)]:
        extent = {"pDst": to.handle, "pSrc": of.handle, "size": to.size}
        after = recording.append(APPENDS["usm_copy"].function, [after], **extent)
    return after


@pytest.mark.parametrize("hint", both_hints)
@pytest.mark.parametrize(
    ("kind", "produce"),
    [("shared", by_kernel), ("device", by_kernel), ("device", by_copies)],
    ids=["shared", "device", "device_after_copies"],
)
def test_hint_carries_the_dependency_between_its_neighbours(memory, kernels, hint, kind, produce):
    """Only the hint links a late producer to its consumer. On device memory it is a no-op."""
    bench = Bench(memory, kernels)
    recording = Recording(bench)
    source, data, copy = (bench.usm(each, SIZE) for each in ("host", kind, kind))
    bench.store(source, "data")
    parameter, enum = FLAGS[hint]
    choice = {parameter: next(iter(current_spec().enums[enum].members))}

    produced = produce(recording, data, source)
    hinted = recording.append(hint, [produced], pMemory=data.handle, size=SIZE, **choice)
    recording.copy(copy, data, [hinted])
    recording.finalize()

    for submission in ("first submission", "second submission"):
        with variation(submission):
            bench.store(data, "blank")
            bench.store(copy, "blank")
            recording.run()
            bench.expect(copy, "data", "the command after the hint did not wait for the one before it")

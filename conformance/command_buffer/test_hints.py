"""USM prefetch and advise in a command buffer: hints that change no data and still order their neighbours."""

import pytest

from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import COMMANDS
from conformance.support.geometry import line
from conformance.support.operands import blank, content
from conformance.support.shapes import LARGE
from fixtures import check, checks, current_spec, pattern, variation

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


@pytest.mark.parametrize(("hint", "flag"), every_flag)
def test_hint_gives_a_sync_point_and_keeps_the_data(queue, memory, objects, hint, flag):
    commands = CommandBuffer(objects)
    data = memory.usm("shared", pattern(SIZE))
    choice = {FLAGS[hint][0]: flag}
    whole = commands.append(hint, pMemory=data, size=SIZE, **choice)
    part = commands.append(hint, [whole], pMemory=data + 4001, size=97, **choice)
    commands.append(hint, [part], pMemory=data, size=SIZE, **choice, pSyncPoint=None)
    check(whole != part, "two commands share a sync point")
    commands.finalize()
    commands.run(queue)
    data.expect(pattern(SIZE), "a hint changed the data")


def by_kernel(recording, target, source):
    return recording.slow_copy(target, source, [recording.delay()])


def by_copies(recording, target, source):
    """Copies from the host may have an engine of their own. A hint may follow a kernel by sharing its one."""
    bulk = [recording.objects.operand(kind, blank(4 * LARGE)) for kind in ("device", "host")]
    after = recording.delay()
    for to, of in [bulk] * 32 + [(target, source)]:
        copy = COMMANDS["usm_copy"]
        after = recording.append(
            copy.append, [after], **copy.arguments(of.argument, to.argument, line(to.size))
        )
    return after


@pytest.mark.parametrize("hint", both_hints)
@pytest.mark.parametrize(
    ("kind", "produce"),
    [("shared", by_kernel), ("device", by_kernel), ("device", by_copies)],
    ids=["shared", "device", "device_after_copies"],
)
def test_hint_carries_the_dependency_between_its_neighbours(objects, hint, kind, produce):
    """Only the hint links a late producer to its consumer. On device memory it is a no-op."""
    recording = CommandBuffer(objects)
    source = objects.operand("host", content(SIZE))
    data, copy = (objects.operand(kind, blank(SIZE)) for _ in range(2))
    parameter, enum = FLAGS[hint]
    choice = {parameter: next(iter(current_spec().enums[enum].members))}

    produced = produce(recording, data, source)
    hinted = recording.append(hint, [produced], pMemory=data.argument, size=SIZE, **choice)
    recording.copy(copy, data, [hinted])
    recording.finalize()

    for submission in ("first submission", "second submission"):
        with variation(submission):
            data.restore()
            copy.restore()
            recording.run()
            copy.expect(content(copy.size), "the command after the hint did not wait for the one before it")

"""urCommandBufferAppendNativeCommandExp calls back at once, and its command keeps its place."""

import pytest

from conformance.support.command_buffers import CommandBuffer
from conformance.support.handles import native_of
from conformance.support.operands import blank, content
from conformance.support.shapes import SIZE
from fixtures import check, checks, needs, skip, supports, variation
from fixtures.features import Skipped

NATIVE, HANDLE = "urCommandBufferAppendNativeCommandExp", "urCommandBufferGetNativeHandleExp"


@checks(
    NATIVE, says=["pfnNativeCommand: [in]", "pData: [in]", "pSyncPointWaitList: [in]", "pSyncPoint: [out]"]
)
@pytest.mark.parametrize("in_order", [False, True], ids=["sync_points", "in_order"])
@pytest.mark.parametrize(
    "child_copies",
    [
        pytest.param(False, id="empty"),
        pytest.param(True, id="subgraph", marks=checks(NATIVE, says="child graph")),
    ],
)
def test_native_command_links_its_neighbours(ur, memory, objects, in_order, child_copies):
    if child_copies:
        needs("COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP")
    source = objects.operand("buffer", content(SIZE))
    produced, moved, witness = (objects.operand("buffer", blank(SIZE)) for _ in range(3))
    recording, child = CommandBuffer(objects, isInOrder=in_order), CommandBuffer(objects)
    if child_copies:
        child.copy(moved, produced)
    calls, data = [], memory.host(8)

    def add_nothing(pointer):
        calls.append(int(ur.ffi.cast("uintptr_t", pointer)))

    delay = recording.delay()
    waits = [delay, recording.slow_copy(produced, source, [delay])]
    native = recording.append(
        NATIVE, waits, pfnNativeCommand=add_nothing, pData=data, hChildCommandBuffer=child.handle
    )
    check.equal(calls, [data.address], "the function was not called once, at once, with its data")
    check(in_order or native not in waits, "two commands share a sync point")
    recording.copy(witness, moved if child_copies else produced, [native])
    recording.finalize()
    recording.run()

    witness.expect(
        content(witness.size), "the command after the native one did not wait for the one before it"
    )
    check.equal(len(calls), 1, "a submission called the function again")


@checks(NATIVE, HANDLE, prose="EXP-COMMAND-BUFFER, Native Commands: they keep their place among UR's")
@pytest.mark.parametrize("in_order", [False, True], ids=["sync_points", "in_order"])
def test_native_work_runs_between_its_neighbours(ur, context, device, native, objects, in_order):
    natives, filled = native.objects(ur, context, device), 100
    source, middle, witness = (objects.operand("buffer", data(SIZE)) for data in (content, blank, blank))
    recording, child = CommandBuffer(objects, isInOrder=in_order), CommandBuffer(objects)
    receiver = child if supports("COMMAND_BUFFER_SUBGRAPH_SUPPORT_EXP") else recording
    handles, problems = (int(ur.call(HANDLE, receiver.handle)), native_of(ur, middle.argument, device)), []

    def fill(_data):
        try:
            natives.record_fill(*handles, 7, filled)
        except Skipped as lack:
            problems.append(str(lack))

    produced = recording.slow_copy(middle, source)
    done = recording.append(NATIVE, [produced], pfnNativeCommand=fill, hChildCommandBuffer=child.handle)
    if problems:
        skip(problems[0])
    recording.copy(witness, middle, [done])
    recording.finalize()

    for submission in ("first submission", "second submission"):
        with variation(submission):
            middle.restore()
            witness.restore()
            recording.run(objects.queue if in_order else None)
            expected = bytes([7]) * filled + bytes(content(SIZE)[filled:])
            witness.expect(expected, "the native work did not run between its neighbours")


@checks(HANDLE, returns="UNSUPPORTED_FEATURE")
def test_each_command_buffer_has_a_native_handle_of_its_own_or_none(ur, objects):
    recordings = [CommandBuffer(objects) for _ in range(2)]

    first, second, again = (ur.call(HANDLE, recordings[index].handle) for index in (0, 1, 0))

    check(first and second and first != second, "the native handles are null or the same")
    check.equal(again, first, "a command buffer's native handle changed")

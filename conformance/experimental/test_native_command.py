"""Work that a callback enqueues through the backend's own API takes its place among UR's commands."""

import pytest

from conformance.support.ordering import status
from fixtures import OUT, check, checks, needs, pattern

ENQUEUE = "urEnqueueNativeCommandExp"
SIZE, FILLED, BYTE = 4096, 1000, 0x3C


@checks(ENQUEUE, says=["pfnNativeEnqueue: [in]", "data: [in]", "pProperties: [in]"])
def test_function_is_called_once_and_at_once(ur, queue, memory):
    needs("ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP")
    calls, data = [], memory.host(8)

    def note(*pointers):
        calls.append(tuple(int(ur.ffi.cast("uintptr_t", each)) for each in pointers))

    ur.call(ENQUEUE, queue, note, data, pProperties={"flags": 0})
    check.equal(calls, [(queue, data.address)], "the function was not called at once with its queue and data")
    ur.call(ENQUEUE, queue, note)
    ur.urQueueFinish(queue)
    check.equal(calls[1:], [(queue, 0)], "the function was not called once with no data")


@checks(ENQUEUE, says=["phMemList: [in]", "phEventWaitList: [in]", "phEvent: [out]"])
@checks(ENQUEUE, prose="EXP-NATIVE-ENQUEUE, Motivation: work on the queue's native handle is synchronized")
@pytest.mark.parametrize("ordered_by", ["queue", "events", "events_out_of_order"])
def test_native_work_runs_between_its_neighbours(
    ur, context, device, queue, memory, native, hold, ordered_by
):
    needs("ENQUEUE_NATIVE_COMMAND_SUPPORT_EXP")
    natives = native.objects(ur, context, device)
    source, middle, witness = memory.buffer(pattern(SIZE)), memory.buffer(SIZE), memory.buffer(SIZE)
    before = after = queue
    if ordered_by != "queue":
        before, after = ur.urQueueCreate(context, device), ur.urQueueCreate(context, device)
    if ordered_by == "events_out_of_order":
        queue = ur.urQueueCreate(context, device, {"flags": "OUT_OF_ORDER_EXEC_MODE_ENABLE"})

    def waits(event):
        return {"phEventWaitList": [] if ordered_by == "queue" else [event], "phEvent": OUT}

    def fill(_queue, _data):
        stream = ur.urQueueGetNativeHandle(queue, {})
        natives.fill(stream, ur.urMemGetNativeHandle(middle, device), BYTE, FILLED)

    held = hold()
    produced = ur.urEnqueueMemBufferCopy(
        before, source, middle, 0, 0, SIZE, phEventWaitList=[held], phEvent=OUT
    )
    filled = ur.call(ENQUEUE, queue, fill, phMemList=[middle], **waits(produced))
    copied = ur.urEnqueueMemBufferCopy(after, middle, witness, 0, 0, SIZE, **waits(filled))
    held.settle(before, queue, after)
    held.check(status(ur, filled) != "COMPLETE", "the command completed before its dependency")
    held.let_go()
    ur.urEventWait(phEventWaitList=[copied])

    expected = pattern(SIZE).copy()
    expected[:FILLED] = BYTE
    witness.expect(expected, "the native work did not run between its neighbours")

"""A queue waits for, and signals, a semaphore that another API exported."""

import time

import pytest

from conformance.support.ordering import status
from conformance.support.vulkan import Vulkan
from fixtures import OUT, check, checks, needs, pattern, slow, struct
from fixtures.held import SETTLE

IMPORT, RELEASE = (f"urBindlessImages{verb}ExternalSemaphoreExp" for verb in ("Import", "Release"))
WAIT, SIGNAL = (f"urBindlessImages{verb}ExternalSemaphoreExp" for verb in ("Wait", "Signal"))
SIZE = 256
#: Its low 32 bits are less than those of the value before it.
VALUE = 1 << 32

pytestmark = slow


@pytest.fixture
def vulkan(ur, device):
    needs("EXTERNAL_SEMAPHORE_IMPORT_SUPPORT_EXP")
    return Vulkan(ur, device)


def imported(memory, vulkan, kind):
    """A new semaphore as Vulkan knows it, and as UR does."""
    ur, where = memory.ur, (memory.context, memory.device)
    theirs, descriptor = vulkan.semaphore(timeline=kind == "TIMELINE_FD")
    ours = ur.call(IMPORT, *where, kind, {"pNext": struct("ur_exp_file_descriptor_t", fd=descriptor)})
    ur.defer(ur.call, RELEASE, *where, ours)
    return theirs, ours


@checks(IMPORT, says=["semHandleType: [in]", "pExternalSemaphoreDesc: [in]", "phExternalSemaphore: [out]"])
@checks(WAIT, says=["non-blocking wait", "hasWaitValue: [in]", "waitValue: [in]", "phEvent: [out]"])
@checks(RELEASE)
def test_queue_waits_until_a_timeline_reaches_the_value(ur, queue, memory, vulkan):
    source, target = memory.buffer(pattern(SIZE)), memory.buffer(SIZE)
    theirs, ours = imported(memory, vulkan, "TIMELINE_FD")
    vulkan.signal(theirs, VALUE - 1)

    try:
        waited = ur.call(WAIT, queue, ours, True, VALUE, phEvent=OUT)
        copied = ur.urEnqueueMemBufferCopy(queue, source, target, 0, 0, SIZE, phEvent=OUT)
        ur.urQueueFlush(queue)
        time.sleep(SETTLE)
        check(status(ur, waited) != "COMPLETE", "the wait completed before the semaphore had its value")
        check(status(ur, copied) != "COMPLETE", "the next command did not wait for the semaphore")
    finally:
        vulkan.signal(theirs, VALUE)
    ur.urEventWait(phEventWaitList=[waited, copied])

    target.expect(pattern(SIZE), "the command behind the wait left the wrong bytes")


@checks(SIGNAL, says=["once all previous commands", "hasSignalValue: [in]", "signalValue: [in]"])
@checks(SIGNAL, says=["phEventWaitList: [in]", "phEvent: [out]"])
@pytest.mark.parametrize("delayed_by", ["wait_list", "earlier_command"])
def test_queue_signals_a_timeline_in_its_turn(ur, queue, memory, vulkan, hold, delayed_by):
    theirs, ours = imported(memory, vulkan, "TIMELINE_FD")
    held = hold()
    waits = {"phEventWaitList": [held]}
    if delayed_by == "earlier_command":
        ur.urEnqueueEventsWait(queue, **waits)
        waits = {}

    event = ur.call(SIGNAL, queue, ours, True, VALUE, **waits, phEvent=OUT)

    held.settle(queue)
    held.check(vulkan.value(theirs) == 0, "the semaphore was signalled before its dependency")
    held.let_go()
    ur.urEventWait(phEventWaitList=[event])
    check.equal(vulkan.value(theirs), VALUE, "the semaphore does not have the value that was signalled")


@checks(WAIT, SIGNAL, says="treated like a binary state")
def test_binary_semaphore_orders_two_queues(ur, context, device, queue, memory, vulkan, hold):
    source, middle, target = memory.buffer(pattern(SIZE)), memory.buffer(SIZE), memory.buffer(SIZE)
    other, (_, semaphore) = ur.urQueueCreate(context, device), imported(memory, vulkan, "OPAQUE_FD")
    held = hold()

    ur.urEnqueueMemBufferCopy(queue, source, middle, 0, 0, SIZE, phEventWaitList=[held])
    ur.call(SIGNAL, queue, semaphore, False, 1)
    ur.urQueueFlush(queue)
    ur.call(WAIT, other, semaphore, False, VALUE)  # neither value counts
    copied = ur.urEnqueueMemBufferCopy(other, middle, target, 0, 0, SIZE, phEvent=OUT)

    held.settle(other)
    held.check(status(ur, copied) != "COMPLETE", "the next command did not wait for the semaphore")
    held.let_go()
    ur.urEventWait(phEventWaitList=[copied])
    target.expect(pattern(SIZE), "the second queue did not see what the first wrote")


@checks(WAIT, SIGNAL, says=["phEventWaitList: [in]", "phEvent: [out]"])
@pytest.mark.parametrize(
    "flags", ["SUBMISSION_IMMEDIATE", "SUBMISSION_BATCHED", "OUT_OF_ORDER_EXEC_MODE_ENABLE"]
)
def test_events_chain_a_wait_and_a_signal_in_any_queue(ur, objects, memory, vulkan, hold, flags):
    queue, (theirs, ours) = objects.new_queue(flags), imported(memory, vulkan, "TIMELINE_FD")
    vulkan.signal(theirs, 1)
    held = hold()

    waited = ur.call(WAIT, queue, ours, True, 1, phEventWaitList=[held], phEvent=OUT)
    signalled = ur.call(SIGNAL, queue, ours, True, 2, phEventWaitList=[waited], phEvent=OUT)

    held.settle(queue)
    held.check(status(ur, waited) != "COMPLETE", "the wait completed before its dependency")
    held.check(vulkan.value(theirs) == 1, "the semaphore was signalled before its dependency")
    held.let_go()
    ur.urEventWait(phEventWaitList=[signalled])
    check.equal(vulkan.value(theirs), 2, "the semaphore does not have the value that was signalled")
    for event, verb in [(waited, "WAIT"), (signalled, "SIGNAL")]:
        kind = f"EXTERNAL_SEMAPHORE_{verb}_EXP"
        check.equal(ur.info(event, "COMMAND_TYPE"), kind, f"the event's type is not {kind}")

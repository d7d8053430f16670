"""An event that is opened from a handle shares its state with the source, in both directions.

test_ipc.py has the handles' own conditions.
"""

from conformance.experimental.reusable import reusable_event, signal
from conformance.experimental.sharing import handle_bytes, second_process
from conformance.support.ordering import status
from fixtures import OUT, check, checks, needs, pattern, slow

GET, OPEN, PUT = (f"urIPC{verb}EventHandleExp" for verb in ("Get", "Open", "Put"))
SIZE = 256


def source_event(memory):
    needs("IPC_EVENT_SUPPORT_EXP")
    return reusable_event(memory, "IPC_EXP")


def opened(memory, handle):
    return memory.ur.call(OPEN, memory.context, handle, len(handle))


@checks(OPEN, says=["may be passed to entry points that accept an event", "observable through the other"])
def test_command_waits_for_an_opened_event_each_time(ur, queue, objects, memory, hold):
    event, other = source_event(memory), objects.new_queue()
    opened_event = opened(memory, handle_bytes(memory, "Event", event))
    source, middle, target = (memory.usm("device", SIZE) for _ in range(3))

    for seed in range(2):
        source.write(pattern(SIZE, seed))
        held = hold()
        ur.urEnqueueUSMMemcpy(queue, False, middle, source, SIZE, phEventWaitList=[held])
        signal(ur, queue, event)
        copied = ur.urEnqueueUSMMemcpy(
            other, False, target, middle, SIZE, phEventWaitList=[opened_event], phEvent=OUT
        )

        held.settle(queue, other)
        held.check(status(ur, copied) != "COMPLETE", "the command did not wait for the opened event")
        held.let_go()
        ur.urEventWait(phEventWaitList=[copied])
        target.expect(pattern(SIZE, seed), "the command missed what was written before the signal")


@checks(OPEN, says="Either event can be signaled")
def test_signal_of_an_opened_event_reaches_the_others(ur, queue, memory, hold):
    event = source_event(memory)
    handle = handle_bytes(memory, "Event", event)
    first, second = opened(memory, handle), opened(memory, handle)
    held = hold()

    signal(ur, queue, first, [held])

    held.settle(queue)
    for name, each in {"the source": event, "another opened event": second}.items():
        held.check(status(ur, each) != "COMPLETE", f"{name} is complete before the signal")
    held.let_go()
    ur.urEventWait(phEventWaitList=[event, second])
    check.equal(status(ur, first), "COMPLETE", "the others completed before the signalled event")


@checks(GET, OPEN)
@checks(PUT, says="does not destroy the source event")
def test_events_outlive_the_handle(ur, context, queue, memory, hold):
    event, opened_events = source_event(memory), []
    for _ in range(3):
        address, size = ur.call(GET, event)
        opened_events.append(ur.call(OPEN, context, address, size))
        ur.call(PUT, context, address)
    ur.urEventRelease(opened_events.pop())
    held = hold()

    signal(ur, queue, event, [held])

    held.settle(queue)
    held.check(
        all(status(ur, each) != "COMPLETE" for each in opened_events), "an opened event lost its source"
    )
    held.let_go()
    ur.urEventWait(phEventWaitList=[event])
    check(all(status(ur, each) == "COMPLETE" for each in opened_events), "the opened event stays incomplete")


def wait_for_event(ur, target, handle):
    with second_process(ur, target) as memory:
        event = opened(memory, handle)
        ur.urEventWait(phEventWaitList=[event])
        return str(status(ur, event))


@slow
@checks(OPEN, says="signaled, waited on, or queried")
def test_second_process_waits_for_an_event(ur, queue, memory, hold, fresh, target):
    event = source_event(memory)
    handle, held = handle_bytes(memory, "Event", event), hold(patience=30)
    signal(ur, queue, event, [held])
    held.flush(queue)
    held.let_go_after(1.5)

    seen = fresh(wait_for_event, target, handle).value

    check.equal(status(ur, event), "COMPLETE", "the wait returned before the source was complete")
    check.equal(seen, "COMPLETE", "the opened event stays incomplete")

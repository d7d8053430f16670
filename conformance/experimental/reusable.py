"""Events that the application creates, and a barrier signals."""

from fixtures import check, needs

BARRIER = "urEnqueueEventsWaitWithBarrierExt"


def reusable_event(memory, flags=0):
    needs("REUSABLE_EVENTS_SUPPORT_EXP")
    return memory.ur.urEventCreateExp(memory.context, memory.device, {"flags": flags})


def signal(ur, queue, event, waits=()):
    given = ur.poisoned("ur_event_handle_t", initial=int(event))
    ur.call(BARRIER, queue, phEventWaitList=list(waits), phEvent=given)
    check.equal(given.value, event, "the barrier replaced the reusable event with another")

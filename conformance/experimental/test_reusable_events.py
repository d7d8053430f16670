"""A reusable event follows the barrier that signalled it last, and can be profiled by itself."""

import pytest

from conformance.experimental.reusable import BARRIER, reusable_event, signal
from conformance.support.ordering import status
from conformance.support.waiting import let_the_timer_tick
from fixtures import OUT, check, checks, needs, pattern, raises, skip, supports, variation

CREATE = "urEventCreateExp"


@checks(CREATE, says=["hContext: [in]", "phEvent: [out]"])
def test_new_event_belongs_to_its_context(ur, context, memory):
    event = reusable_event(memory)
    check.equal(ur.info(event, "CONTEXT"), context, "the event has another context")
    check.equal(ur.info(event, "REFERENCE_COUNT"), 1, "a new event's count is not 1")
    check(reusable_event(memory) != event, "two events have the same handle")


@checks(CREATE, says="Create a reusable event object")
@checks(BARRIER, says="points to a reusable event")
def test_event_orders_other_queues_each_time_it_is_signalled(ur, context, device, queue, memory, hold):
    event = reusable_event(memory)
    queues = [queue, ur.urQueueCreate(context, device)]
    source, middle, target = (memory.usm("device", 256) for _ in range(3))
    for index in range(3):
        with variation(f"signal {index + 1}"):
            producer, consumer = queues[index % 2], queues[1 - index % 2]
            source.write(pattern(256, index))
            held = hold()
            ur.urEnqueueUSMMemcpy(producer, False, middle, source, 256, phEventWaitList=[held])
            signal(ur, producer, event)
            copied = ur.urEnqueueUSMMemcpy(
                consumer, False, target, middle, 256, phEventWaitList=[event], phEvent=OUT
            )

            held.settle(producer, consumer)
            held.check(status(ur, event) != "COMPLETE", "the event is complete before its barrier")
            held.let_go()
            ur.urEventWait(phEventWaitList=[event, copied])

            check.equal(status(ur, event), "COMPLETE", "the event is not complete after a wait")
            target.expect(pattern(256, index), "a command did not wait for the reusable event")


@checks(CREATE, says="pEventDesc: [in]")
@pytest.mark.parametrize("asked_of", ["event", "queue"])
def test_each_signal_gives_new_stamps(ur, context, device, memory, asked_of):
    if asked_of == "event":
        needs("PER_EVENT_PROFILING_SUPPORT_EXP")
    event = reusable_event(memory, "ENABLE_PROFILING" if asked_of == "event" else 0)
    queue = ur.urQueueCreate(context, device, {"flags": "PROFILING_ENABLE" if asked_of == "queue" else 0})
    previous = 0
    for _ in range(3):
        signal(ur, queue, event)
        ur.urEventWait(phEventWaitList=[event])
        found = {
            name: ur.query("urEventGetProfilingInfo", f"COMMAND_{name}", event) for name in ("START", "END")
        }
        check(found["START"] <= found["END"], "END is before START", found)
        check(found["END"] > previous, "the event kept the stamps of an earlier signal", found)
        previous = found["END"]
        let_the_timer_tick(ur, device)


@checks(CREATE, says="pEventDesc: [in]")
def test_event_has_no_stamps_unless_asked(ur, queue, memory):
    event = reusable_event(memory)
    signal(ur, queue, event)
    ur.urEventWait(phEventWaitList=[event])
    with raises("PROFILING_INFO_NOT_AVAILABLE"):
        ur.query("urEventGetProfilingInfo", "COMMAND_END", event)


@checks(CREATE, says="the platform does not support per-event profiling, the function")
@checks(CREATE, returns="UNSUPPORTED_FEATURE")
def test_profiled_event_is_refused_where_it_is_not_supported(ur, context, device):
    if supports("PER_EVENT_PROFILING_SUPPORT_EXP"):
        skip("needs a device without PER_EVENT_PROFILING_SUPPORT_EXP")
    with raises("UNSUPPORTED_FEATURE"):
        ur.call(CREATE, context, device, {"flags": "ENABLE_PROFILING"})

"""urEventWait returns only when every event of its list is complete."""

import pytest

from conformance.order.bench import OUT_OF_ORDER, Bench
from conformance.order.commands import COMMANDS
from conformance.order.gate import Gate, expect_complete, relay
from fixtures import OUT, checks, variation
from fixtures.held import SETTLE
from fixtures.memory import Memory

#: The length of a list, and the place in it of the event that is held.
LISTS = [(1, 0), (2, 0), (2, 1), (3, 1), (17, 16), (70, 35), (70, 69)]


def expect_wait(ur, gate, job, events):
    gate.held.let_go_after(SETTLE / 2)
    ur.urEventWait(phEventWaitList=events)
    gate.held.check(False, "urEventWait returned while an event was held")
    job.expect_done("the command's effect is missing after urEventWait")
    for event in events[:3] + events[-1:]:
        expect_complete(ur, event, "an event is not complete after urEventWait")
    gate.open()


@checks("urEventWait", says="phEventWaitList: [in]")
@pytest.mark.parametrize("others", ["other_queue", "same_queue", "same_queue_out_of_order"])
def test_wait_covers_every_event(ur, memory, kernels, hold, others):
    """Nothing flushes the queue, so the wait has to."""
    bench = Bench(memory, kernels)
    queue = bench.queue(OUT_OF_ORDER if "out_of_order" in others else None)
    source = bench.queue() if others == "other_queue" else queue
    quick = [relay(bench, source) for _ in range(70)]
    for length, place in LISTS:
        with variation(f"event {place} of {length} is held"):
            job = COMMANDS["buffer_read"].prepare(bench, late=True)
            gate = Gate(bench, hold, [job])
            events = quick[:length]
            events[place] = job.enqueue(queue, phEventWaitList=[gate.event], phEvent=OUT)
            if "out_of_order" in others and place < length - 1:
                events[-1] = relay(bench, queue)  # a newer event says nothing of an older one here
            expect_wait(ur, gate, job, events)


@checks("urEventWait")
def test_wait_takes_repeats_and_events_of_several_contexts(ur, device, memory, kernels, hold):
    bench = Bench(memory, kernels)
    elsewhere = Bench(Memory(ur, ur.urContextCreate(phDevices=[device]), device), kernels)
    for order in ("held held", "held foreign", "foreign held", "foreign held foreign"):
        with variation(order):
            job = COMMANDS["buffer_read"].prepare(bench, late=True)
            foreign = relay(elsewhere, elsewhere.memory.queue)
            gate = Gate(bench, hold, [job])
            held = job.enqueue(bench.queue(), phEventWaitList=[gate.event], phEvent=OUT)
            events = [held if name == "held" else foreign for name in order.split()]
            expect_wait(ur, gate, job, events)
            ur.urEventWait(phEventWaitList=events)


@checks("urEventGetInfo", enumerator="COMMAND_EXECUTION_STATUS")
def test_recycled_events_start_incomplete(ur, queue, memory, kernels, hold):
    bench = Bench(memory, kernels)
    with ur.recorder.looping():
        for _ in range(4):
            gate = Gate(bench, hold)
            events = [relay(bench, queue, gate.event) for _ in range(40)]
            for event in events:
                gate.expect_pending(event, "a new event is complete already")
            gate.open()
            ur.urEventWait(phEventWaitList=events[-1:])
            for event in events:
                expect_complete(ur, event, "an event is not complete although a later one of its queue is")
                ur.urEventRelease(event)

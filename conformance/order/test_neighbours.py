"""Every command keeps its place: by an in-order queue, by a barrier, and by the event it returns."""

import pytest

from conformance.order.bench import LARGE, OUT_OF_ORDER, Bench
from conformance.order.commands import each_command
from conformance.order.gate import Gate, expect_complete, expect_finished, relay
from fixtures import OUT, checks, variation

IN_ORDER = "PROG, Queue and Enqueue: a queue that is not out of order runs its commands in order"


@pytest.mark.parametrize("command", each_command(prose=IN_ORDER))
def test_command_follows_what_is_ahead_in_its_queue(ur, memory, kernels, hold, command):
    bench = Bench(memory, kernels)
    complete = relay(bench, memory.queue)
    ur.urEventWait(phEventWaitList=[complete])
    calls = {"with no phEvent": {}, "with phEvent": {"phEvent": OUT}}
    if command.waits:
        calls["with a wait list of its own"] = {"phEventWaitList": [complete], "phEvent": OUT}
    calls["behind a barrier, out of order"] = {"phEvent": OUT}
    jobs = {label: command.prepare(bench, late=True) for label in calls}
    queues = {label: bench.queue(OUT_OF_ORDER if "barrier" in label else None) for label in calls}
    gate = Gate(bench, hold, jobs.values())

    events = {}
    for label, queue in queues.items():
        with variation(label):
            if "barrier" in label:
                ur.urEnqueueEventsWaitWithBarrier(queue, phEventWaitList=[gate.event])
            else:
                relay(bench, queue, gate.event)
            events[label] = jobs[label].enqueue(queue, **calls[label])
    gate.held.settle(*queues.values())
    for label, event in events.items():
        if event and command.waits:  # advice takes no events, and nothing says when it is given
            with variation(label):
                gate.expect_pending(event)

    gate.open()
    expect_finished(jobs, queues, events)


def _by_queue_order(_bench, queue, _event):
    return queue, []


def _by_event(bench, _queue, event):
    return bench.queue(), [event]


def _by_empty_barrier(bench, queue, _event):
    bench.ur.urEnqueueEventsWaitWithBarrier(queue)
    return queue, []


#: How a consumer is tied to the command: the queue's flags, whether there is an event, and the link.
LINKS = {
    "next in the queue": (None, False, _by_queue_order),
    "next in the queue, with phEvent": (None, True, _by_queue_order),
    "on another queue, by the event": (None, True, _by_event),
    "after an empty barrier, out of order": (OUT_OF_ORDER, False, _by_empty_barrier),
}


@checks("urEventWait")
@pytest.mark.parametrize("command", each_command(lambda c: c.waits, says="phEvent: ["))
def test_consumers_wait_for_the_command(ur, memory, kernels, hold, command):
    bench = Bench(memory, kernels)
    jobs = {label: command.prepare(bench, late=True) for label in LINKS}
    witnesses = {label: bench.witness(job.target) for label, job in jobs.items()}
    for witness in witnesses.values():
        bench.store(witness, "blank")
    # A large command runs for long enough to show an event that completes before it does.
    awaited = command.prepare(bench, LARGE, late=True)
    gate = Gate(bench, hold, [*jobs.values(), awaited])

    queues, consumed = [bench.queue()], {}
    awaited_event = awaited.enqueue(queues[0], phEventWaitList=[gate.event], phEvent=OUT)
    for label, (flags, with_event, link) in LINKS.items():
        with variation(label):
            job, queue = jobs[label], bench.queue(flags)
            event = job.enqueue(
                queue, phEventWaitList=[gate.event], **({"phEvent": OUT} if with_event else {})
            )
            consumer, waits = link(bench, queue, event)
            consumed[label] = relay(bench, consumer, *waits)
            if job.target and job.target.get and not flags:
                job.target.get(consumer, witnesses[label].handle)
            else:
                del witnesses[label]
            queues += [queue, consumer]
    gate.held.settle(*queues)
    for label, event in consumed.items():
        with variation(label):
            gate.expect_pending(event, "a consumer completed before the command")

    gate.open()
    ur.urEventWait(phEventWaitList=[awaited_event])
    awaited.expect_done("the command's effect is missing after urEventWait")
    expect_complete(ur, awaited_event, "an event is not complete after urEventWait")
    for queue in queues:
        ur.urQueueFinish(queue)
    for label, witness in witnesses.items():
        with variation(label):
            bench.expect(witness, jobs[label].result, "a consumer did not see the command's effect")

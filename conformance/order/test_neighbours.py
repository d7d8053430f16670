"""Every command keeps its place: by an in-order queue, by a barrier, and by the event it returns."""

import pytest

from conformance.support.commands import each_command
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.operands import blank
from conformance.support.ordering import BlockedProducer, expect_complete, expect_finished, small_command
from conformance.support.shapes import LARGE, SIZE
from fixtures import OUT, checks, variation

IN_ORDER = "PROG, Queue and Enqueue: a queue that is not out of order runs its commands in order"


@pytest.mark.parametrize("command", each_command(prose=IN_ORDER))
def test_command_follows_what_is_ahead_in_its_queue(ur, memory, objects, command):
    complete = small_command(objects, memory.queue)
    ur.urEventWait(phEventWaitList=[complete])
    calls = {"with no phEvent": {}, "with phEvent": {"phEvent": OUT}}
    if command.waits:
        calls["with a wait list of its own"] = {"phEventWaitList": [complete], "phEvent": OUT}
    calls["behind a barrier, out of order"] = {"phEvent": OUT}
    jobs = {label: Job(objects, command, late=True) for label in calls}
    queues = {label: objects.new_queue(OUT_OF_ORDER if "barrier" in label else None) for label in calls}
    blocked = BlockedProducer(objects, jobs.values())

    events = {}
    for label, queue in queues.items():
        with variation(label):
            if "barrier" in label:
                ur.urEnqueueEventsWaitWithBarrier(queue, phEventWaitList=[blocked.event])
            else:
                small_command(objects, queue, blocked.event)
            events[label] = jobs[label].enqueue(queue, **calls[label])
    blocked.held.settle(*queues.values())
    for label, event in events.items():
        if event and command.waits:  # advice takes no events, and nothing says when it is given
            with variation(label):
                blocked.expect_pending(event)

    blocked.unblock()
    expect_finished(jobs, queues, events)


def _by_queue_order(_objects, queue, _event):
    return queue, []


def _by_event(objects, _queue, event):
    return objects.new_queue(), [event]


def _by_empty_barrier(objects, queue, _event):
    objects.ur.urEnqueueEventsWaitWithBarrier(queue)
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
def test_consumers_wait_for_the_command(ur, objects, command):
    jobs = {label: Job(objects, command, late=True) for label in LINKS}
    kinds = {label: objects.operands.counterpart(job.target) for label, job in jobs.items()}
    witnesses = {label: objects.operand(kind, blank(SIZE)) for label, kind in kinds.items()}
    # A large command runs for long enough to show an event that completes before it does.
    awaited = Job(objects, command, LARGE, late=True)
    blocked = BlockedProducer(objects, [*jobs.values(), awaited])

    queues, consumed = [objects.new_queue()], {}
    awaited_event = awaited.enqueue(queues[0], phEventWaitList=[blocked.event], phEvent=OUT)
    for label, (flags, with_event, link) in LINKS.items():
        with variation(label):
            job, queue = jobs[label], objects.new_queue(flags)
            event = job.enqueue(
                queue, phEventWaitList=[blocked.event], **({"phEvent": OUT} if with_event else {})
            )
            consumer, waits = link(objects, queue, event)
            consumed[label] = small_command(objects, consumer, *waits)
            if job.target and job.target.get and not flags:
                job.target.get(consumer, witnesses[label].argument)
            else:
                del witnesses[label]
            queues += [queue, consumer]
    blocked.held.settle(*queues)
    for label, event in consumed.items():
        with variation(label):
            blocked.expect_pending(event, "a consumer completed before the command")

    blocked.unblock()
    ur.urEventWait(phEventWaitList=[awaited_event])
    awaited.expect_done("the command's effect is missing after urEventWait")
    expect_complete(ur, awaited_event, "an event is not complete after urEventWait")
    for queue in queues:
        ur.urQueueFinish(queue)
    for label, witness in witnesses.items():
        with variation(label):
            witness.expect(jobs[label].expected, "a consumer did not see the command's effect")

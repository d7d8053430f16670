"""urEventWait returns only when every event of its list is complete."""

import pytest

from conformance.support.commands import each_command
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.ordering import BlockedProducer, expect_complete, small_command
from fixtures import OUT, checks, unclear, variation
from fixtures.held import SETTLE

#: The length of a list, and the place in it of the event that is held.
LISTS = [(1, 0), (2, 0), (2, 1), (3, 1), (17, 16), (70, 35), (70, 69)]


def expect_wait(ur, blocked, job, events):
    blocked.held.let_go_after(SETTLE / 2)
    ur.urEventWait(phEventWaitList=events)
    blocked.held.check(False, "urEventWait returned while an event was held")
    job.expect_done("the command's effect is missing after urEventWait")
    for event in events[:3] + events[-1:]:
        expect_complete(ur, event, "an event is not complete after urEventWait")
    blocked.unblock()


@checks("urEventWait", says="phEventWaitList: [in]")
@pytest.mark.parametrize("others", ["other_queue", "same_queue", "same_queue_out_of_order"])
def test_wait_covers_every_event(ur, objects, others):
    """Nothing flushes the queue, so the wait has to."""
    queue = objects.new_queue(OUT_OF_ORDER if "out_of_order" in others else None)
    source = objects.new_queue() if others == "other_queue" else queue
    quick = [small_command(objects, source) for _ in range(70)]
    for length, place in LISTS:
        with variation(f"event {place} of {length} is held"):
            job = Job(objects, "buffer_read", late=True)
            blocked = BlockedProducer(objects, [job])
            events = quick[:length]
            events[place] = job.enqueue(queue, phEventWaitList=[blocked.event], phEvent=OUT)
            if "out_of_order" in others and place < length - 1:
                events[-1] = small_command(objects, queue)  # a newer event says nothing of an older one here
            expect_wait(ur, blocked, job, events)


@checks("urEventWait")
def test_wait_takes_repeats_and_events_of_several_contexts(ur, device, objects):
    elsewhere = Objects(ur, device)
    for order in ("held held", "held foreign", "foreign held", "foreign held foreign"):
        with variation(order):
            job = Job(objects, "buffer_read", late=True)
            foreign = small_command(elsewhere, elsewhere.memory.queue)
            blocked = BlockedProducer(objects, [job])
            held = job.enqueue(objects.new_queue(), phEventWaitList=[blocked.event], phEvent=OUT)
            events = [held if name == "held" else foreign for name in order.split()]
            expect_wait(ur, blocked, job, events)
            ur.urEventWait(phEventWaitList=events)


@checks("urEventGetInfo", enumerator="COMMAND_EXECUTION_STATUS")
def test_recycled_events_start_incomplete(ur, queue, objects):
    with ur.recorder.looping():
        for _ in range(4):
            blocked = BlockedProducer(objects)
            events = [small_command(objects, queue, blocked.event) for _ in range(40)]
            for event in events:
                blocked.expect_pending(event, "a new event is complete already")
            blocked.unblock()
            ur.urEventWait(phEventWaitList=events[-1:])
            for event in events:
                expect_complete(ur, event, "an event is not complete although a later one of its queue is")
                ur.urEventRelease(event)


def wait_for_another_context(ur, device, name):
    objects = Objects(ur, device)
    job, blocked = Job(objects, name), BlockedProducer(Objects(ur, device))

    event = job.enqueue(objects.queue, phEventWaitList=[blocked.event], phEvent=OUT)

    blocked.expect_awaited(objects.queue, event)
    job.expect_done("the command's effect is missing after urEventWait")


@pytest.mark.parametrize(
    "command",
    each_command(lambda row: row.name in ("marker", "buffer_copy", "launch"), says="phEventWaitList: [in]"),
)
@unclear(
    "The spec does not say whether a wait list may hold an event of another context.",
    "urEnqueue* returned UNKNOWN, expected SUCCESS",
)
def test_command_waits_for_an_event_of_another_context(sandbox, command):
    """The header sets no condition on the context of an event in a wait list.

    A driver that refuses the command may keep a pointer to it, and crash much later.
    """
    sandbox.check(wait_for_another_context, command.name, corrupts=True)

"""Markers and barriers, on the out-of-order queues where they differ."""

import pytest

from conformance.support.commands import COMMANDS
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import STALE, BlockedProducer, expect_complete, small_command
from fixtures import OUT, checks, variation

MARKER, BARRIER, EXTENDED = (COMMANDS[name].function for name in ("marker", "barrier", "barrier_ext"))
FORMS = {
    "marker": (MARKER, {}),
    "barrier": (BARRIER, {}),
    "barrier_ext": (EXTENDED, {}),
    "barrier_ext_low_power": (EXTENDED, {"pProperties": {"flags": "LOW_POWER_EVENTS_SUPPORT"}}),
}


def forms(says, *functions):
    return [
        pytest.param(function, options, id=name, marks=checks(function, says=says))
        for name, (function, options) in FORMS.items()
        if function in functions
    ]


@pytest.mark.parametrize(
    ("function", "options"),
    forms(
        ["If the event list is empty", "returns an event which can be waited on"], MARKER, BARRIER, EXTENDED
    ),
)
def test_empty_list_waits_for_all_earlier_commands(ur, objects, function, options):
    orders = [(None, 1, 0), *((OUT_OF_ORDER, *at) for at in [(1, 0), (3, 0), (3, 1), (3, 2), (40, 2)])]
    jobs = [Job(objects, "buffer_copy", late=True) for _ in orders]
    blocked = BlockedProducer(objects, jobs)

    queues, events = [], {}
    for job, (flags, count, slow) in zip(jobs, orders, strict=True):
        queues.append(queue := objects.new_queue(flags))
        for index in range(count):
            if index == slow:
                job.enqueue(queue, phEventWaitList=[blocked.event])
            else:
                small_command(objects, queue)
        label = f"command {slow} of {count} is held, {'out of' if flags else 'in'} order"
        events[label] = ur.call(function, hQueue=queue, **options, phEvent=OUT)
    blocked.held.settle(*queues)
    for label, event in events.items():
        with variation(label):
            blocked.expect_pending(event, "it completed before an earlier command")

    blocked.unblock()
    for job, (label, event) in zip(jobs, events.items(), strict=True):
        with variation(label):
            ur.urEventWait(phEventWaitList=[event])
            job.expect_done("an earlier command's effect is missing after urEventWait")


@pytest.mark.parametrize(("function", "options"), forms("It blocks command execution", BARRIER, EXTENDED))
def test_barrier_stops_every_later_command(ur, memory, objects, function, options):
    complete = small_command(objects, memory.queue)
    ur.urEventWait(phEventWaitList=[complete])
    ways = [
        (kind, event) for kind in ("a list", "an empty list", "a second barrier") for event in (OUT, None)
    ]
    jobs = {way: [Job(objects, name, late=True) for name in ("buffer_copy", "launch")] for way in ways}
    blocked = BlockedProducer(objects, [job for pair in jobs.values() for job in pair])

    queues, events = {}, {}
    for way in ways:
        kind, event = way
        queue = queues[way] = objects.new_queue(OUT_OF_ORDER)
        barrier = {"hQueue": queue, **options, "phEvent": event}
        if kind == "an empty list":
            small_command(objects, queue, blocked.event)
            ur.call(function, **barrier)
        else:
            ur.call(function, **barrier, phEventWaitList=[blocked.event])
        if kind == "a second barrier":
            ur.call(function, **barrier, phEventWaitList=[complete])
        first, second = jobs[way]
        events[way] = [first.enqueue(queue, phEvent=OUT), small_command(objects, queue, complete)]
        second.enqueue(queue)
    blocked.held.settle(*queues.values())
    labels = {way: f"{way[0]}, with {'' if way[1] else 'no '}phEvent" for way in ways}
    for way, label in labels.items():
        with variation(label):
            for event in events[way]:
                blocked.expect_pending(event, "a command completed before the barrier ahead of it")

    blocked.unblock()
    for way, label in labels.items():
        with variation(label):
            ur.urQueueFinish(queues[way])
            for job in jobs[way]:
                job.expect_done(STALE)


@pytest.mark.parametrize(("function", "options"), forms(None, MARKER, BARRIER, EXTENDED))
def test_it_completes_on_a_queue_with_nothing_to_wait_for(ur, objects, function, options):
    for flags in (None, OUT_OF_ORDER):
        event = ur.call(function, hQueue=objects.new_queue(flags), **options, phEvent=OUT)
        ur.urEventWait(phEventWaitList=[event])
        expect_complete(ur, event, "an event is not complete after urEventWait")

"""Markers and barriers, on the out-of-order queues where they differ."""

import pytest

from conformance.order.bench import OUT_OF_ORDER, Bench
from conformance.order.commands import COMMANDS
from conformance.order.gate import STALE, Gate, expect_complete, relay
from fixtures import OUT, checks, current_spec, variation

MARKER, BARRIER, EXTENDED = (COMMANDS[name].function for name in ("marker", "barrier", "barrier_ext"))
FORMS = {"marker": (MARKER, {}), "barrier": (BARRIER, {}), "barrier_ext": (EXTENDED, {})}
if hints := current_spec().enums.get("ur_exp_enqueue_ext_flag_t"):
    FORMS["barrier_ext_low_power"] = (EXTENDED, {"pProperties": {"flags": next(iter(hints.members))}})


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
def test_empty_list_waits_for_all_earlier_commands(ur, memory, kernels, hold, function, options):
    bench = Bench(memory, kernels)
    orders = [(None, 1, 0), *((OUT_OF_ORDER, *at) for at in [(1, 0), (3, 0), (3, 1), (3, 2), (40, 2)])]
    jobs = [COMMANDS["buffer_copy"].prepare(bench, late=True) for _ in orders]
    gate = Gate(bench, hold, jobs)

    queues, events = [], {}
    for job, (flags, count, slow) in zip(jobs, orders, strict=True):
        queues.append(queue := bench.queue(flags))
        for index in range(count):
            job.enqueue(queue, phEventWaitList=[gate.event]) if index == slow else relay(bench, queue)
        label = f"command {slow} of {count} is held, {'out of' if flags else 'in'} order"
        events[label] = ur.call(function, hQueue=queue, **options, phEvent=OUT)
    gate.held.settle(*queues)
    for label, event in events.items():
        with variation(label):
            gate.expect_pending(event, "it completed before an earlier command")

    gate.open()
    for job, (label, event) in zip(jobs, events.items(), strict=True):
        with variation(label):
            ur.urEventWait(phEventWaitList=[event])
            job.expect_done("an earlier command's effect is missing after urEventWait")


@pytest.mark.parametrize(("function", "options"), forms("It blocks command execution", BARRIER, EXTENDED))
def test_barrier_stops_every_later_command(ur, memory, kernels, hold, function, options):
    bench = Bench(memory, kernels)
    complete = relay(bench, memory.queue)
    ur.urEventWait(phEventWaitList=[complete])
    ways = [
        (kind, event) for kind in ("a list", "an empty list", "a second barrier") for event in (OUT, None)
    ]
    jobs = {
        way: [COMMANDS[name].prepare(bench, late=True) for name in ("buffer_copy", "launch")] for way in ways
    }
    gate = Gate(bench, hold, [job for pair in jobs.values() for job in pair])

    queues, events = {}, {}
    for way in ways:
        kind, event = way
        queue = queues[way] = bench.queue(OUT_OF_ORDER)
        barrier = {"hQueue": queue, **options, "phEvent": event}
        if kind == "an empty list":
            relay(bench, queue, gate.event)
            ur.call(function, **barrier)
        else:
            ur.call(function, **barrier, phEventWaitList=[gate.event])
        if kind == "a second barrier":
            ur.call(function, **barrier, phEventWaitList=[complete])
        first, second = jobs[way]
        events[way] = [first.enqueue(queue, phEvent=OUT), relay(bench, queue, complete)]
        second.enqueue(queue)
    gate.held.settle(*queues.values())
    labels = {way: f"{way[0]}, with {'' if way[1] else 'no '}phEvent" for way in ways}
    for way, label in labels.items():
        with variation(label):
            for event in events[way]:
                gate.expect_pending(event, "a command completed before the barrier ahead of it")

    gate.open()
    for way, label in labels.items():
        with variation(label):
            ur.urQueueFinish(queues[way])
            for job in jobs[way]:
                job.expect_done(STALE)


@pytest.mark.parametrize(("function", "options"), forms(None, MARKER, BARRIER, EXTENDED))
def test_it_completes_on_a_queue_with_nothing_to_wait_for(ur, memory, kernels, function, options):
    bench = Bench(memory, kernels)
    for flags in (None, OUT_OF_ORDER):
        event = ur.call(function, hQueue=bench.queue(flags), **options, phEvent=OUT)
        ur.urEventWait(phEventWaitList=[event])
        expect_complete(ur, event, "an event is not complete after urEventWait")

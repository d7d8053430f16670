"""Every command waits for every event of its wait list."""

from dataclasses import dataclass
from itertools import cycle, islice

import pytest

from conformance.order.bench import LARGE, OUT_OF_ORDER, SIZE, Bench
from conformance.order.commands import HOST_COPY, each_command
from conformance.order.gate import STALE, Gate, expect_finished, relay
from fixtures import OUT, check, checks, variation


@dataclass(frozen=True)
class Shape:
    """A wait list of `length` events, with the one that completes last at each of `places`."""

    length: int
    places: tuple
    event: bool = True
    flags: str | None = None
    same_queue: bool = False
    size: int = SIZE


SHAPES = {
    "the only event": Shape(1, (0,)),
    "first of 2": Shape(2, (0,)),
    "last of 2": Shape(2, (1,)),
    "middle of 3": Shape(3, (1,)),
    "last of 17": Shape(17, (16,)),
    "last of 70": Shape(70, (69,)),
    "listed twice, on a profiling queue": Shape(4, (1, 2), flags="PROFILING_ENABLE"),
    "the only event, with no phEvent": Shape(1, (0,), event=False),
    "last of 3, with no phEvent": Shape(3, (2,), event=False),
    "first of 5, out of order": Shape(5, (0,), flags=OUT_OF_ORDER),
    "from the same queue, out of order": Shape(1, (0,), event=False, flags=OUT_OF_ORDER, same_queue=True),
    "last of 2, from the same queue": Shape(2, (1,), flags=OUT_OF_ORDER, same_queue=True),
    "a large command": Shape(1, (0,), size=LARGE),
}


@pytest.mark.parametrize("command", each_command(lambda c: c.waits, says="phEventWaitList: [in]"))
def test_command_waits_for_every_event(ur, memory, kernels, hold, command):
    """The other events of a list are complete already, or complete while the last one is still held."""
    bench = Bench(memory, kernels)
    jobs = {label: command.prepare(bench, shape.size, late=True) for label, shape in SHAPES.items()}
    queues = {label: bench.queue(shape.flags) for label, shape in SHAPES.items()}
    producer = bench.queue()
    complete = [relay(bench, queue) for queue in (producer, memory.queue)]
    ur.urEventWait(phEventWaitList=complete)
    earlier = Gate(bench, hold)
    gate = Gate(bench, hold, jobs.values(), producer)

    events = {}
    for label, shape in SHAPES.items():
        with variation(label):
            queue = queues[label]
            waits = list(islice(cycle([earlier.event, *complete, earlier.event]), shape.length))
            for place in shape.places:
                waits[place] = relay(bench, queue, gate.event) if shape.same_queue else gate.event
            was_held = gate.held.active
            event = jobs[label].enqueue(
                queue, phEventWaitList=waits, **({"phEvent": OUT} if shape.event else {})
            )
            check.should(gate.held.active or not was_held, "a call that need not block waited for its events")
            # With no event of its own, the next command of an in-order queue stands for it.
            events[label] = event or (None if shape.flags else relay(bench, queue))
    earlier.open()
    gate.held.settle(*queues.values())
    for label, event in events.items():
        if event:
            with variation(label):
                gate.expect_pending(event)

    gate.open()
    expect_finished(jobs, queues, events)


@checks("urEnqueueUSMMemcpy", says="phEventWaitList: [in]")
def test_copy_from_host_to_host_waits(ur, queue, memory, kernels, hold):
    """A driver may make this copy in the call, and so block. Only the data is judged."""
    bench = Bench(memory, kernels)
    job = HOST_COPY.prepare(bench, late=True)
    gate = Gate(bench, lambda: hold(patience=0.05), [job])

    job.enqueue(queue, phEventWaitList=[gate.event])

    gate.held.settle(queue)
    gate.open()
    ur.urQueueFinish(queue)
    job.expect_done(STALE)

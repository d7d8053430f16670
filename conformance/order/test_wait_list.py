"""Every command waits for every event of its wait list."""

from dataclasses import dataclass
from itertools import cycle, islice

import pytest

from conformance.support.commands import each_command
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import STALE, BlockedProducer, expect_finished, small_command
from conformance.support.shapes import LARGE, SIZE
from fixtures import OUT, check, checks, variation


@dataclass(frozen=True)
class WaitList:
    """A wait list of `length` events, with the one that completes last at each of `places`."""

    length: int
    places: tuple
    event: bool = True
    flags: str | None = None
    same_queue: bool = False
    size: int = SIZE


LISTS = {
    "the only event": WaitList(1, (0,)),
    "first of 2": WaitList(2, (0,)),
    "last of 2": WaitList(2, (1,)),
    "middle of 3": WaitList(3, (1,)),
    "last of 17": WaitList(17, (16,)),
    "last of 70": WaitList(70, (69,)),
    "listed twice, on a profiling queue": WaitList(4, (1, 2), flags="PROFILING_ENABLE"),
    "the only event, with no phEvent": WaitList(1, (0,), event=False),
    "last of 3, with no phEvent": WaitList(3, (2,), event=False),
    "first of 5, out of order": WaitList(5, (0,), flags=OUT_OF_ORDER),
    "from the same queue, out of order": WaitList(1, (0,), event=False, flags=OUT_OF_ORDER, same_queue=True),
    "last of 2, from the same queue": WaitList(2, (1,), flags=OUT_OF_ORDER, same_queue=True),
    "a large command": WaitList(1, (0,), size=LARGE),
}


@pytest.mark.parametrize("command", each_command(lambda c: c.waits, says="phEventWaitList: [in]"))
def test_command_waits_for_every_event(ur, memory, objects, command):
    """The other events of a list are complete already, or complete while the last one is still held."""
    jobs = {label: Job(objects, command, listed.size, late=True) for label, listed in LISTS.items()}
    queues = {label: objects.new_queue(listed.flags) for label, listed in LISTS.items()}
    producer = objects.new_queue()
    complete = [small_command(objects, queue) for queue in (producer, memory.queue)]
    ur.urEventWait(phEventWaitList=complete)
    earlier = BlockedProducer(objects)
    blocked = BlockedProducer(objects, jobs.values(), producer)

    events = {}
    for label, listed in LISTS.items():
        with variation(label):
            queue = queues[label]
            waits = list(islice(cycle([earlier.event, *complete, earlier.event]), listed.length))
            for place in listed.places:
                waits[place] = (
                    small_command(objects, queue, blocked.event) if listed.same_queue else blocked.event
                )
            was_held = blocked.held.active
            event = jobs[label].enqueue(
                queue, phEventWaitList=waits, **({"phEvent": OUT} if listed.event else {})
            )
            check.should(
                blocked.held.active or not was_held, "a call that need not block waited for its events"
            )
            # With no event of its own, the next command of an in-order queue stands for it.
            events[label] = event or (None if listed.flags else small_command(objects, queue))
    earlier.unblock()
    blocked.held.settle(*queues.values())
    for label, event in events.items():
        if event:
            with variation(label):
                blocked.expect_pending(event)

    blocked.unblock()
    expect_finished(jobs, queues, events)


@checks("urEnqueueUSMMemcpy", says="phEventWaitList: [in]")
def test_copy_from_host_to_host_waits(ur, queue, objects):
    """A driver may make this copy in the call, and so block. Only the data is judged.

    It is no row of the table, since it would then use up every hold.
    """
    job = Job(objects, "usm_copy", source="host", target="host", late=True)
    blocked = BlockedProducer(objects, [job], patience=0.05)

    job.enqueue(queue, phEventWaitList=[blocked.event])

    blocked.held.settle(queue)
    blocked.unblock()
    ur.urQueueFinish(queue)
    job.expect_done(STALE)

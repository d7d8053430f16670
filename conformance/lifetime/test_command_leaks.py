"""A command leaves nothing behind: no memory, and no reference more or less on what it was given."""

from functools import partial

import pytest

from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import each_append, each_command
from conformance.support.growth import expect_no_growth, expect_no_growth_with_the_count
from conformance.support.jobs import Job
from conformance.support.lives import one_run
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.references import Counts, expect_no_forgotten_reference, natives_if_any, retire
from fixtures import OUT, checks, slow, variation

#: Fewer than the iterations of the shortest loop, so one reference for each iteration shows.
SLACK = 8
#: An adapter may make events 64 at a time, and then a shorter window can miss a leak of them.
ITERATIONS = 64


@slow
@pytest.mark.parametrize("command", each_command(lambda command: not command.undoes))
def test_command_leaks_nothing(ur, context, queue, memory, objects, command):
    """An unmap and a free are in the loops of the commands that they undo."""
    expect_no_forgotten_reference(ur, context, queue, memory.queue)
    job = Job(objects, command)
    unordered, profiled, batched, discarding = map(
        objects.new_queue, (OUT_OF_ORDER, "PROFILING_ENABLE", "SUBMISSION_BATCHED", "DISCARD_EVENTS")
    )
    earlier = [ur.urEnqueueEventsWait(each, phEvent=OUT) for each in (queue, memory.queue)]
    ur.urEventWait(phEventWaitList=earlier)
    waits, event = {"phEventWaitList": earlier * 9} if command.waits else {}, {"phEvent": OUT}
    loops = {
        "with no event": (queue, {}),
        "with an event": (queue, event),
        "with a wait list": (queue, waits),
        "with events": (queue, event | waits),
        "out of order, with a wait list": (unordered, waits),
        "out of order, with an event": (unordered, event),
        "profiled, with no event": (profiled, {}),
        "profiled, with an event": (profiled, event),
        "batched, with no event": (batched, {}),
        "batched, with events": (batched, event | waits),
        "discarding, with no event": (discarding, {}),
    }
    if command.blocking:
        loops["blocking"] = (queue, {command.blocking: True, **waits})
        loops["blocking, with an event"] = (queue, {command.blocking: True, **event})
    watched = [context, queue, unordered, *earlier, *job.handles()]
    counts = Counts(ur, natives_if_any(objects), watched)

    for label, (target, options) in loops.items():
        with variation(label):
            expect_no_growth(one_run(job, target, options), ITERATIONS)

    retire(ur, profiled, batched, discarding)
    counts.expect_near_start(SLACK)


@checks("urCommandBufferReleaseExp")
@pytest.mark.parametrize("append", each_append())
def test_released_command_buffer_lets_go_of_what_it_recorded(ur, context, objects, append):
    job = Job(objects, append)
    counts = Counts(ur, natives_if_any(objects), [context, *job.handles()])

    for _ in range(SLACK + 1):
        recording = CommandBuffer(objects)
        job.append(recording)
        recording.finalize()
        ur.urCommandBufferReleaseExp(recording.handle)

    counts.expect_near_start(SLACK)


def record_and_let_go(ur, device, append, sync_point, count):
    """All of it in a context of its own, which takes its caches with it."""
    objects = Objects(ur, device)
    job, recording = Job(objects, append), CommandBuffer(objects)
    call = recording.prepare(append.append, **job.arguments, pSyncPoint=sync_point)
    for _ in range(count):
        call()
    recording.finalize()


@slow
@pytest.mark.parametrize("sync_point", [None, OUT], ids=["no_sync_point", "sync_point"])
@pytest.mark.parametrize("append", each_append())
def test_append_leaks_nothing(ur, device, append, sync_point):
    record_and_let_go(ur, device, append, sync_point, 1)

    expect_no_growth_with_the_count(ur, partial(record_and_let_go, ur, device, append, sync_point))

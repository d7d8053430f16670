"""A queue that is asked to batch its commands, or to submit each at once, means what any other queue means.

An adapter may have a second implementation of every command for such a queue.
"""

import numpy as np
import pytest

from conformance.support.commands import each_command
from conformance.support.handles import release
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.operands import blank
from conformance.support.ordering import (
    STALE,
    BlockedProducer,
    expect_complete,
    expect_finished,
    small_command,
    status,
)
from conformance.support.shapes import SIZE
from conformance.support.stamps import expect_in_order, stamps
from conformance.support.transfers import Transfer
from conformance.support.waiting import LONG_PATIENCE, eventually
from fixtures import LAUNCH, OUT, check, checks, variation

pytestmark = pytest.mark.parametrize(
    "hint",
    [
        pytest.param(flag, id=name, marks=checks("urQueueCreate", enumerator=f"UR_QUEUE_FLAG_{flag}"))
        for name, flag in {"batched": "SUBMISSION_BATCHED", "immediate": "SUBMISSION_IMMEDIATE"}.items()
    ],
)
WORDS = 8
#: More commands than an adapter is likely to put in one batch.
STEPS = 260


@pytest.mark.parametrize("command", each_command(lambda command: command.target))
def test_command_agrees_with_its_model(objects, command, hint):
    Transfer(objects, command, SIZE).run(objects.new_queue(hint), appended=False)


@pytest.mark.parametrize("command", each_command(lambda command: command.waits, says="phEventWaitList: [in]"))
def test_command_keeps_its_place(objects, command, hint):
    ahead, listed, unordered = "the command ahead of it", "its wait list", "its wait list, out of order"
    flags = {ahead: {hint}, listed: {hint}, unordered: {hint, OUT_OF_ORDER}}
    jobs = {label: Job(objects, command, late=True) for label in flags}
    queues = {label: objects.new_queue(each) for label, each in flags.items()}
    target = jobs[ahead].target
    witness = objects.operand(objects.operands.counterpart(target), blank(SIZE))
    complete = [] if target else [objects.event()]  # a marker with an empty list may block the host
    blocked = BlockedProducer(objects, jobs.values())

    small_command(objects, queues[ahead], blocked.event)
    events = {ahead: jobs[ahead].enqueue(queues[ahead], phEventWaitList=complete, phEvent=OUT)}
    if target and target.get:
        target.get(queues[ahead], witness.argument)
    for label in (listed, unordered):
        events[label] = jobs[label].enqueue(queues[label], phEventWaitList=[blocked.event], phEvent=OUT)

    blocked.held.settle(*queues.values())
    for label, event in events.items():
        with variation(label):
            blocked.expect_pending(event)
    blocked.unblock()
    expect_finished(jobs, queues, events)
    if target and target.get:
        witness.expect(jobs[ahead].expected, "a consumer did not see the command's effect")


@checks("urEnqueueEventsWaitWithBarrier", says=["If the event list is empty", "It blocks command execution"])
@pytest.mark.parametrize("slow", ["buffer_copy", "launch"])
def test_barrier_divides_an_out_of_order_queue(ur, objects, slow, hint):
    """Copies and kernels may be kept in different batches, and the barrier must join them all."""
    queue, names = objects.new_queue({hint, OUT_OF_ORDER}), ("buffer_copy", "launch")
    earlier = {name: Job(objects, name, late=name == slow) for name in names}
    later = [Job(objects, name, late=True) for name in names]
    blocked = BlockedProducer(objects, [earlier[slow], *later])

    for name, job in earlier.items():
        job.enqueue(queue, phEventWaitList=[blocked.event] if name == slow else [])
    barrier = ur.urEnqueueEventsWaitWithBarrier(queue, phEvent=OUT)
    events = [job.enqueue(queue, phEvent=OUT) for job in later]

    blocked.held.settle(queue)
    blocked.expect_pending(barrier, "it completed before an earlier command")
    for event in events:
        blocked.expect_pending(event, "a command completed before the barrier ahead of it")
    blocked.unblock()
    ur.urQueueFinish(queue)
    for job in [*earlier.values(), *later]:
        job.expect_done(STALE)


@checks("urEnqueueUSMAdvise", says="phEvent: [out]")
def test_advice_gives_an_event_and_keeps_the_data(ur, objects, hint):
    """It is the one command with neither a target nor a wait list."""
    job = Job(objects, "usm_advise")

    event = job.enqueue(objects.new_queue(hint), phEvent=OUT)

    ur.urEventWait(phEventWaitList=[event])
    expect_complete(ur, event, "an event is not complete after urEventWait")
    job.source.expect(job.expected, "the advice changed the data")


@checks(LAUNCH, "urQueueFlush", "urQueueFinish")
@pytest.mark.parametrize("more", ["in_order", "out_of_order", "discard_events"])
def test_long_run_keeps_its_order(ur, memory, objects, more, hint):
    """Each step gives another result in any other place. Copies between them may take another engine."""
    flags = {"in_order": set(), "out_of_order": {OUT_OF_ORDER}, "discard_events": {"DISCARD_EVENTS"}}[more]
    queue, kernel = objects.new_queue(flags | {hint}), objects.kernel("basic.scale_add")
    model = np.arange(WORDS, dtype=np.uint32)
    data, spare = memory.buffer(model), memory.buffer(model.nbytes)

    def after(event):
        return {"phEventWaitList": [event] if event else [], "phEvent": OUT} if OUT_OF_ORDER in flags else {}

    for label, period in {"no flush": STEPS, "a flush now and then": 7}.items():
        with variation(label), ur.recorder.looping():
            last = None
            for step in range(1, STEPS):
                last = ur.launch(queue, kernel, WORDS, [data, np.uint32(3), np.uint32(step)], **after(last))
                model = model * np.uint32(3) + np.uint32(step)
                if step % 50 == 0:
                    last = ur.urEnqueueMemBufferCopy(queue, data, spare, 0, 0, model.nbytes, **after(last))
                    data, spare = spare, data
                if step % period == 0:
                    ur.urQueueFlush(queue)
            ur.urQueueFinish(queue)
            data.expect(model, "the commands did not run once each, in order")


@checks(LAUNCH, says="phEventWaitList: [in]")
def test_queues_take_turns_by_their_events(ur, memory, objects, hint):
    """Each launch waits for a command that its queue may still be keeping for a batch."""
    queues, kernel = [objects.new_queue(hint) for _ in range(2)], objects.kernel("basic.scale_add")
    model = np.arange(WORDS, dtype=np.uint32)
    data, last = memory.buffer(model), []

    for step, queue in enumerate(queues * 15):
        arguments = [data, np.uint32(3), np.uint32(step)]
        last = [ur.launch(queue, kernel, WORDS, arguments, phEventWaitList=last, phEvent=OUT)]
        model = model * np.uint32(3) + np.uint32(step)
    for queue in queues:
        ur.urQueueFlush(queue)

    ur.urEventWait(phEventWaitList=last)
    data.expect(model, STALE)


@checks("urEventWait", says="phEventWaitList: [in]")
def test_wait_needs_no_flush(ur, objects, hint):
    queue = objects.new_queue(hint)
    for label in ("a new queue", "after a wait"):
        with variation(label):
            job = Job(objects, "buffer_read")
            event = job.enqueue(queue, phEvent=OUT)
            small_command(objects, queue)

            ur.urEventWait(phEventWaitList=[event])

            job.expect_done("the command's effect is missing after urEventWait")


@checks("urQueueRelease", says="implicit flush")
def test_release_issues_what_the_queue_has_kept(ur, objects, hint):
    job, queue = Job(objects, "buffer_read"), objects.new_queue(hint)
    event = job.enqueue(queue, phEvent=OUT)
    job.enqueue(queue)  # a queue may keep its last event alive

    release(ur, queue)

    done = eventually(lambda: status(ur, event) == "COMPLETE", LONG_PATIENCE)
    if check(done, "the commands of a released queue do not complete without a wait"):
        job.expect_done("the effect of a complete command is missing")


@checks("urEventGetProfilingInfo")
@checks("urQueueCreate", enumerator="UR_QUEUE_FLAG_PROFILING_ENABLE")
def test_commands_have_stamps_in_their_order(ur, objects, hint):
    queue = objects.new_queue({hint, "PROFILING_ENABLE"})
    jobs = [Job(objects, name) for name in ("buffer_write", "launch", "barrier", "launch", "buffer_read")]

    events = [job.enqueue(queue, phEvent=OUT) for job in jobs]

    ur.urQueueFinish(queue)
    ended = 0
    for job, event in zip(jobs, events, strict=True):
        found = stamps(ur, event)
        expect_in_order(found)
        check(found["END"] > 0, "the event has no stamp for its end", found["END"])
        if job.target:
            check(found["START"] >= ended, "it started before the command ahead ended", (ended, found))
            ended = found["END"]

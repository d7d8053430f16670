"""A command buffer runs when it is submitted, all of it, each time, and one submission after another."""

import numpy as np
import pytest

from conformance.support.command_buffers import SUBMIT, CommandBuffer, can_update
from conformance.support.commands import each_append
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.operands import blank, content
from conformance.support.ordering import BlockedProducer, expect_complete, small_command
from conformance.support.shapes import SIZE
from fixtures import OUT, check, checks, raises, validation, variation
from fixtures.held import SETTLE
from fixtures.repeatable import THE_ANSWER

COUNT = 8
BEHIND = (
    "EXP-COMMAND-BUFFER, Enqueueing Command-Buffers: a submission runs after the earlier ones of its buffer"
)
both_orders = pytest.mark.parametrize("in_order", [False, True], ids=["sync_points", "in_order"])


def steps(recording, data, count):
    """Append steps that give another result in any other order, and return a model of them."""
    after = []
    for step in range(count):
        after = [recording.launch("basic.scale_add", COUNT, [data, np.uint32(3), np.uint32(step + 1)], after)]

    def model(values, times=1):
        for step in list(range(count)) * times:
            values = values * np.uint32(3) + np.uint32(step + 1)
        return values

    return model


@checks("urCommandBufferFinalizeExp", SUBMIT)
@pytest.mark.parametrize("append", each_append())
def test_command_runs_at_each_submission_and_not_before(queue, objects, append):
    recording, job = CommandBuffer(objects), Job(objects, append, late=True)
    job.append(recording, pSyncPoint=None)
    recording.finalize()
    if job.target and not job.open_source:
        job.target.expect(blank(job.target.size), "the command ran before it was submitted")
    for submission in ("first submission", "second submission"):
        with variation(submission):
            if job.source:
                job.source.restore()  # only now, so that a copy taken earlier shows
            if job.target:
                job.target.restore()
            recording.run(queue)
            if job.target:
                job.expect_done("a submission did not run the command")
            else:
                job.source.expect(content(job.source.size), "a hint changed the data")


@checks(SUBMIT, "urCommandBufferCreateExp", "urCommandBufferFinalizeExp")
@both_orders
@pytest.mark.parametrize("count", [0, 1, 300])
def test_every_command_runs_once_in_each_submission(ur, queue, memory, objects, in_order, count):
    start = np.arange(COUNT, dtype=np.uint32)
    data, recording = memory.buffer(start), CommandBuffer(objects, isInOrder=in_order)
    model = steps(recording, data, count)
    recording.finalize()
    data.expect(start, "commands ran before they were submitted")

    for times in range(1, 6):
        with variation(f"submission {times}"):
            event = recording.submit(queue, phEvent=OUT)
            ur.urEventWait(phEventWaitList=[event])
            data.expect(model(start, times), "the commands did not run once each, in order")


@checks(SUBMIT, says="phEventWaitList: [in]")
def test_an_empty_buffer_still_waits(queue, objects):
    recording = CommandBuffer(objects)
    recording.finalize()
    blocked = BlockedProducer(objects)
    event = recording.submit(queue, phEventWaitList=[blocked.event], phEvent=OUT)
    blocked.expect_awaited(queue, event)


@checks(SUBMIT, says="phEventWaitList: [in]")
@pytest.mark.parametrize("flags", [None, OUT_OF_ORDER], ids=["in_order", "out_of_order"])
def test_each_submission_on_a_sub_device_waits(ur, objects, flags):
    """A part of a device may have more engines than the whole shows, over which a submission is spread."""
    part = Objects(ur, objects.sub_devices()[0])
    job, recording, queue = Job(part, "buffer_fill"), CommandBuffer(part), part.new_queue(flags)
    job.append(recording)
    recording.finalize()

    for _ in range(3):
        job.target.restore()
        blocked = BlockedProducer(part)
        blocked.expect_awaited(queue, recording.submit(queue, phEventWaitList=[blocked.event], phEvent=OUT))
        job.expect_done("a submission did not run the command")


@checks(SUBMIT, says="phEvent: [out]")
def test_the_event_covers_every_branch(ur, objects):
    """The slow branch is neither the first nor the last to be appended."""
    recording = CommandBuffer(objects)
    jobs = [Job(objects, "buffer_copy") for _ in range(3)]
    for index, job in enumerate(jobs):
        job.append(recording, [recording.delay()] if index == 1 else [])
    recording.finalize()

    ur.urEventWait(phEventWaitList=[recording.submit(objects.new_queue(OUT_OF_ORDER), phEvent=OUT)])
    for job in jobs:
        job.expect_done("a command's effect is missing after urEventWait")


@checks(SUBMIT, prose=BEHIND)
@both_orders
@pytest.mark.parametrize("where", ["same_queue", "out_of_order_queue", "other_queues"])
def test_submissions_run_one_after_another(ur, memory, objects, in_order, where):
    start = np.arange(COUNT, dtype=np.uint32)
    data, recording = memory.buffer(start), CommandBuffer(objects, isInOrder=in_order)
    model = steps(recording, data, 3)
    recording.finalize()
    shared = objects.new_queue(OUT_OF_ORDER if where == "out_of_order_queue" else None)
    queues = [objects.new_queue() if where == "other_queues" else shared for _ in range(4)]
    blocked = BlockedProducer(objects)
    blocked.held.let_go_after(20 * SETTLE)  # an adapter may block until the earlier submission has run

    recording.submit(queues[0], phEventWaitList=[blocked.event])
    recording.submit(queues[1])
    events = [recording.submit(queue, phEvent=OUT) for queue in queues[2:]]
    blocked.held.settle(*queues)
    for event in events:
        blocked.expect_pending(event, "a submission overtook an earlier one of the same buffer")
    blocked.unblock()

    ur.urEventWait(phEventWaitList=events[-1:])
    data.expect(model(start, len(queues)), "the submissions did not run once each, one after another")
    ur.urEventWait(phEventWaitList=events)
    expect_complete(ur, events[0], "an event is not complete after urEventWait")


@checks("urCommandBufferGetInfoExp", enumerator="DESCRIPTOR")
@checks("urCommandBufferCreateExp", says=["pCommandBufferDesc: [in]", "Create a command-buffer object."])
def test_descriptor_is_the_one_given(ur, device, objects):
    """An adapter may drop a property that it ignores, but a buffer that can be updated has to say so."""
    names = ["isInOrder", "enableProfiling", *(["isUpdatable"] if can_update(ur, device) else [])]
    for chosen in [[], *([name] for name in names), names]:
        with variation(" and ".join(chosen) or "no property"):
            found = ur.info(CommandBuffer(objects, **dict.fromkeys(chosen, True)).handle, "DESCRIPTOR")
            for name in ("isUpdatable", "isInOrder", "enableProfiling"):
                judge = check if name == "isUpdatable" or name not in chosen else check.should
                judge.equal(
                    bool(found[name]), name in chosen, f"the descriptor has another {name}", THE_ANSWER
                )


@validation
@checks("urCommandBufferFinalizeExp", returns="INVALID_OPERATION")
def test_finalizing_twice_is_refused_and_harmless(queue, objects):
    recording, job = CommandBuffer(objects), Job(objects, "buffer_copy")
    job.append(recording)
    recording.finalize()
    with raises("INVALID_OPERATION"):
        recording.finalize()
    recording.run(queue)
    job.expect_done("a submission did not run the command")


@checks(SUBMIT, says="phEvent: [out]")
@checks("urEventGetProfilingInfo", enumerator="COMMAND_START")
@checks("urEventGetProfilingInfo", enumerator="COMMAND_END")
@pytest.mark.parametrize("order", ["sync_points", "isInOrder"])
def test_each_submission_has_its_own_start_and_end(ur, objects, order):
    """An adapter may have to put them together from the stamps of the buffer's commands."""
    queue = objects.new_queue("PROFILING_ENABLE")
    recording = CommandBuffer(objects, enableProfiling=True, isInOrder=order == "isInOrder")
    source, data, copy = (objects.operand("buffer", content(SIZE)) for _ in range(3))
    recording.copy(copy, data, [recording.copy(data, source, by_kernel=False)])
    recording.finalize()

    events = [small_command(objects, queue)]
    for _ in range(2):
        events += [recording.submit(queue, phEvent=OUT), small_command(objects, queue)]
    ur.urQueueFinish(queue)

    ended = 0
    for event in events:
        start, end = (ur.query("urEventGetProfilingInfo", f"COMMAND_{at}", event) for at in ("START", "END"))
        check(start >= ended, "it started before the command ahead ended", (ended, start))
        check(0 < start <= end, "its start is missing, or after its end", (start, end))
        ended = end

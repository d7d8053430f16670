"""Commands of a command buffer that wait for events outside it, and signal events of their own."""

import pytest

from conformance.support.command_buffers import APPEND_LAUNCH, SUBMIT, CommandBuffer, can_update, needs_update
from conformance.support.commands import each_append
from conformance.support.jobs import Job
from conformance.support.operands import blank, content
from conformance.support.ordering import STALE, BlockedProducer, small_command
from conformance.support.shapes import SIZE
from fixtures import OUT, checks, needs, raises, skip, supports, validation, variation

EVENTS = "COMMAND_BUFFER_EVENT_SUPPORT_EXP"
UPDATE_WAITS, UPDATE_SIGNAL = "urCommandBufferUpdateWaitEventsExp", "urCommandBufferUpdateSignalEventExp"


def complete_events(objects, count):
    events = [small_command(objects, objects.memory.queue) for _ in range(count)]
    objects.ur.urQueueFinish(objects.memory.queue)
    return events


def expect_held_back(objects, recording, blocked, signalled):
    """Submit. Each job must wait for the producer, and a consumer of its event for the job."""
    queue, consumer = objects.new_queue(), objects.new_queue()
    submitted = recording.submit(queue, phEvent=OUT)
    consumed = [small_command(objects, consumer, signal) for _, signal in signalled[:1]]
    blocked.held.settle(queue, consumer)
    blocked.expect_pending(submitted, "the submission completed before an event that a command waits for")
    blocked.expect_pending(consumed[0], "a command's event was signalled before the command ran")
    blocked.unblock()
    for index, (job, signal) in enumerate(signalled):
        with variation(f"command {index}"):
            objects.ur.urEventWait(phEventWaitList=[signal])
            job.expect_done(STALE)
    objects.ur.urQueueFinish(queue)


@pytest.mark.parametrize("append", each_append(says=["phEventWaitList: [in]", "phEvent: [out]"]))
def test_command_waits_for_events_and_signals_its_own(objects, append):
    needs(EVENTS)
    first, second = complete_events(objects, 2)
    recording, jobs = CommandBuffer(objects), [Job(objects, append, late=True) for _ in range(3)]
    blocked = BlockedProducer(objects, jobs)
    lists = [[first, blocked.event, second], [blocked.event], [first, blocked.event]]
    signalled = [
        (job, job.append(recording, phEventWaitList=waits, phEvent=OUT)[1])
        for job, waits in zip(jobs, lists, strict=True)
    ]
    recording.finalize()
    expect_held_back(objects, recording, blocked, signalled)


@checks(UPDATE_WAITS, says="phEventWaitList: [in]")
@checks(UPDATE_SIGNAL, says="users responsibility to release")
@pytest.mark.parametrize("append", each_append(says="phCommand: [out]"))
def test_events_can_be_replaced(ur, device, queue, objects, append):
    needs(EVENTS)
    needs_update(ur, device, "EVENTS")
    complete = complete_events(objects, 2)
    recording, job = CommandBuffer(objects, isUpdatable=True), Job(objects, append, late=True)
    outputs = {"phEvent": OUT, "phCommand": OUT}
    *_, command = job.append(recording, phEventWaitList=complete, **outputs)
    recording.finalize()
    recording.run(queue)

    for place in range(2):
        with variation(f"event {place} is held"):
            job.make_late()
            blocked = BlockedProducer(objects, [job])
            waits = [blocked.event if index == place else event for index, event in enumerate(complete)]
            ur.call(UPDATE_WAITS, command, phEventWaitList=waits)
            expect_held_back(objects, recording, blocked, [(job, ur.call(UPDATE_SIGNAL, command))])


@checks(APPEND_LAUNCH, prose="EXP-COMMAND-BUFFER, Inter-Graph Synchronization: events link buffers")
def test_one_buffer_waits_for_a_command_of_another(ur, objects):
    needs(EVENTS)
    source, middle, target = (objects.operand("buffer", data(SIZE)) for data in (content, blank, blank))
    first, second = CommandBuffer(objects), CommandBuffer(objects)
    words = SIZE // 4
    _, signal = first.launch(
        "basic.copy", words, [middle.argument, source.argument], [first.delay()], phEvent=OUT
    )
    second.launch("basic.copy", words, [target.argument, middle.argument], phEventWaitList=[signal])
    first.finalize()
    second.finalize()

    for submission in ("first submission", "second submission"):
        with variation(submission):
            middle.restore()
            target.restore()
            queue = objects.new_queue()
            first.submit(queue)
            ur.urQueueFlush(queue)
            second.run(objects.new_queue())
            target.expect(content(target.size), STALE)
            ur.urQueueFinish(queue)


@checks(APPEND_LAUNCH, prose="EXP-COMMAND-BUFFER, Synchronization With Events: also inside one buffer")
def test_command_waits_for_the_event_of_another_in_its_buffer(objects):
    needs(EVENTS)
    source, middle, target = (objects.operand("buffer", data(SIZE)) for data in (content, blank, blank))
    recording, words = CommandBuffer(objects), SIZE // 4
    _, signal = recording.launch(
        "basic.copy", words, [middle.argument, source.argument], [recording.delay()], phEvent=OUT
    )
    recording.launch("basic.copy", words, [target.argument, middle.argument], phEventWaitList=[signal])
    recording.finalize()

    recording.run()

    target.expect(content(SIZE), STALE)


@checks(
    SUBMIT, prose="EXP-COMMAND-BUFFER, Signal Event Valid Usage: a submission resets its commands' events"
)
def test_each_submission_resets_the_event_of_a_command(ur, queue, objects):
    needs(EVENTS)
    recording, job, consumer = CommandBuffer(objects), Job(objects, "launch"), objects.new_queue()
    _, signal = job.append(recording, phEvent=OUT)
    recording.finalize()
    recording.run(queue)
    job.make_late()
    blocked = BlockedProducer(objects, [job])

    recording.submit(queue, phEventWaitList=[blocked.event])

    consumed = small_command(objects, consumer, signal)
    blocked.held.settle(queue, consumer)
    blocked.expect_pending(consumed, "a command's event is still complete from the submission before")
    blocked.unblock()
    ur.urEventWait(phEventWaitList=[signal])
    job.expect_done(STALE)


@validation
@pytest.mark.parametrize("append", each_append(returns="UNSUPPORTED_FEATURE"))
def test_events_are_refused_where_they_are_not_supported(objects, append):
    if supports(EVENTS):
        skip("needs a device whose command buffers take no events")
    recording, job = CommandBuffer(objects), Job(objects, append)
    with variation("phEventWaitList"), raises("UNSUPPORTED_FEATURE"):
        job.append(recording, phEventWaitList=complete_events(objects, 1))
    with variation("phEvent"), raises("UNSUPPORTED_FEATURE"):
        job.append(recording, phEvent=OUT)


def launch_command(objects, recording, **events):
    return Job(objects, "launch").append(recording, **events, phCommand=OUT)[-1]


@validation
@checks(UPDATE_WAITS, UPDATE_SIGNAL, returns="UNSUPPORTED_FEATURE")
def test_event_updates_are_refused_where_they_are_not_supported(ur, device, objects):
    needs("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP")
    if "EVENTS" in can_update(ur, device):
        skip("needs a device that cannot update events")
    recording = CommandBuffer(objects, isUpdatable=True)
    command = launch_command(objects, recording)
    recording.finalize()
    with raises("UNSUPPORTED_FEATURE"):
        ur.call(UPDATE_WAITS, command)
    with raises("UNSUPPORTED_FEATURE", "INVALID_OPERATION"):  # it has no event either
        ur.call(UPDATE_SIGNAL, command)


@validation
@checks(UPDATE_WAITS, UPDATE_SIGNAL, says="has not been finalized")
@checks(UPDATE_WAITS, says="does not match the number of wait events")
@checks(UPDATE_SIGNAL, says="parameter was set on creation")
def test_event_updates_must_fit_the_command(ur, device, objects):
    needs_update(ur, device, "EVENTS")
    complete, recording = complete_events(objects, 2), CommandBuffer(objects, isUpdatable=True)
    signalling = launch_command(objects, recording, phEventWaitList=complete[:1], phEvent=OUT)
    silent = launch_command(objects, recording)
    with variation("not finalized"):
        with raises("INVALID_OPERATION"):
            ur.call(UPDATE_WAITS, signalling, phEventWaitList=complete[1:])
        with raises("INVALID_OPERATION"):
            ur.call(UPDATE_SIGNAL, signalling)
    recording.finalize()
    with raises("INVALID_EVENT_WAIT_LIST"):
        ur.call(UPDATE_WAITS, signalling, phEventWaitList=complete)
    with raises("INVALID_OPERATION"):
        ur.call(UPDATE_SIGNAL, silent)
    ur.call(UPDATE_WAITS, signalling, phEventWaitList=complete[1:])

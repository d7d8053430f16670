"""Releasing what a pending command uses neither cancels it, nor starts it early, nor harms anything else.

A release may block until the command has run. For memory objects and kernels the header points to their
OpenCL analogues, which last until the commands that use them have finished.
"""

import pytest

from conformance.lifetime.churn import Churn
from conformance.support.commands import each_command
from conformance.support.handles import release
from conformance.support.jobs import Job
from conformance.support.operands import blank
from conformance.support.ordering import BlockedProducer, status
from conformance.support.references import expect_no_forgotten_reference
from conformance.support.shapes import SIZE
from conformance.support.waiting import LONG_PATIENCE, eventually
from fixtures import OUT, check, checks, unclear, variation

#: How long a hold lasts, since a release may block.
BLOCKING = 0.05


def releasable(job):
    if "hCommandBuffer" in job.arguments:  # the spec does not say that it keeps its buffers
        return [job.arguments["hCommandBuffer"]]
    if "mapFlags" in job.arguments or "hProgram" in job.arguments:  # these need their buffer or program
        return []
    return job.handles()


@checks("urEventRelease")
@checks("urQueueRelease", says=["all queued commands in the queue have finished", "implicit flush"])
@pytest.mark.parametrize("command", each_command(lambda command: command.waits))
@unclear(
    "The spec does not say that a released buffer or image lasts until its commands have finished.",
    "a new buffer was written through an old one",
    "the command's result is wrong (after the release of its events and operands)",
)
def test_command_outlives_all_that_it_was_given(ur, context, memory, objects, command):
    expect_no_forgotten_reference(ur, context)
    # The second has its input already, so an operand that is freed too early shows in its result.
    first, second = Job(objects, command, whole=True, late=True), Job(objects, command, whole=True)
    jobs = {"its queue": first, "its events and operands": second}
    queues = [objects.new_queue(), objects.new_queue()]
    is_copied = second.target and not second.target.on_host
    copy = objects.operand(objects.operands.pinned(), blank(SIZE)) if is_copied else None
    blocked = BlockedProducer(objects, [first], patience=BLOCKING)
    behind = {"phEventWaitList": [blocked.held]}  # a marker with an empty list may block the host
    ur.urEnqueueEventsWait(blocked.queue, **behind)

    kept = first.enqueue(queues[0], phEventWaitList=[blocked.event], phEvent=OUT)
    dropped = second.enqueue(queues[1], phEventWaitList=[blocked.event], phEvent=OUT)
    if copy:
        second.target.get(queues[1], copy.argument)
    last = ur.urEnqueueEventsWait(queues[1], **behind, phEvent=OUT)
    for queue in queues:  # end each on a command with no event, as `retire` does
        ur.urEnqueueEventsWait(queue, **behind)
    release(ur, dropped, blocked.event, *releasable(second))
    churn = Churn(memory)
    release(ur, *queues, blocked.queue)
    for event in (kept, last):
        blocked.expect_pending(event, "a release completed a command before its dependency")
    blocked.unblock()

    done = eventually(lambda: status(ur, kept) == status(ur, last) == "COMPLETE", LONG_PATIENCE)
    check(done, "the commands of a released queue do not complete without a wait")
    ur.urEventWait(phEventWaitList=[kept, last])
    for label, job in jobs.items():
        with variation(f"after the release of {label}"):
            if job is second and copy:
                copy.expect(job.expected, "the command's result is wrong")
            else:
                job.expect_done("the command's result is wrong")
    churn.expect_untouched()


@checks("urEventWait", "urQueueRelease")
def test_wait_for_the_event_of_a_released_queue_still_waits(ur, objects):
    job, queue = Job(objects, "buffer_copy", late=True), objects.new_queue()
    blocked = BlockedProducer(objects, [job], patience=BLOCKING)
    event = job.enqueue(queue, phEventWaitList=[blocked.event], phEvent=OUT)
    ur.urEnqueueEventsWait(queue, phEventWaitList=[blocked.event])  # as `retire` does
    release(ur, queue)
    blocked.held.let_go_after(BLOCKING)

    ur.urEventWait(phEventWaitList=[event])

    blocked.held.check(False, "urEventWait returned before the command's dependency completed")
    job.expect_done("the command's result is wrong")

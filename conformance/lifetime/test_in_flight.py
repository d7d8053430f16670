"""Releasing what a pending command uses neither cancels it, nor starts it early, nor harms anything else.

A release may block until the command has run. For memory objects and kernels the header points to their
OpenCL analogues, which last until the commands that use them have finished.
"""

import pytest

from conformance.lifetime.churn import Churn
from conformance.lifetime.references import eventually, expect_no_forgotten_reference, operands, release
from conformance.order.bench import Bench, contents, status
from conformance.order.commands import COMMANDS, each_command
from conformance.order.gate import Gate
from fixtures import OUT, check, checks, variation

#: For a release that blocks.
PATIENCE = 0.05


def releasable(job):
    if "hCommandBuffer" in job.arguments:  # the spec does not say that it keeps its buffers
        return [job.arguments["hCommandBuffer"]]
    if "mapFlags" in job.arguments or "hProgram" in job.arguments:  # these need their buffer or program
        return []
    return operands(job)


@checks("urEventRelease")
@checks("urQueueRelease", says=["all queued commands in the queue have finished", "implicit flush"])
@pytest.mark.parametrize("command", each_command(lambda command: command.waits))
def test_command_outlives_all_that_it_was_given(ur, context, memory, kernels, hold, command):
    expect_no_forgotten_reference(ur, context)
    bench = Bench(memory, kernels)
    # The second has its input already, so an operand that is freed too early spoils its result.
    first, second = command.prepare(bench, late=True), command.prepare(bench)
    jobs = {"its queue": first, "its events and operands": second}
    queues = [bench.queue(), bench.queue()]
    copy = bench.host(second.target.size).view if second.target and second.target.view is None else None
    gate = Gate(bench, lambda: hold(patience=PATIENCE), [first])
    behind = {"phEventWaitList": [gate.held]}  # a marker with an empty list may block the host
    ur.urEnqueueEventsWait(gate.queue, **behind)

    kept = first.enqueue(queues[0], phEventWaitList=[gate.event], phEvent=OUT)
    dropped = second.enqueue(queues[1], phEventWaitList=[gate.event], phEvent=OUT)
    if copy:
        second.target.get(queues[1], copy)
    last = ur.urEnqueueEventsWait(queues[1], **behind, phEvent=OUT)
    for queue in queues:  # end each on a command with no event, as `retire` does
        ur.urEnqueueEventsWait(queue, **behind)
    release(ur, dropped, gate.event, *releasable(second))
    churn = Churn(memory)
    release(ur, *queues, gate.queue)
    for event in (kept, last):
        gate.expect_pending(event, "a release completed a command before its dependency")
    gate.open()

    done = eventually(lambda: status(ur, kept) == status(ur, last) == "COMPLETE")
    check(done, "the commands of a released queue do not complete without a wait")
    ur.urEventWait(phEventWaitList=[kept, last])
    for label, job in jobs.items():
        with variation(f"after the release of {label}"):
            if job is second and copy:
                copy.expect(contents(job.result, copy.size), "the command's result is wrong")
            else:
                job.expect_done("the command's result is wrong")
    churn.expect_untouched()


@checks("urEventWait", "urQueueRelease")
def test_wait_for_the_event_of_a_released_queue_still_waits(ur, memory, kernels, hold):
    bench = Bench(memory, kernels)
    job, queue = COMMANDS["buffer_copy"].prepare(bench, late=True), bench.queue()
    gate = Gate(bench, lambda: hold(patience=PATIENCE), [job])
    event = job.enqueue(queue, phEventWaitList=[gate.event], phEvent=OUT)
    ur.urEnqueueEventsWait(queue, phEventWaitList=[gate.event])  # as `retire` does
    release(ur, queue)
    gate.held.let_go_after(PATIENCE)

    ur.urEventWait(phEventWaitList=[event])

    gate.held.check(False, "urEventWait returned before the command's dependency completed")
    job.expect_done("the command's result is wrong")

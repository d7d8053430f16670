"""What the event of each command says about it."""

import pytest

from conformance.support.commands import each_command
from conformance.support.handles import release
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import BlockedProducer, expect_complete, small_command, status
from conformance.support.stamps import expect_in_order, stamps
from fixtures import OUT, check, checks, current_spec, unclear, variation


@checks("urEventGetInfo", enumerator="COMMAND_TYPE")
@checks("urEventGetInfo", enumerator="COMMAND_QUEUE")
@checks("urEventGetInfo", enumerator="CONTEXT")
@checks("urEventGetInfo", enumerator="COMMAND_EXECUTION_STATUS")
@checks("urEventGetProfilingInfo")
@pytest.mark.parametrize("command", each_command(says="phEvent: ["))
def test_event_describes_its_command(ur, context, objects, command):
    job, queue = Job(objects, command, profiling=True), objects.new_queue("PROFILING_ENABLE")
    blocked = BlockedProducer(objects)
    ahead = small_command(objects, queue, blocked.event)
    blocked.held.let_go_after(0.1)  # some commands block, and this test need not wait for them

    event = job.enqueue(queue, phEvent=OUT)

    def expect_description():
        check.equal(ur.info(event, "COMMAND_QUEUE"), queue, "the event names another queue")
        check.equal(ur.info(event, "CONTEXT"), context, "the event names another context")
        found = ur.info(event, "COMMAND_TYPE")
        if command.type in current_spec().enums["ur_command_t"].members:
            name = found if found.known else "no ur_command_t"
            check.equal(found, command.type, f"the command type is {name}, expected {command.type}")

    check(event not in (ahead, blocked.event), "two commands share an event")
    with variation("pending"):
        expect_description()
    blocked.unblock()
    ur.urEventWait(phEventWaitList=[event, ahead])
    with variation("complete"):
        expect_description()
        expect_complete(ur, event, "an event is not complete after urEventWait")
    job.expect_done("the command's effect is missing after urEventWait")

    found, before = stamps(ur, event), stamps(ur, ahead)
    expect_in_order(found)
    check(found["END"] > 0, "the event has no stamp for its end", found["END"])
    if job.target:  # a command that does no work has no execution to place in time
        check(found["START"] >= before["END"], "it started before the command ahead ended", (before, found))


@checks("urEventGetInfo", enumerator="COMMAND_EXECUTION_STATUS")
@checks("urEnqueueMemBufferCopy", says="phEventWaitList: [in]")
@unclear(
    "The spec does not say how exact the states before COMPLETE are.",
    "a command that waits for an event is RUNNING",
)
def test_command_that_waits_is_not_running(ur, queue, objects):
    job = Job(objects, "buffer_copy")
    blocked = BlockedProducer(objects)

    event = job.enqueue(queue, phEventWaitList=[blocked.event], phEvent=OUT)

    blocked.held.settle(queue)
    seen = status(ur, event)
    blocked.held.check(seen != "RUNNING", "a command that waits for an event is RUNNING", seen)


@checks("urEventGetProfilingInfo")
@pytest.mark.parametrize("command", each_command(lambda command: command.waits, says="phEventWaitList: [in]"))
def test_stamps_follow_the_wait_list_on_an_out_of_order_queue(ur, objects, command):
    job, queue = Job(objects, command, profiling=True), objects.new_queue(f"{OUT_OF_ORDER}|PROFILING_ENABLE")
    blocked = BlockedProducer(objects, patience=0.1)
    ahead = small_command(objects, queue, blocked.event)

    event = job.enqueue(queue, phEventWaitList=[ahead], phEvent=OUT)

    blocked.unblock()
    ur.urEventWait(phEventWaitList=[event, ahead])
    found, before = stamps(ur, event), stamps(ur, ahead)
    check(found["END"] > 0, "the event has no stamp for its end", found["END"])
    if job.target:
        check(found["START"] >= before["END"], "it started before its dependency ended", (before, found))


@checks("urEventRetain", "urEventRelease")
@pytest.mark.parametrize("command", each_command(says="phEvent: ["))
def test_finished_event_lasts_until_its_last_release(ur, objects, command):
    """An adapter may tidy up at the release of a finished event, and must not take another's reference."""
    job = Job(objects, command)
    for label, flags in (("in order", None), ("out of order", OUT_OF_ORDER)):
        with variation(label):
            queue, other = objects.new_queue(flags), objects.new_queue(flags)
            ahead = small_command(objects, other)
            waits = {"phEventWaitList": [ahead]} if command.waits else {}
            event = job.enqueue(queue, **waits, phEvent=OUT)
            ur.urEventRetain(event)
            ur.urEventWait(phEventWaitList=[event, ahead])
            ur.urQueueFinish(queue)
            job.reset()

            release(ur, event)

            later = [small_command(objects, other) for _ in range(4)]
            ur.urEventWait(phEventWaitList=later)
            if not check(event not in later, "an event that is still held was given to another command"):
                ur.disown(event)
                continue
            check.equal(ur.info(event, "COMMAND_QUEUE"), queue, "the event names another queue")
            expect_complete(ur, event, "a finished event is no longer complete")

"""What the event of each command says about it."""

import pytest

from conformance.event.stamps import expect_in_order, stamps
from conformance.order.bench import OUT_OF_ORDER, Bench
from conformance.order.commands import COMMANDS, each_command
from conformance.order.gate import Gate, expect_complete, relay, status
from fixtures import OUT, check, checks, current_spec, variation


@checks("urEventGetInfo", enumerator="COMMAND_TYPE")
@checks("urEventGetInfo", enumerator="COMMAND_QUEUE")
@checks("urEventGetInfo", enumerator="CONTEXT")
@checks("urEventGetInfo", enumerator="COMMAND_EXECUTION_STATUS")
@checks("urEventGetProfilingInfo")
@pytest.mark.parametrize("command", each_command(says="phEvent: ["))
def test_event_describes_its_command(ur, context, memory, kernels, hold, command):
    bench = Bench(memory, kernels, profiling=True)
    job, queue = command.prepare(bench), bench.queue("PROFILING_ENABLE")
    gate = Gate(bench, hold)
    ahead = relay(bench, queue, gate.event)
    gate.held.let_go_after(0.1)  # some commands block, and this test need not wait for them

    event = job.enqueue(queue, phEvent=OUT)

    def expect_description():
        check.equal(ur.info(event, "COMMAND_QUEUE"), queue, "the event names another queue")
        check.equal(ur.info(event, "CONTEXT"), context, "the event names another context")
        found = ur.info(event, "COMMAND_TYPE")
        if command.type in current_spec().enums["ur_command_t"].members:
            name = found if found.known else "no ur_command_t"
            check.equal(found, command.type, f"the command type is {name}, expected {command.type}")

    check(event not in (ahead, gate.event), "two commands share an event")
    with variation("pending"):
        expect_description()
    gate.open()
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
def test_command_that_waits_is_not_running(ur, queue, memory, kernels, hold):
    bench = Bench(memory, kernels)
    job = COMMANDS["buffer_copy"].prepare(bench)
    gate = Gate(bench, hold)

    event = job.enqueue(queue, phEventWaitList=[gate.event], phEvent=OUT)

    gate.held.settle(queue)
    seen = status(ur, event)
    gate.held.check(seen != "RUNNING", "a command that waits for an event is RUNNING", seen)


@checks("urEventGetProfilingInfo")
@pytest.mark.parametrize("command", each_command(lambda command: command.waits, says="phEventWaitList: [in]"))
def test_stamps_follow_the_wait_list_on_an_out_of_order_queue(ur, memory, kernels, hold, command):
    bench = Bench(memory, kernels, profiling=True)
    job, queue = command.prepare(bench), bench.queue(f"{OUT_OF_ORDER}|PROFILING_ENABLE")
    gate = Gate(bench, lambda: hold(patience=0.1))
    ahead = relay(bench, queue, gate.event)

    event = job.enqueue(queue, phEventWaitList=[ahead], phEvent=OUT)

    gate.open()
    ur.urEventWait(phEventWaitList=[event, ahead])
    found, before = stamps(ur, event), stamps(ur, ahead)
    check(found["END"] > 0, "the event has no stamp for its end", found["END"])
    if job.target:
        check(found["START"] >= before["END"], "it started before its dependency ended", (before, found))

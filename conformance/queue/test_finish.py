"""urQueueFinish, urQueueFlush, and whether a queue says that it is empty."""

import time

import pytest

from conformance.order.bench import OUT_OF_ORDER, Bench, status
from conformance.order.commands import COMMANDS
from conformance.order.gate import Gate, expect_complete, relay
from fixtures import OUT, check, checks, variation
from fixtures.held import SETTLE

both_modes = pytest.mark.parametrize("flags", [None, OUT_OF_ORDER], ids=["in_order", "out_of_order"])
#: How many commands a queue gets, and which of them is held. Some adapters rotate over 128 streams.
LOADS = [(1, 0), (3, 0), (3, 2), (140, 1), (2, 1)]
#: Only a wrong adapter uses this up.
PATIENCE = 8.0


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(SETTLE / 10)
    return condition()


@checks("urQueueFinish", says=["are issued and completed", "does not return until", "synchronization point"])
@both_modes
@pytest.mark.parametrize("name", ["buffer_read", "launch"])
def test_finish_waits_for_every_command(ur, memory, kernels, hold, flags, name):
    """The same queue throughout, since a finish may wrongly rely on the one before."""
    bench = Bench(memory, kernels)
    queue = bench.queue(flags)
    ur.urQueueFinish(queue)
    for count, slow in LOADS:
        with variation(f"command {slow} of {count} is held"), ur.recorder.looping():
            job = COMMANDS[name].prepare(bench, late=True)
            gate = Gate(bench, hold, [job])
            events = [relay(bench, queue) for _ in range(slow)]
            job.enqueue(queue, phEventWaitList=[gate.event])
            events += [relay(bench, queue) for _ in range(slow + 1, count)]
            if count == 2:
                gate.held.flush(queue)
            gate.held.let_go_after(SETTLE / 2)

            ur.urQueueFinish(queue)

            gate.held.check(False, "urQueueFinish returned while a command was held")
            job.expect_done("a command's effect is missing after urQueueFinish")
            for event in events[-3:]:
                expect_complete(ur, event, "an event is not complete after urQueueFinish")
            gate.open()


@checks("urQueueFlush", says=["will be issued to the appropriate device", "no guarantee that they will be"])
@both_modes
def test_flushed_commands_complete_with_no_wait(ur, memory, kernels, hold, flags):
    bench = Bench(memory, kernels)
    job, queue = COMMANDS["buffer_read"].prepare(bench, late=True), bench.queue(flags)
    ur.urQueueFlush(queue)
    gate = Gate(bench, hold, [job])
    event = job.enqueue(queue, phEventWaitList=[gate.event], phEvent=OUT)

    ur.urQueueFlush(queue)
    check.should(gate.held.active, "urQueueFlush waited for the commands")
    gate.open()

    if check(eventually(lambda: status(ur, event) == "COMPLETE"), "a flushed command never completed"):
        job.expect_done("the effect of a complete command is missing")


@checks("urQueueGetInfo", enumerator="EMPTY")
@both_modes
def test_a_queue_is_empty_only_when_all_is_done(ur, memory, kernels, hold, flags):
    bench = Bench(memory, kernels)
    queue = bench.queue(flags)
    check(ur.info(queue, "EMPTY"), "a new queue is not empty")
    for label, wants_event, followed in [
        ("a held command", OUT, False),
        ("a held command with no event", None, False),
        ("a held command, then a free one", OUT, True),
    ]:
        with variation(label):
            job = COMMANDS["buffer_fill"].prepare(bench)
            gate = Gate(bench, hold)
            job.enqueue(queue, phEventWaitList=[gate.event], phEvent=wants_event)
            if followed:
                relay(bench, queue)
            gate.held.settle(queue)
            gate.held.check(not ur.info(queue, "EMPTY"), "a queue with a held command is empty")
            gate.open()
            ur.urQueueFinish(queue)
            check(ur.info(queue, "EMPTY"), "a finished queue is not empty")

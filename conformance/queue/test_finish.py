"""urQueueFinish, urQueueFlush, and whether a queue says that it is empty."""

import pytest

from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import BlockedProducer, expect_complete, small_command, status
from conformance.support.waiting import LONG_PATIENCE, eventually
from fixtures import OUT, check, checks, variation
from fixtures.held import SETTLE

MODES = {
    "in_order": None,
    "out_of_order": OUT_OF_ORDER,
    "batched": "SUBMISSION_BATCHED",
    "batched_out_of_order": f"SUBMISSION_BATCHED|{OUT_OF_ORDER}",
}
each_mode = pytest.mark.parametrize("flags", MODES.values(), ids=MODES)
#: How many commands a queue gets, and which of them is held. Some adapters rotate over 128 streams.
LOADS = [(1, 0), (3, 0), (3, 2), (140, 1), (2, 1)]


@checks("urQueueFinish", says=["are issued and completed", "does not return until", "synchronization point"])
@each_mode
@pytest.mark.parametrize("name", ["buffer_read", "launch"])
def test_finish_waits_for_every_command(ur, objects, flags, name):
    """The same queue throughout, since a finish may wrongly rely on the one before."""
    queue = objects.new_queue(flags)
    ur.urQueueFinish(queue)
    for count, slow in LOADS:
        if count > 100 and "BATCHED" in str(flags):  # a queue whose batch is full may wait for it
            continue
        with variation(f"command {slow} of {count} is held"), ur.recorder.looping():
            job = Job(objects, name, late=True)
            blocked = BlockedProducer(objects, [job])
            events = [small_command(objects, queue) for _ in range(slow)]
            job.enqueue(queue, phEventWaitList=[blocked.event])
            events += [small_command(objects, queue) for _ in range(slow + 1, count)]
            if count == 2:
                blocked.held.flush(queue)
            blocked.held.let_go_after(SETTLE / 2)

            ur.urQueueFinish(queue)

            blocked.held.check(False, "urQueueFinish returned while a command was held")
            job.expect_done("a command's effect is missing after urQueueFinish")
            for event in events[-3:]:
                expect_complete(ur, event, "an event is not complete after urQueueFinish")
            blocked.unblock()


@checks("urQueueFlush", says=["will be issued to the appropriate device", "no guarantee that they will be"])
@each_mode
def test_flushed_commands_complete_with_no_wait(ur, objects, flags):
    job, queue = Job(objects, "buffer_read", late=True), objects.new_queue(flags)
    ur.urQueueFlush(queue)
    blocked = BlockedProducer(objects, [job])
    event = job.enqueue(queue, phEventWaitList=[blocked.event], phEvent=OUT)

    ur.urQueueFlush(queue)
    check.should(blocked.held.active, "urQueueFlush waited for the commands")
    blocked.unblock()

    if check(
        eventually(lambda: status(ur, event) == "COMPLETE", LONG_PATIENCE),
        "a flushed command never completed",
    ):
        job.expect_done("the effect of a complete command is missing")


@checks("urQueueGetInfo", enumerator="EMPTY")
@each_mode
def test_a_queue_is_empty_only_when_all_is_done(ur, objects, flags):
    queue = objects.new_queue(flags)
    check(ur.info(queue, "EMPTY"), "a new queue is not empty")
    for label, wants_event, followed in [
        ("a held command", OUT, False),
        ("a held command with no event", None, False),
        ("a held command, then a free one", OUT, True),
    ]:
        with variation(label):
            job = Job(objects, "buffer_fill")
            blocked = BlockedProducer(objects)
            job.enqueue(queue, phEventWaitList=[blocked.event], phEvent=wants_event)
            if followed:
                small_command(objects, queue)
            blocked.held.settle(queue)
            blocked.held.check(not ur.info(queue, "EMPTY"), "a queue with a held command is empty")
            blocked.unblock()
            ur.urQueueFinish(queue)
            check(ur.info(queue, "EMPTY"), "a finished queue is not empty")

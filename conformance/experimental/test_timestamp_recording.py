"""A recorded timestamp tells when the command ran, and when it was enqueued."""

import numpy as np
import pytest

from conformance.support.handles import release
from conformance.support.ordering import status
from conformance.support.stamps import expect_in_order, stamps
from conformance.support.waiting import LONG_PATIENCE, eventually, let_the_timer_tick
from fixtures import OUT, check, checks, needs, unclear

RECORD = "urEnqueueTimestampRecordingExp"
PAUSE = 0.03


@checks(RECORD, says=["reports the timestamp at the time of the call", "phEventWaitList: [in]"])
@unclear(
    "Upstream chose one stamp for all four queries, and its text has not followed.",
    "* does not show that the command waited after its SUBMIT",
)
def test_submit_is_the_call_and_end_is_the_execution(ur, queue, hold):
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    before = ur.call(RECORD, queue, True, phEvent=OUT)
    held = hold()
    event = ur.call(RECORD, queue, False, phEventWaitList=[held], phEvent=OUT)
    held.settle(queue, seconds=PAUSE)
    was_held = held.active
    held.let_go()
    ur.urEventWait(phEventWaitList=[event])

    found = stamps(ur, event)
    expect_in_order(found)
    check(found["START"] >= stamps(ur, before)["END"], "a later recording has an earlier stamp", found)
    for name in ("START", "END"):
        # Half the pause leaves room for the host's clock and the device's to disagree.
        waited = found[name] - found.get("SUBMIT", 0) >= PAUSE * 1e9 / 2
        check(waited or not was_held, f"{name} does not show that the command waited after its SUBMIT", found)


@checks(RECORD, says="recorded when the command is executed on the device")
def test_recordings_bracket_a_kernel(ur, context, device, memory, kernels):
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    queue = ur.urQueueCreate(context, device, {"flags": "PROFILING_ENABLE"})
    churn, data = kernels("basic.churn"), memory.buffer(4)

    first = ur.call(RECORD, queue, False, phEvent=OUT)
    launch = ur.launch(queue, churn, 1, [data, np.uint32(500_000)], phEvent=OUT)
    last = ur.call(RECORD, queue, False, phEvent=OUT)
    ur.urQueueFinish(queue)

    ran = stamps(ur, launch)
    gap = stamps(ur, last)["END"] - stamps(ur, first)["END"]
    check(
        gap >= (ran["END"] - ran["START"]) / 2,
        "the recordings are closer than the kernel is long",
        (gap, ran),
    )


@checks(RECORD, says="phEvent: [in,out]")
def test_recycled_events_give_fresh_stamps(ur, device, queue):
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    kept = ur.call(RECORD, queue, True, phEvent=OUT)
    original = previous = stamps(ur, kept)
    for _ in range(10):
        let_the_timer_tick(ur, device)
        ur.urEventRelease(ur.call(RECORD, queue, False, phEvent=OUT))  # perhaps before it has run
        event = ur.call(RECORD, queue, True, phEvent=OUT)
        found = stamps(ur, event)
        check(
            found["END"] > previous["END"], "a recording has the stamp of an earlier one", (previous, found)
        )
        previous = found
        ur.urEventRelease(event)
    check.equal(stamps(ur, kept), original, "the stamps of a complete event changed")


@checks(RECORD, says="recorded when the command is executed on the device")
@pytest.mark.parametrize("wait", ["event", "status", "finish"])
def test_stamps_are_fresh_however_the_recording_is_awaited(ur, device, queue, wait):
    """An adapter may collect stamps when the whole queue is idle, which hides what a recycled event held."""
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    ends = []
    for _ in range(10):
        let_the_timer_tick(ur, device)
        event = ur.call(RECORD, queue, False, phEvent=OUT)
        if wait == "event":
            ur.urEventWait(phEventWaitList=[event])
        elif wait == "status":
            ur.urQueueFlush(queue)
            done = eventually(lambda event=event: status(ur, event) == "COMPLETE", LONG_PATIENCE)
            if not check(done, "a flushed command never completed"):
                return
        else:
            ur.urQueueFinish(queue)
        ends.append(ur.query("urEventGetProfilingInfo", "COMMAND_END", event))
        ur.urEventRelease(event)
    check(ends == sorted(set(ends)), "a recording has the stamp of an earlier one", ends)


@checks(RECORD, says="as if hQueue had profiling enabled")
@checks("urQueueRelease", "urEventRelease")
def test_recording_outlives_its_queue(ur, objects):
    """Its stamps are first read once the queue is gone."""
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    earlier = stamps(ur, ur.call(RECORD, objects.queue, True, phEvent=OUT))
    queue = objects.new_queue()
    dropped, kept = (ur.call(RECORD, queue, False, phEvent=OUT) for _ in range(2))
    ur.urEnqueueEventsWait(queue, phEventWaitList=[kept])  # a queue may keep its last event alive

    release(ur, queue, dropped)

    ur.urEventWait(phEventWaitList=[kept])
    found = stamps(ur, kept)
    expect_in_order(found)
    check(found["END"] >= earlier["END"], "a later recording has an earlier stamp", (earlier, found))


@checks(RECORD)
def test_release_of_a_pending_recording_spares_the_others(ur, queue, hold):
    """The device still has to write the released one's stamp somewhere."""
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    held = hold()
    dropped = ur.call(RECORD, queue, False, phEventWaitList=[held], phEvent=OUT)
    later = [ur.call(RECORD, queue, False, phEvent=OUT)]

    release(ur, dropped)

    later += [ur.call(RECORD, queue, False, phEvent=OUT) for _ in range(2)]
    held.let_go()
    ur.urQueueFinish(queue)

    ends = [ur.query("urEventGetProfilingInfo", "COMMAND_END", event) for event in later]
    check(0 < ends[0] <= ends[1] <= ends[2], "a recording is missing, or before the one ahead of it", ends)

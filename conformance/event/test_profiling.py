"""Profiling stamps. The bounds here follow from cause and effect, so a slow machine cannot break them."""

import time

import numpy as np
import pytest

from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import BlockedProducer, small_command
from conformance.support.stamps import NAMES, expect_in_order, stamps
from fixtures import OUT, check, checks, needs, raises, variation

PROFILING = "urEventGetProfilingInfo"
PAUSE = 0.02
#: How far the device's clock may run from the host's.
DRIFT = 1.25


def finished(ur, event):
    ur.urEventWait(phEventWaitList=[event])
    return stamps(ur, event)


@checks(PROFILING, returns="PROFILING_INFO_NOT_AVAILABLE")
@pytest.mark.parametrize("flags", [None, OUT_OF_ORDER], ids=["in_order", "out_of_order"])
def test_no_stamps_without_the_flag(ur, objects, flags):
    finished(ur, small_command(objects, objects.new_queue("PROFILING_ENABLE")))  # its event may be recycled
    event = small_command(objects, objects.new_queue(flags))
    ur.urEventWait(phEventWaitList=[event])
    for name in NAMES:
        with variation(name), raises("PROFILING_INFO_NOT_AVAILABLE", "UNSUPPORTED_ENUMERATION"):
            ur.query(PROFILING, name, event)


@checks(PROFILING, enumerator="COMMAND_START")
@checks(PROFILING, enumerator="COMMAND_END")
def test_stamps_count_nanoseconds(ur, objects):
    queue = objects.new_queue("PROFILING_ENABLE")
    began = time.monotonic_ns()
    first = finished(ur, small_command(objects, queue))
    time.sleep(PAUSE)
    second = finished(ur, small_command(objects, queue))
    elapsed = time.monotonic_ns() - began

    for name in first:
        gap = second[name] - first[name]
        symptom = f"{name} advanced by less than the pause between two commands"
        check(gap >= PAUSE * 1e9 / DRIFT, symptom, gap, {"kind": "stamp", "name": name})
        check(gap <= elapsed * DRIFT, f"{name} advanced by more than the time that passed", (gap, elapsed))


@checks(PROFILING, enumerator="COMMAND_QUEUED")
@checks(PROFILING, enumerator="COMMAND_START")
def test_a_held_command_is_queued_early_and_starts_late(ur, objects):
    queue, other = objects.new_queue("PROFILING_ENABLE"), objects.new_queue("PROFILING_ENABLE")
    blocked = BlockedProducer(objects)
    ahead = small_command(objects, other, blocked.event)
    event = small_command(objects, queue, ahead)
    blocked.held.settle(queue, other)
    was_held = blocked.held.active
    blocked.unblock()

    found, before = finished(ur, event), finished(ur, ahead)
    expect_in_order(found)
    check(found["START"] >= before["END"], "it started before its dependency ended", (before, found))
    if was_held and "QUEUED" in found:
        check(found["QUEUED"] < before["START"], "QUEUED is later than the call", (before, found))


@checks(PROFILING, enumerator="COMMAND_END")
@checks(PROFILING, enumerator="COMMAND_COMPLETE")
def test_a_long_kernel_takes_longer_than_a_short_one(ur, objects):
    """The quickest of several short ones, since any one of them may be interrupted."""
    queue, kernel = objects.new_queue("PROFILING_ENABLE"), objects.kernel("basic.churn")

    def duration(rounds):
        found = finished(
            ur, ur.launch(queue, kernel, 1, [objects.make_scratch(), np.uint32(rounds)], phEvent=OUT)
        )
        expect_in_order(found)
        return found["END"] - found["START"]

    short = min(duration(0) for _ in range(8))
    rounds = 10_000_000
    long = duration(rounds)
    check(long > short, "a long kernel took no longer than a short one", (long, short))
    # Each round needs the result of the one before, and no processor does ten of those in a nanosecond.
    check(long > rounds / 10, "a kernel took less time than is possible", long)


@checks(PROFILING, enumerator="COMMAND_SUBMIT")
@checks(PROFILING, enumerator="COMMAND_QUEUED")
def test_recycled_events_have_fresh_stamps(ur, objects):
    queue = objects.new_queue("PROFILING_ENABLE")
    kept = small_command(objects, queue)
    previous = original = finished(ur, kept)
    with ur.recorder.looping():
        for _ in range(40):
            events = [small_command(objects, queue) for _ in range(4)]
            ur.urQueueFinish(queue)
            for event in events:
                found = stamps(ur, event)
                expect_in_order(found)
                check(found["START"] >= previous["END"], "it started before the command ahead ended", found)
                check(found["END"] > original["START"], "the stamps stand still", found)
                previous = found
                ur.urEventRelease(event)
    check.equal(stamps(ur, kept), original, "the stamps of a complete event changed")


@checks("urEnqueueTimestampRecordingExp", says=["as if hQueue had profiling enabled", "should block"])
def test_timestamps_need_no_profiling_queue(ur, queue):
    needs("TIMESTAMP_RECORDING_SUPPORT_EXP")
    first = finished(ur, ur.urEnqueueTimestampRecordingExp(queue, True, phEvent=OUT))
    time.sleep(PAUSE)
    second = finished(ur, ur.urEnqueueTimestampRecordingExp(queue, False, phEvent=OUT))
    expect_in_order(first)
    expect_in_order(second)
    gap = second["START"] - first["END"]
    check(gap >= PAUSE * 1e9 / DRIFT, "the stamps advanced by less than the pause between them", gap)

"""urEventSetCallback: each callback runs once, not early, with its own event, status and data."""

import threading
import time

import pytest

from conformance.support.jobs import Job
from conformance.support.ordering import BlockedProducer, small_command
from conformance.support.waiting import LONG_PATIENCE, PATIENCE
from fixtures import OUT, check, checks, current_spec, raises, validation, variation
from fixtures.held import SETTLE

CALLED = "will be called when the execution status"
#: A later status has a lower number.
STATUSES = {
    name: current_spec().enums["ur_execution_info_t"].members[name].value
    for name in ("SUBMITTED", "RUNNING", "COMPLETE")
}


class Listener:
    """One C function, which notes its calls."""

    def __init__(self, ur, also=lambda: None):
        self.calls, self._arrived = [], threading.Semaphore(0)

        def note(event, status, data):
            address = (int(ur.ffi.cast("uintptr_t", pointer)) for pointer in (event, data))
            self.calls.append((*address, status, also()))
            self._arrived.release()

        self.function = ur.ffi.callback("ur_event_callback_t", note)

    def wait(self, seconds=LONG_PATIENCE):
        return self._arrived.acquire(timeout=seconds)

    def expect_once(self, event, status, data):
        if check.equal(len(self.calls), 1, "a callback was not called exactly once"):
            seen_event, seen_data, seen_status, _ = self.calls[0]
            check.equal(seen_event, int(event), "a callback got another event")
            check.equal(seen_data, data, "a callback got other user data")
            check(0 <= seen_status <= STATUSES[status], "a callback got an earlier status", seen_status)


@checks("urEventSetCallback", says=[CALLED, "pUserData: [in]"])
@pytest.mark.parametrize("status", STATUSES)
@pytest.mark.parametrize("when", ["pending", "complete"])
def test_each_callback_runs_once(ur, queue, memory, objects, status, when):
    job = Job(objects, "buffer_read", late=True)
    blocked = BlockedProducer(objects, [job])
    events = [job.enqueue(queue, phEventWaitList=[blocked.event], phEvent=OUT), small_command(objects, queue)]
    if when == "complete":
        blocked.unblock()
        ur.urQueueFinish(queue)
    user_data = [memory.host(8).address, 0, memory.host(8).address + 1]
    registered = [(event, data, Listener(ur, job.target.read)) for event in events for data in user_data]
    for event, data, listener in registered:
        ur.urEventSetCallback(event, STATUSES[status], listener.function, data)

    if when == "pending":
        blocked.held.settle(queue)
        if status != "SUBMITTED":  # a command may be submitted while it waits
            early = [listener.calls for *_, listener in registered if listener.calls]
            blocked.held.check(not early, "a callback ran before its event reached the status")
        blocked.unblock()
        ur.urQueueFinish(queue)
    all(listener.wait() for *_, listener in registered)
    time.sleep(SETTLE)  # for a second call

    for index, (event, data, listener) in enumerate(registered):
        with variation(f"callback {index}"):
            listener.expect_once(event, status, data)
            if status == "COMPLETE" and listener.calls:
                check.data(listener.calls[0][-1], job.target.read(), "a callback ran before the data came")


@checks("urEventSetCallback", says=CALLED)
def test_one_function_serves_many_events(ur, queue, objects):
    listener = Listener(ur)
    blocked = BlockedProducer(objects)
    events = [small_command(objects, queue, blocked.event) for _ in range(40)]
    for index, event in enumerate(events):
        ur.urEventSetCallback(event, STATUSES["COMPLETE"], listener.function, index + 1)
    blocked.unblock()
    ur.urQueueFinish(queue)

    all(listener.wait() for _ in events)
    expected = sorted((int(event), index + 1) for index, event in enumerate(events))
    check.equal(sorted(call[:2] for call in listener.calls), expected, "the calls do not match the events")


@checks("urEventSetCallback", says=CALLED)
def test_one_function_serves_several_statuses_of_an_event(ur, queue, objects):
    listener, last = Listener(ur), Listener(ur)
    blocked = BlockedProducer(objects)
    event = small_command(objects, queue, blocked.event)
    for data, status in enumerate(("RUNNING", "COMPLETE"), start=1):
        ur.urEventSetCallback(event, STATUSES[status], listener.function, data)
    ur.urEventSetCallback(event, STATUSES["COMPLETE"], last.function)
    blocked.unblock()
    ur.urQueueFinish(queue)

    # Once the newest callback has run, the adapter is delivering this event's, and the rest are close.
    if last.wait() and listener.wait():
        listener.wait(PATIENCE / 2)
    data = sorted(call[1] for call in listener.calls)
    check.equal(data, [1, 2], "a function registered for two statuses was not called for each")


@validation
@checks("urEventSetCallback", says="as this is the initial state")
def test_no_callback_for_the_initial_status(ur, queue, objects):
    event, listener = small_command(objects, queue), Listener(ur)
    with raises("UNSUPPORTED_ENUMERATION"):
        ur.urEventSetCallback(event, "QUEUED", listener.function)
    ur.urQueueFinish(queue)
    check(not listener.calls, "a callback that was refused ran")

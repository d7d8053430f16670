"""Waiting for a pending command, when the driver runs out of memory. See docs/derived-tests.md."""

import threading

import pytest

from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import STALE, BlockedProducer
from fixtures import OUT, check, checks, needs
from fixtures.features import promise_for
from fixtures.held import SETTLE

__test__ = DRIVER_CAN_FAIL

QUEUES = {"in_order": None, "out_of_order": OUT_OF_ORDER, "batched": "SUBMISSION_BATCHED"}
each_queue = pytest.mark.parametrize("mode", QUEUES)


class Pending:
    """A copy to host memory behind a held event. The host can look at its result with no call."""

    def __init__(self, ur, mode):
        self.objects = TrialObjects(ur)
        self.queue = self.objects.new_queue(QUEUES[mode])
        self.job = Job(self.objects, "buffer_read", late=True)
        self.producer = BlockedProducer(self.objects, [self.job])
        self.event = self.job.enqueue(self.queue, phEventWaitList=[self.producer.event], phEvent=OUT)


WAITS = {
    "urQueueFinish": lambda pending: {"hQueue": pending.queue},
    "urEventWait": lambda pending: {"phEventWaitList": [pending.event]},
    "urDeviceWaitExp": lambda pending: {"hDevice": pending.objects.device},
}


def wait(ur, function, mode):
    needs(*filter(None, [promise_for(function)]))
    pending = Pending(ur, mode)
    if function == "urDeviceWaitExp":
        pending.producer.held.flush(pending.queue)
    pending.producer.held.let_go_after(2 * SETTLE)

    with ur.failing():
        ur.call(function, **WAITS[function](pending))

    if pending.producer.held.check(False, "the wait returned before the command could run"):
        pending.job.expect_done("the wait returned without the command's data")


@each_queue
@pytest.mark.parametrize("function", [pytest.param(name, marks=checks(name, prose=RULE)) for name in WAITS])
def test_wait(fresh, function, mode):
    fail_in_turn(fresh, wait, function, mode)


def flush_and_ask(ur, mode):
    pending = Pending(ur, mode)
    pending.producer.held.let_go_after(5 * SETTLE)

    with ur.failing():
        ur.urQueueFlush(pending.queue)
        pending.producer.expect_pending(pending.event, "a pending command is said to have ended")

    pending.producer.unblock()
    ur.urEventWait(phEventWaitList=[pending.event])
    pending.job.expect_done(STALE)


@each_queue
@checks("urQueueFlush", "urEventGetInfo", prose=RULE)
def test_flush_and_status(fresh, mode):
    fail_in_turn(fresh, flush_and_ask, mode)


def release_in_flight(ur, mode):
    pending = Pending(ur, mode)
    pending.producer.held.flush(pending.queue)
    pending.producer.held.let_go_after(2 * SETTLE)

    with ur.failing():
        ur.urQueueRelease(pending.queue)

    ur.urEventWait(phEventWaitList=[pending.event])
    pending.job.expect_done(STALE)


@each_queue
@checks("urQueueRelease", prose=RULE)
def test_release_of_a_busy_queue(fresh, mode):
    fail_in_turn(fresh, release_in_flight, mode)


def call_back(ur):
    pending, called = Pending(ur, "in_order"), threading.Event()
    pending.producer.held.let_go_after(2 * SETTLE)

    with ur.failing():
        ur.urEventSetCallback(pending.event, "COMPLETE", lambda *_: called.set())

    ur.urQueueFinish(pending.queue)
    check(called.wait(3), "the callback is never called")


@checks("urEventSetCallback", prose=RULE)
def test_callback(fresh):
    fail_in_turn(fresh, call_back)

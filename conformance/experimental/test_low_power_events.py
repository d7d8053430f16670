"""Low-power events are a hint: a device may ignore it, and order is the same with it."""

import pytest

from conformance.experimental.reusable import BARRIER
from conformance.support.ordering import status
from fixtures import OUT, check, checks, pattern


@checks(BARRIER, says="pProperties: [in]")
@checks(BARRIER, prose="EXP-LOW-POWER-EVENTS, Motivation: the flags trade latency for CPU use, and no more")
@pytest.mark.parametrize("asked_of", ["barrier", "queue"])
def test_low_power_barrier_keeps_its_order(ur, context, device, queue, memory, hold, asked_of):
    source, middle, target = memory.buffer(pattern(256)), memory.buffer(256), memory.buffer(256)
    properties = {"flags": "LOW_POWER_EVENTS_SUPPORT" if asked_of == "barrier" else 0}
    frugal = ur.urQueueCreate(
        context, device, {"flags": "LOW_POWER_EVENTS_SUPPORT_EXP" if asked_of == "queue" else 0}
    )

    held = hold()
    produced = ur.urEnqueueMemBufferCopy(
        queue, source, middle, 0, 0, 256, phEventWaitList=[held], phEvent=OUT
    )
    barrier = ur.call(BARRIER, frugal, properties, phEventWaitList=[produced], phEvent=OUT)
    ur.urEnqueueMemBufferCopy(frugal, middle, target, 0, 0, 256)
    last = ur.call(BARRIER, frugal, properties, phEvent=OUT)
    held.settle(queue, frugal)
    held.check(status(ur, barrier) != "COMPLETE", "the barrier completed before its wait list")
    held.check(status(ur, last) != "COMPLETE", "the barrier completed before the commands ahead of it")
    held.let_go_after(0.005)
    ur.urEventWait(phEventWaitList=[last])

    check(not held.active, "the wait for a low-power event returned early")
    target.expect(pattern(256), "the command behind the barrier did not wait")

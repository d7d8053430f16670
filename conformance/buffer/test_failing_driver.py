"""Fills that no driver does in one call, when it runs out of memory. See docs/derived-tests.md."""

import pytest

from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from fixtures import checks, pattern

__test__ = DRIVER_CAN_FAIL


def fill(ur, length):
    objects, unit = TrialObjects(ur), pattern(length).tobytes()
    queue, buffer = objects.queue, objects.memory.buffer(4 * length)

    with ur.failing():
        ur.urEnqueueMemBufferFill(queue, buffer, unit, length, 0, buffer.size)

    ur.urQueueFinish(queue)
    buffer.expect(4 * unit, "the command left wrong bytes")


@checks("urEnqueueMemBufferFill", prose=RULE)
@pytest.mark.parametrize("length", [3, 256])
def test_fill_with_an_unusual_pattern(fresh, length):
    fail_in_turn(fresh, fill, length)

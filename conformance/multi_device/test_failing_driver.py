"""Data goes from one device to another, when the driver runs out of memory. See docs/derived-tests.md."""

from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from conformance.support.pair import Pair
from fixtures import OUT, checks, needs, pattern

__test__ = DRIVER_CAN_FAIL

SIZE = 4096


def copy(ur):
    needs("USM_DEVICE_SUPPORT")
    one, other = Pair(TrialObjects(ur)).sides
    queue = one.queue
    source, target = one.memory.usm("device", pattern(SIZE)), other.memory.usm("device", SIZE)

    with ur.failing():
        ur.urEnqueueUSMMemcpy(queue, True, target, source, SIZE, phEvent=OUT)

    target.expect(pattern(SIZE), "the command left wrong bytes")


@checks("urEnqueueUSMMemcpy", prose=RULE)
def test_copy_between_devices(fresh):
    fail_in_turn(fresh, copy)


def migrate(ur):
    one, other = Pair(TrialObjects(ur)).sides
    queue, buffer, seen = other.queue, one.memory.buffer(pattern(SIZE)), other.memory.host(SIZE)

    with ur.failing():
        ur.urEnqueueMemBufferRead(queue, buffer, True, 0, SIZE, seen)

    seen.expect(pattern(SIZE), "the buffer lacks what a device wrote")


@checks("urEnqueueMemBufferRead", prose=RULE)
def test_buffer_moves_to_another_device(fresh):
    fail_in_turn(fresh, migrate)

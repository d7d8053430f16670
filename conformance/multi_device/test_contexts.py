"""What a context of two devices, and the objects in it, say of their devices."""

from conformance.support.devices import two_devices
from conformance.support.kinds import round_trip
from conformance.support.objects import Objects
from conformance.support.pair import Pair, SharedContext
from fixtures import check, checks, raises, skip, validation, variation

QUEUE_FLAGS = [0, "PROFILING_ENABLE", "OUT_OF_ORDER_EXEC_MODE_ENABLE"]


@checks("urContextGetInfo", enumerator="DEVICES")
@checks("urContextGetInfo", enumerator="NUM_DEVICES")
@checks("urQueueGetInfo", enumerator="DEVICE")
@checks("urQueueCreate", says="for a device in a context")
def test_contexts_that_overlap_keep_their_own_devices(ur, objects):
    first, second = two_devices(objects)
    lists = {"both": [first, second], "reversed": [second, first], "second": [second], "first": [first]}

    contexts = {label: SharedContext(objects, devices) for label, devices in lists.items()}

    for label, shared in contexts.items():
        with variation(label):
            count, devices = ur.info(shared.context, "NUM_DEVICES"), ur.info(shared.context, "DEVICES")
            check.equal(count, len(shared.devices), "the context has another number of devices")
            check.equal(sorted(devices), sorted(shared.devices), "the context has other devices")
            for device in shared.devices:
                for flags in QUEUE_FLAGS:
                    queue = ur.urQueueCreate(shared.context, device, {"flags": flags})
                    check.equal(ur.info(queue, "DEVICE"), device, "a queue names another device")
                    check.equal(ur.info(queue, "CONTEXT"), shared.context, "a queue names another context")
                round_trip(Objects(ur, device, shared.context))


@checks("urQueueCreate", says="for a device in a context")
def test_queue_is_on_the_device_that_the_driver_sees(ur, native, objects):
    pair = Pair(objects)

    for label, side in pair.named_sides():
        with variation(label):
            seen = native.fact(ur, "urQueueGetInfo", "DEVICE", {"hQueue": side.queue})
            if seen is None:
                skip("the suite has no oracle for a queue's device on this backend")
            check.equal(
                seen, ur.urDeviceGetNativeHandle(side.device), "the native queue is on another device"
            )


@validation
@checks("urQueueCreate", returns="INVALID_DEVICE")
def test_queue_on_a_device_outside_its_context_should_be_refused(ur, objects):
    """The header lists the code and gives no condition for it."""
    inside, outside = two_devices(objects)
    context, queue = ur.urContextCreate(phDevices=[inside]), ur.poisoned("ur_queue_handle_t")

    with raises("INVALID_DEVICE", should=True) as raised:
        ur.urQueueCreate(context, outside, phQueue=queue)

    if raised.code != "SUCCESS":
        check(not queue.written or not queue.value, "a failed creation left a handle")
    round_trip(Objects(ur, inside, context))

"""What a context of two devices, and the objects in it, say of their devices."""

from conformance.multi_device.pair import Pair, Team, two_devices
from conformance.queries.scene import Scene
from conformance.shapes.kinds import round_trip
from fixtures import check, checks, skip, variation

QUEUE_FLAGS = [0, "PROFILING_ENABLE", "OUT_OF_ORDER_EXEC_MODE_ENABLE"]


@checks("urContextGetInfo", enumerator="DEVICES")
@checks("urContextGetInfo", enumerator="NUM_DEVICES")
@checks("urQueueGetInfo", enumerator="DEVICE")
@checks("urQueueCreate", says="for a device in a context")
def test_contexts_that_overlap_keep_their_own_devices(request, ur):
    scene = Scene(request)
    first, second = two_devices(scene)
    lists = {"both": [first, second], "reversed": [second, first], "second": [second], "first": [first]}

    teams = {label: Team(scene, devices) for label, devices in lists.items()}

    for label, team in teams.items():
        with variation(label):
            count, devices = ur.info(team.context, "NUM_DEVICES"), ur.info(team.context, "DEVICES")
            check.equal(count, len(team.devices), "the context has another number of devices")
            check.equal(sorted(devices), sorted(team.devices), "the context has other devices")
            for device in team.devices:
                for flags in QUEUE_FLAGS:
                    queue = ur.urQueueCreate(team.context, device, {"flags": flags})
                    check.equal(ur.info(queue, "DEVICE"), device, "a queue names another device")
                    check.equal(ur.info(queue, "CONTEXT"), team.context, "a queue names another context")
                round_trip(scene, team.context, device)


@checks("urQueueCreate", says="for a device in a context")
def test_queue_is_on_the_device_that_the_driver_sees(request, ur, native):
    pair = Pair(request)

    for label, side in pair.named_sides():
        with variation(label):
            seen = native.fact(ur, "urQueueGetInfo", "DEVICE", {"hQueue": side.queue})
            if seen is None:
                skip("the suite has no oracle for a queue's device on this backend")
            check.equal(
                seen, ur.urDeviceGetNativeHandle(side.device), "the native queue is on another device"
            )

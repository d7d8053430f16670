"""urContextCreate, and what a context says of itself."""

import pytest

from conformance.support.devices import other_devices
from conformance.support.kinds import SIZE, round_trip
from conformance.support.objects import Objects
from fixtures import check, checks, needs, pattern, raises, skip, supports, unsupported, validation
from fixtures.peers import peers


@checks("urContextCreate", says=["pointer to context creation properties", "returned context is a reference"])
def test_each_call_gives_a_context_of_its_own(ur, device):
    contexts = [
        ur.urContextCreate(phDevices=[device], pProperties=each) for each in (None, {"flags": 0}, None)
    ]

    check.equal(len(set(contexts)), len(contexts), "two contexts have one handle")
    check.equal([ur.info(each, "REFERENCE_COUNT") for each in contexts], [1, 1, 1], "a new count is not 1")
    ur.urContextRelease(contexts.pop(0))
    for context in contexts:
        round_trip(Objects(ur, device, context))


@checks("urContextCreate", says="the number of devices given in phDevices")
def test_devices_beyond_the_count_are_left_out(ur, platform, device):
    others = peers(ur, platform)

    context = ur.urContextCreate(1, [device, *others, device])

    check.equal(ur.info(context, "NUM_DEVICES"), 1, "the context has another number of devices")
    check.equal(ur.info(context, "DEVICES"), [device], "the context has other devices")


@checks(
    "urContextCreate", says=["All devices should be from the same platform", "array of handle of devices"]
)
@checks("urContextCreate", says="resource sharing between all the devices")
@checks("urContextGetInfo", enumerator="DEVICES")
@pytest.mark.parametrize("members", ["devices", "sub_devices"])
def test_context_serves_each_of_its_devices(ur, objects, members):
    if members == "devices":
        devices = [objects.device, *other_devices(ur, objects.platform, 2)]
    else:
        devices = objects.sub_devices()[:3]
    context = ur.urContextCreate(phDevices=devices)

    check.equal(ur.info(context, "NUM_DEVICES"), len(devices), "the context has another number of devices")
    check.equal(sorted(ur.info(context, "DEVICES")), sorted(devices), "the context has other devices")
    shared = ur.urMemBufferCreate(context, "READ_WRITE", SIZE)
    for seed, device in enumerate(devices):
        queue = ur.urQueueCreate(context, device)
        check.equal(ur.info(queue, "DEVICE"), device, "a queue names another device")
        round_trip(Objects(ur, device, context), queue, shared, seed)


@checks("urContextCreate", says="resources do not cross context boundaries")
def test_objects_stay_with_their_context(ur, device):
    contexts = [ur.urContextCreate(phDevices=[device]) for _ in range(3)]

    made = [
        (ur.urQueueCreate(each, device), ur.urMemBufferCreate(each, "READ_WRITE", 64)) for each in contexts
    ]

    for context, handles in zip(contexts, made, strict=True):
        for handle in handles:
            check.equal(ur.info(handle, "CONTEXT"), context, "an object names another context")


def needs_claim(ur, context, query):
    needs("USM_DEVICE_SUPPORT")
    if not ur.info(context, query):
        unsupported(query, f"the context does not claim {query}")


@checks("urContextGetInfo", enumerator="USM_MEMCPY2D_SUPPORT")
def test_claimed_2d_copy_works(ur, context, queue, memory):
    needs_claim(ur, context, "USM_MEMCPY2D_SUPPORT")
    source, target = memory.usm("device", pattern(64)), memory.usm("device", 64)

    code = ur.result("urEnqueueUSMMemcpy2D", queue, True, target, 16, source, 16, 16, 4)

    assert code == "SUCCESS", f"the context claims 2D copies, and one gives {code}"
    target.expect(pattern(64))


@checks("urContextGetInfo", enumerator="USM_FILL2D_SUPPORT")
def test_claimed_2d_fill_works(ur, context, queue, memory):
    needs_claim(ur, context, "USM_FILL2D_SUPPORT")
    target = memory.usm("device", 64)

    code = ur.result("urEnqueueUSMFill2D", queue, target, 16, 1, b"x", 16, 4)

    assert code == "SUCCESS", f"the context claims 2D fills, and one gives {code}"
    ur.urQueueFinish(queue)
    target.expect(b"x" * 64)


@validation
@checks("urContextCreate", returns="INVALID_NULL_HANDLE", says="are not valid handles")
def test_null_device_is_refused(ur):
    if "INVALID_NULL_HANDLE" not in ur.spec.functions["urContextCreate"].codes:
        skip("this release leaves a null device undefined")
    with raises("INVALID_NULL_HANDLE"):
        ur.urContextCreate(phDevices=[None])


def family(ur, objects, members):
    device, parts = objects.device, objects.sub_devices()
    if members == "part_and_its_parts":
        return [parts[0], *Objects(ur, parts[0]).sub_devices()[:2]]
    if members == "part_and_another_device":
        return [parts[0], *other_devices(ur, objects.platform, 1)]
    return {"parent_first": [device, *parts[:2]], "parent_last": [parts[-1], device]}[members]


@checks(
    "urContextCreate", says=["All devices should be from the same platform", "array of handle of devices"]
)
@pytest.mark.parametrize(
    "members", ["parent_first", "parent_last", "part_and_its_parts", "part_and_another_device"]
)
def test_context_may_mix_devices_and_their_parts(ur, objects, members):
    devices = family(ur, objects, members)

    context = ur.urContextCreate(phDevices=devices)

    check.equal(sorted(ur.info(context, "DEVICES")), sorted(devices), "the context has other devices")
    for seed, device in enumerate(devices):
        own = Objects(ur, device, context)
        round_trip(own, seed=seed)
        if supports("USM_DEVICE_SUPPORT"):
            own.memory.usm("device", pattern(SIZE, seed)).expect(pattern(SIZE, seed))

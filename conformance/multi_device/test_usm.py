"""USM in a context of two devices: whose it is, who may use it, and peer access."""

import numpy as np
import pytest

from conformance.support.pair import Pair
from conformance.support.transfers import Style
from fixtures import LAUNCH, OUT, check, checks, needs, pattern, skip, unsupported, variation
from fixtures.memory import USM_KINDS

WORDS = 257
SIZE = 4 * WORDS


def scaled(data, *addends):
    words = data.view(np.uint32)
    for addend in addends:
        words = words * np.uint32(3) + np.uint32(addend)
    return words


def scale(ur, side, memory, addend, **waits):
    arguments = [memory, np.uint32(3), np.uint32(addend)]
    event = ur.launch(side.queue, side.kernel("basic.scale_add"), WORDS, arguments, **waits, phEvent=OUT)
    ur.urQueueFlush(side.queue)
    return event


def needs_on_both(pair, query):
    if not all("ACCESS" in pair.ur.info(device, query) for device in pair.devices):
        unsupported(query, f"one of the devices does not claim {query}")


def each_kind(*kinds):
    return [pytest.param(kind, marks=checks(USM_KINDS[kind][0], says="hDevice: [in]")) for kind in kinds]


@checks("urUSMGetMemAllocInfo", enumerator="DEVICE")
@pytest.mark.parametrize("kind", each_kind("device", "shared"))
def test_allocation_names_its_own_device(ur, native, objects, kind):
    pair = Pair(objects)
    needs_on_both(pair, USM_KINDS[kind][1])

    made = [(label, side, side.memory.usm(kind, SIZE)) for label, side in pair.named_sides() * 2]

    for label, side, usm in made:
        with variation(label):
            for address in (usm.base, usm + 5):
                owner = ur.query("urUSMGetMemAllocInfo", "DEVICE", pair.context, address)
                check.equal(owner, side.device, "an allocation names another device")
            told = ur.query("urUSMGetMemAllocInfo", "TYPE", pair.context, usm.base)
            check.equal(told, kind.upper(), "an allocation has another type")
            seen = native.fact(
                ur, "urUSMGetMemAllocInfo", "DEVICE", {"hContext": pair.context, "pMem": usm.base}
            )
            if seen is not None:
                own = ur.urDeviceGetNativeHandle(side.device)
                check.equal(seen, own, "the driver has the allocation on another device")


@checks(LAUNCH)
@pytest.mark.parametrize("kind", each_kind("device", "shared"))
def test_each_device_computes_in_its_own_memory(ur, objects, kind):
    pair = Pair(objects)
    needs_on_both(pair, USM_KINDS[kind][1])
    own = [side.memory.usm(kind, pattern(SIZE, seed)) for seed, side in enumerate(pair.sides)]

    events = [scale(ur, side, own[seed], seed) for seed, side in enumerate(pair.sides)]

    ur.urEventWait(phEventWaitList=events)
    for seed, (label, _) in enumerate(pair.named_sides()):
        with variation(label):
            own[seed].expect(scaled(pattern(SIZE, seed), seed))


@checks(LAUNCH)
@pytest.mark.parametrize(
    ("kind", "query"),
    [
        pytest.param(kind, query, id=kind, marks=checks("urDeviceGetInfo", enumerator=query))
        for kind, query in (("host", "USM_HOST_SUPPORT"), ("shared", "USM_CROSS_SHARED_SUPPORT"))
    ],
)
def test_devices_take_turns_on_one_allocation(ur, objects, kind, query):
    pair = Pair(objects)
    needs_on_both(pair, query)

    for label, owner, guest in pair.directions():
        with variation(label):
            usm = owner.memory.usm(kind, pattern(SIZE))

            event = scale(ur, guest, usm, 1)
            event = scale(ur, owner, usm, 2, phEventWaitList=[event])
            event = scale(ur, guest, usm, 3, phEventWaitList=[event])

            ur.urEventWait(phEventWaitList=[event])
            usm.expect(scaled(pattern(SIZE), 1, 2, 3))


@checks("urEnqueueUSMMemcpy", says="phEventWaitList: [in]")
def test_copy_between_devices_by_way_of_the_host(ur, objects):
    pair = Pair(objects)

    for label, one, other in pair.directions():
        with variation(label):
            source, target = one.memory.usm("device", pattern(SIZE)), other.memory.usm("device", SIZE)
            staging, held = one.memory.usm("host", pattern(SIZE, seed=2)), one.hold()

            out = ur.urEnqueueUSMMemcpy(
                one.queue, False, staging, source, SIZE, phEventWaitList=[held], phEvent=OUT
            )
            ur.urEnqueueUSMMemcpy(other.queue, False, target, staging, SIZE, phEventWaitList=[out])

            held.settle(one.queue, other.queue)
            held.let_go()
            ur.urQueueFinish(other.queue)
            target.expect(pattern(SIZE), "the copy did not wait for the other device")


@checks("urEnqueueUSMMemcpy")
def test_copy_straight_between_devices(ur, objects):
    """The queue may be that of either device. The header sets no condition on where the memory is."""
    pair = Pair(objects)
    needs_on_both(pair, "USM_DEVICE_SUPPORT")

    for label, one, other in pair.directions():
        for whose, queue in {"source's": one.queue, "target's": other.queue}.items():
            with variation(f"{label}, on the {whose} queue"):
                source, target = one.memory.usm("device", pattern(SIZE)), other.memory.usm("device", SIZE)
                ur.urEnqueueUSMMemcpy(queue, True, target, source, SIZE)
                target.expect(pattern(SIZE))


@checks("urEnqueueUSMMemcpy", says=["phEventWaitList: [in]", "phEvent: [out]"])
@pytest.mark.parametrize("blocking", [True, False], ids=["blocking", "non_blocking"])
def test_copy_straight_between_devices_in_each_style(ur, objects, blocking):
    """A kernel of the source's device writes the source, and only the wait list puts the copy behind it."""
    pair = Pair(objects)
    needs_on_both(pair, "USM_DEVICE_SUPPORT")
    one, other = pair.sides

    for whose, side in {"source's": one, "target's": other}.items():
        for style in (Style(blocking, event=True), Style(blocking, event=False)):
            with variation(f"on the {whose} queue, {style}"):
                source, target = one.memory.usm("device", pattern(SIZE)), other.memory.usm("device", SIZE)
                queue, waits = side.new_queue(), {"phEventWaitList": [scale(ur, one, source, 1)]}

                event = ur.urEnqueueUSMMemcpy(
                    queue, pDst=target, pSrc=source, size=SIZE, **waits, **style.arguments("blocking")
                )

                style.wait(ur, queue, event)
                target.expect(scaled(pattern(SIZE), 1))


@checks("urUSMContextMemcpyExp", says="Context associated with the device(s) that own the allocations")
def test_context_copies_between_its_devices(ur, objects):
    needs("USM_CONTEXT_MEMCPY_SUPPORT_EXP")
    pair = Pair(objects)

    for label, one, other in pair.directions():
        with variation(label):
            source, target = one.memory.usm("device", pattern(SIZE)), other.memory.usm("device", SIZE)

            ur.urUSMContextMemcpyExp(pair.context, target, source, SIZE)

            target.expect(pattern(SIZE))


def linked_peers(objects):
    needs("USM_P2P_SUPPORT_EXP")
    pair = Pair(objects)
    if not pair.ur.query("urUsmP2PPeerAccessGetInfoExp", "UR_PEER_ACCESS_SUPPORT", *pair.devices):
        skip("needs two devices with a link between them")
    return pair


@checks("urUsmP2PEnablePeerAccessExp", says=["to access and write device memory", "guaranteed to be allowed"])
@checks("urUsmP2PDisablePeerAccessExp", says="provided that a P2P link between the two devices was enabled")
@checks("urUsmP2PPeerAccessGetInfoExp", says="Queries the peer access capabilities")
def test_peer_computes_in_the_other_device_s_memory(ur, objects):
    """Using a peer's memory while access is off is undefined, so only the owner looks then."""
    pair = linked_peers(objects)
    guest, owner = pair.sides
    older = owner.memory.usm("device", pattern(SIZE))

    for label, addends in (("enabled", [1]), ("enabled again", [1, 2])):
        with variation(label):
            ur.urUsmP2PEnablePeerAccessExp(guest.device, owner.device)
            try:
                newer = owner.memory.usm("device", SIZE)
                scale(ur, guest, older, addends[-1])
                ur.urEnqueueUSMMemcpy(guest.queue, False, newer, older, SIZE)
                ur.urQueueFinish(guest.queue)
            finally:
                ur.urUsmP2PDisablePeerAccessExp(guest.device, owner.device)

            older.expect(scaled(pattern(SIZE), *addends), "a peer's kernel gave wrong results")
            newer.expect(scaled(pattern(SIZE), *addends), "a peer's copy gave wrong bytes")

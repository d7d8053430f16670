"""Objects that the native API made work in UR, which releases them only if it was given them."""

import time

import pytest

from conformance.lifetime.references import eventually, function_of, native_of, release
from conformance.queries.scene import Scene
from conformance.shapes.kinds import KINDS
from conformance.shapes.test_native_round_trip import TRIPS, wrapper
from fixtures import check, checks, needs, skip

OWNERSHIP = {
    "default": None,
    "unowned": {"isNativeHandleOwned": False},
    "owned": {"isNativeHandleOwned": True},
}
RULE = "PROG, Native Handle Ownership: a wrapper releases its native object if it owns it, and by default not"

pytestmark = [
    pytest.mark.parametrize("ownership", OWNERSHIP),
    pytest.mark.parametrize("kind", [pytest.param(k, marks=checks(wrapper(k), prose=RULE)) for k in TRIPS]),
]


class Borrowed:
    """A native object, and the means to wrap it and to count its references."""

    def __init__(self, scene, kind, ownership):
        self._ur, self._kind, self._properties = scene.ur, kind, OWNERSHIP[ownership]
        if kind in ("image", "sampler"):
            needs("IMAGE_SUPPORT")
        if kind == "sub_device":
            scene.halves()
        self._arguments = TRIPS[kind][1](scene)
        objects = scene.native.objects(scene.ur, scene.context, scene.device)
        program = self._arguments.get("hProgram")
        self.foreign = objects.make(kind, native_of(scene.ur, program, scene.device) if program else 0)
        self.count = objects.counter(f"ur_{KINDS[kind][0]}_handle_t", self.foreign.address)

    def wrap(self):
        ur, address = self._ur, self.foreign.address
        handle = ur.call(wrapper(self._kind), address, **self._arguments, pProperties=self._properties)
        if self._properties == OWNERSHIP["owned"]:
            self.foreign.give_away()
        return handle


def settled(count):
    """The driver may still be letting go of an event that has just completed."""
    seen = [count()]
    while seen[-3:] != [seen[-1]] * 3:
        time.sleep(0.001)
        seen.append(count())
    return seen[-1]


def test_wrapper_takes_the_references_that_it_should(request, ur, kind, ownership):
    borrowed = Borrowed(Scene(request), kind, ownership)
    count = borrowed.count or skip("the native API has no reference count for it")
    start, owned = settled(count), ownership == "owned"

    handle = borrowed.wrap()
    if owned:
        check(count() > start, "an owning wrapper has released its native object already", count() - start)
    else:
        check.equal(
            count() - start, 0, "a wrapper that does not own its native object retains or releases it"
        )
    wrapped = count()
    ur.call(function_of(handle.ctype, "Retain"), handle)
    release(ur, handle)
    check.equal(count() - wrapped, 0, "a release that is not the last changes the native count")
    release(ur, handle)

    eventually(lambda: count() <= start)
    check(count() <= start, "the last release keeps a native reference", count() - start)
    check(count() >= start, "the last release takes a native reference that is not its own", count() - start)


def test_wrapper_does_real_work(request, ur, device, kind, ownership):
    scene = Scene(request)
    borrowed = Borrowed(scene, kind, ownership)
    handle = borrowed.wrap()
    if kind == "sub_device":
        ur.defer(release, ur, handle)

    check.equal(
        native_of(ur, handle, device), borrowed.foreign.address, "the wrapper has another native handle"
    )
    if "CONTEXT" in TRIPS[kind][2].split():
        check.equal(ur.info(handle, "CONTEXT"), scene.context, "the wrapper has another context")
    KINDS[kind][2](scene, handle)

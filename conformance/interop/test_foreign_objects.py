"""Objects that the native API made work in UR, which releases them only if it was given them."""

import pytest

from conformance.support.handles import function_of, native_of, release
from conformance.support.kinds import KINDS, WRAPPERS
from conformance.support.waiting import eventually, settled
from fixtures import check, checks, needs, skip, unclear

OWNERSHIP = {
    "default": None,
    "unowned": {"isNativeHandleOwned": False},
    "owned": {"isNativeHandleOwned": True},
}
RULE = "PROG, Native Handle Ownership: a wrapper releases its native object if it owns it, and by default not"

pytestmark = [
    pytest.mark.parametrize("ownership", OWNERSHIP),
    pytest.mark.parametrize(
        "kind", [pytest.param(k, marks=checks(w.function, prose=RULE)) for k, w in WRAPPERS.items()]
    ),
]


class Borrowed:
    """A native object, and the means to wrap it and to count its references."""

    def __init__(self, objects, kind, ownership):
        self._ur, self._kind, self._properties = objects.ur, kind, OWNERSHIP[ownership]
        if kind in ("image", "sampler"):
            needs("IMAGE_SUPPORT")
        if kind == "sub_device":
            objects.halves()
        self._arguments = WRAPPERS[kind].arguments(objects)
        natives = objects.natives
        program = self._arguments.get("hProgram")
        self.foreign = natives.make(kind, native_of(objects.ur, program, objects.device) if program else 0)
        self.count = natives.counter(KINDS[kind].ctype, self.foreign.address)

    def wrap(self):
        ur, address = self._ur, self.foreign.address
        handle = ur.call(
            WRAPPERS[self._kind].function, address, **self._arguments, pProperties=self._properties
        )
        if self._properties == OWNERSHIP["owned"]:
            self.foreign.give_away()
        return handle


@unclear(
    "Upstream wants a sub-device's wrapper to keep it alive, and its text has not followed.",
    "a wrapper that does not own its native object retains or releases it",
    cases="*-sub_device",
)
def test_wrapper_takes_the_references_that_it_should(ur, objects, kind, ownership):
    borrowed = Borrowed(objects, kind, ownership)
    count = borrowed.count or skip("the native API has no reference count for it")
    # The driver may still be letting go of an event that has just completed.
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


def test_wrapper_does_real_work(ur, device, objects, kind, ownership):
    borrowed = Borrowed(objects, kind, ownership)
    handle = borrowed.wrap()
    if kind == "sub_device":
        ur.defer(release, ur, handle)

    check.equal(
        native_of(ur, handle, device), borrowed.foreign.address, "the wrapper has another native handle"
    )
    if "CONTEXT" in KINDS[kind].shared_queries.split():
        check.equal(ur.info(handle, "CONTEXT"), objects.context, "the wrapper has another context")
    KINDS[kind].use(objects, handle)

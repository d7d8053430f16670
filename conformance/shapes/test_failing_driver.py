"""The life of each kind of object, when the driver runs out of memory. See docs/derived-tests.md."""

import pytest

from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from conformance.support.handles import native_of, release
from conformance.support.kinds import KINDS, WRAPPERS, Creation
from conformance.support.operands import BUFFER_KINDS, content
from fixtures import checks, struct
from fixtures.memory import USM_KINDS

__test__ = DRIVER_CAN_FAIL

#: By kind, the function that makes it.
CREATORS = {
    **{name: kind.make.function for name, kind in KINDS.items() if isinstance(kind.make, Creation)},
    "sub_device": "urDevicePartition",
    "buffer": "urMemBufferCreate",
    "pool": "urUSMPoolCreate",
    "program": "urProgramCreateWithBinary",
}
#: By kind of operand, the functions that make and free it.
ALLOCATORS = {
    **dict.fromkeys(BUFFER_KINDS, ("urMemBufferCreate", "urMemRelease")),
    "sub_buffer": ("urMemBufferPartition", "urMemRelease"),
    **{kind: (function, "urUSMFree") for kind, (function, _) in USM_KINDS.items()},
}


def each(functions):
    return [pytest.param(kind, marks=checks(function, prose=RULE)) for kind, function in functions.items()]


def create(ur, kind):
    objects = TrialObjects(ur)

    with ur.failing(CREATORS[kind]):
        handle = KINDS[kind].make(objects)

    KINDS[kind].use(objects, handle)


@pytest.mark.parametrize("kind", each(CREATORS))
def test_create(fresh, kind):
    fail_in_turn(fresh, create, kind)


def wrap(ur, kind):
    objects = TrialObjects(ur)
    handle, note = KINDS[kind].make(objects), objects.memory.host(bytes(64))
    described = {"pDesc": {"pNativeData": note}} if kind == "queue" else {}
    properties = {"pNext": struct("ur_queue_native_desc_t", pNativeData=note)} if described else None

    with ur.failing(KINDS[kind].function("GetNativeHandle"), WRAPPERS[kind].function):
        native = native_of(ur, handle, objects.device, **described)
        wrapped = WRAPPERS[kind](objects, native, pProperties=properties)

    KINDS[kind].use(objects, wrapped)


@pytest.mark.parametrize("kind", each({kind: wrapper.function for kind, wrapper in WRAPPERS.items()}))
def test_wrap(fresh, kind):
    fail_in_turn(fresh, wrap, kind)


def retain_and_release(ur, kind):
    """A context goes last, with all that its use has left in its caches."""
    objects = TrialObjects(ur)
    handle = KINDS[kind].make(objects)

    with ur.failing():
        ur.call(KINDS[kind].function("Retain"), handle)
        release(ur, handle)
    KINDS[kind].use(objects, handle)
    with ur.failing(KINDS[kind].function("Release")):
        ur.release_all(_pass_on)


def _pass_on(error):
    raise error


@pytest.mark.parametrize("kind", each({name: kind.function("Release") for name, kind in KINDS.items()}))
def test_retain_and_release(fresh, kind):
    fail_in_turn(fresh, retain_and_release, kind)


def allocate_and_free(ur, kind):
    """An adapter may allocate at the first use. USM is larger than what pools keep from the driver."""
    objects = TrialObjects(ur)
    objects.memory.buffer(4).read()
    data = content(5 << 20 if kind in USM_KINDS else 4096)

    with ur.failing():
        objects.operand(kind, data).expect(data, "the memory does not keep its data")
    with ur.failing(ALLOCATORS[kind][1]):
        ur.release_all(_pass_on)


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=checks(*both, prose=RULE)) for kind, both in ALLOCATORS.items()]
)
def test_allocate_and_free(fresh, kind):
    fail_in_turn(fresh, allocate_and_free, kind)

"""An object's native handle, wrapped without ownership, is the same object under another handle."""

import pytest

from conformance.support.handles import native_of
from conformance.support.kinds import KINDS, SIZE, WRAPPERS
from conformance.support.references import native_counter, natives_if_any
from fixtures import check, checks, current_spec, pattern, struct, variation


def claims(function):
    """All that the header says of it, but for threads, null handles and advice."""
    if function not in current_spec().functions:
        return [checks(function)]
    about = current_spec().functions[function]
    quoted = [text for text in about.details if text.startswith(("Retrieved", "Creates"))]
    quoted += [each.doc for each in about.parameters]
    quoted += [each.text for each in about.conditions if each.code == "UNSUPPORTED_FEATURE"]
    return [checks(function), checks(function, says=quoted)]


def native_handle(objects, kind, handle, note=None):
    described = {"pDesc": {"pNativeData": note or objects.memory.host(bytes(64))}} if kind == "queue" else {}
    return native_of(objects.ur, handle, objects.device, **described)


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=claims(KINDS[kind].function("GetNativeHandle"))) for kind in WRAPPERS]
)
def test_native_handle_is_stable_and_lent(ur, objects, kind):
    handle = KINDS[kind].make(objects)
    before = ur.info(handle, "REFERENCE_COUNT")

    first = native_handle(objects, kind, handle)

    check(first, "the native handle is null")
    check(ur.info(handle, "REFERENCE_COUNT") <= before, "getting the native handle adds a reference")
    count = native_counter(natives_if_any(objects), handle) or (lambda: 0)
    # The counter takes native references, which some adapters count as UR's too.
    natively, before = count(), ur.info(handle, "REFERENCE_COUNT")
    for _ in range(4):
        check.equal(native_handle(objects, kind, handle), first, "a second call gives another native handle")
    check(count() <= natively, "getting the native handle retains the native object")
    check(ur.info(handle, "REFERENCE_COUNT") <= before, "getting the native handle adds a reference")
    KINDS[kind].use(objects, handle)


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=claims(wrap.function)) for kind, wrap in WRAPPERS.items()]
)
def test_wrapper_is_the_same_object(ur, objects, kind):
    handle = KINDS[kind].make(objects)
    note = objects.memory.host(bytes(64))
    native = native_handle(objects, kind, handle, note)
    ways = {"no properties": None, "not owned": {"isNativeHandleOwned": False}}
    if kind == "queue":  # an adapter may leave a note on what the handle is, and need it back
        ways = {"not owned": {"pNext": struct("ur_queue_native_desc_t", pNativeData=note)}}

    for label, properties in ways.items():
        with variation(label):
            wrapped = WRAPPERS[kind](objects, native, pProperties=properties)

            check.equal(
                native_handle(objects, kind, wrapped), native, "the wrapper has another native handle"
            )
            check(ur.info(wrapped, "REFERENCE_COUNT") >= 1, "the wrapper has no reference")
            for query in KINDS[kind].shared_queries.split():
                check.equal(
                    ur.info(wrapped, query), ur.info(handle, query), f"the wrapper has another {query}"
                )
            KINDS[kind].use(objects, wrapped)
    KINDS[kind].use(objects, handle)


@checks("urMemBufferCreateWithNativeHandle", says="Create runtime buffer memory object")
def test_wrapped_buffer_has_the_same_bytes(ur, context, device, memory):
    buffer = memory.buffer(pattern(SIZE))
    native = native_of(ur, buffer, device)
    wrapped = memory.wrap(ur.urMemBufferCreateWithNativeHandle(native, context), SIZE)

    check(ur.info(wrapped, "SIZE") >= SIZE, "the wrapper is smaller")
    wrapped.expect(pattern(SIZE), "the wrapper holds other bytes")
    wrapped.write(pattern(SIZE, seed=2))
    buffer.expect(pattern(SIZE, seed=2), "a write through the wrapper does not reach the buffer")


@checks("urDeviceGetNativeHandle")
@checks("urDeviceCreateWithNativeHandle", says=["always return the same handle", "is a root-level device"])
def test_root_device_comes_back_as_itself(ur, adapter, objects):
    devices = objects.devices()
    natives = [ur.urDeviceGetNativeHandle(each) for each in devices]

    check.equal(len(set(natives)), len(devices), "two devices have one native handle")
    for properties in (None, {"isNativeHandleOwned": False}):
        wrapped = [ur.urDeviceCreateWithNativeHandle(each, adapter, properties) for each in natives]
        check.equal(wrapped, devices, "a root device comes back under another handle")


@checks("urDeviceCreateWithNativeHandle", says="always return the same handle")
def test_sub_device_always_comes_back_under_one_handle(ur, adapter, objects):
    natives = [ur.urDeviceGetNativeHandle(each) for each in objects.sub_devices()]

    first, second = ([ur.urDeviceCreateWithNativeHandle(each, adapter) for each in natives] for _ in range(2))

    check.equal(second, first, "one native sub-device gives two handles")
    check.equal(len(set(first)), len(natives), "two native sub-devices give one handle")


@checks("urCommandBufferGetNativeHandleExp", says="Retrieved native handle can be used")
def test_command_buffers_have_native_handles_of_their_own(ur, objects):
    buffers = [objects.command_buffer(), objects.command_buffer()]

    first, second = ([ur.urCommandBufferGetNativeHandleExp(each) for each in buffers] for _ in range(2))

    check(all(first) and first[0] != first[1], "a native handle is null, or shared", first)
    check.equal(second, first, "a second call gives another native handle")

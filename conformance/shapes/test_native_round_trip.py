"""An object's native handle, wrapped without ownership, is the same object under another handle."""

import pytest

from conformance.lifetime.references import native_counter, objects_if_any
from conformance.queries.scene import RGBA8, SMALL_IMAGE, Scene, declared
from conformance.shapes.kinds import KINDS, SIZE
from fixtures import check, checks, current_spec, pattern, struct, variation

#: By kind: the stem of its two functions, the wrapping one's other arguments, and the queries that agree.
TRIPS = {
    "sub_device": (
        "Device",
        lambda s: {"hAdapter": s.adapter},
        "NAME MAX_COMPUTE_UNITS PARENT_DEVICE PLATFORM",
    ),
    "context": ("Context", lambda s: {"hAdapter": s.adapter, "phDevices": [s.device]}, "NUM_DEVICES DEVICES"),
    "queue": ("Queue", lambda s: {"hContext": s.context, "hDevice": s.device}, "CONTEXT DEVICE"),
    "buffer": ("MemBuffer", lambda s: {"hContext": s.context}, "CONTEXT"),
    "image": (
        "MemImage",
        lambda s: {"hContext": s.context, "pImageFormat": RGBA8, "pImageDesc": {**SMALL_IMAGE, "depth": 1}},
        "CONTEXT SIZE",
    ),
    "sampler": ("Sampler", lambda s: {"hContext": s.context}, "CONTEXT NORMALIZED_COORDS FILTER_MODE"),
    "program": ("Program", lambda s: {"hContext": s.context}, "CONTEXT NUM_DEVICES DEVICES"),
    "kernel": (
        "Kernel",
        lambda s: {"hContext": s.context, "hProgram": s.kernels.program("basic")},
        "CONTEXT PROGRAM FUNCTION_NAME NUM_ARGS",
    ),
    "event": ("Event", lambda s: {"hContext": s.context}, "CONTEXT COMMAND_EXECUTION_STATUS"),
}


def getter(kind):
    return f"ur{KINDS[kind][0].title()}GetNativeHandle"


def wrapper(kind):
    return f"ur{TRIPS[kind][0]}CreateWithNativeHandle"


def claims(function):
    """All that the header says of it, but for threads, null handles and advice."""
    if function not in current_spec().functions:
        return [checks(function)]
    about = current_spec().functions[function]
    quoted = [text for text in about.details if text.startswith(("Retrieved", "Creates"))]
    quoted += [each.doc for each in about.parameters]
    quoted += [each.text for each in about.conditions if each.code == "UNSUPPORTED_FEATURE"]
    return [checks(function), checks(function, says=quoted)]


def extras(scene, kind, note):
    if kind == "queue":
        return {"pDesc": {"pNativeData": note or scene.memory.host(bytes(64))}}
    return {"hDevice": scene.device} if KINDS[kind][0] == "mem" else {}


def native_of(scene, kind, handle, note=None):
    return scene.ur.call(getter(kind), handle, **declared(getter(kind), **extras(scene, kind, note)))


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=claims(getter(kind))) for kind in TRIPS])
def test_native_handle_is_stable_and_lent(request, ur, native, context, device, kind):
    scene, (_, make, use) = Scene(request), KINDS[kind]
    handle = make(scene)
    before = ur.info(handle, "REFERENCE_COUNT")

    first = native_of(scene, kind, handle)

    check(first, "the native handle is null")
    check(ur.info(handle, "REFERENCE_COUNT") <= before, "getting the native handle adds a reference")
    count = native_counter(objects_if_any(native, ur, context, device), handle) or (lambda: 0)
    # The counter takes native references, which some adapters count as UR's too.
    natively, before = count(), ur.info(handle, "REFERENCE_COUNT")
    for _ in range(4):
        check.equal(native_of(scene, kind, handle), first, "a second call gives another native handle")
    check(count() <= natively, "getting the native handle retains the native object")
    check(ur.info(handle, "REFERENCE_COUNT") <= before, "getting the native handle adds a reference")
    use(scene, handle)


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=claims(wrapper(kind))) for kind in TRIPS])
def test_wrapper_is_the_same_object(request, ur, kind):
    scene, (_, make, use), (_, arguments, queries) = Scene(request), KINDS[kind], TRIPS[kind]
    handle = make(scene)
    note = scene.memory.host(bytes(64))
    native = native_of(scene, kind, handle, note)
    ways = {"no properties": None, "not owned": {"isNativeHandleOwned": False}}
    if kind == "queue":  # an adapter may leave a note on what the handle is, and need it back
        ways = {"not owned": {"pNext": struct("ur_queue_native_desc_t", pNativeData=note)}}

    for label, properties in ways.items():
        with variation(label):
            wrapped = ur.call(wrapper(kind), native, **arguments(scene), pProperties=properties)

            check.equal(native_of(scene, kind, wrapped), native, "the wrapper has another native handle")
            check(ur.info(wrapped, "REFERENCE_COUNT") >= 1, "the wrapper has no reference")
            for query in queries.split():
                check.equal(
                    ur.info(wrapped, query), ur.info(handle, query), f"the wrapper has another {query}"
                )
            use(scene, wrapped)
    use(scene, handle)


@checks("urMemBufferCreateWithNativeHandle", says="Create runtime buffer memory object")
def test_wrapped_buffer_has_the_same_bytes(ur, context, device, memory):
    buffer = memory.buffer(pattern(SIZE))
    native = ur.urMemGetNativeHandle(buffer, **declared("urMemGetNativeHandle", hDevice=device))
    wrapped = memory.wrap(ur.urMemBufferCreateWithNativeHandle(native, context), SIZE)

    check(ur.info(wrapped, "SIZE") >= SIZE, "the wrapper is smaller")
    wrapped.expect(pattern(SIZE), "the wrapper holds other bytes")
    wrapped.write(pattern(SIZE, seed=2))
    buffer.expect(pattern(SIZE, seed=2), "a write through the wrapper does not reach the buffer")


@checks("urDeviceGetNativeHandle")
@checks("urDeviceCreateWithNativeHandle", says=["always return the same handle", "is a root-level device"])
def test_root_device_comes_back_as_itself(request, ur, adapter):
    devices = Scene(request).devices()
    natives = [ur.urDeviceGetNativeHandle(each) for each in devices]

    check.equal(len(set(natives)), len(devices), "two devices have one native handle")
    for properties in (None, {"isNativeHandleOwned": False}):
        wrapped = [ur.urDeviceCreateWithNativeHandle(each, adapter, properties) for each in natives]
        check.equal(wrapped, devices, "a root device comes back under another handle")


@checks("urDeviceCreateWithNativeHandle", says="always return the same handle")
def test_sub_device_always_comes_back_under_one_handle(request, ur, adapter):
    natives = [ur.urDeviceGetNativeHandle(each) for each in Scene(request).sub_devices()]

    first, second = ([ur.urDeviceCreateWithNativeHandle(each, adapter) for each in natives] for _ in range(2))

    check.equal(second, first, "one native sub-device gives two handles")
    check.equal(len(set(first)), len(natives), "two native sub-devices give one handle")


@checks("urCommandBufferGetNativeHandleExp", says="Retrieved native handle can be used")
def test_command_buffers_have_native_handles_of_their_own(request, ur):
    scene = Scene(request)
    buffers = [scene.command_buffer(), scene.command_buffer()]

    first, second = ([ur.urCommandBufferGetNativeHandleExp(each) for each in buffers] for _ in range(2))

    check(all(first) and first[0] != first[1], "a native handle is null, or shared", first)
    check.equal(second, first, "a second call gives another native handle")

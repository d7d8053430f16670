"""With several adapters at work in one process, every handle reaches the adapter that made it.

A handle that the loader cannot route usually crashes the call that it is given to.
"""

import threading

import pytest

from conformance.lifetime.references import function_of, native_of
from conformance.multi_device.neighbours import ROUTED, Neighbours, expect_routed
from conformance.order.bench import Bench
from conformance.order.commands import each_command
from conformance.program.steps import Steps, check_runs, each_form
from conformance.queries.scene import Scene, declared
from conformance.shapes.kinds import KINDS
from fixtures import OUT, check, checks, raises, variation
from urcts.runtime.discovery import list_devices
from urcts.runtime.queries import GET_INFO
from urcts.runtime.values import Handle

#: Nothing says how soon a callback follows its event. Only a wrong adapter uses this up.
PATIENCE = 5.0
#: A loader's configuration is no adapter's, and these others have no query that gives a handle.
UNLINKED = ("loader_config", "adapter", "command_buffer")


def each_kind(kinds, function):
    return [
        pytest.param(k, marks=checks(function(f"ur_{KINDS[k][0]}_handle_t"), prose=ROUTED)) for k in kinds
    ]


@checks("urAdapterGet", "urPlatformGet", "urDeviceGet", prose=ROUTED)
def test_discovery_keeps_adapters_apart(ur, adapter):
    neighbours = Neighbours(ur, adapter)
    owners = {}

    for each in [adapter, *neighbours.devices]:
        for platform in ur.fetch("urPlatformGet", hAdapter=each):
            neighbours.work()
            told = ur.info(platform, "BACKEND")
            check.equal(told, ur.info(each, "BACKEND"), "an adapter lists a platform of another backend")
            for device in list_devices(ur, platform):
                check.equal(ur.info(device, "PLATFORM"), platform, "a device names another platform")
                check.equal(owners.setdefault(device, each), each, "two adapters list one device")


@pytest.mark.parametrize("kind", each_kind([k for k in KINDS if k != "loader_config"], GET_INFO.get))
def test_new_handle_and_those_of_its_queries(request, ur, adapter, kind):
    neighbours, scene = Neighbours(ur, adapter), Scene(request)
    _, make, use = KINDS[kind]

    handle = make(scene)

    neighbours.work()
    ur.call(function_of(handle.ctype, "Retain"), handle)
    if kind not in UNLINKED:
        expect_routed(scene, neighbours, handle)
    neighbours.work()
    use(scene, handle)
    ur.call(GET_INFO[handle.ctype], handle, "REFERENCE_COUNT", 4, ur.poisoned("uint32_t"))


@pytest.mark.parametrize("command", each_command(lambda command: command.waits, prose=ROUTED))
def test_event_of_each_command(ur, adapter, context, queue, memory, kernels, command):
    neighbours = Neighbours(ur, adapter)
    job = command.prepare(Bench(memory, kernels))

    event = job.enqueue(queue, phEvent=OUT)

    neighbours.work()
    ur.urEventWait(phEventWaitList=[event])
    check.equal(ur.info(event, "CONTEXT"), context, "the event names another context")
    ur.urQueueFinish(queue)
    job.expect_done("the command had no effect")


@checks("urUSMGetMemAllocInfo", prose=ROUTED)
@pytest.mark.parametrize("query", ["DEVICE", "POOL"])
def test_handle_that_an_allocation_names(request, ur, adapter, context, memory, query):
    neighbours, scene = Neighbours(ur, adapter), Scene(request)
    usm = memory.usm("device", 64, pool=scene.pool() if query == "POOL" else None)
    neighbours.work()

    handle = ur.query("urUSMGetMemAllocInfo", query, context, usm.base)

    assert handle, "the query gives a null handle"
    expect_routed(scene, neighbours, handle)


def wrapping(ctype):
    return (
        "urMemBufferCreateWithNativeHandle"
        if "mem" in ctype
        else function_of(ctype, "CreateWithNativeHandle")
    )


@pytest.mark.parametrize("kind", each_kind(["context", "buffer", "event", "program"], wrapping))
def test_wrapper_of_a_native_handle(request, ur, adapter, context, device, kind):
    neighbours, scene = Neighbours(ur, adapter), Scene(request)
    original = KINDS[kind][1](scene)
    function, native = wrapping(original.ctype), native_of(ur, original, device)
    place = declared(function, hAdapter=adapter, hContext=context, phDevices=[device])
    neighbours.work()

    wrapper = ur.call(function, native, **place, pProperties={"isNativeHandleOwned": False})

    expect_routed(scene, neighbours, wrapper)


@each_form("Link", says="adapters may store a program in")
def test_program_of_a_link_that_fails_or_not(ur, adapter, context, device, queue, memory, kernels, form):
    neighbours, steps = Neighbours(ur, adapter), Steps(ur, context, device, form)
    caller, callee = kernels.compiled("link_caller"), kernels.compiled("link_callee")
    linked = steps.link([caller, callee])
    dummy = ur.poisoned("ur_program_handle_t")

    with raises("PROGRAM_LINK_FAILURE"):
        steps.link([caller], phProgram=dummy)

    neighbours.work()
    if dummy.written and dummy.value:
        with variation("the program of the failed link"):
            check(steps.ask(dummy.value, "LOG").strip(), "the log is empty")
            neighbours.work()
            ur.urProgramRelease(dummy.value)
    check_runs(ur, queue, memory, linked, "call_other_object")


@checks("urEventSetCallback", prose=ROUTED)
def test_event_that_a_callback_gets(request, ur, adapter):
    neighbours, scene = Neighbours(ur, adapter), Scene(request)
    event, given, called = scene.event(), [], threading.Event()
    complete = next(m for m in ur.spec.enums["ur_execution_info_t"].members if m.endswith("COMPLETE"))

    def note(handle, _status, _data):
        given.append(Handle(int(ur.ffi.cast("uintptr_t", handle)), event.ctype))
        called.set()

    ur.urEventSetCallback(event, complete, note)

    neighbours.work()
    assert called.wait(PATIENCE), "the callback was not called"
    assert given == [event], "a callback got another event"
    expect_routed(scene, neighbours, given[0])

"""With several adapters at work in one process, every handle reaches the adapter that made it.

A handle that the loader cannot route usually crashes the call that it is given to.
"""

import threading

import pytest

from conformance.multi_device.neighbours import ROUTED, Neighbours, expect_routed
from conformance.support.commands import each_command
from conformance.support.handles import function_of, info_function, native_of
from conformance.support.jobs import Job
from conformance.support.kinds import KINDS, WRAPPERS
from conformance.support.programs import Steps, check_runs, each_form
from conformance.support.waiting import LONG_PATIENCE
from fixtures import OUT, Handle, check, checks, list_devices, raises, variation

#: A loader's configuration is no adapter's, and these others have no query that gives a handle.
UNLINKED = ("loader_config", "adapter", "command_buffer")


def each_kind(kinds, function):
    return [pytest.param(k, marks=checks(function(k), prose=ROUTED)) for k in kinds]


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


@pytest.mark.parametrize(
    "kind", each_kind([k for k in KINDS if k != "loader_config"], lambda k: info_function(KINDS[k].ctype))
)
def test_new_handle_and_those_of_its_queries(ur, adapter, objects, kind):
    neighbours = Neighbours(ur, adapter)

    handle = KINDS[kind].make(objects)

    neighbours.work()
    ur.call(function_of(handle.ctype, "Retain"), handle)
    if kind not in UNLINKED:
        expect_routed(objects, neighbours, handle)
    neighbours.work()
    KINDS[kind].use(objects, handle)
    ur.call(info_function(handle.ctype), handle, "REFERENCE_COUNT", 4, ur.poisoned("uint32_t"))


@pytest.mark.parametrize("command", each_command(lambda command: command.waits, prose=ROUTED))
def test_event_of_each_command(ur, adapter, context, queue, objects, command):
    neighbours = Neighbours(ur, adapter)
    job = Job(objects, command)

    event = job.enqueue(queue, phEvent=OUT)

    neighbours.work()
    ur.urEventWait(phEventWaitList=[event])
    check.equal(ur.info(event, "CONTEXT"), context, "the event names another context")
    ur.urQueueFinish(queue)
    job.expect_done("the command had no effect")


@checks("urUSMGetMemAllocInfo", prose=ROUTED)
@pytest.mark.parametrize("query", ["DEVICE", "POOL"])
def test_handle_that_an_allocation_names(ur, adapter, context, memory, objects, query):
    neighbours = Neighbours(ur, adapter)
    usm = memory.usm("device", 64, pool=objects.pool() if query == "POOL" else None)
    neighbours.work()

    handle = ur.query("urUSMGetMemAllocInfo", query, context, usm.base)

    assert handle, "the query gives a null handle"
    expect_routed(objects, neighbours, handle)


@pytest.mark.parametrize(
    "kind", each_kind(["context", "buffer", "event", "program"], lambda k: WRAPPERS[k].function)
)
def test_wrapper_of_a_native_handle(ur, adapter, device, objects, kind):
    neighbours = Neighbours(ur, adapter)
    native = native_of(ur, KINDS[kind].make(objects), device)
    neighbours.work()
    wrapper = WRAPPERS[kind](objects, native, pProperties={"isNativeHandleOwned": False})
    expect_routed(objects, neighbours, wrapper)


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
def test_event_that_a_callback_gets(ur, adapter, objects):
    neighbours = Neighbours(ur, adapter)
    event, given, called = objects.event(), [], threading.Event()

    def note(handle, _status, _data):
        given.append(Handle(int(ur.ffi.cast("uintptr_t", handle)), event.ctype))
        called.set()

    ur.urEventSetCallback(event, "COMPLETE", note)

    neighbours.work()
    assert called.wait(LONG_PATIENCE), "the callback was not called"
    assert given == [event], "a callback got another event"
    expect_routed(objects, neighbours, given[0])

"""Memory and events that a second process opens from a copy of a handle's bytes."""

import numpy as np
import pytest

from conformance.experimental.reusable import reusable_event, signal
from conformance.experimental.sharing import handle_bytes, second_process
from conformance.support.ordering import status
from conformance.support.usm import expect_at, store
from conformance.support.virtual_memory import AddressSpace
from fixtures import OUT, check, checks, needs, pattern, raises, skip, slow, supports, validation
from fixtures.kernels import Kernels

#: Small ones, which an adapter may carve from one block, and a large one.
SIZES = [100, 100, 4097, 3 << 20]
SHARED_EVENT = "An event opened with urIPCOpenEventHandleExp shares state with the source event"


def memory_handle(memory, allocation):
    outputs = {"ppIPCMemHandleData": OUT, "pIPCMemHandleDataSizeRet": OUT}
    return handle_bytes(memory, "Mem", memory.context, allocation, **outputs)


def exchange_memory(ur, target, handles):
    with second_process(ur, target) as memory:
        opened = [
            ur.urIPCOpenMemHandleExp(memory.context, memory.device, each, len(each)) for each in handles
        ]
        for seed, (address, size) in enumerate(zip(opened, SIZES, strict=True)):
            expect_at(memory, address, pattern(size, seed), "the second process reads other bytes")
            store(memory, address, pattern(size, seed + 10))
            ur.urIPCCloseMemHandleExp(memory.context, address)


@slow
@checks("urIPCGetMemHandleExp", says=["pMem: [in]", "ppIPCMemHandleData: [out]"])
@checks("urIPCOpenMemHandleExp", says=["pIPCMemHandleData: [in]", "ppMem: [out]"])
@checks("urIPCCloseMemHandleExp", "urIPCPutMemHandleExp")
def test_two_processes_share_device_memory(memory, fresh, target):
    needs("IPC_MEMORY_SUPPORT_EXP")
    shared = [memory.usm("device", pattern(size, seed), guard=0) for seed, size in enumerate(SIZES)]

    fresh(exchange_memory, target, [memory_handle(memory, each) for each in shared])

    for seed, each in enumerate(shared):
        each.expect(pattern(each.size, seed + 10), "the first process does not see what the second wrote")


@checks("urIPCGetMemHandleExp", says=["ppIPCMemHandleData: [out]", "pIPCMemHandleDataSizeRet: [out]"])
@checks("urIPCPutMemHandleExp", says="pIPCMemHandleData: [in]")
def test_either_output_may_be_left_out_and_putting_frees_no_memory(ur, context, memory):
    needs("IPC_MEMORY_SUPPORT_EXP")
    allocation = memory.usm("device", pattern(1000), guard=0)
    size = ur.urIPCGetMemHandleExp(context, allocation, None, OUT)
    ur.urIPCPutMemHandleExp(context, ur.urIPCGetMemHandleExp(context, allocation, OUT))

    allocation.expect(pattern(1000), "putting a handle back damaged the memory")
    check.equal(size, len(memory_handle(memory, allocation)), "the size alone is not the size of the data")


def count_in_memory(ur, target, handle, offset):
    with second_process(ur, target) as memory:
        kernel = Kernels(ur, memory.context, memory.device)("basic.scale_add")
        for _ in range(2):  # what was closed can be opened again
            address = ur.urIPCOpenMemHandleExp(memory.context, memory.device, handle, len(handle))
            kind = ur.query("urUSMGetMemAllocInfo", "TYPE", memory.context, address)
            check.equal(kind, "DEVICE", "opened memory is not reported as device USM")
            ur.launch(memory.queue, kernel, 64, [address + offset, np.uint32(1), np.uint32(5)])
            ur.urQueueFinish(memory.queue)
            ur.urIPCCloseMemHandleExp(memory.context, address)


@slow
@checks("urIPCGetMemHandleExp", says="pointer to device USM memory")
@checks("urIPCOpenMemHandleExp", says="get the corresponding pointer")
@checks("urIPCCloseMemHandleExp", says="opened through urIPCOpenMemHandleExp")
def test_kernel_of_another_process_writes_where_the_pointer_pointed(memory, fresh, target):
    needs("IPC_MEMORY_SUPPORT_EXP")
    words = np.arange(1024, dtype=np.uint32)
    allocation = memory.usm("device", words)

    fresh(count_in_memory, target, memory_handle(memory, allocation + 400), 40)

    words[110:174] += 10
    allocation.expect(words, "the first process does not see what the second one's kernels wrote")


def read_memory(ur, target, handle):
    with second_process(ur, target) as memory:
        address = ur.urIPCOpenMemHandleExp(memory.context, memory.device, handle, len(handle))
        expect_at(memory, address, pattern(1000), "the second process reads other bytes")
        ur.urIPCCloseMemHandleExp(memory.context, address)


@slow
@checks("urIPCPutMemHandleExp", says="Releases an inter-process memory handle")
def test_putting_one_memory_handle_leaves_another(ur, context, memory, fresh, target):
    needs("IPC_MEMORY_SUPPORT_EXP")
    allocation = memory.usm("device", pattern(1000), guard=0)
    ur.urIPCPutMemHandleExp(context, ur.urIPCGetMemHandleExp(context, allocation, OUT))
    kept = memory_handle(memory, allocation)
    ur.urIPCPutMemHandleExp(context, ur.urIPCGetMemHandleExp(context, allocation, OUT))

    fresh(read_memory, target, kept)


def shareable_page(memory):
    needs("IPC_PHYSICAL_MEMORY_SUPPORT_EXP")
    space = AddressSpace(memory)
    physical = space.physical(1, {"flags": "ENABLE_IPC"})
    return space, physical, handle_bytes(memory, "PhysMem", memory.context, physical)


def exchange_page(ur, target, handle):
    with second_process(ur, target) as memory:
        space = AddressSpace(memory)
        physical = ur.urIPCOpenPhysMemHandleExp(memory.context, memory.device, handle, len(handle))
        check.equal(ur.info(physical, "SIZE"), space.page, "opened physical memory has another SIZE")
        check.equal(
            ur.info(physical, "CONTEXT"), memory.context, "opened physical memory has another CONTEXT"
        )
        address = space.mapped(1, physical)
        space.expect(address, space.data(1), "the second process reads other bytes")
        space.write(address, space.data(1, seed=2))
        space.unmap(address)
        ur.urIPCClosePhysMemHandleExp(memory.context, physical)


@slow
@checks("urIPCGetPhysMemHandleExp", says=["hPhysMem: [in]", "ppIPCPhysMemHandleData: [out]"])
@checks("urIPCOpenPhysMemHandleExp", says=["pIPCPhysMemHandleData: [in]", "phPhysMem: [out]"])
@checks("urIPCClosePhysMemHandleExp", "urIPCPutPhysMemHandleExp")
def test_two_processes_share_physical_memory(memory, fresh, target):
    space, physical, handle = shareable_page(memory)
    address = space.mapped(1, physical)
    space.write(address, space.data(1))

    fresh(exchange_page, target, handle)

    space.expect(address, space.data(1, seed=2), "the first process does not see what the second wrote")


@slow
@checks("urIPCGetPhysMemHandleExp", says="Gets an inter-process handle for a physical memory object")
@checks("urIPCPutPhysMemHandleExp", says="Releases an inter-process physical memory handle")
def test_physical_memory_is_shared_again_after_a_handle_was_put(ur, context, memory, fresh, target):
    needs("IPC_PHYSICAL_MEMORY_SUPPORT_EXP")
    space = AddressSpace(memory)
    physical = space.physical(1, {"flags": "ENABLE_IPC"})
    address = space.mapped(1, physical)
    space.write(address, space.data(1))
    ur.urIPCPutPhysMemHandleExp(context, ur.urIPCGetPhysMemHandleExp(context, physical)[0])
    space.expect(address, space.data(1), "putting a handle back damaged the memory")

    fresh(exchange_page, target, handle_bytes(memory, "PhysMem", context, physical))

    space.expect(address, space.data(1, seed=2), "the first process does not see what the second wrote")


@validation
@checks("urIPCGetPhysMemHandleExp", returns="INVALID_ARGUMENT")
def test_ordinary_physical_memory_has_no_handle(ur, context, memory):
    needs("IPC_PHYSICAL_MEMORY_SUPPORT_EXP")
    physical = AddressSpace(memory).physical(1)
    with raises("INVALID_ARGUMENT"):
        ur.urIPCGetPhysMemHandleExp(context, physical)


def shareable_event(memory):
    needs("IPC_EVENT_SUPPORT_EXP")
    event = reusable_event(memory, "IPC_EXP")
    return event, handle_bytes(memory, "Event", event)


def watch_event(ur, target, handle):
    with second_process(ur, target) as memory:
        event = ur.urIPCOpenEventHandleExp(memory.context, handle, len(handle))
        check.equal(ur.info(event, "REFERENCE_COUNT"), 1, "an opened event starts with another count than 1")
        ur.urEventRetain(event)
        return str(status(ur, event))


@slow
@checks("urIPCGetEventHandleExp", says=["On success", "must be released in the originating process"])
@checks("urIPCOpenEventHandleExp", says=["shares state with the event", "initial reference count of 1"])
@checks("urIPCPutEventHandleExp", says="Releases the resources associated")
@checks("urIPCOpenEventHandleExp", prose=f"EXP-INTER-PROCESS-COMMUNICATION, Event sharing: {SHARED_EVENT}")
def test_second_process_sees_the_state_of_an_event(ur, queue, memory, hold, fresh, target):
    event, handle = shareable_event(memory)
    held = hold(patience=10)
    signal(ur, queue, event, [held])
    ur.urQueueFlush(queue)

    early = fresh(watch_event, target, handle).value
    held.check(early != "COMPLETE", "the opened event is complete before the source")
    held.let_go()
    ur.urEventWait(phEventWaitList=[event])

    check.equal(fresh(watch_event, target, handle).value, "COMPLETE", "the opened event stays incomplete")


@validation
@checks("urIPCGetEventHandleExp", returns="INVALID_EVENT", says="was not created with")
@checks("urIPCGetEventHandleExp", returns="UNSUPPORTED_FEATURE", says="has profiling or timestamping")
@checks("urIPCGetEventHandleExp", says=["must have been created by", "ENABLE_PROFILING cannot be exported"])
def test_only_events_made_for_it_have_a_handle(ur, memory):
    needs("IPC_EVENT_SUPPORT_EXP")
    plain = reusable_event(memory)
    with raises("INVALID_EVENT"):
        ur.urIPCGetEventHandleExp(plain)
    needs("PER_EVENT_PROFILING_SUPPORT_EXP")
    profiled = reusable_event(memory, "ENABLE_PROFILING")
    with raises("INVALID_EVENT", "UNSUPPORTED_FEATURE"):  # both conditions hold
        ur.urIPCGetEventHandleExp(profiled)


def export_opened_event(ur, target, handle):
    with second_process(ur, target) as memory:
        event = ur.urIPCOpenEventHandleExp(memory.context, handle, len(handle))
        with raises("INVALID_EVENT"):
            ur.urIPCGetEventHandleExp(event)


@slow
@checks("urIPCGetEventHandleExp", returns="INVALID_EVENT", says="was obtained from")
def test_opened_event_has_no_handle(memory, fresh, target):
    fresh(export_opened_event, target, shareable_event(memory)[1])


@validation
@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=checks(f"urIPCOpen{kind}HandleExp", returns="INVALID_VALUE"))
        for kind in ("Mem", "PhysMem", "Event")
    ],
)
def test_handle_of_another_size_is_refused(ur, context, device, memory, kind):
    if kind == "Mem":
        needs("IPC_MEMORY_SUPPORT_EXP")
        handle = memory_handle(memory, memory.usm("device", 100, guard=0))
    else:
        handle = (shareable_page if kind == "PhysMem" else shareable_event)(memory)[-1]
    where = [context] if kind == "Event" else [context, device]
    for size in (len(handle) - 1, len(handle) + 1):
        with raises("INVALID_VALUE"):
            ur.call(f"urIPCOpen{kind}HandleExp", *where, handle + b"\0", size)


@validation
@checks("urIPCGetEventHandleExp", returns="UNSUPPORTED_FEATURE", says="does not support event IPC")
@checks("urIPCOpenEventHandleExp", returns="UNSUPPORTED_FEATURE", says="does not support event IPC")
def test_events_are_not_shared_unless_claimed(ur, context, queue):
    """Such a device has no shareable event and no handle, so a second condition holds for each call."""
    if supports("IPC_EVENT_SUPPORT_EXP"):
        skip("needs a device without IPC_EVENT_SUPPORT_EXP")
    event = ur.urEnqueueEventsWait(queue, phEvent=OUT)

    with raises("UNSUPPORTED_FEATURE", "INVALID_EVENT"):
        ur.urIPCGetEventHandleExp(event)
    with raises("UNSUPPORTED_FEATURE", "INVALID_VALUE"):
        ur.urIPCOpenEventHandleExp(context, bytes(3), 3)

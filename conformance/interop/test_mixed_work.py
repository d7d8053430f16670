"""UR and the native API work on each other's queues, memory, events and kernels."""

import numpy as np
import pytest

from conformance.support.handles import native_of, release
from conformance.support.jobs import Job
from conformance.support.kinds import SIZE, round_trip, use_kernel
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.ordering import STALE, BlockedProducer, status
from conformance.support.references import Counts
from conformance.support.waiting import settled
from fixtures import OUT, check, checks, pattern, raises, skip, struct, unclear, variation
from fixtures.rules import Rule

DIRECT = "can be used for direct interaction"


@pytest.fixture
def natives(ur, native, context, device):
    return native.objects(ur, context, device)


@checks("urQueueGetNativeHandle", "urMemGetNativeHandle", says=DIRECT)
def test_native_commands_use_a_queue_and_a_buffer(ur, device, queue, memory, natives):
    buffer = memory.buffer(pattern(SIZE))
    handles = native_of(ur, queue, device), native_of(ur, buffer, device)

    check.data(natives.read(*handles, SIZE), pattern(SIZE), "the native buffer holds other bytes")
    natives.wait(natives.fill(*handles, 7, SIZE).address)

    buffer.expect(bytes([7]) * SIZE, "a native write does not reach the buffer")


@checks("urMemGetNativeHandle", says=DIRECT)
def test_native_handle_of_a_sub_buffer_starts_at_its_origin(ur, device, queue, memory, natives):
    data = pattern(8192)
    part = ur.urMemBufferPartition(
        memory.buffer(data), "READ_WRITE", "REGION", {"origin": 4096, "size": SIZE}
    )

    seen = natives.read(native_of(ur, queue, device), native_of(ur, part, device), SIZE)

    check.data(seen, data[4096 : 4096 + SIZE], "the native sub-buffer holds other bytes")


@checks("urEventGetNativeHandle", says=DIRECT)
def test_native_wait_waits_for_the_command(ur, device, queue, memory, natives, hold):
    buffer, reader = memory.buffer(SIZE), natives.make("queue").address
    native_buffer, held = native_of(ur, buffer, device), hold()
    event = ur.urEnqueueMemBufferFill(queue, buffer, b"mine", 4, 0, SIZE, phEventWaitList=[held], phEvent=OUT)
    ur.urQueueFlush(queue)

    held.let_go_after(0.02)
    natives.wait(native_of(ur, event, device))

    held.check(False, "the native event completes before the command")
    check.data(natives.read(reader, native_buffer, SIZE), b"mine" * (SIZE // 4), "the command has not run")


@checks("urKernelGetNativeHandle", "urProgramGetNativeHandle", says=DIRECT)
def test_native_launch_runs_a_kernel(ur, device, queue, memory, kernels, natives):
    own = native_of(ur, kernels("basic.iota"), device)
    of_program = natives.make("kernel", native_of(ur, kernels.program("basic"), device)).address

    for first, kernel in enumerate((own, of_program)):
        out = memory.buffer(SIZE)
        natives.run_iota(native_of(ur, queue, device), kernel, native_of(ur, out, device), SIZE // 4, first)
        out.expect(
            np.arange(first, first + SIZE // 4, dtype=np.uint32), "the native kernel's result is wrong"
        )


@checks("urQueueCreateWithNativeHandle", says="Creates runtime queue handle")
@pytest.mark.parametrize("device_given", [True, False], ids=["with_device", "without_device"])
def test_wrapped_queue_shares_its_order(ur, context, device, memory, natives, hold, device_given):
    """Commands of both APIs go into one in-order queue, which outlasts its wrapper."""
    buffer, foreign = memory.buffer(SIZE), natives.make("queue").address
    native_buffer = native_of(ur, buffer, device)
    queue = ur.urQueueCreateWithNativeHandle(foreign, context, device if device_given else None)
    check.equal(ur.info(queue, "DEVICE"), device, "the wrapper has another device")
    held = hold()

    ur.urEnqueueMemBufferFill(queue, buffer, b"mine", 4, 0, SIZE, phEventWaitList=[held])
    ur.urQueueFlush(queue)
    held.let_go_after(0.02)
    seen = natives.read(foreign, native_buffer, SIZE)
    check.data(seen, b"mine" * (SIZE // 4), "a native command overtakes one of the wrapper")

    ur.urQueueFinish(queue)
    release(ur, queue)
    natives.fill(foreign, native_buffer, 7, SIZE)
    check.data(natives.read(foreign, native_buffer, SIZE), bytes([7]) * SIZE, "the native queue has stopped")


@checks("urQueueCreateWithNativeHandle", "urQueueFinish")
@unclear(
    "The spec does not say whether the native queue's earlier commands count.",
    "urQueueFinish returned while the native queue had work",
)
def test_finish_of_a_wrapper_covers_what_the_native_queue_held_already(ur, context, device, natives, hold):
    foreign = natives.make("queue").address
    earlier, held = ur.urQueueCreateWithNativeHandle(foreign, context, device), hold()
    ur.urEnqueueEventsWait(earlier, phEventWaitList=[held])
    held.flush(earlier)
    wrapper = ur.urQueueCreateWithNativeHandle(foreign, context, device)
    held.let_go_after(0.02)

    ur.urQueueFinish(wrapper)

    held.check(False, "urQueueFinish returned while the native queue had work")


@checks("urQueueCreateWithNativeHandle", says="Creates runtime queue handle")
@pytest.mark.parametrize("made_with", [OUT_OF_ORDER, "PROFILING_ENABLE", "SUBMISSION_IMMEDIATE"])
def test_wrapper_works_without_being_told_the_flags_of_its_native_queue(ur, objects, made_with):
    """Whoever has only the handle does not know them. Only events give the order here."""
    note = objects.memory.host(bytes(64))  # an adapter may say here what the handle is, and need it back
    native = native_of(ur, objects.new_queue(made_with), objects.device, pDesc={"pNativeData": note})
    properties = {"pNext": struct("ur_queue_native_desc_t", pNativeData=note)}
    wrapper = ur.urQueueCreateWithNativeHandle(native, objects.context, objects.device, properties)
    job = Job(objects, "buffer_copy", late=True)
    blocked = BlockedProducer(objects, [job])

    event = job.enqueue(wrapper, phEventWaitList=[blocked.event], phEvent=OUT)

    blocked.expect_awaited(wrapper, event)
    job.expect_done(STALE)


@checks("urQueueCreateWithNativeHandle")
@checks("urQueueGetInfo", enumerator="FLAGS")
def test_wrapper_has_the_flags_of_its_native_queue(ur, native, context, device):
    flags = {"OUT_OF_ORDER_EXEC_MODE_ENABLE", "PROFILING_ENABLE"}
    queue = ur.urQueueCreate(context, device, {"flags": flags})
    fact = native.fact(ur, "urQueueGetInfo", "FLAGS", {"hQueue": queue})
    if fact is None or isinstance(fact, Rule):
        skip("the native API does not tell a queue's flags")

    wrapper = ur.urQueueCreateWithNativeHandle(native_of(ur, queue, device), context, device)

    check.equal(ur.info(wrapper, "FLAGS"), ur.info(queue, "FLAGS"), "the wrapper has other flags")


@checks("urEventCreateWithNativeHandle", says="Creates runtime event handle")
def test_wrapped_event_follows_its_native_command(ur, context, device, queue, memory, natives, hold):
    buffer, seen, foreign = memory.buffer(SIZE), memory.buffer(SIZE), natives.make("queue").address
    native_buffer = native_of(ur, buffer, device)
    blocked = ur.urQueueCreateWithNativeHandle(foreign, context, device)
    held = hold()
    ur.urEnqueueEventsWait(blocked, phEventWaitList=[held])
    ur.urQueueFlush(blocked)
    event = ur.urEventCreateWithNativeHandle(natives.fill(foreign, native_buffer, 7, SIZE).address, context)

    ur.urEnqueueMemBufferCopy(queue, buffer, seen, 0, 0, SIZE, phEventWaitList=[event])
    held.settle(queue)
    held.check(status(ur, event) != "COMPLETE", "the wrapper is complete before its native event")
    held.let_go_after(0.01)
    ur.urEventWait(phEventWaitList=[event])
    held.check(False, "urEventWait returns before the native event completes")
    ur.urQueueFinish(queue)

    seen.expect(bytes([7]) * SIZE, "a command does not wait for a wrapped event")
    check.equal(status(ur, event), "COMPLETE", "a wrapped event is not complete after a wait")


@checks("urEventCreateWithNativeHandle")
@checks("urEventGetInfo", enumerator="COMMAND_QUEUE")
def test_wrapped_event_names_its_native_queue_or_none(ur, context, device, memory, natives):
    """Not every native API can tell which queue an event came from."""
    made = natives.make("queue")
    foreign = made.address
    filled = natives.fill(foreign, native_of(ur, memory.buffer(SIZE), device), 7, SIZE).address
    natives.wait(filled)
    count = natives.counter("ur_queue_handle_t", foreign)  # None where queues have no references
    event = ur.urEventCreateWithNativeHandle(filled, context, {"isNativeHandleOwned": False})
    queue, before = None, count and settled(count)

    with raises("SUCCESS", "ADAPTER_SPECIFIC"):
        queue = ur.info(event, "COMMAND_QUEUE")

    if queue:
        check.equal(ur.info(event, "COMMAND_QUEUE"), queue, "a second query names another queue")
        check.equal(native_of(ur, queue, device), foreign, "the event names another native queue")
        check.equal(ur.info(queue, "DEVICE"), device, "the event's queue has another device")
    release(ur, event)
    if count and not check(count() >= before, "the event's release takes a reference of the native queue"):
        made.give_away()


@checks("urContextCreateWithNativeHandle", says="phDevices: [in][optional]")
def test_context_is_wrapped_without_its_devices(ur, adapter, context, device):
    """Not every native API can tell which devices a context has, so the wrapper may have more."""
    wrapper = ur.urContextCreateWithNativeHandle(native_of(ur, context, device), adapter, 0, None)

    if check(device in ur.info(wrapper, "DEVICES"), "the wrapper lacks the device of its native context"):
        round_trip(Objects(ur, device, wrapper))


@checks("urContextCreateWithNativeHandle", says="list of devices associated with the context")
def test_context_of_several_devices_is_wrapped(ur, adapter, device, objects):
    """A device may be partitioned more than once, which gives many devices on a small machine."""
    devices = list(dict.fromkeys([*objects.sub_devices(), *objects.sub_devices(), device]))

    for count in sorted({2, len(devices)}):
        with variation("two devices" if count == 2 else "more than two devices"):
            members = devices[:count]
            native = native_of(ur, ur.urContextCreate(phDevices=members), device)

            wrapper = ur.urContextCreateWithNativeHandle(native, adapter, phDevices=members)

            check.equal(set(ur.info(wrapper, "DEVICES")), set(members), "the wrapper has other devices")
            round_trip(Objects(ur, members[-1], wrapper))


@checks("urMemBufferCreateWithNativeHandle")
@checks("urContextGetNativeHandle", "urDeviceGetNativeHandle", says=DIRECT)
def test_wrapped_buffer_shares_its_bytes(ur, context, memory, natives):
    foreign, queue = natives.make("buffer").address, natives.make("queue").address
    natives.wait(natives.fill(queue, foreign, 7, SIZE).address)
    buffer = memory.wrap(ur.urMemBufferCreateWithNativeHandle(foreign, context), SIZE)

    check.equal(ur.info(buffer, "SIZE"), SIZE, "the wrapper has another size")
    buffer.expect(bytes([7]) * SIZE, "the wrapper holds other bytes")
    buffer.write(pattern(SIZE))
    release(ur, buffer)

    check.data(natives.read(queue, foreign, SIZE), pattern(SIZE), "a write does not reach the native buffer")


@checks("urKernelCreateWithNativeHandle", says="If `hProgram == NULL`", returns="INVALID_NULL_HANDLE")
@checks("urKernelCreateWithNativeHandle", says="may require a valid program handle")
def test_kernel_is_wrapped_without_its_program_or_refused(ur, context, device, kernels, objects, natives):
    foreign = natives.make("kernel", native_of(ur, kernels.program("basic"), device))

    with raises("SUCCESS", "INVALID_NULL_HANDLE"):
        kernel = ur.urKernelCreateWithNativeHandle(foreign.address, context)
        use_kernel(objects, kernel)


@checks("urMemGetNativeHandle", says="If `hDevice == NULL`", returns="INVALID_NULL_HANDLE")
@checks("urMemGetNativeHandle", says="may require a valid device handle")
def test_native_buffer_is_given_without_a_device_or_refused(ur, device, memory):
    buffer = memory.buffer(SIZE)

    with raises("SUCCESS", "INVALID_NULL_HANDLE"):
        check.equal(
            ur.urMemGetNativeHandle(buffer), native_of(ur, buffer, device), "it is another native handle"
        )


@checks("urKernelCreateWithNativeHandle", says="Creates runtime kernel handle")
@pytest.mark.parametrize("program_given", [True, False], ids=["with_program", "without_program"])
def test_released_kernel_wrapper_leaves_no_reference(ur, context, device, kernels, natives, program_given):
    program = kernels.program("basic")
    foreign = natives.make("kernel", native_of(ur, program, device))
    counts = Counts(ur, natives, [context, program])

    with raises("SUCCESS", *["INVALID_NULL_HANDLE"] * (not program_given)):
        release(
            ur,
            ur.urKernelCreateWithNativeHandle(foreign.address, context, program if program_given else None),
        )

    counts.expect_near_start(0)


@checks("urQueueCreateWithNativeHandle", says="Creates runtime queue handle")
def test_native_list_that_runs_nothing_by_itself_works_or_is_refused(ur, context, device, objects, natives):
    """Its handle has the type of those that the adapter takes."""
    foreign = natives.deferred_queue()
    wrapper = ur.poisoned("ur_queue_handle_t")

    code = ur.result("urQueueCreateWithNativeHandle", foreign.address, context, device, phQueue=wrapper)
    if code == "SUCCESS":
        round_trip(objects, wrapper.value)

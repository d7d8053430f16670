"""An object works for as long as the application holds it, whatever else has been released.

The spec makes a handle invalid only when its own references are gone. It names these exceptions, which no
test here relies on: the adapter goes last, and a pool and a context go after their USM allocations.
"""

from functools import partial
from itertools import permutations

import numpy as np
import pytest

from conformance.lifetime.churn import Churn
from conformance.support.handles import function_of, release
from conformance.support.kinds import KINDS, SIZE, round_trip, use_event, use_kernel
from conformance.support.objects import Objects
from conformance.support.ordering import expect_complete
from conformance.support.processes import release_everything, start
from conformance.support.programs import rebuilt
from conformance.support.references import (
    expect_no_forgotten_reference,
    native_counter,
    natives_if_any,
    retire,
)
from conformance.support.waiting import eventually
from fixtures import OUT, check, checks, launch_arguments, needs, pattern, skip, unclear, variation
from fixtures.backends.objects import SPARE_REFERENCES
from fixtures.memory import Host, Memory

#: The kinds that belong to a context.
CHILDREN = [
    kind for kind in KINDS if kind not in ("loader_config", "adapter", "sub_device", "context", "pool")
]


def keep_their_context(ur, context, *makers):
    """The spec does not say that they must. Where they do not, the context has to be released last."""
    for make in makers:
        before = ur.info(context, "REFERENCE_COUNT")
        make()
        if not check.should(
            ur.info(context, "REFERENCE_COUNT") > before, "an object does not retain its context"
        ):
            return False
    return True


def basics(ur, context, device):
    return [
        partial(ur.urQueueCreate, context, device),
        partial(ur.urMemBufferCreate, context, "READ_WRITE", 8),
    ]


@checks("urContextRelease")
@pytest.mark.parametrize("kind", CHILDREN)
def test_object_outlives_the_handle_of_its_context(ur, device, context, queue, memory, objects, kind):
    make, use = KINDS[kind].make, KINDS[kind].use
    child = make(objects)
    use(objects, make(objects))
    if not keep_their_context(ur, context, *basics(ur, context, device), partial(make, objects)):
        return

    release(ur, context)
    other = ur.urContextCreate(phDevices=[device])
    churn = Churn(Memory(ur, other, device))

    if kind != "command_buffer":
        assert ur.info(child, "CONTEXT") == context, "the object has lost its context"
        ur.urContextRetain(context)  # by the handle that the query gave
        use(objects, child)
    churn.expect_untouched()


@checks("urContextRelease", "urQueueRelease", "urMemRelease", "urEventRelease")
def test_every_order_deletes_the_context_once(ur, context, device):
    anywhere = keep_their_context(ur, context, *basics(ur, context, device))
    for order in permutations(["context", "queue", "buffer", "event"]):
        if order[-1] != "context" and not anywhere:
            continue
        deleted, alive, watched = [], order, False
        with variation(" ".join(order)):
            context = ur.urContextCreate(phDevices=[device])
            deleter = partial(lambda calls, _data: calls.append(1), deleted)
            watched = ur.result("urContextSetExtendedDeleter", context, deleter) == "SUCCESS"
            queue, buffer = ur.urQueueCreate(context, device), ur.urMemBufferCreate(context, "READ_WRITE", 8)
            event = ur.urEnqueueMemBufferWrite(queue, buffer, True, 0, 8, bytes(8), phEvent=OUT)
            retire(ur, queue)
            ur.urQueueFinish(queue)
            alive = {"context": context, "queue": queue, "buffer": buffer, "event": event}

            for name in order:
                release(ur, alive.pop(name))
                assert not (deleted and alive), "the context is deleted while objects of it are alive"
                for handle in alive.values():
                    check(0 < ur.info(handle, "REFERENCE_COUNT") < 100, "a held object has lost its count")
                if "queue" in alive and "buffer" in alive:
                    copy = Host(ur, 8)
                    ur.urEnqueueMemBufferRead(queue, buffer, True, 0, 8, copy)
                    copy.expect(bytes(8), "a held buffer has lost its data")
                if "queue" in alive:
                    ur.urQueueFinish(queue)
                if "event" in alive:
                    expect_complete(ur, event, "a held event has lost its status")
        if watched and not alive:
            assert eventually(lambda deleted=deleted: len(deleted) == 1), "the context is not deleted once"


@checks("urQueueRelease", "urEventRelease", says="the queue is deleted")
def test_queue_is_deleted_after_a_last_command_with_an_event(ur, context, device, objects):
    expect_no_forgotten_reference(ur, context)
    queue = ur.urQueueCreate(context, device)
    release(ur, objects.event(queue), queue)


@checks("urQueueRelease", says="the queue is deleted")
def test_event_outlives_its_queue(ur, context, device, memory, objects):
    queue = ur.urQueueCreate(context, device, {"flags": "PROFILING_ENABLE"})
    event = objects.event(queue)
    stamp = ur.query("urEventGetProfilingInfo", "COMMAND_END", event)

    release(ur, queue)
    churn = Churn(memory)

    check.equal(ur.info(event, "CONTEXT"), context, "the event has lost its context")
    check.equal(ur.info(event, "COMMAND_TYPE"), "MEM_BUFFER_WRITE", "the event has lost its type")
    check.equal(
        ur.query("urEventGetProfilingInfo", "COMMAND_END", event), stamp, "the event's time has changed"
    )
    use_event(objects, event)
    churn.expect_untouched()


@checks("urMemRelease", "urMemBufferPartition")
@pytest.mark.parametrize("released", ["buffer", "sub_buffer"])
@unclear(
    "The spec does not say that a sub-buffer keeps its parent.",
    "the survivor has lost its data",
    cases="buffer",
)
def test_buffer_and_sub_buffer_outlive_each_other(ur, context, memory, released):
    expect_no_forgotten_reference(ur, context)
    data = pattern(8192)
    whole = memory.buffer(data)
    region = {"origin": 4096, "size": 4096}
    part = memory.wrap(ur.urMemBufferPartition(whole, "READ_WRITE", "REGION", region), 4096)
    gone, kept, expected = (whole, part, data[4096:]) if released == "buffer" else (part, whole, data)

    release(ur, gone)
    churn = Churn(memory, 8192)

    if kept.expect(expected, "the survivor has lost its data"):  # or a write would land in freed memory
        kept.write(pattern(kept.size, seed=4))
        kept.expect(pattern(kept.size, seed=4), "the survivor cannot be written")
    churn.expect_untouched()


@checks("urProgramRelease", "urKernelRelease", says="Decrement reference count")
@unclear(
    "The spec does not say whether a kernel's PROGRAM works after its last release.",
    "urKernelCreate returned INVALID_PROGRAM, *",
    "*the kernel has lost its program*",
)
def test_kernel_outlives_its_program_and_its_siblings(ur, context, objects):
    expect_no_forgotten_reference(ur, context)
    program = rebuilt(objects, "basic")
    kernel, sibling = ur.urKernelCreate(program, "iota"), ur.urKernelCreate(program, "iota")

    release(ur, sibling)
    use_kernel(objects, kernel)
    release(ur, program)
    ur.urKernelCreate(rebuilt(objects, "basic"), "fill")

    check.equal(ur.info(kernel, "FUNCTION_NAME"), "iota", "the kernel has lost its name")
    use_kernel(objects, kernel)
    assert ur.info(kernel, "PROGRAM") == program, "the kernel has lost its program"
    use_kernel(objects, ur.urKernelCreate(program, "iota"))


def submit_released_kernel(ur, target):
    objects = Objects(ur, start(ur, target).device)
    queue, out = objects.memory.queue, objects.memory.buffer(SIZE)
    commands, program = objects.command_buffer(), rebuilt(objects, "basic")
    kernel = ur.urKernelCreate(program, "iota")
    launch = launch_arguments(SIZE // 4, [out, np.uint32(5)], offset=0)
    ur.urCommandBufferAppendKernelLaunchWithArgsExp(hCommandBuffer=commands, hKernel=kernel, **launch)
    ur.urCommandBufferFinalizeExp(commands)

    release(ur, kernel, program)
    ur.urKernelCreate(rebuilt(objects, "basic"), "fill")
    ur.urEnqueueCommandBufferExp(queue, commands)
    ur.urQueueFinish(queue)

    out.expect(np.arange(5, 5 + SIZE // 4, dtype=np.uint32), "the recorded kernel's result is wrong")
    release_everything(ur)


@checks("urKernelRelease", "urEnqueueCommandBufferExp")
@unclear(
    "The spec does not say whether a command buffer keeps the kernels that it recorded.",
    "SIGSEGV in urEnqueueCommandBufferExp",
    "the recorded kernel's result is wrong",
)
def test_command_buffer_outlives_the_kernel_that_it_recorded(fresh, target):
    """In a process of its own, since a device that runs unloaded code may lose the process's context."""
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    fresh(submit_released_kernel, target)


@checks("urDeviceRelease")
@unclear(
    "The spec does not say whether a context's devices work after their last release.",
    "urDeviceGetInfo returned * for PARENT_DEVICE, *",
)
def test_context_and_queue_outlive_the_handle_of_their_sub_device(ur, objects):
    part, *others = objects.sub_devices()
    context = ur.urContextCreate(phDevices=[part])
    queue = ur.urQueueCreate(context, part)

    release(ur, part, *others)
    objects.sub_devices()

    assert ur.info(queue, "DEVICE") == part, "the queue has lost its device"
    check.equal(ur.info(part, "PARENT_DEVICE"), objects.device, "the sub-device has lost its parent")
    round_trip(Objects(ur, part, context), queue)


def superseded_event(ur, objects):
    """A queue may keep its last event, and a buffer that of its last write."""
    buffer = objects.buffer()
    events = [
        ur.urEnqueueMemBufferWrite(objects.queue, buffer, False, 0, 64, bytes(64), phEvent=OUT)
        for _ in range(2)
    ]
    ur.urQueueFinish(objects.queue)
    return events[0]


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=checks(KINDS[kind].function("Release")))
        for kind in ["sub_device", "context", *CHILDREN]
        if kind not in ("physical_memory", "command_buffer")
    ],
)
def test_last_release_lets_go_of_the_native_object_once(ur, objects, kind):
    handle = superseded_event(ur, objects) if kind == "event" else KINDS[kind].make(objects)
    count = native_counter(natives_if_any(objects), handle)
    if not count:
        skip("the native API has no reference count for it")
    spare = SPARE_REFERENCES

    ur.call(function_of(handle.ctype, "Retain"), handle)
    release(ur, handle)
    check(count() > spare, "the native object was released while the application held its handle", count())
    release(ur, handle)

    eventually(lambda: count() <= spare)
    check(count() <= spare, "the last release keeps the native object", count())
    check(count() >= spare, "the last release takes native references that are not its own", count())

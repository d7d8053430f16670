"""Objects that have worked together are released in every order, and those that are left still work.

The sandbox overwrites what is freed, so a pointer that outlives its object shows.
"""

from contextlib import suppress
from itertools import permutations

import numpy as np
import pytest

from conformance.support.command_buffers import CommandBuffer
from conformance.support.handles import info_function, native_of, release
from conformance.support.images import Image
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.operands import sub_buffer
from conformance.support.ordering import expect_complete, small_command
from conformance.support.programs import rebuilt
from conformance.support.references import count_of, retire
from fixtures import OUT, NotInRelease, UrError, check, checks, needs, pattern, variation

RULE = "PROG, Reference Counting: an object lasts until its own references are gone"
QUEUES = {
    "in_order": None,
    "out_of_order": f"{OUT_OF_ORDER}|PROFILING_ENABLE",
    "batched": "SUBMISSION_BATCHED",
}
SIZE = 64


def written(objects, queue, buffer):
    return objects.ur.urEnqueueMemBufferWrite(queue, buffer, False, 0, SIZE, pattern(SIZE), phEvent=OUT)


def buffer(objects, queue):
    made = objects.buffer(SIZE)
    return {"buffer": made, "event": written(objects, queue, made)}


def mapped_buffer(objects, queue):
    made = objects.buffer(SIZE, "READ_WRITE|ALLOC_HOST_POINTER")
    address = objects.ur.urEnqueueMemBufferMap(queue, made, True, "READ|WRITE", 0, SIZE)
    return {"buffer": made, "event": objects.ur.urEnqueueMemUnmap(queue, made, address, phEvent=OUT)}


def part(objects, queue):
    whole = objects.buffer(8192)
    made = sub_buffer(objects.memory, whole, 4096, SIZE)
    return {"parent": whole, "sub-buffer": made, "event": written(objects, queue, made)}


def wrapped_buffer(objects, queue):
    made = objects.make(
        "urMemBufferCreateWithNativeHandle", objects.natives.buffer(SIZE).address, objects.context
    )
    return {"buffer": made, "event": written(objects, queue, made)}


def image(objects, queue):
    made = Image(objects.memory, "IMAGE2D", (4, 4))
    where = (0, 0, 0), made.extent, 0, 0
    event = objects.ur.urEnqueueMemImageWrite(queue, made.handle, False, *where, pattern(SIZE), phEvent=OUT)
    return {"image": made.handle, "sampler": objects.sampler(), "event": event}


def kernel(objects, queue):
    program = rebuilt(objects, "basic")
    made = objects.make("urKernelCreate", program, "nothing")
    return {
        "program": program,
        "kernel": made,
        "event": objects.ur.launch(queue, made, 1, [np.uint32(0)], phEvent=OUT),
    }


def argument(objects, queue):
    made, out = objects.kernels("basic.iota"), objects.buffer(SIZE)
    return {
        "kernel": made,
        "buffer": out,
        "event": objects.ur.launch(queue, made, 4, [out, np.uint32(0)], phEvent=OUT),
    }


def command_buffer(objects, queue):
    commands, out = CommandBuffer(objects), objects.buffer(SIZE)
    commands.append(
        "urCommandBufferAppendMemBufferFillExp",
        hBuffer=out,
        pPattern=bytes(4),
        patternSize=4,
        offset=0,
        size=SIZE,
    )
    commands.finalize()
    return {"command buffer": commands.handle, "buffer": out, "event": commands.submit(queue, phEvent=OUT)}


def pool(objects, queue):
    """A pool goes after its allocations."""
    needs("USM_DEVICE_SUPPORT")
    ur, made = objects.ur, objects.pool(flags=0)
    address = ur.urUSMDeviceAlloc(objects.context, objects.device, pool=made, size=SIZE)
    event = ur.urEnqueueUSMFill(queue, address, 1, b"x", SIZE, phEvent=OUT)
    ur.urQueueFinish(queue)
    ur.urUSMFree(objects.context, address)
    return {"pool": made, "event": event}


def dependency(objects, queue):
    other = objects.new_queue()
    earlier = small_command(objects, other)
    objects.ur.urQueueFlush(other)
    return {"other queue": other, "earlier event": earlier, "event": small_command(objects, queue, earlier)}


def wrapped_event(objects, queue):
    """An unowned wrapper goes before the owner of its native object, so that is left to teardown."""
    native = native_of(objects.ur, small_command(objects, objects.memory.queue), objects.device)
    objects.ur.urQueueFinish(objects.memory.queue)
    wrapper = objects.make(
        "urEventCreateWithNativeHandle", native, objects.context, {"isNativeHandleOwned": False}
    )
    return {"wrapper": wrapper, "event": small_command(objects, queue, wrapper)}


USES = [
    buffer,
    mapped_buffer,
    part,
    wrapped_buffer,
    image,
    kernel,
    argument,
    command_buffer,
    pool,
    dependency,
    wrapped_event,
]


def ask_everything(ur, handle):
    """An answer may be refused. What matters is that none is read from an object that has gone."""
    functions = [info_function(handle.ctype)]
    functions += ["urEventGetProfilingInfo"] * (handle.ctype == "ur_event_handle_t")
    room = ur.poisoned("uint8_t", 256)
    for function in functions:
        for query in ur.spec.queries(function) if function and ur.has(function) else []:
            # One takes pointers as its input, and the other may name a queue that has gone.
            if query.short not in ("BINARIES", "COMMAND_QUEUE"):
                ur.result(function, handle, query.name, room.size, room)


def still_works(ur, handle):
    with suppress(UrError, NotInRelease):  # a query that is refused has its own case
        check(0 < count_of(ur, handle) < 100, "a held object has lost its count")
    if handle.ctype == "ur_event_handle_t":
        ur.urEventWait(phEventWaitList=[handle])
    elif handle.ctype == "ur_queue_handle_t":
        retire(ur, handle)
        ur.urQueueFinish(handle)
    ask_everything(ur, handle)


def release_in_every_order(ur, device, use, flags):
    """One context serves all orders, so that what it keeps of one meets the next."""
    objects = Objects(ur, device)

    def used():
        queue = objects.new_queue(flags)
        alive = {"queue": queue, **use(objects, queue)}
        ur.urQueueFinish(queue)
        return alive

    for order in permutations(used()):
        alive = used()
        for name in order:
            release(ur, alive.pop(name))
            with variation(f"after the release of the {name}"):
                for handle in alive.values():
                    still_works(ur, handle)
                if "event" in alive:
                    expect_complete(ur, alive["event"], "a held event has lost its status")


@checks("urQueueRelease", "urEventRelease", prose=RULE)
@pytest.mark.parametrize("queue_kind", QUEUES)
@pytest.mark.parametrize("use", USES, ids=lambda use: use.__name__)
def test_objects_that_worked_together(sandbox, use, queue_kind):
    sandbox.check(release_in_every_order, use, QUEUES[queue_kind])

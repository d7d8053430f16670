"""Threads meet on an object that nothing has used yet, which is when an adapter makes what it had put off.

The spec promises that only for allocations. For the rest it is a recommendation, on which SYCL relies.
"""

import numpy as np
import pytest

from conformance.support.command_buffers import CommandBuffer
from conformance.support.images import Image
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.operands import create_buffer, host_pages, sub_buffer
from conformance.support.ordering import expect_complete, small_command
from conformance.support.pair import SharedContext
from conformance.support.programs import needs_one_call_launch, rebuilt
from conformance.support.references import retire
from conformance.support.threads import SHARED, THREADS, at_once, together
from conformance.support.usm import allocation_arguments
from fixtures import LAUNCH, OUT, check, checks, launch_arguments, pattern
from fixtures.memory import USM_KINDS
from fixtures.peers import peers

ALLOCATION = "INTRO, Multithreading and Concurrency: all functions that allocate memory are thread-safe"
ROUNDS, PIECE, LAUNCHES = 12, 1024, 4000
DATA = pattern(THREADS * PIECE)


def made_at_once(calls):
    """The output of each prepared call."""
    at_once(calls)
    return [call.output.value for call in calls]


def write_pieces(objects, queues, buffers, offsets):
    """Each thread writes its own piece of `DATA`."""
    ur, source = objects.ur, objects.memory.host(DATA)
    at_once(
        [
            ur.prepare(
                "urEnqueueMemBufferWrite", queue, buffer, False, offset, PIECE, source + PIECE * thread
            )
            for thread, (queue, buffer, offset) in enumerate(zip(queues, buffers, offsets, strict=True))
        ]
    )
    for queue in queues:
        ur.urQueueFinish(queue)


def context(objects, _queues):
    ur, fresh = objects.ur, Objects(objects.ur, objects.device)
    queues = made_at_once([ur.prepare("urQueueCreate", fresh.context, fresh.device) for _ in range(THREADS)])
    events = made_at_once(
        [ur.prepare("urEnqueueEventsWaitWithBarrier", queue, phEvent=OUT) for queue in queues]
    )
    check.equal(len(set(events)), THREADS, "two threads get one event")
    ur.urEventWait(phEventWaitList=events)
    retire(ur, *queues)
    for queue, event in zip(queues, events, strict=True):
        ur.urEventRelease(event)
        ur.urQueueRelease(queue)


def queue(flags):
    def meet(objects, _queues):
        buffers = [objects.memory.buffer(PIECE) for _ in range(THREADS)]
        write_pieces(objects, [objects.new_queue(flags)] * THREADS, buffers, [0] * THREADS)
        for buffer, data in zip(buffers, DATA.reshape(THREADS, -1), strict=True):
            buffer.expect(data, "a thread's write is lost")

    return meet


def buffer(flags, in_parts=False):
    def meet(objects, queues):
        host = host_pages(objects.memory, pattern(DATA.size, 2)) if "USE" in flags else None
        whole, offsets = create_buffer(objects.memory, flags, DATA.size, host), range(0, DATA.size, PIECE)
        if in_parts:
            parts = [sub_buffer(objects.memory, whole, at, PIECE) for at in offsets]
            write_pieces(objects, queues, parts, [0] * THREADS)
        else:
            write_pieces(objects, queues, [whole] * THREADS, offsets)
        whole.expect(DATA, "a thread's write is lost")

    return meet


def image(objects, queues):
    ur, made = objects.ur, Image(objects.memory, "IMAGE2D", (PIECE // 4, THREADS))
    source = objects.memory.host(DATA)
    rows = [((0, row, 0), (PIECE // 4, 1, 1), 0, 0, source + PIECE * row) for row in range(THREADS)]
    at_once(
        [
            ur.prepare("urEnqueueMemImageWrite", q, made.handle, False, *row)
            for q, row in zip(queues, rows, strict=True)
        ]
    )
    for each in queues:
        ur.urQueueFinish(each)
    made.model[...] = DATA.reshape(made.model.shape)
    made.expect("a thread's write is lost")


def launch_each(objects, queues, kernels, arguments):
    ur = objects.ur
    needs_one_call_launch(ur)
    launches = zip(queues, kernels, arguments, strict=True)
    at_once(
        [ur.prepare(LAUNCH, hQueue=q, hKernel=k, **launch_arguments(16, given)) for q, k, given in launches]
    )
    for each in queues:
        ur.urQueueFinish(each)


def program(objects, queues):
    ur, made = objects.ur, rebuilt(objects, "basic")
    kernels = made_at_once([ur.prepare("urKernelCreate", made, "iota") for _ in queues])
    outs = [objects.memory.buffer(64) for _ in queues]
    launch_each(objects, queues, kernels, [[out, np.uint32(first)] for first, out in enumerate(outs)])
    for first, (out, kernel) in enumerate(zip(outs, kernels, strict=True)):
        out.expect(np.arange(first, first + 16, dtype=np.uint32), "a thread's kernel gives a wrong result")
        ur.urKernelRelease(kernel)


def kernel(objects, queues):
    """With the same arguments, so that it does not matter whose are set last."""
    counts = objects.memory.buffer(np.zeros(3, np.uint32))
    launch_each(
        objects,
        queues[:1] * THREADS,
        [objects.kernels("census.line")] * THREADS,
        [[counts, np.uint64(0), np.uint64(16)]] * THREADS,
    )
    counts.expect(np.array([0, 16 * THREADS, 0], np.uint32), "a thread's launch is lost")


def event(objects, queues):
    ur, made = objects.ur, small_command(objects, objects.queue)
    ur.urQueueFlush(objects.queue)
    waiters = [ur.prepare("urEventWait", phEventWaitList=[made]) for _ in queues[2:]]
    at_once(
        [*waiters, *(ur.prepare("urEnqueueEventsWait", each, phEventWaitList=[made]) for each in queues[:2])]
    )
    for each in queues:
        ur.urQueueFinish(each)
    expect_complete(ur, made, "an event is not complete after urEventWait")


def command_buffer(objects, queues):
    ur, commands, out = objects.ur, CommandBuffer(objects), objects.memory.buffer(64)
    commands.append(
        "urCommandBufferAppendMemBufferFillExp",
        hBuffer=out,
        pPattern=b"fill",
        patternSize=4,
        offset=0,
        size=64,
    )
    commands.finalize()
    at_once([ur.prepare("urEnqueueCommandBufferExp", queues[0], commands.handle) for _ in queues])
    ur.urQueueFinish(queues[0])
    out.expect(b"fill" * 16, "the submissions had no effect")


def allocator(kind, pooled):
    def meet(objects, _queues):
        ur, fresh = objects.ur, Objects(objects.ur, objects.device)
        arguments = allocation_arguments(
            fresh.memory, kind, PIECE, **({"pool": fresh.pool(flags=0)} if pooled else {})
        )
        addresses = sorted(
            made_at_once([ur.prepare(USM_KINDS[kind][0], **arguments) for _ in range(THREADS)])
        )
        check(min(np.diff(addresses)) >= PIECE, "two live allocations overlap")
        at_once([ur.prepare("urUSMFree", fresh.context, address) for address in addresses])

    return meet


#: By name: the entry point on which the threads meet, and the meeting.
MEETINGS = {
    "context": ("urQueueCreate", context),
    "queue": ("urEnqueueMemBufferWrite", queue(None)),
    "queue_out_of_order": ("urEnqueueMemBufferWrite", queue(OUT_OF_ORDER)),
    "queue_batched": ("urEnqueueMemBufferWrite", queue("SUBMISSION_BATCHED")),
    "buffer": ("urEnqueueMemBufferWrite", buffer("READ_WRITE")),
    "buffer_on_host": ("urEnqueueMemBufferWrite", buffer("READ_WRITE|ALLOC_HOST_POINTER")),
    "buffer_of_host_memory": ("urEnqueueMemBufferWrite", buffer("READ_WRITE|USE_HOST_POINTER")),
    "sub_buffers": ("urEnqueueMemBufferWrite", buffer("READ_WRITE", in_parts=True)),
    "image": ("urEnqueueMemImageWrite", image),
    "program": ("urKernelCreate", program),
    "kernel": (LAUNCH, kernel),
    "event": ("urEventWait", event),
    "command_buffer": ("urEnqueueCommandBufferExp", command_buffer),
    **{f"{kind}_memory": (function, allocator(kind, False)) for kind, (function, _) in USM_KINDS.items()},
    "pool": ("urUSMDeviceAlloc", allocator("device", True)),
}


def meet_often(ur, device, name):
    objects = Objects(ur, device)
    queues = [objects.new_queue() for _ in range(THREADS)]
    for _ in range(ROUNDS):
        MEETINGS[name][1](objects, queues)


def is_promised(name):
    return MEETINGS[name][0].startswith("urUSM")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=checks(function, prose=ALLOCATION if is_promised(name) else SHARED))
        for name, (function, _) in MEETINGS.items()
    ],
)
def test_threads_meet_on_a_new_object(sandbox, name):
    sandbox.check(meet_often, name, should=not is_promised(name))


def launch_in_a_race(ur, device):
    """Each thread has a device of its own where there are two."""
    needs_one_call_launch(ur)
    others = peers(ur, ur.info(device, "PLATFORM"), 1)
    shared = SharedContext(Objects(ur, device), [device, *others])
    sides = [shared.sides[0], shared.sides[-1]]
    kernels = [side.kernel("census.line") for side in sides]
    kernels = kernels[:1] * 2 if sides[0].kernels.code("census").is_il or not others else kernels
    queues = [side.new_queue() for side in sides]
    counts = [side.memory.usm("device", np.zeros(3, np.uint32)) for side in sides]
    launches = [
        ur.prepare(
            LAUNCH, hQueue=queue, hKernel=made, **launch_arguments(1, [count, np.uint64(0), np.uint64(1)])
        )
        for queue, made, count in zip(queues, kernels, counts, strict=True)
    ]

    together(lambda launch: [launch() for _ in range(LAUNCHES)], launches)

    for each in queues:
        ur.urQueueFinish(each)
    for count in counts:
        count.expect(np.array([0, LAUNCHES, 0], np.uint32), "a launch had another thread's arguments")


@checks(LAUNCH, prose=SHARED)
def test_threads_launch_one_kernel_with_their_own_arguments(sandbox):
    sandbox.check(launch_in_a_race, should=True)

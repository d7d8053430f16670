"""For each kind of handle: how to make one, and how to see that one works."""

import numpy as np

from conformance.queries.scene import SMALL_IMAGE
from fixtures import OUT, check, pattern
from fixtures.memory import Memory

SIZE = 64


def round_trip(scene, context, device, queue=None, buffer=None, seed=7):
    ur, data = scene.ur, pattern(SIZE, seed)
    queue = queue or ur.urQueueCreate(context, device)
    buffer = buffer or ur.urMemBufferCreate(context, "READ_WRITE", SIZE)
    seen = Memory(ur, context, device).host(SIZE)
    ur.urEnqueueMemBufferWrite(queue, buffer, True, 0, SIZE, data)
    ur.urEnqueueMemBufferRead(queue, buffer, True, 0, SIZE, seen)
    seen.expect(data, "data does not come back")


def use_device(scene, device):
    round_trip(scene, scene.ur.urContextCreate(phDevices=[device]), device)


def use_image(scene, image):
    region = (SMALL_IMAGE["width"], SMALL_IMAGE["height"], 1)
    data = pattern(4 * region[0] * region[1])
    seen = scene.memory.host(len(data))
    scene.ur.urEnqueueMemImageWrite(scene.queue, image, True, (0, 0, 0), region, 0, 0, data)
    scene.ur.urEnqueueMemImageRead(scene.queue, image, True, (0, 0, 0), region, 0, 0, seen)
    seen.expect(data, "pixels do not come back")


def use_kernel(scene, kernel):
    """The kernel is `basic.iota`."""
    out = scene.memory.buffer(SIZE)
    scene.ur.launch(scene.queue, kernel, SIZE // 4, [out, np.uint32(5)])
    scene.ur.urQueueFinish(scene.queue)
    out.expect(np.arange(5, 5 + SIZE // 4, dtype=np.uint32), "the kernel's result is wrong")


def use_event(scene, event):
    scene.ur.urEventWait(phEventWaitList=[event])
    after = scene.ur.urEnqueueEventsWait(scene.queue, phEventWaitList=[event], phEvent=OUT)
    scene.ur.urEventWait(phEventWaitList=[after])
    check.equal(scene.ur.info(after, "COMMAND_EXECUTION_STATUS"), "COMPLETE", "its dependant is not complete")


def use_pool(scene, pool):
    """The allocation is freed here, since the caller may release the pool next."""
    allocation = scene.memory.usm("device", pattern(SIZE), guard=0, pool=pool)
    allocation.expect(pattern(SIZE))
    scene.ur.urUSMFree(scene.context, allocation.base)


def use_command_buffer(scene, commands):
    scene.ur.urCommandBufferAppendMemBufferFillExp(commands, scene.buffer(SIZE), b"fill", 4, 0, SIZE)
    scene.ur.urCommandBufferFinalizeExp(commands)
    check(not scene.ur.info(commands, "DESCRIPTOR")["isUpdatable"], "DESCRIPTOR has changed")


def still_answers(query, expected):
    return lambda scene, handle: check.equal(
        scene.ur.info(handle, query), expected(scene), f"{query} has changed"
    )


def sub_buffer(scene):
    return scene.ur.urMemBufferPartition(
        scene.buffer(8192), "READ_WRITE", "REGION", {"origin": 4096, "size": SIZE}
    )


def use_buffer(scene, buffer):
    round_trip(scene, scene.context, scene.device, scene.queue, buffer)


def built_program(scene):
    """One that no fixture holds. Building IL is slow, so that goes by way of a binary."""
    kernels = scene.kernels
    if not kernels.code("basic").is_il:
        return kernels.built("basic")
    program = kernels.from_binary(kernels.binaries(kernels.program("basic"))[0])
    scene.ur.urProgramBuild(scene.context, program)
    return program


#: By the kind's name: its handle type, its maker and its user. The caller owns a reference to what is made.
KINDS = {
    "loader_config": (
        "loader_config",
        lambda scene: scene.ur.urLoaderConfigCreate(),
        still_answers(
            "AVAILABLE_LAYERS", lambda s: s.ur.info(s.ur.urLoaderConfigCreate(), "AVAILABLE_LAYERS")
        ),
    ),
    "adapter": (
        "adapter",
        lambda scene: next(each for each in scene.ur.fetch("urAdapterGet") if each == scene.adapter),
        still_answers("BACKEND", lambda scene: scene.ur.info(scene.platform, "BACKEND")),
    ),
    "sub_device": ("device", lambda scene: scene.sub_devices()[0], use_device),
    "context": (
        "context",
        lambda scene: scene.ur.urContextCreate(phDevices=[scene.device]),
        lambda scene, context: round_trip(scene, context, scene.device),
    ),
    "queue": (
        "queue",
        lambda scene: scene.ur.urQueueCreate(scene.context, scene.device),
        lambda scene, queue: round_trip(scene, scene.context, scene.device, queue),
    ),
    "buffer": ("mem", lambda scene: scene.buffer(SIZE), use_buffer),
    "sub_buffer": ("mem", sub_buffer, use_buffer),
    "image": ("mem", lambda scene: scene.image(), use_image),
    "sampler": (
        "sampler",
        lambda scene: scene.sampler(),
        still_answers("ADDRESSING_MODE", lambda scene: "REPEAT"),
    ),
    "pool": ("usm_pool", lambda scene: scene.pool(), use_pool),
    "physical_memory": (
        "physical_mem",
        lambda scene: scene.physical_memory(),
        still_answers("DEVICE", lambda scene: scene.device),
    ),
    "program": (
        "program",
        built_program,
        lambda scene, program: use_kernel(scene, scene.ur.urKernelCreate(program, "iota")),
    ),
    "kernel": ("kernel", lambda scene: scene.kernels("basic.iota"), use_kernel),
    "event": ("event", lambda scene: scene.event(), use_event),
    "command_buffer": ("exp_command_buffer", lambda scene: scene.command_buffer(), use_command_buffer),
}

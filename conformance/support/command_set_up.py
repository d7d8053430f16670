"""Makes what some commands need beside their operands, and gives the arguments that name it."""

import ctypes
from typing import TYPE_CHECKING

from conformance.support import command_arguments
from conformance.support.command_arguments import Arguments
from conformance.support.command_buffers import CommandBuffer

if TYPE_CHECKING:
    from conformance.support.jobs import Job


def kernel(job: "Job") -> Arguments:
    return {"hKernel": job.objects.kernel("blend.blend")}


def mapping(job: "Job", flags: str) -> Arguments:
    """Of the target. The host has written the source to it, if the command has one."""
    memory, shape = job.objects.memory, job.shape
    where = shape.target_start, shape.width
    address = job.ur.urEnqueueMemBufferMap(memory.queue, job.sides[1], True, flags, *where)
    if job.source:
        memory.view(address, shape.width).write(shape.source.window(job.source.data, shape.region))
    return {"pMappedPtr": address}


def recorded_copy(job: "Job") -> Arguments:
    commands = CommandBuffer(job.objects, enableProfiling=job.profiling)
    copy = command_arguments.buffer_copy(*job.sides, job.shape)
    commands.append("urCommandBufferAppendMemBufferCopyExp", pSyncPoint=None, **copy)
    commands.finalize()
    return {"hCommandBuffer": commands.handle}


def captured_copy(job: "Job") -> Arguments:
    ur, queue = job.ur, job.objects.new_queue()
    ur.urQueueBeginGraphCaptureExp(queue)
    try:
        ur.urEnqueueUSMMemcpy(queue, False, **command_arguments.usm_copy(*job.sides, job.shape))
    finally:  # a queue must not be left capturing
        graph = ur.urQueueEndGraphCaptureExp(queue)
    return {"hGraph": ur.urGraphInstantiateGraphExp(graph)}


def copying_task(job: "Job") -> Arguments:
    copy = command_arguments.usm_copy(*job.sides, job.shape)

    def task(_data: object) -> None:
        ctypes.memmove(copy["pDst"], copy["pSrc"], copy["size"])

    return {"pfnHostTask": task}


def allocation(job: "Job") -> Arguments:
    queue = job.objects.memory.queue
    address = job.ur.urEnqueueUSMDeviceAllocExp(queue, size=job.shape.width)
    job.ur.urQueueFinish(queue)
    return {"pMem": address}

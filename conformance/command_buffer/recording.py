"""A command buffer, and every command that can be appended to one."""

from dataclasses import dataclass

import numpy as np
import pytest

from conformance.order.bench import OUT_OF_ORDER, SIZE
from conformance.order.commands import COMMANDS
from fixtures import OUT, checks, current_spec, launch_arguments, needs, unsupported
from urcts.runtime.releases import spelled

APPEND_LAUNCH = "urCommandBufferAppendKernelLaunchWithArgsExp"
SUBMIT = "urEnqueueCommandBufferExp"
#: Of a kernel that gives commands which ignore it the time to overtake it: milliseconds on any device.
DELAY_ROUNDS = 1_500_000


class Recording:
    """Keywords are those of the descriptor."""

    def __init__(self, bench, **descriptor):
        needs("COMMAND_BUFFER_SUPPORT_EXP")
        self.bench, self.ur = bench, bench.ur
        self.handle = self.ur.urCommandBufferCreateExp(bench.context, bench.device, descriptor)
        #: An in-order buffer needs no sync points, so it is given none.
        self._in_order = descriptor.get("isInOrder", False)

    def append(self, function, after=(), **arguments):
        """Gives the sync point, followed by any outputs that `arguments` ask for."""
        links = {} if self._in_order else {"pSyncPointWaitList": list(after), "pSyncPoint": OUT}
        return self.ur.call(function, hCommandBuffer=self.handle, **{**links, **arguments})

    def launch(self, name, size, args, after=(), **more):
        range_ = launch_arguments(size, args, offset=0)
        return self.append(APPEND_LAUNCH, after, hKernel=self.bench.kernel(name), **range_, **more)

    def delay(self):
        return self.launch("basic.churn", 1, [self.bench.buffer(4).handle, np.uint32(DELAY_ROUNDS)])

    def copy(self, target, source, after=(), by_kernel=True):
        """Between places. Without a kernel, both must be buffers."""
        if by_kernel:
            return self.launch("basic.copy", target.size // 4, [target.handle, source.handle], after)
        extent = {"srcOffset": 0, "dstOffset": 0, "size": target.size}
        function = APPENDS["buffer_copy"].function
        return self.append(function, after, hSrcMem=source.handle, hDstMem=target.handle, **extent)

    def slow_copy(self, target, source, after=()):
        """A device may start commands in turn. Then only the duration of a producer lets others pass."""
        numbers = [np.uint32(number) for number in (target.size // 4, DELAY_ROUNDS // 2, 0)]
        return self.launch("append.slow_copy", 1, [target.handle, source.handle, *numbers], after)

    def finalize(self):
        self.ur.urCommandBufferFinalizeExp(self.handle)

    def submit(self, queue, **more):
        return self.ur.call(SUBMIT, hQueue=queue, hCommandBuffer=self.handle, **more)

    def run(self, queue=None):
        """By default out of order, since a driver may run a buffer's commands in turn on any other queue."""
        queue = queue or self.bench.queue(OUT_OF_ORDER)
        self.submit(queue)
        self.ur.urQueueFinish(queue)


def can_update(ur, device):
    """The device's update capabilities, as a set of names."""
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    return set(ur.info(device, "COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP"))


def needs_update(ur, device, *capabilities):
    for capability in sorted(set(capabilities) - can_update(ur, device)):
        unsupported(capability, f"the device cannot update {capability}")


#: What an append calls the parameters of its direct twin.
_RENAMED = {
    "hBufferSrc": "hSrcMem",
    "hBufferDst": "hDstMem",
    "bufferOrigin": "bufferOffset",
    "hostOrigin": "hostOffset",
    "pMem": "pMemory",
}


@dataclass(frozen=True)
class Append:
    #: That of its direct twin in `COMMANDS`.
    name: str
    function: str

    def prepare(self, bench, late=False):
        """The twin's job, with arguments for the append."""
        job = COMMANDS[self.name].prepare(bench, SIZE, late)
        arguments = job.arguments.items()
        job.arguments = {_RENAMED.get(k, k): v for k, v in arguments if not k.startswith("blocking")}
        return job


APPENDS = {
    name: Append(name, f"urCommandBufferAppend{function}Exp")
    for name, function in {
        "buffer_read": "MemBufferRead",
        "buffer_write": "MemBufferWrite",
        "buffer_copy": "MemBufferCopy",
        "buffer_fill": "MemBufferFill",
        "rect_read": "MemBufferReadRect",
        "rect_write": "MemBufferWriteRect",
        "rect_copy": "MemBufferCopyRect",
        "usm_fill": "USMFill",
        "usm_copy": "USMMemcpy",
        "usm_prefetch": "USMPrefetch",
        "usm_advise": "USMAdvise",
        "launch": "KernelLaunchWithArgs",
    }.items()
}


def each_append(**claim):
    return [
        pytest.param(append, id=name, marks=checks(append.function, **claim))
        for name, append in APPENDS.items()
        if spelled(current_spec(), append.function)
    ]

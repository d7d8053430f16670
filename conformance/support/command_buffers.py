"""A command buffer, and kernels that make its commands take time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.operands import Operand
from fixtures import OUT, Handle, Ur, launch_arguments, needs, unsupported
from urcts.runtime.prepared import Prepared

APPEND_LAUNCH = "urCommandBufferAppendKernelLaunchWithArgsExp"
SUBMIT = "urEnqueueCommandBufferExp"
#: Of a kernel that gives commands which ignore it the time to overtake it: milliseconds on any device.
DELAY_ROUNDS = 1_500_000
#: What appends call the parameters of the commands that a queue takes.
_RENAMED = {
    "hBufferSrc": "hSrcMem",
    "hBufferDst": "hDstMem",
    "bufferOrigin": "bufferOffset",
    "hostOrigin": "hostOffset",
    "pMem": "pMemory",
}


class CommandBuffer:
    """Keywords are those of the descriptor."""

    def __init__(self, objects: Objects, **descriptor: bool) -> None:
        self.objects, self.ur = objects, objects.ur
        self.handle = objects.command_buffer(**descriptor)
        #: An in-order buffer needs no sync points, so it is given none.
        self._in_order = descriptor.get("isInOrder", False)

    def append(self, function: str, after: Sequence[int] = (), **arguments: Any) -> Any:
        """Gives the sync point, followed by any outputs that `arguments` ask for.

        An argument may have the name that the queue's command gives it.
        """
        links = {} if self._in_order else {"pSyncPointWaitList": list(after), "pSyncPoint": OUT}
        return self.ur.call(function, **self._named({**links, **arguments}))

    def prepare(self, function: str, **arguments: Any) -> Prepared:
        """An append for a tight loop."""
        return self.ur.prepare(function, **self._named(arguments))

    def _named(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {
            "hCommandBuffer": self.handle,
            **{_RENAMED.get(name, name): v for name, v in arguments.items()},
        }

    def launch(
        self, name: str, size: int, args: Sequence[Any], after: Sequence[int] = (), **more: Any
    ) -> Any:
        range_ = launch_arguments(size, args, offset=0)
        return self.append(APPEND_LAUNCH, after, hKernel=self.objects.kernel(name), **range_, **more)

    def delay(self) -> Any:
        return self.launch("basic.churn", 1, [self.objects.buffer(4), np.uint32(DELAY_ROUNDS)])

    def copy(
        self, target: Operand, source: Operand, after: Sequence[int] = (), by_kernel: bool = True
    ) -> Any:
        """Of all their bytes. Without a kernel, both must be buffers."""
        if by_kernel:
            return self.launch("basic.copy", target.size // 4, [target.argument, source.argument], after)
        buffers = {"hSrcMem": source.argument, "hDstMem": target.argument}
        whole = {"srcOffset": 0, "dstOffset": 0, "size": target.size}
        return self.append("urCommandBufferAppendMemBufferCopyExp", after, **buffers, **whole)

    def slow_copy(self, target: Operand, source: Operand, after: Sequence[int] = ()) -> Any:
        """A device may start commands in turn. Then only the duration of a producer lets others pass."""
        numbers = [np.uint32(number) for number in (target.size // 4, DELAY_ROUNDS // 2, 0)]
        return self.launch("append.slow_copy", 1, [target.argument, source.argument, *numbers], after)

    def finalize(self) -> None:
        self.ur.urCommandBufferFinalizeExp(self.handle)

    def submit(self, queue: Handle, **more: Any) -> Any:
        return self.ur.call(SUBMIT, hQueue=queue, hCommandBuffer=self.handle, **more)

    def run(self, queue: Handle | None = None) -> None:
        """By default out of order, since a driver may run a buffer's commands in turn on any other queue."""
        queue = queue or self.objects.new_queue(OUT_OF_ORDER)
        self.submit(queue)
        self.ur.urQueueFinish(queue)


def can_update(ur: Ur, device: Handle) -> set[str]:
    """The device's update capabilities."""
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    return set(ur.info(device, "COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP"))


def needs_update(ur: Ur, device: Handle, *capabilities: str) -> None:
    for capability in sorted(set(capabilities) - can_update(ur, device)):
        unsupported(capability, f"the device cannot update {capability}")

"""Makes UR's objects on demand, so that a case pays only for what it uses."""

from functools import cached_property
from typing import Any

from conformance.support.images import BYTES, SMALL_IMAGE, Format
from conformance.support.operands import Operand, Operands
from conformance.support.virtual_memory import granularity
from fixtures import OUT, Bytes, Handle, Ur, backends, launch_arguments, needs, supports, unsupported
from fixtures.backends.objects import NativeObjects
from fixtures.held import Held, hold_event
from fixtures.kernels import Kernels
from fixtures.memory import Memory
from fixtures.process import this_process
from fixtures.state import running

OUT_OF_ORDER = "OUT_OF_ORDER_EXEC_MODE_ENABLE"


def partition(kind: str, member: str, *values: object) -> dict[str, Any]:
    """The `pProperties` of urDevicePartition."""
    properties = [{"type": kind, "value": {member: value}} for value in values]
    return {"pProperties": properties, "PropCount": len(properties)}


class Objects:
    """The objects of one device in one context, which is a new one unless it is given.

    An attribute is made once, when it is first read. A method makes a new object each time.
    """

    def __init__(self, ur: Ur, device: Handle, context: Handle | None = None) -> None:
        self.ur, self.device, self._context = ur, device, context
        self._kernels: dict[str, Handle] = {}
        self._scratch: Handle | None = None

    def make(self, function: str, /, *positional: Any, **arguments: Any) -> Handle:
        """Call a function that gives one handle."""
        handle: Handle = self.ur.call(function, *positional, **arguments)
        return handle

    @cached_property
    def platform(self) -> Handle:
        return this_process().handles(running().target).platform

    @cached_property
    def adapter(self) -> Handle:
        return this_process().handles(running().target).adapter

    @cached_property
    def context(self) -> Handle:
        return self._context or self.make("urContextCreate", phDevices=[self.device])

    @cached_property
    def queue(self) -> Handle:
        """An in-order queue."""
        return self.new_queue()

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.ur, self.context, self.device)

    @cached_property
    def kernels(self) -> Kernels:
        return Kernels(self.ur, self.context, self.device)

    @cached_property
    def operands(self) -> Operands:
        return Operands(self.memory, self.kernels, lambda: self.natives)

    @cached_property
    def natives(self) -> NativeObjects:
        """Makes objects of this context through the backend's own API."""
        return backends.for_device(running().target.device).objects(self.ur, self.context, self.device)

    def make_scratch(self) -> Handle:
        """A buffer of four bytes, for commands whose result nobody reads. Only the first call makes one."""
        self._scratch = self._scratch or self.memory.buffer(4)
        return self._scratch

    def operand(self, kind: str, data: Bytes) -> Operand:
        return self.operands.make(kind, data)

    def kernel(self, name: str) -> Handle:
        """The same one for each "file.entry". `kernels(name)` is a new one."""
        if name not in self._kernels:
            self._kernels[name] = self.kernels(name)
        return self._kernels[name]

    def hold(self, patience: float | None = None) -> Held:
        """A held event. On a GPU an allocation may wait for it, so the scratch buffer is made first."""
        self.make_scratch()
        return hold_event(self.ur, self.context, self.device, patience)

    def new_queue(self, flags: object = None) -> Handle:
        return self.make("urQueueCreate", self.context, self.device, {"flags": flags} if flags else None)

    def needs_partition(self, kind: str, device: Handle | None = None) -> None:
        """A device with one compute unit may list a kind of partition, and has nothing to divide."""
        device = device or self.device
        if kind not in self.ur.info(device, "SUPPORTED_PARTITIONS"):
            unsupported("SUPPORTED_PARTITIONS", f"the device cannot be partitioned {kind}")
        if self.ur.info(device, "PARTITION_MAX_SUB_DEVICES") < 2:
            unsupported("PARTITION_MAX_SUB_DEVICES", "the device has room for fewer than two sub-devices")

    def halves(self) -> dict[str, Any]:
        """The properties that give two sub-devices, or three where three compute units are all there is.

        A device that divides only into the hardware's own parts gives as many as it has.
        """
        kinds = self.ur.info(self.device, "SUPPORTED_PARTITIONS")
        if "EQUALLY" not in kinds and "BY_AFFINITY_DOMAIN" in kinds:
            self.needs_partition("BY_AFFINITY_DOMAIN")
            return partition("BY_AFFINITY_DOMAIN", "affinity_domain", "NEXT_PARTITIONABLE")
        self.needs_partition("EQUALLY")
        return partition("EQUALLY", "equally", self.ur.info(self.device, "MAX_COMPUTE_UNITS") // 2)

    def sub_devices(self) -> list[Handle]:
        return self.ur.fetch("urDevicePartition", hDevice=self.device, pProperties=self.halves())

    def buffer(self, size: int = 64, flags: str = "READ_WRITE") -> Handle:
        """With no contents. `memory.buffer` gives one that has some."""
        return self.make("urMemBufferCreate", self.context, flags, size)

    def image_arguments(self, form: Format = BYTES, shape: dict[str, Any] = SMALL_IMAGE) -> dict[str, Any]:
        needs("IMAGE_SUPPORT")
        described = {"pImageFormat": form.struct, "pImageDesc": {"height": 1, "depth": 1, **shape}}
        return {"hContext": self.context, **described}

    def image(self, form: Format = BYTES, shape: dict[str, Any] = SMALL_IMAGE) -> Handle:
        return self.make("urMemImageCreate", flags="READ_WRITE", **self.image_arguments(form, shape))

    def sampler_arguments(
        self, normalized: bool = True, addressing: str = "REPEAT", filtering: str = "LINEAR"
    ) -> dict[str, Any]:
        needs("IMAGE_SUPPORT")
        modes = {"normalizedCoords": normalized, "addressingMode": addressing, "filterMode": filtering}
        return {"hContext": self.context, "pDesc": modes}

    def sampler(self, *modes: Any) -> Handle:
        return self.make("urSamplerCreate", **self.sampler_arguments(*modes))

    def event(self, queue: Handle | None = None) -> Handle:
        """The completed event of a buffer write."""
        queue = queue or self.queue
        event = self.make(
            "urEnqueueMemBufferWrite", queue, self.buffer(), False, 0, 64, bytes(64), phEvent=OUT
        )
        self.ur.urQueueFinish(queue)
        return event

    def pool(self, **description: Any) -> Handle:
        needs("USM_POOL_SUPPORT")
        return self.make("urUSMPoolCreate", self.context, description)

    def granule(self) -> int:
        """The least size of physical memory."""
        needs("VIRTUAL_MEMORY_SUPPORT")
        return granularity(self.ur, self.context, self.device)

    def physical_memory(self, granules: int = 1) -> Handle:
        return self.make("urPhysicalMemCreate", self.context, self.device, granules * self.granule())

    def command_buffer(self, **descriptor: bool) -> Handle:
        """A bare handle. `CommandBuffer` records and submits."""
        needs("COMMAND_BUFFER_SUPPORT_EXP")
        return self.make("urCommandBufferCreateExp", self.context, self.device, descriptor)

    def command(self) -> Handle:
        """A kernel launch in a command buffer of its own."""
        return self.make(
            "urCommandBufferAppendKernelLaunchWithArgsExp",
            hCommandBuffer=self.command_buffer(
                isUpdatable=supports("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP")
            ),
            hKernel=self.kernels("basic.nothing"),
            **launch_arguments(1, [bytes(4)], offset=0),
            phCommand=OUT,
        )

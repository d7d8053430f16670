"""The table of objects. For each kind: how to make one, how to wrap its native handle, and how to use it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from conformance.support.case_objects import CaseObjects
from conformance.support.handles import function_of
from conformance.support.images import SMALL_IMAGE
from conformance.support.objects import Objects
from conformance.support.operands import sub_buffer
from conformance.support.ordering import status
from conformance.support.programs import rebuilt
from fixtures import OUT, Handle, check, pattern

#: Of the buffers that are made and used here.
SIZE = 64
Arguments = Callable[[Objects], dict[str, Any]]


@dataclass(frozen=True)
class Creation:
    """A call that makes an object. It is data, so that a loop or a race can prepare it once."""

    function: str
    arguments: Arguments

    def __call__(self, objects: CaseObjects, *leading: int, **more: Any) -> Handle:
        """A wrapping function's leading argument is the native handle."""
        return objects.make(self.function, *leading, **self.arguments(objects), **more)


@dataclass(frozen=True)
class Kind:
    ctype: str
    #: The caller owns a reference to what it gives.
    make: Callable[[CaseObjects], Handle]
    #: Does real work with the object, and checks it.
    use: Callable[[CaseObjects, Handle], object]
    wrap: Creation | None = None
    #: The queries that an object and its wrapper answer alike.
    shared_queries: str = ""

    def function(self, verb: str) -> str:
        """Such as its `Retain` or its `GetNativeHandle`."""
        return function_of(self.ctype, verb)


def round_trip(
    objects: Objects, queue: Handle | None = None, buffer: Handle | None = None, seed: int = 7
) -> None:
    """Write to a buffer and read it back."""
    queue, buffer = queue or objects.queue, buffer or objects.buffer(SIZE)
    data, seen = pattern(SIZE, seed), objects.memory.host(SIZE)
    objects.ur.urEnqueueMemBufferWrite(queue, buffer, True, 0, SIZE, data)
    objects.ur.urEnqueueMemBufferRead(queue, buffer, True, 0, SIZE, seen)
    seen.expect(data, "data does not come back")


def use_device(objects: Objects, device: Handle) -> None:
    round_trip(Objects(objects.ur, device))


def _use_buffer(objects: Objects, buffer: Handle) -> None:
    round_trip(objects, buffer=buffer)


def _use_image(objects: Objects, image: Handle) -> None:
    region = (SMALL_IMAGE["width"], SMALL_IMAGE["height"], 1)
    data = pattern(4 * region[0] * region[1])
    seen = objects.memory.host(len(data))
    objects.ur.urEnqueueMemImageWrite(objects.queue, image, True, (0, 0, 0), region, 0, 0, data)
    objects.ur.urEnqueueMemImageRead(objects.queue, image, True, (0, 0, 0), region, 0, 0, seen)
    seen.expect(data, "pixels do not come back")


def use_kernel(objects: Objects, kernel: Handle) -> None:
    """The kernel is `basic.iota`."""
    out = objects.memory.buffer(SIZE)
    objects.ur.launch(objects.queue, kernel, SIZE // 4, [out, np.uint32(5)])
    objects.ur.urQueueFinish(objects.queue)
    out.expect(np.arange(5, 5 + SIZE // 4, dtype=np.uint32), "the kernel's result is wrong")


def use_event(objects: Objects, event: Handle) -> None:
    ur = objects.ur
    ur.urEventWait(phEventWaitList=[event])
    after = ur.urEnqueueEventsWait(objects.queue, phEventWaitList=[event], phEvent=OUT)
    ur.urEventWait(phEventWaitList=[after])
    check.equal(status(ur, after), "COMPLETE", "its dependant is not complete")


def _use_pool(objects: Objects, pool: Handle) -> None:
    """The allocation is freed here, since the caller may release the pool next."""
    allocation = objects.memory.usm("device", pattern(SIZE), guard=0, pool=pool)
    allocation.expect(pattern(SIZE))
    objects.ur.urUSMFree(objects.context, allocation.base)


def _use_command_buffer(objects: Objects, commands: Handle) -> None:
    objects.ur.urCommandBufferAppendMemBufferFillExp(commands, objects.buffer(SIZE), b"fill", 4, 0, SIZE)
    objects.ur.urCommandBufferFinalizeExp(commands)
    check(not objects.ur.info(commands, "DESCRIPTOR")["isUpdatable"], "DESCRIPTOR has changed")


def _still_answers(
    query: str, expected: Callable[[CaseObjects], object]
) -> Callable[[CaseObjects, Handle], object]:
    return lambda o, handle: check.equal(o.ur.info(handle, query), expected(o), f"{query} has changed")


def _in_context(objects: Objects) -> dict[str, Any]:
    return {"hContext": objects.context}


def _on_device(objects: Objects) -> dict[str, Any]:
    return {"hContext": objects.context, "hDevice": objects.device}


def _wrapped(stem: str, arguments: Arguments = _in_context) -> Creation:
    return Creation(f"ur{stem}CreateWithNativeHandle", arguments)


KINDS = {
    "loader_config": Kind(
        "ur_loader_config_handle_t",
        Creation("urLoaderConfigCreate", lambda o: {}),
        _still_answers(
            "AVAILABLE_LAYERS", lambda o: o.ur.info(o.ur.urLoaderConfigCreate(), "AVAILABLE_LAYERS")
        ),
    ),
    "adapter": Kind(
        "ur_adapter_handle_t",
        lambda o: next(each for each in o.ur.fetch("urAdapterGet") if each == o.adapter),
        _still_answers("BACKEND", lambda o: o.ur.info(o.platform, "BACKEND")),
    ),
    "sub_device": Kind(
        "ur_device_handle_t",
        lambda o: o.sub_devices()[0],
        use_device,
        _wrapped("Device", lambda o: {"hAdapter": o.adapter}),
        "NAME MAX_COMPUTE_UNITS PARENT_DEVICE PLATFORM",
    ),
    "context": Kind(
        "ur_context_handle_t",
        Creation("urContextCreate", lambda o: {"phDevices": [o.device]}),
        lambda o, context: round_trip(Objects(o.ur, o.device, context)),
        _wrapped("Context", lambda o: {"hAdapter": o.adapter, "phDevices": [o.device]}),
        "NUM_DEVICES DEVICES",
    ),
    "queue": Kind(
        "ur_queue_handle_t",
        Creation("urQueueCreate", _on_device),
        round_trip,
        _wrapped("Queue", _on_device),
        "CONTEXT DEVICE",
    ),
    "buffer": Kind(
        "ur_mem_handle_t", lambda o: o.buffer(SIZE), _use_buffer, _wrapped("MemBuffer"), "CONTEXT"
    ),
    "sub_buffer": Kind(
        "ur_mem_handle_t", lambda o: sub_buffer(o.memory, o.buffer(8192), 4096, SIZE), _use_buffer
    ),
    "image": Kind(
        "ur_mem_handle_t",
        Creation("urMemImageCreate", lambda o: {"flags": "READ_WRITE", **o.image_arguments()}),
        _use_image,
        _wrapped("MemImage", Objects.image_arguments),
        "CONTEXT SIZE",
    ),
    "sampler": Kind(
        "ur_sampler_handle_t",
        Creation("urSamplerCreate", Objects.sampler_arguments),
        _still_answers("ADDRESSING_MODE", lambda o: "REPEAT"),
        _wrapped("Sampler"),
        "CONTEXT NORMALIZED_COORDS FILTER_MODE",
    ),
    "pool": Kind("ur_usm_pool_handle_t", Objects.pool, _use_pool),
    "physical_memory": Kind(
        "ur_physical_mem_handle_t",
        Creation("urPhysicalMemCreate", lambda o: {"size": o.granule(), **_on_device(o)}),
        _still_answers("DEVICE", lambda o: o.device),
    ),
    "program": Kind(
        "ur_program_handle_t",
        lambda o: rebuilt(o, "basic"),
        lambda o, program: use_kernel(o, o.ur.urKernelCreate(program, "iota")),
        _wrapped("Program"),
        "CONTEXT NUM_DEVICES DEVICES",
    ),
    "kernel": Kind(
        "ur_kernel_handle_t",
        Creation("urKernelCreate", lambda o: {"hProgram": o.kernels.program("basic"), "pKernelName": "iota"}),
        use_kernel,
        _wrapped("Kernel", lambda o: {"hContext": o.context, "hProgram": o.kernels.program("basic")}),
        "CONTEXT PROGRAM FUNCTION_NAME NUM_ARGS",
    ),
    "event": Kind(
        "ur_event_handle_t", Objects.event, use_event, _wrapped("Event"), "CONTEXT COMMAND_EXECUTION_STATUS"
    ),
    "command_buffer": Kind("ur_exp_command_buffer_handle_t", Objects.command_buffer, _use_command_buffer),
}
#: By kind, the call that wraps a native handle.
WRAPPERS = {name: kind.wrap for name, kind in KINDS.items() if kind.wrap}

"""Iterations of a tight loop: the whole life of each kind of object, and one run of a command."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from conformance.support.command_buffers import APPEND_LAUNCH
from conformance.support.handles import function_of, native_of
from conformance.support.jobs import Job
from conformance.support.kinds import KINDS, WRAPPERS, Arguments, Creation
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.programs import binary_of, needs_one_call_launch
from conformance.support.usm import allocation_arguments
from fixtures import LAUNCH, OUT, Handle, Ur, launch_arguments, needs, pattern, unsupported
from fixtures.memory import USM_KINDS
from urcts.runtime.outputs import Output
from urcts.runtime.prepared import Prepared

SIZE = 16384
#: Calls that leave all as it was, once they have been made in their order.
Iteration = Sequence[Callable[[], object]]
#: The entry point that makes an object, and what prepares the calls of its life.
Life = tuple[str, Callable[[Objects], Iteration]]
Use = Callable[[Output], Prepared]


def one_run(job: Job, queue: Handle, options: dict[str, Any]) -> Iteration:
    """The command, what undoes it, and the release of their events."""
    ur, command = job.ur, job.command
    calls = [ur.prepare(command.function, **job.direct_arguments(queue, **options))]
    if command.undo:
        shared = {key: value for key, value in options.items() if key.startswith("phEvent")}
        undoing = job.undo_arguments(queue, calls[0].outputs[command.undo.output])
        calls.append(ur.prepare(command.undo.function, **undoing, **shared))
    events = [call.outputs["phEvent"] for call in calls if "phEvent" in call.outputs]
    if len(calls) > 1:  # the queue may be out of order
        calls.insert(1, ur.prepare("urQueueFinish", queue))
    return [*calls, ur.prepare("urQueueFinish", queue), *(ur.prepare("urEventRelease", e) for e in events)]


def lifetime(ur: Ur, create: Prepared, *uses: Use) -> Iteration:
    """The calls that make an object, use it, and release it. A use takes the object's output."""
    made, ctype = create.output, create.output.ctype
    counting = [ur.prepare(function_of(ctype, verb), made) for verb in ("Retain", "Release")]
    return [create, *counting, *(use(made) for use in uses), counting[1]]


def simple(function: str, arguments: Arguments) -> Life:
    return function, lambda o: lifetime(o.ur, o.ur.prepare(function, **arguments(o)))


def plain(kind: str) -> Life:
    creation = KINDS[kind].make
    assert isinstance(creation, Creation)
    return simple(creation.function, creation.arguments)


def written(o: Objects) -> Use:
    return lambda buffer: o.ur.prepare("urEnqueueMemBufferWrite", o.queue, buffer, True, 0, 64, pattern(64))


def finished(o: Objects) -> Use:
    return lambda _: o.ur.prepare("urQueueFinish", o.queue)


def buffer(flags: str, host: bool = False) -> Life:
    def calls(o: Objects) -> Iteration:
        properties = {"pHost": o.memory.host(SIZE, alignment=4096)} if host else None
        create = o.ur.prepare("urMemBufferCreate", o.context, flags, SIZE, properties)
        return lifetime(o.ur, create, written(o), finished(o))

    return "urMemBufferCreate", calls


def sub_buffer(o: Objects) -> Iteration:
    whole = o.ur.prepare("urMemBufferCreate", o.context, "READ_WRITE", SIZE)
    part = o.ur.prepare(
        "urMemBufferPartition", whole.output, "READ_WRITE", "REGION", {"origin": 0, "size": 64}
    )
    return [whole, *lifetime(o.ur, part, written(o), finished(o)), o.ur.prepare("urMemRelease", whole.output)]


def queues(flags: str | int) -> Life:
    def calls(o: Objects) -> Iteration:
        ur, target = o.ur, o.buffer()
        create = ur.prepare("urQueueCreate", o.context, o.device, {"flags": flags})
        fill = ur.prepare("urEnqueueMemBufferFill", create.output, target, bytes(4), 4, 0, 64, phEvent=OUT)
        rest = [
            ur.prepare(f, create.output) for f in ("urEnqueueEventsWait", "urQueueFinish", "urQueueRelease")
        ]
        return [create, fill, *rest, ur.prepare("urEventRelease", fill.output)]

    return "urQueueCreate", calls


def usm(kind: str, **arguments: Any) -> Life:
    function, _ = USM_KINDS[kind]

    def calls(o: Objects) -> Iteration:
        allocate = o.ur.prepare(function, **allocation_arguments(o.memory, kind, SIZE, **arguments))
        return [allocate, o.ur.prepare("urUSMFree", o.context, allocate.output)]

    return function, calls


def pool(o: Objects) -> Iteration:
    needs("USM_POOL_SUPPORT", "USM_DEVICE_SUPPORT")
    create = o.ur.prepare("urUSMPoolCreate", o.context, {"flags": 0})
    allocate = o.ur.prepare("urUSMDeviceAlloc", o.context, o.device, pool=create.output, size=64)
    free = o.ur.prepare("urUSMFree", o.context, allocate.output)
    return [create, allocate, free, o.ur.prepare("urUSMPoolRelease", create.output)]


def address_range(o: Objects) -> Iteration:
    reserve = o.ur.prepare("urVirtualMemReserve", o.context, size=o.granule())
    return [reserve, o.ur.prepare("urVirtualMemFree", o.context, reserve.output, o.granule())]


def from_il(o: Objects) -> dict[str, Any]:
    code = o.kernels.code("link_callee")
    if not code.is_il:
        unsupported("IL_VERSION", "the backend's programs are not made from IL")
    return {"hContext": o.context, "pIL": code.data, "length": len(code.data)}


def from_binary(o: Objects, binary: bytes | None = None) -> dict[str, Any]:
    binary = binary or binary_of(o.kernels, "basic")
    return {"hContext": o.context, "phDevices": [o.device], "pLengths": [len(binary)], "ppBinaries": [binary]}


def built_program(o: Objects) -> Iteration:
    binary = binary_of(o.kernels, "link_bystander")
    create = o.ur.prepare("urProgramCreateWithBinary", **from_binary(o, binary))
    return lifetime(o.ur, create, lambda made: o.ur.prepare("urProgramBuild", o.context, made))


def sub_devices(o: Objects) -> Iteration:
    count = o.ur.urDevicePartition(o.device, o.halves(), pNumDevicesRet=OUT)
    split = o.ur.prepare("urDevicePartition", o.device, o.halves(), count, OUT)
    parts = o.ur.ffi.cast("ur_device_handle_t *", split.output.pointer)
    part = o.ur.poisoned("ur_device_handle_t")
    holder = o.ur.ffi.cast("ur_device_handle_t *", part.pointer)
    release = o.ur.prepare("urDeviceRelease", part)

    def release_each() -> None:
        for index in range(count):
            holder[0] = parts[index]
            release()

    return [split, release_each, o.ur.prepare("urDevicePartition", o.device, o.halves(), pNumDevicesRet=OUT)]


def command_buffer(o: Objects) -> Iteration:
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    ur, source, target = o.ur, o.buffer(), o.buffer()
    return lifetime(
        ur,
        ur.prepare("urCommandBufferCreateExp", o.context, o.device, {}),
        lambda made: ur.prepare("urCommandBufferAppendMemBufferCopyExp", made, source, target, 0, 0, 64),
        lambda made: ur.prepare(
            "urCommandBufferAppendMemBufferFillExp", made, o.buffer(), bytes(4), 4, 0, 64
        ),
        lambda made: ur.prepare("urCommandBufferFinalizeExp", made),
        lambda made: ur.prepare("urEnqueueCommandBufferExp", o.queue, made),
        finished(o),
    )


def unsubmitted_launches(o: Objects) -> Iteration:
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    ur, target = o.ur, o.buffer()
    launch = {"hKernel": o.kernels("basic.fill"), **launch_arguments(4, [target, np.uint32(1)], offset=0)}
    return lifetime(
        ur,
        ur.prepare("urCommandBufferCreateExp", o.context, o.device, {}),
        lambda made: ur.prepare(APPEND_LAUNCH, hCommandBuffer=made, **launch, pSyncPoint=OUT),
        lambda made: ur.prepare(
            "urCommandBufferAppendMemBufferFillExp", made, o.buffer(), bytes(4), 4, 0, 64
        ),
        lambda made: ur.prepare("urCommandBufferFinalizeExp", made),
    )


def unused_command_buffer(o: Objects) -> dict[str, Any]:
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    return {"hContext": o.context, "hDevice": o.device, "pCommandBufferDesc": {}}


def launched_kernel(o: Objects) -> Iteration:
    create = o.ur.prepare("urKernelCreate", o.kernels.program("basic"), "fill")
    launch = launch_arguments(4, [o.buffer(), np.uint32(1)], offset=0)
    needs_one_call_launch(o.ur)
    return lifetime(o.ur, create, lambda made: o.ur.prepare(LAUNCH, o.queue, made, **launch), finished(o))


def wrapper(kind: str) -> Life:
    def calls(o: Objects) -> Iteration:
        if kind in ("image", "sampler"):
            needs("IMAGE_SUPPORT")
        arguments = WRAPPERS[kind].arguments(o)
        program = arguments.get("hProgram")
        native = o.natives.make(kind, native_of(o.ur, program, o.device) if program else 0).address
        unowned = {"isNativeHandleOwned": False}
        create = o.ur.prepare(WRAPPERS[kind].function, native, **arguments, pProperties=unowned)
        return [create, o.ur.prepare(function_of(create.output.ctype, "Release"), create.output)]

    return WRAPPERS[kind].function, calls


def callback(o: Objects) -> Iteration:
    first = o.ur.urEnqueueEventsWait(o.queue, phEvent=OUT)
    # A refusal in the loop would strand its event.
    o.ur.urEventSetCallback(first, "COMPLETE", lambda *_: None)
    o.ur.urEventWait(phEventWaitList=[first])
    marker = o.ur.prepare("urEnqueueEventsWait", o.queue, phEvent=OUT)
    return lifetime(
        o.ur,
        marker,
        lambda event: o.ur.prepare("urEventSetCallback", event, "COMPLETE", lambda *_: None),
        lambda event: o.ur.prepare("urEventWait", phEventWaitList=event),
    )


def deleter(o: Objects) -> Iteration:
    create = o.ur.prepare("urContextCreate", phDevices=[o.device])
    return lifetime(
        o.ur, create, lambda made: o.ur.prepare("urContextSetExtendedDeleter", made, lambda _: None)
    )


def failing(function: str, arguments: Arguments) -> Life:
    """A call that an adapter may refuse. One that accepts it makes an object, which is released."""

    def calls(o: Objects) -> Iteration:
        attempt = o.ur.prepare(function, **arguments(o))
        release = o.ur.prepare(function_of(attempt.output.ctype, "Release"), attempt.output)
        return [lambda: release() if attempt.result() == "SUCCESS" else None]

    return function, calls


REFUSED_LIVES: dict[str, Life] = {
    "unknown_kernel": failing(
        "urKernelCreate", lambda o: {"hProgram": o.kernels.program("basic"), "pKernelName": "no_such_kernel"}
    ),
    "bad_binary": failing("urProgramCreateWithBinary", lambda o: from_binary(o, b"not a program\0" * 9)),
    "updatable_command_buffer": failing(
        "urCommandBufferCreateExp",
        lambda o: unused_command_buffer(o) | {"pCommandBufferDesc": {"isUpdatable": True}},
    ),
    "huge_buffer": failing(
        "urMemBufferCreate", lambda o: {"hContext": o.context, "flags": "READ_WRITE", "size": 1 << 50}
    ),
}
LIVES: dict[str, Life] = {
    "loader_config": plain("loader_config"),
    "sub_device": ("urDevicePartition", sub_devices),
    "context": plain("context"),
    "deleter": ("urContextSetExtendedDeleter", deleter),
    "queue": queues(0),
    "queue_unused": plain("queue"),
    "queue_out_of_order": queues(OUT_OF_ORDER),
    "queue_profiling": queues("PROFILING_ENABLE"),
    "queue_batched": queues("SUBMISSION_BATCHED"),
    "buffer": buffer("READ_WRITE"),
    "buffer_on_host": buffer("READ_WRITE|ALLOC_HOST_POINTER"),
    "buffer_copied": buffer("READ_WRITE|ALLOC_COPY_HOST_POINTER", host=True),
    "buffer_of_host_memory": buffer("READ_WRITE|USE_HOST_POINTER", host=True),
    "sub_buffer": ("urMemBufferPartition", sub_buffer),
    "image": plain("image"),
    "sampler": plain("sampler"),
    **{f"usm_{kind}": usm(kind) for kind in USM_KINDS},
    **{f"usm_{kind}_aligned": usm(kind, pUSMDesc={"align": 256}) for kind in USM_KINDS},
    "pool": ("urUSMPoolCreate", pool),
    "address_range": ("urVirtualMemReserve", address_range),
    "physical_memory": plain("physical_memory"),
    "program_from_il": simple("urProgramCreateWithIL", from_il),
    "program_from_binary": simple("urProgramCreateWithBinary", from_binary),
    "program_built": ("urProgramBuild", built_program),
    "kernel": plain("kernel"),
    "command_buffer": ("urCommandBufferCreateExp", command_buffer),
    "command_buffer_unused": simple("urCommandBufferCreateExp", unused_command_buffer),
    "kernel_launched": ("urKernelCreate", launched_kernel),
    **{f"{kind}_wrapper": wrapper(kind) for kind in WRAPPERS if kind != "sub_device"},
    "unsubmitted_launches": ("urCommandBufferFinalizeExp", unsubmitted_launches),
    "event_callback": ("urEventSetCallback", callback),
    **REFUSED_LIVES,
}

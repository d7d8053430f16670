"""Queues, events and kernels that came about in each way that an application has."""

from collections.abc import Collection

from conformance.support.handles import native_of, release
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.ordering import small_command
from conformance.support.references import retire
from fixtures import Handle, struct

#: More commands than a queue has streams or lists, and more events than one pool of them holds.
_LONG_USE = 260


def queue_from(objects: Objects, origin: str, flags: Collection[str] = ()) -> Handle:
    """`fresh`, `used`, `wrapped` around the native handle of another, or `foreign`, which takes no flags."""
    ur, context, device = objects.ur, objects.context, objects.device
    if origin == "foreign":
        return objects.make(
            "urQueueCreateWithNativeHandle", objects.natives.make("queue").address, context, device
        )
    if origin == "used":
        _release_queues_of_other_kinds(objects)
    queue = objects.new_queue(set(flags))
    if origin == "wrapped":
        note = objects.memory.host(bytes(64))  # an adapter may say here what the handle is, and need it back
        native = native_of(ur, queue, device, pDesc={"pNativeData": note})
        described = struct("ur_queue_native_desc_t", pNativeData=note)
        properties = {"pNext": struct("ur_queue_properties_t", flags=set(flags), pNext=described)}
        return objects.make("urQueueCreateWithNativeHandle", native, context, device, properties)
    if origin == "used":
        _use_for_long(objects, queue, with_events="DISCARD_EVENTS" not in flags)
    return queue


def _release_queues_of_other_kinds(objects: Objects) -> None:
    """A context may keep their lists, streams and events for the next queue."""
    ur = objects.ur
    for flags in ("SUBMISSION_IMMEDIATE", "SUBMISSION_BATCHED", f"{OUT_OF_ORDER}|PROFILING_ENABLE"):
        queue = objects.new_queue(flags)
        event = small_command(objects, queue)
        retire(ur, queue)
        ur.urQueueFinish(queue)
        release(ur, event, queue)


def _use_for_long(objects: Objects, queue: Handle, with_events: bool) -> None:
    ur, fill = objects.ur, (queue, objects.make_scratch(), bytes(4), 4, 0, 4)
    calls = [ur.prepare("urEnqueueMemBufferFill", *fill)]
    if with_events:
        calls = [
            ur.prepare("urEnqueueMemBufferFill", *fill, phEvent=ur.poisoned("ur_event_handle_t", initial=0))
        ]
        calls.append(ur.prepare("urEventRelease", calls[0].output))
    for _ in range(_LONG_USE):
        for call in calls:
            call()
    ur.urQueueFinish(queue)


def wrapped_event(objects: Objects, event: Handle) -> Handle:
    native = native_of(objects.ur, event, objects.device)
    return objects.make(
        "urEventCreateWithNativeHandle", native, objects.context, {"isNativeHandleOwned": False}
    )


def kernel_from(objects: Objects, origin: str, name: str) -> Handle:
    """`name` is "file.entry".

    linked: its program was compiled and linked. wrapped: around the native handle of another kernel.
    foreign: the native API made it. of_wrapped_program: its program is a wrapper.
    """
    ur, context, device = objects.ur, objects.context, objects.device
    file, _, entry = name.partition(".")
    if origin == "linked":
        program = ur.urProgramLink(context, phPrograms=[objects.kernels.compiled(file)])
        return objects.make("urKernelCreate", program, entry)
    program = objects.kernels.program(file)
    if origin == "of_wrapped_program":
        wrapper = ur.urProgramCreateWithNativeHandle(native_of(ur, program, device), context)
        return objects.make("urKernelCreate", wrapper, entry)
    native = native_of(ur, ur.urKernelCreate(program, entry), device)
    if origin == "foreign":
        native = objects.natives.kernel(native_of(ur, program, device), entry).address
    return objects.make("urKernelCreateWithNativeHandle", native, context, program)

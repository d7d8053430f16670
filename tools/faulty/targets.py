"""What a quiet fault can be aimed at: groups of entry points, and the `$roles` that each one fills."""

from urcts.spec import Function, Spec


def _named(pattern: str, words: str) -> list[str]:
    return [pattern.format(word) for word in words.split()]


_OBJECTS = "Context Queue Event Mem Sampler Program Kernel"
_BLOCKING = "MemBufferRead MemBufferWrite MemBufferReadRect MemBufferWriteRect MemImageRead MemImageWrite"

#: Only entry points that work on the OpenCL adapter, where the faults are scored.
GROUPS = {
    "BLOCKING_ENQUEUES": _named("urEnqueue{}", f"{_BLOCKING} MemBufferMap USMMemcpy"),
    "ENQUEUES": _named(
        "urEnqueue{}",
        f"""{_BLOCKING} MemBufferMap USMMemcpy EventsWait EventsWaitWithBarrier EventsWaitWithBarrierExt
        MemBufferCopy MemBufferCopyRect MemBufferFill MemImageCopy MemUnmap USMFill USMPrefetch
        KernelLaunchWithArgsExp CommandBufferExp""",
    ),
    "APPENDS": _named(
        "urCommandBufferAppend{}Exp",
        "KernelLaunchWithArgs USMMemcpy USMFill MemBufferCopy MemBufferCopyRect MemBufferFill",
    ),
    "HINTS": _named("urCommandBufferAppend{}Exp", "USMPrefetch USMAdvise"),
    "LAUNCHES": ["urEnqueueKernelLaunchWithArgsExp", "urCommandBufferAppendKernelLaunchWithArgsExp"],
    "RETAINS": [*_named("ur{}Retain", f"Adapter LoaderConfig {_OBJECTS}"), "urCommandBufferRetainExp"],
    "RELEASES": [*_named("ur{}Release", f"Adapter LoaderConfig {_OBJECTS}"), "urCommandBufferReleaseExp"],
    "PARENT_CREATES": [
        *_named("ur{}Create", "Context Queue"),
        *_named("ur{}CreateWithNativeHandle", "Context Queue Program"),
        *_named("urProgram{}", "CreateWithIL CreateWithBinary Link LinkExp"),
    ],
    "USM_ALLOCS": _named("urUSM{}Alloc", "Host Device Shared"),
    "WRAPS": _named("ur{}CreateWithNativeHandle", "Context Queue Event MemBuffer Sampler Program Kernel"),
    "GET_INFOS": [
        *_named("ur{}GetInfo", f"Adapter Platform Device MemImage {_OBJECTS}"),
        *_named("urKernelGet{}Info", "Group SubGroup"),
        "urUSMGetMemAllocInfo",
        "urProgramGetBuildInfo",
        "urEventGetProfilingInfo",
    ],
}


def roles(spec: Spec, function: Function) -> dict[str, str]:
    """The names that differ between entry points which one fault treats alike."""
    found = {}
    for parameter in function.parameters:
        if parameter.name.startswith("blocking"):
            found["blocking"] = parameter.name
        if parameter.base in spec.handles and parameter.depth == 0:
            found.setdefault("handle", parameter.name)
        if parameter.base in spec.handles and parameter.output:
            found.setdefault("created", parameter.name)
    return found

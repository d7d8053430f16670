"""Threads that make objects at once each get their own, and it works."""

from itertools import pairwise

import numpy as np
import pytest

from conformance.support.handles import native_of, release, taken_by
from conformance.support.kinds import KINDS, WRAPPERS, use_device, use_kernel
from conformance.support.objects import Objects
from conformance.support.programs import binary_of, check_runs
from conformance.support.threads import THREADS, marked, thread_safe, together
from conformance.support.usm import allocate
from conformance.support.waiting import eventually
from fixtures import OUT, check, checks, needs, slow, unclear, unsupported
from fixtures.memory import USM_KINDS

TURNS, CHURN = 12, 2000
ALLOCATION = "INTRO, Multithreading and Concurrency: all functions that allocate memory are thread-safe"
NAMES = ["iota", "fill", "copy", "scale_add"]


def make_together(make):
    """What `make(thread)` gives, by thread, when all threads call it several times."""
    made = together(lambda thread: [make(thread) for _ in range(TURNS)])
    assert len(set().union(*made)) == THREADS * TURNS, "two calls give the same object"
    return made


def release_together(ur, made, parent=None, start=None):
    for handles in made:
        counts = {ur.info(handle, "REFERENCE_COUNT") for handle in handles}
        check.equal(counts, {1}, "a new object does not have one reference")
    together(lambda handles: release(ur, *handles), made)
    if parent:
        restored = eventually(lambda: ur.info(parent, "REFERENCE_COUNT") == start)
        check(restored, "the parent's reference count has changed")


@marked("urContextCreate", "urContextRelease")
def test_contexts(ur, device, objects):
    made = make_together(lambda _: ur.urContextCreate(phDevices=[device]))

    for contexts in made:
        check.equal(ur.info(contexts[0], "DEVICES"), [device], "a context has other devices")
    release_together(ur, made)
    use_device(objects, device)


@marked("urDevicePartition", "urDeviceRelease")
def test_sub_devices(ur, device, objects):
    properties = objects.halves()

    made = together(lambda _: ur.fetch("urDevicePartition", hDevice=device, pProperties=properties))

    check.equal(len({len(parts) for parts in made}), 1, "threads get different numbers of sub-devices")
    for parts in made:
        check.equal(
            {ur.info(part, "PARENT_DEVICE") for part in parts}, {device}, "a sub-device has another parent"
        )
    together(lambda parts: release(ur, *parts), made)


@marked("urKernelCreate", "urKernelRelease")
def test_kernels(ur, kernels, objects):
    program = kernels.program("basic")
    start = ur.info(program, "REFERENCE_COUNT")

    made = make_together(lambda thread: ur.urKernelCreate(program, NAMES[thread]))

    for name, handles in zip(NAMES, made, strict=True):
        names = {ur.info(kernel, "FUNCTION_NAME") for kernel in handles}
        check.equal(names, {name}, "a thread gets another thread's kernel")
    release_together(ur, made, program, start)
    use_kernel(objects, kernels("basic.iota"))


@checks("urMemBufferCreate", "urMemRelease", prose=ALLOCATION)
def test_buffers(ur, context):
    start = ur.info(context, "REFERENCE_COUNT")

    made = make_together(lambda thread: ur.urMemBufferCreate(context, "READ_WRITE", 4096 << thread))

    for thread, buffers in enumerate(made):
        sizes = {ur.info(buffer, "SIZE") for buffer in buffers}
        check.equal(sizes, {4096 << thread}, "a thread gets a buffer of another thread's size")
    release_together(ur, made, context, start)


@pytest.mark.parametrize(
    "kind",
    [pytest.param(k, marks=checks(f, "urUSMFree", prose=ALLOCATION)) for k, (f, _) in USM_KINDS.items()],
)
def test_usm(ur, context, queue, memory, kind):
    needs(USM_KINDS[kind][1])

    def allocate_twice(thread):
        ur.urUSMFree(context, allocate(memory, kind, 64 << thread))
        return allocate(memory, kind, 64 << thread)

    made = make_together(allocate_twice)

    spans = sorted((start, 64 << thread) for thread, starts in enumerate(made) for start in starts)
    apart = all(start + size <= after for (start, size), (after, _) in pairwise(spans))
    assert apart, "allocations of different threads overlap"
    seen = [memory.host(size) for _, size in spans]
    for index, (start, size) in enumerate(spans):
        ur.urEnqueueUSMFill(queue, start, 1, np.uint8(index), size)
    for (start, size), copy in zip(spans, seen, strict=True):
        ur.urEnqueueUSMMemcpy(queue, False, copy, start, size)
    ur.urQueueFinish(queue)
    for index, copy in enumerate(seen):
        copy.expect(np.full(copy.size, index, np.uint8), "an allocation does not keep its bytes")
    together(lambda starts: [ur.urUSMFree(context, start) for start in starts], made)


@pytest.mark.parametrize(
    "kind", [pytest.param(kind, marks=thread_safe(wrap.function)) for kind, wrap in WRAPPERS.items()]
)
@unclear(
    "The spec does not say which native handles can be wrapped.",
    "urMemBufferCreateWithNativeHandle returned INVALID_VALUE, *",
    cases="buffer",
)
def test_wrappers(ur, device, objects, kind):
    natives = [native_of(ur, KINDS[kind].make(objects), device) for _ in range(2)]
    function, arguments = WRAPPERS[kind].function, WRAPPERS[kind].arguments(objects)

    made = together(
        lambda thread: [ur.call(function, natives[thread % 2], **arguments) for _ in range(TURNS)]
    )

    for thread, handles in enumerate(made):
        seen = {native_of(ur, handle, device) for handle in handles}
        check.equal(seen, {natives[thread % 2]}, "a thread gets a wrapper of another native object")
    if kind != "sub_device":  # whose wrappers are lent
        together(lambda handles: release(ur, *handles), made)


@marked("urPlatformCreateWithNativeHandle")
def test_platform_wrappers(ur, adapter, platform):
    native = ur.urPlatformGetNativeHandle(platform)

    made = together(lambda _: {ur.urPlatformCreateWithNativeHandle(native, adapter) for _ in range(TURNS)})

    natives = {ur.urPlatformGetNativeHandle(each) for each in set().union(*made)}
    check.equal(natives, {native}, "a thread gets a wrapper of another native object")


@marked("urProgramCreateWithBinary", "urProgramBuild", "urProgramRelease")
def test_programs_from_binaries(ur, context, kernels, objects):
    files = ["basic", "order_global"] * (THREADS // 2)
    binaries = [binary_of(kernels, file) for file in files]

    def build(binary):
        program = kernels.from_binary(binary)
        ur.urProgramBuild(context, program)
        return program

    programs = together(build, binaries)

    for file, program in zip(files, programs, strict=True):
        if file == "basic":
            use_kernel(objects, ur.urKernelCreate(program, "iota"))
        else:
            ur.urKernelCreate(program, "exchange")
    together(lambda program: release(ur, program), programs)


@marked("urProgramCreateWithIL")
def test_programs_from_il(ur, context, kernels):
    codes = [kernels.code(file) for file in ("basic", "order_global")]
    if not codes[0].is_il:
        unsupported("IL_VERSION", "the backend's programs are not made from IL")
    start, ils = ur.info(context, "REFERENCE_COUNT"), [codes[thread % 2].data for thread in range(THREADS)]

    made = make_together(lambda thread: ur.urProgramCreateWithIL(context, ils[thread], len(ils[thread])))

    for il, programs in zip(ils, made, strict=True):
        sizes = {ur.urProgramGetInfo(program, "IL", 0, None, OUT) for program in programs}
        check(sizes <= {len(il), len(il) + 1}, "a thread gets a program of another thread's IL")
    release_together(ur, made, context, start)


@slow
@pytest.mark.parametrize(
    "functions",
    [
        pytest.param(functions, id=functions[-1], marks=thread_safe(*functions))
        for functions in (
            ["urProgramCompile", "urProgramLink"],
            ["urProgramCompileExp", "urProgramLinkExp"],
            ["urProgramBuildExp"],
        )
    ],
)
def test_compiling(ur, context, device, kernels, functions):
    names = {"threads_first": "first", "threads_second": "second"}
    programs = [kernels.unbuilt(file) for file in names]

    def build(program):
        for function in functions:
            given = {"hContext": context, "phDevices": [device], "hProgram": program, "phPrograms": [program]}
            program = ur.call(function, **taken_by(function, **given)) or program
        return program

    built = together(build, programs)

    for program, name in zip(built, names.values(), strict=True):
        check.equal(ur.result("urKernelCreate", program, name), "SUCCESS", "a program lacks its own kernel")


@marked("urProgramDynamicLinkExp")
def test_dynamic_links(ur, context, queue, memory, kernels):
    needs("DYNAMIC_LINK_SUPPORT_EXP")
    pairs = [[kernels.for_dynamic_link(file) for file in ("link_caller", "link_callee")] for _ in range(2)]

    together(lambda pair: ur.urProgramDynamicLinkExp(context, phPrograms=pair), pairs)

    for caller, _ in pairs:
        check_runs(ur, queue, memory, caller, "call_other_object")


def wrap_while_others_release(ur, device):
    objects = Objects(ur, device)
    properties, count = objects.halves(), len(objects.sub_devices())
    adapter = ur.info(ur.info(device, "PLATFORM"), "ADAPTER")

    def churn(_):
        divide = ur.prepare(
            "urDevicePartition", device, properties, count, ur.poisoned("ur_device_handle_t", count)
        )
        unwrap = ur.prepare("urDeviceGetNativeHandle", divide.output)
        wraps = [ur.prepare("urDeviceCreateWithNativeHandle", unwrap.output, adapter) for _ in range(2)]
        drop = ur.prepare("urDeviceRelease", divide.output)
        for _ in range(CHURN):
            for call in (divide, unwrap, *wraps):
                call()
            if wraps[0].output.value != wraps[1].output.value:
                return False
            drop()
            release(ur, *divide.output.values[1:])
        return True

    with ur.recorder.looping():
        same = together(churn)
    check(all(same), "one native device has two wrappers")


@slow
@marked("urDeviceCreateWithNativeHandle", "urDeviceRelease")
@checks("urDeviceCreateWithNativeHandle", says="always return the same handle")
def test_sub_devices_are_wrapped_while_others_are_released(sandbox):
    """The other tests make all their objects first, and release them afterwards."""
    sandbox.check(wrap_while_others_release)

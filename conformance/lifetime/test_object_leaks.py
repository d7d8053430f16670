"""Making and releasing an object, asking about one, or failing to make one leaves nothing behind."""

import numpy as np
import pytest

from conformance.command_buffer.recording import APPEND_LAUNCH
from conformance.lifetime.growth import expect_no_device_growth, expect_no_growth
from conformance.lifetime.references import Counts, expect_no_forgotten_reference, function_of, objects_if_any
from conformance.queries.scene import RGBA8, SMALL_IMAGE, Scene
from conformance.shapes.kinds import KINDS
from fixtures import OUT, UrError, checks, current_spec, launch_arguments, needs, pattern, slow, unsupported
from fixtures.memory import USM_KINDS
from urcts.runtime.queries import GET_INFO

SIZE = 16384
SLACK = 8
#: One takes pointers as its input; the others ask the hardware, slowly.
NOT_REPEATED = ("BINARIES", "GLOBAL_MEM_FREE", "CURRENT_CLOCK_THROTTLE_REASONS", "FAN_SPEED")


def lifetime(ur, create, *uses):
    """The calls that make an object, use it, and release it. A use takes the object's output."""
    made, ctype = create.output, create.output.ctype
    counting = [ur.prepare(function_of(ctype, verb), made) for verb in ("Retain", "Release")]
    return [create, *counting, *(use(made) for use in uses), counting[1]]


def simple(function, arguments):
    return function, lambda s: lifetime(s.ur, s.ur.prepare(function, **arguments(s)))


def written(s):
    return lambda buffer: s.ur.prepare("urEnqueueMemBufferWrite", s.queue, buffer, True, 0, 64, pattern(64))


def finished(s):
    return lambda _: s.ur.prepare("urQueueFinish", s.queue)


def buffer(flags, host=False):
    def calls(s):
        properties = {"pHost": s.memory.host(SIZE, alignment=4096)} if host else None
        create = s.ur.prepare("urMemBufferCreate", s.context, flags, SIZE, properties)
        return lifetime(s.ur, create, written(s), finished(s))

    return "urMemBufferCreate", calls


def sub_buffer(s):
    whole = s.ur.prepare("urMemBufferCreate", s.context, "READ_WRITE", SIZE)
    part = s.ur.prepare(
        "urMemBufferPartition", whole.output, "READ_WRITE", "REGION", {"origin": 0, "size": 64}
    )
    return [whole, *lifetime(s.ur, part, written(s), finished(s)), s.ur.prepare("urMemRelease", whole.output)]


def queues(flags):
    def calls(s):
        ur, target = s.ur, s.buffer()
        create = ur.prepare("urQueueCreate", s.context, s.device, {"flags": flags})
        fill = ur.prepare("urEnqueueMemBufferFill", create.output, target, bytes(4), 4, 0, 64, phEvent=OUT)
        rest = [
            ur.prepare(f, create.output) for f in ("urEnqueueEventsWait", "urQueueFinish", "urQueueRelease")
        ]
        return [create, fill, *rest, ur.prepare("urEventRelease", fill.output)]

    return "urQueueCreate", calls


def usm(kind, **arguments):
    function, query = USM_KINDS[kind]

    def calls(s):
        needs(query)
        placement = {} if kind == "host" else {"hDevice": s.device}
        allocate = s.ur.prepare(function, s.context, size=SIZE, **placement, **arguments)
        return [allocate, s.ur.prepare("urUSMFree", s.context, allocate.output)]

    return function, calls


def pool(s):
    needs("USM_POOL_SUPPORT", "USM_DEVICE_SUPPORT")
    create = s.ur.prepare("urUSMPoolCreate", s.context, {"flags": 0})
    allocate = s.ur.prepare("urUSMDeviceAlloc", s.context, s.device, pool=create.output, size=64)
    free = s.ur.prepare("urUSMFree", s.context, allocate.output)
    return [create, allocate, free, s.ur.prepare("urUSMPoolRelease", create.output)]


def address_range(s):
    reserve = s.ur.prepare("urVirtualMemReserve", s.context, size=s.granule())
    return [reserve, s.ur.prepare("urVirtualMemFree", s.context, reserve.output, s.granule())]


def image(s):
    needs("IMAGE_SUPPORT")
    shape = {**SMALL_IMAGE, "depth": 1}
    return {"hContext": s.context, "flags": "READ_WRITE", "pImageFormat": RGBA8, "pImageDesc": shape}


def sampler(s):
    needs("IMAGE_SUPPORT")
    return {"hContext": s.context, "pDesc": {"addressingMode": "CLAMP", "filterMode": "NEAREST"}}


def from_il(s):
    code = s.kernels.code("link_callee")
    if not code.is_il:
        unsupported("IL_VERSION", "the backend's programs are not made from IL")
    return {"hContext": s.context, "pIL": code.data, "length": len(code.data)}


def from_binary(s, binary=None):
    binary = binary or s.kernels.binaries(s.kernels.program("basic"))[0]
    return {"hContext": s.context, "phDevices": [s.device], "pLengths": [len(binary)], "ppBinaries": [binary]}


def built_program(s):
    binary = s.kernels.binaries(s.kernels.program("link_bystander"))[0]
    create = s.ur.prepare("urProgramCreateWithBinary", **from_binary(s, binary))
    return lifetime(s.ur, create, lambda made: s.ur.prepare("urProgramBuild", s.context, made))


def sub_devices(s):
    count = s.ur.urDevicePartition(s.device, s.halves(), pNumDevicesRet=OUT)
    split = s.ur.prepare("urDevicePartition", s.device, s.halves(), count, OUT)
    parts = s.ur.ffi.cast("ur_device_handle_t *", split.output.pointer)
    part = s.ur.poisoned("ur_device_handle_t")
    holder, release = (
        s.ur.ffi.cast("ur_device_handle_t *", part.pointer),
        s.ur.prepare("urDeviceRelease", part),
    )

    def release_each():
        for index in range(count):
            holder[0] = parts[index]
            release()

    return [split, release_each, s.ur.prepare("urDevicePartition", s.device, s.halves(), pNumDevicesRet=OUT)]


def command_buffer(s):
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    ur, source, target = s.ur, s.buffer(), s.buffer()
    return lifetime(
        ur,
        ur.prepare("urCommandBufferCreateExp", s.context, s.device, {}),
        lambda made: ur.prepare("urCommandBufferAppendMemBufferCopyExp", made, source, target, 0, 0, 64),
        lambda made: ur.prepare(
            "urCommandBufferAppendMemBufferFillExp", made, s.buffer(), bytes(4), 4, 0, 64
        ),
        lambda made: ur.prepare("urCommandBufferFinalizeExp", made),
        lambda made: ur.prepare("urEnqueueCommandBufferExp", s.queue, made),
        finished(s),
    )


def unsubmitted_launches(s):
    needs("COMMAND_BUFFER_SUPPORT_EXP")
    ur, target = s.ur, s.buffer()
    launch = {"hKernel": s.kernels("basic.fill"), **launch_arguments(4, [target, np.uint32(1)], offset=0)}
    return lifetime(
        ur,
        ur.prepare("urCommandBufferCreateExp", s.context, s.device, {}),
        lambda made: ur.prepare(APPEND_LAUNCH, hCommandBuffer=made, **launch, pSyncPoint=OUT),
        lambda made: ur.prepare(
            "urCommandBufferAppendMemBufferFillExp", made, s.buffer(), bytes(4), 4, 0, 64
        ),
        lambda made: ur.prepare("urCommandBufferFinalizeExp", made),
    )


def callback(s):
    first = s.ur.urEnqueueEventsWait(s.queue, phEvent=OUT)
    s.ur.urEventSetCallback(
        first, "COMPLETE", lambda *_: None
    )  # a refusal in the loop would strand its event
    s.ur.urEventWait(phEventWaitList=[first])
    marker = s.ur.prepare("urEnqueueEventsWait", s.queue, phEvent=OUT)
    return lifetime(
        s.ur,
        marker,
        lambda event: s.ur.prepare("urEventSetCallback", event, "COMPLETE", lambda *_: None),
        lambda event: s.ur.prepare("urEventWait", phEventWaitList=event),
    )


def deleter(s):
    create = s.ur.prepare("urContextCreate", phDevices=[s.device])
    return lifetime(
        s.ur, create, lambda made: s.ur.prepare("urContextSetExtendedDeleter", made, lambda _: None)
    )


def failing(function, arguments):
    """A call that an adapter may refuse. One that accepts it makes an object, which is released."""

    def calls(s):
        attempt = s.ur.prepare(function, **arguments(s))
        release = s.ur.prepare(function_of(attempt.output.ctype, "Release"), attempt.output)
        return [lambda: attempt.result() == "SUCCESS" and release()]

    return function, calls


#: By name: the entry point, and what makes the calls of one turn.
LOOPS = {
    "loader_config": simple("urLoaderConfigCreate", lambda s: {}),
    "sub_device": ("urDevicePartition", sub_devices),
    "context": simple("urContextCreate", lambda s: {"phDevices": [s.device]}),
    "deleter": ("urContextSetExtendedDeleter", deleter),
    "queue": queues(0),
    "queue_out_of_order": queues("OUT_OF_ORDER_EXEC_MODE_ENABLE|PROFILING_ENABLE"),
    "buffer": buffer("READ_WRITE"),
    "buffer_on_host": buffer("READ_WRITE|ALLOC_HOST_POINTER"),
    "buffer_copied": buffer("READ_WRITE|ALLOC_COPY_HOST_POINTER", host=True),
    "buffer_of_host_memory": buffer("READ_WRITE|USE_HOST_POINTER", host=True),
    "sub_buffer": ("urMemBufferPartition", sub_buffer),
    "image": simple("urMemImageCreate", image),
    "sampler": simple("urSamplerCreate", sampler),
    **{f"usm_{kind}": usm(kind) for kind in USM_KINDS},
    **{f"usm_{kind}_aligned": usm(kind, pUSMDesc={"align": 256}) for kind in USM_KINDS},
    "pool": ("urUSMPoolCreate", pool),
    "address_range": ("urVirtualMemReserve", address_range),
    "physical_memory": simple(
        "urPhysicalMemCreate", lambda s: {"hContext": s.context, "hDevice": s.device, "size": s.granule()}
    ),
    "program_from_il": simple("urProgramCreateWithIL", from_il),
    "program_from_binary": simple("urProgramCreateWithBinary", from_binary),
    "program_built": ("urProgramBuild", built_program),
    "kernel": simple(
        "urKernelCreate", lambda s: {"hProgram": s.kernels.program("basic"), "pKernelName": "iota"}
    ),
    "command_buffer": ("urCommandBufferCreateExp", command_buffer),
    "unsubmitted_launches": ("urCommandBufferFinalizeExp", unsubmitted_launches),
    "event_callback": ("urEventSetCallback", callback),
    "unknown_kernel": failing(
        "urKernelCreate", lambda s: {"hProgram": s.kernels.program("basic"), "pKernelName": "no_such_kernel"}
    ),
    "bad_binary": failing("urProgramCreateWithBinary", lambda s: from_binary(s, b"not a program\0" * 9)),
    "huge_buffer": failing(
        "urMemBufferCreate", lambda s: {"hContext": s.context, "flags": "READ_WRITE", "size": 1 << 50}
    ),
}


@slow
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=checks(function)) for name, (function, _) in LOOPS.items()]
)
def test_object_leaks_nothing(request, ur, native, context, device, queue, name):
    call_off = expect_no_forgotten_reference(ur, context, queue)
    scene = Scene(request)
    calls = LOOPS[name][1](scene)
    parents = [context, scene.kernels.program("basic")] if "kernel" in name else [context]
    counts = Counts(ur, objects_if_any(native, ur, context, device), parents)

    try:
        if expect_no_growth(calls, turns=8 if name == "program_built" else 32):
            expect_no_device_growth(ur, device, calls)
    except UrError:
        call_off()  # the turn ended before its release
        raise

    counts.expect_near_start(SLACK)


def every_query():
    for kind, (ctype, *_) in {**KINDS, "platform": ("platform",), "device": ("device",)}.items():
        function = GET_INFO.get(f"ur_{ctype}_handle_t")
        if function in current_spec().functions:
            yield pytest.param(kind, function, id=kind, marks=checks(function))


@pytest.mark.parametrize(("kind", "function"), list(every_query()))
def test_queries_leak_nothing(request, ur, native, context, device, queue, kind, function):
    """A query that answers with a handle lends it."""
    scene = Scene(request)
    handle = KINDS[kind][1](scene) if kind in KINDS else getattr(scene, kind)
    expect_no_forgotten_reference(ur, context, queue)
    related = {"event": lambda: [queue], "kernel": lambda: [scene.kernels.program("basic")]}
    watched = [context, *related.get(kind, list)(), *([handle] if kind in KINDS else [])]
    counts = Counts(ur, objects_if_any(native, ur, context, device), watched)
    calls = []
    for query in current_spec().queries(function):
        if query.short in NOT_REPEATED:
            continue
        size = ur.prepare(function, handle, query.name, 0, None, OUT)
        if size.result() == "SUCCESS" and 0 < size.output.value < 1 << 20:
            answer = ur.poisoned("uint8_t", size.output.value)
            calls += [size.result, ur.prepare(function, handle, query.name, answer.size, answer).result]

    expect_no_growth(calls, turns=16)

    counts.expect_near_start(SLACK)

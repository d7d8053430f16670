"""Arguments that are set on the kernel, and the launches that use them. Only older headers have these."""

import numpy as np
import pytest

from conformance.kernel.arguments import some_scalars
from conformance.kernel.ranges import Report
from conformance.support.images import FLOATS
from conformance.support.local_memory import FourLocals
from fixtures import (
    OUT,
    Local,
    check,
    checks,
    launch_arguments,
    needs,
    pattern,
    raises,
    validation,
    variation,
)
from fixtures.repeatable import in_place

PLAIN, COOPERATIVE, CUSTOM = (
    "urEnqueueKernelLaunch",
    "urEnqueueCooperativeKernelLaunchExp",
    "urEnqueueKernelLaunchCustomExp",
)


def set_arguments(ur, kernel, arguments):
    """Last first, since no order is prescribed."""
    for index, value in reversed(list(enumerate(arguments))):
        if isinstance(value, Local):
            ur.urKernelSetArgLocal(kernel, index, value.size)
        elif isinstance(value, bytes | np.generic):
            ur.urKernelSetArgValue(kernel, index, len(bytes(memoryview(value))), pArgValue=value)
        else:
            ur.urKernelSetArgMemObj(kernel, index, hArgValue=value)


def enqueue(ur, queue, kernel, size, local=None, function=PLAIN, **keywords):
    given = launch_arguments(size, (), local, [0] * np.size(size))
    del given["pArgs"]
    return ur.call(function, hQueue=queue, hKernel=kernel, **given, **keywords)


def needs_if_declared(ur, query):
    if ur.spec.enums["ur_device_info_t"].find(query):
        needs(query)


@checks("urKernelSetArgValue", says=["Set kernel argument to a value", "will be copied"])
@checks("urKernelSetArgMemObj", PLAIN)
def test_values_are_copied_and_last_until_replaced(ur, queue, memory, kernels, hold):
    kernel, other = kernels("arguments.scalars"), kernels("arguments.scalars")
    values, _ = some_scalars(1)
    outs, scratch, results = [memory.buffer(56) for _ in values], memory.host(8), []
    set_arguments(ur, kernel, [outs[0], *values])
    set_arguments(ur, other, [memory.buffer(56), *some_scalars(3)[0]])
    held = hold()

    for index, (out, value) in enumerate(zip(outs, some_scalars(2)[0], strict=True)):
        scratch.write(value)
        ur.urKernelSetArgValue(kernel, index + 1, len(value), {}, scratch)
        scratch.write(bytes(8))
        ur.urKernelSetArgMemObj(kernel, 0, {"memoryAccess": "WRITE_ONLY"}, out)
        enqueue(ur, queue, kernel, 1, phEventWaitList=[held])
        values[index] = value
        results.append(b"".join(each.ljust(8, b"\0") for each in values))

    held.let_go()
    ur.urQueueFinish(queue)
    for out, expected in zip(outs, results, strict=True):
        out.expect(expected, "a launch did not get the arguments that were set at its call")


@checks("urKernelSetArgLocal", says=["Set kernel argument to a local", "size of the local buffer"])
def test_local_argument_can_grow_alone(ur, queue, memory, kernels):
    kernel = kernels("locals.four_locals")
    for index, counts in enumerate([(3, 5, 7, 9), (1025, 5, 7, 9)]):
        arrays = FourLocals(memory, counts)
        set_arguments(ur, kernel, arrays.arguments[:2] if index else arrays.arguments)
        ur.urKernelSetArgMemObj(kernel, 4, hArgValue=arrays.arguments[4])
        enqueue(ur, queue, kernel, arrays.SIZE, arrays.GROUP)
        ur.urQueueFinish(queue)
        arrays.expect()


@checks("urKernelSetArgPointer", says=["Set a USM pointer", "Pointer obtained by USM allocation"])
@pytest.mark.parametrize("kind", ["host", "device", "shared"])
def test_pointers(ur, queue, memory, kernels, kind):
    kernel = kernels("basic.copy")
    source, target = memory.usm(kind, pattern(52)), memory.usm(kind, pattern(44, 2))

    ur.urKernelSetArgPointer(kernel, 1, pArgValue=source + 12)
    ur.urKernelSetArgPointer(kernel, 0, {}, target + 4)

    enqueue(ur, queue, kernel, 10)
    ur.urQueueFinish(queue)
    target.expect(np.concatenate([pattern(44, 2)[:4], pattern(52)[12:]]))


@pytest.mark.parametrize(
    ("function", "parameter"),
    [
        pytest.param(name, parameter, marks=checks(name, says=says), id=name)
        for name, parameter, says in [
            ("urKernelSetArgPointer", "pArgValue", "considered null"),
            ("urKernelSetArgMemObj", "hArgValue", "handle of Memory object"),
        ]
    ],
)
def test_null_replaces_an_argument(ur, queue, memory, kernels, function, parameter):
    kernel, out, other = kernels("arguments.addresses"), memory.buffer(24), memory.buffer(8)
    set_arguments(ur, kernel, [out, other, np.uint64(77), other])

    ur.call(function, kernel, 1, **{parameter: None})

    enqueue(ur, queue, kernel, 1)
    ur.urQueueFinish(queue)
    seen = out.read(np.uint64)
    first, between, last = seen.tolist()
    check(first == 0, "a null argument arrived as an address", again=in_place(seen[:1], [0]))
    check(between == 77 and last != 0, "an argument beside the null one changed")


@checks("urKernelSetArgSampler", says="Set a Sampler object")
def test_sampler_replaces_the_last(ur, context, queue, memory, kernels):
    needs("IMAGE_SUPPORT")
    kernel, pixels = kernels("image_access.sample"), np.repeat(np.float32([1, 2, 3]), 4)
    form, shape = FLOATS.struct, {"type": "IMAGE2D", "width": 3, "height": 1}
    image = ur.urMemImageCreate(context, "READ_WRITE|ALLOC_COPY_HOST_POINTER", form, shape, pixels)
    out = memory.buffer(16)
    set_arguments(ur, kernel, [out, memory.buffer(np.float32([1.5, 0.5])), image])

    for normalized, pixel in [(False, 2), (True, 3)]:
        modes = {"normalizedCoords": normalized, "addressingMode": "CLAMP_TO_EDGE", "filterMode": "NEAREST"}
        ur.urKernelSetArgSampler(kernel, 3, hArgValue=ur.urSamplerCreate(context, modes))
        enqueue(ur, queue, kernel, 1)
        ur.urQueueFinish(queue)
        out.expect(np.full(4, pixel, np.float32), "the kernel did not use the sampler that was set")


@validation
@pytest.mark.parametrize(
    "function",
    [
        pytest.param(name, marks=checks(name, returns="INVALID_KERNEL_ARGUMENT_INDEX"))
        for name in (
            "urKernelSetArgValue",
            "urKernelSetArgLocal",
            "urKernelSetArgPointer",
            "urKernelSetArgMemObj",
        )
    ],
)
def test_index_past_the_last(ur, kernels, function):
    values = {
        "urKernelSetArgValue": {"argSize": 4, "pArgValue": np.uint32(0)},
        "urKernelSetArgLocal": {"argSize": 4},
    }
    kernel = kernels("basic.fill")

    # The header lists the code and gives no condition for it.
    with raises("INVALID_KERNEL_ARGUMENT_INDEX", should=True):
        ur.call(function, kernel, 2, **values.get(function, {}))


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(
            name, marks=checks(name, says=["offset used to calculate", "number of local work-items"])
        )
        for name in (PLAIN, COOPERATIVE, CUSTOM)
    ],
)
def test_range_and_events(ur, queue, memory, kernels, hold, function):
    extra = {}
    if function == COOPERATIVE:
        needs_if_declared(ur, "COOPERATIVE_KERNEL_SUPPORT_EXP")
    if function == CUSTOM:
        needs_if_declared(ur, "LAUNCH_PROPERTIES_SUPPORT_EXP")
        extra = {"launchPropList": [{"id": "IGNORE"}]}
    # A cooperative launch may be limited to one work-group.
    groups = 1 if function == COOPERATIVE else 2
    takes_offset = ur.spec.functions[function].parameter("pGlobalWorkOffset")
    kernel = kernels("ranges.report")
    for local in [(7,), (5, 3), (2, 3, 4)]:
        with variation(f"groups of {local}"):
            size, offset = [groups * n for n in local], (9, 8, 7)[: len(local)] if takes_offset else None
            report = Report(memory, size)
            set_arguments(ur, kernel, report.arguments)
            given = {"workDim": len(size), "pGlobalWorkSize": size, "pLocalWorkSize": local, **extra}
            held = hold()

            done = ur.call(
                function,
                queue,
                kernel,
                **given,
                pGlobalWorkOffset=offset,
                phEventWaitList=[held],
                phEvent=OUT,
            )

            held.settle()
            status = ur.info(done, "COMMAND_EXECUTION_STATUS")
            held.check(status != "COMPLETE", "the command ran before its dependency")
            held.let_go()
            ur.urEventWait(phEventWaitList=[done])
            report.expect(local, offset)


@checks("urKernelSuggestMaxCooperativeGroupCountExp", COOPERATIVE)
def test_cooperative_groups_run_at_once(ur, device, queue, memory, kernels):
    needs_if_declared(ur, "COOPERATIVE_KERNEL_SUPPORT_EXP")
    kernel, suggest = kernels("meeting.meet"), "urKernelSuggestMaxCooperativeGroupCountExp"
    known = {"hDevice": device, "workDim": 1, "pLocalWorkSize": [32], "localWorkSize": 32}
    declared = {name: value for name, value in known.items() if ur.spec.functions[suggest].parameter(name)}
    groups = ur.call(suggest, kernel, **declared, dynamicSharedMemorySize=0)
    assert groups >= 1
    seen = memory.buffer(4 * groups)
    set_arguments(ur, kernel, [memory.buffer(np.uint32(0)), seen, np.uint32(1 << 20)])

    enqueue(ur, queue, kernel, 32 * groups, 32, function=COOPERATIVE)

    ur.urQueueFinish(queue)
    seen.expect(np.full(groups, groups, np.uint32), "the work-groups did not all run at once")

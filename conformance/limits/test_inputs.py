"""A call reads no more of a range than it has dimensions, and none of it after it has returned."""

import numpy as np
import pytest

from conformance.support.command_buffers import APPEND_LAUNCH, CommandBuffer, needs_update
from fixtures import LAUNCH, OUT, checks, launch_arguments, needs, validation, variation

pytestmark = pytest.mark.parametrize("dimensions", [1, 2], ids=["1d", "2d"])
SAYS = "number of dimensions"
ITEMS = 24
EXPECTED = np.arange(5, 5 + ITEMS, dtype=np.uint32)


def ranges(dimensions):
    size, local, offset = ((ITEMS, 1)[:dimensions], (4, 1)[:dimensions], (0, 0)[:dimensions])
    return {"all given": (size, local, offset), "no local size": (size, None, offset)}


def check_launches(ur, queue, memory, kernels, dimensions):
    for label, (size, local, offset) in ranges(dimensions).items():
        with variation(label):
            kernel, out = kernels("basic.iota"), memory.buffer(4 * ITEMS)
            with ur.guarding_inputs():
                ur.launch(queue, kernel, size, [out, np.uint32(5)], local, offset)
            ur.urQueueFinish(queue)
            out.expect(EXPECTED, "the kernel's result is wrong")


@checks(LAUNCH, says=SAYS)
def test_launch(ur, queue, memory, kernels, dimensions):
    check_launches(ur, queue, memory, kernels, dimensions)


@checks(APPEND_LAUNCH)
def test_appended_launch(ur, queue, memory, objects, dimensions):
    for label, (size, local, offset) in ranges(dimensions).items():
        with variation(label):
            commands, kernel = CommandBuffer(objects), objects.kernel("basic.iota")
            out = memory.buffer(4 * ITEMS)
            with ur.guarding_inputs():
                commands.append(
                    APPEND_LAUNCH,
                    hKernel=kernel,
                    **launch_arguments(size, [out, np.uint32(5)], local, offset),
                )
            commands.finalize()
            commands.run(queue)
            out.expect(EXPECTED, "the kernel's result is wrong")


@checks("urCommandBufferUpdateKernelLaunchExp")
def test_update(ur, device, queue, memory, objects, dimensions):
    needs_update(ur, device, "GLOBAL_WORK_SIZE", "LOCAL_WORK_SIZE", "GLOBAL_WORK_OFFSET")
    commands, out = CommandBuffer(objects, isUpdatable=True), memory.buffer(4 * ITEMS)
    size, local, offset = map(list, ranges(dimensions)["all given"])
    first = launch_arguments(local, [out, np.uint32(5)], local, offset)
    _, command = commands.append(APPEND_LAUNCH, hKernel=objects.kernel("basic.iota"), **first, phCommand=OUT)
    commands.finalize()
    new = {"pNewGlobalWorkSize": size, "pNewLocalWorkSize": local, "pNewGlobalWorkOffset": offset}

    with ur.guarding_inputs():
        ur.urCommandBufferUpdateKernelLaunchExp(
            hCommandBuffer=commands.handle,
            pUpdateKernelLaunch=[{"hCommand": command, "newWorkDim": dimensions, **new}],
        )

    commands.run(queue)
    out.expect(EXPECTED, "the kernel's result is wrong")


@checks("urKernelGetSuggestedLocalWorkSize")
def test_suggested_size(ur, queue, memory, kernels, dimensions):
    kernel, (size, _, offset) = kernels("basic.iota"), ranges(dimensions)["all given"]
    ur.launch(queue, kernel, size, [memory.buffer(4 * ITEMS), np.uint32(5)])
    answer = ur.poisoned("size_t", dimensions)

    with ur.guarding_inputs():
        ur.urKernelGetSuggestedLocalWorkSize(kernel, queue, dimensions, offset, size, answer)

    assert all(1 <= part <= whole for part, whole in zip(answer.values, size, strict=True))


@checks("urKernelSuggestMaxCooperativeGroupCount")
def test_suggested_group_count(ur, device, kernels, dimensions):
    needs("KERNEL_LAUNCH_CAPABILITIES")
    kernel, local = kernels("basic.iota"), ranges(dimensions)["all given"][1]

    with ur.guarding_inputs():
        count = ur.urKernelSuggestMaxCooperativeGroupCount(kernel, device, dimensions, local, 0)

    assert count > 0


@validation
@checks(LAUNCH, says=SAYS)
def test_launch_under_the_layer(ur, queue, memory, kernels, dimensions):
    check_launches(ur, queue, memory, kernels, dimensions)

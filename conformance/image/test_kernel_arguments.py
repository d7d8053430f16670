"""Images and samplers as the arguments of a launch, enqueued, appended and updated."""

import numpy as np
import pytest

from conformance.support.command_buffers import APPEND_LAUNCH, CommandBuffer, needs_update
from conformance.support.images import AXES, FLOATS, Format, Image
from conformance.support.unclear import array_layer
from fixtures import LAUNCH, OUT, check, checks, launch_arguments, pattern, variation

UPDATE, SUGGEST = "urCommandBufferUpdateKernelLaunchExp", "urKernelGetSuggestedLocalWorkSizeWithArgs"
NUMBERS = Format("RGBA", "UNSIGNED_INT32")
EXTENT = (9, 4, 3)
MORE = np.uint32(7)
WRONG = "the image does not hold what a kernel wrote"


def numbers(memory, kind="IMAGE2D", seed=1):
    image = Image(memory, kind, EXTENT, NUMBERS)
    return image.write(pattern(image.model.size, seed))


def added(target, source):
    """The target, with the model that `add` of image_types.kernel gives it."""
    target.model[...] = (source.model.view(np.uint32) + MORE).view(np.uint8)
    return target


def add(ur, queue, kernel, target, source):
    ur.launch(queue, kernel, source.extent, [target.handle, source.handle, MORE])
    ur.urQueueFinish(queue)
    added(target, source).expect(WRONG)


@checks(LAUNCH, enumerator="UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ")
@pytest.mark.parametrize("kind", AXES)
@array_layer("the image does not hold what a kernel wrote", "the kernel changed the image that it read")
def test_kernel_reads_one_image_and_writes_another(ur, queue, memory, kernels, kind):
    source, target = numbers(memory, kind), numbers(memory, kind, seed=2)

    add(ur, queue, kernels(f"image_types.add_{kind}"), target, source)

    source.expect("the kernel changed the image that it read")


@checks(LAUNCH, "urEnqueueMemImageWrite")
def test_kernel_sees_the_latest_write(ur, queue, memory, kernels):
    kernel, source, target = kernels("image_types.add_IMAGE2D"), numbers(memory), numbers(memory, seed=2)
    for seed, when in enumerate(("before the first launch", "between launches"), start=3):
        with variation(when):
            add(ur, queue, kernel, target, source.write(pattern(source.model.size, seed)))


def append_add(recording, target, source):
    """Gives the command."""
    kernel = recording.objects.kernel("image_types.add_IMAGE2D")
    launch = launch_arguments(source.extent, [target.handle, source.handle, MORE], offset=(0, 0, 0))
    return recording.append(APPEND_LAUNCH, hKernel=kernel, **launch, phCommand=OUT)[1]


@checks(UPDATE)
def test_update_gives_a_launch_other_images(ur, device, queue, memory, objects):
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    old_target, old_source, target, source = (numbers(memory, seed=seed) for seed in range(4))
    recording = CommandBuffer(objects, isUpdatable=True)
    command = append_add(recording, old_target, old_source)
    recording.finalize()

    for index, new in enumerate((target, source)):
        change = {"argIndex": index, "hNewMemObjArg": new.handle}
        update = {"hCommand": command, "newWorkDim": 3, "pNewMemObjArgList": [change]}
        ur.call(UPDATE, hCommandBuffer=recording.handle, pUpdateKernelLaunch=[update])
    recording.run(queue)

    added(target, source).expect(WRONG)
    old_target.expect("the kernel still writes to its old argument")


class TwoSamplers:
    """The arguments of `sample_two`, which reads beside two images through an edge and a border."""

    def __init__(self, objects):
        self.texels = [pattern(16, seed).astype(np.float32) for seed in (1, 2)]
        self.images = [Image(objects.memory, "IMAGE2D", (2, 2), FLOATS).write(each) for each in self.texels]
        edge, border = (objects.sampler(False, mode, "NEAREST") for mode in ("CLAMP_TO_EDGE", "CLAMP"))
        self.out = objects.memory.buffer(48)
        self.arguments = [self.out, self.images[0].handle, edge, self.images[1].handle, border]

    def expect(self):
        expected = np.float32([self.texels[0][:4], np.zeros(4), self.texels[1][:4]])
        self.out.expect(expected, "a kernel got another sampler or image than it was given")


@checks(APPEND_LAUNCH, enumerator="UR_EXP_KERNEL_ARG_TYPE_SAMPLER")
def test_appended_launch_takes_images_and_samplers(queue, objects):
    sampling, recording = TwoSamplers(objects), CommandBuffer(objects)
    recording.launch("image_access.sample_two", 1, sampling.arguments)
    recording.finalize()

    for seed in (3, 4):  # the command refers to the images, and holds no copy of them
        recording.run(queue)
        sampling.expect()
        sampling.texels[0] = pattern(16, seed).astype(np.float32)
        sampling.images[0].write(sampling.texels[0])


@checks(SUGGEST, says="list of kernel arg properties")
def test_size_is_suggested_for_images_and_samplers(ur, queue, kernels, objects):
    sampling, kernel = TwoSamplers(objects), kernels("image_access.sample_two")
    suggested, arguments = ur.poisoned("size_t"), launch_arguments(1, sampling.arguments)["pArgs"]

    ur.call(SUGGEST, kernel, queue, 1, [0], [1], pSuggestedLocalWorkSize=suggested, pArgs=arguments)

    check.equal(suggested.value, 1, "the suggested size does not divide the range")
    ur.launch(queue, kernel, 1, sampling.arguments, local=1)
    ur.urQueueFinish(queue)
    sampling.expect()

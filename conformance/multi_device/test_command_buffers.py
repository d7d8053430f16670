"""Each device of a context records and runs command buffers of its own."""

import numpy as np

from conformance.support.command_buffers import APPEND_LAUNCH, SUBMIT, CommandBuffer, needs_update
from conformance.support.pair import MIGRATES, Pair
from fixtures import OUT, checks, launch_arguments, variation

UPDATE = "urCommandBufferUpdateKernelLaunchExp"
WORDS = 100


def record(side, kernel, arguments, **descriptor):
    """A finalized command buffer of one launch, and the launch's handle if it can be updated."""
    recording = CommandBuffer(side, isInOrder=True, **descriptor)
    range_ = launch_arguments(WORDS, arguments, offset=0)
    handle = {"phCommand": OUT} if descriptor else {}
    command = recording.append(APPEND_LAUNCH, hKernel=kernel, **range_, **handle)
    recording.finalize()
    return recording, command


def counted_from(first):
    return np.arange(first, first + WORDS, dtype=np.uint32)


@checks("urCommandBufferCreateExp", says="hDevice: [in]")
@checks(APPEND_LAUNCH, SUBMIT)
def test_each_device_runs_its_own_buffer(objects):
    for first, (label, side) in enumerate(Pair(objects).named_sides()):
        with variation(label):
            out = side.memory.buffer(4 * WORDS)
            recording, _ = record(side, side.kernel("basic.iota"), [out, np.uint32(first)])

            recording.run(side.queue)

            out.expect(counted_from(first), "the kernel's result is wrong")


@checks(UPDATE, says="hCommandBuffer: [in]")
def test_each_device_updates_its_own_buffer(ur, objects):
    for label, side in Pair(objects).named_sides():
        with variation(label):
            needs_update(ur, side.device, "KERNEL_ARGUMENTS")
            out = side.memory.buffer(4 * WORDS)
            arguments = [out, np.uint32(1)]
            recording, command = record(side, side.kernel("basic.iota"), arguments, isUpdatable=True)
            values = [{"argIndex": 1, "argSize": 4, "pNewValueArg": np.uint32(500)}]
            change = {"hCommand": command, "newWorkDim": 1, "pNewValueArgList": values}

            ur.call(UPDATE, recording.handle, pUpdateKernelLaunch=[change])

            recording.run(side.queue)
            out.expect(counted_from(500), "after the update, the kernel saw other arguments")


@checks(SUBMIT, prose=MIGRATES)
def test_submission_sees_what_the_other_device_wrote(ur, objects):
    """The other device writes after the launch was recorded."""
    for label, writer, runner in Pair(objects).directions():
        with variation(label):
            data, out = runner.memory.buffer(counted_from(0)), runner.memory.buffer(4 * WORDS)
            recording, _ = record(runner, runner.kernel("basic.copy"), [out, data])
            arguments = [data, np.uint32(1000)]
            written = ur.launch(writer.queue, writer.kernel("basic.iota"), WORDS, arguments, phEvent=OUT)
            ur.urQueueFlush(writer.queue)

            recording.submit(runner.queue, phEventWaitList=[written])

            ur.urQueueFinish(runner.queue)
            out.expect(counted_from(1000), "a kernel did not see what was written")

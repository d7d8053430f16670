"""A buffer or an image has one content, whichever device of its context touched it last."""

import itertools

import numpy as np
import pytest

from conformance.support.commands import COMMANDS
from conformance.support.geometry import Layout, Shape, fill, line
from conformance.support.images import Image
from conformance.support.ordering import status
from conformance.support.pair import MIGRATES, Pair, SharedContext
from conformance.support.threads import elsewhere
from fixtures import LAUNCH, OUT, buffer_argument, check, checks, pattern, variation

#: A multiple of any device's alignment for sub-buffers.
PAGE = 4096
SIZE = 3 * PAGE
WORDS = SIZE // 4

_fresh_seeds = itertools.count(1000)


class Shared:
    """A buffer and a model of its bytes. Each step waits for the one before it, on whichever device."""

    def __init__(self, family, handle=None):
        # Memory that an earlier buffer left behind must not happen to hold the right bytes.
        first = pattern(SIZE) if handle else pattern(SIZE, next(_fresh_seeds))
        self.ur, self.model, self.last = family.ur, first.copy(), []
        self.handle = handle or family.sides[0].memory.buffer(self.model)
        self._seed = 10

    def after(self, side, function, **arguments):
        event = self.ur.call(function, hQueue=side.queue, **arguments, phEventWaitList=self.last, phEvent=OUT)
        self._follow(side, event)

    def _follow(self, side, event):
        self.last = [event]
        self.ur.urQueueFlush(side.queue)

    def _next_seed(self):
        self._seed += 1
        return self._seed

    def _middle(self):
        """A sub-buffer of the second page."""
        region = {"origin": PAGE, "size": PAGE}
        return self.ur.urMemBufferPartition(self.handle, "READ_WRITE", "REGION", region)

    def _run(self, side, name, shape, buffer=None, origin=0):
        """A row of the table that writes the buffer, or its sub-buffer at `origin`."""
        command = COMMANDS[name]
        data = pattern(shape.source.size(shape.region), self._next_seed())
        self.model[origin:] = command.result(data, self.model[origin:], shape)
        operand = side.operand(command.source, np.frombuffer(shape.unit, np.uint8) if shape.unit else data)
        arguments = command.arguments(operand.argument, buffer or self.handle, shape)
        self.after(
            side, command.function, **arguments, **({command.blocking: False} if command.blocking else {})
        )

    def write(self, side):
        self._run(side, "buffer_write", line(1001, 0, 13))

    def write_rectangle(self, side):
        shape = Shape((7, 3, 1), Layout(row=7, slice=21), Layout((5, PAGE // 64, 0), 64, SIZE))
        self._run(side, "rect_write", shape)

    def fill(self, side):
        self._run(side, "buffer_fill", fill(pattern(4, self._next_seed()).tobytes(), 100, 2000))

    def copy(self, side):
        self._run(side, "buffer_copy", line(777, 0, 2 * PAGE + 3))

    def map(self, side):
        offset, size = PAGE - 64, 200
        mapped, address = self.ur.urEnqueueMemBufferMap(
            side.queue, self.handle, True, "READ|WRITE", offset, size, phEventWaitList=self.last, phEvent=OUT
        )
        self.last = [mapped]
        view = side.memory.view(address, size)
        view.expect(self.model[offset : offset + size], "a mapping lacks what the other device wrote")
        self.model[offset : offset + 100] = news = pattern(100, self._next_seed())
        view.write(news)
        self.after(side, "urEnqueueMemUnmap", hMem=self.handle, pMappedPtr=address)

    def _scale(self, side, buffer, words):
        arguments = [buffer, np.uint32(3), np.uint32(self._seed)]
        words[:] = words * np.uint32(3) + np.uint32(self._seed)
        self._seed += 1
        kernel = side.kernel("basic.scale_add")
        waits = {"phEventWaitList": self.last, "phEvent": OUT}
        self._follow(side, self.ur.launch(side.queue, kernel, words.size, arguments, **waits))

    def kernel(self, side):
        self._scale(side, self.handle, self.model.view(np.uint32))

    def sub_buffer_write(self, side):
        self._run(side, "buffer_write", line(99, 0, 9), self._middle(), PAGE)

    def sub_buffer_kernel(self, side):
        self._scale(side, self._middle(), self.model[PAGE : 2 * PAGE].view(np.uint32))

    def expect(self, side, symptom="the buffer lacks what a device wrote"):
        seen = side.memory.host(SIZE)
        where = {"hBuffer": self.handle, "blockingRead": True, "offset": 0, "size": SIZE}
        self.after(side, "urEnqueueMemBufferRead", **where, pDst=seen)
        seen.expect(self.model, symptom)


#: The steps of `Shared` that change part of the buffer, and the entry points that they check.
STEPS = {
    "write": ["urEnqueueMemBufferWrite"],
    "write_rectangle": ["urEnqueueMemBufferWriteRect"],
    "fill": ["urEnqueueMemBufferFill"],
    "copy": ["urEnqueueMemBufferCopy"],
    "map": ["urEnqueueMemBufferMap", "urEnqueueMemUnmap"],
    "kernel": [LAUNCH],
    "sub_buffer_write": ["urMemBufferPartition", "urEnqueueMemBufferWrite"],
    "sub_buffer_kernel": ["urMemBufferPartition", LAUNCH],
}


@pytest.mark.parametrize(
    "step",
    [pytest.param(step, marks=checks(*functions, prose=MIGRATES)) for step, functions in STEPS.items()],
)
def test_change_keeps_what_the_other_device_wrote(objects, step):
    """Both devices have a copy by then, so one that is not renewed, or that overwrites the other, shows."""
    pair = Pair(objects)

    for label, one, other in pair.directions():
        with variation(label):
            shared = Shared(pair)
            shared.expect(other)
            shared.write(one)
            if step.startswith("sub_buffer"):
                shared.sub_buffer_write(one)
            else:
                shared.fill(one)

            getattr(shared, step)(other)

            shared.expect(one)
            getattr(shared, step)(one)
            shared.expect(other)


@checks(LAUNCH, "urEnqueueMemBufferRead", prose=MIGRATES)
def test_held_chain_of_kernels_alternates_between_devices(ur, objects):
    pair = Pair(objects)
    shared = Shared(pair)
    for side in pair.sides:
        shared.kernel(side)
    shared.expect(pair.a)
    held = pair.a.hold()
    shared.last = [held]

    for side in pair.sides * 4:
        shared.kernel(side)

    held.settle(pair.a.queue, pair.b.queue)
    held.check(status(ur, shared.last[0]) != "COMPLETE", "the end of a chain completed before its start")
    held.let_go()
    shared.expect(pair.a)
    shared.expect(pair.b)


@checks("urMemBufferCreate", prose=MIGRATES)
@pytest.mark.parametrize("flag", ["ALLOC_COPY_HOST_POINTER", "USE_HOST_POINTER"])
def test_first_contents_reach_whichever_device_asks(ur, objects, flag):
    pair = Pair(objects)

    for label, one, other in pair.directions():
        with variation(label):
            start = {"pHost": one.memory.host(pattern(SIZE), alignment=PAGE)}
            shared = Shared(pair, ur.urMemBufferCreate(pair.context, f"READ_WRITE|{flag}", SIZE, start))

            shared.expect(one, "the buffer lacks its first contents")
            shared.write(one)
            shared.expect(other)


@checks(LAUNCH, prose=MIGRATES)
def test_both_devices_read_one_buffer_at_once(ur, objects):
    pair = Pair(objects)
    shared = Shared(pair)
    copies = [side.memory.buffer(SIZE) for side in pair.sides]
    kernels = [side.kernel("basic.copy") for side in pair.sides]
    shared.write(pair.b)
    source = buffer_argument(shared.handle, "READ_ONLY")

    for side, kernel, copy in zip(pair.sides, kernels, copies, strict=True):
        ur.launch(side.queue, kernel, WORDS, [copy, source], phEventWaitList=shared.last)

    for (label, side), copy in zip(pair.named_sides(), copies, strict=True):
        with variation(label):
            ur.urQueueFinish(side.queue)
            copy.expect(shared.model, "a kernel did not see what was written")


@checks("urContextCreate", says="resource sharing between all the devices")
@checks("urDevicePartition", prose=MIGRATES)
@pytest.mark.parametrize("members", ["sub_devices", "sub_devices_and_parent"])
def test_buffer_goes_round_a_family(ur, device, objects, members):
    devices = objects.sub_devices()[:2] + [device] * members.endswith("parent")
    family = SharedContext(objects, devices)
    check.equal(sorted(ur.info(family.context, "DEVICES")), sorted(devices), "the context has other devices")
    shared = Shared(family)

    for side in family.sides:
        check.equal(ur.info(side.queue, "DEVICE"), side.device, "a queue names another device")
        shared.write(side)
        shared.kernel(side)

    for side in family.sides:
        shared.expect(side)


@checks(LAUNCH, prose=MIGRATES)
def test_buffer_follows_the_threads_that_take_turns_with_it(objects):
    """A new thread has no current device, and each launch is made on one."""
    pair = Pair(objects)
    shared = Shared(pair)

    for side in pair.sides * 2:
        elsewhere(shared.kernel, side)

    for side in pair.sides:
        shared.expect(side)


@checks("urEnqueueMemImageWrite", "urEnqueueMemImageRead", prose=MIGRATES)
def test_image_keeps_what_the_other_device_wrote(ur, objects):
    pair = Pair(objects)
    image = Image(pair.a.memory, "IMAGE2D", (16, 8)).write(pattern(16 * 8 * 4))
    last = []

    for seed, (label, writer, reader) in enumerate(pair.directions() * 2, start=2):
        with variation(label):
            origin, region, patch = (2 * seed, seed, 0), (5, 3, 1), pattern(5 * 3 * 4, seed)
            image.box(origin, region)[...] = patch.reshape(1, 3, 20)
            source, seen = writer.memory.host(patch), reader.memory.host(image.model.size)
            part, whole = (origin, region, 0, 0, source), ((0, 0, 0), image.extent, 0, 0, seen)

            written = ur.urEnqueueMemImageWrite(
                writer.queue, image.handle, False, *part, phEventWaitList=last, phEvent=OUT
            )
            ur.urQueueFlush(writer.queue)
            read = ur.urEnqueueMemImageRead(
                reader.queue, image.handle, True, *whole, phEventWaitList=[written], phEvent=OUT
            )

            last = [read]
            seen.expect(image.model, "the image lacks what a device wrote")

"""Sizes and pitches at the device's limit, across 2^31 and 2^32, and of zero, with no layer."""

from dataclasses import replace

import pytest

from conformance.limits.outcomes import RULE, needs_time, refusal
from conformance.support.commands import COMMANDS, each_command
from conformance.support.geometry import Layout, Shape
from conformance.support.jobs import Job
from conformance.support.objects import Objects
from conformance.support.ordering import BlockedProducer
from conformance.support.usm import allocate
from fixtures import OUT, check, checks, pattern, skip, slow, variation
from fixtures.memory import USM_KINDS

pytestmark = checks(prose=RULE)
PIECE = 256
BOUNDARIES = {"2_31": 1 << 31, "2_32": 1 << 32}
FUNCTIONS = {"buffer": "urMemBufferCreate"} | {kind: function for kind, (function, _) in USM_KINDS.items()}
#: Pinning more of the host's memory than this would hold up the machine.
MOST_HOST_MEMORY = 1 << 30


class Vast:
    """An allocation of which only a few pages are touched."""

    def __init__(self, objects, kind, size):
        self._ur, self._queue, self._memory = objects.ur, objects.queue, objects.memory
        self._is_buffer = kind == "buffer"
        if self._is_buffer:
            self.argument = objects.buffer(size)
        else:
            self.argument = int(allocate(objects.memory, kind, size))

    def write(self, offset, data):
        source = self._memory.host(data)
        if self._is_buffer:
            self._ur.urEnqueueMemBufferWrite(self._queue, self.argument, True, offset, source.size, source)
        else:
            self._ur.urEnqueueUSMMemcpy(self._queue, True, self.argument + offset, source, source.size)

    def expect(self, offset, data, symptom):
        seen = self._memory.host(len(data))
        if self._is_buffer:
            self._ur.urEnqueueMemBufferRead(self._queue, self.argument, True, offset, seen.size, seen)
        else:
            self._ur.urEnqueueUSMMemcpy(self._queue, True, seen, self.argument + offset, seen.size)
        seen.expect(data, symptom)

    def free(self):
        self._ur.urQueueFinish(self._queue)
        if self._is_buffer:
            self._ur.urMemRelease(self.argument)
        else:
            self._ur.urUSMFree(self._memory.context, self.argument)


def use_both_ends(objects, kind, size):
    """An adapter may allocate a buffer at its first use, and refuse it then."""
    vast = Vast(objects, kind, size)
    places = sorted({0, size - PIECE, *((size - PIECE) % boundary for boundary in BOUNDARIES.values())})
    places = [place for place in places if not 0 < place < PIECE]
    try:
        for seed, place in enumerate(places, 1):
            vast.write(place, pattern(PIECE, seed))
        for seed, place in enumerate(places, 1):
            vast.expect(place, pattern(PIECE, seed), "the allocation is smaller than was asked for")
    finally:
        vast.free()


def is_safe_to_ask(objects, kind, size):
    """Others use the machine too, and more shared memory than is free can hang a GPU."""
    if kind == "host":
        return size <= MOST_HOST_MEMORY
    fits = size <= objects.memory.free_bytes() // (4 if kind == "shared" else 2)
    return fits or (kind != "shared" and size > objects.ur.info(objects.device, "GLOBAL_MEM_SIZE"))


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=checks(name)) for kind, name in FUNCTIONS.items()])
def test_allocation_is_whole_or_refused(ur, device, objects, kind):
    """Even one within the limit may find no room."""
    limit = ur.info(device, "MAX_MEM_ALLOC_SIZE")
    sizes = {"a quarter of a gigabyte": min(limit, 1 << 28), "the limit": limit, "one more": limit + 1}
    sizes |= {f"past {name}": boundary + 4096 for name, boundary in BOUNDARIES.items()}
    for label, size in sizes.items():
        if is_safe_to_ask(objects, kind, size):
            with variation(label):
                code = refusal(use_both_ends, objects, kind, size)
                if code and size <= limit:
                    check(code.startswith("OUT_OF_"), f"a size within the limit gives {code}", code)
                check.should(code or size <= limit, "a size beyond MAX_MEM_ALLOC_SIZE is accepted")


def vast_allocations(objects, kind, size, count):
    if (
        objects.ur.info(objects.device, "MAX_MEM_ALLOC_SIZE") < size
        or objects.memory.free_bytes() < 2 * count * size
    ):
        skip("needs a device with room for several allocations of this size")
    return [Vast(objects, kind, size) for _ in range(count)]


def marks(*names):
    return [pytest.param(COMMANDS[name], id=name, marks=checks(COMMANDS[name].function)) for name in names]


@slow
@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("command", marks("buffer_fill", "buffer_copy", "usm_fill", "usm_copy"))
def test_transfer_of_gigabytes_is_whole_or_refused(ur, queue, objects, command, boundary):
    needs_time()
    size, fills = BOUNDARIES[boundary] + 4096, command.source == "value"
    target, *sources = vast_allocations(objects, command.target, size + PIECE, 1 if fills else 2)
    places, unit = [0, size // 2, BOUNDARIES[boundary] - PIECE // 2, size - PIECE], pattern(8).tobytes()
    for place in [*places, size]:
        target.write(place, pattern(PIECE, 2))
        for source in sources:
            source.write(place, unit * (PIECE // 8))
    shape = Shape((size, 1, 1), Layout(), Layout(), unit)
    arguments = command.arguments(unit if fills else sources[0].argument, target.argument, shape)
    blocking = {command.blocking: False} if command.blocking else {}

    code = refusal(ur.call, command.function, hQueue=queue, **arguments, **blocking)

    for place in places:
        expected = pattern(PIECE, 2) if code else unit * (PIECE // 8)
        target.expect(place, expected, "the command neither did all of its work nor refused it")
    target.expect(size, pattern(PIECE, 2), "the command wrote past its range")


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("pitch", ["row", "slice"])
@pytest.mark.parametrize("command", marks("rect_write", "rect_copy", "usm_copy_2d"))
def test_pitch_of_gigabytes_is_used_or_refused(ur, queue, objects, command, pitch, boundary):
    far, kind = BOUNDARIES[boundary] + 4096, "buffer" if command.target == "buffer" else "device"
    if pitch == "slice" and kind == "device":
        far += 1  # it has rows alone, so this case has an odd pitch
    (target,) = vast_allocations(objects, kind, 2 * far, 1)
    source = objects.operand(command.source, pattern(2 * PIECE))
    by_slice = pitch == "slice" and kind == "buffer"
    wide = Layout(row=PIECE, slice=far) if by_slice else Layout(row=far, slice=2 * far)
    region = (PIECE, 1, 2) if by_slice else (PIECE, 2, 1)
    shape = Shape(region, Layout(row=PIECE, slice=PIECE * region[1]), wide)
    for place in (0, far):
        target.write(place, pattern(PIECE, 2))
    blocking = {command.blocking: True} if command.blocking else {}

    code = refusal(
        ur.call,
        command.function,
        hQueue=queue,
        **command.arguments(source.argument, target.argument, shape),
        **blocking,
    )

    for place, data in zip((0, far), pattern(2 * PIECE).reshape(2, -1), strict=True):
        target.expect(place, pattern(PIECE, 2) if code else data, "the rows are not a pitch apart")


def move_nothing(ur, device, name):
    objects = Objects(ur, device)
    job = Job(objects, name)
    empty = replace(job.shape, region=(0, *job.shape.region[1:]))
    arguments = job.direct_arguments(objects.queue) | job.command.arguments(*job.sides, empty)
    blocked, event = BlockedProducer(objects, patience=0.1), ur.poisoned("ur_event_handle_t", initial=0)

    code = ur.result(job.command.function, **arguments, phEventWaitList=[blocked.event], phEvent=event)

    if code == "SUCCESS" and check(event.value, "the command succeeded and gave no event"):
        blocked.held.settle(objects.queue, seconds=0.002)
        blocked.expect_pending(event.value)
    blocked.unblock()
    ur.urEventWait(phEventWaitList=[ur.urEnqueueEventsWaitWithBarrier(objects.queue, phEvent=OUT)])
    job.target.expect(job.target.data, "a command of no bytes changed its target")


def takes_a_size(command):
    return command.source and command.target and not (command.set_up or command.undo)


@pytest.mark.parametrize("command", each_command(takes_a_size))
def test_transfer_of_no_bytes_should_do_nothing_or_be_refused(sandbox, command):
    """Most of these are conditions that the spec leaves to the validation layer."""
    sandbox.check(move_nothing, command.name, should=True)

"""urEnqueueMemBufferMap and urEnqueueMemUnmap."""

import numpy as np
import pytest

from conformance.support.commands import COMMANDS
from conformance.support.geometry import line
from conformance.support.operands import BUFFER_KINDS
from conformance.support.shapes import HUGE
from conformance.support.transfers import STYLES
from fixtures import checks, pattern, slow, unclear, variation
from fixtures.held import SETTLE

MAP, UNMAP = "urEnqueueMemBufferMap", "urEnqueueMemUnmap"
DISCARD = "WRITE_INVALIDATE_REGION"
SIZE = 70_004
RANGES = [(13, 1001), (0, SIZE), (0, 1), (SIZE - 1, 1), (4096, 4096), (65_541, 300)]

every_kind = pytest.mark.parametrize("kind", ["buffer", *BUFFER_KINDS])
every_flag = pytest.mark.parametrize(
    "flags",
    [
        pytest.param(flags, id=flags.replace("|", "+"), marks=checks(MAP, enumerator=f"UR_MAP_FLAG_{flag}"))
        for flags, flag in [("READ", "READ"), ("WRITE", "WRITE"), ("READ|WRITE", "WRITE"), (DISCARD, DISCARD)]
    ],
)


class Mapper:
    """Maps ranges of one buffer, and keeps the model of its bytes."""

    def __init__(self, objects, kind, size=SIZE):
        self.ur, self._memory, self._queue = objects.ur, objects.memory, objects.queue
        self.operand = objects.operand(kind, pattern(size))
        self.model = np.array(pattern(size))

    def map(self, flags, offset, size, style=STYLES[1]):
        arguments = COMMANDS["map_read"].arguments(
            self.operand.argument, None, line(size, offset), flags=flags
        )
        answer = self.ur.call(MAP, self._queue, **arguments, **style.arguments("blockingMap"))
        event, address = answer if style.event else (None, answer)
        assert address, f"{MAP} gave a null pointer"
        if not style.blocking:
            style.wait(self.ur, self._queue, event)
        view = self._memory.view(address, size)
        if "READ" in flags:
            view.expect(self.model[offset : offset + size], "the mapping does not hold the buffer's bytes")
        return view

    def invert(self, view, offset, start, end):
        """Change part of a mapping that begins at `offset`."""
        part = self.model[offset + start : offset + end]
        part[:] = ~part
        view.write(part, start)

    def unmap(self, view, style=STYLES[1]):
        event = self.ur.call(UNMAP, self._queue, self.operand.argument, view, **style.arguments())
        style.wait(self.ur, self._queue, event)

    def round_trip(self, flags, offset, size, style):
        """A mapping that is only for writing is overwritten whole."""
        view = self.map(flags, offset, size, style)
        if "READ" not in flags:
            self.invert(view, offset, 0, size)
        elif flags != "READ":
            self.invert(view, offset, 0, size // 3)
            self.invert(view, offset, size // 2, size)
        self.unmap(view, style)
        self.expect()

    def expect(self):
        self.operand.expect(self.model, "the buffer is wrong after the unmap")


@checks(MAP, UNMAP)
@every_kind
@every_flag
def test_mapping_shows_the_range_and_unmap_writes_it_back(objects, kind, flags):
    mapper = Mapper(objects, kind)
    for index, (offset, size) in enumerate(RANGES):
        for style in STYLES if kind == "buffer" or index == 0 else [STYLES[index % len(STYLES)]]:
            with variation(f"{size} bytes at {offset}, {style}"):
                mapper.model = ~mapper.model  # so that a mapping left from the last time is stale
                mapper.operand.write(mapper.model)
                mapper.round_trip(flags, offset, size, style)


@checks(MAP, UNMAP, enumerator="UR_MAP_FLAG_WRITE")
@every_kind
def test_write_mapping_keeps_what_the_host_leaves_alone(objects, kind):
    """Nothing else sets WRITE apart from WRITE_INVALIDATE_REGION, the header's discard_write."""
    mapper = Mapper(objects, kind)
    for offset, size in RANGES[:2]:
        mapper.model = ~mapper.model
        mapper.operand.write(mapper.model)
        view = mapper.map("WRITE", offset, size)
        mapper.invert(view, offset, 100, 200)
        mapper.unmap(view)
        mapper.operand.expect(mapper.model, "a mapping for writing discarded the bytes that were not written")


@checks(MAP, UNMAP, says="mapped host address")
@every_kind
def test_several_mappings_are_written_back_each_to_its_place(objects, kind):
    mapper = Mapper(objects, kind)
    ranges = [("WRITE", 5, 100), (DISCARD, 105, 100), ("READ", 205, 51), ("READ|WRITE", 8192, 4099)]
    for order in ([0, 1, 2, 3], [3, 2, 1, 0], [1, 3, 0, 2]):
        with variation(f"unmapped in the order {order}"):
            views = [mapper.map(*each) for each in ranges]
            for index in order:
                flags, offset, size = ranges[index]
                if flags != "READ":
                    mapper.invert(views[index], offset, 0, size)
                mapper.unmap(views[index])
            mapper.expect()


@checks(MAP, UNMAP)
@every_kind
@pytest.mark.parametrize("second", [(100, 500), (300, 1000)], ids=["same", "overlapping"])
@unclear(
    "The spec does not say whether a region may be mapped twice.",
    "urEnqueueMemBufferMap returned INVALID_VALUE, *",
    "urEnqueueMemUnmap returned INVALID_MEM_OBJECT, *",
    cases="same-*",
)
def test_read_mapping_outlives_another_of_the_same_bytes(objects, kind, second):
    mapper = Mapper(objects, kind)
    offset, size = second
    earlier, later = mapper.map("READ", 100, 500), mapper.map("READ", offset, size)
    mapper.unmap(earlier)
    later.expect(mapper.model[offset : offset + size], "unmapping one mapping spoiled another")
    mapper.unmap(later)
    mapper.expect()


@checks(MAP, UNMAP)
@every_kind
def test_kernel_and_mapping_see_each_others_writes(ur, queue, kernels, objects, kind):
    """Only the order of the queue separates them."""
    mapper, kernel = Mapper(objects, kind), kernels("basic.scale_add")
    for _ in range(2):
        ur.launch(queue, kernel, SIZE // 4, [mapper.operand.argument, np.uint32(3), np.uint32(7)])
        mapper.model = (mapper.model.view(np.uint32) * np.uint32(3) + np.uint32(7)).view(np.uint8)
        view = mapper.map("READ|WRITE", 8, SIZE - 8)
        mapper.invert(view, 8, 1, 5000)
        ur.urEnqueueMemUnmap(queue, mapper.operand.argument, view)
    ur.urQueueFinish(queue)
    mapper.expect()


@slow
@checks(MAP, UNMAP)
def test_many_megabytes(objects):
    Mapper(objects, "buffer", HUGE).round_trip("READ|WRITE", 4101, (16 << 20) + 4099, STYLES[1])


@checks(MAP, says="indicates blocking")
@every_kind
def test_blocking_map_waits_for_the_write_ahead_of_it(ur, queue, memory, hold, objects, kind):
    mapper, source = Mapper(objects, kind, 256), memory.buffer(pattern(256, 2))
    buffer, held = mapper.operand.argument, hold()
    ur.urEnqueueMemBufferCopy(queue, source, buffer, 0, 0, 256, phEventWaitList=[held])
    held.let_go_after(5 * SETTLE)

    view = memory.view(ur.call(MAP, queue, buffer, True, "READ", 0, 256), 256)

    if held.check(False, "a blocking map returned before the write ahead of it had run"):
        view.expect(pattern(256, 2), "the mapping does not hold the buffer's bytes")
    held.let_go()
    mapper.unmap(view)

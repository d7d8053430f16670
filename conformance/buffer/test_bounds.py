"""Ranges that end outside their memory. Each is one byte, or one pattern, too long, and has a valid twin."""

import pytest

from conformance.buffer import commands as table
from conformance.buffer.operands import Operand
from conformance.buffer.shapes import Place, Shape, fill, line
from conformance.buffer.transfers import command_buffer
from fixtures import checks, pattern, raises, validation, variation

pytestmark = validation


def condition(function, says, *values, side=""):
    marks = checks(function, returns="INVALID_SIZE", says=says)
    return pytest.param(*values, id=f"{function}-{side}".rstrip("-"), marks=marks)


def overruns(command):
    """Shapes, by how they reach the end of their allocation. The other side has room to spare."""
    if command is table.FILL:
        return {"by size": fill(1, 100), "by offset": fill(4, 2, 92)}
    if "Rect" not in command.function:
        return {"by size": line(100), "by offset": line(10, 90, 90)}
    return {
        "by region": Shape((5, 4, 3), Place(row=5, slice=20), Place(row=5, slice=20)),
        "by origin": Shape((5, 4, 3), Place((0, 0, 2), 5, 20), Place((0, 0, 2), 5, 20)),
        "by pitch": Shape((5, 4, 3), Place(row=8, slice=48), Place(row=8, slice=48)),
    }


BUFFER_CONDITIONS = [
    condition(command.function, says, command, side, False, side=side)
    for command, side, says in [
        (table.READ, "source", "offset + size"),
        (table.WRITE, "target", "offset + size"),
        (table.FILL, "target", "offset + size"),
        (table.COPY, "source", "srcOffset + size"),
        (table.COPY, "target", "dstOffset + size"),
        (table.READ_RECT, "source", "combination of bufferOrigin"),
        (table.WRITE_RECT, "target", "combination of bufferOrigin"),
        (table.COPY_RECT, "source", "combination of srcOrigin"),
        (table.COPY_RECT, "target", "combination of dstOrigin"),
    ]
] + [condition(table.FILL.twin, "offset + size", table.FILL, "target", True)]


@pytest.mark.parametrize(("command", "side", "appended"), BUFFER_CONDITIONS)
def test_range_past_the_end_of_a_buffer(ur, queue, memory, command, side, appended):
    """The short buffer is a sub-buffer, so an overrun that is let through stays inside its parent."""

    def attempt(shape, operand):
        others = {
            name: Operand(memory, getattr(command, name), pattern(4096)) for name in ("source", "target")
        }
        operands = others | {side: operand}
        arguments = command.arguments(operands["source"].argument, operands["target"].argument, shape)
        if command.blocking:
            arguments[command.blocking] = True
        ur.call(command.name(appended), command_buffer(memory) if appended else queue, **arguments)

    for label, shape in overruns(command).items():
        place = getattr(shape, side)
        needed = place.size(shape.region) - place.slack
        with variation(label):
            attempt(shape, Operand(memory, "sub_buffer", pattern(needed)))
            short = Operand(memory, "sub_buffer", pattern(needed - 1, 2))
            with raises("INVALID_SIZE") as raised:
                attempt(shape, short)
            ur.urQueueFinish(queue)
            if raised.code != "SUCCESS":
                short.expect(short.data, "a refused command changed the buffer")


@checks("urEnqueueMemBufferMap", returns="INVALID_SIZE", says="offset + size")
def test_mapping_past_the_end_of_a_buffer(ur, queue, memory):
    buffer = memory.buffer(100)
    for offset, size in [(0, 100), (90, 10), (0, 101), (90, 11), (100, 1)]:
        with variation(f"{size} bytes at {offset}"):
            mapped = ur.poisoned("void *")
            with raises("INVALID_SIZE" if offset + size > 100 else "SUCCESS") as raised:
                ur.urEnqueueMemBufferMap(queue, buffer, True, "READ", offset, size, ppRetMap=mapped)
            if raised.code == "SUCCESS":
                ur.urEnqueueMemUnmap(queue, buffer, mapped.value)

"""Reads, writes and copies of buffers, linear and rectangular, enqueued and appended to a command buffer."""

import pytest

from conformance.buffer import shapes
from conformance.buffer.commands import COPY, COPY_RECT, FILL, READ, READ_RECT, WRITE, WRITE_RECT, cases
from conformance.buffer.operands import BUFFER_KINDS
from conformance.buffer.shapes import Place, Shape
from conformance.buffer.transfers import first, sweep
from fixtures import covers, slow

LINEAR = (READ, WRITE, COPY)
RECTANGULAR = (READ_RECT, WRITE_RECT, COPY_RECT)


def typical(command):
    if command is FILL:
        return {"short pattern": shapes.fill(1, 1001, 13), "long pattern": shapes.fill(16, 9, 32, slack=0)}
    return first(shapes.LINES, 2) if command in LINEAR else first(shapes.BOXES, 1)


@cases(*LINEAR)
def test_range_moves_and_nothing_else(queue, memory, command, appended):
    if command.blocking and not appended:
        covers(command.function, says="indicates if the")
    sweep(memory, queue, command, appended, shapes.LINES)


@cases(*RECTANGULAR)
def test_box_moves_and_nothing_else(queue, memory, command, appended):
    if command.blocking and not appended:
        covers(command.function, says=["indicates if the", "can have different shapes"])
    sweep(memory, queue, command, appended, shapes.BOXES)


@cases(*RECTANGULAR)
def test_pitch_of_zero_means_packed(queue, memory, command, appended):
    sweep(memory, queue, command, appended, shapes.DEFAULT_PITCHES)


@slow
@cases(*LINEAR, *RECTANGULAR)
def test_many_megabytes(queue, memory, command, appended):
    shape = shapes.LARGE_LINE if command in LINEAR else shapes.LARGE_BOX
    sweep(memory, queue, command, appended, {"large": shape})


@cases(COPY, COPY_RECT)
def test_copy_within_one_buffer(queue, memory, command, appended):
    """The two ranges touch, and do not overlap."""
    if command is COPY:
        forwards = shapes.line(301, 7, 308, total=700)
    else:
        forwards = Shape((5, 3, 2), Place((1, 1, 0), 8, 40, total=200), Place((2, 0, 2), 8, 40, total=200))
    backwards = Shape(forwards.region, forwards.target, forwards.source)
    sweep(memory, queue, command, appended, {"forwards": forwards, "backwards": backwards}, in_place=True)


@cases(*LINEAR, *RECTANGULAR, FILL)
@pytest.mark.parametrize("kind", [*BUFFER_KINDS, "read_only", "write_only"])
def test_on_each_kind_of_buffer(queue, memory, command, appended, kind):
    """Offsets count from a sub-buffer's origin, and access flags bind only kernels."""
    for side in ("source", "target"):
        if getattr(command, side) == "buffer":
            sweep(memory, queue, command, appended, typical(command), **{side: kind})


@cases(READ, WRITE, READ_RECT, WRITE_RECT)
def test_host_side_may_be_host_usm(queue, memory, command, appended):
    side = "source" if command.source == "plain" else "target"
    sweep(memory, queue, command, appended, typical(command), **{side: "host"})

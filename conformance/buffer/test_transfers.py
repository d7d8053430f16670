"""Reads, writes and copies of buffers, linear and rectangular, enqueued and appended to a command buffer."""

import pytest

from conformance.buffer import shapes
from conformance.buffer.commands import COPY, COPY_RECT, FILL, READ, READ_RECT, WRITE, WRITE_RECT, cases
from conformance.buffer.transfers import Transfer, first, sweep
from fixtures import covers, raises, slow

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


@cases(*RECTANGULAR)
def test_pitch_of_zero_does_not_depend_on_the_origin(queue, memory, command, appended):
    sweep(memory, queue, command, appended, shapes.SHIFTED_AND_PACKED)


@slow
@cases(*LINEAR, *RECTANGULAR)
def test_many_megabytes(queue, memory, command, appended):
    sweep(
        memory,
        queue,
        command,
        appended,
        shapes.LARGE_LINES if command in LINEAR else {"large": shapes.LARGE_BOX},
    )


@cases(*LINEAR, *RECTANGULAR, FILL)
@pytest.mark.parametrize(
    "kind", ["sub_buffer", "use_host_pointer", "alloc_host_pointer", "read_only", "write_only"]
)
def test_on_each_kind_of_buffer(queue, memory, command, appended, kind):
    """Offsets count from a sub-buffer's origin, and access flags bind only kernels."""
    for side in ("source", "target"):
        if getattr(command, side) == "buffer":
            sweep(memory, queue, command, appended, typical(command), **{side: kind})


@cases(COPY, COPY_RECT)
def test_copy_within_one_buffer(queue, memory, command, appended):
    """The ranges do not overlap. The brief speaks of "another" buffer, so refusing is right too."""
    if command is COPY:
        forwards = shapes.line(301, 7, 308, total=700)
    else:
        places = [shapes.Place(origin, 8, 40, total=200) for origin in [(1, 1, 0), (2, 0, 2)]]
        forwards = shapes.Shape((5, 3, 2), *places)
    for shape in (forwards, shapes.Shape(forwards.region, forwards.target, forwards.source)):
        with raises("SUCCESS", "OVERLAPPING_REGIONS", "INVALID_MEM_OBJECT"):
            Transfer(memory, command, shape, in_place=True).run(queue, appended)


@cases(READ, WRITE, READ_RECT, WRITE_RECT)
def test_host_side_may_be_host_usm(queue, memory, command, appended):
    side = "source" if command.source == "plain" else "target"
    sweep(memory, queue, command, appended, typical(command), **{side: "host"})

"""Reads, writes and copies of buffers, linear and rectangular, enqueued and appended to a command buffer."""

import pytest

from conformance.support import shapes
from conformance.support.commands import both_routes
from conformance.support.geometry import Layout, Shape, fill, line
from conformance.support.transfers import Transfer, sweep
from conformance.support.unclear import copy_in_place
from fixtures import covers, raises, slow, unclear

LINEAR = ("buffer_read", "buffer_write", "buffer_copy")
RECTANGULAR = ("rect_read", "rect_write", "rect_copy")


def typical(command):
    if command.name == "buffer_fill":
        return {"short pattern": fill(1, 1001, 13), "long pattern": fill(16, 9, 32, slack=0)}
    return shapes.first(shapes.LINES, 2) if command.name in LINEAR else shapes.first(shapes.BOXES, 1)


@both_routes(*LINEAR)
def test_range_moves_and_nothing_else(objects, command, appended):
    if command.blocking and not appended:
        covers(command.function, says="indicates if the")
    sweep(objects, command, appended, shapes.LINES)


@both_routes(*RECTANGULAR)
def test_box_moves_and_nothing_else(objects, command, appended):
    if command.blocking and not appended:
        covers(command.function, says=["indicates if the", "can have different shapes"])
    sweep(objects, command, appended, shapes.BOXES)


@both_routes(*RECTANGULAR)
def test_pitch_of_zero_means_packed(objects, command, appended):
    sweep(objects, command, appended, shapes.DEFAULT_PITCHES)


@both_routes(*RECTANGULAR)
@unclear("The appends do not say what a pitch of 0 means.", "urCommandBufferAppend* left the wrong bytes*")
def test_pitch_of_zero_does_not_depend_on_the_origin(objects, command, appended):
    sweep(objects, command, appended, shapes.SHIFTED_AND_PACKED)


@slow
@both_routes(*LINEAR, *RECTANGULAR)
def test_many_megabytes(objects, command, appended):
    table = shapes.LARGE_LINES if command.name in LINEAR else {"large": shapes.LARGE_BOX}
    sweep(objects, command, appended, table)


@both_routes(*LINEAR, *RECTANGULAR, "buffer_fill")
@pytest.mark.parametrize(
    "kind", ["sub_buffer", "use_host_pointer", "alloc_host_pointer", "read_only", "write_only"]
)
def test_on_each_kind_of_buffer(objects, command, appended, kind):
    """Offsets count from a sub-buffer's origin, and access flags bind only kernels."""
    for side in ("source", "target"):
        if getattr(command, side) == "buffer":
            sweep(objects, command, appended, typical(command), **{side: kind})


@both_routes("buffer_copy", "rect_copy")
@copy_in_place("timed out in ur*MemBufferCopy*")
def test_copy_within_one_buffer(queue, objects, command, appended):
    """The ranges do not overlap. The brief speaks of "another" buffer, so refusing is right too."""
    if command.name == "buffer_copy":
        forwards = line(301, 7, 308, total=700)
    else:
        places = [Layout(origin, 8, 40, total=200) for origin in [(1, 1, 0), (2, 0, 2)]]
        forwards = Shape((5, 3, 2), *places)
    for shape in (forwards, Shape(forwards.region, forwards.target, forwards.source)):
        with raises("SUCCESS", "OVERLAPPING_REGIONS", "INVALID_MEM_OBJECT"):
            Transfer(objects, command, shape, in_place=True).run(queue, appended)


@both_routes("buffer_read", "buffer_write", "rect_read", "rect_write")
def test_host_side_may_be_host_usm(objects, command, appended):
    side = "source" if command.source == "plain" else "target"
    sweep(objects, command, appended, typical(command), **{side: "host"})

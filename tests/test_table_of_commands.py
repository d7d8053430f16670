"""The table of commands against the header, and its shapes, arguments and models with no device."""

import numpy as np
import pytest

from conformance.support import models, shapes
from conformance.support.commands import COMMANDS, WITHOUT_A_ROW, Command
from conformance.support.geometry import Layout, Shape, fill, line
from fixtures import current_spec, pattern

#: Addresses for operands that nothing reads.
SOURCE, TARGET = 1 << 40, 2 << 40
MOVING = [row for row in COMMANDS.values() if row.target and row.model is not models.keep]
each_row = pytest.mark.parametrize("row", COMMANDS.values(), ids=COMMANDS)
each_moving_row = pytest.mark.parametrize("row", MOVING, ids=lambda row: row.name)


def queue_commands():
    functions = current_spec().functions.items()
    return {name for name, each in functions if each.parameter("hQueue") and each.parameter("phEvent")}


def appends():
    return {name for name in current_spec().functions if name.startswith("urCommandBufferAppend")}


def test_every_command_and_append_of_the_header_has_a_row_or_a_reason():
    in_rows = {name for row in COMMANDS.values() for name in (row.function, row.append) if name}

    assert (len(queue_commands()), len(appends())) == (38, 14)
    assert in_rows | WITHOUT_A_ROW.keys() == queue_commands() | appends()
    assert not in_rows & WITHOUT_A_ROW.keys()


@each_row
def test_a_row_names_what_the_header_has(row):
    spec = current_spec()
    arguments = row.arguments(SOURCE, TARGET, row.geometry.usual(shapes.SIZE, shapes.MARGIN))

    assert row.type is None or row.type in spec.enums["ur_command_t"].members
    assert set(row.needs) <= spec.enums["ur_device_info_t"].members.keys()
    assert [name for name in arguments if not spec.functions[row.function].parameter(name)] == []


@pytest.mark.parametrize(
    ("name", "blocking", "waits", "append"),
    [
        ("buffer_read", "blockingRead", True, "urCommandBufferAppendMemBufferReadExp"),
        ("usm_copy_2d", "blocking", True, None),
        ("usm_advise", None, False, "urCommandBufferAppendUSMAdviseExp"),
        ("launch", None, True, "urCommandBufferAppendKernelLaunchWithArgsExp"),
        ("native_command", None, True, None),
    ],
)
def test_blocking_wait_list_and_append_come_from_the_header(name, blocking, waits, append):
    row = COMMANDS[name]

    assert (row.blocking, row.waits, row.append) == (blocking, waits, append)


def test_a_row_whose_entry_point_the_header_lacks_can_still_be_asked():
    row = Command("gone", "urEnqueueNothingOfTheKind", None)

    assert (row.blocking, row.waits, row.append, row.codes) == (None, False, None, [])


@each_moving_row
@pytest.mark.parametrize("size", [shapes.SIZE, shapes.LARGE])
def test_a_row_that_moves_data_has_offsets_and_guards(row, size):
    shape = row.geometry.usual(size, shapes.MARGIN)
    before = np.zeros(shape.target.size(shape.region), np.uint8)

    changed = np.flatnonzero(row.result(pattern(shape.source.size(shape.region)) | 1, before, shape))

    assert changed[0] == shape.target_start > 0
    assert changed[-1] < before.size - 1
    assert row.model is models.fill or shape.source_start not in (0, shape.target_start)


@each_moving_row
def test_with_no_margin_a_row_covers_its_target_whole(row):
    shape = row.geometry.usual(shapes.SIZE, 0)

    assert shape.target_start == 0
    assert np.prod(shape.region) == shape.target.size(shape.region)


def test_a_copy_moves_rows_and_slices_by_their_own_pitches():
    shape = Shape((2, 2, 2), Layout((1, 0, 0), 3, 6), Layout((0, 1, 0), 2, 8))

    after = COMMANDS["rect_copy"].result(np.arange(1, 13, dtype=np.uint8), np.zeros(14, np.uint8), shape)

    assert after.tolist() == [0, 0, 2, 3, 5, 6, 0, 0, 0, 0, 8, 9, 11, 12]


def test_a_fill_repeats_its_unit():
    after = COMMANDS["usm_fill"].result(None, np.zeros(7, np.uint8), fill(b"ab", 2, 1))

    assert after.tobytes() == b"\0abab\0\0"


def test_a_launch_that_runs_twice_gives_other_bytes():
    shape = Shape((2, 1, 1), Layout((1, 0, 0)), Layout(), b"\x05")
    source = np.uint8([0, 10, 250])

    once = COMMANDS["launch"].result(source, np.uint8([1, 2, 3]), shape)

    assert once.tolist() == [18, 5, 3]
    assert COMMANDS["launch"].result(source, once, shape).tolist() == [69, 14, 3]


def test_a_region_that_leaves_its_operand_is_refused():
    with pytest.raises((TypeError, ValueError)):
        COMMANDS["buffer_copy"].result(pattern(8), np.zeros(8, np.uint8), line(4, 0, 5))


def test_an_image_counts_in_pixels_and_the_host_in_bytes():
    shape = Shape((24, 3, 1), Layout((8, 2, 0)), Layout((5, 0, 0), 40), pixel=4)

    assert COMMANDS["image_read"].arguments(SOURCE, TARGET, shape) == {
        "hImage": SOURCE,
        "origin": (2, 2, 0),
        "region": (6, 3, 1),
        "rowPitch": 40,
        "slicePitch": 0,
        "pDst": TARGET + 5,
    }

"""The shapes that commands are tried on, each under the label that its failures carry."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from conformance.support.geometry import Layout, Shape, fill, line
from fixtures import pattern

#: The size of an operand where a test is not about bytes, and one that keeps a command busy for a moment.
SIZE, LARGE = 1024, (1 << 20) + 4096
#: The guard bytes on each side of a usual shape's target. It is a multiple of every fill's pattern.
MARGIN = 256
#: The size of every allocation of many megabytes, so that they all share two cached patterns.
HUGE = (16 << 20) + (64 << 10)

LINES = {
    "odd size and offsets": line(1001, 13, 29),
    "a whole allocation of one byte": line(1, slack=0),
    "a whole page": line(4096, slack=0),
    "one byte": line(1, 7, 2),
    "from offset 0": line(3, 0, 5),
    "to offset 0": line(254, 6, 0),
    "equal offsets": line(64, 64, 64),
    "up to the last byte": line(4097, 4095, 1, slack=0),
    "size and offsets past 16 bits": line(65539, 65541, 70001),
}
#: A whole number of any chunk in which an adapter may move data.
ROUND = 4 << 20
LARGE_LINES = {
    "large": line((16 << 20) + 4099, 4101, 33, total=HUGE),
    "round": line(ROUND, total=ROUND + 4096),
}

BOXES = {
    "everything unequal": Shape((13, 5, 3), Layout((2, 3, 1), 19, 19 * 9), Layout((5, 1, 2), 23, 23 * 7)),
    "the same, reversed": Shape((13, 5, 3), Layout((5, 1, 2), 23, 23 * 7), Layout((2, 3, 1), 19, 19 * 9)),
    "one byte": Shape((1, 1, 1), Layout((3, 2, 1), 5, 20), Layout((1, 3, 2), 7, 35)),
    "one row": Shape((37, 1, 1), Layout((3, 2, 0), 41, 123), Layout((0, 1, 1), 37, 74)),
    "one column": Shape((1, 9, 1), Layout((4, 0, 0), 6, 54), Layout((0, 2, 0), 3, 33)),
    "one byte of each slice": Shape((1, 1, 6), Layout((1, 1, 0), 2, 6), Layout((0, 0, 3), 4, 8)),
    "whole and packed": Shape(
        (16, 4, 2), Layout(row=16, slice=64, slack=0), Layout(row=16, slice=64, slack=0)
    ),
    "packed rows, padded slices": Shape((8, 3, 4), Layout(row=8, slice=40), Layout(row=8, slice=32)),
    "equal pitches with padding": Shape((5, 3, 2), Layout(row=8, slice=32), Layout(row=8, slice=32)),
    "up to the last byte": Shape((7, 3, 2), Layout((2, 1, 1), 9, 36, 0), Layout((4, 2, 1), 11, 55, 0)),
    "over 256 rows": Shape((3, 259, 2), Layout((1, 2, 0), 4, 4 * 263), Layout((2, 1, 1), 5, 5 * 260)),
    "pitches past 16 bits": Shape(
        (301, 2, 2), Layout((9, 0, 0), 65543, 131086), Layout((1, 1, 0), 303, 65751)
    ),
}
#: The conditions of the rectangle functions say what a pitch of 0 stands for.
DEFAULT_PITCHES = {
    "all pitches 0": Shape((7, 5, 3), Layout((0, 0, 1)), Layout((0, 0, 2))),
    "source pitches 0": Shape((7, 5, 3), Layout(), Layout((2, 1, 1), 11, 77)),
    "target pitches 0": Shape((7, 5, 3), Layout((2, 1, 1), 11, 77), Layout()),
    "slice pitches 0": Shape((7, 5, 3), Layout((2, 0, 1), 11), Layout((1, 0, 2), 9)),
    "row pitches 0": Shape((7, 5, 3), Layout((0, 1, 1), 0, 49), Layout((0, 3, 0), 0, 56)),
}
#: An origin does not widen a packed row. The slack has room for an adapter that thinks it does.
SHIFTED_AND_PACKED = {
    "by a byte": Shape((7, 5, 3), Layout((1, 0, 0), slack=512), Layout((2, 0, 0), slack=512)),
    "by a row": Shape((7, 5, 3), Layout((0, 2, 0), 9, slack=512), Layout((0, 1, 1), 8, slack=512)),
}
LARGE_BOX = Shape(
    (4099, 1021, 4),
    Layout((3, 1, 0), 4103, 4103 * 1023, total=HUGE),
    Layout((1, 2, 0), 4101, 4101 * 1024, total=HUGE),
)


def fills(sizes: list[int]) -> dict[str, Shape]:
    """Each pattern size once in a whole allocation, and many times in the middle of one."""
    shapes = {}
    for size in sizes:
        shapes[f"37 patterns of {size} bytes"] = fill(size, 37, 3 * size)
        shapes[f"one pattern of {size} bytes"] = fill(size, 1, slack=0)
    return shapes


#: Adapters take short cuts for patterns that repeat a smaller one.
REPETITIVE_FILLS = {
    "a zero byte": fill(b"\0", 1001, 7),
    "zero words": fill(bytes(4), 33, 4),
    "all ones": fill(b"\xff" * 8, 33, 8),
    "only the last byte is set": fill(bytes(15) + b"\x80", 5, 16),
    "only the first byte is set": fill(b"\x80" + bytes(7), 5, 8),
    "equal halves": fill(b"abcdefgh" * 2, 5, 32),
    "over 65536 patterns": fill(2, 65539, 65538),
}
FILLS = fills([1, 2, 4, 8, 16, 32, 64, 128]) | REPETITIVE_FILLS
LONG_FILLS = fills([256, 1024])
ODD_FILLS = fills([3, 5, 6, 12, 24, 100, 129])
LARGE_FILLS = {
    "large": fill(16, (1 << 20) + 257, 48, total=HUGE),
    "round": fill(4, ROUND // 4, total=ROUND + 4096),
}


def rows(offset: int, pitch: int, total: int = 0) -> Layout:
    """The header wants `pitch * height` bytes behind the pointer, so the last row has its padding too."""
    return Layout((offset, 0, 0), pitch, slack=pitch, total=total)


ROW_COPIES = {
    "wider source": Shape((13, 5, 1), rows(3, 29), rows(6, 17)),
    "wider target": Shape((13, 5, 1), rows(0, 13), rows(1, 64)),
    "equal pitches with padding": Shape((5, 7, 1), rows(0, 8), rows(0, 8)),
    "packed": Shape((16, 4, 1), rows(0, 16), rows(0, 16)),
    "packed target": Shape((9, 3, 1), rows(2, 11), rows(0, 9)),
    "one row": Shape((1001, 1, 1), rows(1, 1024), rows(2, 1001)),
    "one column": Shape((1, 9, 1), rows(0, 3), rows(1, 2)),
    "over 256 rows": Shape((3, 259, 1), rows(0, 4), rows(0, 5)),
    "pitches past 16 bits": Shape((301, 2, 1), rows(0, 65543), rows(5, 65601)),
}
ROW_FILLS = {
    f"{count} patterns of {size} bytes in {height} rows": Shape(
        (count * size, height, 1), Layout(), rows(size, (count + padding) * size), pattern(size, 3).tobytes()
    )
    for size in (1, 2, 4, 8, 16, 128, 256)
    for count, height, padding in [(5, 3, 2), (1, 259, 1), (7, 1, 0), (4, 4, 0)]
}


def first(table: dict[str, Shape], count: int) -> dict[str, Shape]:
    return dict(list(table.items())[:count])


@dataclass(frozen=True)
class Geometry:
    """The kind of shape that a command takes."""

    #: From the size of its operands and a margin. With a margin of 0 it covers them whole.
    usual: Callable[[int, int], Shape]
    #: Further shapes, for the test of its bytes.
    awkward: dict[str, Shape]


def _line(size: int, margin: int) -> Shape:
    return line(size - 2 * margin, margin // 2, margin, total=size)


def _filled(unit: int) -> Geometry:
    return Geometry(
        lambda size, margin: fill(unit, (size - 2 * margin) // unit, margin, total=size), fills([unit])
    )


def _box(size: int, margin: int) -> Shape:
    source, target = (Layout((x, 0, 0), size // 4, size // 2, total=size) for x in (margin // 8, margin // 4))
    return Shape((size // 4 - margin // 2, 2, 2), source, target)


def _rows(size: int, margin: int) -> Shape:
    source, target = (rows(x, size // 4, size) for x in (margin // 8, margin // 4))
    return Shape((size // 4 - margin // 2, 3 if margin else 4, 1), source, target)


def _pixels(to_image: bool, from_image: bool) -> Geometry:
    """Of four bytes. An image is as wide as the `row` of its side, and the host's rows are packed."""

    def usual(size: int, margin: int) -> Shape:
        row, step = 64 if size <= SIZE else 4096, min(margin, 1)
        source = Layout((4 * step, 2 * step, 0), row) if from_image else Layout((32 * step, 0, 0))
        target = Layout((8 * step, step, 0), row) if to_image else Layout((64 * step, 0, 0))
        region = row - 16 * step, size // row - 3 * step, 1
        return Shape(region, replace(source, total=size), replace(target, total=size), pixel=4)

    return Geometry(usual, {})


LINE = Geometry(_line, first(LINES, 4))
#: The suite's device global has one size.
VARIABLE = Geometry(
    lambda _size, margin: _line(SIZE, margin), {"odd size and offsets": line(101, 13, 29, total=SIZE)}
)
#: A work-item for each byte.
ITEMS = Geometry(
    lambda *room: replace(_line(*room), unit=b"\x07"),
    {"odd size and offsets": replace(line(101, 13, 29), unit=b"\xfe")},
)
FILL, LONG_FILL = _filled(4), _filled(256)
BOX = Geometry(_box, first(BOXES, 2))
ROWS = Geometry(_rows, first(ROW_COPIES, 2))
#: A device may ask that the pitch of an image's rows is a multiple of some size.
ALIGNED_ROWS = Geometry(_rows, {})
FILLED_ROWS = Geometry(lambda *room: replace(_rows(*room), unit=pattern(4, 3).tobytes()), first(ROW_FILLS, 2))
TO_PIXELS, FROM_PIXELS, PIXELS = _pixels(True, False), _pixels(False, True), _pixels(True, True)

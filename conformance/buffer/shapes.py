"""The geometry of transfers, and the numpy model of what each one does."""

from dataclasses import dataclass

import numpy as np

from fixtures import pattern

#: The size of every large allocation, so that they all share two cached patterns.
LARGE = (16 << 20) + (64 << 10)


@dataclass(frozen=True)
class Place:
    """Where a box of bytes lies in an allocation. A pitch of 0 means that rows, or slices, are packed."""

    origin: tuple = (0, 0, 0)
    row: int = 0
    slice: int = 0
    #: Bytes of the allocation after the box's last one, unless `total` gives its whole size.
    slack: int = 67
    total: int = 0

    def _strides(self, region):
        row = self.row or region[0]
        return 1, row, self.slice or row * region[1]

    def start(self, region):
        return int(np.dot(self.origin, self._strides(region)))

    def size(self, region):
        last = int(np.dot(np.subtract(region, 1), self._strides(region)))
        return self.total or self.start(region) + last + 1 + self.slack

    def box(self, data, region):
        """A view of the box in `data`. numpy refuses one that does not fit."""
        return np.ndarray(region[::-1], np.uint8, data, self.start(region), self._strides(region)[::-1])


@dataclass(frozen=True)
class Shape:
    #: Width in bytes, height and depth.
    region: tuple
    source: Place
    target: Place
    #: What a fill repeats.
    unit: bytes = b""

    def result(self, source, target):
        """What the target holds afterwards."""
        after = np.array(target)
        if self.unit:
            moved = np.tile(np.frombuffer(self.unit, np.uint8), self.region[0] // len(self.unit))
        else:
            moved = self.source.box(source, self.region)
        self.target.box(after, self.region)[...] = moved
        return after


def line(size, source=0, target=0, **room):
    return Shape((size, 1, 1), Place((source, 0, 0), **room), Place((target, 0, 0), **room))


def fill(unit, count, offset=0, **room):
    """`unit` is the pattern or its size, and `offset` is in bytes."""
    unit = pattern(unit, seed=3).tobytes() if isinstance(unit, int) else unit
    return Shape((len(unit) * count, 1, 1), Place(), Place((offset, 0, 0), **room), unit)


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
    "large": line((16 << 20) + 4099, 4101, 33, total=LARGE),
    "round": line(ROUND, total=ROUND + 4096),
}

BOXES = {
    "everything unequal": Shape((13, 5, 3), Place((2, 3, 1), 19, 19 * 9), Place((5, 1, 2), 23, 23 * 7)),
    "the same, reversed": Shape((13, 5, 3), Place((5, 1, 2), 23, 23 * 7), Place((2, 3, 1), 19, 19 * 9)),
    "one byte": Shape((1, 1, 1), Place((3, 2, 1), 5, 20), Place((1, 3, 2), 7, 35)),
    "one row": Shape((37, 1, 1), Place((3, 2, 0), 41, 123), Place((0, 1, 1), 37, 74)),
    "one column": Shape((1, 9, 1), Place((4, 0, 0), 6, 54), Place((0, 2, 0), 3, 33)),
    "one byte of each slice": Shape((1, 1, 6), Place((1, 1, 0), 2, 6), Place((0, 0, 3), 4, 8)),
    "whole and packed": Shape((16, 4, 2), Place(row=16, slice=64, slack=0), Place(row=16, slice=64, slack=0)),
    "packed rows, padded slices": Shape((8, 3, 4), Place(row=8, slice=40), Place(row=8, slice=32)),
    "equal pitches with padding": Shape((5, 3, 2), Place(row=8, slice=32), Place(row=8, slice=32)),
    "up to the last byte": Shape((7, 3, 2), Place((2, 1, 1), 9, 36, 0), Place((4, 2, 1), 11, 55, 0)),
    "over 256 rows": Shape((3, 259, 2), Place((1, 2, 0), 4, 4 * 263), Place((2, 1, 1), 5, 5 * 260)),
    "pitches past 16 bits": Shape((301, 2, 2), Place((9, 0, 0), 65543, 131086), Place((1, 1, 0), 303, 65751)),
}
#: The conditions of the rectangle functions say what a pitch of 0 stands for.
DEFAULT_PITCHES = {
    "all pitches 0": Shape((7, 5, 3), Place((0, 0, 1)), Place((0, 0, 2))),
    "source pitches 0": Shape((7, 5, 3), Place(), Place((2, 1, 1), 11, 77)),
    "target pitches 0": Shape((7, 5, 3), Place((2, 1, 1), 11, 77), Place()),
    "slice pitches 0": Shape((7, 5, 3), Place((2, 0, 1), 11), Place((1, 0, 2), 9)),
    "row pitches 0": Shape((7, 5, 3), Place((0, 1, 1), 0, 49), Place((0, 3, 0), 0, 56)),
}
#: An origin does not widen a packed row. The slack has room for an adapter that thinks it does.
SHIFTED_AND_PACKED = {
    "by a byte": Shape((7, 5, 3), Place((1, 0, 0), slack=512), Place((2, 0, 0), slack=512)),
    "by a row": Shape((7, 5, 3), Place((0, 2, 0), 9, slack=512), Place((0, 1, 1), 8, slack=512)),
}
LARGE_BOX = Shape(
    (4099, 1021, 4),
    Place((3, 1, 0), 4103, 4103 * 1023, total=LARGE),
    Place((1, 2, 0), 4101, 4101 * 1024, total=LARGE),
)


def fills(sizes):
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
    "large": fill(16, (1 << 20) + 257, 48, total=LARGE),
    "round": fill(4, ROUND // 4, total=ROUND + 4096),
}

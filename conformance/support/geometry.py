"""Which bytes of its operands a command uses."""

from dataclasses import dataclass

import numpy as np

from fixtures import Bytes, pattern

#: Along x in bytes, y in rows and z in slices.
Triple = tuple[int, int, int]


@dataclass(frozen=True)
class Layout:
    """Where a region lies in an allocation. A pitch of 0 means that rows, or slices, are packed."""

    origin: Triple = (0, 0, 0)
    row: int = 0
    slice: int = 0
    #: Bytes of the allocation after the region's last one, unless `total` gives its whole size.
    slack: int = 67
    total: int = 0

    def strides(self, region: Triple) -> Triple:
        row = self.row or region[0]
        return 1, row, self.slice or row * region[1]

    def start(self, region: Triple) -> int:
        return int(np.dot(self.origin, self.strides(region)))

    def size(self, region: Triple) -> int:
        """Of the whole allocation."""
        last = int(np.dot(np.subtract(region, 1), self.strides(region)))
        return self.total or self.start(region) + last + 1 + self.slack

    def window(self, data: Bytes, region: Triple) -> Bytes:
        """A view of the region in `data`. numpy refuses one that does not fit."""
        return np.ndarray(region[::-1], np.uint8, data.data, self.start(region), self.strides(region)[::-1])


@dataclass(frozen=True)
class Shape:
    #: Width in bytes, height and depth.
    region: Triple
    source: Layout
    target: Layout
    #: What a fill repeats, or the byte that a kernel adds.
    unit: bytes = b""
    #: The bytes of one pixel, where an operand is an image.
    pixel: int = 1

    @property
    def width(self) -> int:
        return self.region[0]

    @property
    def source_start(self) -> int:
        return self.source.start(self.region)

    @property
    def target_start(self) -> int:
        return self.target.start(self.region)


def line(size: int, source: int = 0, target: int = 0, **room: int) -> Shape:
    """`size` bytes at two offsets. `room` is the `slack` or the `total` of both sides."""
    return Shape((size, 1, 1), Layout((source, 0, 0), **room), Layout((target, 0, 0), **room))


def fill(unit: int | bytes, count: int, offset: int = 0, slack: int = 67, total: int = 0) -> Shape:
    """`unit` is the pattern or its size, and `offset` is in bytes."""
    unit = pattern(unit, seed=3).tobytes() if isinstance(unit, int) else unit
    return Shape((len(unit) * count, 1, 1), Layout(), Layout((offset, 0, 0), 0, 0, slack, total), unit)

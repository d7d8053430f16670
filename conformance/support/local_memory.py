"""Arguments for the kernel `four_locals` of locals.kernel, with the result that it must give."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fixtures import Local
from fixtures.memory import Memory


class FourLocals:
    """A launch of `four_locals`, whose arrays have these numbers of elements."""

    GROUPS, GROUP = 3, 4
    SIZE = GROUPS * GROUP

    def __init__(self, memory: Memory, counts: Sequence[int], to_usm: bool = False) -> None:
        parts = []
        for group in range(self.GROUPS):
            for tag, count in enumerate([*counts, 25]):
                elements = 7 * np.arange(count) + 50 * tag + group
                parts.append(elements % 256 if tag in (0, 2) else elements)
        self._expected = np.concatenate(parts).astype(np.uint32)
        size = self._expected.nbytes
        out = self._out = memory.usm("device", size) if to_usm else memory.buffer(size)
        a, b, c, d = counts
        na, nb, nc, nd = np.array(counts, np.uint32)
        self.arguments: list[Any] = [Local(a), na, Local(8 * b), Local(c), out, nb, nc, nd, Local(4 * d)]

    def expect(self) -> None:
        self._out.expect(self._expected, "local arrays overlap, or are too short")

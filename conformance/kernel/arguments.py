"""Arguments for the kernels of arguments.kernel and locals.kernel, with the results that they must give."""

import numpy as np

from fixtures import Local, pattern

SCALAR_TYPES = (np.uint8, np.uint64, np.uint16, np.uint32, np.uint8, np.float32, np.int64)


def scalars(data):
    """The values of the kernel `scalars`, cut from 28 bytes, and the bytes that it reports for them."""
    values, start = [], 0
    for kind in SCALAR_TYPES:
        size = np.dtype(kind).itemsize
        values.append(bytes(data[start : start + size]))
        start += size
    return values, b"".join(value.ljust(8, b"\0") for value in values)


def some_scalars(seed):
    return scalars(pattern(28, seed))


def buffer_argument(buffer, flags="READ_WRITE"):
    return {"type": "MEM_OBJ", "size": 8, "value": {"memObjTuple": {"hMem": buffer, "flags": flags}}}


class FourLocals:
    """A launch of `four_locals`, whose arrays have these numbers of elements."""

    GROUPS, GROUP = 3, 4
    SIZE = GROUPS * GROUP

    def __init__(self, memory, counts):
        parts = []
        for group in range(self.GROUPS):
            for tag, count in enumerate([*counts, 25]):
                elements = 7 * np.arange(count) + 50 * tag + group
                parts.append(elements % 256 if tag in (0, 2) else elements)
        self._expected = np.concatenate(parts).astype(np.uint32)
        self._out = memory.buffer(self._expected.nbytes)
        a, b, c, d = counts
        na, nb, nc, nd = np.array(counts, np.uint32)
        self.arguments = [Local(a), na, Local(8 * b), Local(c), self._out, nb, nc, nd, Local(4 * d)]

    def expect(self):
        self._out.expect(self._expected, "local arrays overlap, or are too short")

"""Arguments for the kernels of arguments.kernel, with the results that they must give."""

import numpy as np

from fixtures import pattern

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

"""Test data."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


class Pattern(np.ndarray[Any, np.dtype[np.uint8]]):
    """Bytes that a trace can name by their seed. A copy or a slice has none."""

    seed: int | None = None


@lru_cache(maxsize=64)
def pattern(size: int, seed: int = 1) -> Bytes:
    """Read-only bytes with no short period, so that a shifted or repeated copy differs from them."""
    blocks = np.arange(1, size // 251 + 2, dtype=np.uint32) * np.uint32(seed * 40503 * 65599 % 2**32)
    values = np.arange(1, 251 * blocks.size + 1, dtype=np.uint32).reshape(-1, 251)
    values *= np.uint32(2654435761)
    values += blocks[:, None]
    values >>= 24
    data = values.reshape(-1)[:size].astype(np.uint8).view(Pattern)
    data.seed = seed
    data.flags.writeable = False
    return data


def as_bytes(data: Any) -> Bytes:
    """A flat view of the bytes of an array, a numpy scalar or a bytes object."""
    if isinstance(data, bytes | bytearray):
        return np.frombuffer(data, np.uint8)
    if not isinstance(data, np.ndarray | np.generic):
        raise TypeError(f"expected bytes or numpy data, not {type(data).__name__}")
    if data.dtype == np.uint8 and data.ndim == 1 and data.flags.c_contiguous:
        return data  # type: ignore[return-value]
    return np.ascontiguousarray(data).reshape(-1).view(np.uint8)

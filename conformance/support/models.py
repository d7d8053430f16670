"""What each kind of command does to bytes, in numpy.

A model changes the window of the target in place. It gets the window of the source, if the command reads one,
and the shape's unit.
"""

from collections.abc import Callable

import numpy as np

from fixtures import Bytes

Model = Callable[[Bytes, Bytes | None, bytes], None]


def copy(target: Bytes, source: Bytes | None, _unit: bytes) -> None:
    assert source is not None
    target[...] = source


def fill(target: Bytes, _source: Bytes | None, unit: bytes) -> None:
    target[...] = np.tile(np.frombuffer(unit, np.uint8), target.shape[-1] // len(unit))


def blend(target: Bytes, source: Bytes | None, unit: bytes) -> None:
    """The kernel of blend.kernel. Running it twice gives other bytes than running it once."""
    assert source is not None
    target[...] = 3 * target + source + np.uint8(unit[0])


def keep(_target: Bytes, _source: Bytes | None, _unit: bytes) -> None:
    """No byte changes."""

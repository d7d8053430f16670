"""Waits for what another thread or the device does, and gives up in time."""

import time
from collections.abc import Callable
from typing import TypeVar

from fixtures import Handle, Ur, clock

#: How long a driver's own thread may take to drop what a finished command held.
PATIENCE = 1.0
#: For what the spec promises with no word on how soon. Only a wrong adapter uses this up.
LONG_PATIENCE = 8.0
_PAUSE = 0.001

T = TypeVar("T")


def eventually(condition: Callable[[], T], seconds: float = PATIENCE) -> T:
    """The condition's value once it is true, or else when the time is up."""
    deadline = clock.now() + seconds
    while not (value := condition()) and clock.now() < deadline:
        time.sleep(_PAUSE)
    return value


def settled(read: Callable[[], T], seconds: float = PATIENCE) -> T:
    """The reading once it has been the same three times in a row, or else when the time is up."""
    seen: list[T] = []

    def is_still() -> bool:
        seen.append(read())
        return seen[-3:] == [seen[-1]] * 3

    eventually(is_still, seconds)
    return seen[-1]


def let_the_timer_tick(ur: Ur, device: Handle) -> None:
    """Afterwards the device's stamps are later than all before, however coarse its timer is."""
    time.sleep(0.002 + 2 * ur.info(device, "PROFILING_TIMER_RESOLUTION") / 1e9)

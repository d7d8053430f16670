"""Ctrl-C, and the other ways in which a user or a CI runner asks a run to end."""

import contextlib
import signal
from collections.abc import Iterator, Sequence
from typing import Any

#: Only Linux has SIGHUP, and only Windows has SIGBREAK.
_INTERRUPTS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]


@contextlib.contextmanager
def handled(numbers: Sequence[int], handler: Any) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def termination_interrupts() -> contextlib.AbstractContextManager[None]:
    """Treat them all as Ctrl-C, and heed only the first of them, so that finished work is saved.

    `timeout` and some CI runners signal a process and then its group.
    """
    numbers = [number for number in _INTERRUPTS if signal.getsignal(number) != signal.SIG_IGN]

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    return handled(numbers, interrupt)


def uninterrupted() -> contextlib.AbstractContextManager[None]:
    """Ignore Ctrl-C while results are being saved."""
    return handled(_INTERRUPTS, signal.SIG_IGN)

"""Counts the calls of a process, so that a second run of it can stop a debugger at one of them."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from urcts import system

#: For so long a call must not return before it is shown as the hang.
_HANG_SECONDS = 3


class Stop(msgspec.Struct):
    function: str
    #: Before which call of it, from 1. With 0, inside the first that does not return.
    number: int
    #: This file exists during that call, which tells the debugger's breakpoint to stop.
    signal: str = ""


class Watcher:
    def __init__(self, stop: Stop | None) -> None:
        self._stop = stop
        #: How often each function has been called. The latest comes last.
        self._counts: dict[str, int] = {}
        #: By thread, the number of its call of the function that hangs.
        self._inside: dict[int, int] = {}
        #: The file with the request that the process is serving.
        self.request = ""
        if stop:  # an earlier run in the same debugger may have been killed in that call
            Path(stop.signal).unlink(missing_ok=True)
        if stop and not stop.number:
            threading.Thread(target=self._await_hang, daemon=True).start()

    def note(self) -> dict[str, Any]:
        """What a failure at this moment is marked with."""
        return {"request": self.request, "calls": dict(self._counts)}

    def watched(self, name: str, function: Callable[..., int]) -> Callable[..., int]:
        def call(*arguments: Any) -> int:
            number = self._counts[name] = self._counts.pop(name, 0) + 1
            stop = self._stop
            if not stop or stop.function != name:
                return function(*arguments)
            self._inside[threading.get_ident()] = number
            if number == stop.number:
                Path(stop.signal).touch()
            try:
                return function(*arguments)
            finally:
                del self._inside[threading.get_ident()]
                Path(stop.signal).unlink(missing_ok=True)

        return call

    def _await_hang(self) -> None:
        while True:
            before = dict(self._inside)
            time.sleep(_HANG_SECONDS)
            for thread, _ in before.items() & dict(self._inside).items():
                return system.stop_in_debugger(thread)

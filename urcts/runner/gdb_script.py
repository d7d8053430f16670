"""Runs inside gdb, in its own Python: starts the process, and shows the stack where it stops."""

import os
import re

import gdb

_PYTHON = re.compile(r"libffi|_cffi_backend|_ctypes")
_MOST_FRAMES = 40


def _is_adapters(place: "gdb.Symtab_and_line") -> bool:
    return bool(place.symtab) and "adapters" in place.symtab.filename


def _library(frame: "gdb.Frame") -> str:
    return os.path.basename(gdb.solib_name(frame.pc()) or "")


def _is_urs_own(frame: "gdb.Frame") -> bool:
    source = frame.find_sal().symtab
    return bool(source) and _library(frame).startswith("libur_") and not source.filename.startswith("/usr/")


class _Call(gdb.Breakpoint):  # type: ignore[misc]
    """At each function of an entry point's name, in the loader, the layers and the adapters.

    It stops only while the file `signal` exists, which is during one call.
    """

    def __init__(self, function: str, signal: str, in_adapter: bool) -> None:
        super().__init__(function)
        self._function, self._signal, self._in_adapter = function, signal, in_adapter

    def stop(self) -> bool:
        if not os.path.exists(self._signal):
            return False
        if self._in_adapter and any(map(_is_adapters, gdb.decode_line(self._function)[1] or [])):
            return _is_adapters(gdb.selected_frame().find_sal())
        return True


def _show() -> None:
    """The stack below Python, and the innermost line of UR's own source."""
    frames: list[gdb.Frame] = []
    frame = gdb.newest_frame()
    while frame and len(frames) < _MOST_FRAMES and not _PYTHON.match(_library(frame)):
        frames.append(frame)
        frame = frame.older()
    gdb.execute(f"backtrace {len(frames) or _MOST_FRAMES}")
    level = next((level for level, frame in enumerate(frames) if _is_urs_own(frame)), 0)
    if level:
        gdb.execute(f"frame {level}")


def start(call: "tuple[str, str, bool] | None", breakpoints: "tuple[str, ...]") -> None:
    for setting in (
        "breakpoint pending on",
        "print thread-events off",
        "pagination off",
        "startup-with-shell on",
    ):
        gdb.execute(f"set {setting}")
    if call:
        _Call(*call)
    for function in breakpoints:
        gdb.Breakpoint(function, qualified=True)
    gdb.execute("run")
    if gdb.selected_inferior().pid:
        _show()
    else:
        print("urcts: the process ended with no stop. Set a breakpoint, and type `run`.")

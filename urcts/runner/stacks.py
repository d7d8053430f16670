"""The native stack of a process that has crashed or hangs, cut down to the part below the UR call."""

import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import msgspec

from urcts import system
from urcts.results.model import Frame
from urcts.runtime.recorder import place_in_test

#: Reading the symbols of a Debug build takes seconds.
_SECONDS = 60
_MOST_FRAMES = 48
_PYTHON = re.compile(r"(lib)?python[\d.]*|libffi|_cffi_backend|_ctypes")
#: What follows the name of a function: its parameters, the version of its symbol, or a remark.
_AFTER_NAME = re.compile(r"(?<!operator)(?<!:)(?<!^) ?\((?!anonymous).*|@.*")


class _Thread(msgspec.Struct):
    """What the system's unwinder prints of each, the main thread first."""

    id: int
    crashed: bool
    #: Innermost first, without the handlers of a crash: the library, function, file and line.
    native: list[tuple[str, str, str, int]]
    python: list[tuple[str, int]]


@dataclass
class Stack:
    frames: list[Frame] = field(default_factory=list)
    #: The line of the test that made the call.
    where: str = ""
    thread: int = 0
    #: Why there are no frames.
    lack: str = ""


def frame(library: str, function: str, file: str, line: int) -> Frame:
    name = "" if function in ("???", "<null>") else _AFTER_NAME.sub("", function)
    return Frame(Path(library).name, name, os.path.normpath(file) if line else "", line)


def below_python(frames: Iterable[Frame]) -> list[Frame]:
    """Those inside the call that Python made. Of a very deep stack, both ends."""
    kept = list(takewhile(lambda each: not _PYTHON.match(each.library), frames))
    return kept if len(kept) <= _MOST_FRAMES else kept[: _MOST_FRAMES - 8] + kept[-8:]


def outermost(frames: list[Frame], functions: Collection[str]) -> str | None:
    """Which of these entry points the stack is in."""
    names = (each.function.rpartition("::")[2] for each in reversed(frames))
    return next((name for name in names if name in functions), None)


def _frames(thread: _Thread) -> list[Frame]:
    return [frame(*each) for each in thread.native]


def _threads(pid: int, announcement: bytes) -> list[_Thread]:
    command = [sys.executable, "-P", *system.unwinder(pid, announcement)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    if done.returncode:
        raise subprocess.SubprocessError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return msgspec.json.decode(done.stdout, type=list[_Thread])


def take(pid: int, announcement: bytes, calls: Collection[str]) -> Stack:
    """Of the thread that announced a crash; or else of one that is in one of these calls, or of the first."""
    try:
        threads = _threads(pid, announcement)
    except (subprocess.SubprocessError, msgspec.DecodeError) as error:
        return Stack(lack=f"the process cannot be inspected: {error}")
    threads.sort(key=lambda thread: not outermost(_frames(thread), calls))
    for thread in threads:
        if thread.crashed or not announcement:
            frames, where = _frames(thread), place_in_test(iter(thread.python))
            return Stack(below_python(frames) or frames[:4], where, thread.id)
    return Stack(lack="the thread that crashed was not found")

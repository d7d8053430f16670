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

from urcts.results.model import Frame
from urcts.runtime.recorder import place_in_test

#: Reading the symbols of a Debug build takes seconds.
_SECONDS = 60
_MOST_FRAMES = 48
_PYTHON = re.compile(r"(lib)?python[\d.]*|libffi|_cffi_backend|_ctypes")
_SANITIZER = re.compile(r"lib(a|t|ub|l)san\.|libclang_rt\.")
#: What follows the name of a function: its parameters, the version of its symbol, or a remark.
_AFTER_NAME = re.compile(r"(?<!operator)(?<!:)(?<!^) ?\((?!anonymous).*|@.*")


class _Thread(msgspec.Struct):
    id: int
    #: Innermost first: the address, library, function, file and line.
    native: list[tuple[int, str, str, str, int]]
    #: The right function for an address if it is one to return to, where that is another.
    callers: dict[int, str]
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


def _frames(thread: _Thread, depth: int = 0) -> list[Frame]:
    """From that depth on. All addresses but the first are those to return to."""
    frames = []
    for address, library, function, file, line in thread.native[depth:]:
        is_caller = address != thread.native[depth][0] and not function.endswith("(inlined)")
        frames.append(
            frame(library, thread.callers.get(address, function) if is_caller else function, file, line)
        )
    return frames


def _handler_depth(thread: _Thread) -> int:
    """How many frames the handlers of a crash have put on top. 0 for a thread that has not crashed.

    The last handler is `pause`. Below it is the C library's frame through which the kernel enters a handler.
    Python's handler and a driver's own, which passed the signal on, each have another such frame.
    """
    frames = _frames(thread)
    pauses = [at for at, each in enumerate(frames[:8]) if each.function.rpartition("_")[2] == "pause"]
    if not pauses:
        return 0
    below = (at for at in range(pauses[0] + 1, len(frames)) if not _SANITIZER.match(frames[at].library))
    entry = next(below, None)
    if entry is None or frames[entry].library != frames[pauses[0]].library:
        return 0
    return 1 + max(at for at, native in enumerate(thread.native) if native[0] == thread.native[entry][0])


def _threads(pid: int) -> list[_Thread]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("unwinder.py")), str(pid)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    if done.returncode:
        raise subprocess.SubprocessError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return msgspec.json.decode(done.stdout, type=list[_Thread])


def take(pid: int, crashed: bool, calls: Collection[str]) -> Stack:
    """Of the thread that crashed; or else of one that is in one of these calls, or of the main thread."""
    try:
        threads = _threads(pid)
    except (subprocess.SubprocessError, msgspec.DecodeError) as error:
        return Stack(lack=f"the process cannot be inspected: {error}")
    threads.sort(key=lambda thread: (not outermost(_frames(thread), calls), thread.id != pid))
    for thread in threads:
        depth = _handler_depth(thread)
        if depth or not crashed:
            frames = _frames(thread, depth)
            where = place_in_test(iter(thread.python))
            return Stack(below_python(frames) or frames[:4], where, thread.id)
    return Stack(lack="the thread that crashed was not found")

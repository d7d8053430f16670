"""Holds a process that has crashed until its stack is read, and names what it died of."""

import contextlib
import faulthandler
import os
import resource
import signal
import sys
from pathlib import Path
from typing import Any

assert sys.platform != "win32"

from urcts.system.linux import LIBC
from urcts.system.linux.processes import inherited_descriptor

#: By a word of what `faulthandler` calls each.
_CRASHES = {
    b"Segmentation": signal.SIGSEGV,
    b"Aborted": signal.SIGABRT,
    b"Bus": signal.SIGBUS,
    b"Floating": signal.SIGFPE,
    b"Illegal": signal.SIGILL,
}


def cause_of_death(exit_status: int) -> tuple[str, str]:
    """What a symptom calls it on every system, and what more this system says of it."""
    if -exit_status in signal.valid_signals():
        names = {each.value: each.name for each in signal.Signals}
        return names.get(-exit_status, f"signal {-exit_status}"), ""
    return f"exit({exit_status})", ""


def _leaves_cores() -> bool:
    return resource.getrlimit(resource.RLIMIT_CORE)[0] != 0


def wait_at_crashes(handle: int) -> None:
    """A thread that crashes says so there, and waits for `complete_crash`, so that its stack can be read.

    `faulthandler` writes, and raises the signal again for the handler before it. That one is the C library's
    `pause`, so no code of ours runs in a broken process. A handler that the user has preloaded is left alone.
    """
    # For a core file the handler is reset as it is entered. Then a second crash ends the process at once.
    install = LIBC.sysv_signal if _leaves_cores() else LIBC.signal
    for number in _CRASHES.values():
        if signal.getsignal(number) == signal.SIG_DFL:
            install(number, LIBC.pause)
    faulthandler.enable(inherited_descriptor(handle), all_threads=False)


def reclaim_crashes() -> None:
    """A driver that has set a handler of its own passes the signal on."""


def read_announcement(pipe: Any) -> bytes:
    """From the other end of that handle, once it is ready. Empty if the process has closed it."""
    return os.read(pipe.fileno(), 4096)


def announced_crash(text: bytes) -> int | None:
    """The exit status of the crash that a process has announced. None if it has not said enough yet."""
    first = text.partition(b"\n")[0]
    return next((-number for word, number in _CRASHES.items() if word in first), None)


def unwinder(pid: int, announcement: bytes) -> list[str]:
    """Python's arguments for the script that prints the stacks of that process."""
    return [str(Path(__file__).with_name("unwinder.py")), str(pid)]


def complete_crash(pid: int, thread: int, exit_status: int) -> None:
    """Where core files are allowed, the process dies of its own signal, in the thread that crashed."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(thread or pid, -exit_status if _leaves_cores() else signal.SIGKILL)


def core_files(folder: Path) -> list[Path]:
    """Those that the kernel has left in the folder in which a process died."""
    return [file for file in folder.glob("*core*") if file.is_file()]

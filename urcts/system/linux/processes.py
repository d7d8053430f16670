"""Starts and ends processes."""

import contextlib
import ctypes
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

assert sys.platform != "win32"

from urcts.system.interrupts import handled
from urcts.system.lacks import NotOnThisSystem
from urcts.system.linux import LIBC

#: As results and `adapters.toml` spell it.
NAME = "linux"

LIBC.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
_PR_SET_PDEATHSIG, _PR_SET_PTRACER = 1, 0x59616D61
#: How a process is ended, with the seconds to wait. The first lets a library write its coverage counts.
#: A process that is stuck inside a kernel driver may never end.
_ENDINGS = {signal.SIGTERM: 2.0, signal.SIGKILL: 10.0}
_exit_handlers: list[object] = []


def die_with_parent() -> None:
    """Have the kernel kill this process when its parent ends, even by SIGKILL."""
    LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def is_traced() -> bool:
    return b"\nTracerPid:\t0\n" not in Path("/proc/self/status").read_bytes()


def let_inspect(pid: int) -> None:
    """Let that process and its descendants attach to this one, which Yama lets only ancestors do."""
    LIBC.prctl(_PR_SET_PTRACER, pid, 0, 0, 0)


@contextlib.contextmanager
def python(
    arguments: list[str], environment: dict[str, str], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Run Python in a process group of its own, and kill the whole group on the way out."""
    process = subprocess.Popen(
        [sys.executable, *arguments],
        env={**os.environ, **environment},
        start_new_session=True,
        preexec_fn=die_with_parent,
        **{"stdin": subprocess.DEVNULL, **options},
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def start(
    command: list[str], environment: dict[str, str], folder: str, output: Path, shared: Sequence[int]
) -> subprocess.Popen[bytes]:
    """Start a process that appends all that it prints to `output`, and has the `shared` handles."""
    with output.open("ab") as file:
        return subprocess.Popen(
            command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file,
            pass_fds=shared,
        )  # fmt: skip


def handle_of(descriptor: int) -> int:
    """The number under which a child gets it."""
    return descriptor


def inherited_descriptor(handle: int) -> int:
    """This process's own children do not get it."""
    os.set_inheritable(handle, False)
    return handle


def inherited_connection(handle: int) -> "Connection[Any, Any]":
    return Connection(inherited_descriptor(handle))


def end(process: subprocess.Popen[bytes]) -> None:
    for number, patience in _ENDINGS.items():
        process.send_signal(number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(patience)


def become(command: list[str], environment: dict[str, str]) -> NoReturn:
    """Go on as this program."""
    os.execve(command[0], command, environment)


def words_of(command: str) -> list[str]:
    return shlex.split(command)


def at_exit(handler: Callable[[], None]) -> None:
    """Have C's `exit` call it, after the destructors of what is made from now on, and before the others."""
    _exit_handlers.append(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: handler()))
    LIBC["__cxa_atexit"](_exit_handlers[-1], None, None)


def at_detach(handler: Callable[[], None]) -> None:
    raise NotOnThisSystem(
        "needs a system that ends a process's threads before its libraries, as Windows does"
    )


def exit_as_c_does() -> NoReturn:
    """With the libraries' exit handlers, which find Python still working."""
    LIBC.exit(0)
    raise AssertionError


def end_after(seconds: float) -> None:
    """Have this process die of SIGALRM, unless it calls this again by then."""
    signal.setitimer(signal.ITIMER_REAL, seconds)


def require_debugger() -> None:
    """Raises where `urcts debug` does not work."""


def run_interactively(command: list[str]) -> int:
    """Give the terminal, and so Ctrl-C, to this program until it ends."""
    with handled([signal.SIGINT], lambda *_: None):
        return subprocess.run(command, check=False, preexec_fn=die_with_parent).returncode


def stop_in_debugger(thread: int) -> None:
    signal.pthread_kill(thread, signal.SIGTRAP)

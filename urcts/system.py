"""All that the runner asks of the operating system and the C library. The rest of it is portable Python."""

import contextlib
import ctypes
import faulthandler
import fcntl
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

_LIBC = ctypes.CDLL(None, use_errno=True)
_LIBC.mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
_LIBC.prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
_PR_SET_PDEATHSIG, _PR_SET_PTRACER = 1, 0x59616D61
_M_PERTURB = -6
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
#: How a process is ended, with the seconds to wait. The first lets a library write its coverage counts.
#: A process that is stuck inside a kernel driver may never end.
_ENDINGS = {signal.SIGTERM: 2.0, signal.SIGKILL: 10.0}
#: By a word of what `faulthandler` calls each.
_CRASHES = {
    b"Segmentation": signal.SIGSEGV,
    b"Aborted": signal.SIGABRT,
    b"Bus": signal.SIGBUS,
    b"Floating": signal.SIGFPE,
    b"Illegal": signal.SIGILL,
}
#: Holds the libraries that a process loads before all others.
PRELOAD = "LD_PRELOAD"


def die_with_parent() -> None:
    """Have the kernel kill this process when its parent ends, even by SIGKILL."""
    _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def is_traced() -> bool:
    return "\nTracerPid:\t0\n" not in Path("/proc/self/status").read_text(errors="replace")


def let_inspect(pid: int) -> None:
    """Let that process and its descendants attach to this one, which Yama lets only ancestors do."""
    _LIBC.prctl(_PR_SET_PTRACER, pid, 0, 0, 0)


@contextlib.contextmanager
def python(
    arguments: list[str], environment: dict[str, str], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Run Python in a process group of its own, and kill the whole group on the way out."""
    process = subprocess.Popen(
        [sys.executable, *arguments],
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=die_with_parent,
        **options,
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
    """Start a process that appends all that it prints to `output`, and has the `shared` descriptors."""
    with output.open("ab") as file:
        return subprocess.Popen(
            command, env=environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file,
            pass_fds=shared,
        )  # fmt: skip


def end(process: subprocess.Popen[bytes]) -> None:
    for number, patience in _ENDINGS.items():
        process.send_signal(number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(patience)


def cause_of_death(exit_status: int) -> str:
    if -exit_status in signal.valid_signals():
        return getattr(signal.Signals._value2member_map_.get(-exit_status), "name", f"signal {-exit_status}")
    return f"exit({exit_status})"


def _leaves_cores() -> bool:
    return resource.getrlimit(resource.RLIMIT_CORE)[0] != 0


def wait_at_crashes(descriptor: int) -> None:
    """A thread that crashes says so there, and waits for `complete_crash`, so that its stack can be read.

    `faulthandler` writes, and raises the signal again for the handler before it. That one is the C library's
    `pause`, so no code of ours runs in a broken process. A handler that the user has preloaded is left alone.
    """
    # For a core file the handler is reset as it is entered. Then a second crash ends the process at once.
    install = _LIBC.sysv_signal if _leaves_cores() else _LIBC.signal
    for number in _CRASHES.values():
        if signal.getsignal(number) == signal.SIG_DFL:
            install(number, _LIBC.pause)
    faulthandler.enable(descriptor, all_threads=False)


def announced_crash(text: bytes) -> int | None:
    """The exit status of the crash that a process has announced. None if it has not said enough yet."""
    first = text.partition(b"\n")[0]
    return next((-number for word, number in _CRASHES.items() if word in first), None)


def complete_crash(thread: int, exit_status: int) -> None:
    """Where core files are allowed, the process dies of its own signal, in the thread that crashed."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(thread, -exit_status if _leaves_cores() else signal.SIGKILL)


def core_files(folder: Path) -> list[Path]:
    """Those that the kernel has left in the folder in which a process died."""
    return [file for file in folder.glob("*core*") if file.is_file()]


def stop_in_debugger(thread: int) -> None:
    signal.pthread_kill(thread, signal.SIGTRAP)


def exit_as_c_does() -> NoReturn:
    """With the libraries' exit handlers, which find Python still working."""
    _LIBC.exit(0)
    raise AssertionError


def check_for_leaks() -> None:
    """Have LeakSanitizer, if this process has it, print what is lost by now."""
    with contextlib.suppress(AttributeError):
        _LIBC["__lsan_do_recoverable_leak_check"]()


def overwrite_heap_with(byte: int) -> None:
    """What `free` writes into a block. A new one gets the complement, and with 0 neither is touched."""
    _LIBC.mallopt(_M_PERTURB, byte)


def tuned_malloc(**settings: int) -> dict[str, str]:
    """The variables for a process whose malloc has these settings, unless the user's say otherwise."""
    ours = [f"glibc.malloc.{name}={value}" for name, value in settings.items()]
    return {"GLIBC_TUNABLES": ":".join(filter(None, [*ours, os.environ.get("GLIBC_TUNABLES")]))}


def forbid_access(address: int, size: int) -> None:
    if _LIBC.mprotect(address, size, 0):
        raise OSError(ctypes.get_errno(), "a guard page cannot be made")


def allocate(file: BinaryIO, size: int) -> None:
    """Give the file that much room on the disk, with no hole."""
    os.posix_fallocate(file.fileno(), 0, size)


def try_lock(descriptor: int) -> bool:
    """False if another process has the lock."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        pass  # some network file systems have no locks
    return True


def cores_of_affinity() -> int:
    return len(os.sched_getaffinity(0))


@contextlib.contextmanager
def _handled(numbers: Sequence[int], handler: Any) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def termination_interrupts() -> contextlib.AbstractContextManager[None]:
    """Treat SIGTERM and SIGHUP as Ctrl-C, and heed only the first of them, so that finished work is saved.

    `timeout` and some CI runners signal a process and then its group.
    """
    numbers = [number for number in _INTERRUPTS if signal.getsignal(number) != signal.SIG_IGN]

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    return _handled(numbers, interrupt)


def uninterrupted() -> contextlib.AbstractContextManager[None]:
    """Ignore Ctrl-C while results are being saved."""
    return _handled(_INTERRUPTS, signal.SIG_IGN)


def run_interactively(command: list[str]) -> int:
    """Give the terminal, and so Ctrl-C, to this program until it ends."""
    with _handled([signal.SIGINT], lambda *_: None):
        return subprocess.run(command, check=False, preexec_fn=die_with_parent).returncode

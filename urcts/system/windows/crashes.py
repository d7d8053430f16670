"""Holds a process that has crashed until its stack is read, and names what it died of.

A crash that passes every handler, such as a fast fail, still names its exception in the exit status.
"""

import contextlib
import ctypes
import json
import os
import signal
import sys
import threading
import traceback
from ctypes import POINTER, c_int, c_long, c_uint32, c_void_p
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

from multiprocessing.connection import PipeConnection

import psutil
import win32con

from urcts.system.windows import CRT, KERNEL

NO_DIALOGS = (
    win32con.SEM_FAILCRITICALERRORS | win32con.SEM_NOGPFAULTERRORBOX | win32con.SEM_NOOPENFILEERRORBOX
)

_ABORT, _CXX_EXCEPTION = 0x40000015, 0xE06D7363
#: By its code, the signal that the same mistake gives on Linux, and the exception's name.
_EXCEPTIONS = {
    _ABORT: ("SIGABRT", "STATUS_FATAL_APP_EXIT"),
    0x80000001: ("SIGSEGV", "EXCEPTION_GUARD_PAGE"),
    0x80000002: ("SIGBUS", "EXCEPTION_DATATYPE_MISALIGNMENT"),
    0x80000003: ("SIGTRAP", "EXCEPTION_BREAKPOINT"),
    0xC0000005: ("SIGSEGV", "EXCEPTION_ACCESS_VIOLATION"),
    0xC0000006: ("SIGBUS", "EXCEPTION_IN_PAGE_ERROR"),
    0xC000001D: ("SIGILL", "EXCEPTION_ILLEGAL_INSTRUCTION"),
    0xC000008E: ("SIGFPE", "EXCEPTION_FLT_DIVIDE_BY_ZERO"),
    0xC0000090: ("SIGFPE", "EXCEPTION_FLT_INVALID_OPERATION"),
    0xC0000094: ("SIGFPE", "EXCEPTION_INT_DIVIDE_BY_ZERO"),
    0xC0000095: ("SIGFPE", "EXCEPTION_INT_OVERFLOW"),
    0xC0000096: ("SIGSEGV", "EXCEPTION_PRIV_INSTRUCTION"),
    0xC00000FD: ("SIGSEGV", "EXCEPTION_STACK_OVERFLOW"),
    0xC0000374: ("SIGABRT", "STATUS_HEAP_CORRUPTION"),
    0xC0000409: ("SIGABRT", "STATUS_STACK_BUFFER_OVERRUN"),
    0xC0000417: ("SIGABRT", "STATUS_INVALID_CRUNTIME_PARAMETER"),
    _CXX_EXCEPTION: ("SIGABRT", "an uncaught C++ exception"),
}
_OUT_TO_STDERR, _CRTDBG_MODE_FILE, _CRTDBG_FILE_STDERR = 1, 1, c_void_p(-5)
#: Room for the handler on a stack that has overflowed.
_SPARE_STACK = 128 << 10


class _Exception(ctypes.Structure):
    """EXCEPTION_POINTERS. A record starts with its code."""

    _fields_ = (("record", POINTER(c_uint32)), ("context", c_void_p))


_Filter = ctypes.WINFUNCTYPE(c_long, POINTER(_Exception))
#: Holds the pipe.
_announcing: list[Any] = []


def cause_of_death(exit_status: int) -> tuple[str, str]:
    """What a symptom calls it on every system, and what more this system says of it."""
    if exit_status in _EXCEPTIONS:
        cause, name = _EXCEPTIONS[exit_status]
        return cause, f"{name} (0x{exit_status:08X})"
    if exit_status >> 28 in (0xC, 0xE):
        return f"exception 0x{exit_status:08X}", ""
    return f"exit({ctypes.c_int32(exit_status).value})", ""


def _announce(code: int, context: int | None) -> None:
    python = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(sys._getframe())]
    crash = {"code": code, "thread": threading.get_native_id(), "context": context, "python": python[:20]}
    _announcing[0].send_bytes(json.dumps(crash).encode() + b"\n")
    threading.Event().wait()


def _on_unhandled(exception: Any) -> None:
    _announce(exception.contents.record[0], exception.contents.context)


def _on_any(exception: Any) -> int:
    code = exception.contents.record[0]
    if code in _EXCEPTIONS and code != _CXX_EXCEPTION:
        _announce(code, exception.contents.context)
    return 0  # EXCEPTION_CONTINUE_SEARCH


_ON_UNHANDLED, _ON_ANY = _Filter(_on_unhandled), _Filter(_on_any)
_ON_ABORT = ctypes.CFUNCTYPE(None, c_int)(lambda _signal: _announce(_ABORT, None))


def wait_at_crashes(handle: int) -> None:
    """A thread that crashes says so there, and waits for `complete_crash`, so that its stack can be read."""
    os.set_handle_inheritable(handle, False)
    _announcing.append(PipeConnection(handle, readable=False))
    KERNEL.SetThreadStackGuarantee(ctypes.byref(c_uint32(_SPARE_STACK)))
    reclaim_crashes()
    runtimes = [CRT]
    with contextlib.suppress(
        OSError
    ):  # a Debug build has a C runtime of its own, with dialog boxes of its own
        runtimes.append(ctypes.CDLL("ucrtbased"))
        for kind in range(3):  # warnings, errors and assertions
            runtimes[-1]._CrtSetReportMode(kind, _CRTDBG_MODE_FILE)
            runtimes[-1]._CrtSetReportFile(kind, _CRTDBG_FILE_STDERR)
    for runtime in runtimes:
        runtime._set_error_mode(_OUT_TO_STDERR)
        runtime.signal(signal.SIGABRT.value, _ON_ABORT)


def reclaim_crashes() -> None:
    """A driver with LLVM in it sets a filter of its own at its first use, and that passes no crash on."""
    if _announcing:
        KERNEL.SetUnhandledExceptionFilter(_ON_UNHANDLED)


def heed_every_fault() -> None:
    """For the exit: the system may swallow a crash in a DLL that it detaches, and report success."""
    if _announcing:
        KERNEL.AddVectoredExceptionHandler(False, _ON_ANY)


def read_announcement(pipe: Any) -> bytes:
    """From the other end of that handle, once it is ready. Empty if the process has closed it."""
    try:
        return bytes(pipe.recv_bytes())
    except (EOFError, BrokenPipeError):
        return b""


def announced_crash(text: bytes) -> int | None:
    """The exit status of the crash that a process has announced. None if it has not said enough yet."""
    return int(json.loads(text.splitlines()[0])["code"]) if text else None


def unwinder(pid: int, announcement: bytes) -> list[str]:
    """Python's arguments for the script that prints the stacks of that process."""
    crash = announcement.partition(b"\n")[0].decode()
    return [str(Path(__file__).with_name("unwinder.py")), str(pid), crash or "{}"]


def complete_crash(pid: int, thread: int, exit_status: int) -> None:
    with contextlib.suppress(psutil.Error):
        psutil.Process(pid).kill()


def core_files(folder: Path) -> list[Path]:
    """Windows writes a dump only where the registry says, and not into that folder."""
    return []

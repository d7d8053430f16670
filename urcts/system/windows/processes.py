"""Starts and ends processes. Each is in a job object, which takes it and its descendants with its parent."""

import contextlib
import ctypes
import msvcrt
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

assert sys.platform == "win32"

from multiprocessing.connection import PipeConnection

import _cffi_backend
import psutil
import win32api
import win32con
import win32job

from urcts.system.interrupts import handled
from urcts.system.lacks import NotOnThisSystem
from urcts.system.windows import CRT, KERNEL
from urcts.system.windows.crashes import NO_DIALOGS, heed_every_fault
from urcts.system.windows.files import open_to_append

#: As results and `adapters.toml` spell it.
NAME = "windows"

#: A process that is stuck inside a kernel driver may never end.
_ENDING_SECONDS = 10.0
#: Ctrl-C does not interrupt a wait, so a long one is cut into these.
_STEP_SECONDS = 0.1
_exit_handlers: list[object] = []


class _InJob(subprocess.Popen[bytes]):
    """Only this process has the job's handle, and the system ends the job when that is closed."""

    def __init__(self, command: list[str], flags: int = 0, **options: Any) -> None:
        self._job: Any = win32job.CreateJobObject(None, "")
        limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)
        # It starts no process before it is in the job, as the launcher of a virtual environment would.
        super().__init__(command, creationflags=flags | win32con.CREATE_SUSPENDED, **options)
        try:
            win32job.AssignProcessToJobObject(self._job, int(self._handle))  # type: ignore[attr-defined]
            psutil.Process(self.pid).resume()
        except BaseException:
            super().kill()
            raise

    def wait(self, timeout: float | None = None) -> int:
        while timeout is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return super().wait(_STEP_SECONDS)
        return super().wait(timeout)

    def kill(self) -> None:
        """Waits for the descendants too, since a file that one of them has open cannot be removed."""
        ids = win32job.QueryInformationJobObject(self._job, win32job.JobObjectBasicProcessIdList)
        members = []
        for pid in ids:
            with contextlib.suppress(psutil.NoSuchProcess):
                members.append(psutil.Process(pid))
        win32job.TerminateJobObject(self._job, 1)
        psutil.wait_procs(members, _ENDING_SECONDS)


def _unattended(command: list[str], **options: Any) -> _InJob:
    """Ctrl-C does not reach it. It inherits the error mode, so not even a missing DLL opens a dialog box."""
    win32api.SetErrorMode(NO_DIALOGS)
    return _InJob(command, subprocess.CREATE_NEW_PROCESS_GROUP, **{"stdin": subprocess.DEVNULL, **options})


def die_with_parent() -> None:
    """The parent's job sees to that."""


def is_traced() -> bool:
    return bool(KERNEL.IsDebuggerPresent())


def let_inspect(pid: int) -> None:
    """A user may inspect all of their own processes."""


@contextlib.contextmanager
def python(
    arguments: list[str], environment: dict[str, str], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Run Python, and kill it and its descendants on the way out."""
    process = _unattended([sys.executable, *arguments], env={**os.environ, **environment}, **options)
    try:
        yield process
    finally:
        end(process)


def start(
    command: list[str], environment: dict[str, str], folder: str, output: Path, shared: Sequence[int]
) -> subprocess.Popen[bytes]:
    """Start a process that appends all that it prints to `output`, and has the `shared` handles."""
    for handle in shared:
        os.set_handle_inheritable(handle, True)
    startup = subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(shared)})
    with open_to_append(output) as file:
        return _unattended(
            command, env=environment, cwd=folder, stdout=file, stderr=file, startupinfo=startup
        )


def handle_of(descriptor: int) -> int:
    """The number under which a child gets it."""
    return msvcrt.get_osfhandle(descriptor)


def inherited_descriptor(handle: int) -> int:
    """This process's own children do not get it."""
    os.set_handle_inheritable(handle, False)
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def inherited_connection(handle: int) -> "PipeConnection[Any, Any]":
    os.set_handle_inheritable(handle, False)
    return PipeConnection(handle)


def end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.poll()


def become(command: list[str], environment: dict[str, str]) -> NoReturn:
    """Go on as this program. No process can be replaced here, so this one waits and leaves Ctrl-C to it."""
    with handled([signal.SIGINT, signal.SIGBREAK], lambda *_: None):
        sys.exit(_InJob(command, env=environment).wait())


def words_of(command: str) -> list[str]:
    return list(win32api.CommandLineToArgv(command.strip())) if command.strip() else []


def at_exit(handler: Callable[[], None]) -> None:
    """Have C's `exit` call it. The destructors of every DLL come later, when the process detaches them."""
    _exit_handlers.append(ctypes.CFUNCTYPE(None)(handler))
    CRT._crt_atexit(_exit_handlers[-1])


def at_detach(handler: Callable[[], None]) -> None:
    """Have it called when this thread exits the process: after the other threads end, before any DLL."""
    _exit_handlers.append(ctypes.WINFUNCTYPE(None, ctypes.c_void_p)(lambda _: handler()))
    KERNEL.FlsSetValue(KERNEL.FlsAlloc(_exit_handlers[-1]), ctypes.c_void_p(1))


def exit_as_c_does() -> NoReturn:
    """With the libraries' exit handlers, which find Python still working."""
    heed_every_fault()
    # ctypes would catch a handler's crash, and raise it as an `OSError`.
    ffi: Any = _cffi_backend.FFI()
    ffi.cast("void(*)(int)", ctypes.cast(CRT.exit, ctypes.c_void_p).value)(0)
    raise AssertionError


def end_after(seconds: float) -> None:
    raise NotOnThisSystem("needs an alarm signal, which Windows does not have")


def require_debugger() -> None:
    raise NotOnThisSystem(
        "urcts debug needs gdb on Linux. On Windows, give `urcts repro` the case, and debug that program."
    )


def run_interactively(command: list[str]) -> int:
    require_debugger()
    raise AssertionError


def stop_in_debugger(thread: int) -> None:
    require_debugger()

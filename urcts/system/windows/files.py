"""Files and folders that several processes use."""

import contextlib
import errno
import msvcrt
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

assert sys.platform == "win32"

import _winapi

import win32api
import win32con
import win32security

from urcts.system.lacks import NotOnThisSystem

#: FILE_APPEND_DATA, FILE_READ_ATTRIBUTES and SYNCHRONIZE, and no right to write anywhere else.
_APPENDING = 0x4 | 0x80 | 0x100000
_SHARED = win32con.FILE_SHARE_READ | win32con.FILE_SHARE_WRITE | win32con.FILE_SHARE_DELETE


def cache_home() -> Path:
    return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")


def is_trusted(folder: Path) -> bool:
    """Whether it belongs to this user, or to the administrators."""
    security = win32security.GetFileSecurity(str(folder), win32security.OWNER_SECURITY_INFORMATION)
    token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), win32con.TOKEN_QUERY)
    user = win32security.GetTokenInformation(token, win32security.TokenUser)[0]
    administrators = win32security.CreateWellKnownSid(win32security.WinBuiltinAdministratorsSid)
    return security.GetSecurityDescriptorOwner() in (user, administrators)


def open_to_append(file: Path) -> BinaryIO:
    """Each write goes to the end, whatever other processes do to the file. C's own mode only seeks."""
    handle = _winapi.CreateFile(str(file), _APPENDING, _SHARED, 0, win32con.OPEN_ALWAYS, 0, 0)
    return open(msvcrt.open_osfhandle(handle, os.O_NOINHERIT), "wb", buffering=0)


def allocate(file: BinaryIO, size: int) -> None:
    """Give the file that much room on the disk. It has no hole unless it asks for one."""
    file.truncate(size)


def lock(folder: Path) -> int:
    """A descriptor that holds the folder until it is closed. `BlockingIOError` if another process does."""
    descriptor = os.open(folder / ".urcts-lock", os.O_CREAT | os.O_RDWR | os.O_TEMPORARY)
    try:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    except PermissionError:
        os.close(descriptor)
        raise BlockingIOError(errno.EAGAIN, "the folder is locked") from None
    return descriptor


def memory_file() -> int:
    """The descriptor of an empty file whose pages a driver can pin."""
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def watching_opens(files: Sequence[Path]) -> contextlib.AbstractContextManager[list[Path]]:
    raise NotOnThisSystem("needs to see which files another process opens, which Windows does not report")

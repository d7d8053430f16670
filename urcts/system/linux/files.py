"""Files and folders that several processes use."""

import contextlib
import ctypes
import fcntl
import os
import stat
import struct
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

assert sys.platform != "win32"

from urcts.system.lacks import NotOnThisSystem
from urcts.system.linux import LIBC

_IN_OPEN = 0x20
_EVENT = struct.Struct("iIII")


def cache_home() -> Path:
    return Path.home() / ".cache"


def is_trusted(folder: Path) -> bool:
    """Whether it belongs to this user, or this is the administrator. One like /tmp belongs to everyone."""
    status = folder.stat()
    return os.getuid() in (0, status.st_uid) and not status.st_mode & stat.S_ISVTX


def open_to_append(file: Path) -> BinaryIO:
    """Each write goes to the end, whatever other processes do to the file."""
    return file.open("ab", buffering=0)


def allocate(file: BinaryIO, size: int) -> None:
    """Give the file that much room on the disk, with no hole."""
    os.posix_fallocate(file.fileno(), 0, size)


def lock(folder: Path) -> int:
    """A descriptor that holds the folder until it is closed. `BlockingIOError` if another process does."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        raise
    except OSError:
        pass  # some network file systems have no locks
    return descriptor


def memory_file() -> int:
    """The descriptor of an empty file whose pages a driver can pin."""
    return os.memfd_create("urcts")


@contextlib.contextmanager
def watching_opens(files: Sequence[Path]) -> Iterator[list[Path]]:
    """Gives a list that ends up with those that any process has opened, in that order."""
    descriptor = LIBC.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if descriptor < 0:
        raise NotOnThisSystem(f"needs inotify: {os.strerror(ctypes.get_errno())}")
    with os.fdopen(descriptor, "rb", buffering=0) as events:
        watched = {LIBC.inotify_add_watch(descriptor, bytes(file), _IN_OPEN): file for file in files}
        if -1 in watched:
            raise NotOnThisSystem(f"needs inotify: {os.strerror(ctypes.get_errno())}")
        order: list[Path] = []
        yield order
        seen = _EVENT.iter_unpack(events.read(1 << 16) or b"")
        order += dict.fromkeys(watched[watch] for watch, *_ in seen)

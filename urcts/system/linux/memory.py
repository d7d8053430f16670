"""Protects, overwrites and measures the memory of this process."""

import contextlib
import ctypes
import mmap
import os
import sys
from pathlib import Path

assert sys.platform != "win32"

from urcts.system.linux import LIBC

LIBC.mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
LIBC.malloc.restype, LIBC.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
_M_PERTURB = -6


class _MallocInfo(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t)
        for name in ("arena", "chunks", "fast", "maps", "mapped", "peak", "fast_free", "used", "free", "top")
    ]


_mallinfo2 = getattr(LIBC, "mallinfo2", None)  # since glibc 2.33
if _mallinfo2:
    _mallinfo2.restype = _MallocInfo


def forbid_access(address: int, size: int) -> None:
    if LIBC.mprotect(address, size, 0):
        raise OSError(ctypes.get_errno(), "a guard page cannot be made")


def check_for_leaks() -> None:
    """Have LeakSanitizer, if this process has it, print what is lost by now."""
    with contextlib.suppress(AttributeError):
        LIBC["__lsan_do_recoverable_leak_check"]()


def overwrite_heap_with(byte: int) -> None:
    """What `free` writes into a block. A new one gets the complement, and with 0 neither is touched."""
    LIBC.mallopt(_M_PERTURB, byte)


def tuned_malloc(**settings: int) -> dict[str, str]:
    """The variables for a process whose malloc has these settings, unless the user's say otherwise."""
    ours = [f"glibc.malloc.{name}={value}" for name, value in settings.items()]
    return {"GLIBC_TUNABLES": ":".join(filter(None, [*ours, os.environ.get("GLIBC_TUNABLES")]))}


def fill_malloc_cache() -> None:
    """glibc counts the freed blocks in a thread's cache as used, and a loop can take long to fill that."""
    blocks = [LIBC.malloc(size) for size in range(24, 1033, 16) for _ in range(7)]
    for block in blocks:
        LIBC.free(block)


def heap_bytes() -> int | None:
    """What malloc has handed out. None if the C library does not say."""
    if not _mallinfo2:
        return None
    heap = _mallinfo2()
    return int(heap.used + heap.mapped)


def holdings() -> tuple[int, int, int]:
    """The bytes of this process's address space, its open files and its threads."""
    pages = int(Path("/proc/self/statm").read_bytes().split()[0])
    return pages * mmap.PAGESIZE, len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))

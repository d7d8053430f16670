"""Copies of a call's inputs that end at an unreadable page, so that a read past one is a crash."""

import ctypes
import mmap

_NO_ACCESS = 0
_protect = ctypes.CDLL(None, use_errno=True).mprotect
_protect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


def _forbid(address: int, size: int) -> None:
    if _protect(address, size, _NO_ACCESS):
        raise OSError(ctypes.get_errno(), "a guard page cannot be made")


class Guarded:
    """The copy is at `address` for as long as this object lives."""

    def __init__(self, data: bytes) -> None:
        room = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
        self._pages = mmap.mmap(-1, room + mmap.PAGESIZE)
        self._pages[room - len(data) : room] = data
        self._start = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        self.address = self._start + room - len(data)
        _forbid(self._start + room, mmap.PAGESIZE)

    def take_back(self) -> None:
        """Make the copy unreadable too, as a caller's local variable is once it has returned."""
        _forbid(self._start, len(self._pages))

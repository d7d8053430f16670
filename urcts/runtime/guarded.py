"""Copies of a call's inputs that end at an unreadable page, so that a read past one is a crash."""

import ctypes
import mmap

from urcts.system import forbid_access


class Guarded:
    """The copy is at `address` for as long as this object lives."""

    def __init__(self, data: bytes) -> None:
        room = -(-len(data) // mmap.PAGESIZE) * mmap.PAGESIZE
        self._pages = mmap.mmap(-1, room + mmap.PAGESIZE)
        self._pages[room - len(data) : room] = data
        self._start = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        self.address = self._start + room - len(data)
        forbid_access(self._start + room, mmap.PAGESIZE)

    def take_back(self) -> None:
        """Make the copy unreadable too, as a caller's local variable is once it has returned."""
        forbid_access(self._start, len(self._pages))

"""Protects and measures the memory of this process."""

import ctypes
import sys
from collections.abc import Iterator
from ctypes import c_size_t, c_uint8, c_uint16, c_uint32, c_void_p
from functools import partial
from itertools import chain, repeat
from operator import add, and_, mul

assert sys.platform == "win32"

import psutil
import win32con

from urcts.system.windows import KERNEL

KERNEL.VirtualProtect.argtypes = [c_void_p, c_size_t, c_uint32, c_void_p]
KERNEL.VirtualQuery.argtypes = [c_void_p, c_void_p, c_size_t]
KERNEL.GetProcessHeap.restype = c_void_p
#: Its calls keep the interpreter's lock.
_HEAP = ctypes.PyDLL("kernel32")
_HEAP.HeapLock.restype = _HEAP.HeapUnlock.restype = _HEAP.HeapWalk.restype = ctypes.c_bool
_BUSY = 4
#: Handles are multiples of 4, from a table that grows by so many when it is full.
_HANDLES_IN_A_PAGE = 256


class _HeapEntry(ctypes.Structure):
    """PROCESS_HEAP_ENTRY"""

    _fields_ = (
        *(("data", c_void_p), ("size", c_uint32), ("overhead", c_uint8), ("region", c_uint8)),
        *(("flags", c_uint16), ("rest", c_void_p * 3)),
    )


class _Region(ctypes.Structure):
    """MEMORY_BASIC_INFORMATION"""

    _fields_ = (("first", c_void_p * 3), ("size", c_size_t), ("state", c_uint32), ("rest", c_uint32 * 3))


def forbid_access(address: int, size: int) -> None:
    if not KERNEL.VirtualProtect(address, size, win32con.PAGE_NOACCESS, ctypes.byref(c_uint32())):
        raise ctypes.WinError(ctypes.get_last_error(), "a guard page cannot be made")


def check_for_leaks() -> None:
    """LeakSanitizer does not exist here."""


def overwrite_heap_with(byte: int) -> None:
    """The heap of Windows cannot be told to."""


def tuned_malloc(**settings: int) -> dict[str, str]:
    return {}


def fill_malloc_cache() -> None:
    """A freed block never counts as used here."""


def heap_bytes() -> int | None:
    """What malloc has handed out. The C runtime takes it from the process's heap."""
    heap, entry = c_void_p(KERNEL.GetProcessHeap()), _HeapEntry()

    def each(field: str) -> Iterator[int]:
        return map(getattr, repeat(entry), repeat(field))

    steps = iter(partial(_HEAP.HeapWalk, heap, ctypes.byref(entry)), False)
    is_busy = map(bool, map(and_, each("flags"), repeat(_BUSY)))
    sizes = map(mul, steps, map(mul, is_busy, map(add, each("size"), each("overhead"))))
    # No bytecode runs under the heap's lock. Another thread could take the interpreter's, and then allocate.
    return int(sum(chain(map(_HEAP.HeapLock, [heap]), sizes, map(_HEAP.HeapUnlock, [heap])))) - 2


def _address_space() -> int:
    region, address, total = _Region(), 0, 0
    while KERNEL.VirtualQuery(address, ctypes.byref(region), ctypes.sizeof(region)):
        address += region.size
        total += region.size * (region.state != win32con.MEM_FREE)
    return total


def _handles() -> int:
    flags, count, unused, handle = ctypes.byref(c_uint32()), 0, 0, 0
    while unused < _HANDLES_IN_A_PAGE:
        handle += 4
        is_open = KERNEL.GetHandleInformation(c_void_p(handle), flags)
        count, unused = (count + 1, 0) if is_open else (count, unused + 1)
    return count


def holdings() -> tuple[int, int, int]:
    """The bytes of this process's address space, its handles of any kind and its threads."""
    return _address_space(), _handles(), psutil.Process().num_threads()

"""Prints the stacks of another process as JSON. It runs as a script, since it may itself hang or crash.

Its arguments are the process's id, and what that announced when it crashed.
"""

import ctypes
import json
import sys
from ctypes import byref, c_char, c_char_p, c_uint32, c_uint64, c_void_p
from typing import Any

assert sys.platform == "win32"

import psutil
import win32api
import win32con
import win32process

_KERNEL, _DEBUG = ctypes.WinDLL("kernel32"), ctypes.WinDLL("dbghelp")
_DEBUG.SymGetModuleBase64.restype = _DEBUG.SymFunctionTableAccess64.restype = c_uint64
#: Of the SYMOPT flags: UNDNAME, DEFERRED_LOADS, LOAD_LINES, FAIL_CRITICAL_ERRORS and NO_PROMPTS.
_OPTIONS = 0x2 | 0x4 | 0x10 | 0x200 | 0x80000
_AMD64, _CONTROL_AND_INTEGERS = 0x8664, 0x100003
_LONGEST_NAME, _MOST_FRAMES = 1024, 256


class _Context(ctypes.Structure):
    """CONTEXT"""

    _fields_ = (
        *(("homes", c_uint64 * 6), ("flags", c_uint32), ("first", c_uint32 * 25)),
        *(("rsp", c_uint64), ("rbp", c_uint64), ("more", c_uint64 * 10)),
        *(("rip", c_uint64), ("rest", c_uint64 * 122)),
    )


class _Address(ctypes.Structure):
    _fields_ = (("offset", c_uint64), ("segment", c_uint32), ("mode", c_uint32))


class _Frame(ctypes.Structure):
    """STACKFRAME64"""

    _fields_ = (*((name, _Address) for name in ("pc", "back", "frame", "stack")), ("rest", c_uint64 * 25))


class _Symbol(ctypes.Structure):
    """SYMBOL_INFO"""

    _fields_ = (
        *(("size", c_uint32), ("first", c_uint32 * 13), ("address", c_uint64), ("more", c_uint32 * 4)),
        *(("room", c_uint32), ("name", c_char * _LONGEST_NAME)),
    )


class _Line(ctypes.Structure):
    """IMAGEHLP_LINE64"""

    _fields_ = (
        ("size", c_uint32),
        ("key", c_void_p),
        ("line", c_uint32),
        ("file", c_char_p),
        ("at", c_uint64),
    )


class _Process:
    def __init__(self, pid: int) -> None:
        self._owned = win32api.OpenProcess(win32con.PROCESS_ALL_ACCESS, False, pid)
        self._handle = c_void_p(int(self._owned))
        _DEBUG.SymSetOptions(_OPTIONS)
        if not _DEBUG.SymInitialize(self._handle, None, True):
            raise ctypes.WinError()

    def _read(self, address: int, size: int) -> bytes:
        return bytes(win32process.ReadProcessMemory(self._owned, address, size))

    def _function(self, address: int, base: int, has_line: bool) -> str:
        """Without symbols the nearest name is an export's, which counts only if the function starts there."""
        symbol = _Symbol(size=88, room=_LONGEST_NAME)
        if not _DEBUG.SymFromAddr(self._handle, c_uint64(address), byref(c_uint64()), byref(symbol)):
            return ""
        entry = _DEBUG.SymFunctionTableAccess64(self._handle, c_uint64(address))
        starts_there = entry and base + c_uint32.from_address(entry).value == symbol.address
        return str(symbol.name.decode(errors="replace")) if has_line or starts_there else ""

    def _described(self, address: int) -> list[Any]:
        base, line = _DEBUG.SymGetModuleBase64(self._handle, c_uint64(address)), _Line(ctypes.sizeof(_Line))
        if not base:
            return ["", "", "", 0]
        _DEBUG.SymGetLineFromAddr64(self._handle, c_uint64(address), byref(c_uint32()), byref(line))
        file = (line.file or b"").decode(errors="replace")
        library = win32process.GetModuleFileNameEx(self._owned, base)
        return [library, self._function(address, base, bool(line.line)), file, line.line]

    def stack(self, thread: int, crashed_at: int | None) -> list[list[Any]]:
        """`crashed_at` is the address of the context that an exception left."""
        owned = win32api.OpenThread(
            win32con.THREAD_GET_CONTEXT | win32con.THREAD_SUSPEND_RESUME, False, thread
        )
        handle, context = c_void_p(int(owned)), _Context(flags=_CONTROL_AND_INTEGERS)
        if crashed_at:
            context = _Context.from_buffer_copy(self._read(crashed_at, ctypes.sizeof(_Context)))
        elif not _KERNEL.GetThreadContext(handle, byref(context)):
            return []
        pc, base, top = (_Address(each, 0, 3) for each in (context.rip, context.rbp, context.rsp))  # flat
        frame, frames = _Frame(pc=pc, frame=base, stack=top), list[list[Any]]()
        helpers = None, _DEBUG.SymFunctionTableAccess64, _DEBUG.SymGetModuleBase64, None
        while len(frames) < _MOST_FRAMES and _DEBUG.StackWalk64(
            _AMD64, self._handle, handle, byref(frame), byref(context), *helpers
        ):
            # All addresses but the first are those to return to, and may lie in the next function.
            frames.append(self._described(frame.pc.offset - bool(frames)))
        return frames


def _below_our_handler(frames: list[list[Any]]) -> list[list[Any]]:
    """After `abort`, which leaves no context: from the C runtime's frame that called the handler."""
    libraries = [each[0].lower() for each in frames]
    entry = next((at for at, library in enumerate(libraries) if "ffi" in library), 0)
    return frames[next((at for at in range(entry, len(frames)) if "ucrtbase" in libraries[at]), 0) :]


def main(pid: int, crash: dict[str, Any]) -> None:
    watched = psutil.Process(pid)
    watched.suspend()
    process, threads = _Process(pid), []
    for thread in [crash["thread"]] if crash else [each.id for each in watched.threads()]:
        frames = process.stack(thread, crash.get("context"))
        native = _below_our_handler(frames) if crash and not crash["context"] else frames
        threads.append(
            {"id": thread, "crashed": bool(crash), "native": native, "python": crash.get("python", [])}
        )
    print(json.dumps(threads))


if __name__ == "__main__":
    main(int(sys.argv[1]), json.loads(sys.argv[2]))

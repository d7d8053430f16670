"""Prints the stacks of another process as JSON. It runs as a script, since it may itself hang or crash."""

import json
import re
import sys
from ctypes import CDLL, c_char_p, c_uint64, c_void_p, cast
from typing import Any

assert sys.platform != "win32"

import psutil
from pystack.engine import NativeReportingMode, get_process_threads

_PAUSE = re.compile(r"(\w*_)?pause\b")
_SANITIZER = re.compile(r"/(lib(a|t|ub|l)san\.|libclang_rt\.)[^/]*$")


class _Symbols:
    """From the libdw that PyStack has loaded.

    PyStack names a frame by its return address. After a call that never returns, such as `abort`, that may
    lie in the next function.
    """

    def __init__(self, pid: int) -> None:
        dw = self._dw = CDLL(
            next(each.path for each in psutil.Process().memory_maps() if "/libdw" in each.path)
        )
        self._demangle = CDLL("libstdc++.so.6")["__cxa_demangle"]
        dw.dwfl_begin.restype = dw.dwfl_addrmodule.restype = c_void_p
        dw.dwfl_module_addrname.restype = self._demangle.restype = c_char_p
        finders = dw.dwfl_linux_proc_find_elf, dw.dwfl_build_id_find_debuginfo
        self._callbacks = (c_void_p * 4)(*(cast(finder, c_void_p) for finder in finders))
        self._session = c_void_p(dw.dwfl_begin(self._callbacks))
        dw.dwfl_linux_proc_report(self._session, pid)
        dw.dwfl_report_end(self._session, None, None)

    def _at(self, address: int) -> bytes:
        module = c_void_p(self._dw.dwfl_addrmodule(self._session, c_uint64(address)))
        return self._dw.dwfl_module_addrname(module, c_uint64(address)) or b"???"

    def ending_at(self, address: int) -> str:
        """The function before this address, if another starts there."""
        name = self._at(address - 1)
        if name == self._at(address):
            return ""
        plain = name.startswith(b"_Z") and self._demangle(name, None, None, None)
        return (plain or name).decode(errors="replace")


def _handler_depth(frames: list[Any]) -> int:
    """How many frames the handlers of a crash have put on top. 0 for a thread that has not crashed.

    The last handler is `pause`. Below it is the C library's frame through which the kernel enters a handler.
    Python's handler and a driver's own, which passed the signal on, each have another such frame.
    """
    pauses = [at for at, each in enumerate(frames[:8]) if _PAUSE.match(each.symbol)]
    if not pauses:
        return 0
    entry = next((each for each in frames[pauses[0] + 1 :] if not _SANITIZER.search(each.library)), None)
    if entry is None or entry.library != frames[pauses[0]].library:
        return 0
    return 1 + max(at for at, each in enumerate(frames) if each.address == entry.address)


def _described(thread: Any, symbols: _Symbols) -> dict[str, Any]:
    frames = thread.native_frames[::-1]
    depth, native = _handler_depth(frames), []
    for each in frames[depth:]:  # all addresses but the first are those to return to
        is_caller = each.address != frames[depth].address and not each.symbol.endswith("(inlined)")
        function = (is_caller and symbols.ending_at(each.address)) or each.symbol
        native.append([each.library, function, each.path, each.linenumber])
    python = [[frame.code.filename, frame.code.location.lineno] for frame in thread.frames][::-1]
    return {"id": thread.tid, "crashed": bool(depth), "native": native, "python": python}


if __name__ == "__main__":
    pid = int(sys.argv[1])
    found, symbols = list(get_process_threads(pid, native_mode=NativeReportingMode.ALL)), _Symbols(pid)
    found.sort(key=lambda thread: thread.tid != pid)
    print(json.dumps([_described(thread, symbols) for thread in found]))

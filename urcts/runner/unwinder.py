"""Prints the stacks of another process as JSON. It runs as a script, since it may itself hang or crash."""

import json
import sys
from ctypes import CDLL, c_char_p, c_uint64, c_void_p, cast

import psutil
from pystack.engine import NativeReportingMode, get_process_threads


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


if __name__ == "__main__":
    pid = int(sys.argv[1])
    found, symbols = list(get_process_threads(pid, native_mode=NativeReportingMode.ALL)), _Symbols(pid)
    threads = [
        {
            "id": thread.tid,
            "native": [
                [frame.address, frame.library, frame.symbol, frame.path, frame.linenumber]
                for frame in reversed(thread.native_frames)
            ],
            "callers": {
                frame.address: name
                for frame in thread.native_frames
                if (name := symbols.ending_at(frame.address))
            },
            "python": [[frame.code.filename, frame.code.location.lineno] for frame in thread.frames][::-1],
        }
        for thread in found
    ]
    print(json.dumps(threads))

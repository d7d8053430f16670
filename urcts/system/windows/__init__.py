"""64-bit Windows with the Universal C Runtime, which Python and all that MSVC builds share."""

import ctypes
import sys

if sys.platform == "win32":
    KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
    CRT = ctypes.CDLL("ucrtbase")

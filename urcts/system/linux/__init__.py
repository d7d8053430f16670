"""Linux with glibc."""

import ctypes
import sys

if sys.platform != "win32":
    LIBC = ctypes.CDLL(None, use_errno=True)

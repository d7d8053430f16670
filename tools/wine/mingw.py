"""Compiles C for Windows, with MinGW."""

#: Debian's MinGW would link the old msvcrt.dll. UR and Python have the Universal C Runtime, with its heap.
COMPILER = ["x86_64-w64-mingw32-gcc", "-D_UCRT", "-D__MSVCRT_VERSION__=0xE00", "-nodefaultlibs"]
LIBRARIES = ["-lmingw32", "-lgcc", "-lgcc_eh", "-lmingw32", "-lmingwex", "-lucrt", "-lkernel32"]

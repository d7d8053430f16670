"""What libraries are called, where they lie, and how they are loaded and linked."""

import ctypes
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

assert sys.platform != "win32"

from urcts.system.linux import LIBC

#: The variables with the folders that are searched for a library, and with those that are loaded first.
LIBRARY_PATH, PRELOAD = "LD_LIBRARY_PATH", "LD_PRELOAD"
#: Below a prefix, the folders that may have its shared libraries, and its archives.
LIBRARY_FOLDERS = ARCHIVE_FOLDERS = ("lib", "lib64", "lib/x86_64-linux-gnu")
SYSTEM_FOLDERS = ("/usr/lib", "/usr/lib64", "/usr/lib/x86_64-linux-gnu")
SHARED_LOADERS = ("libur_loader.so.0", "libur_loader.so")
#: What the files of drivers are called, by our name for each.
DRIVERS = {
    "opencl": "libOpenCL.so.1",
    "intel_cpu": "libintelocl.so",
    "level_zero": "libze_loader.so.1",
    "hip": "libamdhip64.so",
    "nvml": "libnvidia-ml.so.1",
    "vulkan": "libvulkan.so.1",
}
#: Intel's ICD loader, and what that needs.
ICD_LOADER_FILES = ("libOpenCL.so.1", "libsvml.so", "libirng.so", "libimf.so", "libintlc.so.5")
ICD_VENDORS = "/etc/OpenCL/vendors"
#: For gcc or clang.
SHARED_LIBRARY_FLAGS = ("-shared", "-fPIC")
HOW_TO_GET_A_LINKER = "Install a C++ compiler, or set CXX."

#: What a loader and its adapters are built on, where the build took a shared one.
_SHARED = ("umf", "ze_loader", "hwloc", "hdr_histogram", "backtrace")
_GLOBAL_LOCALE = ctypes.c_void_p(-1)


def library_file(name: str, version: str = ".0") -> str:
    """The file of one of UR's libraries, such as `ur_adapter_cuda`."""
    return f"lib{name}.so{version}"


def archive_file(name: str) -> str:
    return f"lib{name}.a"


def library_name(file: Path | str) -> str:
    """The reverse of both."""
    return Path(file).name.removeprefix("lib").partition(".")[0]


def load_library(file: Path | str, lazily: bool = False) -> ctypes.CDLL:
    """It stays until `unload_library`. `lazily`: a function that it lacks counts only when it is called."""
    return ctypes.CDLL(str(file), os.RTLD_LAZY if lazily else os.RTLD_NOW)


def unload_library(library: ctypes.CDLL) -> None:
    LIBC.dlclose(ctypes.c_void_p(library._handle))


def loaded_libraries() -> list[Path]:
    import psutil  # which most processes do not need

    return sorted({Path(mapping.path) for mapping in psutil.Process().memory_maps()})


def icd_loader_of(extension: str) -> ctypes.CDLL:
    """The OpenCL library that this module of Python is linked to, whose symbols the module leads to."""
    return ctypes.CDLL(extension)


def use_global_locale() -> None:
    LIBC.uselocale(_GLOBAL_LOCALE)


def link_library(link: Path, file: Path) -> None:
    """Have the library appear in another folder."""
    link.symlink_to(file)


def shared_dependencies(archive: Path, archives: Sequence[Path], build: Mapping[str, str]) -> list[Path]:
    """The shared libraries that a static loader may need beside these archives. `build` is CMake's cache."""
    configured = [Path(value) for value in build.values() if value.endswith(".so")]
    folders = (archive.parent, "/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64")
    found = []
    for name in [name for name in _SHARED if name not in map(library_name, archives)]:
        beside, *installed = (Path(folder, f"lib{name}.so") for folder in folders)
        places = [beside, *configured, *installed]
        found += [file for file in places if file.name == beside.name and file.is_file()][:1]
    return found


def exports_file(functions: Sequence[str]) -> str:
    """The text of the file `exports` for `link_command`."""
    return "{ global: ur*; local: *; };\n"


def link_command(
    compiler: str, build: Mapping[str, str], inputs: Sequence[Path], sanitizing: Sequence[str], output: str
) -> list[str]:
    """Links all of the first input, and what that needs of the others, into a shared loader."""
    archive, *needed = inputs
    # Objects with link-time optimisation or coverage need the compiler and the flags that made them.
    flags = " ".join(build.get(name, "") for name in ("CMAKE_CXX_FLAGS", "CMAKE_SHARED_LINKER_FLAGS"))
    command = [
        *(compiler, *shlex.split(flags), "-shared", "-pthread", "-Wl,--version-script=exports"),
        *(sanitizing or ["-Wl,-z,defs"]),  # clang leaves a sanitizer's symbols undefined
        *(f"-Wl,-soname,{SHARED_LOADERS[0]}", "-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive"),
        *("-Wl,--as-needed,--start-group", *map(str, needed), "-Wl,--end-group", "-ldl"),
    ]
    for place in dict.fromkeys(file.parent for file in needed if file.suffix == ".so"):
        command += ["-Xlinker", "-rpath", "-Xlinker", str(place)]
    return [*command, "-o", output]

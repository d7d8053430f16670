"""What libraries are called, where they lie, and how they are loaded and linked."""

import ctypes
import filecmp
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

assert sys.platform == "win32"

import win32api
import win32con
import win32process

#: The variables with the folders that are searched for a library, and with those that are loaded first.
#: Nothing reads the second here.
LIBRARY_PATH, PRELOAD = "PATH", "LD_PRELOAD"
#: Visual Studio's generator has a folder for each configuration.
_CONFIGURATIONS = ("", "/Release", "/RelWithDebInfo", "/Debug")
#: Below a prefix, the folders that may have its shared libraries, and its archives.
LIBRARY_FOLDERS = tuple(f"bin{each}" for each in _CONFIGURATIONS)
ARCHIVE_FOLDERS = tuple(f"lib{each}" for each in _CONFIGURATIONS)
SYSTEM_FOLDERS: tuple[str, ...] = ()
SHARED_LOADERS = ("ur_loader.dll", "ur_loader_shared.dll", "ur_loaderd.dll")
#: What the files of drivers are called, by our name for each.
DRIVERS = {
    "opencl": "OpenCL.dll",
    "intel_cpu": "intelocl64.dll",
    "level_zero": "ze_loader.dll",
    "hip": "amdhip64",
    "nvml": "nvml.dll",
    "vulkan": "vulkan-1.dll",
}
#: Intel's ICD loader, and what that needs.
ICD_LOADER_FILES = ("OpenCL.dll",)
ICD_VENDORS = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"
#: For gcc or clang.
SHARED_LIBRARY_FLAGS = ("-shared",)
HOW_TO_GET_A_LINKER = "Run urcts in Visual Studio's x64 Native Tools Command Prompt."

#: What a static loader and the adapters inside it take from the system.
_SYSTEM_LIBRARIES = ("advapi32", "cfgmgr32", "dbghelp", "kernel32", "ole32", "shell32", "shlwapi", "user32")


def library_file(name: str, version: str = "") -> str:
    """The file of one of UR's libraries, such as `ur_adapter_cuda`."""
    return f"{name}.dll"


def archive_file(name: str) -> str:
    return f"{name}.lib"


def library_name(file: Path | str) -> str:
    """The reverse of both."""
    return Path(file).name.partition(".")[0]


def load_library(file: Path | str, lazily: bool = False) -> ctypes.CDLL:
    """It stays until `unload_library`. What it needs is sought as for a C program, so on PATH too."""
    flags = win32con.LOAD_WITH_ALTERED_SEARCH_PATH if os.path.isabs(file) else 0
    return ctypes.CDLL(os.path.normpath(file), winmode=flags)


def unload_library(library: ctypes.CDLL) -> None:
    win32api.FreeLibrary(library._handle)


def loaded_libraries() -> list[Path]:
    modules = win32process.EnumProcessModules(win32api.GetCurrentProcess())
    return sorted(Path(win32api.GetModuleFileName(module)) for module in modules)


def icd_loader_of(extension: str) -> ctypes.CDLL:
    """An OpenCL library of this process, under the name that a wheel may have given it.

    Any of them serves, since a call goes through the table of the object that it is given.
    """
    return load_library(next(file for file in loaded_libraries() if file.name.lower().startswith("opencl")))


def use_global_locale() -> None:
    """A thread has no other, unless it asks for one."""


def link_library(link: Path, file: Path) -> None:
    """Have the library appear in another folder. A symbolic link would need a privilege."""
    if not link.exists() or not filecmp.cmp(file, link, shallow=False):
        shutil.copy(file, link)


def shared_dependencies(archive: Path, archives: Sequence[Path], build: Mapping[str, str]) -> list[Path]:
    """The import libraries that CMake found elsewhere. `build` is its cache."""
    configured = (Path(value) for value in build.values() if value.lower().endswith(".lib"))
    return [file for file in dict.fromkeys(configured) if file.is_absolute() and file.is_file()]


def exports_file(functions: Sequence[str]) -> str:
    """The text of the file `exports` for `link_command`."""
    return "\n".join(["EXPORTS", *functions, ""])


def link_command(
    compiler: str, build: Mapping[str, str], inputs: Sequence[Path], sanitizing: Sequence[str], output: str
) -> list[str]:
    """Links what the exports need into a shared loader. LIB leads the linker to the system's libraries."""
    linker = shutil.which(build.get("CMAKE_LINKER", "")) or "link.exe"
    command = [linker, "/NOLOGO", "/DLL", "/MACHINE:X64", "/DEF:exports", f"/OUT:{output}"]
    return [*command, *map(str, inputs), *map(archive_file, _SYSTEM_LIBRARIES)]

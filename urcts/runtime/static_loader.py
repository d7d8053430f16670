"""Links a static loader, which is upstream's default, into a shared library that the suite can load."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from urcts.cache import cache_folder, digest_of, is_built, mark_built
from urcts.errors import NoRuntimeError
from urcts.paths import write_atomically
from urcts.runtime import sanitizers
from urcts.runtime.build_tree import cmake_cache, compiler_of

#: What a loader and the adapters inside it are built on. An intel/llvm build keeps all of LLVM beside them.
_ARCHIVES = ("ur_*", "umf*", "ze_loader", "level_zero_utils", "hwloc", "xpti", "hdr_histogram*", "backtrace")
#: The same, where the build took a shared one.
_SHARED = ("umf", "ze_loader", "hwloc", "hdr_histogram", "backtrace")
#: Where UMF builds its own hwloc.
_HWLOC = ("hwloc_targ-prefix/lib", "_deps/hwloc_targ-build/lib")
_EXPORTS = b"{ global: ur*; local: *; };\n"


def dependencies(archive: Path, prefix: Path) -> list[Path]:
    """The libraries from which a linker may take what the loader needs."""
    folders = [archive.parent, *(prefix / folder for folder in _HWLOC)]
    found = [file for name in _ARCHIVES for folder in folders for file in sorted(folder.glob(f"lib{name}.a"))]
    configured = [Path(value) for value in cmake_cache(prefix).values() if value.endswith(".so")]
    for name in _SHARED:
        if all(file.name != f"lib{name}.a" for file in found):
            places = [archive.with_name(f"lib{name}.so"), *configured, *_system_libraries(f"lib{name}.so")]
            found += [file for file in places if file.name == f"lib{name}.so" and file.is_file()][:1]
    return [file for file in found if not file.name.startswith("libur_loader")]


def _system_libraries(name: str) -> list[Path]:
    folders = ("/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64")
    return [Path(folder, name) for folder in folders]


def linked(archive: Path, needed: list[Path], prefix: Path, checkers: list[str]) -> Path:
    """The shared library, linked again if any input has changed. A build tree keeps one, in the cache."""
    variables = cmake_cache(prefix)
    # Objects with link-time optimisation or coverage need the compiler and the flags that made them.
    compiler = compiler_of(prefix)
    flags = " ".join(variables.get(name, "") for name in ("CMAKE_CXX_FLAGS", "CMAKE_SHARED_LINKER_FLAGS"))
    folder = cache_folder() / "linked" / hashlib.sha256(bytes(archive)).hexdigest()[:16]
    library = folder / "libur_loader.so.0"
    command = [
        *(compiler, *shlex.split(flags), "-shared", "-pthread", "-Wl,--version-script=exports"),
        *(sanitizers.flags(checkers) or ["-Wl,-z,defs"]),  # clang leaves a sanitizer's symbols undefined
        *(f"-Wl,-soname,{library.name}", "-Wl,--whole-archive", str(archive), "-Wl,--no-whole-archive"),
        *("-Wl,--as-needed,--start-group", *map(str, needed), "-Wl,--end-group", "-ldl"),
    ]
    for place in dict.fromkeys(file.parent for file in needed if file.suffix == ".so"):
        command += ["-Xlinker", "-rpath", "-Xlinker", str(place)]
    inputs = json.dumps([command, [digest_of(file) for file in [archive, *needed]]])
    if not is_built(library, inputs):
        print("urcts: linking the static loader into a shared library", file=sys.stderr, flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / "exports", _EXPORTS)
        _link(command, library, archive)
        mark_built(library, inputs)
    return library


def _link(command: list[str], library: Path, archive: Path) -> None:
    """Link beside the library and then replace it, since another run may have it loaded."""
    partial = library.with_name(f".{os.getpid()}.partial")
    try:
        linker = subprocess.run(
            [*command, "-o", str(partial)],
            cwd=library.parent,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if linker.returncode == 0:
            partial.replace(library)
            return
    except FileNotFoundError:
        raise NoRuntimeError(
            f"{archive} is static, and linking it needs {command[0]}. Install a C++ compiler, or set CXX."
        ) from None
    finally:
        partial.unlink(missing_ok=True)
    pic = "-fPIC" in linker.stderr
    option = "-DCMAKE_POSITION_INDEPENDENT_CODE=ON" if pic else "-DUR_STATIC_LOADER=OFF"
    complaints = "\n".join(f"  {line[:300]}" for line in linker.stderr.splitlines()[:8])
    raise NoRuntimeError(
        f"{archive} cannot be linked into a shared library:\n{complaints}\n"
        f"If the build is complete, configure it with {option}."
    )

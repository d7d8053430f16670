"""Links a static loader, which is upstream's default, into a shared library that the suite can load."""

import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from urcts import system
from urcts.cache import cache_folder, digest_of, is_built, mark_built
from urcts.errors import NoRuntimeError
from urcts.runtime import sanitizers
from urcts.runtime.binding import read_header
from urcts.runtime.build_tree import cmake_cache, compiler_of
from urcts.runtime.plug_ins import is_loader

#: What a loader and the adapters inside it are built on. An intel/llvm build keeps all of LLVM beside them.
_ARCHIVES = ("ur_*", "umf*", "ze_loader", "level_zero_utils", "hwloc", "xpti", "hdr_histogram*", "backtrace")
#: Where UMF builds its own hwloc.
_HWLOC = ("hwloc_targ-prefix/lib", "_deps/hwloc_targ-build/lib")


def dependencies(archive: Path, prefix: Path) -> list[Path]:
    """The libraries from which a linker may take what the loader needs."""
    folders = [archive.parent, *(prefix / folder for folder in _HWLOC)]
    patterns = map(system.archive_file, _ARCHIVES)
    found = [file for pattern in patterns for folder in folders for file in sorted(folder.glob(pattern))]
    found += system.shared_dependencies(archive, found, cmake_cache(prefix))
    return [file for file in found if not is_loader(file)]


def linked(archive: Path, needed: list[Path], prefix: Path, checkers: list[str], header: Path) -> Path:
    """The shared library, linked again if any input has changed. A build tree keeps one, in the cache."""
    folder = cache_folder() / "linked" / hashlib.sha256(bytes(archive)).hexdigest()[:16]
    library, files = folder / system.SHARED_LOADERS[0], [archive, *needed]
    command = system.link_command(
        compiler_of(prefix), cmake_cache(prefix), files, sanitizers.flags(checkers), library.name
    )
    exports = system.exports_file(list(read_header(str(header.absolute()))[0].functions))
    inputs = json.dumps([command, exports, [digest_of(file) for file in files]])
    if not is_built(library, inputs):
        print("urcts: linking the static loader into a shared library", file=sys.stderr, flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        _link(command, exports, library, archive)
        mark_built(library, inputs)
    return library


def _link(command: list[str], exports: str, library: Path, archive: Path) -> None:
    """Link beside the library and then replace it, since another run may have it loaded."""
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        Path(scratch, "exports").write_text(exports, "utf-8")
        try:
            linker = subprocess.run(
                command, cwd=scratch, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
            )
        except FileNotFoundError:
            raise NoRuntimeError(
                f"{archive} is static, and linking it needs {command[0]}. {system.HOW_TO_GET_A_LINKER}"
            ) from None
        if linker.returncode == 0:
            Path(scratch, library.name).replace(library)
            return
    pic = "-fPIC" in linker.stdout
    option = "-DCMAKE_POSITION_INDEPENDENT_CODE=ON" if pic else "-DUR_STATIC_LOADER=OFF"
    complaints = "\n".join(f"  {line[:300]}" for line in linker.stdout.splitlines()[:8])
    raise NoRuntimeError(
        f"{archive} cannot be linked into a shared library:\n{complaints}\n"
        f"If the build is complete, configure it with {option}."
    )

"""Runs a reproducer from Windows results."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

from tools.wine import mingw
from tools.wine.machine import HEADER, HOME, LOADER, machine, windows_path

_FLAGS = ["-std=gnu2x", "-Wall", "-Wextra", "-Werror", "-Wno-deprecated-declarations"]
_STREAMS = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def run_batch(
    folder: Path, loader: Path | None = None, flags: Sequence[str] = (), **variables: str
) -> subprocess.CompletedProcess[str]:
    """MinGW compiles it on Linux, since Wine has no compiler, and `repro.cmd` does the rest.

    `loader` is a DLL to take in place of Intel's.
    """
    wine = machine()
    options: dict[str, Any] = {"cwd": folder, "errors": "backslashreplace", **_STREAMS}
    imports = loader or wine.linux_path(LOADER.parents[1] / "lib" / f"{LOADER.stem}.lib")
    inputs: list[str | Path] = ["-I", wine.linux_path(HEADER.parent), "repro.c", imports, *mingw.LIBRARIES]
    compiled = subprocess.run([*mingw.COMPILER, *_FLAGS, *flags, *inputs, "-o", "repro.exe"], **options)
    if compiled.returncode:
        return subprocess.CompletedProcess(compiled.args, 125, compiled.stdout)
    for name in ("ucrtbase.dll", "vcruntime140.dll", "vcruntime140_1.dll"):  # Wine's own has another heap
        shutil.copy(wine.linux_path(HOME / name), folder)
    script: list[str | PurePath] = ["cmd", "/c", "repro.cmd", windows_path(loader) if loader else LOADER]
    process = wine.start(*script, variables={"CC": "echo >nul", **variables}, **options)
    output = process.communicate(timeout=300)[0]
    return subprocess.CompletedProcess(script, process.returncode, output)

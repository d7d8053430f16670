"""Sets up a Wine prefix in the cache, with a Windows Python and Intel's Windows wheels."""

import fcntl
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

from tools.conda import prefix_with
from urcts.cache import cache_folder
from urcts.errors import UsageError
from urcts.paths import SUITE
from urcts.runner.discovery import UNDER_VARIABLE

#: From 3.12 on, Python's `platform` makes a WMI query of which Wine 8 dies.
PYTHON = "3.11"
#: Both have a space, and lie on another drive than the checkout, so that every run tries such paths.
HOME, TEMP = PureWindowsPath(r"C:\Python for urcts"), PureWindowsPath(r"C:\Temporary files")
PACKAGES = HOME / "Lib/site-packages"
LIBRARIES = PACKAGES / "Library/bin"
LOADER, HEADER = LIBRARIES / "ur_loader_shared.dll", PACKAGES / "Library/include/unified-runtime/ur_api.h"
#: Wine has an OpenCL of its own. Its C runtime lacks functions that numpy calls, and its C++ runtime works
#: only with that one. So Microsoft's are used, which come with Python. The rest would install things.
_OVERRIDES = "opencl=n;ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b;mscoree,mshtml,winemenubuilder.exe="
#: Debian keeps these off PATH.
_PROGRAMS = os.pathsep.join(["/usr/lib/wine", os.environ.get("PATH", "")])
#: What is meant for the programs of Linux.
_WITHHELD = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_CACHE_HOME", "PYTHON", "OCL_ICD_", "VIRTUAL_ENV", "CONDA_")


def windows_path(path: Path) -> PureWindowsPath:
    """Wine shows the root of Linux as drive Z."""
    return PureWindowsPath("Z:", Path(path).absolute())


def _program(*names: str) -> str:
    for name in names:
        if found := shutil.which(name, path=_PROGRAMS):
            return found
    raise UsageError("this needs Wine. On Debian or Ubuntu, install the package wine64.")


def _step(what: str, command: list[str], **options: Any) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, check=False, **options)
    if done.returncode:
        raise UsageError(f"could not {what}: {command[0]} ended with {done.returncode}")


@dataclass
class Machine:
    prefix: Path

    def linux_path(self, path: PureWindowsPath) -> Path:
        """Of a file on drive C."""
        return self.prefix.joinpath("drive_c", *path.parts[1:])

    def environment(self, **more: str) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
        return {
            "WINEDEBUG": "-all",
            **inherited,
            "WINEPREFIX": str(self.prefix),
            "WINEDLLOVERRIDES": _OVERRIDES,
            "PYTHONPATH": str(windows_path(SUITE)),
            "PYTHONIOENCODING": "utf-8",
            "PYTHONPYCACHEPREFIX": r"C:\bytecode",
            UNDER_VARIABLE: "wine",
            **more,
        }

    def start(
        self, *words: str | PurePath, variables: dict[str, str] | None = None, **options: Any
    ) -> subprocess.Popen[Any]:
        # The first program starts Wine's services, which would keep its output open while others run.
        self._wine("start Wine", "cmd", "/c", "exit")
        command = [_program("wine64", "wine"), *map(str, words)]
        return subprocess.Popen(command, env=self.environment(**variables or {}), **options)

    def python(self, *arguments: str | PurePath, **options: Any) -> subprocess.Popen[Any]:
        return self.start(HOME / "python.exe", *arguments, **options)

    @contextmanager
    def shown(self, *arguments: str) -> Iterator[subprocess.Popen[Any]]:
        """Python, with its output on ours. It gets pipes, since under Wine it cannot start on a file."""
        copiers = [
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=each, process_group=0) for each in (1, 2)
        ]
        streams = {"stdin": subprocess.DEVNULL, "stdout": copiers[0].stdin, "stderr": copiers[1].stdin}
        with copiers[0], copiers[1], self.python(*arguments, **streams) as process:
            yield process

    def _wine(self, what: str, *command: str) -> None:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        _step(what, [_program("wine64", "wine"), *command], env=self.environment(), **quiet)

    def _register(self, key: str, name: str, kind: str, value: str) -> None:
        self._wine("write to the registry", "reg", "add", key, "/v", name, "/t", kind, "/d", value, "/f")

    def remove(self) -> None:
        if self.prefix.exists():
            subprocess.run([_program("wineserver"), "--kill"], env=self.environment(), check=False)
            shutil.rmtree(self.prefix)

    def create(self, requirements: list[str]) -> None:
        python = prefix_with(f"python={PYTHON}", platform="win-64")
        self.prefix.mkdir(parents=True)
        self._wine("create a Wine prefix", "wineboot", "--init")
        # micromamba puts pip into a `lib`, which Wine would confuse with `Lib`.
        shutil.copytree(python, self.linux_path(HOME), ignore=lambda at, _: ["lib"] * (Path(at) == python))
        for library in python.glob("msvcp140*.dll"):  # as Microsoft's redistributable installs them
            shutil.copy(library, self.prefix / "drive_c/windows/system32")
        self.linux_path(TEMP).mkdir()
        target = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON]
        target += ["--only-binary", ":all:", "--target", str(self.linux_path(PACKAGES))]
        uv = shutil.which("uv", path=Path(sys.executable).parent) or "uv"
        _step("install the Windows wheels", [uv, "pip", "install", "-q", *target, *requirements])
        for name in ("TEMP", "TMP"):
            self._register(r"HKCU\Environment", name, "REG_SZ", str(TEMP))
        # The ICD loader ignores OCL_ICD_FILENAMES in an elevated process, and under Wine each one is.
        vendors = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"
        self._register(vendors, str(LIBRARIES / "intelocl64.dll"), "REG_DWORD", "0")


@cache
def machine() -> Machine:
    """The first call takes a while, and so does one after the dependencies or this file have changed."""
    _program("wine64", "wine")
    project = tomllib.loads((SUITE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = [*project["dependencies"], *extras["intel"], *extras["opencl"]]
    made = Machine(cache_folder() / "wine")
    stamp, inputs = made.prefix / ".made-from", "\n".join([*requirements, Path(__file__).read_text("utf-8")])
    with (cache_folder() / "wine.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text("utf-8") != inputs:
            print("urcts: setting up Wine, a Windows Python and Intel's wheels", file=sys.stderr, flush=True)
            made.remove()
            made.create(requirements)
            stamp.write_text(inputs, "utf-8")
    return made

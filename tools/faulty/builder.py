"""Compiles the faulty loader with the system's C compiler, or for Windows with MinGW."""

import hashlib
import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path, PurePath, PureWindowsPath

from tools.faulty import forwarders, hooks
from tools.faulty.faults import catalogue
from tools.wine import mingw
from urcts.errors import UsageError
from urcts.spec import parse

_HERE = Path(__file__).parent
_FLAGS = ["-std=gnu11", "-g", "-shared"]
_MESSAGE_LIMIT = 3000


def _sources(header: Path, real_loader: PurePath, quiet: bool) -> dict[str, str]:
    text = header.read_text(encoding="utf-8")
    spec = parse(text, str(header))
    return {
        **{path.name: path.read_text() for path in sorted((_HERE / "core").glob("*.[ch]"))},
        "ur_api.h": text,
        "entry_points.h": forwarders.declarations(spec),
        "entry_points.c": forwarders.definitions(spec, real_loader),
        **hooks.sources(spec, catalogue(spec) if quiet else []),
    }


def _compile(sources: dict[str, str], command: list[str], folder: Path) -> None:
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="utf-8")
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    except FileNotFoundError as error:
        raise UsageError(f"the faulty loader needs a C compiler, and {command[0]} was not found") from error
    if done.returncode:
        raise UsageError(f"the faulty loader does not compile:\n{done.stderr[:_MESSAGE_LIMIT]}")


def build(header: Path, real_loader: Path, out: Path, sanitizer: str = "") -> Path:
    """The path of a faulty loader in front of `real_loader`, built under the folder `out` unless it is there.

    Several processes may build into one folder at once. With a sanitizer, such as `address`, it has only
    the loud faults.
    """
    sources = _sources(header, real_loader.absolute(), quiet=not sanitizer)
    flags = ["-fPIC", "-pthread", "-fvisibility=hidden", "-Wl,-z,defs", "-ldl"]
    flags += [f"-fsanitize={sanitizer}"] if sanitizer else []
    return _built(sources, [os.environ.get("CC", "cc")], flags, out, "libur_loader.so.0")


def build_for_windows(header: Path, real_loader: PureWindowsPath, out: Path) -> Path:
    """The same as a DLL, with only the loud faults."""
    sources = _sources(header, real_loader, quiet=False)
    return _built(sources, mingw.COMPILER, ["-gdwarf-2", *mingw.LIBRARIES], out, "ur_loader.dll")


def _built(sources: dict[str, str], compiler: list[str], flags: list[str], out: Path, name: str) -> Path:
    command = [*compiler, *_FLAGS, *(unit for unit in sources if unit.endswith(".c")), *flags, "-o", name]
    digest = hashlib.sha256(repr((sources, command)).encode()).hexdigest()[:12]
    library = out.absolute() / f"faulty-{digest}" / name
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
            _compile(sources, command, Path(scratch))
            with suppress(FileExistsError):  # a run may already be using another process's build
                library.hardlink_to(Path(scratch, name))
    return library

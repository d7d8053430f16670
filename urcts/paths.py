"""Where the suite's files are."""

import errno
import os
import shutil
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

#: Holds conformance/, fixtures/, adapters.toml and pytest.ini: inside a wheel, or the checkout.
SUITE = _PACKAGE / "suite" if (_PACKAGE / "suite").is_dir() else _PACKAGE.parent
EXPECTATIONS = SUITE / "adapters.toml"
_LEAST_ROOM = 1 << 20
try:
    _USERS_FOLDER = Path.cwd()
except FileNotFoundError:  # as after `rm -rf build` in another shell
    print("urcts: the current folder no longer exists", file=sys.stderr)
    sys.exit(2)


def file_id(path: Path) -> str:
    """What a case's id calls its file. One outside the suite goes by its path from the user's folder."""
    start = SUITE if path.is_relative_to(SUITE) else _USERS_FOLDER
    return (Path(os.path.relpath(path, start)) if path.drive == start.drive else path).as_posix()


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old file or the whole new one, whatever interrupts the write."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)  # a failed write names no file
        raise
    finally:
        partial.unlink(missing_ok=True)


def require_room(*folders: Path) -> None:
    """A driver fails in its own ways on a full disk, and that must not count against it."""
    for folder in folders:
        if shutil.disk_usage(folder).free < _LEAST_ROOM:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))

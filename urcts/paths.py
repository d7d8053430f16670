"""Where the suite's files and caches are."""

import os
import sys
import tempfile
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

#: Holds conformance/, fixtures/, adapters.toml and pytest.ini: inside a wheel, or the checkout.
SUITE = _PACKAGE / "suite" if (_PACKAGE / "suite").is_dir() else _PACKAGE.parent
EXPECTATIONS = SUITE / "adapters.toml"


def cache_folder() -> Path:
    """A writable folder for files that are keyed by their inputs and can be deleted at any time."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "urcts"
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except (OSError, RuntimeError):
        pass
    # With no writable home, child processes share one private folder through the environment.
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix="urcts-cache-")
    return cache_folder()


def cache_bytecode_apart() -> None:
    """Where Python may not write beside the sources, each process would compile them anew. Use our cache."""
    if sys.dont_write_bytecode and not sys.pycache_prefix:
        sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(cache_folder() / "bytecode")
        sys.dont_write_bytecode = False
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old file or the whole new one, whatever interrupts the write."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

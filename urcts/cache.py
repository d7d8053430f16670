"""Files that are kept between runs. Any of them may be deleted or damaged, and is then made again."""

import contextlib
import hashlib
import marshal
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from urcts import system
from urcts.paths import write_atomically

_DIGEST_SIZE = hashlib.sha256().digest_size
_BYTECODE_HEADER_SIZE = 16


def cache_folder() -> Path:
    """A writable folder for files that are keyed by their inputs."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or system.cache_home()).absolute() / "urcts"
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except (OSError, RuntimeError):
        pass
    # With no writable home, child processes share one private folder through the environment.
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(prefix="urcts-cache-")
    return cache_folder()


def cached(kind: str, key: bytes, make: Callable[[], bytes]) -> bytes:
    """What `make()` gave for this key, in this run or an earlier one."""
    file = cache_folder() / f"{kind}-{hashlib.sha256(key).hexdigest()[:24]}"
    with contextlib.suppress(OSError):
        stored = file.read_bytes()
        if hashlib.sha256(stored[_DIGEST_SIZE:]).digest() == stored[:_DIGEST_SIZE]:
            return stored[_DIGEST_SIZE:]
    data = make()
    with contextlib.suppress(OSError):
        write_atomically(file, hashlib.sha256(data).digest() + data)
    return data


def digest_of(file: Path | str) -> str:
    with open(file, "rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def is_built(product: Path, inputs: str) -> bool:
    """Whether the file is as `mark_built` saw it, for the same inputs."""
    try:
        return _stamp(product).read_bytes() == _seal(product, inputs)
    except OSError:
        return False


def mark_built(product: Path, inputs: str) -> None:
    write_atomically(_stamp(product), _seal(product, inputs))


def _stamp(product: Path) -> Path:
    return product.with_name(f"{product.name}.built-from")


def _seal(product: Path, inputs: str) -> bytes:
    return hashlib.sha256(os.fsencode(inputs + digest_of(product))).digest()


def cache_bytecode_apart() -> None:
    """Where Python may not write beside the sources, each process would compile them anew. Use our cache."""
    if sys.dont_write_bytecode and not sys.pycache_prefix:
        folder = cache_folder() / "bytecode"
        with contextlib.suppress(OSError):
            _drop_damaged_bytecode(folder)
        sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(folder)
        sys.dont_write_bytecode = False
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def _drop_damaged_bytecode(folder: Path) -> None:
    """Python trusts a file whose header is right. Read those that changed since they were last read."""
    stamp = folder / f"{sys.implementation.cache_tag}.checked"
    stamp.touch()
    checked = stamp.read_bytes().split(b"\n")
    known, sound = set(checked), []
    for parent, _, names in os.walk(os.fsencode(folder)):
        for name in names:
            if name.endswith(f".{sys.implementation.cache_tag}.pyc".encode()):
                file = os.path.join(parent, name)
                state = b"%d %s" % (os.stat(file).st_ctime_ns, file)
                try:
                    if state not in known:
                        marshal.loads(Path(os.fsdecode(file)).read_bytes()[_BYTECODE_HEADER_SIZE:])
                    sound.append(state)
                except (EOFError, ValueError, TypeError):
                    os.unlink(file)
    if sound != checked:
        write_atomically(stamp, b"\n".join(sound))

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


def _file(kind: str, slot: bytes) -> Path:
    return cache_folder() / f"{kind}-{hashlib.sha256(slot).hexdigest()[:24]}"


def _checksum(data: bytes, key: bytes) -> bytes:
    return hashlib.sha256(key + data).digest()


def recall(kind: str, slot: bytes, key: bytes = b"") -> bytes | None:
    """What was last remembered in this slot, if that was for the same key."""
    with contextlib.suppress(OSError):
        stored = _file(kind, slot).read_bytes()
        if _checksum(stored[_DIGEST_SIZE:], key) == stored[:_DIGEST_SIZE]:
            return stored[_DIGEST_SIZE:]
    return None


def remember(kind: str, slot: bytes, data: bytes, key: bytes = b"") -> None:
    with contextlib.suppress(OSError):
        write_atomically(_file(kind, slot), _checksum(data, key) + data)


def cached(kind: str, key: bytes, make: Callable[[], bytes], slot: bytes | None = None) -> bytes:
    """What `make()` gave for this key, in this run or an earlier one. A `slot` keeps only its latest."""
    slot, key = (key, b"") if slot is None else (slot, key)
    data = recall(kind, slot, key)
    if data is None:
        data = make()
        remember(kind, slot, data, key)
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

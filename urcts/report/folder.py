"""A run's output folder: one writer at a time, no file of the user's replaced, and none left stale."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from urcts import system
from urcts.errors import UsageError

PREVIOUS = "results.previous.json"
#: What every release of urcts has written into each of its outputs.
_MARKS = {
    "results.json": b'"urcts_version"',
    PREVIOUS: b'"urcts_version"',
    "junit.xml": b'<testsuites name="urcts"',
    "index.html": b"<footer>urcts ",
    "pytest.html": b">Unified Runtime conformance",
    "scores.json": b'"urcts_scores"',
    "badge.svg": b'class="urcts-badge"',
}


def _is_foreign(file: Path, kind: str) -> bool:
    return file.exists() and not (file.is_file() and _MARKS[kind] in file.read_bytes())


def refuse_foreign(file: Path, kind: str) -> None:
    """`kind` is the usual name of the output that is about to be written there."""
    if _is_foreign(file, kind):
        raise UsageError(f"--out: urcts did not write {file}, and will not replace it. Give another --out.")


@contextmanager
def claimed(folder: Path, keep_results: bool = False) -> Iterator[None]:
    """Hold the folder for this process. The last run's pages go, and its results are renamed."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        descriptor = system.lock(folder)
    except BlockingIOError:
        raise UsageError(
            f"--out {folder}: another run is writing there. Give this one its own --out."
        ) from None
    except OSError as error:
        raise UsageError(f"--out {folder}: cannot write there: {error.strerror}") from error
    try:
        _retire(folder, keep_results)
        for name in _MARKS:
            refuse_foreign(folder / name, name)
        yield
    finally:
        os.close(descriptor)


def _retire(folder: Path, keep_results: bool) -> None:
    refuse_foreign(folder / PREVIOUS, PREVIOUS)
    for name in _MARKS.keys() - ({PREVIOUS, "results.json"} if keep_results else {PREVIOUS}):
        file = folder / name
        if file.exists() and not _is_foreign(file, name):
            file.replace(folder / PREVIOUS) if name == "results.json" else file.unlink()

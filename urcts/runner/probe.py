"""Runs discovery in a child process, which a bad adapter may kill."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from urcts.errors import NoRuntimeError
from urcts.paths import require_room
from urcts.runner import evidence, processes
from urcts.runtime.discovery import Manifest, Request
from urcts.runtime.locate import Installation
from urcts.runtime.recorder import RawStep, read_journal, reserve_journal

_SHORTEST_WAIT = 10.0


@dataclass
class Probe:
    """What one discovery process found."""

    manifest: Manifest | None
    log: str
    steps: list[RawStep]
    #: None if it hung.
    exit_status: int | None

    def has_device(self, backend: str) -> bool:
        adapters = self.manifest.adapters if self.manifest else []
        return any(adapter.backend == backend and adapter.devices for adapter in adapters)


def probe(
    installation: Installation,
    backends: list[str],
    environment: dict[str, str],
    scratch: Path,
    timeout: float,
) -> Probe:
    folder = Path(tempfile.mkdtemp(prefix="discovery-", dir=scratch))
    (folder / "request.json").write_bytes(msgspec.json.encode(Request(installation, backends)))
    reserve_journal(folder / "journal")
    arguments = ["-m", "urcts.runtime.discovery", str(folder)]
    variables = {**installation.environment, **environment}
    with (
        (folder / "output").open("wb") as log,
        processes.python(arguments, variables, stdout=log, stderr=log, cwd=folder) as child,
    ):
        try:
            status = child.wait(max(timeout, _SHORTEST_WAIT))
        except subprocess.TimeoutExpired:
            status = None
    file = folder / "manifest.json"
    manifest = msgspec.json.decode(file.read_bytes(), type=Manifest) if file.is_file() else None
    if not manifest:
        require_room(folder)
    elif manifest.error:
        raise NoRuntimeError(manifest.error)
    steps = read_journal(folder / "journal")
    (folder / "journal").unlink()
    return Probe(manifest, evidence.read_output(folder / "output"), steps, status)

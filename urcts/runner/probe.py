"""Runs discovery in a child process, which a bad adapter may kill."""

from dataclasses import dataclass
from pathlib import Path

from urcts.errors import NoRuntimeError
from urcts.paths import require_room
from urcts.runner.plan import Tools
from urcts.runner.serving import this_child
from urcts.runner.supervisor import PATIENCE, Death, Supervisor
from urcts.runtime.discovery import Manifest, Request, manifest_for
from urcts.runtime.locate import Installation
from urcts.runtime.recorder import RawStep


@dataclass
class Probe:
    """What one discovery process found."""

    manifest: Manifest | None
    log: str
    steps: list[RawStep]
    death: Death | None = None

    def has_device(self, backend: str) -> bool:
        adapters = self.manifest.adapters if self.manifest else []
        return any(adapter.backend == backend and adapter.devices for adapter in adapters)


def _discover(request: Request) -> Manifest:
    return manifest_for(request, this_child[0].recorder)


def probe(
    installation: Installation,
    backends: list[str],
    environment: dict[str, str],
    scratch: Path,
    timeout: float,
) -> Probe:
    child = Supervisor(installation, Tools(), scratch, {**installation.environment, **environment}).started()
    manifest, seconds = None, max(timeout, PATIENCE)
    try:
        manifest = child.ask(_discover, Request(installation, backends), seconds=seconds, phase="loading")
        steps, log = child.finish(seconds)
        found = Probe(manifest, log, steps)
    except Death as death:
        require_room(scratch)
        # A sanitizer's complaint alone is for the cases that make the same calls to report.
        found = Probe(manifest, death.output, death.steps, None if death.status == "failed" else death)
    finally:
        child.kill()
    if manifest and manifest.error:
        raise NoRuntimeError(manifest.error)
    return found

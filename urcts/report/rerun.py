"""The command that runs a case again where it ran."""

import sys
from pathlib import PurePosixPath

from urcts.results.model import Device, Runtime


def command(emulated: bool) -> list[str]:
    """The words before `urcts run`'s arguments."""
    return ["nox", "-s", "emulated", "--"] if emulated else ["urcts", "run"]


def options(device: Device, runtime: Runtime | None) -> list[str]:
    """What selects the runtime: nothing for the one beside urcts, and the backend for a stand-in."""
    if device.emulated:
        return ["--backend", device.backend]
    if runtime is None:
        return []
    loader, header = PurePosixPath(runtime.loader), PurePosixPath(runtime.header)
    if not loader.is_absolute():
        return []
    prefix = loader.parent.parent
    if not (loader.parent.name in ("lib", "lib64") and header.is_relative_to(prefix / "include")):
        return ["--loader", runtime.loader, "--header", runtime.header]
    return [] if prefix == PurePosixPath(sys.prefix) else ["--runtime", str(prefix)]

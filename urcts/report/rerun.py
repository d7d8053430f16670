"""The command that runs a case again where it ran."""

import sys
from pathlib import PurePosixPath

from urcts.results.model import Device, Runtime


def command(device: Device) -> list[str]:
    if device.emulated:
        return ["nox", "-s", "emulated", "--", "--backend", device.backend]
    return ["urcts", "run"]


def runtime_options(device: Device, runtime: Runtime | None) -> list[str]:
    """Nothing for the runtime that is installed beside urcts, or that the stand-in's session provides."""
    if runtime is None or device.emulated:
        return []
    loader, header = PurePosixPath(runtime.loader), PurePosixPath(runtime.header)
    if not loader.is_absolute():
        return []
    prefix = loader.parent.parent
    if not (loader.parent.name in ("lib", "lib64") and header.is_relative_to(prefix / "include")):
        return ["--loader", runtime.loader, "--header", runtime.header]
    return [] if prefix == PurePosixPath(sys.prefix) else ["--runtime", str(prefix)]

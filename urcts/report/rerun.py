"""The command that runs a case again where it ran."""

import os
import re
import sys
from base64 import urlsafe_b64decode
from functools import cache
from importlib import metadata
from pathlib import PurePosixPath, PureWindowsPath

from urcts.results.columns import LOADER
from urcts.results.model import DEFAULT_SYSTEM, FAILING_DRIVER, STAND_IN, Case, Device, Failure, Runtime

#: A rerun must not replace the run that it is looking into.
OUT = ["--out", "reports/rerun"]
#: In capture mode, Intel's driver has no card to take a name from.
_CAPTURED = "Graphics [0xff20]"


def command(emulated: bool, case_id: str = "", under: str = "") -> list[str]:
    """The words before `urcts run`'s arguments."""
    if under:
        return ["nox", "-s", "windows", "--"]
    if FAILING_DRIVER in case_id:
        return ["nox", "-s", "failing", "--"]
    return ["nox", "-s", "emulated", "--"] if emulated else ["urcts", "run"]


def is_users_simulator(device: Device | None) -> bool:
    """Whether it is emulated by something other than a stand-in or capture mode."""
    return bool(device and device.emulated and STAND_IN not in device.name and _CAPTURED not in device.name)


def options(device: Device, runtime: Runtime | None) -> list[str]:
    """What selects the runtime, and the backend for a stand-in."""
    backend = ["--backend", device.backend] if device.emulated else []
    if device.emulated and _CAPTURED in device.name:
        backend.append("--capture")
    if is_users_simulator(device):
        backend += ["--emulated", device.backend]
    backend += _model_options(device)
    switches = {"--without-oracle": device.without_oracle, "--thorough": device.thorough}
    return [*backend, *(name for name, on in switches.items() if on), *_runtime_options(runtime)]


def _model_options(device: Device) -> list[str]:
    """A stand-in names its model in its device's name."""
    found = re.search(rf"{STAND_IN} (?:(integrated|older)$|\d of 2 )", device.name)
    return ["--model", found[1] or "twice"] if found else []


def _runtime_options(runtime: Runtime | None) -> list[str]:
    """Nothing for the runtime beside urcts."""
    if runtime is None:
        return []
    path = PureWindowsPath if PureWindowsPath(runtime.loader).drive else PurePosixPath
    loader, header = path(runtime.loader), path(runtime.header)
    if not loader.is_absolute():
        return []
    prefix = loader.parent.parent
    if not (loader.parent.name in ("lib", "lib64", "bin") and header.is_relative_to(prefix / "include")):
        return ["--loader", runtime.loader, "--header", runtime.header]
    if prefix in (path(sys.prefix), path(sys.prefix, "Library")):
        return []
    is_a_copy = runtime.libraries and _embedded_libraries().issuperset(runtime.libraries.values())
    return [] if is_a_copy and not os.path.exists(runtime.loader) else ["--runtime", str(prefix)]


@cache
def _embedded_libraries() -> frozenset[str]:
    """The SHA-256 of each file of the runtime beside urcts. Another machine may have had them elsewhere."""
    files = (file for each in metadata.distributions(name="intel-cmplr-lib-ur") for file in each.files or ())
    return frozenset(urlsafe_b64decode(f"{file.hash.value}==").hex() for file in files if file.hash)


def runtime_note(runtime: Runtime | None) -> str:
    """Says what the paths in a command are, for a reader on another machine."""
    if runtime is None or not (words := _runtime_options(runtime)):
        return ""
    paths = f"{words[1]} is" if len(words) == 2 else "The paths after --loader and --header are"
    return f"{paths} where that run had UR ({runtime.description}). Put the place of your own copy there."


def layers(case: Case, device: Device | None) -> str:
    """For `--layers`. Empty if the case has its layers by default."""
    by_default = device and device.layers and not device.layers[0]
    return "" if by_default else ",".join(case.layers)


def _selection(case: Case, device: Device | None) -> list[str]:
    """A failure outside any test cannot be selected, so it takes a run of its backend."""
    if case.area == "process":
        return [] if case.backend == LOADER or case.emulated else ["--backend", case.backend]
    devices = [word for slug in [case.device, *case.peers] for word in ("--device", slug)]
    return ["--case", case.id, *devices, *(["--layers", named] if (named := layers(case, device)) else [])]


def variant(case: Case) -> object:
    """Two cases of a device that agree in this have the same command, but for their ids."""
    return case.area == "process", FAILING_DRIVER in case.id, case.emulated, *case.peers, "", *case.layers


def _launcher(case: Case, device: Device | None, under: str = "") -> list[str]:
    return command(case.emulated and not is_users_simulator(device), case.id, under)


def whole_command(case: Case, device: Device | None, runtime: Runtime | None) -> list[str]:
    return [
        *_launcher(case, device, device.under if device else ""),
        *_selection(case, device),
        *(options(device, runtime) if device else []),
        *OUT,
    ]


def debug_command(case: Case, failure: Failure, device: Device | None, runtime: Runtime | None) -> list[str]:
    """Empty for a failure outside any test, which is no case that can be run, and where there is no gdb."""
    if case.area == "process" or (device and device.system != DEFAULT_SYSTEM):
        return []
    launcher, selection = _launcher(case, device), _selection(case, device)
    is_plain, is_hang = launcher[0] == "urcts", failure.symptom.startswith("timed out")
    return [
        *(["urcts", "debug", *selection[1:]] if is_plain else [*launcher, "--debug", *selection]),
        *(["--symptom", failure.text] if len(case.failures) > 1 or is_hang else []),
        *(options(device, runtime) if device else []),
    ]

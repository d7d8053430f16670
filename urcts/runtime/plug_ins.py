"""The adapters that are libraries of their own: where they lie, and why one does not load."""

import ctypes
import os
import re
from pathlib import Path

from urcts import system

_ADAPTER = "ur_adapter_"
#: Every release's adapters have it, and it only fills in a table.
_TABLE_GETTER = "urGetPlatformProcAddrTable"


def listed(variable: str) -> list[Path]:
    """The paths in one of the loader's variables."""
    return [Path(each.strip("'\"")) for each in os.environ.get(variable, "").split(",") if each]


def path_list(*paths: Path | str) -> str:
    """The value of such a variable. The loader takes a colon, and so a drive letter, only inside quotes."""
    return ",".join(f"'{path}'" if {":", ";"} & set(str(path)) else str(path) for path in paths)


def _adapters_in(folder: Path) -> list[Path]:
    """On Windows an adapter may have its Debug build beside it, with a `d` after its name."""
    files = sorted(folder.glob(adapter_file("*")))
    debug_builds = {adapter_file(f"{adapter_name(file)}d") for file in files}
    return [file for file in files if file.name not in debug_builds]


def adapter_file(name: str) -> str:
    return system.library_file(_ADAPTER + name)


def is_adapter(file: Path) -> bool:
    return system.library_name(file).startswith(_ADAPTER)


def is_loader(file: Path) -> bool:
    return system.library_name(file).startswith("ur_loader")


def adapter_files(home: Path) -> list[Path]:
    """What a loader in this folder is meant to load, by its own rules and the user's variables."""
    folders = [*listed("UR_ADAPTERS_SEARCH_PATH"), home]
    searched = [file for folder in folders for file in _adapters_in(folder)]
    forced = [file for file in listed("UR_ADAPTERS_FORCE_LOAD") if file.is_file()]
    return forced or [file for file in searched if adapter_name(file) != "mock"]


def adapter_name(file: Path) -> str:
    return system.library_name(file).removeprefix(_ADAPTER)


def _selector_terms() -> list[str]:
    terms = os.environ.get("ONEAPI_DEVICE_SELECTOR", "").lower().split(";")
    return list(filter(None, map(str.strip, terms)))


def selector_within(backend: str) -> str:
    """ONEAPI_DEVICE_SELECTOR, narrowed to one backend that it does not exclude."""
    terms = [term.partition(":") for term in _selector_terms()]
    wanted = [f"{backend}:{devices}" for name, _, devices in terms if name in (backend, "*")]
    discarded = [f"!{backend}:{devices}" for name, _, devices in terms if name in (f"!{backend}", "!*")]
    return ";".join([*(wanted or [f"{backend}:*"]), *discarded])


def selector_excludes(backend: str) -> bool:
    """Whether ONEAPI_DEVICE_SELECTOR keeps the loader from opening the backend's adapter."""
    terms = _selector_terms()
    wanted = [term.partition(":")[0] for term in terms if not term.startswith("!")]
    # The loader takes an index for all devices. A type of device counts only if the adapter has no other.
    every = {"opencl": r"[*\d]", "native_cpu": r"[*\d]|cpu"}.get(backend, r"[*\d]|gpu")
    discarded = any(re.match(rf"!({backend}|\*):(.*,)?({every})", term) for term in terms)
    return discarded or bool(wanted and not {backend, "*"}.intersection(wanted))


def loaded_libraries() -> list[str]:
    """The loaders and adapters in this process."""
    forced = {file.resolve() for file in listed("UR_ADAPTERS_FORCE_LOAD")}
    files = system.loaded_libraries()
    return [str(file) for file in files if is_loader(file) or is_adapter(file) or file in forced]


def why_unloadable(file: Path, api_version: str) -> str:
    """Repeat the loader's steps, of which it tells nobody. Empty if they succeed."""
    try:
        getter = getattr(system.load_library(file, lazily=True), _TABLE_GETTER)
    except (OSError, AttributeError) as error:
        return str(error)
    major, minor = map(int, api_version.split("."))
    if getter(major << 16 | minor, ctypes.create_string_buffer(4096)):
        return f"{file} is not built for version {api_version} of the API"
    return ""

"""Says why an adapter gave no device."""

import ctypes.util
import re
from pathlib import Path

from urcts import system
from urcts.results.model import Absence
from urcts.runtime import search_path
from urcts.runtime.discovery import FoundAdapter
from urcts.runtime.locate import Installation
from urcts.runtime.plug_ins import adapter_file, adapter_files, adapter_name, selector_excludes

#: An adapter that lacks one of these is on a machine without its driver. It is not broken.
_DRIVER_LIBRARY = re.compile(
    r"(lib(?:OpenCL|cuda|nvidia-ml|amdhip64|amd_comgr|hsa-runtime64|ze_loader)\.so\S*): cannot open shared"
)


def why_no_device(adapter: FoundAdapter) -> str:
    if adapter.devices:
        return "ONEAPI_DEVICE_SELECTOR excludes its devices"
    return "" if adapter.error else "the adapter loaded and found no device"


def not_loaded(name: str, backend: str, remedy: str, load_error: str, installation: Installation) -> Absence:
    if selector_excludes(backend):
        return Absence(name, "ONEAPI_DEVICE_SELECTOR excludes it", remedy)
    if lacking := _DRIVER_LIBRARY.match(load_error):
        return Absence(name, f"its adapter needs {lacking[1]}, which is not installed", remedy)
    if load_error:
        rebuild = f"Rebuild it, put what it needs on {system.LIBRARY_PATH}, or leave it out with --backend."
        return Absence(name, f"its adapter is there and cannot be loaded: {load_error}", rebuild, broken=True)
    home, library = installation.home, system.library_file(f"ur_adapter_{name}", version="")
    built_in = system.archive_file(f"ur_adapter_{name}") in (
        Path(file).name for file in installation.linked_with
    )
    if built_in or name in map(adapter_name, adapter_files(home)):
        return Absence(name, f"its adapter is there and {_missing_driver(backend)}", remedy)
    reason = f"this runtime has no {library}"
    if backend in ("opencl", "level_zero") and not installation.is_static:
        reason += f", or its loader has the adapter built in and {_missing_driver(backend)}"
    for folder in search_path.inherited():
        if (foreign := Path(folder, adapter_file(name))).is_file():
            return Absence(name, f"{reason}; {foreign} belongs to another runtime, and is refused", remedy)
    return Absence(name, reason, remedy)


def _missing_driver(backend: str) -> str:
    if backend != "opencl":
        return "found no driver"
    if search_path.user_chose_opencl_drivers():
        return "found no OpenCL driver where OCL_ICD_FILENAMES or OCL_ICD_VENDORS points"
    if not ctypes.util.find_library("OpenCL"):
        return f"found neither an OpenCL driver nor the ICD loader, {system.DRIVERS['opencl']}"
    return f"found no OpenCL driver with a device in {system.ICD_VENDORS}"

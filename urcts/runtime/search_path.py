"""The environment in which a loader finds its own adapters and a driver, and no other runtime's adapters."""

import contextlib
import hashlib
import os
from importlib import metadata
from pathlib import Path

from urcts import system
from urcts.cache import cache_folder
from urcts.errors import UsageError
from urcts.runtime.plug_ins import adapter_file, listed, path_list

#: What a loader opens by name alone, and so could find anywhere on the system.
_PLUG_INS = (
    *map(adapter_file, ("opencl", "level_zero", "level_zero_v2", "cuda", "hip", "native_cpu", "offload")),
    system.library_file("ur_sanitizer_layer"),
)
_CPU_DRIVER = system.DRIVERS["intel_cpu"]
#: The variables that hold paths, of the loader and of the ICD loader. Cases run in a folder of their own.
_ADAPTER_PATHS = ("UR_ADAPTERS_SEARCH_PATH", "UR_ADAPTERS_FORCE_LOAD")
_DRIVER_PATHS = ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES")
#: Makes the loader pass every call through its own table.
_DISPATCH = "UR_ENABLE_LOADER_INTERCEPT"


def intel_extra() -> Path | None:
    """The prefix in which the `intel` extra is installed."""
    # The wheels for Windows have the loader in the second.
    wheels = (
        each
        for name in ("intel-cmplr-lib-ur", "intel-cmplr-lib-rt")
        for each in metadata.distributions(name=name)
    )
    files = (file for wheel in wheels for file in wheel.files or [])
    found = next((file for file in files if file.name.startswith(system.SHARED_LOADERS)), None)
    return Path(found.locate()).resolve().parent.parent if found else None


def inherited() -> list[str]:
    return [
        os.path.abspath(folder)
        for folder in os.environ.get(system.LIBRARY_PATH, "").split(os.pathsep)
        if folder
    ]


def user_chose_opencl_drivers() -> bool:
    return bool(os.environ.keys() & _DRIVER_PATHS)


def _shadows(names: list[str]) -> Path:
    """A folder with an empty file of each name. The dynamic linker stops its search at one, and fails."""
    folder = cache_folder() / "shadows" / "".join(str(int(name in names)) for name in _PLUG_INS)
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).touch()
    return folder


def environment(loader: Path, libraries: Path, prefix: Path) -> dict[str, str]:
    """For the runtime whose adapters lie in `libraries`. A loader in that folder looks there by itself."""
    # oneAPI keeps these beside the compiler, not in it.
    prefixes = [prefix, *(prefix.parent.parent / part / "latest" for part in ("umf", "tbb", "tcm"))]
    places = dict.fromkeys([libraries, *(each / system.LIBRARY_FOLDERS[0] for each in prefixes)])
    folders = [folder for folder in places if folder.is_dir()]
    hidden = [name for name in _PLUG_INS if not (libraries / name).exists()]
    if (
        str(libraries.resolve()) in system.SYSTEM_FOLDERS
        and not (libraries / system.archive_file("ur_loader")).exists()
    ):
        # The system's folder must not come before the user's own drivers.
        folders, hidden = [], list(_PLUG_INS)
    variables = {system.LIBRARY_PATH: os.pathsep.join(map(str, [_shadows(hidden), *folders, *inherited()]))}
    # The loader skips its own dispatch when it has one adapter, which would change what many cases show.
    variables[_DISPATCH] = os.environ.get(_DISPATCH, "1")
    paths = {name: listed(name) for name in _ADAPTER_PATHS}
    if loader.parent != libraries:  # on Windows, where a loader does not search PATH either
        paths["UR_ADAPTERS_SEARCH_PATH"].append(libraries)
    for name, named in paths.items():
        # The loader would pass over such a path, and another adapter would be tested in its place.
        if missing := [path for path in named if not path.exists()]:
            raise UsageError(f"{name} names {str(missing[0])!r}, which does not exist")
        variables |= {name: path_list(*map(os.path.abspath, named))} if named else {}
    for name in os.environ.keys() & _DRIVER_PATHS:
        drivers = os.environ[name].split(os.pathsep)
        variables[name] = os.pathsep.join(
            os.path.abspath(each) if os.path.exists(each) else each for each in drivers
        )
    driver = libraries / _CPU_DRIVER
    # The wheel's own .icd file holds a path that does not exist.
    if driver.is_file() and not user_chose_opencl_drivers():
        variables["OCL_ICD_FILENAMES"] = str(driver)
    return variables


def with_extras_driver(variables: dict[str, str]) -> dict[str, str] | None:
    """The same variables with the `intel` extra's OpenCL driver, and nothing else of the extra."""
    prefix = intel_extra()
    if not prefix or not (driver := prefix / system.LIBRARY_FOLDERS[0] / _CPU_DRIVER).is_file():
        return None
    # The system may have no ICD loader, or one that does not read OCL_ICD_FILENAMES.
    folder = cache_folder() / "icd-loader" / hashlib.sha256(bytes(prefix)).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    for name in system.ICD_LOADER_FILES:
        with contextlib.suppress(FileExistsError):
            system.link_library(folder / name, driver.with_name(name))
    path = os.pathsep.join([variables[system.LIBRARY_PATH], str(folder)])
    return {**variables, system.LIBRARY_PATH: path, "OCL_ICD_FILENAMES": str(driver)}

"""Finds the loader, its header, and the environment in which its adapters load."""

import os
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from msgspec import Struct

from urcts.errors import NoRuntimeError, UsageError

#: Where a prefix may be below the folder that the user names: itself, a oneAPI folder, a DPC++ build.
_PREFIXES = ("", "compiler/latest", "latest", "build", "install")
_LOADERS = [f"{lib}/libur_loader.so{end}" for lib in ("lib", "lib64", ".") for end in (".0", "")]
_HEADERS = ("include/unified-runtime/ur_api.h", "include/ur_api.h", "include/sycl/ur_api.h")
_RECORDED = ("UR_", "ONEAPI_", "OCL_", "POCL_", "ZE_", "SYCL_", "CL_CONFIG_", "CUDA_VISIBLE", "HIP_VISIBLE")


class Installation(Struct):
    loader: str
    header: str
    #: What a process needs, on top of the user's environment, to load this runtime.
    environment: dict[str, str]


def _first(folders: Iterable[Path], names: Iterable[str]) -> Path | None:
    return next((f / name for f in folders for name in names if (f / name).is_file()), None)


def _source_folders(build: Path) -> list[Path]:
    """A build tree has no header of its own; CMake's cache says where the source is."""
    cache = build / "CMakeCache.txt"
    lines = cache.read_text(errors="replace").splitlines() if cache.is_file() else []
    keys = ("unified-runtime_SOURCE_DIR:", "CMAKE_HOME_DIRECTORY:")
    return [Path(line.partition("=")[2]) for key in keys for line in lines if line.startswith(key)]


def _embedded_prefix() -> Path | None:
    try:
        files = metadata.files("intel-cmplr-lib-ur") or []
    except metadata.PackageNotFoundError:
        return None
    found = next((file for file in files if file.name.startswith("libur_loader.so")), None)
    return Path(found.locate()).resolve().parent.parent if found else None


def _prefix(runtime: Path) -> Path:
    if not runtime.is_dir():
        raise UsageError(f"--runtime {runtime}: no such folder")
    candidates = [runtime / prefix for prefix in _PREFIXES] + sorted(runtime.glob("compiler/*"), reverse=True)
    for candidate in candidates:
        if _first([candidate], _LOADERS):
            return candidate.absolute()
    if (runtime / "lib/libur_loader.a").is_file():
        raise NoRuntimeError(f"{runtime} has only a static loader. Configure with -DUR_STATIC_LOADER=OFF.")
    raise NoRuntimeError(f"--runtime {runtime}: no lib/libur_loader.so there. Name it with --loader.")


def _environment(prefix: Path | None, loader: Path) -> dict[str, str]:
    if prefix is None:
        return {}
    folders = [prefix / "lib", prefix / "lib64"]
    # oneAPI keeps these beside the compiler, not in it.
    folders += [prefix.parent.parent / part / "latest/lib" for part in ("umf", "tbb", "tcm")]
    present = [str(folder) for folder in folders if folder.is_dir()] or [str(loader.parent)]
    inherited = os.environ.get("LD_LIBRARY_PATH")
    environment = {"LD_LIBRARY_PATH": os.pathsep.join([*present, inherited] if inherited else present)}
    driver = prefix / "lib/libintelocl.so"
    # The wheel's own .icd file holds a path that does not exist.
    if driver.is_file() and not {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS"} & os.environ.keys():
        environment["OCL_ICD_FILENAMES"] = str(driver)
    return environment


def locate(
    runtime: Path | None = None, loader: Path | None = None, header: Path | None = None
) -> Installation:
    """Resolve `--runtime`, `--loader` and `--header`; with none of them, the `intel` extra."""
    for option, file in (("--loader", loader), ("--header", header)):
        if file and not file.is_file():
            raise UsageError(f"{option} {file}: no such file")
    prefix: Path | None
    if runtime:
        prefix = _prefix(runtime)
    elif loader and (own := _own_prefix(loader)):
        prefix = own
    else:
        # A thin loader forwards to a real one: the header's, if that lies in a prefix, or the embedded one.
        around = [p for p in header.absolute().parents[1:3] if _first([p], _LOADERS)] if header else []
        prefix = around[0] if around else _embedded_prefix()
    folders = [prefix] if prefix else []
    loader = loader or _first(folders, _LOADERS)
    if not loader:
        raise NoRuntimeError(
            'no Unified Runtime found. Install one with `pip install "urcts[intel,opencl]"`, '
            "or name your own with --runtime DIR."
        )
    header = header or _first([*folders, *(_source_folders(prefix) if prefix else [])], _HEADERS)
    if not header:
        raise NoRuntimeError(f"no ur_api.h found for {loader}. Name it with --header.")
    return Installation(str(loader.absolute()), str(header.absolute()), _environment(prefix, loader))


def _own_prefix(loader: Path) -> Path | None:
    """The runtime that a real loader, or a link to one, belongs to. None for a thin library."""
    for file in (loader.absolute(), loader.resolve()):
        if file.name.startswith("libur_loader") and _has_adapters(file.parent):
            return file.parent.parent
    return None


def _has_adapters(folder: Path) -> bool:
    """Whether this is a runtime's own library folder. A loader may have its adapters built in."""
    return any(folder.glob("libur_adapter_*")) or (folder.parent / "CMakeCache.txt").is_file()


def recorded_environment(installation: Installation) -> dict[str, str]:
    """The variables that steer UR and its drivers, for `results.json`."""
    merged = {**os.environ, **installation.environment}
    return {
        name: os.fsencode(value).decode(errors="backslashreplace")
        for name, value in sorted(merged.items())
        if name.startswith(_RECORDED)
    }

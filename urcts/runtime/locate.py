"""Finds the loader and its header."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from urcts import system
from urcts.errors import NoRuntimeError, UsageError
from urcts.runtime import sanitizers, search_path, static_loader
from urcts.runtime.build_tree import cmake_cache, source_folders
from urcts.runtime.plug_ins import adapter_files, is_loader

#: Where a prefix may be below the folder that the user names: itself, a oneAPI folder, a DPC++ build,
#: an environment of Python on Windows.
_PREFIXES = ("", "compiler/latest", "latest", "build", "install", "usr", "Library")
_MULTIARCH = "x86_64-linux-gnu"
_STATIC_LOADER = system.archive_file("ur_loader")
_HEADERS = tuple(
    f"{folder}/{header}"
    for folder in ("include", f"include/{_MULTIARCH}")
    for header in ("unified-runtime/ur_api.h", "ur_api.h", "sycl/ur_api.h")
)


def is_archive(file: Path) -> bool:
    return file.suffix == Path(_STATIC_LOADER).suffix


class Installation(Struct):
    #: The shared library that a process loads.
    loader: str
    header: str
    #: What a process needs, on top of the user's environment, to load this runtime.
    environment: dict[str, str]
    #: The runtime's own loader, which `loader` is, forwards to or was linked from.
    own_loader: str
    #: For a static loader, the other libraries that it was linked with.
    linked_with: list[str] = []
    #: Has the ICD loader that goes with a borrowed OpenCL driver.
    icd_loader_folder: str = ""
    #: Those that the loader or an adapter was built with, and the libraries that they need loaded first.
    sanitizers: list[str] = []
    preloads: list[str] = []

    @property
    def is_static(self) -> bool:
        return is_archive(Path(self.own_loader))

    @property
    def home(self) -> Path:
        """The folder of its adapters."""
        return _home_of(Path(self.own_loader))

    @property
    def is_thin(self) -> bool:
        return not self.is_static and self.loader != self.own_loader


def _first(folders: Iterable[Path], names: Iterable[str]) -> Path | None:
    return next((f / name for f in folders for name in names if (f / name).is_file()), None)


def _loader_in(prefix: Path) -> Path | None:
    shared = _first([*(prefix / name for name in system.LIBRARY_FOLDERS), prefix], system.SHARED_LOADERS)
    static = _first([*(prefix / name for name in system.ARCHIVE_FOLDERS), prefix], [_STATIC_LOADER])
    # A tree that was configured one way and then the other has both, and only one is current.
    configured = cmake_cache(prefix).get("UR_STATIC_LOADER", "").upper() in ("ON", "TRUE", "YES", "1")
    return (static or shared) if configured else (shared or static)


def _prefix_of(loader: Path) -> Path:
    is_deep = "/".join(loader.parent.parts[-2:]) in (*system.LIBRARY_FOLDERS, *system.ARCHIVE_FOLDERS)
    return loader.parents[2] if is_deep else loader.parent.parent


def _home_of(loader: Path) -> Path:
    """On Windows a static loader lies in `lib`, and its adapters lie in `bin`."""
    prefix = _prefix_of(loader)
    homes = {
        prefix / a: prefix / b for a, b in zip(system.ARCHIVE_FOLDERS, system.LIBRARY_FOLDERS, strict=True)
    }
    return homes.get(loader.parent, loader.parent)


def _loader_below(runtime: Path) -> Path:
    if not runtime.is_dir():
        raise UsageError(f"--runtime {runtime}: no such folder")
    candidates = [runtime / prefix for prefix in _PREFIXES] + sorted(runtime.glob("compiler/*"), reverse=True)
    for candidate in candidates:
        if loader := _loader_in(candidate.absolute()):
            return loader
    shared = f"{system.LIBRARY_FOLDERS[0]}/{system.library_file('ur_loader', version='')}"
    raise NoRuntimeError(
        f"--runtime {runtime}: no {shared} there, and no lib/{_STATIC_LOADER}. "
        "Build it, or name it with --loader."
    )


def _real_loader(named: Path) -> Path | None:
    """The loader that this file is, or links to. None for a thin library, which has no adapters beside it."""
    for file in (named.absolute(), named.resolve()):
        built_here = (_prefix_of(file) / "CMakeCache.txt").is_file()
        has_adapters = built_here or any(file.parent.glob(system.library_file("ur_adapter_*", version="*")))
        if is_archive(file) or (is_loader(file) and has_adapters):
            return file
    return None


def _loader_behind(header: Path | None) -> Path | None:
    """What a thin library forwards to: the loader of the header's prefix, or else the `intel` extra's."""
    prefixes = [*(header.absolute().parents[1:4] if header else []), search_path.intel_extra()]
    return next(filter(None, (_loader_in(prefix) for prefix in prefixes if prefix)), None)


def locate(
    runtime: Path | None = None, loader: Path | None = None, header: Path | None = None
) -> Installation:
    """Resolve `--runtime`, `--loader` and `--header`; with none of them, the `intel` extra."""
    for option, file in (("--loader", loader), ("--header", header)):
        if file and not file.is_file():
            raise UsageError(f"{option} {file}: no such file")
    below = _loader_below(runtime) if runtime else None
    real = _real_loader(loader) if loader else None
    own = real or below or _loader_behind(header)
    loader = real or (loader.absolute() if loader else own)
    if not loader:
        raise NoRuntimeError(
            'no Unified Runtime found. Install one with `pip install "urcts[intel,opencl]"`, '
            "or name your own with --runtime DIR."
        )
    prefix = _prefix_of(below or own or loader)
    header = header or _first([prefix, loader.parent, *source_folders(prefix)], _HEADERS)
    if not header:
        raise NoRuntimeError(f"no ur_api.h found for {loader}. Name it with --header.")
    own = own or loader
    needed = static_loader.dependencies(own, prefix) if is_archive(own) else []
    checkers = sanitizers.found_in({loader, own, *adapter_files(_home_of(own))})
    if is_archive(loader):
        loader = static_loader.linked(loader, needed, prefix, checkers, header)
    return Installation(
        str(loader),
        str(header.absolute()),
        search_path.environment(own, _home_of(own), prefix)
        | (sanitizers.NO_DEEP_BINDING if checkers else {}),
        str(own),
        list(map(str, needed)),
        sanitizers=checkers,
        preloads=sanitizers.preloads(checkers, prefix),
    )

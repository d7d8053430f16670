"""Enumerates adapters, platforms and devices. Runs in a child process, which a bad adapter may kill."""

import contextlib
import os

from msgspec import Struct

from urcts.errors import UrctsError
from urcts.runtime import plug_ins
from urcts.runtime.calls import UnwrittenOutput, Ur
from urcts.runtime.locate import Installation
from urcts.runtime.recorder import Recorder
from urcts.runtime.values import Handle, NotInRelease, UnknownName, UrError
from urcts.spec import Enumerator


class Request(Struct):
    installation: Installation
    #: The backends to enumerate; all if empty.
    backends: list[str]


class FoundDevice(Struct):
    platform_index: int
    index: int
    name: str
    platform: str
    driver: str
    features: list[str]
    #: `ONEAPI_DEVICE_SELECTOR` admits it.
    selected: bool
    is_cpu: bool
    free_memory: int | None


class FoundAdapter(Struct):
    backend: str
    version: int
    devices: list[FoundDevice] = []
    #: The call that failed while its devices were listed.
    error: str = ""


class Manifest(Struct):
    adapters: list[FoundAdapter] = []
    layers: list[str] = []
    #: Of every adapter that the loader has, asked for or not.
    backends: list[str] = []
    #: The files of the loader and the adapters in the process.
    libraries: list[str] = []
    #: By adapter, why its library cannot be loaded.
    load_errors: dict[str, str] = {}
    #: Why the runtime cannot be used at all.
    error: str = ""


def identify(ur: Ur, adapter: Handle) -> tuple[str, int]:
    """The adapter's backend, as `--backend` spells it, and its version."""
    try:
        version = ur.info(adapter, "VERSION")
    except (NotInRelease, UrError):
        version = 1
    return ur.info(adapter, "BACKEND").lower(), version


def list_devices(ur: Ur, platform: Handle, function: str = "urDeviceGet") -> list[Handle]:
    return ur.fetch(function, hPlatform=platform, DeviceType="ALL")


def _text(ur: Ur, handle: Handle, query: str) -> str:
    try:
        return str(ur.info(handle, query)).strip()[:200]
    except UrError:
        return "unknown"  # the query's own case reports it


def _free_memory(ur: Ur, device: Handle) -> int | None:
    for query in ("GLOBAL_MEM_FREE", "GLOBAL_MEM_SIZE"):
        with contextlib.suppress(UrError):
            return int(ur.info(device, query))
    return None


def is_capability(query: Enumerator) -> bool:
    words = ("SUPPORT", "CAPABILIT", "AVAILABLE", "EXPORTABLE", "_SET_")
    return bool(query.type and "[" not in query.type) and any(word in query.short for word in words)


def _features(ur: Ur, device: Handle) -> list[str]:
    features = []
    for query in filter(is_capability, ur.spec.queries("urDeviceGetInfo")):
        with contextlib.suppress(UrError):
            if ur.info(device, query.short):
                features.append(query.short)
    return features


def _devices(ur: Ur, adapter: Handle, selecting: bool) -> list[FoundDevice]:
    found = []
    for platform_index, platform in enumerate(ur.fetch("urPlatformGet", hAdapter=adapter)):
        devices = list_devices(ur, platform)
        selected = list_devices(ur, platform, "urDeviceGetSelected") if selecting and devices else devices
        for index, device in enumerate(devices):
            names = (
                _text(ur, device, "NAME"),
                _text(ur, platform, "NAME"),
                _text(ur, device, "DRIVER_VERSION"),
            )
            size = _text(ur, device, "TYPE") == "CPU", _free_memory(ur, device)
            found.append(
                FoundDevice(platform_index, index, *names, _features(ur, device), device in selected, *size)
            )
    return found


def _load_errors(ur: Ur, request: Request) -> dict[str, str]:
    errors: dict[str, str] = {}
    for file in plug_ins.adapter_files(request.installation.home):
        name = plug_ins.adapter_name(file)
        backend = name.removesuffix("_v2")
        if backend in (request.backends or [backend]) and not plug_ins.selector_excludes(backend):
            errors[name] = errors.get(name) or plug_ins.why_unloadable(file, ur.spec.api_version)
    return {name: error for name, error in errors.items() if error}


def _adapters(ur: Ur, config: Handle) -> list[Handle]:
    """A loader with no adapter, or whose only adapter has no driver, says so with this code."""
    try:
        ur.urLoaderInit(hLoaderConfig=config)
        return ur.fetch("urAdapterGet")
    except UrError as error:
        if error.code != "UNINITIALIZED":
            raise
        return []


def discover(ur: Ur, request: Request, selecting: bool) -> Manifest:
    config = ur.urLoaderConfigCreate()
    manifest = Manifest(layers=[name for name in ur.info(config, "AVAILABLE_LAYERS").split(";") if name])
    handles = _adapters(ur, config)
    manifest.libraries = plug_ins.loaded_libraries()
    manifest.load_errors = _load_errors(ur, request)
    for handle in handles:
        adapter = FoundAdapter(*identify(ur, handle))
        manifest.backends.append(adapter.backend)
        if request.backends and adapter.backend not in request.backends:
            continue
        try:
            adapter.devices = _devices(ur, handle, selecting)
        except (UrError, UnwrittenOutput, AssertionError) as error:
            adapter.error = str(error)
        manifest.adapters.append(adapter)
    return manifest


def manifest_for(request: Request, recorder: Recorder) -> Manifest:
    try:
        ur = Ur(request.installation, recorder)
        return discover(ur, request, selecting="ONEAPI_DEVICE_SELECTOR" in os.environ)
    except UnknownName as error:
        return Manifest(error=f"urcts cannot list devices with this header: {error.missing}. {error.advice}")
    except (UrctsError, UrError, UnwrittenOutput, AssertionError) as error:
        return Manifest(error=str(error))

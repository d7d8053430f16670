"""Enumerates adapters, platforms and devices. Runs in a child process, which a bad adapter may kill."""

import os
import sys
from pathlib import Path

import msgspec
from msgspec import Struct

from urcts.errors import UrctsError
from urcts.paths import write_atomically
from urcts.runtime.calls import UnwrittenOutput, Ur
from urcts.runtime.locate import Installation
from urcts.runtime.recorder import Recorder
from urcts.runtime.values import Handle, NotInRelease, UrError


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


class FoundAdapter(Struct):
    backend: str
    version: int
    devices: list[FoundDevice] = []
    #: The call that failed while its devices were listed.
    error: str = ""


class Manifest(Struct):
    adapters: list[FoundAdapter] = []
    layers: list[str] = []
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


def _features(ur: Ur, device: Handle) -> list[str]:
    features = []
    for query in ur.spec.queries("urDeviceGetInfo"):
        if (
            query.type
            and "[" not in query.type
            and any(w in query.short for w in ("SUPPORT", "CAPABILIT", "AVAILABLE", "EXPORTABLE", "_SET_"))
        ):
            try:
                if ur.info(device, query.short):
                    features.append(query.short)
            except UrError:
                continue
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
            found.append(
                FoundDevice(platform_index, index, *names, _features(ur, device), device in selected)
            )
    return found


def discover(ur: Ur, backends: list[str], selecting: bool) -> Manifest:
    config = ur.urLoaderConfigCreate()
    manifest = Manifest(layers=[name for name in ur.info(config, "AVAILABLE_LAYERS").split(";") if name])
    ur.urLoaderInit(hLoaderConfig=config)
    for handle in ur.fetch("urAdapterGet"):
        adapter = FoundAdapter(*identify(ur, handle))
        if backends and adapter.backend not in backends:
            continue
        try:
            adapter.devices = _devices(ur, handle, selecting)
        except (UrError, UnwrittenOutput, AssertionError) as error:
            adapter.error = str(error)
        manifest.adapters.append(adapter)
    return manifest


def main(folder: Path) -> None:
    """Read `request.json` from the folder, and leave `manifest.json` and the journal there."""
    request = msgspec.json.decode((folder / "request.json").read_bytes(), type=Request)
    try:
        ur = Ur(request.installation, Recorder(folder / "journal"))
        manifest = discover(ur, request.backends, selecting="ONEAPI_DEVICE_SELECTOR" in os.environ)
    except (UrctsError, UrError, UnwrittenOutput, AssertionError) as error:
        manifest = Manifest(error=str(error))
    write_atomically(folder / "manifest.json", msgspec.json.encode(manifest))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

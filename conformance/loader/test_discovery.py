"""Where the loader looks for adapters, and which devices ONEAPI_DEVICE_SELECTOR selects."""

import os
from contextlib import nullcontext

import pytest

from conformance.support.host import (
    adapter_file,
    adapter_path,
    library_file,
    opened,
    path_list,
    search_path_with,
)
from conformance.support.processes import backends, scratch_folder, stop
from fixtures import check, checks, variation
from fixtures.process import find_handles

DISCOVERY = "INTRO, Adapter Discovery: forced paths disable all else; search paths come before the system's"
PRELOAD = "INTRO, UR_LOADER_PRELOAD_FILTER: only the adapters that the selector names are loaded"
#: An adapter that the loader knows and that no runtime builds in.
DECOY = adapter_file("native_cpu")
#: The forms of ONEAPI_DEVICE_SELECTOR that are tried.
SELECTORS = [
    *("index", "type", "other_type", "discarded", "malformed", "repeated", "capitals", "all_discarded"),
    *("absent_device", "unknown_backend", "no_device", "wildcard_before_an_index"),
]


@checks("urLoaderInit", prose=DISCOVERY)
def test_forced_paths_replace_every_other_way(fresh):
    scratch = scratch_folder()
    forced, searched = [scratch / "one.so", scratch / "two.so"], scratch / "searched" / DECOY
    environment = {
        "UR_ADAPTERS_FORCE_LOAD": path_list(scratch / "missing.so", *forced),
        "UR_ADAPTERS_SEARCH_PATH": path_list(searched.parent),
    }

    with opened([*forced, searched]) as tried:
        found = fresh(backends, environment=environment).value

    check.equal(tried, forced, "the loader does not try just the forced libraries, in order")
    check(not found, "an adapter that was not forced is loaded", found)


@checks("urLoaderInit", prose=DISCOVERY)
def test_search_path_adds_to_the_other_ways(fresh, target):
    scratch = scratch_folder()
    decoys = [scratch / folder / DECOY for folder in ("first", "second")]
    environment = {
        "UR_ADAPTERS_SEARCH_PATH": search_path_with(*(decoy.parent for decoy in decoys)),
        "UR_ADAPTERS_FORCE_LOAD": None,
        "ONEAPI_DEVICE_SELECTOR": None,
    }

    with opened([*decoys, scratch / "first" / library_file("unrelated")]) as tried:
        found = fresh(backends, environment=environment).value

    check.equal(tried, decoys, "the loader does not try just the adapters of each folder, in order")
    if "UR_ADAPTERS_FORCE_LOAD" not in os.environ:
        check(target.device.backend in (found or []), "a search path hides the adapters that lie elsewhere")


@checks("urLoaderInit", prose=PRELOAD)
def test_selector_keeps_an_adapter_from_loading(fresh, target):
    """The spec has the filter on by default on Linux, and off on Windows."""
    backend = target.device.backend
    discarding = {"ONEAPI_DEVICE_SELECTOR": f"!{backend}:*", "UR_ADAPTERS_FORCE_LOAD": None}
    for setting in ("1", None) if target.device.system == "linux" else ("1",):
        with nullcontext() if setting else variation("by default"):
            found = fresh(backends, environment=discarding | {"UR_LOADER_PRELOAD_FILTER": setting}).value
            check(backend not in (found or []), "an adapter that the selector discards is loaded")


def selected(ur, target):
    """The indices of the selected devices among all of the platform. The loader may leave its adapter out."""
    if target.device.backend not in backends(ur):
        return []
    handles = find_handles(ur, target)
    devices = ur.fetch("urDeviceGet", hPlatform=handles.platform, DeviceType="ALL")
    count = ur.poisoned("uint32_t", initial=0)
    if ur.result("urDeviceGetSelected", handles.platform, "ALL", pNumDevices=count) == "INVALID_VALUE":
        return "refused"
    first, again = (
        ur.fetch("urDeviceGetSelected", hPlatform=handles.platform, DeviceType="ALL") for _ in range(2)
    )
    check.equal(again, first, "a second call selects other devices")
    stop(ur)
    return [devices.index(device) if device in devices else None for device in first]


@checks(
    "urDeviceGetSelected", says=["selected by ONEAPI_DEVICE_SELECTOR", "affected by environment variables"]
)
@checks("urDeviceGetSelected", says="identical device handles")
@pytest.mark.parametrize("form", SELECTORS)
def test_selector_selects(ur, fresh, target, adapter, platform, device, form):
    backend, index, kind = target.device.backend, target.device_index, ur.info(device, "TYPE")
    types = [ur.info(each, "TYPE") for each in ur.fetch("urDeviceGet", hPlatform=platform, DeviceType="ALL")]
    # A selector counts the devices of all of a backend's platforms.
    earlier = ur.fetch("urPlatformGet", hAdapter=adapter)[: target.platform_index]
    number = index + sum(len(ur.fetch("urDeviceGet", hPlatform=each, DeviceType="ALL")) for each in earlier)
    other = "CPU" if kind == "GPU" else "GPU"
    selector, expected = {
        "index": (f"{backend}:{number},99", [index]),
        "type": (f"*:{kind.lower()}", [at for at, each in enumerate(types) if each == kind]),
        "other_type": (f"{backend}:{other.lower()}", [at for at, each in enumerate(types) if each == other]),
        "discarded": (f"*:*;!{backend}:{number}", [at for at in range(len(types)) if at != index]),
        "malformed": (f"{backend}:0.0.0.0", "refused"),
        "repeated": (f"*:{number},*", [index, *(at for at in range(len(types)) if at != index)]),
        "capitals": (f"{backend.upper()}:{kind}", [at for at, each in enumerate(types) if each == kind]),
        "all_discarded": (f"*:{number};!*:*", []),
        "absent_device": (f"*:999,{number}.999,{number}.0.999", []),
        "unknown_backend": (f"{backend}:*;no_such_backend:0", "refused"),
        "no_device": (f"{backend}:", "refused"),
        "wildcard_before_an_index": (f"{backend}:*.0", "refused"),
    }[form]

    # With its filter the loader may leave out an adapter that has no part. test_selectors.py has discards.
    for preloading in ("0",) if "!" in selector else ("1", "0"):
        environment = {"ONEAPI_DEVICE_SELECTOR": selector, "UR_LOADER_PRELOAD_FILTER": preloading}
        seen = fresh(selected, target, environment=environment).value
        if preloading == "0" or (seen, expected) != ([], "refused"):
            with variation("with the preload filter") if preloading == "1" else nullcontext():
                check.equal(seen, expected, "the selector selects other devices")


def forced_backends(ur):
    found = backends(ur)
    stop(ur)
    return found


@checks("urLoaderInit", "urAdapterGet", prose=DISCOVERY)
@pytest.mark.usefixtures("adapter")  # `adapter_path` looks among the loaded libraries
def test_forced_adapter_is_offered_with_no_other_variable(fresh, target):
    """Where a backend has several adapters, a variable or the device would otherwise choose."""
    environment = dict.fromkeys(target.device.environment) | {
        "UR_ADAPTERS_FORCE_LOAD": path_list(adapter_path(target))
    }

    found = fresh(forced_backends, environment=environment).value

    check.equal(found, [target.device.backend], "the forced adapter is not the one that is offered")

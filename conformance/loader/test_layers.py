"""Layers are off until the first urLoaderInit, or the environment, turns them on."""

import re
from pathlib import Path

import pytest

from conformance.support.processes import NO_LAYERS, do_some_work, stop
from fixtures import OUT, check, checks, raises, skip, variation
from fixtures.process import find_handles

LAYERS = (
    "INTRO, Layers: each layer has its effect when enabled, by the API or by UR_ENABLE_LAYERS, and only then"
)
DOCUMENTED = ["PARAMETER_VALIDATION", "LEAK_CHECKING", "LIFETIME_VALIDATION", "FULL_VALIDATION"]
LOGS = {
    "UR_LOG_VALIDATION": "level:error;flush:debug;output:file,validation.log",
    "UR_LOG_TRACING": "level:info;flush:debug;output:file,tracing.log",
}


def available(ur):
    return ur.info(ur.urLoaderConfigCreate(), "AVAILABLE_LAYERS").split(";")


def log(name):
    return Path(name).read_text("utf-8", errors="replace") if Path(name).exists() else ""


def configured(ur, layers):
    config = ur.urLoaderConfigCreate()
    for layer in layers:
        ur.urLoaderConfigEnableLayer(config, f"UR_LAYER_{layer}")
    return config


@checks("urLoaderConfigEnableLayer", "urLoaderConfigGetInfo", enumerator="AVAILABLE_LAYERS", prose=LAYERS)
def test_every_listed_layer_can_be_enabled(ur):
    listed, config = available(ur), ur.urLoaderConfigCreate()

    for layer in DOCUMENTED:
        check(f"UR_LAYER_{layer}" in listed, f"UR_LAYER_{layer} is not available")
    check(all(listed) and len(set(listed)) == len(listed), "a layer's name is empty, or listed twice", listed)
    for layer in [*listed, listed[0]]:
        ur.urLoaderConfigEnableLayer(config, layer)
    check.equal(available(ur), listed, "enabling layers changes those that are available")


@checks("urLoaderConfigEnableLayer", returns="LAYER_NOT_PRESENT")
def test_unknown_layer_is_refused(ur):
    names = {
        "an unknown name": "UR_LAYER_NO_SUCH_THING",
        "a longer name": "UR_LAYER_LEAK_CHECKING_TOO",
        "lower case": "ur_layer_leak_checking",
        "part of a name": "UR_LAYER_LEAK",
    }
    for label, name in names.items():
        with variation(label), raises("LAYER_NOT_PRESENT"):
            ur.urLoaderConfigEnableLayer(ur.urLoaderConfigCreate(), name)


def validates(ur, adapter):
    """Gives a size and no buffer, which is harmless without the layer."""
    return ur.result("urAdapterGetInfo", adapter, "BACKEND", 4, None, OUT) == "INVALID_NULL_POINTER"


def observe(ur, target, first, later):
    """Work soundly, but for one context that is never released, and say which layers showed."""
    config, unused = configured(ur, first), configured(ur, DOCUMENTED)
    ur.urLoaderInit(hLoaderConfig=config)
    ur.urLoaderConfigRelease(config)
    ur.urLoaderConfigRelease(unused)
    if later:
        ur.urLoaderInit(hLoaderConfig=configured(ur, later))
        ur.urLoaderTearDown()
    handles = find_handles(ur, target)
    leaked = ur.urContextCreate(phDevices=[handles.device])
    ur.disown(leaked)
    sound = ur.urContextCreate(phDevices=[handles.device])
    do_some_work(ur, handles.device, 1)
    refused = validates(ur, handles.adapter)
    for device in ur.fetch("urDeviceGet", hPlatform=handles.platform, DeviceType="ALL") * 2:
        ur.urDeviceRelease(device)  # once for this call, and once for find_handles
    stop(ur)

    reported = {int(text, 16) for text in re.findall(r"handle (0x[0-9a-f]+)", log("validation.log"))}
    complaints = [line for line in log("validation.log").splitlines() if "]: #" not in line or "(ur" in line]
    check(sound not in reported, "a context that was released is reported")
    check(reported <= {leaked}, "the layers report a handle that was used soundly", complaints)
    effects = {
        "validation": refused,
        "leaks": leaked in reported,
        "tracing": "urQueueCreate" in log("tracing.log"),
    }
    return {name for name, seen in effects.items() if seen}


#: Layers of the first urLoaderInit, of the environment and of a later urLoaderInit, and their effects.
SETTINGS = {
    "later_init_changes_nothing": ([], [], ["FULL_VALIDATION"], set()),
    "bounds": (["BOUNDS_CHECKING"], [], [], {"validation"}),
    "lifetime": (["LIFETIME_VALIDATION"], [], [], {"leaks"}),
    "two_by_api": (["LEAK_CHECKING", "PARAMETER_VALIDATION"], [], [], {"validation", "leaks"}),
    "full_by_environment": ([], ["FULL_VALIDATION"], [], {"validation", "leaks"}),
    "api_and_environment": (
        ["TRACING"],
        ["LEAK_CHECKING", "PARAMETER_VALIDATION"],
        [],
        {"validation", "leaks", "tracing"},
    ),
}


@checks("urLoaderInit", says=["Only one instance", "Handle of loader config"], prose=LAYERS)
@checks("urLoaderConfigEnableLayer", says=["Enable a layer", "hLoaderConfig: [in]", "pLayerName: [in]"])
@checks("urLoaderConfigCreate", "urLoaderConfigRelease", "urLoaderTearDown")
@pytest.mark.parametrize("setting", SETTINGS)
def test_layers_take_effect(ur, adapter, fresh, target, setting):
    first, variable, later, expected = SETTINGS[setting]
    for layer in first:
        if f"UR_LAYER_{layer}" not in available(ur):
            skip(f"this loader has no UR_LAYER_{layer}")
    layers = (
        {"UR_ENABLE_LAYERS": ",".join(f"UR_LAYER_{name}" for name in variable)} if variable else NO_LAYERS
    )

    seen = fresh(observe, target, first, later, environment=LOGS | layers).value

    if seen is not None:
        check(not expected - seen, "an enabled layer has no effect", expected - seen)
        its_own = {"validation"} if validates(ur, adapter) else set()  # an adapter may check arguments too
        check(not seen - expected - its_own, "a layer that was not enabled has an effect", seen - expected)


def mock(ur, target, settings):
    config, asked = ur.urLoaderConfigCreate(), []
    ur.urLoaderConfigSetCodeLocationCallback(config, lambda data: asked.append(data) or {}, 8)
    for enable in settings:
        ur.urLoaderConfigSetMockingEnabled(config, enable)
    ur.urLoaderInit(hLoaderConfig=config)
    if settings[-1]:
        count = ur.poisoned("uint32_t", initial=0)
        ur.result("urAdapterGet", pNumAdapters=count)
        check(count.value <= 1, "several adapters are reported with mocking on")
        for adapter in ur.fetch("urAdapterGet") if count.value else []:
            backend = ur.poisoned("uint32_t", initial=0)  # the mock need not write an answer
            ur.urAdapterGetInfo(adapter, "BACKEND", 4, backend)
            check.equal(backend.value, 0, "a real adapter is reported with mocking on")
    else:
        do_some_work(ur, find_handles(ur, target).device, 1)
    check(not asked, "the code location is asked for with no tracing layer")
    stop(ur)


@checks(
    "urLoaderConfigSetMockingEnabled",
    says=["The only adapter reported", "hLoaderConfig: [in]", "enable: [in]"],
)
@checks("urLoaderConfigSetCodeLocationCallback", says="code location callback is optional")
@pytest.mark.parametrize("settings", [(False, True), (True, False)], ids=["on", "on_then_off"])
def test_mocking_hides_real_adapters(fresh, target, settings):
    """This checks the loader alone. A runtime that ships no mock adapter reports none.

    The mock's handles have no table of their own, so the loader must be left to call it directly.
    """
    fresh(mock, target, settings, environment=NO_LAYERS | {"UR_ENABLE_LOADER_INTERCEPT": None})

"""ONEAPI_DEVICE_SELECTOR, which is set before the process starts."""

import pytest

from fixtures import check, checks, skip


def selected_types(ur, backend):
    """The type of each selected device of the backend; None if it has no platform."""
    ur.urLoaderInit()
    platforms = [
        platform
        for adapter in ur.fetch("urAdapterGet")
        if ur.info(adapter, "BACKEND").lower() == backend
        for platform in ur.fetch("urPlatformGet", hAdapter=adapter)
    ]
    found = []
    for platform in platforms:
        everything = ur.fetch("urDeviceGet", hPlatform=platform, DeviceType="ALL")
        selected = ur.fetch("urDeviceGetSelected", hPlatform=platform, DeviceType="ALL")
        found += [str(ur.info(each, "TYPE")) for each in selected]
        check(set(selected) <= set(everything), "a selected device is not the platform's")
    return found if platforms else None


@checks("urDeviceGetSelected", says="will be affected by environment variables")
@pytest.mark.parametrize("wanted", ["own_type", "other_type"])
def test_selector_picks_by_type(ur, device, target, fresh, wanted):
    own = ur.info(device, "TYPE")
    kind = own if wanted == "own_type" else {"GPU": "CPU"}.get(own, "GPU")
    backend = target.device.backend

    selector = {"ONEAPI_DEVICE_SELECTOR": f"{backend}:{kind.lower()}"}
    kinds = fresh(selected_types, backend, environment=selector).value

    if kinds is None and kind != own:
        skip("with this selector the backend has no platform to ask")
    check(set(kinds or ()) <= {kind}, "a device of another type is selected", kinds)
    check(kinds or kind != own, "no device of the type is selected")

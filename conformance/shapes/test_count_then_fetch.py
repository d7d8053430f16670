"""The calls that give a count, a list or both. urAdapterGet also retains, and is in conformance/adapter."""

import os

import pytest

from fixtures import OUT, UnknownName, check, checks, current_spec, skip, variation

ARGUMENTS = {
    "urPlatformGet": lambda objects: {"hAdapter": objects.adapter},
    "urDeviceGet": lambda objects: {"hPlatform": objects.platform, "DeviceType": "ALL"},
    "urDeviceGetSelected": lambda objects: {"hPlatform": objects.platform, "DeviceType": "ALL"},
    "urDevicePartition": lambda objects: {"hDevice": objects.device, "pProperties": objects.halves()},
}


def every_list():
    for name, function in current_spec().functions.items():
        last = function.parameters[-1] if function.parameters else None
        has_list = any(each.output and each.count for each in function.parameters)
        if has_list and last.name.startswith("pNum") and name != "urAdapterGet":
            quoted = [each.doc for each in function.parameters]
            quoted += [text for text in function.details if "identical" in text]
            yield pytest.param(name, marks=[checks(name), checks(name, says=quoted)])


@pytest.mark.parametrize("function", list(every_list()))
def test_every_amount_of_room(ur, objects, function):
    if function not in ARGUMENTS:
        raise UnknownName(f"there are no arguments for {function}", "Add them to ARGUMENTS")
    arguments = ARGUMENTS[function](objects)
    *_, items, count = ur.spec.functions[function].parameters
    total = ur.call(function, **arguments, **{count.name: OUT})
    assert 1 <= total < 1 << 12, "the count is none or absurd"

    def fetch(entries, with_count):
        """The array is longer than any answer, so an adapter that ignores its size does no harm."""
        room = ur.poisoned(items.base, total + 4)
        wanted = {count.name: OUT} if with_count else {}
        counted = ur.call(function, **arguments, **{items.count: entries, items.name: room}, **wanted)
        check(not with_count or counted == total, "the count is not the total", counted)
        filled = min(entries, total)
        handles = room.values
        for wild in set(handles[filled:]) - set(handles[:filled]):
            ur.disown(wild)
        assert all(room.is_written(i) and handles[i] for i in range(filled)), (
            "fewer handles were written than due"
        )
        check(len(set(handles[:filled])) == filled, "a handle is listed twice")
        check(
            not any(map(room.is_written, range(entries, room.count))),
            "more handles were written than asked for",
        )
        spare = [index for index in range(filled, entries) if room.is_written(index) and handles[index]]
        again = {"kind": "spare", "parameter": items.name, "range": [filled, entries]}
        check(not spare, "spare room is given a handle", spare, again)
        return handles[:filled]

    whole = fetch(total, with_count=False)
    for entries in sorted({1, max(1, total - 1), total, total + 2}):
        label = "spare room" if entries > total else "exact room" if entries == total else "too little room"
        for with_count in (False, True):
            with variation(label):
                handles = fetch(entries, with_count)
                if function != "urDevicePartition":  # which makes new handles
                    check.equal(handles, whole[:entries], "the handles or their order change")


def every_type():
    return [
        name for name in current_spec().enums["ur_device_type_t"].members if name not in ("ALL", "DEFAULT")
    ]


FILTERS = [
    pytest.param(name, marks=checks(name, says="the type of the devices"))
    for name in ("urDeviceGet", "urDeviceGetSelected")
]


@pytest.mark.parametrize("kind", every_type())
@pytest.mark.parametrize("function", FILTERS)
def test_type_filter(ur, platform, function, kind):
    if function == "urDeviceGetSelected" and "ONEAPI_DEVICE_SELECTOR" in os.environ:
        skip("ONEAPI_DEVICE_SELECTOR numbers the devices within a type")
    everything = ur.fetch("urDeviceGet", hPlatform=platform, DeviceType="ALL")
    expected = [each for each in everything if ur.info(each, "TYPE") == kind]

    check.equal(ur.fetch(function, hPlatform=platform, DeviceType=kind), expected, "other devices are listed")
    listed, total = ur.call(function, platform, kind, len(everything), OUT, OUT)
    check.equal(
        ([each for each in listed if each], total), (expected, len(expected)), "room changes the list"
    )


@pytest.mark.parametrize("function", FILTERS)
def test_default_is_among_all(ur, platform, function):
    everything = ur.fetch(function, hPlatform=platform, DeviceType="ALL")
    default = ur.fetch(function, hPlatform=platform, DeviceType="DEFAULT")

    check(set(default) <= set(everything), "a default device is not among all devices")
    check.should(default, "the platform has no default device")


@checks("urDeviceGetSelected", says=["selected by ONEAPI_DEVICE_SELECTOR", "A reference is taken"])
def test_selected_devices_are_the_platforms(ur, platform, device):
    everything = ur.fetch("urDeviceGet", hPlatform=platform, DeviceType="ALL")
    selected = ur.fetch("urDeviceGetSelected", hPlatform=platform, DeviceType="ALL")

    check(device in selected, "the device under test is not selected")
    if "ONEAPI_DEVICE_SELECTOR" not in os.environ:
        check.equal(selected, everything, "with no selector, other devices are selected than all")
    for each in selected:
        ur.urDeviceRelease(each)
    check.equal(ur.info(device, "PLATFORM"), platform, "releasing the selected devices harms the device")

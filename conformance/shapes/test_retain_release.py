"""Every retain and release pair of the header."""

import pytest

from conformance.support.kinds import KINDS, Kind, use_device
from conformance.support.objects import Objects
from conformance.support.references import count_of
from conformance.support.waiting import eventually
from fixtures import UnknownName, check, checks, current_spec

#: More than a count of eight bits can hold.
MANY = 300
ABOUT_THE_COUNT = ("increment", "decrement", "retain access")


def use_command(objects, command):
    check(objects.ur.info(command, "REFERENCE_COUNT") >= 1, "a command that is held has no reference")


#: Commands have a count only in some releases.
COUNTED = {**KINDS, "command": Kind("ur_exp_command_buffer_command_handle_t", Objects.command, use_command)}


def every_pair():
    functions = current_spec().functions
    for retain, declared in functions.items():
        release = retain.replace("Retain", "Release")
        if release == retain or release not in functions:
            continue
        marks = [checks(retain, release)]
        for name in (retain, release):
            details = [
                text for text in functions[name].details if any(w in text.lower() for w in ABOUT_THE_COUNT)
            ]
            marks.append(checks(name, says=[*details, functions[name].parameters[0].doc]))
        handle = declared.parameters[0].base
        for kind in [name for name, kind in COUNTED.items() if kind.ctype == handle] or [handle]:
            yield pytest.param(retain, release, kind, id=f"{retain}-{kind}", marks=marks)


def settled_count(ur, handle):
    """An adapter may hold an event for a moment after it completes."""
    if handle.ctype == "ur_event_handle_t":
        eventually(lambda: count_of(ur, handle) == 1)
    return ur.info(handle, "REFERENCE_COUNT")


@pytest.mark.parametrize(("retain", "release", "kind"), list(every_pair()))
def test_count_moves_by_one_and_the_last_reference_works(ur, objects, retain, release, kind):
    if kind not in COUNTED:
        raise UnknownName(f"nothing makes a {kind}", "Add it to conformance/support/kinds.py")
    make, use = COUNTED[kind].make, COUNTED[kind].use
    handle, bystander = make(objects), make(objects)
    start, others = settled_count(ur, handle), settled_count(ur, bystander)
    assert start >= 1, "a new object has no reference"

    def step(function, expected, symptom):
        ur.call(function, handle)
        if ur.info(handle, "REFERENCE_COUNT") != expected:
            raise AssertionError(symptom)  # going on could release an object that is gone

    step(retain, start + 1, "a retain does not add one reference")
    if bystander != handle:
        check.equal(ur.info(bystander, "REFERENCE_COUNT"), others, "a retain changes another object's count")
    step(release, start, "a release does not take one reference")
    with ur.recorder.looping():
        for extra in range(1, MANY + 1):
            if extra < 4 or extra == MANY:
                step(retain, start + extra, "repeated retains do not each add one reference")
            else:
                ur.call(retain, handle)
        for extra in reversed(range(MANY)):
            if extra < 4 or extra % 50 == 0:
                step(release, start + extra, "repeated releases do not each take one reference")
            else:
                ur.call(release, handle)
    use(objects, handle)


@checks("urDeviceRetain", "urDeviceRelease", says="the reference count remains unchanged")
@checks("urDeviceGet", says="must be released with a subsequent call")
def test_root_device_is_not_counted(ur, device, objects):
    start = ur.info(device, "REFERENCE_COUNT")

    for function in ["urDeviceRetain"] * 3 + ["urDeviceRelease"] * 3:
        ur.call(function, device)
        check.equal(ur.info(device, "REFERENCE_COUNT"), start, f"{function} changes a root device's count")
    for each in objects.devices():
        ur.urDeviceRelease(each)

    check.equal(
        ur.info(device, "REFERENCE_COUNT"), start, "getting and releasing changes a root device's count"
    )
    use_device(objects, device)

"""urDevicePartition. The shape of its list is in conformance/shapes."""

import numpy as np
import pytest

from conformance.support.kinds import use_device
from conformance.support.objects import partition
from fixtures import OUT, check, checks, raises, variation
from fixtures.kernels import Kernels
from fixtures.memory import Memory
from fixtures.repeatable import THE_SIZE


def divide(ur, device, properties):
    return ur.fetch("urDevicePartition", hDevice=device, pProperties=properties)


def units(ur, *devices):
    return [ur.info(each, "MAX_COMPUTE_UNITS") for each in devices]


def check_family(ur, parent, parts):
    check(parent not in parts and len(set(parts)) == len(parts), "a sub-device has no handle of its own")
    for part in parts:
        check.equal(ur.info(part, "PARENT_DEVICE"), parent, "a sub-device names another parent")
        for query in ("PLATFORM", "TYPE", "VENDOR_ID"):
            check.equal(ur.info(part, query), ur.info(parent, query), f"a sub-device has another {query}")
        check(ur.info(part, "REFERENCE_COUNT") >= 1, "a new sub-device has no reference")


def check_runs_a_kernel(ur, context, part, first):
    queue, out = ur.urQueueCreate(context, part), Memory(ur, context, part).buffer(4 * 1000)
    ur.launch(queue, Kernels(ur, context, part)("basic.iota"), 1000, [out, np.uint32(first)])
    ur.urQueueFinish(queue)

    out.expect(np.arange(first, first + 1000, dtype=np.uint32))
    check.equal(ur.info(queue, "DEVICE"), part, "the queue names another device than its sub-device")


def check_made_by(ur, part, kind, member, values):
    told = [(each["type"], each["value"][member]) for each in ur.info(part, "PARTITION_TYPE")]
    check.equal(
        told[: len(values)], [(kind, value) for value in values], "PARTITION_TYPE is not what was given"
    )
    check(len(told) <= len(values), "PARTITION_TYPE has more entries than were given", told, THE_SIZE)


@checks("urDevicePartition", enumerator="UR_DEVICE_PARTITION_EQUALLY", says="Partition the device")
@checks("urDeviceGetInfo", enumerator="PARTITION_TYPE")
@checks("urDeviceGetInfo", enumerator="PARENT_DEVICE")
def test_equally(ur, device, objects):
    objects.needs_partition("EQUALLY")
    roots, (total,) = objects.devices(), units(ur, device)
    smallest = -(-total // ur.info(device, "PARTITION_MAX_SUB_DEVICES"))

    for label, each in {"smallest": smallest, "halves": total // 2}.items():
        with variation(label):
            parts = divide(ur, device, partition("EQUALLY", "equally", each))

            check.equal(
                units(ur, *parts), [each] * (total // each), "the compute units are divided otherwise"
            )
            check_family(ur, device, parts)
            for part in parts:
                check_made_by(ur, part, "EQUALLY", "equally", [each])
                ur.urDeviceRelease(part)
    check.equal(units(ur, device), [total], "partitioning changes the parent")
    check.equal(objects.devices(), roots, "partitioning changes the platform's devices")


@checks("urDevicePartition", enumerator="UR_DEVICE_PARTITION_BY_COUNTS", says="same output in the same order")
@checks("urDeviceGetInfo", enumerator="PARTITION_TYPE")
def test_by_counts(ur, device, objects):
    objects.needs_partition("BY_COUNTS")
    (total,) = units(ur, device)
    plans = {"one unit": [1], "small, large": [1, total - 1], "large, small": [total - 1, 1]}
    if total > 3:
        plans["three"] = [1, total - 2, 1]

    for label, counts in [*plans.items(), ("again", plans["small, large"])]:
        with variation(label):
            parts = divide(ur, device, partition("BY_COUNTS", "count", *counts))

            check.equal(units(ur, *parts), counts, "the compute units are divided otherwise")
            check_family(ur, device, parts)
            for part in parts:
                check_made_by(ur, part, "BY_COUNTS", "count", counts)
                ur.urDeviceRelease(part)


def check_division_by_hardware(objects, device, properties):
    """The hardware decides how many parts there are, and may have none of this kind."""
    ur = objects.ur
    with raises("SUCCESS", "DEVICE_PARTITION_FAILED"):
        parts = divide(ur, device, properties)
        check(
            sum(units(ur, *parts)) <= units(ur, device)[0], "the parts have more compute units than the whole"
        )
        check_family(ur, device, parts)
        for part in parts:
            kinds = [each["type"] for each in ur.info(part, "PARTITION_TYPE")]
            given = [properties["pProperties"][0]["type"]]
            check.equal(kinds[:1], given, "PARTITION_TYPE is not what was given")
            check(len(kinds) <= 1, "PARTITION_TYPE has more entries than were given", kinds, THE_SIZE)
        for part in parts[:1]:
            use_device(objects, part)


@checks("urDevicePartition", enumerator="UR_DEVICE_PARTITION_BY_AFFINITY_DOMAIN")
def test_by_affinity_domain(ur, device, objects):
    objects.needs_partition("BY_AFFINITY_DOMAIN")

    for domain in sorted(ur.info(device, "PARTITION_AFFINITY_DOMAIN")):
        with variation(domain):
            check_division_by_hardware(
                objects, device, partition("BY_AFFINITY_DOMAIN", "affinity_domain", domain)
            )


@checks("urDevicePartition", enumerator="UR_DEVICE_PARTITION_BY_CSLICE")
def test_by_compute_slice(device, objects):
    objects.needs_partition("BY_CSLICE")

    check_division_by_hardware(objects, device, partition("BY_CSLICE", "count", 0))


@checks("urDevicePartition", enumerator="UR_DEVICE_PARTITION_BY_CSLICE", says="sub-sub-devices")
def test_sub_device_by_compute_slice(objects):
    middle = objects.sub_devices()[-1]
    objects.needs_partition("BY_CSLICE", middle)

    check_division_by_hardware(objects, middle, partition("BY_CSLICE", "count", 0))


@checks("urDevicePartition", prose="PROG, Device partitioning: each sub-device can be programmed by itself")
@pytest.mark.parametrize("contexts", ["own_context", "one_context"])
def test_compute_slices_run_kernels(ur, objects, contexts):
    middle = objects.sub_devices()[-1]
    objects.needs_partition("BY_CSLICE", middle)
    slices = divide(ur, middle, partition("BY_CSLICE", "count", 0))
    common = ur.urContextCreate(phDevices=slices) if contexts == "one_context" else None

    for first, part in enumerate(slices):
        check_runs_a_kernel(ur, common or ur.urContextCreate(phDevices=[part]), part, first)


@checks("urDevicePartition", says="sub-sub-devices")
def test_sub_device_can_be_divided_again(ur, device, objects):
    objects.needs_partition("BY_COUNTS")
    (middle,) = divide(ur, device, partition("BY_COUNTS", "count", max(2, units(ur, device)[0] // 2)))
    objects.needs_partition("EQUALLY", middle)
    half = units(ur, middle)[0] // 2

    parts = divide(ur, middle, partition("EQUALLY", "equally", half))

    check.equal(units(ur, *parts[:2]), [half, half], "the compute units are divided otherwise")
    check_family(ur, middle, parts)


@checks("urDevicePartition", returns="INVALID_DEVICE_PARTITION_COUNT")
def test_more_units_than_there_are(ur, device, objects):
    objects.needs_partition("BY_COUNTS")
    (total,) = units(ur, device)

    with raises("INVALID_DEVICE_PARTITION_COUNT", "DEVICE_PARTITION_FAILED"):
        ur.urDevicePartition(device, partition("BY_COUNTS", "count", total, 1), pNumDevicesRet=OUT)


@checks("urDevicePartition", prose="PROG, Device partitioning: each sub-device can be programmed by itself")
def test_sub_devices_run_kernels(ur, objects):
    parts = objects.sub_devices()[:2]

    for first, part in enumerate(parts):
        context = ur.urContextCreate(phDevices=[part])
        check_runs_a_kernel(ur, context, part, first)
        check.equal(
            ur.info(context, "DEVICES"), [part], "the context names another device than its sub-device"
        )

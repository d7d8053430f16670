"""What UR says of an object, against what the native API says of the same native handle."""

import re

import pytest

from conformance.queries.protocol import every_query
from conformance.queries.subjects import subjects
from conformance.support.unclear import true_is_one
from fixtures import Handle, UrError, check, checks, skip, variation
from fixtures.backends.base import native_handle
from fixtures.features import earned

#: Queries about UR's own objects, or about what an adapter chooses to offer, which no native API can confirm.
NOT_NATIVE = re.compile(
    r"""ur(LoaderConfig|Adapter|USMPool|Virtual|Physical|Bindless|UsmP2P|CommandBuffer).*
    | .*\ (REFERENCE_COUNT|BACKEND|ADAPTER|POOL|EMPTY|DEVICE_DEFAULT|COMMAND_TYPE|FORMAT|IL|BINARIES|STATUS)
    | .*\ (USM_\w+2D_SUPPORT|NUM_REGS|SPILL_MEM_SIZE|GLOBAL_WORK_SIZE|COMPILE_MAX_\w+)
    | urDeviceGetInfo\ (?!CLOCK_|IMAGE_PITCH|MAX_IMAGE_LINEAR|ASYNC_USM)\w+_EXP
    | urDeviceGetInfo\ (EXTENSIONS|PARTITION_TYPE|GLOBAL_MEM_FREE|BUILD_ON_SUBDEVICE|USM_POOL_SUPPORT
        |\w+_SPECIALIZATION_CONSTANTS|GLOBAL_VARIABLE_SUPPORT|ESIMD_SUPPORT|KERNEL_LAUNCH_CAPABILITIES
        |MAX_COMPUTE_QUEUE_INDICES)""",
    re.VERBOSE,
)


def may_be_native(function, query):
    return not query.deprecated and not NOT_NATIVE.fullmatch(f"{function} {query.short}")


def in_native_terms(ur, answer):
    if isinstance(answer, list):
        return [in_native_terms(ur, item) for item in answer]
    return native_handle(ur, answer) if isinstance(answer, Handle) and answer else answer


@pytest.mark.parametrize(("function", "query"), every_query(may_be_native))
@true_is_one("the value differs from the native API's*", cases="urDeviceGetInfo-ATOMIC_64")
def test_agrees_with_the_native_api(ur, native, objects, function, query):
    compared = False
    for subject in subjects(objects, function, query.short):
        with variation(subject.label):
            fact = native.fact(ur, function, query.short, subject.arguments)
            if fact is not None:
                compared = True
                answer = ur.query(function, query.short, **subject.arguments)
                check.equal(in_native_terms(ur, answer), fact, "the value differs from the native API's")
    if not compared:
        skip("the oracle has no such fact")


@checks("urDeviceGetInfo", "urDevicePartition")
@checks("urDeviceGetNativeHandle", says="Retrieved native handle can be used")
@true_is_one("the value differs from the native API's (ATOMIC_64)")
def test_sub_device_agrees_with_the_native_api(ur, native, objects):
    part = objects.sub_devices()[-1]
    queries = {query.short for query in ur.spec.queries("urDeviceGetInfo")}
    for query, fact in native.device_facts(ur, part).items():
        if query in queries:
            with variation(query):
                try:
                    answer = in_native_terms(ur, ur.info(part, query))
                except UrError as error:
                    if earned(error):
                        continue
                    raise
                check.equal(answer, fact, "the value differs from the native API's")

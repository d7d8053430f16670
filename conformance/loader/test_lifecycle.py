"""urLoaderInit and urLoaderTearDown, each time in a fresh process."""

import numpy as np
import pytest

from conformance.support.processes import do_some_work, release_everything, start, stop
from conformance.support.threads import THREADS, elsewhere, marked, together
from fixtures import OUT, check, checks, current_spec, pattern, raises
from fixtures.kernels import Kernels
from fixtures.memory import Memory
from fixtures.process import find_handles

ANY_THREAD = (
    "INTRO, Multithreading and Concurrency: handles may be passed between and used by multiple threads"
)


def live_once(ur, target, tear_down):
    if not tear_down:
        with raises("UNINITIALIZED"):
            ur.urAdapterGet(pNumAdapters=OUT)
    do_some_work(ur, start(ur, target).device, 1)
    release_everything(ur)
    if tear_down:
        ur.urLoaderTearDown()


@checks("urLoaderInit", says="must call this function before calling any other")
@pytest.mark.parametrize(
    "tear_down",
    [
        pytest.param(True, id="with_teardown", marks=checks("urLoaderTearDown")),
        pytest.param(False, id="without_teardown", marks=checks("urLoaderInit", says="is not called")),
    ],
)
def test_process_starts_works_and_exits(fresh, target, tear_down):
    fresh(live_once, target, tear_down)


def two_users(ur, target, leaver):
    users = {}
    for name in ("first", "second"):
        ur.urLoaderInit()
        adapters = ur.fetch("urAdapterGet")
        users[name] = adapters, find_handles(ur, target, adapters)
    check.equal(users["second"], users["first"], "the second user of the loader gets other handles")
    adapters, handles = users[leaver]
    context = ur.urContextCreate(phDevices=[handles.device])
    buffer = Memory(ur, context, handles.device).buffer(pattern(64))
    before = ur.info(handles.adapter, "REFERENCE_COUNT")

    for adapter in adapters:
        ur.urAdapterRelease(adapter)
    ur.urLoaderTearDown()

    check.equal(
        ur.info(handles.adapter, "REFERENCE_COUNT"), before - 1, "one user's leaving takes other references"
    )
    buffer.expect(pattern(64), "the remaining user's buffer lost its data")
    do_some_work(ur, handles.device, 2)
    check.equal(find_handles(ur, target), handles, "the remaining user now finds other handles")
    stop(ur)


@checks("urLoaderInit", says="may call this function multiple times")
@checks("urLoaderTearDown", "urAdapterRelease")
@pytest.mark.parametrize("leaver", ["first", "second"])
def test_one_user_leaving_keeps_the_other_working(fresh, target, leaver):
    fresh(two_users, target, leaver)


def start_together(ur, target):
    calls = [ur.prepare("urLoaderInit") for _ in range(THREADS)]

    def library(call):
        call()
        return find_handles(ur, target)

    found = together(library, calls)
    check(all(each == found[0] for each in found), "threads that start together find different handles")
    for _ in range(THREADS - 1):
        ur.urLoaderTearDown()
    do_some_work(ur, found[0].device, 3)
    stop(ur)


@marked("urLoaderInit", "urPlatformGet", "urDeviceGet")
def test_threads_start_the_loader_together(fresh, target):
    fresh(start_together, target)


def outlive_the_starting_thread(ur, target):
    do_some_work(ur, elsewhere(start, ur, target).device, 5)
    elsewhere(stop, ur)


@checks("urLoaderInit", "urLoaderTearDown", prose=ANY_THREAD)
def test_runtime_outlives_its_starting_thread(fresh, target):
    """That thread loads the adapters. Windows tells them of its end, and never of the older thread."""
    fresh(outlive_the_starting_thread, target)


def start_with_flags(ur, target):
    flags = current_spec().enums["ur_device_init_flag_t"].members
    ur.urLoaderInit("|".join(flags))
    handles = find_handles(ur, target)
    for flag in flags:
        ur.urLoaderInit(flag)
        check.equal(
            find_handles(ur, target), handles, "a later urLoaderInit with other flags changes the handles"
        )
        ur.urLoaderTearDown()
    do_some_work(ur, handles.device, 4)
    stop(ur)


@checks("urLoaderInit", says=["device initialization flags", "with different flags"])
def test_flags_for_every_kind_of_device(fresh, target):
    fresh(start_with_flags, target)


def leave_objects_behind(ur, target):
    device = start(ur, target).device
    context = ur.urContextCreate(phDevices=[device])
    memory, kernel = Memory(ur, context, device), Kernels(ur, context, device)("basic.fill")
    event = ur.launch(memory.queue, kernel, 16, [memory.buffer(64), np.uint32(1)], phEvent=OUT)
    ur.urEventWait(phEventWaitList=[event])
    ur.urQueueFinish(memory.queue)


@checks("urLoaderInit")
def test_process_exits_with_live_objects(fresh, target):
    fresh(leave_objects_behind, target)


def fetch_without_counting(ur):
    ur.urLoaderInit()
    first = ur.urAdapterGet(NumEntries=1, phAdapters=OUT)
    check(
        first and first[0] in ur.fetch("urAdapterGet"),
        "the first call gives no adapter that later calls give",
    )
    stop(ur)


@checks("urAdapterGet", says="phAdapters: [out]")
def test_first_call_may_fetch_without_counting(fresh):
    fresh(fetch_without_counting)

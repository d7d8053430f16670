"""urLoaderInit and urLoaderTearDown, each time in a fresh process."""

import pytest

from fixtures import check, checks, pattern
from fixtures.memory import Memory
from fixtures.process import find_handles


def do_some_work(ur, device, seed):
    context = ur.urContextCreate(phDevices=[device])
    Memory(ur, context, device).buffer(pattern(99, seed)).expect(pattern(99, seed))


def start(ur, target):
    ur.urLoaderInit()
    return find_handles(ur, target)


def release_everything(ur):
    ur.release_all(lambda error: check.fail(str(error)))


def live_once(ur, target, tear_down):
    do_some_work(ur, start(ur, target).device, 1)
    release_everything(ur)
    if tear_down:
        ur.urLoaderTearDown()


@checks("urLoaderInit", says="must call this function before calling any other")
@pytest.mark.parametrize(
    "tear_down",
    [
        pytest.param(True, id="with_teardown", marks=checks("urLoaderTearDown")),
        pytest.param(False, id="without_teardown"),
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
    release_everything(ur)
    ur.urLoaderTearDown()


@checks("urLoaderInit", says="may call this function multiple times")
@checks("urLoaderTearDown", "urAdapterRelease")
@pytest.mark.parametrize("leaver", ["first", "second"])
def test_one_user_leaving_keeps_the_other_working(fresh, target, leaver):
    fresh(two_users, target, leaver)

"""A context's extended deleters run once each, when it is deleted.

Only contexts that hold nothing get one: a driver deletes a leaked context at exit, too late for a callback.
"""

import pytest

from conformance.support.waiting import eventually
from fixtures import check, checks

pytestmark = checks(
    "urContextSetExtendedDeleter",
    says=[
        "Calls extended deleter",
        "called directly by an application",
        "pfnDeleter: [in]",
        "pUserData: [in]",
    ],
)


def add_deleters(ur, context, data):
    """A function of its own for each item. Gives the (index, user data) pairs that they are called with."""
    calls = []
    for index, item in enumerate(data):

        def deleter(given, index=index):
            calls.append((index, int(ur.ffi.cast("uintptr_t", given))))

        ur.urContextSetExtendedDeleter(context, deleter, item)
    return calls


def expect_each_once(calls, data):
    eventually(lambda: len(calls) >= len(data))
    check.equal(sorted(calls), list(enumerate(data)), "deleters are not called once each with their data")


@checks("urContextSetExtendedDeleter", returns="UNSUPPORTED_FEATURE")
@checks("urContextRelease")
@pytest.mark.parametrize("count", [1, 2, 40])
def test_deleters_run_at_the_last_release(ur, device, count):
    context, bystander = ur.urContextCreate(phDevices=[device]), ur.urContextCreate(phDevices=[device])
    data = [0 if index == 1 else 0x1234_5678_9AB0 + index for index in range(count)]
    calls, other_calls = add_deleters(ur, context, data), add_deleters(ur, bystander, [8])

    for _ in range(3):
        ur.urContextRetain(context)
    for _ in range(3):
        ur.urContextRelease(context)
    check(not calls, "a deleter ran before the last release")
    ur.urContextRelease(context)

    expect_each_once(calls, data)
    check(not other_calls, "another context's deleter ran")
    ur.urContextRelease(bystander)
    expect_each_once(other_calls, [8])
    expect_each_once(calls, data)


def test_one_function_serves_contexts_that_reuse_an_address(ur, device):
    calls = []
    deleter = ur.ffi.callback(
        "ur_context_extended_deleter_t", lambda given: calls.append(int(ur.ffi.cast("uintptr_t", given)))
    )
    for number in range(1, 9):
        context = ur.urContextCreate(phDevices=[device])
        ur.urContextSetExtendedDeleter(context, deleter, number)
        ur.urContextRelease(context)
        assert eventually(lambda number=number: number in calls), "a later context's deleter is not called"

    check.equal(calls, list(range(1, 9)), "an earlier context's deleter ran again")


def test_one_function_may_be_set_with_different_data(ur, device):
    """The header does not say what a second registration does, but dropping it leaks the caller's data."""
    calls = []
    deleter = ur.ffi.callback(
        "ur_context_extended_deleter_t", lambda given: calls.append(int(ur.ffi.cast("uintptr_t", given)))
    )
    context = ur.urContextCreate(phDevices=[device])
    for number in (1, 2):
        ur.urContextSetExtendedDeleter(context, deleter, number)

    ur.urContextRelease(context)

    check(eventually(lambda: calls), "the deleter is not called")
    check.equal(len(set(calls)), len(calls), "a deleter is called twice with the same data")
    check.should.equal(sorted(calls), [1, 2], "a deleter that was set again with other data is called once")

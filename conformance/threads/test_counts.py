"""Threads that retain and release one object at once lose no reference."""

import pytest

from conformance.support.kinds import KINDS
from conformance.support.processes import start
from conformance.support.threads import THREADS, at_once, marked, promises, thread_safe, together
from conformance.support.waiting import eventually
from fixtures import OUT, check

ITERATIONS = 500


def pair(kind):
    return [KINDS[kind].function(verb) for verb in ("Retain", "Release")]


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=thread_safe(*pair(kind))) for kind in KINDS])
def test_count_is_exact(ur, objects, kind):
    """Where the header does not promise it this is a recommendation: runtimes share every kind of object."""
    handle, (retain, release) = KINDS[kind].make(objects), pair(kind)
    judge = check if promises(retain) else check.should
    if kind == "event":
        objects.event()
        eventually(lambda: ur.info(handle, "REFERENCE_COUNT") == 1)
    first = ur.info(handle, "REFERENCE_COUNT")

    def race(functions, symptom):
        before = ur.info(handle, "REFERENCE_COUNT")
        calls = [ur.prepare(function, handle) for function in functions]
        together(lambda call: [call() for _ in range(ITERATIONS)], calls)
        change = ITERATIONS * (functions.count(retain) - functions.count(release))
        judge.equal(ur.info(handle, "REFERENCE_COUNT") - before, change, symptom)

    race([retain] * THREADS, "simultaneous retains miscount")
    race([retain, release] * (THREADS // 2), "simultaneous retains and releases miscount")
    spare = ur.info(handle, "REFERENCE_COUNT") - first
    if spare >= ITERATIONS:  # or the retains got lost, and these releases would destroy the object
        race([release] * min(THREADS - 1, spare // ITERATIONS), "simultaneous releases miscount")

    give_back = ur.prepare(release, handle)
    for _ in range(min(ur.info(handle, "REFERENCE_COUNT") - first, 2 * THREADS * ITERATIONS)):
        give_back()
    KINDS[kind].use(objects, handle)


@marked("urContextRelease")
def test_context_is_deleted_once_when_threads_let_go_together(ur, device):
    for _ in range(12):
        context, calls = ur.urContextCreate(phDevices=[device]), []
        watched = ur.result("urContextSetExtendedDeleter", context, calls.append) == "SUCCESS"
        ur.disown(context)
        retain = ur.prepare("urContextRetain", context)
        for _ in range(THREADS - 1):
            retain()

        at_once([ur.prepare("urContextRelease", context) for _ in range(THREADS)])

        assert not watched or eventually(lambda calls=calls: len(calls) == 1), "it is not deleted once"


def set_deleters_together(ur, target):
    device = start(ur, target).device
    for _ in range(12):
        context, calls = ur.urContextCreate(phDevices=[device]), []
        setters = [
            ur.prepare("urContextSetExtendedDeleter", context, lambda _, n=n, calls=calls: calls.append(n))
            for n in range(THREADS)
        ]

        at_once(setters)
        ur.urContextRelease(context)

        eventually(lambda calls=calls: len(calls) >= THREADS)
        check.equal(sorted(calls), list(range(THREADS)), "deleters set together are not called once each")


@marked("urContextSetExtendedDeleter")
def test_deleters_set_together_are_called_once_each(fresh, target):
    """In a process of its own, since a driver that loses this race corrupts its heap."""
    fresh(set_deleters_together, target)


@marked("urEventSetCallback")
def test_callbacks_set_together_are_called_once_each(ur, queue, hold):
    held, calls = hold(), []
    events = [ur.urEnqueueEventsWait(queue, phEventWaitList=[held], phEvent=OUT) for _ in range(2)]

    def register(thread):
        for index in range(8):
            ur.urEventSetCallback(
                events[index % 2], "COMPLETE", lambda *_, n=8 * thread + index: calls.append(n)
            )

    together(register)
    held.let_go()
    ur.urQueueFinish(queue)

    eventually(lambda: len(calls) >= 8 * THREADS)
    check.equal(sorted(calls), list(range(8 * THREADS)), "callbacks set together are not called once each")

"""An exit handler, or the destructor of a global, uses UR and releases what is left."""

import numpy as np
import pytest

from conformance.support.kinds import round_trip, use_kernel
from conformance.support.objects import Objects
from conformance.support.processes import at_exit, start, stop
from fixtures import OUT, check, checks, supports, unclear

RULE = "urLoaderTearDown: the runtime is there until the application has torn it down"


def make_and_use(ur, device):
    """One of each kind of object that a SYCL program has."""
    objects = Objects(ur, device)
    kernel = objects.kernels("basic.iota")
    use_kernel(objects, kernel)
    ur.launch(objects.queue, kernel, 16, [objects.buffer(), np.uint32(0)], phEvent=OUT)
    ur.urQueueFinish(objects.queue)
    for kind in ("device", "host"):
        if supports(f"USM_{kind.upper()}_SUPPORT"):
            objects.memory.usm(kind, 64)
    if supports("COMMAND_BUFFER_SUPPORT_EXP"):
        objects.command_buffer()
    return objects, kernel


def end_in_a_handler(ur, target, moment, work):
    made = []

    def handler():
        if not made:  # the case has ended before, as on a device that runs no kernels
            return
        objects, kernel = made
        if work == "use":
            round_trip(objects)
            use_kernel(objects, kernel)
        judge = check if moment == "after_use" else check.should  # the driver may have gone by then
        ur.release_all(lambda error: judge.fail(str(error)))
        ur.urLoaderTearDown()

    if moment == "before_start":
        at_exit(handler)
    device = start(ur, target).device
    if moment == "after_start":
        at_exit(handler)
    made += make_and_use(ur, device)
    if moment == "after_use":
        at_exit(handler)


@checks("urLoaderTearDown", "urContextRelease", "urQueueRelease", prose=RULE)
@pytest.mark.parametrize(
    ("moment", "work"),
    [("after_use", "use"), ("after_use", "release"), ("after_start", "release"), ("before_start", "release")],
)
def test_handler_finds_the_runtime_working(fresh, target, moment, work):
    """Handlers run last to first. So one that is set early runs when the adapter's own globals are gone."""
    fresh(end_in_a_handler, target, moment, work)


def tear_down_alone(ur, target):
    ur.recorder.opaque("it calls UR while the process detaches its libraries")
    at_exit(lambda: stop(ur), alone=True)
    make_and_use(ur, start(ur, target).device)


@checks("urLoaderTearDown", "urContextRelease", "urQueueRelease", prose=RULE)
@unclear("The spec does not say whether UR may be called once the system has ended the other threads.", "*")
def test_library_releases_its_objects_as_the_process_detaches_it(fresh, target):
    """A release that waits for a thread of the driver would wait for ever."""
    fresh(tear_down_alone, target)

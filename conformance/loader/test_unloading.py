"""The loader is a library that a plug-in loads late and unloads early. Each case has a fresh process."""

import time

from conformance.support.host import unload
from conformance.support.processes import do_some_work, start, stop
from fixtures import checks
from fixtures.process import load

#: For a thread that has outlived its library to wake up and crash.
AFTERMATH = 0.2


def work_and_unload(ur, target):
    do_some_work(ur, start(ur, target).device, 1)
    stop(ur)
    unload(ur)
    time.sleep(AFTERMATH)


@checks("urLoaderTearDown", says="release all its resources")
def test_process_outlives_the_unloaded_loader(fresh, target):
    """No thread, timer or exit handler may be left that leads into a library that is gone."""
    fresh(work_and_unload, target)


def work_in_two_lives(ur, target):
    work_and_unload(ur, target)
    again = load(ur.recorder)
    do_some_work(again, start(again, target).device, 2)
    stop(again)


@checks("urLoaderTearDown", says="release all its resources")
@checks("urLoaderInit", says="must call this function before calling any other")
def test_unloaded_loader_is_loaded_again_and_works(fresh, target):
    fresh(work_in_two_lives, target)

"""Starts and stops UR, in the function that a test gives to `fresh`."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from fixtures import Handle, Ur, check, identify, pattern
from fixtures.checking import record_error
from fixtures.memory import Memory
from fixtures.process import Handles, find_handles
from fixtures.state import current_plan
from urcts import system
from urcts.runner.plan import Target

#: What the user has set must not decide these tests.
NO_LAYERS = {"UR_ENABLE_LAYERS": None}


def scratch_folder() -> Path:
    """In the session's folder, which the run removes."""
    return Path(tempfile.mkdtemp(dir=current_plan().folder))


def at_exit(action: Callable[[], object], alone: bool = False) -> None:
    """Have C's `exit` call it, before the destructors of all that has been made by now.

    With `alone`, it is called once the system has ended every other thread, as a DLL's destructors are.
    """

    def handler() -> None:
        try:
            action()
        except Exception as error:
            record_error(error, " in an exit handler")

    (system.at_detach if alone else system.at_exit)(handler)


def do_some_work(ur: Ur, device: Handle, seed: int) -> None:
    context = ur.urContextCreate(phDevices=[device])
    Memory(ur, context, device).buffer(pattern(99, seed)).expect(pattern(99, seed))


def start(ur: Ur, target: Target) -> Handles:
    ur.urLoaderInit()
    return find_handles(ur, target)


def backends(ur: Ur) -> list[str]:
    """Starts the loader. One that found nothing may say so with an error."""
    count = ur.poisoned("uint32_t", initial=0)
    if ur.result("urLoaderInit") == "SUCCESS":
        ur.result("urAdapterGet", pNumAdapters=count)
    return [identify(ur, adapter)[0] for adapter in ur.fetch("urAdapterGet")] if count.value else []


def release_everything(ur: Ur) -> None:
    ur.release_all(lambda error: check.fail(str(error)))


def stop(ur: Ur) -> None:
    release_everything(ur)
    ur.urLoaderTearDown()

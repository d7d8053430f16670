"""Starts and stops UR, in the function that a test gives to `fresh`."""

import tempfile
from pathlib import Path

from fixtures import Handle, Ur, check, pattern
from fixtures.memory import Memory
from fixtures.process import Handles, find_handles
from fixtures.state import current_plan
from urcts.runner.plan import Target

#: What the user has set must not decide these tests.
NO_LAYERS = {"UR_ENABLE_LAYERS": None}


def scratch_folder() -> Path:
    """In the session's folder, which the run removes."""
    return Path(tempfile.mkdtemp(dir=current_plan().folder))


def do_some_work(ur: Ur, device: Handle, seed: int) -> None:
    context = ur.urContextCreate(phDevices=[device])
    Memory(ur, context, device).buffer(pattern(99, seed)).expect(pattern(99, seed))


def start(ur: Ur, target: Target) -> Handles:
    ur.urLoaderInit()
    return find_handles(ur, target)


def release_everything(ur: Ur) -> None:
    ur.release_all(lambda error: check.fail(str(error)))


def stop(ur: Ur) -> None:
    release_everything(ur)
    ur.urLoaderTearDown()

"""Steps that the loader's tests share. They run in fresh processes."""

import tempfile
from pathlib import Path

from fixtures import check, pattern
from fixtures.memory import Memory
from fixtures.process import find_handles
from fixtures.state import current_plan

#: What the user has set must not decide these tests.
NO_LAYERS = {"UR_ENABLE_LAYERS": None}


def scratch_folder():
    """In the session's folder, which the run removes."""
    return Path(tempfile.mkdtemp(dir=current_plan().folder))


def do_some_work(ur, device, seed):
    context = ur.urContextCreate(phDevices=[device])
    Memory(ur, context, device).buffer(pattern(99, seed)).expect(pattern(99, seed))


def start(ur, target):
    ur.urLoaderInit()
    return find_handles(ur, target)


def release_everything(ur):
    ur.release_all(lambda error: check.fail(str(error)))


def stop(ur):
    release_everything(ur)
    ur.urLoaderTearDown()

"""A second process, and the handles that it is given."""

import ctypes
import os
from contextlib import contextmanager

from conformance.support.processes import release_everything, start
from fixtures.memory import Memory

_PR_SET_PTRACER = 0x59616D61


def let_children_take_descriptors(ur):
    """An adapter may open a handle with pidfd_getfd, which Yama lets no child use on its parent unasked."""
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    prctl(_PR_SET_PTRACER, os.getpid(), 0, 0, 0)  # this process and its descendants
    ur.defer(prctl, _PR_SET_PTRACER, 0, 0, 0, 0)


@contextmanager
def second_process(ur, target):
    """Starts UR, and gives the `Memory` of a new context."""
    device = start(ur, target).device
    yield Memory(ur, ur.urContextCreate(phDevices=[device]), device)
    release_everything(ur)


def handle_bytes(memory, kind, *arguments, **outputs):
    """Get a handle, which teardown puts back."""
    ur = memory.ur
    let_children_take_descriptors(ur)
    address, size = ur.call(f"urIPCGet{kind}HandleExp", *arguments, **outputs)
    assert address and 0 < size < 1 << 16, "the handle has no data, or an absurd size"
    ur.defer(ur.call, f"urIPCPut{kind}HandleExp", memory.context, address)
    return memory.view(address, size).read().tobytes()

"""A second process, and the handles that it is given."""

from contextlib import contextmanager

from conformance.support.host import let_children_take_descriptors
from conformance.support.processes import release_everything, start
from fixtures.memory import Memory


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

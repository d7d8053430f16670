"""What commands work on: memory of every kind behind one interface, and the objects of a case."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from fixtures import check, needs, pattern, supports

SIZE = 1024
LARGE = (1 << 20) + 4096
OUT_OF_ORDER = "OUT_OF_ORDER_EXEC_MODE_ENABLE"
GLOBAL_NAME = "order_global"


@cache
def contents(name, size):
    """What a target holds before its command ("blank"), and after it."""
    if name == "blank":
        return pattern(size, seed=2)
    if name == "data":
        return pattern(size)
    return np.tile(pattern(name, seed=3), size // name)  # a number is the size of a fill's pattern


def image_region(size):
    """Of an image with four bytes a pixel."""
    width = 16 if size == SIZE else 1024
    return (width, size // 4 // width, 1)


def status(ur, event):
    return ur.info(event, "COMMAND_EXECUTION_STATUS")


@dataclass
class Place:
    """Some memory. `put(queue, address)` and `get(queue, address)` enqueue a copy of all of it."""

    handle: object
    size: int
    put: Callable
    get: Callable
    #: Its bytes, where the host can address them.
    view: object = None


class Bench:
    """Makes places and queues in the context of `memory`."""

    def __init__(self, memory, kernels, profiling=False):
        #: Whether command buffers, which have a switch of their own, are profiled.
        self.profiling = profiling
        self.ur, self.context, self.device = memory.ur, memory.context, memory.device
        self.memory, self.kernels = memory, kernels
        self.kernel = cache(kernels)
        self._staged = cache(self._stage)
        #: For commands whose result nobody reads.
        self.scratch = memory.buffer(4)

    def queue(self, flags=None):
        return self.ur.urQueueCreate(self.context, self.device, {"flags": flags} if flags else None)

    def _pairs_with_device(self, place):
        """A GPU's driver may block in a copy from host to host, and so wait out a held event."""
        on_host = place is not None and place.view is not None
        return on_host and supports("USM_DEVICE_SUPPORT") and self.ur.info(self.context, "NUM_DEVICES") == 1

    def staged(self, name, place):
        """Memory with the named `contents`, for the `put` of this place. The first call allocates it."""
        return self._staged(name, place.size, self._pairs_with_device(place))

    def witness(self, place):
        """A place that the `get` of this one can copy to."""
        return self.usm("device", SIZE) if self._pairs_with_device(place) else self.host(SIZE)

    def _stage(self, name, size, on_device):
        if on_device:
            return self.memory.usm("device", contents(name, size), guard=0)
        staging = self.host(size).view
        staging.write(contents(name, size))
        return staging

    def host(self, size, pinned=True):
        """Pinned where the device can, since a GPU's driver may block in a copy of ordinary memory."""
        if pinned and supports("USM_HOST_SUPPORT"):
            return self.usm("host", size)
        view = self.memory.host(size)
        return Place(view, size, None, None, view)

    def usm(self, kind, size):
        ur = self.ur
        if kind == "host":
            needs("USM_HOST_SUPPORT")
            address = ur.urUSMHostAlloc(self.context, size=size)
        else:
            address = self.memory.usm(kind, size, guard=0).address
        return Place(
            address,
            size,
            lambda queue, source: ur.urEnqueueUSMMemcpy(queue, False, address, source, size),
            lambda queue, target: ur.urEnqueueUSMMemcpy(queue, False, target, address, size),
            self.memory.view(address, size) if kind == "host" else None,
        )

    def buffer(self, size):
        ur = self.ur
        buffer = ur.urMemBufferCreate(self.context, "READ_WRITE", size)
        return Place(
            buffer,
            size,
            lambda queue, source: ur.urEnqueueMemBufferWrite(queue, buffer, False, 0, size, source),
            lambda queue, target: ur.urEnqueueMemBufferRead(queue, buffer, False, 0, size, target),
        )

    def image(self, size):
        needs("IMAGE_SUPPORT")
        ur, region = self.ur, image_region(size)
        layout = {"channelOrder": "RGBA", "channelType": "UNSIGNED_INT8"}
        shape = {"type": "IMAGE2D", "width": region[0], "height": region[1], "depth": 1}
        image = ur.urMemImageCreate(self.context, "READ_WRITE", layout, shape)
        whole = (False, (0, 0, 0), region, 0, 0)
        return Place(
            image,
            size,
            lambda queue, source: ur.urEnqueueMemImageWrite(queue, image, *whole, source),
            lambda queue, target: ur.urEnqueueMemImageRead(queue, image, *whole, target),
        )

    def device_global(self):
        """A variable of `SIZE` bytes. Its handle is its program."""
        needs("GLOBAL_VARIABLE_SUPPORT")
        ur = self.ur
        # Some adapters find a variable only through this metadata: a length in bits, then the symbol.
        program = self.kernels.with_variables("order_global", [GLOBAL_NAME])
        whole = (program, GLOBAL_NAME, False, SIZE, 0)
        return Place(
            program,
            SIZE,
            lambda queue, source: ur.urEnqueueDeviceGlobalVariableWrite(queue, *whole, source),
            lambda queue, target: ur.urEnqueueDeviceGlobalVariableRead(queue, *whole, target),
        )

    def store(self, place, name):
        """Give a place the named `contents` now."""
        if place.view is not None:
            place.view.write(contents(name, place.size))
        else:
            place.put(self.memory.queue, self.staged(name, place))
            self.ur.urQueueFinish(self.memory.queue)

    def expect(self, place, name, symptom):
        """Check that a place has the named `contents` now."""
        view = place.view
        if view is None:
            view = self.memory.host(place.size)
            place.get(self.memory.queue, view)
            self.ur.urQueueFinish(self.memory.queue)
        return check.data(view.read(), contents(name, place.size), symptom, at=view.address)

"""Every kind of memory that a command can name, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from conformance.support.command_arguments import VARIABLE_NAME
from conformance.support.images import Image
from conformance.support.usm import allocate
from fixtures import Bytes, Handle, as_bytes, needs, pattern, supports
from fixtures.backends.objects import NativeObjects
from fixtures.kernels import Kernels
from fixtures.memory import (
    USM_GUARD,
    USM_KINDS,
    Buffer,
    Host,
    Inspectable,
    Memory,
    Snapshot,
    Usm,
    View,
    poison,
)

PAGE = 4096
#: Ways to come by a buffer, other than the ordinary one.
BUFFER_KINDS = ["sub_buffer", "use_host_pointer", "alloc_host_pointer", "copy_host_pointer"]
POINTER_KINDS = ["plain", *USM_KINDS]
_BUFFER_FLAGS = {
    "use_host_pointer": ["USE_HOST_POINTER"],
    "alloc_host_pointer": ["ALLOC_HOST_POINTER"],
    "copy_host_pointer": ["ALLOC_COPY_HOST_POINTER"],
}

#: Enqueues a copy of a whole operand on a queue, from or to an address.
Copy = Callable[[Handle, Any], object]


def content(size: int) -> Bytes:
    """What a source holds for its command."""
    return pattern(size)


def blank(size: int) -> Bytes:
    """What a target holds before its command, and a source before it has been produced."""
    return pattern(size, seed=2)


def padded(data: Bytes, before: int, after: int) -> Bytes:
    return np.concatenate([poison(before), as_bytes(data), poison(after)]) if before or after else data


def host_pages(memory: Memory, data: Bytes, offset: int = 0) -> Host:
    """Host memory with `data` at `offset`, on pages of its own, because a driver may pin them."""
    return memory.host(padded(data, offset, -(offset + data.size) % PAGE), alignment=PAGE)


def create_buffer(memory: Memory, flags: str | int, size: int, host: Any = None) -> Buffer:
    properties = None if host is None else {"pHost": host}
    return memory.wrap(memory.ur.urMemBufferCreate(memory.context, flags, size, properties), size)


def sub_buffer_alignment(memory: Memory) -> int:
    """A multiple of the device's alignment, whose query is in bits."""
    return max(int(memory.ur.info(memory.device, "MEM_BASE_ADDR_ALIGN")) // 8, 64)


def sub_buffer(
    memory: Memory, parent: Handle, origin: int, size: int, flags: str | int = "READ_WRITE"
) -> Buffer:
    handle = memory.ur.urMemBufferPartition(parent, flags, "REGION", {"origin": origin, "size": size})
    return memory.wrap(handle, size)


class _Copied(Inspectable):
    """Memory that only its own commands reach."""

    def __init__(self, memory: Memory, size: int, put: Copy, get: Copy) -> None:
        self._memory, self.size, self._put, self._get = memory, size, put, get

    def write(self, data: Bytes, offset: int = 0) -> None:
        assert (offset, data.nbytes) == (0, self.size), "it is written whole"
        self._put(self._memory.queue, self._memory.host(data))
        self._memory.ur.urQueueFinish(self._memory.queue)

    def snapshot(self) -> Snapshot:
        copy = self._memory.host(self.size)
        self._get(self._memory.queue, copy)
        self._memory.ur.urQueueFinish(self._memory.queue)
        return copy.last_snapshot()


@dataclass(eq=False)
class Operand(Inspectable):
    """Has `read` and `expect`, which also compares the guard bytes around it."""

    kind: str
    #: What a call takes: a handle or an address.
    argument: Any
    #: What it holds before its command.
    data: Bytes
    storage: View | Usm | Buffer | _Copied
    #: Guard bytes of the storage on each side, beside any that the storage checks itself.
    margin: int = 0
    #: None for memory that is no operand of a queue's copy.
    put: Copy | None = None
    get: Copy | None = None

    def __post_init__(self) -> None:
        self.size = self.data.size

    @property
    def on_host(self) -> bool:
        """The host reads and writes it with no call."""
        return isinstance(self.storage, View)

    @property
    def allocation(self) -> int:
        """What frees it: the start of USM, or the handle of a buffer."""
        return self.storage.base if isinstance(self.storage, Usm) else int(self.argument) - self.margin

    def write(self, data: Bytes) -> None:
        self.storage.write(data, self.margin)

    def restore(self) -> None:
        self.write(self.data)

    def snapshot(self) -> Snapshot:
        seen = self.storage.snapshot()
        return Snapshot(seen.data, seen.address, seen.guard + self.margin)

    def seen_by(self, memory: Memory) -> Inspectable:
        """The same bytes, as the queue of another device reads them."""
        return (
            _Copied(memory, self.size, self.put, self.get)
            if self.put and self.get and not self.on_host
            else self
        )


class Operands:
    """Makes operands in the context of `memory`. These are the kinds:

    plain, value: ordinary host memory. A value is read by the call itself, as a fill's pattern is.
    host, device, shared: USM.
    buffer, read_only, write_only and `BUFFER_KINDS`: buffers.
    image: four bytes a pixel. variable: a device global, whose argument is its program.

    Its origin is `made`, unless USM is `pooled`, or a buffer is a `part` of another, `wrapped` around a
    native one, `read_only` or `write_only`.
    """

    def __init__(self, memory: Memory, kernels: Kernels, natives: Callable[[], NativeObjects]) -> None:
        self._ur, self._memory, self._kernels, self._natives = memory.ur, memory, kernels, natives
        self._staged: dict[tuple[object, int, str], Operand] = {}

    def make(
        self, kind: str, data: Bytes, row: int = 0, guard: int = USM_GUARD, origin: str = "made"
    ) -> Operand:
        """It starts as `data`. `row` is the bytes in a row of an image, and `guard` those around USM."""
        if kind in ("plain", "value"):
            host = self._memory.host(data)
            return Operand(kind, host, data, host)
        if kind in USM_KINDS:
            return self._usm(kind, data, guard, origin)
        if kind == "image":
            return self._image(data, row)
        return self._variable(data) if kind == "variable" else self._buffer(kind, data, origin)

    def mapping(self, address: int, data: Bytes) -> Operand:
        return Operand("mapping", address, data, self._memory.view(address, data.size))

    def pinned(self) -> str:
        """The kind of host memory to use under a hold. A GPU's driver may block in a copy of plain memory."""
        return "host" if supports("USM_HOST_SUPPORT") else "plain"

    def counterpart(self, operand: Operand | None) -> str:
        """The kind to copy this operand from or to. A GPU's driver may block in a copy from host to host."""
        on_host = operand is not None and operand.on_host
        if (
            on_host
            and supports("USM_DEVICE_SUPPORT")
            and self._ur.info(self._memory.context, "NUM_DEVICES") == 1
        ):
            return "device"
        return self.pinned()

    def staged(self, contents: Callable[[int], Bytes], operand: Operand) -> Any:
        """The address of `content` or `blank`, for the operand's `put`. Only the first call allocates."""
        key = contents, operand.size, self.counterpart(operand)
        if key not in self._staged:
            self._staged[key] = self.make(key[2], contents(operand.size))
        return self._staged[key].argument

    def _usm(self, kind: str, data: Bytes, guard: int, origin: str) -> Operand:
        memory, ur, size, pooling = self._memory, self._ur, data.size, {}
        if origin == "pooled":
            needs("USM_POOL_SUPPORT")
            pooling["pool"] = ur.urUSMPoolCreate(memory.context, {"flags": 0})
        storage: View | Usm
        if kind == "host":
            whole = size + 2 * guard
            storage, margin = memory.view(allocate(memory, kind, whole, **pooling), whole), guard
            storage.write(padded(data, margin, margin))
        else:
            storage, margin = memory.usm(kind, data, guard, **pooling), 0
        address = storage + margin
        return Operand(
            kind,
            address,
            data,
            storage,
            margin,
            lambda queue, source: ur.urEnqueueUSMMemcpy(queue, False, address, source, size),
            lambda queue, target: ur.urEnqueueUSMMemcpy(queue, False, target, address, size),
        )

    def _whole_buffer(self, kind: str, data: Bytes, origin: str) -> Buffer:
        memory, ur, size = self._memory, self._ur, data.size
        if origin == "wrapped":
            native = self._natives().buffer(size).address
            whole = memory.wrap(ur.urMemBufferCreateWithNativeHandle(native, memory.context), size)
            whole.write(data)
            return whole
        access = next((each.upper() for each in (kind, origin) if each.endswith("_only")), "READ_WRITE")
        flags = "|".join([access, *_BUFFER_FLAGS.get(kind, [])])
        if kind not in ("use_host_pointer", "copy_host_pointer"):
            return memory.buffer(data, flags)
        host = host_pages(memory, data) if kind == "use_host_pointer" else memory.host(data)
        whole = create_buffer(memory, flags, size, host)
        # A copy that lands late is for buffer/test_create.py to report.
        if supports("DEVICE_WAIT_SUPPORT_EXP"):
            ur.urDeviceWaitExp(memory.device)
        return whole

    def _buffer(self, kind: str, data: Bytes, origin: str) -> Operand:
        memory, ur, size = self._memory, self._ur, data.size
        margin = sub_buffer_alignment(memory) if kind == "sub_buffer" or origin == "part" else 0
        whole = self._whole_buffer(kind, padded(data, margin, margin), origin)
        buffer = sub_buffer(memory, whole, margin, size) if margin else whole
        return Operand(
            kind,
            buffer,
            data,
            whole,
            margin,
            lambda queue, source: ur.urEnqueueMemBufferWrite(queue, buffer, False, 0, size, source),
            lambda queue, target: ur.urEnqueueMemBufferRead(queue, buffer, False, 0, size, target),
        )

    def _copied(self, kind: str, handle: Handle, data: Bytes, stem: str, *whole: object) -> Operand:
        """`stem` names its two commands, and `whole` are their arguments before the host's address."""

        def copy(verb: str, queue: Handle, address: Any) -> None:
            self._ur.call(f"{stem}{verb}", queue, handle, *whole, address)

        put, get = partial(copy, "Write"), partial(copy, "Read")
        operand = Operand(kind, handle, data, _Copied(self._memory, data.size, put, get), 0, put, get)
        operand.restore()
        return operand

    def _image(self, data: Bytes, row: int) -> Operand:
        image = Image(self._memory, "IMAGE2D", (row // 4, data.size // row))
        return self._copied(
            "image", image.handle, data, "urEnqueueMemImage", False, (0, 0, 0), image.extent, 0, 0
        )

    def _variable(self, data: Bytes) -> Operand:
        needs("GLOBAL_VARIABLE_SUPPORT")
        program = self._kernels.with_variables("order_global", [VARIABLE_NAME])
        whole = VARIABLE_NAME, False, data.size, 0
        return self._copied("variable", program, data, "urEnqueueDeviceGlobalVariable", *whole)

"""Every kind of memory that a transfer can name, behind one interface."""

import numpy as np

from fixtures import supports
from fixtures.memory import USM_KINDS, poison
from urcts.runtime.data import as_bytes

PAGE = 4096
#: Ways to come by a buffer, other than the ordinary one.
BUFFER_KINDS = ["sub_buffer", "use_host_pointer", "alloc_host_pointer", "copy_host_pointer"]
POINTER_KINDS = ["plain", *USM_KINDS]


def padded(data, before, after):
    return np.concatenate([poison(before), as_bytes(data), poison(after)]) if before or after else data


def host_pages(memory, data, offset=0):
    """Host memory with `data` at `offset`, on pages of its own, because a driver may pin them."""
    return memory.host(padded(data, offset, -(offset + data.size) % PAGE), alignment=PAGE)


def create_buffer(memory, flags, size, host=None):
    properties = None if host is None else {"pHost": host}
    return memory.wrap(memory.ur.urMemBufferCreate(memory.context, flags, size, properties), size)


def sub_buffer_alignment(memory):
    """A multiple of the device's alignment, whose query is in bits."""
    return max(memory.ur.info(memory.device, "MEM_BASE_ADDR_ALIGN") // 8, 64)


def partition(memory, parent, origin, size, flags="READ_WRITE"):
    handle = memory.ur.urMemBufferPartition(parent, flags, "REGION", {"origin": origin, "size": size})
    return memory.wrap(handle, size)


class Operand:
    """Memory that starts as `data`. `argument` is what a call takes; a sub-buffer is judged by its parent."""

    def __init__(self, memory, kind, data):
        self.kind, self.data, self._margin = kind, data, 0
        if kind == "sub_buffer":
            self._margin = sub_buffer_alignment(memory)
            self._whole = memory.buffer(padded(data, self._margin, self._margin))
            self.argument = partition(memory, self._whole, self._margin, data.size)
        else:
            self.argument = self._whole = _allocate(memory, kind, data)

    def write(self, data):
        self._whole.write(data, self._margin)

    def expect(self, data, symptom):
        return self._whole.expect(padded(data, self._margin, self._margin), symptom)


def _allocate(memory, kind, data):
    if kind in USM_KINDS:
        return memory.usm(kind, data)
    match kind:
        case "plain":
            return memory.host(data)
        case "use_host_pointer":
            return create_buffer(memory, "READ_WRITE|USE_HOST_POINTER", data.size, host_pages(memory, data))
        case "copy_host_pointer":
            made = create_buffer(memory, "READ_WRITE|ALLOC_COPY_HOST_POINTER", data.size, memory.host(data))
            if supports("DEVICE_WAIT_SUPPORT_EXP"):  # a copy that lands late is the finding of test_create.py
                memory.ur.urDeviceWaitExp(memory.device)
            return made
    flags = {
        "buffer": "READ_WRITE",
        "alloc_host_pointer": "READ_WRITE|ALLOC_HOST_POINTER",
        "read_only": "READ_ONLY",
        "write_only": "WRITE_ONLY",
    }
    return memory.buffer(data, flags[kind])

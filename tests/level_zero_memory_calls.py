"""Calls of memory, right and wrong, for whichever Level Zero driver the library path gives.

`python -m tests.level_zero_memory_calls SCENARIO` prints the answers as JSON.
"""

import ctypes
import json
import mmap
import os
import struct
import sys
from ctypes import byref, c_size_t, c_uint32, c_uint64, c_void_p

PAGE = 64 << 10
NONE, READ_WRITE, READ_ONLY = range(3)
DMA_BUF = 2


def structure(stype, layout="", *members, more=None):
    data = struct.pack(f"IP{layout}", stype, ctypes.addressof(more) if more else 0, *members)
    made = ctypes.create_string_buffer(data, 256)
    made.more = more
    return made


def member(made, layout):
    return struct.unpack_from(f"IP{layout}", made)[-1]


class IpcHandle(ctypes.Structure):
    _fields_ = [("data", ctypes.c_char * 64)]


class Driver:
    def __init__(self):
        self.library = ctypes.CDLL("libze_loader.so.1")
        assert not self.call("zeInit", 1)
        self.driver = self.make("zeDriverGet", byref(c_uint32(1)))
        self.device = self.make("zeDeviceGet", self.driver, byref(c_uint32(1)))
        self.context = self.make("zeContextCreate", self.driver, structure(0xD))

    def call(self, function, *arguments):
        function = getattr(self.library, function) if isinstance(function, str) else function
        return function(*(c_uint64(each) if isinstance(each, int) else each for each in arguments))

    def make(self, function, *arguments):
        made = c_void_p()
        result = self.call(function, *arguments, byref(made))
        assert not result, f"{function} returned {result:#x}"
        return made.value

    def attempt(self, function, *arguments):
        """The result of a call that takes the context first and ends with an output."""
        return self.call(function, self.context, *arguments, ctypes.create_string_buffer(64))

    def allocate(self, size, more=None):
        return self.make("zeMemAllocDevice", self.context, structure(0x15, more=more), size, 0, self.device)

    def type_of(self, address):
        properties = structure(0x17)
        assert not self.call("zeMemGetAllocProperties", self.context, address, properties, None)
        return member(properties, "I")

    def extension(self, name):
        address = self.make("zeDriverGetExtensionFunctionAddress", self.driver, name.encode())
        return ctypes.CFUNCTYPE(c_uint32, c_uint64, c_uint64, c_uint64)(address)

    def physical(self, size):
        return self.make("zePhysicalMemCreate", self.context, self.device, structure(0x20, "IQ", 0, size))

    def mapped(self, access):
        start, physical = self.make("zeVirtualMemReserve", self.context, 0, PAGE), self.physical(PAGE)
        assert not self.call("zeVirtualMemMap", self.context, start, PAGE, physical, 0, access)
        return start, physical

    def copy(self, to, source, size):
        commands = self.make("zeCommandListCreateImmediate", self.context, self.device, structure(0xE))
        assert not self.call("zeCommandListAppendMemoryCopy", commands, to, source, size, 0, 0, 0)
        assert not self.call("zeCommandListHostSynchronize", commands, 2**64 - 1)


def allocations(ze):
    def allocating(size, more=None):
        return ze.attempt("zeMemAllocDevice", structure(0x15, more=more), size, 0, ze.device)

    first, second, base, size = ze.allocate(5000), ze.allocate(5000), c_void_p(), c_size_t()
    ze.call("zeMemGetAddressRange", ze.context, first + 100, byref(base), byref(size))
    return {
        "too large": allocating(1 << 50),
        "export as a texture": allocating(64, structure(0x18, "I", 1 << 4)),
        "import as a texture": allocating(64, structure(0x19, "Ii", 1 << 4, 0)),
        "type inside": ze.type_of(first + 100),
        "base": base.value - first,
        "free": ze.call("zeMemFree", ze.context, first),
        "type after the free": ze.type_of(first),
        "second free": ze.call("zeMemFree", ze.context, first),
        "residence after the free": ze.call("zeContextMakeMemoryResident", ze.context, ze.device, first, 8),
        "handle after the free": ze.attempt("zeMemGetIpcHandle", first),
        "close after the free": ze.call("zeMemCloseIpcHandle", ze.context, first),
        "free inside": ze.call("zeMemFree", ze.context, second + 100),
        "type after the free inside": ze.type_of(second),
    }


def imported_pointers(ze):
    memory = mmap.mmap(-1, 8 * PAGE)
    start = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + PAGE
    take, release = map(ze.extension, ["zexDriverImportExternalPointer", "zexDriverReleaseImportedPointer"])
    return {
        "size 0": take(ze.driver, start, 0),
        "import": take(ze.driver, start, PAGE),
        "type": ze.type_of(start),
        "a part again": take(ze.driver, start + 4096, 4096),
        "over its end": take(ze.driver, start + 4096, PAGE),
        "over its start": take(ze.driver, start - 4096, PAGE),
        "a neighbour": take(ze.driver, start + 2 * PAGE, PAGE),
        "over both": take(ze.driver, start, 3 * PAGE),
        "release inside": release(ze.driver, start + 100, 0),
        "second release": release(ze.driver, start, 0),
    }


def virtual_ranges(ze):
    def physical(size):
        return ze.attempt("zePhysicalMemCreate", ze.device, structure(0x20, "IQ", 0, size))

    def mapping(address, size):
        return ze.call("zeVirtualMemMap", ze.context, address, size, memory, 0, READ_WRITE)

    def access(address):
        answer, alike = c_uint32(), c_size_t()
        ze.call("zeVirtualMemGetAccessAttribute", ze.context, address, 2 * PAGE, byref(answer), byref(alike))
        return [answer.value, alike.value // PAGE]

    start, memory = ze.make("zeVirtualMemReserve", ze.context, 0, 4 * PAGE), ze.physical(2 * PAGE)
    return {
        "reserve a part of a page": ze.attempt("zeVirtualMemReserve", 0, 100),
        "create a part of a page": physical(4096),
        "create a part of a large page": physical((2 << 20) + PAGE),
        "map a part of a page": mapping(start, 4096),
        "map past the reservation": mapping(start + 3 * PAGE, 2 * PAGE),
        "map": mapping(start, PAGE),
        "map again": mapping(start, PAGE),
        "access": access(start),
        "type": ze.type_of(start),
        "unmap": ze.call("zeVirtualMemUnmap", ze.context, start, PAGE),
        "access after the unmap": access(start),
        "free a part": ze.call("zeVirtualMemFree", ze.context, start, PAGE),
        "free": ze.call("zeVirtualMemFree", ze.context, start, 4 * PAGE),
        "second free": ze.call("zeVirtualMemFree", ze.context, start, 4 * PAGE),
        "map after the free": mapping(start, PAGE),
    }


def descriptors(ze):
    """Bytes that were written before the first export reach the importer, and nothing stays open."""
    text, seen = ctypes.create_string_buffer(b"shared"), ctypes.create_string_buffer(7)
    original = ze.allocate(100, structure(0x18, "I", DMA_BUF))
    ze.copy(original, text, 7)
    before = len(os.listdir("/proc/self/fd"))
    answer, handle = structure(0x1A, "I", DMA_BUF), IpcHandle()
    ze.call("zeMemGetAllocProperties", ze.context, original, structure(0x17, more=answer), None)
    ze.call("zeMemGetIpcHandle", ze.context, original, byref(handle))
    imported = ze.allocate(100, structure(0x19, "Ii", DMA_BUF, os.dup(member(answer, "Ii"))))
    opened = ze.make("zeMemOpenIpcHandle", ze.context, ze.device, handle, 0)
    texts = []
    for address, giving_back in [
        (original, "zeMemFree"),
        (imported, "zeMemFree"),
        (opened, "zeMemCloseIpcHandle"),
    ]:
        seen.value = b""
        ze.copy(seen, address, 7)
        texts.append(seen.value.decode())
        assert not ze.call(giving_back, ze.context, address)
    return {"texts": texts, "left open": len(os.listdir("/proc/self/fd")) - before}


def host_reads_an_allocation(ze):
    address = ze.allocate(100)
    ze.copy(address, b"text", 4)
    ctypes.string_at(address, 4)


def host_writes_a_mapping(ze):
    ctypes.memset(ze.mapped(READ_WRITE)[0], 0, 4)


def command_writes_a_read_only_mapping(ze):
    ze.copy(ze.mapped(READ_ONLY)[0], b"text", 4)


def host_reads_null(ze):
    ze.allocate(100)
    ctypes.string_at(8, 4)


def mapped_memory_is_destroyed(ze):
    ze.call("zePhysicalMemDestroy", ze.context, ze.mapped(NONE)[1])


def mapping_is_freed_as_an_allocation(ze):
    ze.call("zeMemFree", ze.context, ze.mapped(NONE)[0])


def mapping_exceeds_its_memory(ze):
    start = ze.make("zeVirtualMemReserve", ze.context, 0, PAGE)
    ze.call("zeVirtualMemMap", ze.context, start, PAGE, ze.physical(PAGE), PAGE, NONE)


def ordinary_memory_is_exported(ze):
    properties = structure(0x17, more=structure(0x1A, "I", DMA_BUF))
    ze.call("zeMemGetAllocProperties", ze.context, ze.allocate(100), properties, None)


def allocation_is_closed(ze):
    ze.call("zeMemCloseIpcHandle", ze.context, ze.allocate(100))


def allocation_is_registered(ze):
    ze.attempt(
        "zeMemAllocHost", structure(0x16, more=structure(0x20037, "PQ", ze.allocate(PAGE), PAGE)), PAGE, 0
    )


def part_of_a_page_is_registered(ze):
    ze.attempt("zeMemAllocHost", structure(0x16, more=structure(0x20037, "PQ", 4096, 100)), 100, 0)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](Driver())))

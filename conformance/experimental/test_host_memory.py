"""Ordinary host memory that is imported into USM, or registered with it."""

import mmap
import os

import numpy as np
import pytest

from conformance.support.host import file_in_memory
from fixtures import check, checks, needs, pattern, raises, validation

REGISTER, UNREGISTER = "urUSMHostAllocRegisterExp", "urUSMHostAllocUnregisterExp"
SIZE = 3 * mmap.PAGESIZE


def pages(memory, contents):
    return memory.host(contents, alignment=mmap.PAGESIZE)


@checks("urUSMImportExp", says=["Import memory into USM", "pMem: [in]", "size: [in]"])
@checks("urUSMReleaseExp", says=["Release memory from USM", "pMem: [in]"])
def test_imported_memory_keeps_its_bytes_and_takes_part_in_copies(ur, context, queue, memory):
    host = pages(memory, pattern(SIZE))
    for seed in (1, 2):  # what was released can be imported again
        on_device, source = memory.usm("device", SIZE), memory.usm("device", pattern(SIZE, seed + 1))

        ur.urUSMImportExp(context, host, SIZE)
        ur.urEnqueueUSMMemcpy(queue, False, on_device, host, SIZE)
        ur.urEnqueueUSMMemcpy(queue, False, host, source, SIZE)
        ur.urQueueFinish(queue)
        ur.urUSMReleaseExp(context, host)

        on_device.expect(pattern(SIZE, seed), "a copy from imported memory has wrong bytes")
        host.expect(pattern(SIZE, seed + 1), "released memory does not hold what was copied to it")


@checks(REGISTER, says=["Maps a host memory range", "pHostMem: [in]", "size: [in]", "pProperties: [in]"])
@checks(UNREGISTER, says="pHostMem: [in]")
@checks(REGISTER, prose="EXP-USM-HOST-ALLOC-REGISTER, Motivation: the device accesses it as USM host memory")
@pytest.mark.parametrize("properties", [None, {"flags": "READ_ONLY"}], ids=["plain", "read_only"])
def test_kernel_uses_registered_memory(ur, context, queue, memory, kernels, properties):
    needs("USM_HOST_ALLOC_REGISTER_SUPPORT_EXP")
    source, target = pages(memory, pattern(SIZE)), pages(memory, SIZE)
    for seed in (1, 2):  # what was unregistered can be registered again
        ur.call(REGISTER, context, source, SIZE, properties)
        ur.call(REGISTER, context, target, SIZE)
        source.write(pattern(SIZE, seed))
        kind = ur.query("urUSMGetMemAllocInfo", "TYPE", context, target)

        ur.launch(queue, kernels("basic.copy"), SIZE // np.uint32().nbytes, [target, source])
        ur.urQueueFinish(queue)
        for each in (source, target):
            ur.call(UNREGISTER, context, each)

        check.should.equal(kind, "HOST", "registered memory is not reported as host USM")
        target.expect(pattern(SIZE, seed))


@checks(REGISTER, prose="EXP-USM-HOST-ALLOC-REGISTER, Motivation: a memory-mapped file can be registered")
@checks(UNREGISTER, says="Unregister a previously registered host memory range")
def test_commands_write_to_a_registered_file(ur, context, queue, memory):
    needs("USM_HOST_ALLOC_REGISTER_SUPPORT_EXP")
    file = file_in_memory(ur)
    os.write(file, pattern(SIZE).tobytes())
    mapping = np.frombuffer(mmap.mmap(file, SIZE), np.uint8)
    start, on_device = mapping.ctypes.data, memory.usm("device", SIZE)
    ur.recorder.opaque("it maps a file")

    ur.call(REGISTER, context, start, SIZE)
    ur.urEnqueueUSMMemcpy(queue, False, on_device, start, SIZE)
    ur.urEnqueueUSMFill(queue, start + 4000, 4, b"fill", 200)
    ur.urQueueFinish(queue)
    ur.call(UNREGISTER, context, start)

    on_device.expect(pattern(SIZE), "a copy from registered memory has wrong bytes")
    expected = pattern(SIZE).tobytes()
    expected = expected[:4000] + b"fill" * 50 + expected[4200:]
    os.lseek(file, 0, os.SEEK_SET)
    check(os.read(file, SIZE) == expected, "the file does not hold what was written to its mapping")
    kind = ur.query("urUSMGetMemAllocInfo", "TYPE", context, start)
    check.equal(kind, "UNKNOWN", "unregistered memory is still reported as USM")


@validation
@checks(UNREGISTER, returns="INVALID_VALUE")
def test_memory_that_is_not_registered_cannot_be_unregistered(ur, context, memory):
    needs("USM_HOST_ALLOC_REGISTER_SUPPORT_EXP")
    with raises("INVALID_VALUE"):
        ur.call(UNREGISTER, context, pages(memory, SIZE))

"""Offsets and sizes past 4 GiB. Only a few pages are touched, and no shared USM is used."""

import pytest

from fixtures import UrError, check, checks, needs, pattern, skip, unsupported, variation

FAR = 1 << 32
SIZE = FAR + (64 << 10)
#: An offset that is cut to 32 bits lands here.
NEAR, PIECE = 4096, 256
NO_ROOM = ("OUT_OF_HOST_MEMORY", "OUT_OF_DEVICE_MEMORY", "OUT_OF_RESOURCES")


@pytest.fixture
def allocated(ur, device, memory):
    def allocate(function, *arguments, **more):
        if ur.info(device, "MAX_MEM_ALLOC_SIZE") < SIZE:
            unsupported("MAX_MEM_ALLOC_SIZE", "the device allocates no more than 4 GiB at once")
        if memory.free_bytes() < SIZE or ur.info(device, "GLOBAL_MEM_SIZE") < 4 * SIZE:
            skip("needs a device with over 16 GiB, so that other workers keep enough")
        try:
            return ur.call(function, memory.context, *arguments, size=SIZE, **more)
        except UrError as error:
            if error.code in NO_ROOM:
                skip("needs an allocation of over 4 GiB, for which there is no room now")
            raise

    return allocate


def expect_apart(memory, write, read, changes):
    """Each change takes an offset and gives the bytes that it leaves there."""
    write(NEAR, memory.host(pattern(PIECE, 9)))
    for label, change in changes.items():
        with variation(label):
            expected, far, near = change(FAR + NEAR), memory.host(PIECE), memory.host(PIECE)
            read(FAR + NEAR, far)
            read(NEAR, near)
            far.expect(expected, "the bytes past 4 GiB are wrong")
            near.expect(pattern(PIECE, 9), "bytes 4 GiB lower have changed")


@checks("urMemBufferCreate", "urEnqueueMemBufferWrite", "urEnqueueMemBufferRead")
@checks("urEnqueueMemBufferFill", "urEnqueueMemBufferCopy")
def test_buffer(ur, queue, memory, allocated):
    buffer, small = allocated("urMemBufferCreate", "READ_WRITE"), memory.buffer(pattern(PIECE, 2))
    check(ur.info(buffer, "SIZE") >= SIZE, "the size is cut to 32 bits")

    def write(offset, source):
        ur.urEnqueueMemBufferWrite(queue, buffer, True, offset, PIECE, source)

    def read(offset, target):
        ur.urEnqueueMemBufferRead(queue, buffer, True, offset, PIECE, target)

    def written(offset):
        write(offset, memory.host(pattern(PIECE)))
        return pattern(PIECE)

    def filled(offset):
        ur.urEnqueueMemBufferFill(queue, buffer, b"fill", 4, offset, PIECE)
        return b"fill" * (PIECE // 4)

    def copied(offset):
        ur.urEnqueueMemBufferCopy(queue, small, buffer, 0, offset, PIECE)
        return pattern(PIECE, 2)

    expect_apart(memory, write, read, {"write": written, "fill": filled, "copy": copied})
    ur.urEnqueueMemBufferCopy(queue, buffer, small, FAR + NEAR + 4, 0, PIECE - 4)
    ur.urQueueFinish(queue)
    small.expect(bytes(pattern(PIECE, 2)[4:]) + bytes(pattern(PIECE, 2)[-4:]), "a copy read another place")


@checks("urUSMDeviceAlloc", "urEnqueueUSMMemcpy", "urEnqueueUSMFill", "urUSMGetMemAllocInfo")
def test_device_memory(ur, context, device, queue, memory, allocated):
    needs("USM_DEVICE_SUPPORT")
    base = int(allocated("urUSMDeviceAlloc", device))
    check(ur.query("urUSMGetMemAllocInfo", "SIZE", context, base) >= SIZE, "the size is cut to 32 bits")

    def write(offset, source):
        ur.urEnqueueUSMMemcpy(queue, True, base + offset, source, PIECE)

    def read(offset, target):
        ur.urEnqueueUSMMemcpy(queue, True, target, base + offset, PIECE)

    def written(offset):
        write(offset, memory.host(pattern(PIECE)))
        return pattern(PIECE)

    def filled(offset):
        ur.urEnqueueUSMFill(queue, base + offset, 4, b"fill", PIECE)
        return b"fill" * (PIECE // 4)

    expect_apart(memory, write, read, {"copy": written, "fill": filled})

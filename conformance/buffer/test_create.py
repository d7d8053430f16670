"""urMemBufferCreate: sizes, host pointers and access flags."""

import numpy as np
import pytest

from conformance.support.operands import BUFFER_KINDS, create_buffer, host_pages, padded
from conformance.support.usm import filled
from fixtures import LAUNCH, check, checks, pattern, raises, struct, variation

SIZE = 4 * 1031
ACCESS = ["READ_WRITE", "READ_ONLY", "WRITE_ONLY"]


def accessed(buffer, access):
    """A kernel argument that says how the kernel uses the buffer."""
    return {"type": "MEM_OBJ", "size": 8, "value": {"memObjTuple": {"hMem": buffer, "flags": access}}}


@checks("urMemBufferCreate", says="size in bytes of the memory object")
@pytest.mark.parametrize("flags", [0, *ACCESS, "ALLOC_HOST_POINTER"], ids=str)
def test_buffers_have_their_size_and_share_no_bytes(ur, memory, flags):
    sizes = [1, 1, 3, 64, 64, 255, 4096, 4097, 65537]
    buffers = [create_buffer(memory, flags, size) for size in sizes]
    for seed, buffer in enumerate(buffers):
        buffer.write(pattern(buffer.size, seed))

    for seed, buffer in enumerate(buffers):
        with variation(f"{buffer.size} bytes"):
            check.equal(
                ur.info(buffer, "SIZE"), buffer.size, "the buffer has another size than was asked for"
            )
            buffer.expect(pattern(buffer.size, seed), "a buffer lost its bytes when others were written")


@checks("urMemBufferCreate", enumerator="UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER")
@pytest.mark.parametrize("more", [*ACCESS, "ALLOC_HOST_POINTER", "ALLOC_COPY_HOST_POINTER"])
def test_copied_host_memory_is_a_snapshot(ur, queue, memory, more):
    for size in (1, SIZE + 1, (1 << 20) + 3):
        with variation(f"{size} bytes"):
            host = memory.host(padded(pattern(size), 3, 0))
            buffer = create_buffer(memory, f"ALLOC_COPY_HOST_POINTER|{more}", size, host + 3)
            host.write(pattern(size, 2), 3)
            buffer.expect(pattern(size), "the buffer does not hold what the host memory held at its creation")

            buffer.write(pattern(size, 3))
            mapped = ur.urEnqueueMemBufferMap(queue, buffer, True, "READ", 0, size)
            ur.urEnqueueMemUnmap(queue, buffer, mapped)
            ur.urQueueFinish(queue)
            ur.urMemRelease(buffer)
            host.expect(
                padded(pattern(size, 2), 3, 0), "the buffer wrote to the memory that it was copied from"
            )


@checks("urMemBufferCreate", "urEnqueueMemBufferMap", enumerator="UR_MEM_FLAG_USE_HOST_POINTER")
@pytest.mark.parametrize("access", ACCESS)
@pytest.mark.parametrize("offset", [0, 4], ids=["aligned", "unaligned"])
def test_used_host_memory_is_the_storage(ur, queue, memory, access, offset):
    """A device may cache it, so the host memory is looked at only while it is mapped."""
    host = host_pages(memory, pattern(SIZE), offset)
    buffer = create_buffer(memory, f"USE_HOST_POINTER|{access}", SIZE, host + offset)
    buffer.expect(pattern(SIZE), "the buffer does not start with the host memory's bytes")

    buffer.write(pattern(SIZE, 2))
    mapped = ur.urEnqueueMemBufferMap(queue, buffer, True, "READ", 0, SIZE)
    whole = padded(pattern(SIZE, 2), offset, host.size - offset - SIZE)
    host.expect(whole, "the host memory does not hold the mapped buffer's bytes")
    check.should(mapped == host + offset, "the mapping is not the host memory")
    ur.urEnqueueMemUnmap(queue, buffer, mapped)

    part = ur.urEnqueueMemBufferMap(queue, buffer, True, "READ", 129, 7)
    if mapped == host + offset:
        check.equal(part - mapped, 129, "a mapping is misplaced in the host memory")
    ur.urEnqueueMemUnmap(queue, buffer, part)


@checks("urMemBufferCreate", enumerator="UR_MEM_FLAG_USE_HOST_POINTER")
def test_used_host_memory_may_be_host_usm(ur, queue, memory, kernels):
    """A driver has pinned such memory already, and it must stay usable when the buffer is gone."""
    host = filled(memory, "host", SIZE)
    buffer = create_buffer(memory, "READ_WRITE|USE_HOST_POINTER", SIZE, host.address)
    buffer.expect(pattern(SIZE), "the buffer does not start with the host memory's bytes")

    ur.launch(queue, kernels("basic.iota"), SIZE // 4, [buffer, np.uint32(5)])
    mapped = ur.urEnqueueMemBufferMap(queue, buffer, True, "READ", 0, SIZE)

    result = np.arange(5, 5 + SIZE // 4, dtype=np.uint32)
    memory.view(mapped, SIZE).expect(result, "the mapping does not hold the buffer's bytes")
    ur.urEnqueueMemUnmap(queue, buffer, mapped)
    ur.urQueueFinish(queue)
    ur.urMemRelease(buffer)
    host.expect(result, "the host memory does not hold the mapped buffer's bytes")


@checks("urMemBufferCreate", LAUNCH, says="allocation and usage information flags")
@pytest.mark.parametrize("kind", ["buffer", *BUFFER_KINDS])
def test_kernel_reads_and_writes_the_buffer(ur, queue, kernels, objects, kind):
    operand = objects.operand(kind, pattern(SIZE))
    ur.launch(queue, kernels("basic.scale_add"), SIZE // 4, [operand.argument, np.uint32(3), np.uint32(7)])
    ur.urQueueFinish(queue)
    operand.expect(
        pattern(SIZE).view(np.uint32) * np.uint32(3) + np.uint32(7), "the kernel's result is wrong"
    )


@checks("urMemBufferCreate", enumerator="UR_MEM_FLAG_READ_ONLY")
@checks("urMemBufferCreate", enumerator="UR_MEM_FLAG_WRITE_ONLY")
def test_kernel_copies_from_read_only_to_write_only(ur, queue, memory, kernels):
    source, target = memory.buffer(pattern(SIZE), "READ_ONLY"), memory.buffer(SIZE, "WRITE_ONLY")
    arguments = [accessed(target, "WRITE_ONLY"), accessed(source, "READ_ONLY")]
    ur.launch(queue, kernels("basic.copy"), SIZE // 4, arguments)
    ur.urQueueFinish(queue)
    target.expect(pattern(SIZE), "the kernel's result is wrong")
    source.expect(pattern(SIZE), "a read-only buffer changed")


@checks("urMemBufferCreate", says=["ur_buffer_channel_properties_t", "ur_buffer_alloc_location_properties_t"])
def test_placement_properties_keep_the_contents(ur, context, memory):
    """A device with no channels or partitions may refuse them."""
    placements = {
        "none": None,
        "channel": struct("ur_buffer_channel_properties_t", channel=0),
        "location": struct("ur_buffer_alloc_location_properties_t", location=0),
    }
    for label, placement in placements.items():
        with variation(label):
            properties = {"pNext": placement, "pHost": memory.host(pattern(SIZE))}
            created = ur.poisoned("ur_mem_handle_t")
            code = ur.result(
                "urMemBufferCreate", context, "ALLOC_COPY_HOST_POINTER", SIZE, properties, created
            )
            if code == "SUCCESS":
                memory.wrap(created.value, SIZE).expect(pattern(SIZE), "the host memory was not copied")
            else:
                check(placement, "a buffer with no placement was refused", code)


@checks("urMemBufferCreate")
def test_impossible_size_leaves_no_buffer_and_a_working_context(ur, context, memory):
    """An adapter that allocates at first use may accept it. Its low 32 bits are a size that would fit."""
    size = (1 << 50) + 64
    earlier = memory.buffer(pattern(SIZE))
    created = ur.poisoned("ur_mem_handle_t")

    refusals = ["INVALID_BUFFER_SIZE", "OUT_OF_RESOURCES", "OUT_OF_HOST_MEMORY", "OUT_OF_DEVICE_MEMORY"]
    with raises("SUCCESS", *refusals) as raised:
        ur.urMemBufferCreate(context, "READ_WRITE", size, None, created)

    if raised.code != "SUCCESS":
        check(not created.written or not created.value, "a failed creation left a handle")
    elif check(created.written and created.value, "a successful creation left no handle"):
        with raises("SUCCESS", *refusals):  # a query may be the first use
            reported = ur.info(created.value, "SIZE")
            check.equal(reported, size, "the buffer has another size than was asked for")
    earlier.expect(pattern(SIZE), "an earlier buffer lost its bytes")
    memory.buffer(pattern(SIZE, 2)).expect(pattern(SIZE, 2), "a later buffer does not work")

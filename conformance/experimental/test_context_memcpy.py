"""urUSMContextMemcpyExp copies with no queue, and has finished when it returns."""

import itertools

import pytest

from conformance.support.threads import elsewhere
from conformance.support.unclear import unchecked_argument
from conformance.support.usm import allocate
from fixtures import checks, goes_without, needs, pattern, raises, skip, validation, variation
from fixtures.memory import USM_KINDS, poison

COPY = "urUSMContextMemcpyExp"


@checks(COPY, says=["synchronous, blocking memcpy", "pDst: [in]", "pSrc: [in]", "size: [in]"])
@pytest.mark.parametrize(("source_kind", "target_kind"), list(itertools.product(USM_KINDS, repeat=2)))
def test_bytes_are_there_on_return(ur, context, memory, source_kind, target_kind):
    needs("USM_CONTEXT_MEMCPY_SUPPORT_EXP")
    for size, start, to in [(1, 0, 0), (1001, 3, 10), ((2 << 20) + 1, 64, 1)]:
        with variation(f"{size} bytes"):
            data, expected = pattern(size + 64), poison(size + 64)
            source, target = memory.usm(source_kind, data), memory.usm(target_kind, data.size)
            expected[to : to + size] = data[start : start + size]

            ur.call(COPY, context, target + to, source + start, size)

            if target_kind == "host":
                memory.view(target, target.size).expect(expected, "the call returned before the copy ended")
            target.expect(expected)
            source.expect(data, "the source changed")


@checks(COPY, prose="INTRO, Multithreading and Concurrency: a handle may be passed between threads")
@pytest.mark.parametrize("source_kind", ["host", "device"])
def test_new_thread_copies(ur, context, memory, source_kind):
    """It has made no call before, so no device is current on it."""
    needs("USM_CONTEXT_MEMCPY_SUPPORT_EXP")
    source, target = memory.usm(source_kind, pattern(1001)), memory.usm("device", 1001)

    elsewhere(ur.call, COPY, context, target, source, source.size)

    target.expect(pattern(1001))


@validation
@checks(COPY, returns="INVALID_SIZE", says="is higher than")
@pytest.mark.parametrize("short", ["pSrc", "pDst"])
@unchecked_argument("* returned INVALID_VALUE, expected INVALID_SIZE")
def test_size_past_the_allocation(ur, context, memory, short):
    """A copy that is wrongly let through ends in the allocator's padding."""
    needs("USM_CONTEXT_MEMCPY_SUPPORT_EXP")
    size = 240
    sides = {side: allocate(memory, "device", size if side == short else 4096) for side in ("pSrc", "pDst")}
    if ur.query("urUSMGetMemAllocInfo", "SIZE", context, sides[short]) != size:
        goes_without("an allocation is larger than was asked for")
        skip("the adapter rounds the allocation up, so a copy past its end would not be harmless")

    ur.call(COPY, context, size=size, **sides)
    with raises("INVALID_SIZE"):
        ur.call(COPY, context, size=size + 1, **sides)


@checks(COPY, says="synchronous, blocking memcpy")
def test_end_of_a_large_copy_is_there_on_return(ur, context, queue, memory):
    """A driver may return from a copy within the device while that runs. The tail is read at once."""
    needs("USM_CONTEXT_MEMCPY_SUPPORT_EXP", "USM_HOST_SUPPORT")
    size, tail = min(256 << 20, memory.free_bytes() // 64), 4096
    source, target = (int(allocate(memory, "device", size)) for _ in range(2))
    seen = memory.view(allocate(memory, "host", tail), tail)
    read = ur.prepare("urEnqueueUSMMemcpy", queue, True, seen, target + size - tail, tail)
    copy = ur.prepare(COPY, context, target, source, size)

    for byte in (b"a", b"b", b"c"):
        ur.urEnqueueUSMFill(queue, source, 1, byte, size)
        ur.urQueueFinish(queue)
        copy()
        read()
        seen.expect(byte * tail, "the call returned before the copy ended")

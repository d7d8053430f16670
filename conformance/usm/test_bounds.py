"""Sizes beyond a USM allocation. An adapter may round one up, so its size is what the adapter reports."""

import pytest

from conformance.buffer.transfers import command_buffer
from conformance.usm.allocating import allocate
from fixtures import check, checks, raises, validation

pytestmark = validation

ASKED = 4096
BYTE = {"pPattern": b"\x01", "patternSize": 1}
BLOCKING = {"blocking": True}


def copy_from(short, roomy, size):
    return {"pSrc": short, "pDst": roomy, "size": size}


def copy_to(short, roomy, size):
    return {"pSrc": roomy, "pDst": short, "size": size}


def rows_from(short, roomy, size):
    return {"pSrc": short, "pDst": roomy, "srcPitch": size, "dstPitch": 1, "width": 1, "height": 1}


def rows_to(short, roomy, size):
    return {"pSrc": roomy, "pDst": short, "srcPitch": 1, "dstPitch": size, "width": 1, "height": 1}


def rows(short, _, size):
    return {"pMem": short, "pitch": size, "width": 1, "height": 1}


def enqueued(short, _, size):
    return {"pMem": short, "size": size}


def appended(short, _, size):
    return {"pMemory": short, "size": size}


CONDITIONS = [
    ("urEnqueueUSMMemcpy", copy_from, BLOCKING, "is higher than"),
    ("urEnqueueUSMMemcpy", copy_to, BLOCKING, "is higher than"),
    ("urEnqueueUSMMemcpy2D", rows_from, BLOCKING, "srcPitch * height is higher"),
    ("urEnqueueUSMMemcpy2D", rows_to, BLOCKING, "dstPitch * height is higher"),
    ("urEnqueueUSMFill", enqueued, BYTE, "is higher than"),
    ("urEnqueueUSMFill2D", rows, BYTE, "is higher than"),
    ("urEnqueueUSMPrefetch", enqueued, {"flags": 1}, "is higher than"),
    ("urEnqueueUSMAdvise", enqueued, {"advice": "DEFAULT"}, "is higher than"),
    ("urCommandBufferAppendUSMMemcpyExp", copy_from, {}, "is higher than"),
    ("urCommandBufferAppendUSMMemcpyExp", copy_to, {}, "is higher than"),
    ("urCommandBufferAppendUSMFillExp", appended, BYTE, "is higher than"),
    ("urCommandBufferAppendUSMPrefetchExp", appended, {"flags": 1}, "is higher than"),
    ("urCommandBufferAppendUSMAdviseExp", appended, {"advice": "DEFAULT"}, "is higher than"),
]


@pytest.mark.parametrize(
    ("function", "arguments", "rest"),
    [
        pytest.param(
            function,
            arguments,
            rest,
            id=f"{function}-{arguments.__name__}",
            marks=checks(function, returns="INVALID_SIZE", says=says),
        )
        for function, arguments, rest, says in CONDITIONS
    ],
)
def test_size_past_the_allocation(ur, context, queue, memory, function, arguments, rest):
    """An append that is let through is never submitted."""

    def size_of(pointer):
        return ur.query("urUSMGetMemAllocInfo", "SIZE", context, pointer)

    short = allocate(memory, "device", ASKED)
    limit = size_of(short)
    if not check(ASKED <= limit < 1 << 30, "the allocation's size is absurd", limit):
        return
    roomy = allocate(memory, "device", limit + ASKED)
    first = command_buffer(memory) if "Append" in function else queue

    with raises("INVALID_SIZE"):
        ur.call(function, first, **arguments(short, roomy, limit + 1), **rest)
    ur.call(function, first, **arguments(short, roomy, ASKED), **rest)

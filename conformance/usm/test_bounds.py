"""Appends that exceed a USM allocation. conformance/arguments has the commands with a bounds tag."""

import pytest

from conformance.support.unclear import unchecked_argument
from conformance.support.usm import allocate
from fixtures import check, checks, raises, validation

ASKED = 4096


def copy_from(short, roomy):
    return {"pSrc": short, "pDst": roomy}


def copy_to(short, roomy):
    return {"pSrc": roomy, "pDst": short}


def appended(short, _):
    return {"pMemory": short}


def too_long(function, pointers, **rest):
    marks = checks(function, returns="INVALID_SIZE", says="is higher than")
    return pytest.param(function, pointers, rest, id=f"{function}-{pointers.__name__}", marks=marks)


@pytest.mark.parametrize(
    ("function", "pointers", "rest"),
    [
        too_long("urCommandBufferAppendUSMMemcpyExp", copy_from),
        too_long("urCommandBufferAppendUSMMemcpyExp", copy_to),
        too_long("urCommandBufferAppendUSMFillExp", appended, pPattern=b"\x01", patternSize=1),
        too_long("urCommandBufferAppendUSMPrefetchExp", appended, flags=1),
        too_long("urCommandBufferAppendUSMAdviseExp", appended, advice="DEFAULT"),
    ],
)
@validation
@unchecked_argument(
    "* returned SUCCESS, expected INVALID_SIZE", "* returned INVALID_*, expected INVALID_SIZE"
)
def test_size_past_the_allocation(ur, context, memory, objects, function, pointers, rest):
    """An adapter may round an allocation up, so it is asked for the size. Nothing is submitted."""
    short = allocate(memory, "device", ASKED)
    limit = ur.query("urUSMGetMemAllocInfo", "SIZE", context, short)
    if not check(ASKED <= limit < 1 << 30, "the allocation's size is absurd", limit):
        return
    arguments = pointers(short, allocate(memory, "device", limit + ASKED)) | rest
    commands = objects.command_buffer()

    with raises("INVALID_SIZE"):
        ur.call(function, commands, size=limit + 1, **arguments)
    ur.call(function, commands, size=ASKED, **arguments)

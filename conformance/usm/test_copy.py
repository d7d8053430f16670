"""Copies and fills on each kind of USM, enqueued and appended to a command buffer."""

import itertools

import pytest

from conformance.support import shapes
from conformance.support.commands import both_routes
from conformance.support.geometry import fill, line
from conformance.support.operands import POINTER_KINDS
from conformance.support.transfers import sweep
from fixtures import checks, slow, unclear
from fixtures.memory import USM_KINDS


@both_routes("usm_copy")
@pytest.mark.parametrize(("source", "into"), list(itertools.product(POINTER_KINDS, repeat=2)))
@unclear(
    "The spec does not say whether both ends of an appended copy may be ordinary host memory.",
    "* returned INVALID_OPERATION, expected SUCCESS*",
    cases="plain-plain-urCommandBuffer*",
)
def test_copy_between_each_pair_of_kinds(objects, command, appended, source, into):
    sweep(objects, command, appended, shapes.LINES, source=source, target=into)


@both_routes("usm_copy")
@pytest.mark.parametrize("kind", USM_KINDS)
def test_copy_within_one_allocation(objects, command, appended, kind):
    """The two ranges touch, and do not overlap."""
    both = {"forwards": line(301, 7, 308, total=700), "backwards": line(301, 308, 7, total=700)}
    sweep(objects, command, appended, both, target=kind, in_place=True)


@slow
@both_routes("usm_copy")
def test_many_megabytes(objects, command, appended):
    sweep(objects, command, appended, shapes.LARGE_LINES)


@both_routes("usm_fill")
@pytest.mark.parametrize("kind", ["host", "shared"])
def test_fill_of_memory_that_the_host_can_reach(objects, command, appended, kind):
    """conformance/buffer/test_fill.py has the fills of device memory."""
    sweep(objects, command, appended, shapes.fills([1, 2, 4, 8, 64]), target=kind)


@checks("urEnqueueUSMFill", says="pointer to USM memory object")
@pytest.mark.parametrize("offset", [1, 4])
@unclear(
    "The spec does not say whether a fill's address must be aligned.",
    "urEnqueueUSMFill returned INVALID_VALUE, *",
)
def test_fill_starts_at_any_address(objects, offset):
    """A buffer's offset must be a multiple of the pattern's size. Nothing asks that of a pointer."""
    unaligned = {f"{size} bytes": fill(size, 9, offset) for size in (1, 2, 4, 8, 16, 128)}
    sweep(objects, "usm_fill", False, unaligned)

"""Copies and fills on each kind of USM, enqueued and appended to a command buffer."""

import itertools

import pytest

from conformance.buffer import shapes
from conformance.buffer.commands import USM_COPY, USM_FILL, cases
from conformance.buffer.operands import POINTER_KINDS
from conformance.buffer.transfers import sweep
from fixtures import checks, slow
from fixtures.memory import USM_KINDS


@cases(USM_COPY)
@pytest.mark.parametrize(("source", "into"), list(itertools.product(POINTER_KINDS, repeat=2)))
def test_copy_between_each_pair_of_kinds(queue, memory, command, appended, source, into):
    sweep(memory, queue, command, appended, shapes.LINES, source=source, target=into)


@cases(USM_COPY)
@pytest.mark.parametrize("kind", USM_KINDS)
def test_copy_within_one_allocation(queue, memory, command, appended, kind):
    """The two ranges touch, and do not overlap."""
    both = {"forwards": shapes.line(301, 7, 308, total=700), "backwards": shapes.line(301, 308, 7, total=700)}
    sweep(memory, queue, command, appended, both, target=kind, in_place=True)


@slow
@cases(USM_COPY)
def test_many_megabytes(queue, memory, command, appended):
    sweep(memory, queue, command, appended, shapes.LARGE_LINES)


@cases(USM_FILL)
@pytest.mark.parametrize("kind", ["host", "shared"])
def test_fill_of_memory_that_the_host_can_reach(queue, memory, command, appended, kind):
    """conformance/buffer/test_fill.py has the fills of device memory."""
    sweep(memory, queue, command, appended, shapes.fills([1, 2, 4, 8, 64]), target=kind)


@checks("urEnqueueUSMFill", says="pointer to USM memory object")
@pytest.mark.parametrize("offset", [1, 4])
def test_fill_starts_at_any_address(queue, memory, offset):
    """A buffer's offset must be a multiple of the pattern's size. Nothing asks that of a pointer."""
    unaligned = {f"{size} bytes": shapes.fill(size, 9, offset) for size in (1, 2, 4, 8, 16, 128)}
    sweep(memory, queue, USM_FILL, False, unaligned)

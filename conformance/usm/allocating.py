"""Bare USM allocations, for tests of where they lie."""

import itertools

import pytest

from fixtures import check, checks, needs, pattern
from fixtures.memory import USM_KINDS


def every_kind(kinds=USM_KINDS, **claim):
    """Parametrizes `kind`; each case checks its allocating function."""
    return pytest.mark.parametrize(
        "kind", [pytest.param(kind, marks=checks(USM_KINDS[kind][0], **claim)) for kind in kinds]
    )


def allocate(memory, kind, size, **arguments):
    """What the allocating function returns, with no guards and no contents."""
    function, query = USM_KINDS[kind]
    needs(query)
    placement = {} if kind == "host" else {"hDevice": memory.device}
    return memory.ur.call(function, hContext=memory.context, **placement, size=size, **arguments)


def filled(memory, kind, size, seed=1, **arguments):
    """An allocation of exactly this size that holds `pattern(size, seed)`."""
    return memory.usm(kind, pattern(size, seed), guard=0, **arguments)


def check_disjoint(allocations):
    ordered = sorted(allocations, key=lambda allocation: allocation.address)
    apart = all(low.address + low.size <= high.address for low, high in itertools.pairwise(ordered))
    check(apart, "two live allocations overlap")

"""Bare USM allocations, and bytes at addresses that `memory` did not make."""

import itertools
import mmap
from collections.abc import Iterable
from typing import Any

import pytest

from fixtures import Bytes, check, checks, needs, pattern
from fixtures.memory import USM_KINDS, Memory, Usm, View


def every_kind(kinds: Iterable[str] = USM_KINDS, **claim: Any) -> pytest.MarkDecorator:
    """Parametrizes `kind`; each case checks its allocating function."""
    return pytest.mark.parametrize(
        "kind", [pytest.param(kind, marks=checks(USM_KINDS[kind][0], **claim)) for kind in kinds]
    )


def allocation_arguments(memory: Memory, kind: str, size: int, **more: Any) -> dict[str, Any]:
    needs(USM_KINDS[kind][1])
    placement = {} if kind == "host" else {"hDevice": memory.device}
    return {"hContext": memory.context, **placement, "size": size, **more}


def allocate(memory: Memory, kind: str, size: int, **more: Any) -> Any:
    """What the allocating function returns, with no guards and no contents."""
    return memory.ur.call(USM_KINDS[kind][0], **allocation_arguments(memory, kind, size, **more))


def filled(memory: Memory, kind: str, size: int, seed: int = 1, **more: Any) -> Usm:
    """An allocation of exactly this size that holds `pattern(size, seed)`."""
    return memory.usm(kind, pattern(size, seed), guard=0, **more)


def check_disjoint(allocations: Iterable[Usm]) -> None:
    ordered = sorted(allocations, key=lambda allocation: allocation.address)
    apart = all(low.address + low.size <= high.address for low, high in itertools.pairwise(ordered))
    check(apart, "two live allocations overlap")


def pages(allocations: Iterable[Usm | View]) -> set[int]:
    """The numbers of the host's pages that they touch."""
    spans = [(each.address, each.address + each.size - 1) for each in allocations]
    return {page for low, high in spans for page in range(low // mmap.PAGESIZE, high // mmap.PAGESIZE + 1)}


def store(memory: Memory, address: int, data: Bytes) -> None:
    memory.ur.urEnqueueUSMMemcpy(memory.queue, False, address, memory.host(data), data.nbytes)
    memory.ur.urQueueFinish(memory.queue)


def expect_at(memory: Memory, address: int, data: Bytes, symptom: str) -> bool:
    host = memory.host(data.nbytes)
    memory.ur.urEnqueueUSMMemcpy(memory.queue, False, host, address, host.size)
    memory.ur.urQueueFinish(memory.queue)
    return host.expect(data, symptom)

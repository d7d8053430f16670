"""Results seen as the columns of the matrix: one device each, with its runtime and cases."""

import zlib
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field

from msgspec.structs import replace

from urcts.results.model import Case, Device, Results, Runtime

#: Ends the slug of a column that only holds a failure of discovery.
UNDISCOVERED = "-undiscovered"
#: The adapter and backend of such a column, if the failure cannot be charged to one backend.
LOADER = "loader"


@dataclass(eq=False)
class Column:
    device: Device
    runtime: Runtime | None
    cases: dict[str, Case] = field(default_factory=dict)
    #: False for the place of failures that belong to no device, such as a crash in discovery.
    discovered: bool = True


def columns(results: Results) -> list[Column]:
    runtimes = {runtime.id: runtime for runtime in results.runtimes}
    only_runtime = results.runtimes[0] if len(runtimes) == 1 else None
    found = {
        device.slug: Column(
            device, runtimes.get(device.runtime), discovered=not device.slug.endswith(UNDISCOVERED)
        )
        for device in results.devices
    }
    for case in results.cases:
        if case.device not in found:
            device = Device(case.device, case.backend, case.backend, "", "", "", "", case.emulated)
            found[case.device] = Column(device, only_runtime, discovered=False)
        found[case.device].cases[case.id] = case
    return list(found.values())


def shard_of(case_id: str, total: int) -> int:
    """From 1. It depends on the id alone, so every machine cuts the suite in the same way."""
    return zlib.crc32(case_id.encode()) % total + 1


def in_shards(case_id: str, results: Results) -> bool:
    """Whether the case belongs to a shard that these results hold. Unsharded results hold all."""
    if not results.shards:
        return True
    total = int(results.shards[0].partition("/")[2])
    return f"{shard_of(case_id, total)}/{total}" in results.shards


def missing_shards(results: Results) -> list[str]:
    if not results.shards:
        return []
    total = int(results.shards[0].partition("/")[2])
    present = set(results.shards)
    return [shard for index in range(1, total + 1) if (shard := f"{index}/{total}") not in present]


def is_whole(results: Results) -> bool:
    """Whether every case of the suite is there, so that an absence means something."""
    return results.complete and not results.partial and not missing_shards(results)


def only_backends(results: Results, backends: Collection[str]) -> Results:
    """A failure of the loader concerns every backend, so it stays."""
    kept = {*backends, LOADER}
    return replace(
        results,
        cases=[case for case in results.cases if case.backend in kept],
        devices=[device for device in results.devices if device.backend in kept],
    )


# From the surest sign that two columns are the same device to the weakest.
_LIKENESSES: list[Callable[[Device], Hashable]] = [
    lambda device: (device.adapter, device.slug),
    lambda device: (device.adapter, device.mode, device.platform, device.name),
    lambda device: (device.adapter, device.mode, device.platform),
    lambda device: (device.adapter, device.platform, device.name),
    lambda device: (device.adapter, device.platform),
    lambda device: (device.backend, device.platform, device.name),
    lambda device: (device.adapter, device.name),
    lambda device: device.adapter,
]


def pair(before: list[Column], after: list[Column]) -> list[tuple[Column | None, Column | None]]:
    """Match the columns of two runs, whose slugs and drivers may differ.

    Identical devices pair in order. A stand-in never pairs with a real device.
    """
    partners: dict[Column, Column] = {}
    free = list(after)
    for likeness in _LIKENESSES:
        waiting: dict[Hashable, list[Column]] = {}
        for column in reversed(free):
            waiting.setdefault(_signature(column, likeness), []).append(column)
        for column in before:
            if column not in partners and (alike := waiting.get(_signature(column, likeness))):
                partners[column] = alike.pop()
        taken = set(partners.values())
        free = [column for column in free if column not in taken]
    return [*((column, partners.get(column)) for column in before), *((None, column) for column in free)]


def _signature(column: Column, likeness: Callable[[Device], Hashable]) -> Hashable:
    return likeness(column.device), column.device.emulated, column.discovered

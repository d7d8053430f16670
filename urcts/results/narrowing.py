"""Takes a column on which a deviation is fixed out of its entry, and as little else as it can."""

from collections.abc import Iterator

from msgspec.structs import replace

from urcts.results.columns import Column
from urcts.results.expectations import Deviation
from urcts.results.patterns import matches, matches_release, release_numbers

#: The keys that narrow an entry by a field of the device.
_DEVICE_KEYS = {"platforms": "platform", "drivers": "driver", "devices": "slug"}


def applies(entry: Deviation, column: Column) -> bool:
    return entry.applies_to(column.device, column.runtime)


def without(entry: Deviation, fixed: Column, needed: list[Column]) -> Deviation | None:
    """An entry that still applies to the `needed` columns, but not to `fixed`.

    None if nothing is left of it. The entry itself if no key tells those columns apart.
    """
    candidates = [*_dropping_what_is_named(entry, fixed)]
    if needed:
        candidates += _keeping_what_is_needed(entry, fixed, needed)
    elif fixed.runtime and any(term != release_name(fixed) for term in entry.releases):
        # The entry speaks of other releases too, and these results say nothing of them.
        candidates.append(_bounded(entry, fixed, f"!={release_name(fixed)}"))
    for candidate in candidates:
        if not applies(candidate, fixed) and all(applies(candidate, column) for column in needed):
            return candidate
    return entry if needed else None


def release_name(column: Column) -> str:
    return (column.runtime.release or column.runtime.id) if column.runtime else ""


def _dropping_what_is_named(entry: Deviation, fixed: Column) -> Iterator[Deviation]:
    if rest := [name for name in entry.adapters if name != fixed.device.adapter]:
        yield replace(entry, adapters=rest)
    if rest := [term for term in entry.releases if term != release_name(fixed)]:
        yield replace(entry, releases=rest)
    for key, field in _DEVICE_KEYS.items():
        if rest := [each for each in getattr(entry, key) if not matches(each, getattr(fixed.device, field))]:
            yield replace(entry, **{key: rest})


def _keeping_what_is_needed(entry: Deviation, fixed: Column, needed: list[Column]) -> Iterator[Deviation]:
    if fixed.runtime:
        release = fixed.runtime.release
        others = [release_numbers(column.runtime.release if column.runtime else "") for column in needed]
        if release and max(others) < release_numbers(release):
            yield _bounded(entry, fixed, f"<{release}")
        if release and min(others) > release_numbers(release):
            yield _bounded(entry, fixed, f">{release}")
        yield _bounded(entry, fixed, f"!={release_name(fixed)}")
    if entry.emulated == "any":
        yield replace(entry, emulated=not fixed.device.emulated)
    if "*" in entry.adapters and (entry.kind == "loader" or entry.emulated != "any"):
        yield replace(entry, adapters=sorted({column.device.adapter for column in needed}))
    for key, field in _DEVICE_KEYS.items():
        yield replace(entry, **{key: sorted({getattr(column.device, field) for column in needed})})


def _bounded(entry: Deviation, fixed: Column, bound: str) -> Deviation:
    terms = [f"{term},{bound}" if matches_release(term, fixed.runtime) else term for term in entry.releases]
    return replace(entry, releases=terms or [bound])

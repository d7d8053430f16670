"""Takes what a run has disproved out of an entry, and nothing of which the run says nothing."""

from msgspec.structs import replace

from urcts.results.columns import Column
from urcts.results.expectations import Deviation, Exemption, Expectations, place_of
from urcts.results.model import DEFAULT_SYSTEM
from urcts.results.patterns import UNRELEASED


def release_name(column: Column) -> str:
    return (column.runtime.release if column.runtime else "") or UNRELEASED


def _values(column: Column) -> dict[str, str]:
    """By the key of an entry that limits it."""
    device = column.device
    return {
        "adapters": device.adapter,
        "platforms": device.platform,
        "drivers": device.driver,
        "devices": device.slug,
        "releases": release_name(column),
        "modes": device.mode,
        "systems": device.host,
    }


def _is_only_witness(entry: Deviation, column: Column) -> bool:
    """What is inferred from this column alone falls with it."""
    return len(entry.seen_on) == 1 and entry.is_confirmed(column.device)


def _open_keys(entry: Deviation, fixed: Column, expectations: Expectations) -> set[str]:
    """The keys along which the entry reaches further than this column."""
    values, adapter = _values(fixed), fixed.device.adapter
    keys = {key for key, value in values.items() if getattr(entry, key) not in ([], [value])}
    if any(other.releases and adapter in other.adapters for other in expectations.deviations):
        keys.update([] if entry.releases else ["releases"])  # the file describes several releases
    if not entry.systems and fixed.device.system != DEFAULT_SYSTEM:
        keys.add("systems")  # an entry that names no system was found on Linux
    if not _is_only_witness(entry, fixed):
        table = expectations.adapters.get(adapter)
        if not entry.platforms and not (table and table.single_platform):
            keys.update(["platforms"] if entry.drivers else ["platforms", "drivers"])
        if not entry.drivers and entry.kind == "driver":
            keys.add("drivers")
    return keys


def without(
    entry: Deviation, fixed: Column, cases: list[str], needed: list[Column], expectations: Expectations
) -> Deviation | None:
    """The entry less these cases on the column, or with no cases less the whole column.

    It still applies to the `needed` columns. None if nothing is left of it.
    """
    values, keys = _values(fixed), _open_keys(entry, fixed, expectations)
    both_kinds = entry.emulated == "any" and not _is_only_witness(entry, fixed)
    for other in needed:
        differing = [key for key, value in _values(other).items() if value != values[key]]
        if other.device.emulated != fixed.device.emulated:
            both_kinds = True
        elif not differing:
            return entry  # two runs of one device disagree
        elif keys.isdisjoint(differing):
            keys.add(differing[0])
    if not keys and not both_kinds:
        if not cases:
            return None
        if set(cases) < set(entry.cases):
            return replace(entry, cases=[case for case in entry.cases if case not in cases])
    elif len(keys) == 1 and not both_kinds and not cases:
        (key,) = keys
        narrower = replace(entry, **{key: [each for each in getattr(entry, key) if each != values[key]]})
        if not narrower.applies_to(fixed.device, fixed.runtime) and getattr(narrower, key):
            return narrower
    exemption = Exemption(emulated=fixed.device.emulated if both_kinds else "any", cases=cases)
    return replace(entry, not_on=[*entry.not_on, replace(exemption, **{key: [values[key]] for key in keys})])


def confirmed(entry: Deviation, shown: list[Column]) -> Deviation:
    """The entry with the places that have shown it, where it was only inferred."""
    places = (place_of(column.device)[1] for column in shown if not entry.is_confirmed(column.device))
    return replace(entry, seen_on=[*entry.seen_on, *dict.fromkeys(places)])

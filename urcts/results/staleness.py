"""Which entries of `adapters.toml` the results show to be no longer true.

A narrowed run never calls an entry fixed that the whole run would keep.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from urcts.results.acceptance import UNSTEADY, covering, gating
from urcts.results.columns import Column
from urcts.results.expectations import Deviation, Expectations
from urcts.results.model import Case
from urcts.results.patterns import Index


@dataclass
class Evidence:
    """What the results say of one entry. Columns that it does not apply to are in no list."""

    entry: Deviation
    #: Columns that show its symptom.
    shown: list[Column] = field(default_factory=list)
    #: Columns that certainly do not have the deviation.
    fixed: list[Column] = field(default_factory=list)
    #: Columns that prove neither.
    unproven: list[Column] = field(default_factory=list)
    #: Patterns that match no case, although every case ran.
    unmatched: list[str] = field(default_factory=list)
    #: Whether any pattern matches a case.
    matched: bool = False


def examine(columns: list[Column], expectations: Expectations, whole: bool) -> list[Evidence]:
    """The evidence on every entry that applies to some column."""
    index = Index(case_id for column in columns for case_id in column.cases)
    showing = _showing(columns, expectations)
    backends = {adapter.backend for adapter in expectations.adapters.values()}
    backends.update(column.device.backend for column in columns)
    found = []
    for entry in expectations.deviations:
        relevant = [column for column in columns if entry.applies_to(column.device, column.runtime)]
        if not relevant:
            continue
        evidence = Evidence(entry)
        ids = {pattern: index.matching(pattern) for pattern in entry.cases}
        hits: Counter[str] = Counter()
        for column in relevant:
            cases = _cases(entry, column, ids, backends - {column.device.backend})
            hits.update({pattern: len(each) for pattern, each in cases.items() if each or column.discovered})
            if column in showing[entry.id]:
                evidence.shown.append(column)
            elif not entry.may_pass and _is_fixed(cases, whole):
                evidence.fixed.append(column)
            else:
                evidence.unproven.append(column)
        evidence.matched = hits.total() > 0
        if whole and not entry.may_pass:
            evidence.unmatched = [pattern for pattern, count in hits.items() if not count]
        found.append(evidence)
    return found


def _showing(columns: list[Column], expectations: Expectations) -> dict[str, set[Column]]:
    """By entry id. `Failure.deviation` will not do: it names only the first of overlapping entries."""
    showing = defaultdict(set)
    for column in columns:
        for case in column.cases.values():
            for failure in case.failures:
                for entry in covering(case, failure, column.device, column.runtime, expectations):
                    showing[entry.id].add(column)
    return showing


def _cases(
    entry: Deviation, column: Column, ids: dict[str, list[str]], other_backends: set[str]
) -> dict[str, list[Case]]:
    """The column's cases by pattern, leaving out the patterns that end with another backend's name."""
    endings = tuple(f"{mark}{name}]" for name in other_backends for mark in "[-*")
    found = {}
    for pattern, matching in ids.items():
        cases = [case for case in map(column.cases.get, matching) if case and entry.applies_to_layers(case)]
        if cases or not pattern.endswith(endings):
            found[pattern] = cases
    return found


def _is_fixed(cases: dict[str, list[Case]], whole: bool) -> bool:
    if not whole and any("*" in pattern or not found for pattern, found in cases.items()):
        return False
    # An unsupported case can never show the symptom here. A skipped or broken one may be hiding it.
    witnesses = [case for found in cases.values() for case in found if case.status != "unsupported"]
    return bool(witnesses) and all(map(_ran_to_its_end, witnesses))


def _ran_to_its_end(case: Case) -> bool:
    if case.stability in UNSTEADY or gating(case):
        return False
    return case.status == "passed" or (case.status == "failed" and bool(case.failures))

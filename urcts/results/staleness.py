"""Which entries of `adapters.toml` the results show to be no longer true.

A narrowed run never calls an entry fixed that the whole run would keep.
"""

from collections import defaultdict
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
        tried, used = set(), set()
        for column in relevant:
            others = backends - {column.device.backend}
            cases = {
                pattern: _cases(entry, column, ids[pattern])
                for pattern in entry.cases
                if ids[pattern] or not _names_backend(pattern, others)
            }
            used.update(pattern for pattern in cases if cases[pattern])
            cases = {p: each for p, each in cases.items() if each or not _names_backend(p, others)}
            if column.discovered:
                tried.update(cases)
            if column in showing[entry.id]:
                evidence.shown.append(column)
            elif not entry.may_pass and _is_fixed(cases, whole):
                evidence.fixed.append(column)
            else:
                evidence.unproven.append(column)
        evidence.matched = bool(used)
        if whole and not entry.may_pass:
            evidence.unmatched = [p for p in entry.cases if p in tried and p not in used]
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


def _cases(entry: Deviation, column: Column, ids: list[str]) -> list[Case]:
    present = filter(None, map(column.cases.get, ids))
    return [case for case in present if entry.applies_to_layers(case)]


def _names_backend(pattern: str, backends: set[str]) -> bool:
    """An id ends with its backend, so such a pattern says nothing of any other."""
    return any(pattern.endswith((f"[{name}]", f"-{name}]", f"*{name}]")) for name in backends)


def _is_fixed(cases: dict[str, list[Case]], whole: bool) -> bool:
    if not whole and any("*" in pattern or not found for pattern, found in cases.items()):
        return False
    # An unsupported case can never show the symptom here. A skipped or broken one may be hiding it.
    witnesses = [case for found in cases.values() for case in found if case.status != "unsupported"]
    return bool(witnesses) and all(map(ran_to_its_end, witnesses))


def ran_to_its_end(case: Case) -> bool:
    if case.stability in UNSTEADY or gating(case):
        return False
    return case.status == "passed" or (case.status == "failed" and bool(case.failures))

"""Which entries of `adapters.toml` the results show to be no longer true.

A narrowed run never calls an entry fixed that the whole run would keep.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from urcts.results.acceptance import UNSTEADY, describing, gating
from urcts.results.columns import Column, is_whole
from urcts.results.expectations import Deviation, Expectations
from urcts.results.model import FAILING_DRIVER, Case, Results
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
    #: On a column that has a profile and is not fixed, the entry's cases that certainly do not show it.
    fixed_cases: dict[Column, list[Case]] = field(default_factory=dict)
    #: The cases that `fixed` and `fixed_cases` rest on.
    unshown: list[Case] = field(default_factory=list)
    #: Patterns that match no case, although every case ran.
    unmatched: list[str] = field(default_factory=list)
    #: Whether any pattern matches a case.
    matched: bool = False


def examine(results: Results, columns: list[Column], expectations: Expectations) -> list[Evidence]:
    """The evidence on every entry that applies to some column of the results."""
    whole = is_whole(results)
    index = Index(case_id for column in columns for case_id in column.cases)
    left_out = Index(results.left_out) if results.left_out is not None and results.complete else None
    showing = _showing(columns, expectations)
    exact = {column for column in columns if expectations.profile_of(column.device, column.runtime)}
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
            named = {c.id: c for each in cases.values() for c in each if entry.applies_to_case(c, column)}
            shown = showing[entry.id, column]
            due = not entry.varies and entry.is_confirmed(column.device)
            due = due and entry.describes_mode(column.device) and entry.is_due_with(column.runtime)
            complete = whole or all(_is_all_there(*each, left_out) for each in cases.items())
            clean = [case for case in named.values() if case.id not in shown and _ran_to_its_end(case)]
            if due and not shown and complete and _is_fixed(entry, list(named.values())):
                evidence.fixed.append(column)
                evidence.unshown += clean
                continue
            (evidence.shown if shown else evidence.unproven).append(column)
            if entry.when:  # it narrows by values, and another failure may hide those in some of its cases
                clean = [case for case in clean if case.id in entry.cases]
            if due and clean and column in exact:
                evidence.fixed_cases[column] = clean
                evidence.unshown += clean
        evidence.matched = hits.total() > 0
        if whole and not entry.varies:
            evidence.unmatched = [
                pattern for pattern, count in hits.items() if not count and FAILING_DRIVER not in pattern
            ]
        found.append(evidence)
    return found


def _showing(columns: list[Column], expectations: Expectations) -> dict[tuple[str, Column], set[str]]:
    """The cases that show each entry. `Failure.deviation` names only the first of overlapping entries."""
    showing = defaultdict(set)
    for column in columns:
        for case in column.cases.values():
            for failure in case.failures:
                for entry in describing(case, failure, column, expectations):
                    showing[entry.id, column].add(case.id)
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


def _is_all_there(pattern: str, found: list[Case], left_out: Index | None) -> bool:
    """Whether a selection holds every case of the suite that the pattern matches."""
    if not found or "*" in pattern.partition("[")[0]:
        return False
    return "*" not in pattern or (left_out is not None and not left_out.matching(pattern))


def _is_fixed(entry: Deviation, cases: list[Case]) -> bool:
    # An unsupported case can never show the symptom here. A skipped or broken one may be hiding it.
    witnesses = [case for case in cases if case.status != "unsupported"]
    if entry.when and len(witnesses) < len(cases):
        return False  # a case of many settings also passes if the device lacks what those values need
    return bool(witnesses) and all(map(_ran_to_its_end, witnesses))


def _ran_to_its_end(case: Case) -> bool:
    if case.stability in UNSTEADY or gating(case) or case.unchecked or case.feature:
        return False
    return case.status == "passed" or (case.status == "failed" and bool(case.failures))

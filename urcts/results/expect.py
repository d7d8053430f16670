"""Works out the deviations that describe a set of runs."""

import dataclasses
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from urcts.results.acceptance import UNSTEADY, accept, status_of
from urcts.results.blame import Finding, unlabelled
from urcts.results.causes import Cause, causes
from urcts.results.columns import Column, columns
from urcts.results.expectations import Deviation, Expectations, FailingStatus
from urcts.results.model import DEFAULT_MODE, DEFAULT_SYSTEM, OUT_OF_DATE, Results
from urcts.results.narrowing import confirmed, release_name, without
from urcts.results.staleness import Evidence, examine
from urcts.results.text import line

#: The bytes of a leak vary a little from run to run.
_HEADROOM = {"bytes": 1.5, "count": 1}


class _Scope(NamedTuple):
    """What the cases of one new entry have in common."""

    adapter: str
    emulated: bool
    cause: str
    unsteady: bool


class _Sighting(NamedTuple):
    column: Column
    cause: Cause
    finding: Finding


def revised(expectations: Expectations, runs: Sequence[Results]) -> list[Deviation]:
    """The old entries in order, narrowed or dropped where fixed, and then untriaged ones for what is new."""
    matrices = [columns(run) for run in runs]
    added = _new_entries(expectations, [column for matrix in matrices for column in matrix])
    # A new entry is narrowed like any other, since its cases may pass on another device.
    widened = dataclasses.replace(expectations, deviations=expectations.deviations + added)
    evidence = defaultdict(list)
    for run, matrix in zip(runs, matrices, strict=True):
        for each in examine(run, matrix, widened):
            evidence[each.entry.id].append(each)
    narrowed = (_narrowed(entry, evidence[entry.id], expectations) for entry in widened.deviations)
    return [entry for entry in narrowed if entry]


def _narrowed(entry: Deviation, evidence: list[Evidence], expectations: Expectations) -> Deviation | None:
    fixed = [column for each in evidence for column in each.fixed]
    settled = {(column.device.slug, release_name(column)) for column in fixed}
    shown = [column for each in evidence for column in each.shown]
    needed = shown + [
        column
        for each in evidence
        for column in each.unproven
        if column.discovered and (column.device.slug, release_name(column)) not in settled
    ]
    narrower: Deviation | None = confirmed(entry, shown)
    for column in fixed:
        if narrower and narrower.applies_to(column.device, column.runtime):
            narrower = without(narrower, column, [], needed, expectations)
    partly = {column: cases for each in evidence for column, cases in each.fixed_cases.items()}
    for column, cases in partly.items():
        ids = sorted(case.id for case in cases if narrower and narrower.applies_to_case(case, column))
        if narrower and ids:
            others = [
                other for other in needed if not set(ids) <= {case.id for case in partly.get(other, [])}
            ]
            narrower = without(narrower, column, ids, others, expectations)
    return narrower


def _new_entries(expectations: Expectations, matrix: list[Column]) -> list[Deviation]:
    seen = defaultdict(list)
    for column in matrix:
        device = column.device
        for case in column.cases.values():
            accept(case, device, column.runtime, expectations)
        for cause in causes(case for case in column.cases.values() if case.status != "not_run"):
            for finding in cause.findings if cause.is_new else []:
                scope = _Scope(device.adapter, device.emulated, cause.key, finding.case.stability in UNSTEADY)
                if finding.failure.symptom.strip():
                    seen[scope].append(_Sighting(column, cause, finding))
    taken = {entry.id for entry in expectations.deviations}
    scopes = sorted(seen, key=lambda scope: (scope[:2], seen[scope][0].cause.title, scope))
    return [_entry(scope, seen[scope], taken) for scope in scopes]


def _entry(scope: _Scope, seen: list[_Sighting], taken: set[str]) -> Deviation:
    releases = {column.runtime.release if column.runtime else "" for column, _, _ in seen}
    modes = {each.column.device.mode for each in seen}
    systems: set[Any] = {each.column.device.host for each in seen}
    at_most: dict[Any, float] = {}
    failures = [each.finding.failure for each in seen]
    settings = {tuple(sorted(each.when.items())) for each in failures if each.when is not None}
    for failure in failures:
        for unit, amount in failure.size.items():
            at_most[unit] = max(at_most.get(unit, 0), math.ceil(amount * _HEADROOM[unit]))
    return Deviation(
        id=_fresh_id(scope, seen[0].cause, taken),
        adapters=[scope.adapter],
        kind="suite" if failures[0].symptom.startswith(OUT_OF_DATE) else "adapter",
        title=line(seen[0].cause.caption, 100),
        cases=sorted({each.finding.case.id for each in seen}),
        symptoms=sorted({failure.symptom for failure in failures}),
        status=sorted(
            {cast(FailingStatus, status_of(each.finding.case, each.finding.failure)) for each in seen}
        ),
        # The id of a development build changes with its header, and the bug would outlive it.
        releases=sorted(releases) if all(releases) else [],
        modes=[] if DEFAULT_MODE in modes else sorted(modes),
        systems=[] if DEFAULT_SYSTEM in systems else sorted(systems),
        emulated=scope.emulated,
        when=[dict(each) for each in sorted(settings)] if all(settings) else [],
        at_most=at_most,
        may_pass="It did not fail again when it was retried alone." if scope.unsteady else "",
        untriaged=True,
    )


def _fresh_id(scope: _Scope, cause: Cause, taken: set[str]) -> str:
    """Spelt like the ids that people write, so that new entries sort among those and not all in one gap."""
    words = unlabelled(cause.title).partition(",")[0]
    if len(cause.calls) == 1 and cause.calls[0] not in words:
        words = f"{cause.calls[0]} {words}"
    symptom = re.sub(r"\bur(?=[A-Z])|(?<=[a-z])(?=[A-Z])", " ", words)
    stem = re.sub("[^a-z0-9]+", "-", f"{scope.adapter} {symptom}".lower())[:70].strip("-")
    stem += "-emulated" if scope.emulated else ""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    name = next(name for name in names if name and name not in taken)
    taken.add(name)
    return name

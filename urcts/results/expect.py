"""Works out the deviations that describe a set of runs."""

import dataclasses
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from urcts.results.acceptance import UNSTEADY, accept, status_of, unexcused
from urcts.results.columns import Column, columns
from urcts.results.expectations import Deviation, Expectations, Mishap
from urcts.results.model import DEFAULT_MODE, OUT_OF_DATE, Case, Results
from urcts.results.narrowing import confirmed, release_name, without
from urcts.results.staleness import Evidence, examine
from urcts.results.text import line

#: The bytes of a leak vary a little from run to run.
_HEADROOM = {"bytes": 1.5, "count": 1}


class _Finding(NamedTuple):
    """What the cases of one new entry have in common."""

    adapter: str
    emulated: bool
    status: str
    symptom: str
    unsteady: bool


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
    findings = defaultdict(list)
    for column in matrix:
        device = column.device
        for case in column.cases.values():
            accept(case, device, column.runtime, expectations)
            if case.status == "not_run":
                continue
            for failure in unexcused(case):
                status, unsteady = status_of(case, failure), case.stability in UNSTEADY
                finding = _Finding(device.adapter, device.emulated, status, failure.symptom, unsteady)
                if failure.symptom.strip():
                    findings[finding].append((column, case))
    taken = {entry.id for entry in expectations.deviations}
    return [_entry(finding, findings[finding], taken) for finding in sorted(findings)]


def _entry(finding: _Finding, seen: list[tuple[Column, Case]], taken: set[str]) -> Deviation:
    releases = {column.runtime.release if column.runtime else "" for column, _ in seen}
    modes = {column.device.mode for column, _ in seen}
    at_most: dict[Any, float] = {}
    failures = [each for _, case in seen for each in case.failures if each.symptom == finding.symptom]
    settings = {
        tuple(sorted(each.when.items())) for each in failures if each.when is not None and not each.deviation
    }
    for failure in failures:
        for unit, amount in failure.size.items():
            at_most[unit] = max(at_most.get(unit, 0), math.ceil(amount * _HEADROOM[unit]))
    return Deviation(
        id=_fresh_id(finding, taken),
        adapters=[finding.adapter],
        kind="suite" if finding.symptom.startswith(OUT_OF_DATE) else "adapter",
        title=line(finding.symptom, 100),
        cases=sorted({case.id for _, case in seen}),
        symptoms=[finding.symptom],
        status=[cast(Mishap, finding.status)],
        # The id of a development build changes with its header, and the bug would outlive it.
        releases=sorted(releases) if all(releases) else [],
        modes=[] if DEFAULT_MODE in modes else sorted(modes),
        emulated=finding.emulated,
        when=[dict(each) for each in sorted(settings)] if all(settings) else [],
        at_most=at_most,
        may_pass="It did not fail again when it was retried alone." if finding.unsteady else "",
        untriaged=True,
    )


def _fresh_id(finding: _Finding, taken: set[str]) -> str:
    """Spelt like the ids that people write, so that new entries sort among those and not all in one gap."""
    symptom = re.sub(r"\bur(?=[A-Z])|(?<=[a-z])(?=[A-Z])", " ", finding.symptom.partition(",")[0])
    stem = re.sub("[^a-z0-9]+", "-", f"{finding.adapter} {symptom}".lower())[:70].strip("-")
    stem += "-emulated" if finding.emulated else ""
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    name = next(name for name in names if name and name not in taken)
    taken.add(name)
    return name

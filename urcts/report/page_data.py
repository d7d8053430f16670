"""Judged runs as the compact data of the page. web/data.js reads it."""

from collections import defaultdict
from typing import Any

import msgspec

from urcts.report import page_coverage, rerun
from urcts.report.matrix import Matrix
from urcts.report.page_causes import CauseTable
from urcts.report.page_evidence import Evidence, Json, clipped
from urcts.report.runs import Placed, Run
from urcts.report.strings import Strings
from urcts.report.wording import plain, row_name
from urcts.results.acceptance import unexcused
from urcts.results.columns import is_whole
from urcts.results.history import point_of
from urcts.results.model import Case, Failure
from urcts.results.severity import Severity
from urcts.results.text import line
from urcts.results.verdict import outcome

_OUTCOMES = {
    "layer_answers": "layer",
    "known_deviations": "known",
    "failed_shoulds": "should",
    "not_run": "unexpected",
}


def _run(run: Run, tested: set[str]) -> Json:
    results = run.results
    notes = [
        f"{a.adapter} was not tested: {a.reason.rstrip('.')}. {a.remedy}"
        for a in results.absent
        if a.adapter not in tested and not a.requested and not a.broken
    ]
    notes += [stale.text for stale in run.verdict.stale if stale.kind != "fixed"]
    return {
        "source": line(run.source),
        "started": line(results.started),
        "whole": is_whole(results),
        "problems": [line(problem) for problem in run.problems()],
        "notes": [line(note) for note in notes],
    }


def _standing(placed: Placed) -> Json:
    packed: Json = msgspec.to_builtins(placed.scored.standing)
    for part in (packed["core"], packed["experimental"]):
        part["areas"] = [[line(area), score] for area, score in part["areas"].items()]
    return packed


def _column(placed: Placed, matrix: Matrix) -> Json:
    device, runtime = placed.column.device, placed.column.runtime
    release = f"UR {runtime.description}" if runtime else ""
    facts = [device.name, device.platform, device.driver and f"driver {device.driver}", release]
    detail = placed.label.removeprefix(device.adapter.replace("_", "-")).removeprefix(device.adapter)
    texts = {
        "label": placed.label,
        "detail": detail.replace(f" {placed.release}", "", bool(placed.release)).lstrip("- "),
        "release": placed.release if len({each.release for each in matrix.placed}) > 1 else "",
        "slug": device.slug,
        "adapter": device.adapter,
        "description": ", ".join(fact for fact in facts if fact),
        "runtimeNote": rerun.runtime_note(runtime),
    }
    now = point_of(line(placed.run.results.started), line(placed.release), placed.scored.standing, "")
    return {name: line(text) for name, text in texts.items()} | {
        "run": matrix.runs.index(placed.run),
        "emulated": device.emulated,
        "withoutOracle": device.without_oracle,
        "passed": placed.run.verdict.devices[device.slug].passed,
        "standing": _standing(placed),
        "rank": sorted(matrix.placed, key=lambda each: each.scored.standing.rank).index(placed),
        "history": [*matrix.earlier(placed), now],
    }


class _Results:
    def __init__(self, strings: Strings, causes: CauseTable) -> None:
        self.rows: list[list[Any]] = []
        self.results: list[list[Any]] = []
        #: To run a case again, with None for its id.
        self.commands: list[list[str | None]] = []
        self.evidence = Evidence(strings)
        self._strings = strings
        self._causes = causes
        self._row_indices: dict[str, int] = {}
        self._command_indices: dict[object, int] = {}

    def _row(self, case: Case) -> int:
        name = row_name(case)
        if name not in self._row_indices:
            self._row_indices[name] = len(self.rows)
            entry_points = self._strings.each(case.entry_points)
            self.rows.append([line(name), self._strings(case.area), case.experimental, entry_points])
        return self._row_indices[name]

    def _command(self, case: Case, placed: Placed) -> int:
        key = placed, rerun.variant(case)
        if key not in self._command_indices:
            self._command_indices[key] = len(self.commands)
            words = rerun.whole_command(case, placed.column.device, placed.column.runtime)
            self.commands.append([None if word == case.id else line(word) for word in words])
        return self._command_indices[key]

    def _evidence(self, case: Case, placed: Placed, column: int, complaints: list[str]) -> Json | None:
        """`complaints` say what is wrong with a case that is unexpected with no failure of its own."""
        if not case.failures and not complaints:
            return None
        failures = list(zip(case.failures, self._causes.of_failures(case), strict=True))
        failures += [
            (Failure(text, case.message), self._causes.of_complaint(text, column)) for text in complaints
        ]
        evidence = self.evidence.add(case, column, failures, self._causes.examples_in(case))
        for failure, packed in zip(case.failures, evidence["failures"], strict=False):
            words = rerun.debug_command(case, failure, placed.column.device, placed.column.runtime)
            packed["debug"] = self._strings.each(map(line, words))
        return evidence

    def add(self, placed: Placed, column: int) -> None:
        changes = placed.run.changes
        complaints = defaultdict(list)
        for problem in placed.run.verdict.problems:
            if problem.kind == "unexpected" and problem.device == placed.column.device.slug:
                for case in problem.cases:
                    if not unexcused(case):
                        complaints[case.id].append(problem.text)
        text = self._strings
        for case in placed.column.cases.values():
            evidence = self._evidence(case, placed, column, complaints.get(case.id, []))
            counted_as = outcome(case)
            self.results.append(
                [
                    self._row(case),
                    column,
                    text(case.id),
                    text(case.status),
                    text(_OUTCOMES.get(counted_as, counted_as)),
                    text(changes.get(case.key, "")),
                    round(case.duration * 10_000),
                    text("" if evidence else clipped(case.message, 500)),
                    text(",".join(case.layers)),
                    case.layer_only,
                    [text(plain(statement.text)) for statement in case.statements],
                    evidence,
                    self._command(case, placed),
                    text("; ".join(case.unchecked)),
                ]
            )


def pack(matrix: Matrix) -> Json:
    strings = Strings()
    causes = CauseTable(matrix, strings)
    packed = _Results(strings, causes)
    for index, each in enumerate(matrix.placed):
        packed.add(each, index)
    packed.evidence.add_details()
    return {
        "passed": matrix.passed,
        "missing": matrix.missing,
        "baseline": any(run.baseline is not None for run in matrix.runs),
        "runs": [_run(run, {each.column.device.adapter for each in matrix.placed}) for run in matrix.runs],
        "columns": [_column(each, matrix) for each in matrix.placed],
        "rows": packed.rows,
        "results": packed.results,
        "commands": packed.commands,
        "causes": causes.rows,
        "severities": [[each.name.lower(), each.label] for each in Severity],
        "coverage": page_coverage.pack(matrix.placed, strings),
        "strings": strings.texts,
    }

"""Judged runs as the compact data of the page. web/data.js reads it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from urcts.report import ledger, rerun
from urcts.report.causes import Causes, Json, clipped
from urcts.report.runs import Placed, Run
from urcts.report.strings import Strings
from urcts.report.untestable import Reasons
from urcts.report.wording import row_name
from urcts.results.acceptance import unexcused
from urcts.results.columns import is_whole
from urcts.results.expectations import Expectations
from urcts.results.model import Case, Statement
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


def _column(placed: Placed, run: int, several_releases: bool) -> Json:
    device, runtime = placed.column.device, placed.column.runtime
    release = f"UR {runtime.description}" if runtime else ""
    facts = [device.name, device.platform, device.driver and f"driver {device.driver}", release]
    detail = placed.label.removeprefix(device.adapter.replace("_", "-")).removeprefix(device.adapter)
    texts = {
        "label": placed.label,
        "detail": detail.replace(f" {placed.release}", "", bool(placed.release)).lstrip("- "),
        "release": placed.release if several_releases else "",
        "slug": device.slug,
        "adapter": device.adapter,
        "description": ", ".join(fact for fact in facts if fact),
    }
    return {name: line(text) for name, text in texts.items()} | {
        "run": run,
        "emulated": device.emulated,
        "defaultLayers": bool(device.layers) and not device.layers[0],
        "withoutOracle": device.without_oracle,
        "passed": placed.run.verdict.devices[device.slug].passed,
        "command": [
            line(word) for word in rerun.command(device.emulated, min(placed.column.cases, default=""))
        ],
        "options": [line(word) for word in [*rerun.options(device, runtime), *rerun.OUT]],
    }


class _Packer:
    def __init__(self, expectations: Expectations, reasons: Reasons) -> None:
        self.strings = Strings()
        self.causes = Causes(expectations, self.strings)
        self.rows: list[list[Any]] = []
        self.results: list[list[Any]] = []
        self.headers: list[list[list[Any]]] = []
        self._reasons = reasons
        self._row_indices: dict[str, int] = {}

    def _row(self, case: Case) -> int:
        name = row_name(case)
        if name not in self._row_indices:
            self._row_indices[name] = len(self.rows)
            entry_points = self.strings.each(case.entry_points)
            self.rows.append([line(name), self.strings(case.area), case.experimental, entry_points])
        return self._row_indices[name]

    def add_results(self, placed: Placed, column: int) -> None:
        changes = placed.run.changes
        complaints = defaultdict(list)
        for problem in placed.run.verdict.problems:
            if problem.kind == "unexpected" and problem.device == placed.column.device.slug:
                for case in problem.cases:
                    if not unexcused(case):
                        complaints[case.id].append(problem.text)
        text = self.strings
        self.causes.group(placed.column.cases.values())
        for case in placed.column.cases.values():
            evidence = None
            if case.failures or not case.expected:
                evidence = self.causes.evidence(case, placed.label, complaints.get(case.id, []))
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
                    [text(statement.text) for statement in case.statements],
                    evidence,
                    text(" ".join(case.peers)),
                    text("; ".join(case.unchecked)),
                ]
            )

    def ledger(self, statements: Sequence[Statement], cases: list[Case]) -> Json:
        """The columns of one release share its header, and differ in their states."""
        entries = ledger.entries(statements, cases, self._reasons)
        header = []
        for entry in entries:
            reason = next((r.reason for r in self._reasons.matching(entry.function, entry.text)), "")
            texts = [entry.function, ledger.KIND_LABELS[entry.kind], entry.text, reason]
            header.append([*self.strings.each(texts), entry.experimental])
        if header not in self.headers:
            self.headers.append(header)
        return {
            "header": self.headers.index(header),
            "states": [ledger.STATES.index(e.state) for e in entries],
        }


def _unlisted(placed: Sequence[Placed]) -> list[Json]:
    found = defaultdict(list)
    for index, each in enumerate(placed):
        if runtime := each.column.runtime:
            for code in ledger.unlisted_codes([(runtime.codes, each.column.cases.values())]):
                found[line(code.function), line(code.code)].append(index)
    return [{"function": name, "code": code, "columns": found[name, code]} for name, code in sorted(found)]


def pack(runs: list[Run], placed: list[Placed], expectations: Expectations, reasons: Reasons) -> Json:
    packer = _Packer(expectations, reasons)
    several_releases = len({each.release for each in placed}) > 1
    columns = []
    for index, each in enumerate(placed):
        packer.add_results(each, index)
        statements = each.column.runtime.statements if each.column.runtime else []
        own_ledger = packer.ledger(statements, list(each.column.cases.values()))
        columns.append(_column(each, runs.index(each.run), several_releases) | {"ledger": own_ledger})
    packer.causes.add_details()
    newest = ledger.fullest(runtime for run in runs for runtime in run.results.runtimes)
    return {
        "passed": all(run.verdict.passed for run in runs),
        "baseline": any(run.baseline is not None for run in runs),
        "runs": [_run(run, {each.column.device.adapter for each in placed}) for run in runs],
        "columns": columns,
        "rows": packer.rows,
        "results": packer.results,
        "causes": packer.causes.table,
        "ledger": packer.ledger(newest, [case for run in runs for case in run.results.cases]),
        "headers": packer.headers,
        "states": list(ledger.STATE_LABELS.items()),
        "unlisted": _unlisted(placed),
        "strings": packer.strings.texts,
    }

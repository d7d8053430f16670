"""Several judged runs side by side: their columns, what to call them, and what changed against a baseline."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from urcts.report import scores
from urcts.results import gate
from urcts.results.acceptance import FAILING
from urcts.results.causes import Cause, causes
from urcts.results.columns import Column, columns, pair
from urcts.results.compare import compare
from urcts.results.expectations import Expectations
from urcts.results.model import Results
from urcts.results.patterns import release_numbers
from urcts.results.text import counted
from urcts.results.verdict import Verdict

Change = Literal["new", "fixed", "lost"]


@dataclass(eq=False)
class Run:
    #: The path of its results, as a command should name it.
    source: str
    results: Results
    verdict: Verdict
    expectations: Expectations
    baseline: Results | None = None

    @cached_property
    def changes(self) -> dict[tuple[str, str], Change]:
        """By the key of the case. A failure that the baseline lacks, in that form, is new."""
        changes: dict[tuple[str, str], Change] = {}
        for change in (
            compare(self.baseline, self.results, self.expectations).changes if self.baseline else []
        ):
            if change.kind in ("fixed", "lost"):
                changes[change.id, change.device] = "fixed" if change.kind == "fixed" else "lost"
            elif change.after.status in FAILING and change.kind != "flaky":
                changes[change.id, change.device] = "new"
        return changes

    def problems(self) -> list[str]:
        """Why the gate fails, apart from unexpected cases, which speak for themselves."""
        lines = []
        for problem in self.verdict.problems:
            if problem.kind != "unexpected":
                count = counted(len(problem.cases), "case") if problem.cases else ""
                parts = [problem.device or problem.adapter, count, problem.text]
                lines.append(": ".join(part for part in parts if part))
        return lines


@dataclass(eq=False)
class Placed:
    """A column of the page."""

    run: Run
    column: Column
    #: Unique among the columns.
    label: str

    @property
    def release(self) -> str:
        runtime = self.column.runtime
        return runtime.name if runtime else ""

    @cached_property
    def causes(self) -> list[Cause]:
        return causes(self.column.cases.values())

    @cached_property
    def scored(self) -> scores.Scored:
        return scores.of_column(self.label, self.column, self.run.results)


def _shares(runs: Sequence[Results], baseline: Results) -> Iterator[Results]:
    """The part of the baseline for each run. The first also answers for the devices that no run has."""
    before = columns(baseline)
    shares = [{old.device.slug for old, new in pair(before, columns(run)) if old and new} for run in runs]
    shares[0] |= {old.device.slug for old in before}.difference(*shares)
    for slugs in shares:
        yield replace(
            baseline,
            cases=[case for case in baseline.cases if case.device in slugs],
            devices=[device for device in baseline.devices if device.slug in slugs],
        )


def judge_all(sources: dict[str, Results], expectations: Expectations, baseline: Results | None) -> list[Run]:
    baselines = _shares(list(sources.values()), baseline) if baseline and sources else [None] * len(sources)
    return [
        Run(source, results, gate.judge(results, expectations, share), expectations, share)
        for (source, results), share in zip(sources.items(), baselines, strict=True)
    ]


def _tell_apart(placed: list[Placed], addition: Callable[[Placed], str]) -> None:
    counts = Counter(each.label for each in placed)
    variants = Counter(label for label, _ in {(each.label, addition(each)) for each in placed})
    for each in placed:
        if counts[each.label] > 1 and variants[each.label] > 1:
            each.label = f"{each.label} {addition(each)}".strip()


def place(runs: Sequence[Run]) -> list[Placed]:
    """Every run's columns: real devices first, and the releases of one device from new to old."""
    placed = [Placed(run, column, column.device.slug) for run in runs for column in columns(run.results)]
    _tell_apart(placed, lambda each: each.release)
    _tell_apart(placed, lambda each: f"build {each.column.device.runtime[:7]}")
    _tell_apart(placed, lambda each: f"({each.run.source})")
    placed.sort(
        key=lambda each: release_numbers(r.release if (r := each.column.runtime) else ""), reverse=True
    )
    placed.sort(key=lambda each: ((device := each.column.device).emulated, device.adapter, device.slug))
    return placed

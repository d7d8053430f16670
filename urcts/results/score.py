"""Whether a device conforms, and how well. docs/score.md gives the formula.

Nothing here reads the expectations, or a field that the gate sets.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from typing import Literal

from msgspec import Struct

from urcts.results.acceptance import FATAL, gating, status_of
from urcts.results.columns import Column, missing_shards
from urcts.results.model import Case, Failure, Results

Conformance = Literal["conforms", "does not conform", "undecided"]

_REFUSALS = ("UNSUPPORTED_", "UNINITIALIZED")


class Score(Struct):
    """Of some entry points on one device."""

    #: From 0 to 100, rounded down to a tenth. None if the run gives no score.
    percent: float | None
    #: How many of the entry points worked at all.
    supported: int
    entry_points: int


class Part(Struct):
    """The core or the experimental API on one device."""

    verdict: Conformance
    #: Why it does not conform, or why that is undecided.
    reason: str
    score: Score
    #: The cases that break a must on which the spec is clear.
    failing_cases: int
    #: The cases that fail only where it is unclear.
    unclear_cases: int
    areas: dict[str, Score]


class Standing(Struct):
    emulated: bool
    #: Why the run gives no score. Empty if it gives one.
    unscored: str
    core: Part
    experimental: Part

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Least for the best. Hardware comes before any emulated device."""
        return self.emulated, bool(self.unscored), -(self.core.score.percent or 0)


def returned(cases: Iterable[Case]) -> dict[str, set[str]]:
    """The codes of each function, but for a layer's answers for a device that lacks the feature."""
    found: dict[str, set[str]] = defaultdict(set)
    for case in cases:
        if not case.layer_only:
            for function, codes in case.called.items():
                found[function].update(codes)
    return found


def worked(cases: Iterable[Case]) -> set[str]:
    """The functions that an adapter has answered with SUCCESS."""
    return {function for function, codes in returned(cases).items() if "SUCCESS" in codes}


def standing(column: Column, results: Results) -> Standing:
    cases = list(column.cases.values())
    unscored = _why_unscored(column, results)
    core = [case for case in cases if not case.experimental]
    # An experimental case also names the core functions that it uses, which must not count twice.
    core_names = {name for case in core for name in case.entry_points}
    experimental = [case for case in cases if case.experimental]
    working = worked(cases)

    def part(own: list[Case], left_out: Collection[str]) -> Part:
        return _part(own, lambda some: _score(some, left_out, working, not unscored), unscored, column)

    return Standing(column.device.emulated, unscored, part(core, ()), part(experimental, core_names))


def _why_unscored(column: Column, results: Results) -> str:
    """A part of the suite could be the part that passes, and a layer can answer for the adapter."""
    if not column.discovered:
        return "discovery reached no device"
    if results.partial or missing_shards(results):
        return "only a part of the suite ran"
    if not results.complete or any(case.status == "not_run" for case in column.cases.values()):
        return "the run did not finish"
    if column.device.layers and column.device.layers[0]:
        return "every case ran under layers"
    if column.device.layers and not column.device.layers[-1]:
        return "the argument checks had no layer to ask"
    return ""


def _part(cases: list[Case], score: Callable[[list[Case]], Score], unscored: str, column: Column) -> Part:
    by_area = defaultdict(list)
    for case in cases:
        by_area[case.area].append(case)
    areas = {area: score(own) for area, own in sorted(by_area.items())}
    broken = ([each for each in gating(case) if not each.is_the_suites] for case in cases if case.failures)
    failed = list(filter(None, broken))
    failing = sum(not all(each.unclear for each in musts) for musts in failed)
    whole = score(cases)
    verdict: Conformance = "does not conform"
    reason = "1 case breaks the spec" if failing == 1 else f"{failing:,} cases break the spec"
    if not failing:
        reason = unscored or _why_undecided(cases, whole, column)
        verdict = "undecided" if reason else "conforms"
    scored_areas = {area: each for area, each in areas.items() if each.entry_points}
    return Part(verdict, reason, whole, failing, len(failed) - failing, scored_areas)


def _why_undecided(cases: list[Case], score: Score, column: Column) -> str:
    """Why the absence of failures does not show that the device conforms."""
    if column.device.emulated:
        return "the device is emulated"
    if column.device.under:
        return f"it ran under {column.device.under}"
    if not score.percent:
        return "nothing was shown to work"
    if column.device.without_oracle or any(
        case.unchecked or any(each.is_the_suites for each in case.failures) for case in cases
    ):
        return "some checks could not be made"
    return ""


def _score(cases: list[Case], left_out: Collection[str], working: set[str], scored: bool) -> Score:
    earnings = defaultdict(list)
    for case in cases:
        if not _is_for_the_layer(case):
            earns = _earns(case)
            for name in case.entry_points:
                if name not in left_out:
                    earnings[name].append(earns)
    supported = working.intersection(earnings)
    earned = sum(Fraction(sum(earnings[name]), len(earnings[name])) for name in supported)
    percent = math.floor(1000 * earned / len(earnings)) / 10 if scored and earnings else None
    return Score(percent, len(supported), len(earnings))


def _is_for_the_layer(case: Case) -> bool:
    """It asks the validation layer to refuse a bad argument, so its result says nothing of the adapter."""
    return bool(case.layers) and any("/returns/" in statement.key for statement in case.statements)


def _earns(case: Case) -> bool:
    """Every check was made, every clear one held, and the adapter refused nothing."""
    if case.layer_only or case.unchecked or case.lacks or case.feature:
        return False
    if any(code.startswith(_REFUSALS) for name in case.entry_points for code in case.called.get(name, ())):
        return False
    if case.status == "failed":
        return bool(case.failures) and all(
            each.unclear and not _cuts_short(case, each) for each in case.failures
        )
    return case.status == "passed"


def _cuts_short(case: Case, failure: Failure) -> bool:
    """A death, a valid call that fails and an assertion leave the later checks unmade."""
    symptom = failure.symptom
    return status_of(case, failure) in FATAL or "expected SUCCESS" in symptom or symptom.startswith("assert ")

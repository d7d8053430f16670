"""What differs between two runs, by status and symptom. Expectations only say what is a known flake."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from urcts.results.acceptance import FAILING, FATAL, describing
from urcts.results.columns import Column, columns, is_whole, pair
from urcts.results.expectations import Expectations
from urcts.results.model import Case, Results

Kind = Literal["broke", "fixed", "changed", "lost", "new", "flaky"]

#: The exit code with which `git bisect run` skips a commit.
CANNOT_TELL = 125
_EXERCISED = ("passed", *FAILING)


class Outcome(Struct, frozen=True):
    #: A case's status, or `missing`.
    status: str
    symptoms: tuple[str, ...] = ()


class Change(Struct):
    kind: Kind
    id: str
    #: The slug in the later run, if the device is there.
    device: str
    emulated: bool
    before: Outcome
    after: Outcome


class Pairing(Struct):
    """The slugs of one device in the two runs."""

    before: str | None
    after: str | None


class Comparison(Struct):
    #: The releases or builds of each run.
    before: list[str]
    after: list[str]
    devices: list[Pairing] = []
    changes: list[Change] = []
    #: Cases that have a result in both runs and were exercised in at least one.
    compared: int = 0
    #: Cases that the later run should have reached and did not.
    unreached: int = 0

    @property
    def exit_code(self) -> int:
        if any(change.kind == "broke" for change in self.changes):
            return 1
        if not self.compared:
            return CANNOT_TELL
        if any(change.kind == "lost" and change.before.status == "passed" for change in self.changes):
            return 1
        return CANNOT_TELL if self.unreached else 0


def compare(
    before: Results,
    after: Results,
    expectations: Expectations,
    wanted: Callable[[Case], bool] = lambda case: True,
) -> Comparison:
    comparison = Comparison(_runtimes(before), _runtimes(after))
    whole_before, whole_after = is_whole(before), is_whole(after)
    for old, new in pair(columns(before), columns(after)):
        column = new or old
        assert column
        old_cases, new_cases = old.cases if old else {}, new.cases if new else {}
        # Wanted in either run will do: a release may rename the function that a case checks.
        chosen = {case.id: case for case in [*old_cases.values(), *new_cases.values()] if wanted(case)}
        if column.discovered and chosen:
            comparison.devices.append(
                Pairing(old.device.slug if old else None, new.device.slug if new else None)
            )
        for case_id, case in sorted(chosen.items()):
            was, now = _outcome(old_cases.get(case_id)), _outcome(new_cases.get(case_id))
            statuses = {was.status, now.status}
            if now.status == "not_run" or (now.status == "missing" and not after.complete):
                comparison.unreached += 1
                continue
            if was.status == "not_run":
                continue
            # A failure outside any test has a result only when it happens.
            is_outside_tests = "missing" in statuses and case.area == "process" and case.status in FAILING
            if was.status == "missing" and not (whole_before or is_outside_tests):
                continue
            if now.status == "missing" and not whole_after:
                continue
            if "missing" not in statuses and statuses.intersection(_EXERCISED):
                comparison.compared += 1
            kind = _kind_outside_tests(now) if is_outside_tests else _kind(was, now)
            if kind and _is_known_flake(case_id, was, now, [old, new], expectations):
                kind = "flaky"
            if kind:
                comparison.changes.append(Change(kind, case_id, column.device.slug, case.emulated, was, now))
    return comparison


def _runtimes(results: Results) -> list[str]:
    return [runtime.description for runtime in results.runtimes]


def _outcome(case: Case | None) -> Outcome:
    if case is None:
        return Outcome("missing")
    return Outcome(case.status, tuple(sorted({failure.text for failure in case.failures})))


def _is_known_flake(
    case_id: str, was: Outcome, now: Outcome, sides: list[Column | None], expectations: Expectations
) -> bool:
    """Whether each symptom that only one run has is one that an entry says comes and goes."""
    differing = set(was.symptoms) ^ set(now.symptoms)
    return (
        bool(differing)
        and {was.status, now.status} <= set(_EXERCISED)
        and all(
            any(
                entry.varies_in(case_id)
                for entry in describing(side.cases[case_id], failure, side, expectations)
            )
            for side in sides
            if side
            for failure in side.cases[case_id].failures
            if failure.text in differing
        )
    )


def _kind_outside_tests(now: Outcome) -> Kind:
    return "fixed" if now.status == "missing" else "broke"


def _kind(was: Outcome, now: Outcome) -> Kind | None:
    if was == now:
        return None
    if now.status not in _EXERCISED:
        return "lost" if was.status in _EXERCISED else None
    if was.status not in _EXERCISED:
        return "broke" if was.status == "unsupported" and now.status in FATAL else "new"
    if now.status == "passed":
        return "fixed"
    became_fatal = now.status in FATAL and was.status not in FATAL
    if was.status == "passed" or became_fatal or set(now.symptoms) > set(was.symptoms):
        return "broke"
    return "changed"

"""The checks on which the spec is unclear, and which therefore stay out of the verdict."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from urcts.results.model import Case
from urcts.results.patterns import matches_any


class Doubt(msgspec.Struct, frozen=True):
    why: str
    symptoms: tuple[str, ...]
    #: Patterns over the parameters in a case's id, without the backend.
    cases: tuple[str, ...] = ("*",)
    #: Patterns over what comes before them. A test's own mark needs none.
    tests: tuple[str, ...] = ("*",)

    def covers(self, case_id: str) -> bool:
        test, _, parameters = case_id.partition("[")
        return matches_any(self.tests, test) and matches_any(self.cases, parameters.rpartition("-")[0])


def why_unclear(case_id: str, symptom: str, doubts: Iterable[Doubt]) -> str:
    """Empty if the spec is clear."""
    return next((d.why for d in doubts if d.covers(case_id) and matches_any(d.symptoms, symptom)), "")


@cache
def _first_marks() -> list[Doubt]:
    """Frozen with the results that predate the marks, so it follows no change to a test."""
    return msgspec.json.decode(Path(__file__).with_name("old_doubts.json").read_bytes(), type=list[Doubt])


@cache
def _first_marks_of(test: str) -> list[Doubt]:
    return [doubt for doubt in _first_marks() if matches_any(doubt.tests, test)]


def migrate(case: Case) -> None:
    """Mark the failures of a run that recorded no marks, as the first tests that had them would have."""
    for failure in case.failures:
        if failure.unclear is None:
            doubts = _first_marks_of(case.id.partition("[")[0])
            failure.unclear = why_unclear(case.id, failure.symptom, doubts) or None

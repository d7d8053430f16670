"""The page's table of causes, and the evidence that it shows for each failure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from urcts.report.calls import trace_text
from urcts.report.strings import Strings
from urcts.results.acceptance import gating
from urcts.results.causes import Cause, causes
from urcts.results.expectations import Expectations
from urcts.results.model import Case, Failure
from urcts.results.text import printable

#: The characters of details, traces and logs that a page holds. Compressed, they take a fraction of that.
BUDGET = 6_000_000
_MOST_CHARACTERS = 6_000
_MOST_STEPS = 200

Json = dict[str, Any]


def clipped(text: str, limit: int = _MOST_CHARACTERS) -> str:
    """The start and the end, since a log's first error and its last words both matter."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[{len(text) - limit:,} characters left out]\n{text[-limit // 2 :]}"


def _calls(case: Case) -> list[str]:
    """The steps that lead to the first failure, or else to the end."""
    trace = case.trace
    first = next((index for index, step in enumerate(trace) if step.get("op") == "failure"), len(trace))
    start = max(0, min(first + _MOST_STEPS // 4, len(trace)) - _MOST_STEPS)
    end = start + _MOST_STEPS
    lines = [clipped(line, 1000) for line in trace_text(trace[start:end], case.failures)]
    before = [f"// {start:,} earlier steps left out"] if start else []
    after = [f"// {len(trace) - end:,} later steps left out"] if end < len(trace) else []
    return before + lines + after


class Causes:
    def __init__(self, expectations: Expectations, strings: Strings) -> None:
        self.table: list[Json] = []
        self._deviations = {entry.id: entry for entry in expectations.deviations}
        self._strings = strings
        self._causes: dict[int, Cause] = {}
        self._indices: dict[str, int] = {}
        self._examples: Counter[tuple[int, str]] = Counter()
        self._pending: list[tuple[int, bool, Case, Json]] = []

    def group(self, cases: Iterable[Case]) -> None:
        """Take the judged cases of a column, before `evidence` is asked for any of them."""
        self._causes = {id(each.failure): cause for cause in causes(cases) for each in cause.findings}

    def _cause(self, failure: Failure, should: bool) -> int:
        """A complaint has no cause, and stands for itself."""
        cause = self._causes.get(id(failure))
        key = cause.key if cause else failure.symptom
        if key not in self._indices:
            self._indices[key] = len(self.table)
            row: Json = {"key": key, "title": failure.symptom, "should": should, "untriaged": not should}
            if cause:
                row |= {"title": cause.caption, "reproducible": True}
            if entry := self._deviations.get(failure.deviation or ""):
                row |= {"title": entry.title, "known": entry.id, "untriaged": entry.untriaged}
                reason = f"{entry.reason} {entry.intended}".strip()
                row |= {"kind": entry.kind, "reason": reason, "spec": entry.spec, "link": entry.link}
            self.table.append({name: printable(v) if isinstance(v, str) else v for name, v in row.items()})
        return self._indices[key]

    def evidence(self, case: Case, column: str, complaints: Sequence[str]) -> Json | None:
        """`complaints` say what is wrong with a case that is unexpected with no failure of its own."""
        unexplained = [Failure(text, case.message) for text in complaints]
        must = gating(case) + unexplained
        failures = []
        for failure in case.failures + unexplained:
            should = not any(failure is each for each in must)
            failures.append(
                {
                    "cause": self._cause(failure, should),
                    "symptom": self._strings(failure.text),
                    "where": self._strings(failure.where),
                    "stack": self._strings(clipped("\n".join(frame.text for frame in failure.stack))),
                    "should": should,
                    "inferred": failure.inferred,
                }
            )
        if not failures:
            return None
        evidence: Json = {"failures": failures, "stability": case.stability, "trimmed": True}
        examples = {(failure["cause"], column) for failure in failures}
        self._pending.append((min(self._examples[each] for each in examples), case.expected, case, evidence))
        self._examples.update(examples)
        return evidence

    def add_details(self) -> None:
        """Spend the budget: on one example of each cause on each device, then on a second, and so on."""
        limit = self._strings.size + BUDGET
        for _, _, case, evidence in sorted(self._pending, key=lambda pending: pending[:2]):
            if self._strings.size > limit:
                return
            details = [failure.detail for failure in case.failures] + [case.message] * len(
                evidence["failures"]
            )
            for failure, detail in zip(evidence["failures"], details, strict=False):
                failure["detail"] = self._strings(clipped(detail))
            evidence["calls"] = self._strings.each(_calls(case))
            evidence["log"] = self._strings(clipped(case.output))
            evidence["trimmed"] = False
            # A line that is shared still costs its index.
            limit -= 2 * len(evidence["calls"])

"""What the page shows for each failure: its words, its calls and its log, within a budget."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from urcts.report.calls import step_text
from urcts.report.strings import Strings
from urcts.results.acceptance import gating
from urcts.results.model import Case, Failure, Step

#: The characters of details, traces and logs that a page holds. Compressed, they take a fraction of that.
BUDGET = 6_000_000
_MOST_CHARACTERS = 6_000
#: Shared among the failures of a case, though each has `_LEAST_STEPS`.
_MOST_STEPS = 200
_LEAST_STEPS = 40

Json = dict[str, Any]


def clipped(text: str, limit: int = _MOST_CHARACTERS) -> str:
    """The start and the end, since a log's first error and its last words both matter."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[{len(text) - limit:,} characters left out]\n{text[-limit // 2 :]}"


def _without_repeats(trace: list[Step]) -> Iterator[Step]:
    """A test that polls would otherwise push all else out of sight."""
    for step, same in groupby(trace):
        repeats = sum(1 for _ in same) - 1
        yield from [step, {"op": "repeats", "times": repeats}] if repeats > 1 else [step] * (1 + repeats)


def _calls(case: Case, wanted: Collection[int]) -> tuple[list[str], dict[int, int]]:
    """The steps around the failures with these indices, and the line of each failure among them."""
    trace = list(_without_repeats(case.trace))
    failures = {
        at: index
        for at, step in enumerate(trace)
        if step.get("op") == "failure" and isinstance(index := step.get("index"), int)
    }
    places = [at for at, index in failures.items() if index in wanted] or [len(trace)]
    width = _MOST_STEPS if len(trace) <= _MOST_STEPS else max(_LEAST_STEPS, _MOST_STEPS // len(places))
    shown: set[int] = set()
    for at in places:
        start = max(0, min(at + width // 4, len(trace)) - width)
        shown.update(range(start, min(start + width, len(trace))))
    lines: list[str] = []
    line_of, following = {}, 0
    for at in [*sorted(shown), len(trace)]:
        if at > following:
            lines.append(f"// {at - following:,} steps left out")
        if at in failures:
            line_of[failures[at]] = len(lines)
        lines += [clipped(step_text(step, case.failures), 1000) for step in trace[at : at + 1]]
        following = at + 1
    return lines, line_of


class _Pending(NamedTuple):
    #: The lower, the sooner it gets its details.
    rank: tuple[int, bool]
    case: Case
    #: The case's own, and then the complaints about it.
    failures: list[Failure]
    #: The indices of those that the calls must show.
    wanted: set[int]
    evidence: Json


class Evidence:
    def __init__(self, strings: Strings) -> None:
        self._strings = strings
        self._counts: Counter[tuple[int, int]] = Counter()
        self._pending: list[_Pending] = []

    def add(
        self, case: Case, column: int, failures: Sequence[tuple[Failure, int]], examples: Collection[int]
    ) -> Json:
        """`failures` come with their causes. `examples` are the indices of those that stand for a cause."""
        advice = {id(each) for each in case.failures} - {id(each) for each in gating(case)}
        packed = [
            {
                "cause": cause,
                "symptom": self._strings(failure.text),
                "meaning": self._strings(failure.meaning),
                "where": self._strings(failure.where),
                "stack": self._strings(clipped("\n".join(frame.text for frame in failure.stack))),
                "unclear": self._strings(failure.unclear or ""),
                "should": id(failure) in advice,
                "inferred": failure.inferred,
            }
            for failure, cause in failures
        ]
        evidence: Json = {"failures": packed, "stability": case.stability, "trimmed": True}
        firsts = {(cause, column): index for index, (_, cause) in reversed(list(enumerate(failures)))}
        rank = 0 if examples else 1 + min(self._counts[each] for each in firsts)
        self._counts.update(firsts.keys())
        wanted = {*examples, *firsts.values(), *range(_MOST_STEPS // _LEAST_STEPS)}
        self._pending.append(
            _Pending((rank, case.expected), case, [f for f, _ in failures], wanted, evidence)
        )
        return evidence

    def add_details(self) -> None:
        """Spend the budget: on the example of each cause on each device, then on a second, and so on."""
        limit = self._strings.size + BUDGET
        for _, case, failures, wanted, evidence in sorted(self._pending, key=lambda each: each.rank):
            if self._strings.size > limit:
                return
            lines, line_of = _calls(case, wanted)
            for index, (failure, packed) in enumerate(zip(failures, evidence["failures"], strict=True)):
                packed |= {"detail": self._strings(clipped(failure.detail)), "line": line_of.get(index)}
            evidence["calls"] = self._strings.each(lines)
            evidence["log"] = self._strings(clipped(case.output))
            evidence["trimmed"] = False
            # A line that is shared still costs its index.
            limit -= 2 * len(lines)

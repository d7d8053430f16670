"""The page's table of causes: each with its severity, example, bug report and first run on each device."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import permutations

from urcts.report import rerun
from urcts.report.matrix import Matrix
from urcts.report.page_evidence import Json
from urcts.report.repro import for_cause
from urcts.report.runs import Placed
from urcts.report.strings import Strings
from urcts.report.wording import plain, row_name
from urcts.results.blame import unlabelled
from urcts.results.causes import Cause
from urcts.results.model import Case
from urcts.results.severity import Severity, worst_of
from urcts.results.text import markdown, printable

#: The characters of bug reports that a page holds. What several have in common counts once.
BUDGET = 6_000_000
#: Each takes some milliseconds to write.
MOST_REPORTS = 1500
#: Of a program that is too long for its report, and is offered as a file.
_LONGEST_PROGRAM = 250_000


@dataclass
class _Sighting:
    """A cause on one device."""

    placed: Placed
    #: Only those of its failures that have its severity.
    worst: Cause
    packed: Json
    #: How many devices come before this one, of those that have the cause.
    position: int


class CauseTable:
    def __init__(self, matrix: Matrix, strings: Strings) -> None:
        self.rows: list[Json] = []
        self._matrix = matrix
        self._strings = strings
        self._entries = {entry.id: entry for entry in matrix.expectations.deviations}
        self._indices: dict[str, int] = {}
        #: The index of each failure's cause, by the failure's identity.
        self._of_failure: dict[int, int] = {}
        #: The indices of the failures that are examples, by the case's identity.
        self._examples: dict[int, list[int]] = defaultdict(list)
        sightings = [
            self._sighting(placed, column, cause)
            for column, placed in enumerate(matrix.placed)
            for cause in placed.causes
        ]
        self._add_examples(sightings)
        self._add_likenesses()

    def of_failures(self, case: Case) -> list[int]:
        return [self._of_failure[id(failure)] for failure in case.failures]

    def examples_in(self, case: Case) -> list[int]:
        return self._examples.get(id(case), [])

    def of_complaint(self, text: str, column: int) -> int:
        """A case can be unexpected with no failure, such as one that was not run."""
        row = {"title": text, "should": False, "untriaged": True, "blame": "unknown"}
        index = self._index(text, row)
        self.rows[index]["on"][column] = {"severity": Severity.OTHER}
        return index

    def _index(self, key: str, row: Json) -> int:
        if key not in self._indices:
            self._indices[key] = len(self.rows)
            texts = {name: printable(v) for name, v in (row | {"key": key}).items() if isinstance(v, str)}
            self.rows.append(row | texts | {"on": {}, "alike": []})
        return self._indices[key]

    def _described(self, cause: Cause) -> Json:
        should = cause.example.signature.advice
        blame = "spec" if all(each.failure.unclear for each in cause.findings) else "unknown"
        row = {"title": cause.caption, "should": should, "untriaged": not should, "blame": blame}
        if entry := self._entries.get(cause.example.failure.deviation or ""):
            row |= {"title": entry.title, "known": entry.id, "untriaged": entry.untriaged}
            row |= {"reason": f"{entry.reason} {entry.intended}".strip(), "link": entry.link}
            row |= {"spec": plain(entry.spec), "blame": blame if entry.untriaged else entry.kind}
        return row

    def _sighting(self, placed: Placed, column: int, cause: Cause) -> _Sighting:
        index = self._index(cause.key, self._described(cause))
        self._of_failure.update((id(each.failure), index) for each in cause.findings)
        severity, worst = worst_of(cause)
        packed: Json = {"severity": severity}
        if since := self._matrix.since(placed, cause):
            run = since.run
            packed["since"] = {"text": printable(since.text), "started": run.started, "url": run.url}
            packed["since"]["now"] = since.is_now
        sighting = _Sighting(placed, worst, packed, len(self.rows[index]["on"]))
        self.rows[index]["on"][column] = packed
        return sighting

    def _paragraphs(self, text: str) -> list[int]:
        """Programs share most of theirs."""
        return self._strings.each(text.split("\n\n"))

    def _add_examples(self, sightings: list[_Sighting]) -> None:
        """Bug reports go to one device of each cause, then to a second, and so on. New causes come first."""
        limit = self._strings.size + BUDGET
        sightings.sort(key=lambda each: (each.position, not each.worst.is_new, each.packed["severity"]))
        for count, each in enumerate(sightings):
            case, index = each.worst.example.case, each.worst.example.index
            if count < MOST_REPORTS and self._strings.size < limit:
                made = for_cause(each.placed.run.results, each.worst, self._matrix.expectations)
                case, index, program = made.case, made.failure, made.files.get("repro.c", "")
                note = markdown(rerun.runtime_note(each.placed.column.runtime))
                each.packed["report"] = self._paragraphs(made.report + f"\n{note}\n" * bool(note))
                if len(program) <= _LONGEST_PROGRAM and program.strip() not in made.report:
                    each.packed["program"] = self._paragraphs(program)
            each.packed["example"] = [self._strings(case.id), index]
            self._examples[id(case)].append(index)

    def _add_likenesses(self) -> None:
        """Two adapters' causes are alike if half of the checks that one of them fails are the other's too."""
        checks: dict[int, set[tuple[str, str]]] = defaultdict(set)
        adapters = defaultdict(set)
        for placed in self._matrix.placed:
            for cause in placed.causes:
                index = self._indices[cause.key]
                adapters[index].add(placed.column.device.adapter)
                checks[index].update(
                    (row_name(f.case), unlabelled(f.failure.symptom)) for f in cause.findings
                )
        failing = defaultdict(list)
        for index, own in checks.items():
            for check in own:
                failing[check].append(index)
        common = Counter(pair for indices in failing.values() for pair in permutations(indices, 2))
        for (one, other), count in sorted(common.items()):
            if adapters[other] - adapters[one] and 2 * count >= min(len(checks[one]), len(checks[other])):
                self.rows[one]["alike"].append(other)

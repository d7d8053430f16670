"""Turns a failure into a C program and a bug report; docs/repro.md describes them."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from urcts.errors import UsageError
from urcts.paths import write_atomically
from urcts.report.calls import step_text
from urcts.report.repro.batch import batch_script
from urcts.report.repro.bug_report import bug_report
from urcts.report.repro.c_text import Unreplayable
from urcts.report.repro.origin import Origin
from urcts.report.repro.program import c_program
from urcts.report.repro.pruning import prune
from urcts.report.repro.replay import plan
from urcts.report.repro.script import shell_script
from urcts.results.acceptance import status_of
from urcts.results.causes import Cause
from urcts.results.expectations import Expectations
from urcts.results.model import Case, Results
from urcts.results.text import line

_FILES = ("repro.c", "repro.sh", "repro.cmd", "trace.txt", "report.md")
#: So many examples of a cause are tried for one that has a program.
_MOST_EXAMPLES = 25
#: What reading a trace of the wrong shape raises.
_DAMAGE = (
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
    ArithmeticError,
    StopIteration,
    RecursionError,
    zlib.error,
)


@dataclass
class Reproducer:
    case: Case
    #: The index of the failure that it shows.
    failure: int
    #: Texts by file name.
    files: dict[str, str] = field(default_factory=dict)
    #: Why it has no program, as a clause that follows "because"; empty if it has one.
    obstacle: str = ""

    @property
    def report(self) -> str:
        """The bug report, in Markdown."""
        return self.files["report.md"]

    def save(self, folder: Path) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        report = folder / "report.md"
        ours = report.is_file() and b"With the conformance suite:" in report.read_bytes()
        if theirs := [name for name in _FILES if not ours and (folder / name).exists()]:
            raise UsageError(f"--out: urcts did not write {folder / theirs[0]}, and will not replace it")
        for name in _FILES:
            if name in self.files:
                write_atomically(folder / name, self.files[name].encode(errors="backslashreplace"))
            else:
                (folder / name).unlink(missing_ok=True)  # it would pass for this failure's
        return [folder / name for name in _FILES if name in self.files]


def _attempt(origin: Origin, index: int, whole: bool) -> Reproducer:
    try:
        replay = plan(origin.case, index)
        if not whole:
            prune(replay)
        script = batch_script if origin.is_from_windows else shell_script
        files = {"repro.c": c_program(origin, replay), origin.script: script(origin, replay)}
    except Unreplayable as reason:
        return Reproducer(origin.case, index, obstacle=line(str(reason), 300))
    except _DAMAGE as error:
        return Reproducer(origin.case, index, obstacle=f"the trace is damaged ({line(repr(error), 100)})")
    return Reproducer(origin.case, index, files)


def _urgency(case: Case, index: int) -> tuple[bool, ...]:
    failure = case.failures[index]
    return failure.level != "must", failure.deviation is not None, status_of(case, failure) == "failed"


def _first_with_a_program(
    results: Results,
    failures: Iterable[tuple[Case, int]],
    known: Expectations | None,
    whole: bool,
) -> Reproducer:
    """For the first of these failures, each a case and an index, that has a program; or else for the first.

    `known` has the entries that the failures name. `whole` keeps every recorded call.
    """
    attempts = (_attempt(Origin(results, case), index, whole) for case, index in failures)
    made = next(attempts)
    if made.obstacle:
        made = next((other for other in attempts if not other.obstacle), made)
    case, failure = made.case, made.case.failures[made.failure]
    calls = [line(step_text(step, case.failures)) for step in case.trace] if made.obstacle else []
    if made.obstacle:
        made.files["trace.txt"] = "".join(f"{call}\n" for call in calls)
    ends = (at + 1 for at, step in enumerate(case.trace) if step.get("index") == made.failure)
    leading = calls[: next(ends, len(calls))]
    entry = next((each for each in known.deviations if each.id == failure.deviation), None) if known else None
    made.files["report.md"] = bug_report(
        Origin(results, case), failure, entry, made.files, made.obstacle, leading
    )
    return made


def for_cause(
    results: Results, cause: Cause, known: Expectations | None = None, whole: bool = False
) -> Reproducer:
    """For its smallest example that has a program. A failure that only follows from it is no example."""
    examples = ((each.case, each.index) for each in cause.findings if each not in cause.consequences)
    return _first_with_a_program(results, islice(examples, _MOST_EXAMPLES), known, whole)


def reproducer(
    results: Results,
    case: Case,
    failure: int | None = None,
    whole: bool = False,
    known: Expectations | None = None,
) -> Reproducer:
    """For the failure of that index; by default, for the first of the most urgent ones that has a program."""
    if not case.failures:
        raise UsageError(f"{line(case.id)} has no failure to reproduce")
    indices = sorted(
        range(len(case.failures)) if failure is None else [failure], key=lambda i: _urgency(case, i)
    )
    urgent = [index for index in indices if _urgency(case, index)[:2] == _urgency(case, indices[0])[:2]]
    return _first_with_a_program(results, [(case, index) for index in urgent], known, whole)

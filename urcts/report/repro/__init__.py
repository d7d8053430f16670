"""Turns a failure into a C program and a bug report; docs/repro.md describes them."""

import zlib
from dataclasses import dataclass, field
from pathlib import Path

from urcts.errors import UsageError
from urcts.paths import write_atomically
from urcts.report.calls import step_text
from urcts.report.repro.bug_report import bug_report
from urcts.report.repro.c_text import Unreplayable
from urcts.report.repro.origin import Origin
from urcts.report.repro.program import c_program
from urcts.report.repro.pruning import prune
from urcts.report.repro.replay import plan
from urcts.report.repro.script import shell_script
from urcts.results.acceptance import status_of
from urcts.results.model import Case, Results, Step
from urcts.results.text import line

__all__ = ["Reproducer", "reproducer", "write"]

_FILES = ("repro.c", "repro.sh", "trace.txt", "report.md")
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
    #: The index of the failure that it shows.
    failure: int
    #: Texts by file name.
    files: dict[str, str] = field(default_factory=dict)
    #: Why it has no program, as a clause that follows "because"; empty if it has one.
    obstacle: str = ""

    def save(self, folder: Path) -> list[Path]:
        folder.mkdir(parents=True, exist_ok=True)
        report = folder / "report.md"
        ours = report.is_file() and b"With the conformance suite:" in report.read_bytes()
        if theirs := [name for name in _FILES if not ours and (folder / name).exists()]:
            raise UsageError(f"--out: urcts did not write {folder / theirs[0]}, and will not replace it")
        for name in _FILES:
            if name in self.files:
                write_atomically(folder / name, self.files[name].encode(errors="backslashreplace"))
            elif name == "trace.txt" or self.obstacle:
                (folder / name).unlink(missing_ok=True)  # it would pass for this failure's
        return [folder / name for name in _FILES if name in self.files]


def _attempt(origin: Origin, index: int, whole: bool) -> Reproducer:
    try:
        replay = plan(origin.case, index)
        if not whole:
            prune(replay)
        files = {"repro.c": c_program(origin, replay), "repro.sh": shell_script(origin, replay)}
    except Unreplayable as reason:
        return Reproducer(index, obstacle=line(str(reason), 300))
    except _DAMAGE as error:
        return Reproducer(index, obstacle=f"the trace is damaged ({line(repr(error), 100)})")
    return Reproducer(index, files)


def _urgency(case: Case, index: int) -> tuple[bool, ...]:
    failure = case.failures[index]
    return failure.level != "must", failure.deviation is not None, status_of(case, failure) == "failed"


def _step_line(step: Step, case: Case) -> str:
    try:
        return line(step_text(step, case.failures))
    except _DAMAGE:
        return "// a damaged step"


def reproducer(results: Results, case: Case, failure: int | None = None, whole: bool = False) -> Reproducer:
    """For the failure of that index; by default, for the first of the most urgent ones that has a program.

    `whole` keeps every recorded call.
    """
    if not case.failures:
        raise UsageError(f"{line(case.id)} has no failure to reproduce")
    origin = Origin(results, case)
    candidates = list(range(len(case.failures))) if failure is None else [failure]
    most_urgent = min(_urgency(case, index) for index in candidates)
    candidates = [index for index in candidates if _urgency(case, index)[:2] == most_urgent[:2]]
    attempts = (
        _attempt(origin, index, whole) for index in sorted(candidates, key=lambda i: _urgency(case, i))
    )
    made = next(attempts)
    if made.obstacle:
        made = next((other for other in attempts if not other.obstacle), made)
    calls = [_step_line(step, case) for step in case.trace] if made.obstacle else []
    if made.obstacle:
        made.files["trace.txt"] = "".join(f"{call}\n" for call in calls)
    ends = (at + 1 for at, step in enumerate(case.trace) if step.get("index") == made.failure)
    leading = calls[: next(ends, len(calls))]
    made.files["report.md"] = bug_report(
        origin, case.failures[made.failure], made.files, made.obstacle, leading
    )
    return made


def write(results: Results, case: Case, folder: Path) -> list[Path]:
    """`repro.c`, `repro.sh` and `report.md`; or `trace.txt` and `report.md` where no program can replay it.

    `results` gives the case's blobs, device and runtime, and need not hold the case itself.
    """
    return reproducer(results, case).save(Path(folder))

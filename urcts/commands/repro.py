"""Write a C program and a bug report for a cause, or for a case that failed.

It reads stored results and needs no runtime. The exit code is 1 if no program can replay the failure;
the report and the trace are then written all the same.
"""

import argparse
import difflib
import re
from pathlib import Path

from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.report.repro import Reproducer, for_cause, reproducer
from urcts.results import store
from urcts.results.acceptance import accept
from urcts.results.causes import Cause, named
from urcts.results.columns import columns
from urcts.results.expectations import Expectations
from urcts.results.model import Case, Results
from urcts.results.text import line, shell

_MOST_LISTED = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subject",
        metavar="CAUSE|CASE",
        help="the key that a run printed for a cause, the id of an entry, or enough of a failed case's id",
    )
    parser.add_argument(
        "--results",
        type=Path,
        default=Path("reports"),
        metavar="RESULTS",
        help=f"{_stored.RESULTS_HELP} (default: %(default)s)",
    )
    _stored.add_expectations(parser)
    parser.add_argument(
        "--device", metavar="ID", help="use only this device; needed if the case failed on several"
    )
    parser.add_argument(
        "--failure", type=int, metavar="N", help="reproduce the case's Nth failure, counted from 1"
    )
    parser.add_argument(
        "--whole",
        action="store_true",
        help="keep every recorded call; try this if the program misses the bug",
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write to this folder (default: a folder in reports/repro)"
    )


def _listed(message: str, names: list[str]) -> UsageError:
    more = [f"and {len(names) - _MOST_LISTED} more"] if len(names) > _MOST_LISTED else []
    return UsageError("\n  ".join([message, *(line(name, 300) for name in names[:_MOST_LISTED]), *more]))


def _nearest_failed(wanted: str, cases: list[Case]) -> list[str]:
    def likeness(case_id: str) -> tuple[int, float]:
        matcher = difflib.SequenceMatcher(None, wanted[-200:], case_id[-200:], autojunk=False)
        return sum(block.size for block in matcher.get_matching_blocks() if block.size > 2), matcher.ratio()

    words = set(re.findall(r"[^\W_]+", wanted[-200:].lower()))
    failed = sorted({case.id for case in cases if case.failures})
    failed.sort(key=lambda case_id: -sum(word in case_id.lower() for word in words))
    return sorted(failed[:300], key=likeness, reverse=True)[:3]


def _cases_on(results: Results, device: str | None) -> list[Case]:
    cases = [case for case in results.cases if device in (None, case.device)]
    if device is not None and not cases:
        slugs = sorted({case.device for case in results.cases})
        raise _listed(f"the results have no device {line(device, 200)!r}. They have:", slugs)
    return cases


def _add_entries(results: Results, known: Expectations) -> None:
    """Name the entry of each failure. One that this file does not describe keeps what the run found."""
    for column in columns(results):
        for case in filter(lambda case: case.failures, column.cases.values()):
            stored = [failure.deviation for failure in case.failures]
            accept(case, column.device, column.runtime, known)
            for failure, name in zip(case.failures, stored, strict=True):
                failure.deviation = failure.deviation or name


def _find_case(cases: list[Case], wanted: str) -> Case:
    matching = [case for case in cases if case.id == wanted] or [case for case in cases if wanted in case.id]
    failed = [case for case in matching if case.failures]
    if not failed:
        statuses = " or ".join(sorted({case.status for case in matching}))
        problem = (
            f"has nothing to reproduce: its status is {statuses}"
            if matching
            else "names no case and no cause"
        )
        nearest = _nearest_failed(wanted, cases)
        advice = "The nearest cases that failed:" if nearest else "No case failed."
        raise _listed(f"{line(wanted, 300)!r} {problem}. {advice}", nearest)
    if len(ids := sorted({case.id for case in failed})) > 1:
        raise _listed(f"{line(wanted, 300)!r} names {len(ids)} cases that failed:", ids)
    if len(failed) > 1:
        raise _listed("the case failed on several devices. Give --device:", [case.device for case in failed])
    return failed[0]


def _numbered(case: Case) -> list[str]:
    return [f"{number}. {failure.text}" for number, failure in enumerate(case.failures, start=1)]


def _reproducer(arguments: argparse.Namespace) -> tuple[Reproducer, Cause | None]:
    results, known = store.load(arguments.results), _stored.load_expectations(arguments)
    wanted: str = arguments.subject
    number: int | None = arguments.failure
    cases = _cases_on(results, arguments.device)
    cause = named(cases, wanted)  # as the run printed it, whatever entries have been written since
    _add_entries(results, known)
    if cause := cause or named(cases, wanted):
        if number is not None:
            raise UsageError(f"--failure picks a failure of a case, and {line(wanted, 200)!r} is a cause")
        return for_cause(results, cause, known, arguments.whole), cause
    if any(entry.id == wanted for entry in known.deviations):
        raise UsageError(f"no failure in these results shows the entry {wanted!r}")
    case = _find_case(cases, wanted)
    if number is not None and not 1 <= number <= len(case.failures):
        raise _listed(f"--failure {number}: the case's failures are:", _numbered(case))
    return reproducer(results, case, None if number is None else number - 1, arguments.whole, known), None


def main(arguments: argparse.Namespace) -> int:
    made, cause = _reproducer(arguments)
    case = made.case
    name = re.sub(r"[^A-Za-z0-9_]+", "-", cause.key if cause else case.id.rpartition("::")[2]).strip("-")
    folder: Path = arguments.out or Path("reports", "repro", name[:120] or "case")
    if folder.is_file():
        raise UsageError(f"--out {folder}: name a folder")

    paths = made.save(folder)
    print(line(case.failures[made.failure].text, 300))
    if cause:
        print(f"The example is {line(case.id, 300)} on {line(case.device, 200)}.")
    elif len(case.failures) > 1:
        print(f"This is failure {made.failure + 1} of {len(case.failures)}; --failure N takes another.")
    print(*(f"  {line(str(path))}" for path in paths), sep="\n")
    if made.obstacle:
        print(f"No C program can replay this, because {made.obstacle}.")
        return 1
    if "repro.cmd" in made.files:
        print(f"On Windows, run {line(str(folder / 'repro.cmd'))}")
    else:
        print(f"Run it with: sh {shell(str(folder / 'repro.sh'))}")
    return 0

"""Write a C program and a bug report for a case that failed.

It reads stored results and needs no runtime. The exit code is 1 if no program can replay the failure;
the report and the trace are then written all the same.
"""

import argparse
import difflib
import re
from pathlib import Path

from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.report.repro import reproducer
from urcts.results import store
from urcts.results.model import Case, Results
from urcts.results.text import line, shell

_MOST_LISTED = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("case", metavar="CASE", help="a case's id, or a part that only one failed case has")
    parser.add_argument(
        "--results",
        type=Path,
        default=Path("reports"),
        metavar="RESULTS",
        help=f"{_stored.RESULTS_HELP} (default: %(default)s)",
    )
    parser.add_argument("--device", metavar="SLUG", help="needed if the case failed on several devices")
    parser.add_argument("--failure", type=int, metavar="N", help="which of the case's failures, from 1")
    parser.add_argument("--whole", action="store_true", help="keep every recorded call")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: reports/repro/ and the case's name")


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


def find_case(results: Results, wanted: str, device: str | None) -> Case:
    cases = [case for case in results.cases if device in (None, case.device)]
    if device is not None and not cases:
        slugs = sorted({case.device for case in results.cases})
        raise _listed(f"the results have no device {line(device, 200)!r}. They have:", slugs)
    named = [case for case in cases if case.id == wanted] or [case for case in cases if wanted in case.id]
    failed = [case for case in named if case.failures]
    if not failed:
        statuses = " or ".join(sorted({case.status for case in named}))
        problem = f"has nothing to reproduce: its status is {statuses}" if named else "names no case"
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


def main(arguments: argparse.Namespace) -> int:
    case = find_case(results := store.load(arguments.results), arguments.case, arguments.device)
    number: int | None = arguments.failure
    if number is not None and not 1 <= number <= len(case.failures):
        raise _listed(f"--failure {number}: the case's failures are:", _numbered(case))
    name = re.sub(r"[^A-Za-z0-9_]+", "-", case.id.rpartition("::")[2]).strip("-")[:120]
    folder: Path = arguments.out or Path("reports", "repro", name or "case")
    if folder.is_file():
        raise UsageError(f"--out {folder}: name a folder")

    made = reproducer(results, case, None if number is None else number - 1, arguments.whole)
    paths = made.save(folder)
    print(line(case.failures[made.failure].text, 300))
    if len(case.failures) > 1:
        print(f"This is failure {made.failure + 1} of {len(case.failures)}; --failure N takes another.")
    print(*(f"  {line(str(path))}" for path in paths), sep="\n")
    if made.obstacle:
        print(f"No C program can replay this, because {made.obstacle}.")
        return 1
    print(f"Run it with: sh {shell(str(folder / 'repro.sh'))}")
    return 0

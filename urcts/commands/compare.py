"""Show what broke, what was fixed, what was lost and what is new between two runs.

The exit code suits `git bisect run`: 1 if a case broke or a passing case was lost, 125 if there is
nothing to compare or the second run did not finish, and 0 otherwise. A known flake counts neither way.
"""

import argparse
from pathlib import Path

from urcts.commands import _stored
from urcts.report import compare_text
from urcts.results import store
from urcts.results.compare import compare
from urcts.results.model import Case
from urcts.results.patterns import matches_any

_FORMATS = {"text": compare_text.as_text, "markdown": compare_text.as_markdown, "json": compare_text.as_json}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", type=Path, metavar="A", help=f"the earlier run: {_stored.RESULTS_HELP}")
    parser.add_argument("after", type=Path, metavar="B", help="the later run")
    parser.add_argument(
        "--format", choices=_FORMATS, default="text", help="print in this format (default: text)"
    )
    for option, metavar, meaning in [
        ("--case", "ID", "compare only the cases with this id, in which * stands for any text"),
        ("--entry-point", "NAME", "compare only the cases that check this function"),
    ]:
        parser.add_argument(
            option, action="append", default=[], metavar=metavar, help=f"{meaning}; may be repeated"
        )
    _stored.add_backend(parser)
    _stored.add_expectations(parser)


def main(arguments: argparse.Namespace) -> int:
    before, after = store.load(arguments.before), store.load(arguments.after)
    known = _stored.load_expectations(arguments)
    _stored.check_backends(
        arguments.backend, known, (each.backend for each in before.devices + after.devices)
    )

    def wanted(case: Case) -> bool:
        filters = [
            (arguments.case, [case.id, case.id.partition("[")[0]]),
            (arguments.entry_point, case.entry_points),
            (arguments.backend, [case.backend]),
        ]
        return all(any(matches_any(asked, value) for value in values) for asked, values in filters if asked)

    comparison = compare(before, after, known, wanted)
    print(_FORMATS[arguments.format](comparison))
    return comparison.exit_code

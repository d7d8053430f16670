"""Say whether each device conforms to the spec, and give its score in each area.

Known deviations count as failures here. The exit code is 0 whatever the verdicts are.
"""

import argparse
from pathlib import Path

from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.report import badge, scores
from urcts.report.runs import judge_all, place
from urcts.results import store
from urcts.results.expectations import Expectations
from urcts.results.text import line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help=_stored.RESULTS_HELP)
    parser.add_argument(
        "--format",
        choices=["text", "markdown", "json", "svg"],
        default="text",
        help="print in this format, where svg is a badge (default: text)",
    )
    parser.add_argument(
        "--device", action="append", default=[], metavar="ID", help="score only this device; may be repeated"
    )


def main(arguments: argparse.Namespace) -> int:
    sources = {str(path): store.load(path) for path in arguments.results}
    placed = place(judge_all(sources, Expectations(), None))
    slugs = sorted({each.column.device.slug for each in placed})
    for slug in arguments.device:
        if slug not in slugs:
            raise UsageError(
                line(f"these results have no device {slug!r}; they have {', '.join(slugs) or 'none'}")
            )
    devices = [each.scored for each in placed if each.column.device.slug in (arguments.device or slugs)]
    if arguments.format == "json":
        print(scores.as_json(devices), end="")
    elif arguments.format == "svg":
        print(badge.render(devices), end="")
    else:
        lines = (
            scores.as_text(devices, areas=True) if arguments.format == "text" else scores.as_markdown(devices)
        )
        print("\n".join(lines) or "No device was tested.")
    return 0

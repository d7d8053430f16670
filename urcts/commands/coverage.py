"""List which statements of ur_api.h are tested, which cannot be tested, and which have no test yet."""

import argparse
import json
from pathlib import Path

import msgspec

from urcts.commands import _stored
from urcts.errors import NoRuntimeError, UsageError
from urcts.report import ledger, ledger_text, untestable
from urcts.results import store
from urcts.results.model import Case, Results, Statement
from urcts.spec import Spec, parse

_LAST_RUN = Path("reports/results.json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results",
        nargs="*",
        type=Path,
        metavar="RESULTS",
        help=f"{_stored.RESULTS_HELP} (default: {_LAST_RUN})",
    )
    parser.add_argument("--header", type=Path, metavar="FILE", help="take the statements from this ur_api.h")
    parser.add_argument(
        "--format",
        choices=["text", "json", "markdown"],
        default="text",
        help="print in this format (default: text)",
    )
    parser.add_argument(
        "--state",
        action="append",
        choices=[*ledger.STATES, "all"],
        help="list the statements in this state; may be repeated (default: untested; for JSON, all)",
    )
    parser.add_argument(
        "--never-run", action="store_true", help="list the cases that ran on no device, and no statements"
    )
    parser.add_argument(
        "--fail-on-untested", action="store_true", help="exit with 1 if a statement is untested"
    )


def _read_header(path: Path) -> Spec:
    try:
        return parse(path.read_text("utf-8", errors="replace"), str(path))
    except NoRuntimeError as error:
        raise UsageError(str(error)) from error


def _statements(runs: list[Results], spec: Spec | None) -> list[Statement]:
    if spec:
        return ledger.statements_of(spec)
    if not runs:
        raise UsageError(f"there is no {_LAST_RUN}; run `urcts run` first, or name results or a --header")
    if statements := ledger.fullest(runtime for run in runs for runtime in run.runtimes):
        return statements
    raise UsageError("these results do not hold the statements of their header; name it with --header")


def _cases_by_header(runs: list[Results], spec: Spec | None) -> list[tuple[dict[str, list[str]], list[Case]]]:
    if spec:
        codes = {name: function.codes for name, function in spec.functions.items()}
        return [(codes, run.cases) for run in runs]
    return [pair for run in runs for pair in ledger.cases_by_header(run)]


def main(arguments: argparse.Namespace) -> int:
    paths = arguments.results or ([_LAST_RUN] if _LAST_RUN.exists() else [])
    runs = [store.load(path) for path in paths]
    if arguments.never_run:
        if not runs:
            raise UsageError(f"there is no {_LAST_RUN}; run `urcts run` first, or name results")
        print(ledger_text.never_run([case for run in runs for case in run.cases]))
        return 0
    spec = _read_header(arguments.header) if arguments.header else None
    statements = _statements(runs, spec)
    reasons = untestable.load()
    whole = ledger.Ledger(
        ledger.entries(statements, (case for run in runs for case in run.cases), reasons),
        ledger.unlisted_codes(_cases_by_header(runs, spec)),
        ledger.unused_reasons(statements, reasons),
    )

    states = arguments.state or ["all" if arguments.format == "json" else "untested"]
    listed = [e for e in whole.entries if "all" in states or e.state in states or e.kind == "unread"]
    if arguments.format == "json":
        print(json.dumps(msgspec.to_builtins(msgspec.structs.replace(whole, entries=listed)), indent=1))
    elif arguments.format == "markdown":
        print(ledger_text.as_markdown(whole, listed))
    else:
        print(ledger_text.as_text(whole, listed))
    return int(arguments.fail_on_untested and any(entry.state == "untested" for entry in whole.entries))

"""Say whether stored results have any failure that is not a known deviation.

This needs no runtime. The exit code is 0 if the gate passes, 1 if it fails, and 3 if a backend that was
asked for is absent.
"""

import argparse
from pathlib import Path

from urcts.commands import _stored
from urcts.report.summary import markdown_summary, summary
from urcts.results import expectations, store
from urcts.results.columns import only_backends
from urcts.results.gate import judge
from urcts.results.model import Absence, Results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS", help=_stored.RESULTS_HELP)
    _stored.add_expectations(parser)
    _stored.add_no_untriaged(parser)
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="RESULTS",
        help=_stored.BASELINE_HELP,
    )
    _stored.add_backend(parser)
    _stored.add_summary(parser)


def main(arguments: argparse.Namespace) -> int:
    known = _stored.load_expectations(arguments)
    results = store.load(arguments.results)
    baseline = store.load(arguments.baseline) if arguments.baseline else None
    if arguments.backend:
        _stored.check_backends(arguments.backend, known, (device.backend for device in results.devices))
        results = only_backends(results, arguments.backend)
        results.absent = _absences(results, arguments.backend, known)
        baseline = baseline and only_backends(baseline, arguments.backend)
    verdict = judge(results, known, baseline)
    print(summary(results, verdict, arguments.results))
    if arguments.summary:
        _stored.append_summary(arguments.summary, markdown_summary(results, verdict))
    return verdict.exit_code


def _absences(results: Results, backends: list[str], known: expectations.Expectations) -> list[Absence]:
    """What the run missed of these backends. One with no device at all counts as asked for."""
    absences = []
    for backend in dict.fromkeys(backends):
        names = {backend, *(name for name, adapter in known.adapters.items() if adapter.backend == backend)}
        recorded = [absence for absence in results.absent if absence.adapter in names]
        if not any(device.backend == backend for device in results.devices):
            recorded = recorded or [Absence(backend, "these results hold no device of it.", "")]
            for absence in recorded:
                absence.requested = True
        absences += recorded
    return absences

"""Join shards, or runs on different devices, into one result and one report.

The gate is applied to the whole, and gives the exit code. A missing shard fails it.
"""

import argparse
from contextlib import suppress
from pathlib import Path

from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.report.folder import claimed
from urcts.report.summary import summary
from urcts.results import store
from urcts.results.merge import merge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULTS", help=_stored.RESULTS_HELP)
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="DIR",
        help="write the results and the report to this folder",
    )
    _stored.add_expectations(parser)
    _stored.add_no_untriaged(parser)


def main(arguments: argparse.Namespace) -> int:
    # The templates' library is slow to import, and `urcts --help` imports every command.
    from urcts.report.outputs import write_all

    try:
        known = _stored.load_expectations(arguments)
        results = merge([store.load(path) for path in arguments.results])
    except UsageError:
        # An earlier merge's files must not pass for this one's. A part that lies there stays.
        inputs = {each for path in arguments.results for each in (path.resolve(), path.resolve().parent)}
        if arguments.out.is_dir() and arguments.out.resolve() not in inputs:
            with suppress(UsageError), claimed(arguments.out):
                pass
        raise
    with claimed(arguments.out):
        verdict = write_all(results, known, arguments.out)
    print(summary(results, verdict, arguments.out))
    return verdict.exit_code

"""Update adapters.toml, so that its known deviations describe these results.

Each new cause of failures becomes an entry that is marked untriaged. An entry whose bug is fixed loses
what the results have disproved, and is removed if nothing is left. An inferred entry whose bug the results
show is confirmed. Of several --expectations, only the last file is changed. The exit code is 1 if the gate
would still fail, for a reason that no entry can accept.
"""

import argparse
import difflib
from pathlib import Path

from urcts import paths
from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.report.summary import summary
from urcts.results import expectations, store
from urcts.results.expect import revised
from urcts.results.expectations import Deviation
from urcts.results.gate import judge
from urcts.results.rewrite import rewritten
from urcts.results.text import counted, line
from urcts.results.toml_source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULTS", help=_stored.RESULTS_HELP)
    _stored.add_expectations(parser)
    parser.add_argument("--dry-run", action="store_true", help="show the change as a diff, and write nothing")


def main(arguments: argparse.Namespace) -> int:
    *others, path = arguments.expectations or [paths.EXPECTATIONS]
    if path == paths.EXPECTATIONS and paths.SUITE.match("urcts/suite") and not arguments.dry_run:
        raise UsageError(
            f"{path} is part of the installed package, and is not changed. Make a FILE of your own "
            "with the line `format = 1`, and pass --expectations shipped --expectations FILE"
        )
    source = Source.read(path)
    earlier = expectations.load(*others) if others else None
    old = expectations.parse(source, earlier)
    runs = [store.load(each) for each in arguments.results]
    own = [entry for entry in revised(old, runs) if old.files.get(entry.id, path) == path]
    edited = rewritten(source, own, earlier)
    new = expectations.parse(edited, earlier)

    if new.deviations == old.deviations:
        print(f"{path} is unchanged")
    elif arguments.dry_run:
        before, after = (each.text.replace("\r\n", "\n").split("\n") for each in (source, edited))
        print("\n".join(map(line, difflib.unified_diff(before, after, str(path), str(path), lineterm=""))))
    else:
        target = path.resolve()
        mode = target.stat().st_mode
        paths.write_atomically(target, edited.text.encode(edited.encoding))
        target.chmod(mode)
        _list_changes(old.deviations, new.deviations)

    failing = False
    for name, run in zip(arguments.results, runs, strict=True):
        verdict = judge(run, new)
        if not verdict.passed:
            failing = True
            print(f"\n{name} still fails the gate:\n{summary(run, verdict, name)}")
    return int(failing)


def _list_changes(old: list[Deviation], new: list[Deviation]) -> None:
    before = {entry.id: entry for entry in old}
    kept = {entry.id for entry in new}
    for entry in old:
        if entry.id not in kept:
            print(f"removed {entry.id}")
    for entry in new:
        if entry.id not in before:
            print(f"added {entry.id} ({counted(len(entry.cases), 'case')}, untriaged)")
        elif entry != before[entry.id]:
            print(f"{'narrowed' if entry.seen_on == before[entry.id].seen_on else 'confirmed'} {entry.id}")

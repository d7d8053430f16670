"""Print the known deviations of adapters.toml as Markdown, one for each root cause."""

import argparse

from urcts.commands import _stored
from urcts.errors import UsageError
from urcts.report import defects
from urcts.results.expectations import Deviation, Expectations
from urcts.results.patterns import release_numbers
from urcts.results.toml_source import nearest
from urcts.runtime.releases import RELEASES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ENTRY", help="print only the entries with these ids")
    parser.add_argument("--index", action="store_true", help="print one row for each entry")
    _stored.add_expectations(parser)


def _named(ids: list[str], known: Expectations) -> list[Deviation]:
    by_id = {entry.id: entry for entry in known.deviations}
    for name in ids:
        if name not in by_id:
            advice = f"; did you mean {nearest(name, by_id)!r}?" if by_id else ""
            raise UsageError(f"{known.sources[-1].path} has no entry {name[:100]!r}{advice}")
    return [by_id[name] for name in dict.fromkeys(ids)]


def main(arguments: argparse.Namespace) -> int:
    if arguments.ids and arguments.index:
        raise UsageError("--index lists every entry; give it or the ids of entries, not both")
    known, releases = _stored.load_expectations(arguments), sorted(RELEASES.values(), key=release_numbers)
    if arguments.ids:
        text = defects.render_entries(_named(arguments.ids, known), known, releases)
    else:
        text = (defects.render_index if arguments.index else defects.render)(known, releases)
    print(text, end="")
    return 0

"""Measures how failures are grouped into causes, against bugs that are known."""

import argparse
import dataclasses
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from urcts.errors import UrctsError
from urcts.results import expectations, gate, store
from urcts.results.acceptance import gating
from urcts.results.causes import Cause, causes
from urcts.results.expect import revised
from urcts.results.model import Case, Results
from urcts.results.text import counted, line

MOST_FOR_A_CAUSE = 1.5


class Score(NamedTuple):
    adapter: str
    #: The entries of `adapters.toml` that the results show.
    known: int
    #: The causes that the same failures make without those entries.
    groups: int
    #: Those of them that hold failures of several entries.
    mixed: int
    #: The entries that `urcts expect` then writes.
    written: int


def new_causes(cases: list[Case]) -> list[Cause]:
    return [cause for cause in causes(cases) if cause.is_new]


def scores(results: Results, known: expectations.Expectations) -> Iterator[Score]:
    gate.judge(results, known)
    entries = {id(failure): failure.deviation for case in results.cases for failure in gating(case)}
    empty = dataclasses.replace(known, deviations=[])
    written = revised(empty, [results])
    gate.judge(results, empty)
    for adapter in sorted({device.adapter for device in results.devices}):
        slugs = {device.slug for device in results.devices if device.adapter == adapter}
        groups = new_causes([case for case in results.cases if case.device in slugs])
        held = [{entries.get(id(each.failure)) for each in group.findings} - {None} for group in groups]
        count = sum(entry.adapters == [adapter] for entry in written)
        yield Score(adapter, len(set().union(*held)), len(groups), sum(len(each) > 1 for each in held), count)


def joined_pairs(by_bug: dict[str, list[Case]]) -> list[tuple[str, str]]:
    """The pairs of bugs whose failed cases, put together, have a cause in common."""
    bug_of = {id(case): bug for bug, cases in by_bug.items() for case in cases}
    return [
        (one, other)
        for one, other in itertools.combinations(by_bug, 2)
        if any(
            len({bug_of[id(case)] for case in cause.cases}) > 1
            for cause in new_causes(by_bug[one] + by_bug[other])
        )
    ]


def _known(paths: list[Path]) -> bool:
    known, within = expectations.load(), True
    for path in paths:
        for score in scores(store.load(path), known):
            within &= max(score.groups, score.written) <= MOST_FOR_A_CAUSE * score.known
            counts = (
                f"{score.known} known, {score.groups} groups, {score.mixed} mixed, {score.written} written"
            )
            print(line(f"{path} {score.adapter}: {counts}"), flush=True)
    return within


def _planted(paths: list[Path]) -> bool:
    by_bug = {str(path): [case for case in store.load(path).cases if not case.expected] for path in paths}
    for bug, cases in by_bug.items():
        print(line(f"{bug}: {counted(len(cases), 'case')}, {counted(len(new_causes(cases)), 'cause')}"))
    pairs = joined_pairs(by_bug)
    for pair in pairs:
        print(line(f"joined: {' and '.join(pair)}"))
    return not pairs


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.causes", description=__doc__, allow_abbrev=False)
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULTS")
    parser.add_argument("--planted", action="store_true", help="each is a run with one fault, on one device")
    arguments = parser.parse_args()
    try:
        return int(not (_planted if arguments.planted else _known)(arguments.results))
    except UrctsError as error:
        print(f"causes: {error}", file=sys.stderr)
        return error.exit_code


if __name__ == "__main__":
    sys.exit(main())

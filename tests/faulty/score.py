"""Switches on one quiet fault at a time, and prints which of them the suite catches."""

import argparse
import os
import sys
import tomllib
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

from tests.faulty import Fault, build, catalogue
from tests.faulty.trial import (
    CAUGHT,
    NEVER_TRIGGERED,
    NO_DEVICE,
    SURVIVED,
    Baseline,
    Suite,
    Verdict,
    try_fault,
)
from urcts.errors import UrctsError, UsageError
from urcts.paths import cache_folder
from urcts.results import store, text
from urcts.runtime.locate import locate
from urcts.spec import parse

UNOBSERVABLE, ERROR = "unobservable", "error"
_OUTCOMES = [CAUGHT, SURVIVED, NEVER_TRIGGERED, UNOBSERVABLE, NO_DEVICE, ERROR]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tests.faulty.score",
        description=__doc__,
        epilog="Other arguments go to every `urcts run`.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--kind", action="append", default=[], help="only this kind of fault; may be repeated")
    add("--fault", action="append", default=[], metavar="NAME", help="only this fault, or a pattern with *")
    add("--every", type=int, default=1, metavar="N", help="only every Nth fault, for a quick estimate")
    add("--full", action="store_true", help="run the whole suite before a fault is said to survive")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="faults to try at once")
    add("--baseline", type=Path, metavar="RESULTS", help="a faithful run of this suite, to save making one")
    add("--runtime", type=Path, metavar="DIR", help="the real runtime, if not the intel extra")
    add("--list", action="store_true", help="describe the faults and run nothing")
    return parser


def unobservable() -> dict[str, str]:
    """Patterns of faults that no legal program can see, with the reasons."""
    return tomllib.loads(Path(__file__).with_name("unobservable.toml").read_text())


def _select(faults: list[Fault], options: argparse.Namespace) -> list[Fault]:
    kinds = sorted({fault.kind for fault in faults})
    for kind in options.kind:
        if kind not in kinds:
            raise UsageError(f"--kind {kind}: the kinds are {', '.join(kinds)}")
    for pattern in options.fault:
        if not any(fnmatchcase(fault.name, pattern) for fault in faults):
            raise UsageError(f"--fault {pattern}: no such fault; --list names them")
    if min(options.every, options.jobs) < 1:
        raise UsageError("--every and --jobs take 1 or more")
    chosen = [
        fault
        for fault in faults
        if fault.kind in (options.kind or kinds)
        and any(fnmatchcase(fault.name, pattern) for pattern in options.fault or ["*"])
    ]
    if not chosen:
        raise UsageError("no quiet fault fits these options and this release")
    return chosen[:: options.every]


def _judge(fault: Fault, suite: Suite, baseline: Baseline, full: bool) -> Verdict:
    try:
        verdict = try_fault(fault, suite, baseline, full)
    except UsageError as error:
        return Verdict(ERROR, str(error))
    if verdict.outcome in (SURVIVED, NEVER_TRIGGERED):
        reasons = [reason for pattern, reason in unobservable().items() if fnmatchcase(fault.name, pattern)]
        return Verdict(UNOBSERVABLE, reasons[0]) if reasons else Verdict(verdict.outcome, fault.description)
    return verdict


def _print_totals(totals: dict[str, Counter[str]]) -> None:
    print(f"\n{'':16}", *_OUTCOMES, sep="  ")
    for kind, counts in [*totals.items(), ("all", sum(totals.values(), Counter()))]:
        print(f"{kind:16}", *(f"{counts[outcome]:{len(outcome)}}" for outcome in _OUTCOMES), sep="  ")


def _score(options: argparse.Namespace, extra: list[str]) -> int:
    real = locate(options.runtime)
    header = Path(real.header)
    faults = _select(catalogue(parse(header.read_text(encoding="utf-8"))), options)
    if options.list:
        for fault in faults:
            print(f"{fault.kind:16} {fault.name}  {fault.description}")
        return 0

    arguments = ["--loader", str(build(header, Path(real.loader), cache_folder())), "--header", real.header]
    if options.runtime:
        arguments += ["--runtime", str(options.runtime)]
    faithful = store.load(options.baseline) if options.baseline else Suite(arguments + extra).run("", None)[0]
    baseline = Baseline(faithful)
    print(
        f"Baseline: {len(baseline.cases)} cases, and {len(baseline.spoilt)} left out as unexpected.",
        flush=True,
    )

    suite = Suite([*arguments, "-n", "1", *extra])
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = pool.map(lambda fault: _judge(fault, suite, baseline, options.full), faults)
        for fault, verdict in zip(faults, verdicts, strict=True):
            totals[fault.kind][verdict.outcome] += 1
            print(f"{verdict.outcome:17} {fault.name}  {text.line(verdict.witness, 400)}", flush=True)
    _print_totals(totals)
    return int(
        any(counts[SURVIVED] or counts[NEVER_TRIGGERED] or counts[ERROR] for counts in totals.values())
    )


def main(argv: list[str] | None = None) -> int:
    try:
        return _score(*_parser().parse_known_args(argv))
    except UrctsError as error:
        print(f"score: {error}", file=sys.stderr)
        return error.exit_code


if __name__ == "__main__":
    sys.exit(main())

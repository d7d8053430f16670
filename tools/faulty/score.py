"""Switches on one quiet fault at a time, and prints which of them the suite catches."""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tools import pocl
from tools.faulty import Fault, build, catalogue
from tools.faulty.runner import Runner, with_runner
from tools.faulty.trial import CAUGHT, DEPTHS, NEVER_TRIGGERED, NO_DEVICE, SURVIVED, Baseline, Verdict, judge
from urcts.cache import cache_bytecode_apart, cache_folder
from urcts.errors import UrctsError, UsageError
from urcts.paths import EXPECTATIONS
from urcts.results import expectations, gate, store, text
from urcts.results.model import Case, Results
from urcts.runner.discovery import Discovery
from urcts.runtime.locate import Installation, locate
from urcts.spec import parse

UNOBSERVABLE = "unobservable"
_OUTCOMES = [CAUGHT, SURVIVED, NEVER_TRIGGERED, UNOBSERVABLE, NO_DEVICE]
_TIMEOUT = 20.0
#: What forked jobs inherit.
_shared: tuple[Runner, Baseline, Callable[..., Results]]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tools.faulty.score",
        description=__doc__,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--kind", action="append", default=[], help="only this kind of fault; may be repeated")
    add("--fault", action="append", default=[], metavar="NAME", help="only this fault, or a pattern with *")
    add("--every", type=int, default=1, metavar="N", help="only every Nth fault, for a quick estimate")
    add(
        "--depth",
        choices=DEPTHS,
        default="callers",
        help="the cases to try before a fault is said to survive",
    )
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="faults to try at once")
    add("--baseline", type=Path, metavar="RESULTS", help="a faithful run of this suite, to save making one")
    add("--runtime", type=Path, metavar="DIR", help="the real runtime, if not the intel extra")
    add("--pocl", action="store_true", help="run on pocl's two devices, for the faults that need two")
    add("--list", action="store_true", help="describe the faults and run nothing")
    add("paths", nargs="*", metavar="PATH", help="use only the tests under these paths")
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


def _try_in_discovery(fault: Fault, baseline: Baseline, run: Callable[..., Results]) -> Verdict:
    """What a device claims is read in discovery, so a wrong claim takes a run of its own."""
    with tempfile.TemporaryDirectory(prefix="urcts-fault-") as out:
        results = run(Path(out), "-x", URCTS_FAULT=fault.name)

        def needs_the_fault(case: Case) -> bool:
            again = [] if case.area == "process" else run(Path(out), "--case", case.id).cases
            return all(each.expected for each in again)

        witnesses = (case for case in results.cases if baseline.is_witness(case, True))
        verdict = judge(fault, baseline, ((case, True) for case in witnesses if needs_the_fault(case)))
    return verdict if verdict.outcome == CAUGHT else Verdict(SURVIVED)


def _try(fault: Fault, depth: int) -> Verdict:
    runner, baseline, run = _shared
    with closing(runner.run(fault.name, baseline.suspects(fault, depth))) as outcomes:
        verdict = judge(fault, baseline, outcomes)
    query = fault.hooks[0].query
    if verdict.outcome == SURVIVED and query and query.name.startswith("UR_DEVICE_INFO_"):
        verdict = _try_in_discovery(fault, baseline, run)
    if verdict.outcome in (SURVIVED, NEVER_TRIGGERED):
        reasons = [reason for pattern, reason in unobservable().items() if fnmatchcase(fault.name, pattern)]
        return Verdict(UNOBSERVABLE, reasons[0]) if reasons else Verdict(verdict.outcome, fault.description)
    return verdict


def _print_totals(totals: dict[str, Counter[str]]) -> None:
    print(f"\n{'':16}", *_OUTCOMES, sep="  ")
    for kind, counts in [*totals.items(), ("all", sum(totals.values(), Counter()))]:
        print(f"{kind:16}", *(f"{counts[outcome]:{len(outcome)}}" for outcome in _OUTCOMES), sep="  ")


def _try_all(
    faults: list[Fault],
    baseline: Baseline,
    run: Callable[..., Results],
    options: argparse.Namespace,
    runner: Runner,
) -> int:
    global _shared
    _shared = runner, baseline, run
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        for fault, verdict in zip(
            faults, pool.map(partial(_try, depth=DEPTHS[options.depth]), faults), strict=True
        ):
            totals[fault.kind][verdict.outcome] += 1
            print(f"{verdict.outcome:17} {fault.name}  {text.line(verdict.witness, 400)}")
    _print_totals(totals)
    return int(any(counts[SURVIVED] or counts[NEVER_TRIGGERED] for counts in totals.values()))


def _run(faulty: Installation, paths: list[str], out: Path, *more: str, **variables: str) -> Results:
    arguments = ["--backend", "opencl", "--loader", faulty.loader, "--header", faulty.header]
    command = [sys.executable, "-m", "urcts", "run", *arguments, "--retries", "0", "--out", str(out)]
    done = subprocess.run(
        [*command, *more, *paths], capture_output=True, errors="replace", env={**os.environ, **variables}
    )
    if done.returncode not in (0, 1):
        raise UsageError(f"the run behind the faulty loader failed:\n{(done.stdout + done.stderr)[-2000:]}")
    return store.load(out)


def _score(options: argparse.Namespace) -> int:
    if options.pocl:
        os.environ.update(pocl.environment())
    real = locate(options.runtime)
    header = Path(real.header)
    faults = _select(catalogue(parse(header.read_text(encoding="utf-8"))), options)
    if options.list:
        for fault in faults:
            print(f"{fault.kind:16} {fault.name}  {fault.description}")
        return 0
    os.environ["OPENBLAS_NUM_THREADS"] = "1"

    faulty = replace(real, loader=str(build(header, Path(real.loader), cache_folder())))
    paths = [os.path.abspath(path) for path in options.paths]
    with tempfile.TemporaryDirectory(prefix="urcts-faults-") as name:
        discovery = Discovery(faulty, expectations.load(EXPECTATIONS), Path(name), _TIMEOUT, ["opencl"])
        run = partial(_run, faulty, paths)
        results = store.load(options.baseline) if options.baseline else run(Path(name))
        gate.judge(results, discovery.expectations)
        baseline = Baseline(results)
        if not {case.device for case in baseline.cases} & {
            target.device.slug for target in discovery.targets
        }:
            raise UsageError("the faithful run has no case on an OpenCL device of this machine")
        left_out = f"{len(baseline.unexpected)} left out as unexpected"
        print(f"Baseline: {len(baseline.cases)} cases, and {left_out}.", flush=True)
        return with_runner(discovery, paths, partial(_try_all, faults, baseline, run, options))


def main() -> int:
    cache_bytecode_apart()
    try:
        return _score(_parser().parse_args())
    except UrctsError as error:
        print(f"score: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())

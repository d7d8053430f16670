"""Fuzz the adapters with generated programs, or replay a program that failed.

Each failing program is shrunk to a few calls, and saved with a C reproducer. The exit code is 1 if a
program failed in a way that is not known yet.
"""

import argparse
import contextlib
import os
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import msgspec

from urcts import system
from urcts.commands._runtime_options import add_runtime_arguments, discovered, require_devices
from urcts.errors import UsageError
from urcts.paths import SUITE
from urcts.report import repro, rerun
from urcts.report.folder import claimed
from urcts.results import gate, store
from urcts.results.model import Case, Results
from urcts.results.patterns import matches
from urcts.results.text import line
from urcts.results.verdict import Verdict
from urcts.runner.discovery import Discovery
from urcts.runner.fuzz_run import FUZZ_VARIABLE, REPLAY_VARIABLE, FuzzRun
from urcts.runner.plan import Selection
from urcts.runner.run import Options, run
from urcts.runner.workers import default_workers

_FUZZING = "conformance/generated/hunt.py"
_REPLAYING = "conformance/generated/test_programs.py::test_saved"
#: The device may be a GPU that others use too.
_MOST_WORKERS_BY_DEFAULT = 4


def _minutes(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) <= 1440:
            return float(text)
    raise argparse.ArgumentTypeError("must be a number of minutes, more than 0 and at most 1440")


def _workers(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 64):
        raise argparse.ArgumentTypeError("must be a whole number from 1 to 64")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    task = parser.add_mutually_exclusive_group(required=True).add_argument
    task("--minutes", type=_minutes, metavar="N", help="fuzz for this long; the devices share that time")
    task("--replay", type=Path, nargs="+", metavar="FILE", help="run these saved programs")
    add = parser.add_argument
    add(
        "--seed",
        type=int,
        metavar="N",
        help="make the programs from this seed (default: a random one, which is printed)",
    )
    add(
        "-n",
        "--workers",
        type=_workers,
        metavar="N",
        help="run N programs at once (default: one for each core, and at most 4)",
    )
    add(
        "--out",
        type=Path,
        default=Path("reports/explore"),
        metavar="DIR",
        help="write to this folder (default: reports/explore)",
    )
    add_runtime_arguments(parser)


def _check_saved(files: list[Path]) -> None:
    """The suite knows what a saved program is, so it is asked."""
    if len({file.stem for file in files}) < len(files):
        raise UsageError(
            "--replay: two files have the same name; rename one, since the name becomes a case's id"
        )
    if any(not str(file).isprintable() for file in files):
        raise UsageError("--replay: a path holds a control character")
    command = ["-m", "conformance.generated.saved", *map(str, files)]
    with system.python(command, {}, cwd=SUITE, stderr=subprocess.PIPE) as checker:
        complaint = checker.communicate()[1]
        if checker.returncode:
            raise UsageError(line(complaint.decode(errors="replace").strip(), 1000))


def _print_problems(verdict: Verdict, printed: list[Case]) -> None:
    for problem in verdict.problems:
        if not problem.cases or any(case not in printed for case in problem.cases):
            print(f"! {line(problem.text, 300)}")


def _replay(discovery: Discovery, files: list[Path], out: Path, without_oracle: bool) -> int:
    os.environ[REPLAY_VARIABLE] = "\n".join(map(str, files))
    selection = Selection(cases=[_REPLAYING])
    results = run(discovery, Options(selection, pytest_arguments=["-n", "1"], without_oracle=without_oracle))
    verdict = gate.judge(results, discovery.expectations)
    store.save(results, out / "results.json")
    print()
    for case in results.cases:
        print(line(f"{case.device}: {case.id.partition('[')[2][:-1]}: {case.status} {case.message}", 400))
    _print_problems(verdict, [case for case in results.cases if case.area != "process"])
    print(f"Results: {out / 'results.json'}")
    return verdict.exit_code


def _names(pattern: str, function: str) -> bool:
    return any(word.startswith("ur") and matches(word, function) for word in pattern.split())


def _entry_for(case: Case, results: Results, discovery: Discovery) -> str | None:
    """An entry that has the program's symptom and names the function at fault, whichever cases it lists."""
    device = next(device for device in results.devices if device.slug == case.device)
    for entry in discovery.expectations.deviations:
        if entry.applies_to(device, discovery.runtime) and case.status in entry.status:
            patterns = [pattern for pattern in entry.symptoms if _names(pattern, case.entry_points[0])]
            if all(any(matches(each, failure.symptom) for each in patterns) for failure in case.failures):
                return entry.id
    return None


def _copied(file: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    return Path(shutil.copyfile(file, folder / file.name))


def _print_failing_program(results: Results, case: Case, file: Path) -> None:
    device = next(device for device in results.devices if device.slug == case.device)
    command = (
        [*rerun.command(True), "--command", "explore"]
        if device.emulated and not rerun.is_users_simulator(device)
        else ["urcts", "explore"]
    )
    command += [*rerun.options(device, results.runtimes[0]), "--device", device.slug, "--replay", str(file)]
    again = "; it did not fail again, so it is not shrunk" if case.stability else ""
    print(f"! {line(case.message, 300)}; due to {case.entry_points[0]}{again}")
    print(f"    {line(shlex.join(command))}")
    print(f"    {repro.reproducer(results, case).save(file.with_suffix(''))[0]}")


def _report(fuzzing: FuzzRun, results: Results, discovery: Discovery, out: Path) -> int:
    print()
    for target in discovery.targets:
        print(f"{target.device.slug}: {fuzzing.programs_run(target.device.slug)} programs ran")
    new = {}
    for file, outcome in fuzzing.failing_programs().items():
        if entry := _entry_for(outcome.case, results, discovery):
            print(f"known as {entry}: {line(outcome.case.message, 300)}\n    {_copied(file, out / 'known')}")
            continue
        new[_copied(file, out / "findings")] = outcome.case
        results.cases.append(outcome.case)
        results.blobs.update(outcome.blobs)
    results.cases.sort(key=lambda case: case.key)
    verdict = gate.judge(results, discovery.expectations)
    store.save(results, out / "results.json")
    for file, case in new.items():
        _print_failing_program(results, case, file)
    _print_problems(verdict, list(new.values()))
    print(f"New failing programs: {len(new)}, with --seed {fuzzing.seed}. Results: {out / 'results.json'}")
    return verdict.exit_code


def _fuzz(discovery: Discovery, arguments: argparse.Namespace) -> int:
    fuzzing = FuzzRun(
        seed=random.randrange(10**6) if arguments.seed is None else arguments.seed,
        workers=arguments.workers or min(default_workers(discovery.targets), _MOST_WORKERS_BY_DEFAULT),
        seconds=60 * arguments.minutes / max(1, len(discovery.targets)),
        limit=discovery.timeout,
        folder=str(discovery.folder / "fuzzing"),
    )
    Path(fuzzing.folder).mkdir()
    os.environ[FUZZ_VARIABLE] = msgspec.json.encode(fuzzing).decode()
    discovery.timeout = fuzzing.timeout
    print(
        f"Fuzzing for {arguments.minutes:g} min with --seed {fuzzing.seed} -n {fuzzing.workers}", flush=True
    )
    words = ["-n", str(fuzzing.workers), str(SUITE / _FUZZING)]
    results = run(discovery, Options(pytest_arguments=words, without_oracle=arguments.without_oracle))
    with system.uninterrupted():
        return _report(fuzzing, results, discovery, arguments.out)


def main(arguments: argparse.Namespace) -> int:
    files = [file.absolute() for file in arguments.replay or []]
    if files:
        _check_saved(files)
    out = arguments.out / "replay" if files else arguments.out
    with claimed(out), discovered(arguments) as discovery:
        require_devices(discovery)
        return (
            _replay(discovery, files, out, arguments.without_oracle) if files else _fuzz(discovery, arguments)
        )

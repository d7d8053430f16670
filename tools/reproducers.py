"""Compiles and runs the reproducer of one case for each deviation that stored results show.

A reproducer works if it compiles without a warning and exits 1. The exit code is 1 if one of them is written
and does not work, or if less than `--at-least` of the deviations have one that works.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from standins import run as stand_ins
from tools.wine.reproducer import run_batch
from urcts import paths
from urcts.errors import UrctsError, UsageError
from urcts.report import rerun
from urcts.report.repro import for_cause
from urcts.results import expectations, gate, store
from urcts.results.causes import causes
from urcts.results.model import DEFAULT_SYSTEM, STAND_IN, Device
from urcts.results.text import line
from urcts.runtime.locate import locate

BUG = 1


def run_script(folder: Path, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    """Run a reproducer's `repro.sh`, with warnings as errors."""
    flags = f"-Werror {variables.pop('CFLAGS', '')}"
    return subprocess.run(
        ["sh", str(Path(folder, "repro.sh").absolute()), *map(str, arguments)],
        env={**os.environ, **variables, "CFLAGS": flags},
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="backslashreplace",
        timeout=300,
    )


def stand_in_environment(device: Device) -> dict[str, str]:
    """Of the stand-in and the model that the device was, if it was one."""
    options, _ = stand_ins.parser().parse_known_args(rerun.options(device, None))
    return stand_ins.environment(options) if options.capture or STAND_IN in device.name else {}


def measure(options: argparse.Namespace, scratch: Path) -> list[str]:
    results = store.load(options.results)
    known = expectations.load(options.expectations)
    gate.judge(results, known)
    if options.runtime and any(device.system != DEFAULT_SYSTEM for device in results.devices):
        raise UsageError("--runtime: the reproducers of Windows results run only on Wine's own runtime")
    installation = locate(options.runtime) if options.runtime else None
    files = [installation.loader, installation.header] if installation else []
    devices = {device.slug: device for device in results.devices}
    environments: dict[str, dict[str, str]] = {}
    verdicts = []
    for cause in sorted(causes(results.cases), key=lambda cause: cause.key):
        name = cause.key
        if not (cause.example.failure.deviation or options.untriaged):
            continue
        if options.only and not any(word in name for word in options.only):
            continue
        made = for_cause(results, cause, known)
        case, folder = made.case, scratch / name
        made.save(folder)
        verdict, why = "no program", made.obstacle
        if not made.obstacle:
            if case.device not in environments:
                environments[case.device] = stand_in_environment(devices[case.device])
            variables = {**(installation.environment if installation else {}), **environments[case.device]}
            done = run_batch(folder) if "repro.cmd" in made.files else run_script(folder, *files, **variables)
            said = [text for text in done.stdout.splitlines() if "error" in text or "INCONCLUSIVE" in text]
            works = done.returncode == BUG and "BUG: " in done.stdout
            verdict, why = (
                ("works", "") if works else ("wrong", f"exit {done.returncode} {''.join(said[:1])}")
            )
        verdicts.append(verdict)
        print(
            line(f"{verdict:10}  {name}" + (f": {why.strip()} ({case.id})" if why else ""), 400), flush=True
        )
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("results", type=Path, metavar="RESULTS")
    parser.add_argument("--runtime", type=Path, metavar="DIR", help="default: where the results say it was")
    parser.add_argument("--expectations", type=Path, default=paths.EXPECTATIONS, metavar="FILE")
    parser.add_argument("--untriaged", action="store_true", help="also one for each cause without an entry")
    parser.add_argument("--only", action="append", metavar="TEXT", help="those with this in their name")
    parser.add_argument("--at-least", type=float, default=0.0, metavar="SHARE", help="such as 0.9")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the reproducers here")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory(prefix="reproducers-") as scratch:
            verdicts = measure(options, options.out or Path(scratch))
    except UrctsError as error:
        print(f"urcts: {error}", file=sys.stderr)
        return error.exit_code
    if not verdicts:
        print("urcts: these results show no deviation", file=sys.stderr)
        return 2
    working = verdicts.count("works")
    print(
        f"The reproducer works for {working} of {len(verdicts)} ({working / len(verdicts):.0%}). "
        f"No program: {verdicts.count('no program')}. Wrong: {verdicts.count('wrong')}."
    )
    return int("wrong" in verdicts or working < options.at_least * len(verdicts))


if __name__ == "__main__":
    sys.exit(main())

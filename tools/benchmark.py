"""Measures the suite against a yardstick, and how workers and results scale, as ratios in one run.

Other arguments go to `urcts run`.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.browser import seconds_to_open
from urcts.cache import cache_bytecode_apart
from urcts.errors import UrctsError, UsageError
from urcts.results import store
from urcts.results.model import Results
from urcts.results.text import counted

URCTS = [sys.executable, "-m", "urcts"]
PARTS = ("suite", "workers", "results")
EMPTY_CASES = 20_000
RESULT_COUNTS = (10_000, 100_000)
SHORT_RUNS = (
    ("--case", "conformance/usm/test_copy.py::test_copy_within_one_allocation[device-urEnqueueUSMMemcpy-*"),
    *(("--entry-point", name) for name in ("urEnqueueUSMFill", "urProgramLink", "urDeviceGetInfo")),
)
#: Of so many times of a short run, the median counts.
REPEATS = 3


@dataclass
class Cost:
    seconds: float
    #: The largest resident size of any one process.
    megabytes: float


def measure(command: Sequence[str | Path], cwd: Path | None = None, **variables: str) -> Cost:
    """A command that fails has not done the work, so that ends the benchmark."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env={**os.environ, **variables}, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            output = log.read()[-3000:].decode(errors="replace")
            raise UsageError(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{output}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def yardstick(folder: Path) -> float:
    folder.mkdir()
    (folder / "pytest.ini").write_text("[pytest]\n")
    (folder / "test_empty.py").write_text(
        f"import pytest\n@pytest.mark.parametrize('n', range({EMPTY_CASES}))\ndef test_empty(n): pass\n"
    )
    command = [sys.executable, "-m", "pytest", "-q", "-p", "xdist.plugin", "-n", "2"]
    return measure(command, folder, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").seconds


class Suite:
    def __init__(self, folder: Path, arguments: list[str]) -> None:
        self.out, self._arguments = folder / "run", arguments
        self._whole: dict[int, float] = {}

    def seconds(self, *arguments: str) -> float:
        return measure([*URCTS, "run", "--out", self.out, *self._arguments, *arguments]).seconds

    def whole(self, workers: int) -> float:
        if not self._whole:
            self.seconds("--collect-only")  # fills the caches of the binding, the cases and bytecode
        if workers not in self._whole:
            self._whole[workers] = self.seconds("-n", str(workers))
        return self._whole[workers]


def against_the_yardstick(suite: Suite, folder: Path) -> None:
    empty, whole = yardstick(folder / "yardstick"), suite.whole(2)
    results = store.load(suite.out)
    print(f"{EMPTY_CASES:,} empty pytest cases on 2 workers: {empty:.1f} s")
    devices = ", ".join(device.slug for device in results.devices)
    print(
        f"{len(results.cases):,} cases on {devices}, 2 workers: {whole:.1f} s, {whole / empty:.2f} yardsticks"
    )
    for selection in SHORT_RUNS:
        seconds = statistics.median(suite.seconds(*selection) for _ in range(REPEATS))
        cases = counted(len(store.load(suite.out).cases), "case")
        print(f"{cases} of {' '.join(selection)}: {seconds:.1f} s, {seconds / empty:.3f} yardsticks")


def scale_workers(suite: Suite, counts: list[int]) -> None:
    for count in counts:
        seconds = suite.whole(count)
        print(f"{count:2} workers: {seconds:.1f} s, {suite.whole(counts[0]) / seconds:.2f} times as fast")


def write_samples(count: int, folder: Path) -> None:
    """Ten devices, of whose results a tenth are known deviations with a trace and a log."""
    from tools.made_up_reports import large

    whole = large(count // 10, 10, failing_share=0.1)
    store.save(whole, folder / "whole.json")
    for device in whole.devices:
        cases = [case for case in whole.cases if case.device == device.slug]
        store.save(Results(whole.format, cases, [device], whole.runtimes), folder / f"{device.slug}.json")
    (folder / "adapters.toml").write_text(
        'format = 1\n[[deviation]]\nid = "all"\nadapters = "opencl"\nkind = "adapter"\n'
        'title = "t"\nspec = "s"\nreason = "r"\ncases = "conformance/*"\nsymptoms = "urF* failed"\n'
    )


def cost_of_results(count: int, folder: Path) -> dict[str, Cost]:
    folder.mkdir()
    # A child inherits its parent's peak memory, so the samples are made in another process.
    script = f"from tools.benchmark import *; write_samples({count}, Path(sys.argv[1]))"
    measure([sys.executable, "-c", script, folder])
    parts, known = sorted(folder.glob("opencl-*.json")), [f"--expectations={folder}/adapters.toml"]
    return {
        "gate": measure([*URCTS, "gate", folder / "whole.json", *known]),
        "merge": measure([*URCTS, "merge", *parts, "--out", folder / "merged", *known]),
        "report": measure([*URCTS, "report", *parts, "--out", folder / "page", *known]),
    }


def scale_results(folder: Path) -> None:
    few, many = (cost_of_results(count, folder / str(count)) for count in RESULT_COUNTS)
    print(f"From {RESULT_COUNTS[0]:,} to {RESULT_COUNTS[1]:,} results (linear growth is at most 10 times):")
    for name, small in few.items():
        big = many[name]
        seconds = f"{small.seconds:.2f} s to {big.seconds:.2f} s, {big.seconds / small.seconds:.1f} times"
        size = (
            f"{small.megabytes:.0f} MB to {big.megabytes:.0f} MB, {big.megabytes / small.megabytes:.1f} times"
        )
        print(f"  {name:6} {seconds}; {size}")
    page = folder / str(RESULT_COUNTS[1]) / "page" / "index.html"
    print(
        f"The larger page has {page.stat().st_size / 1e6:.1f} MB, and opens in {seconds_to_open(page):.1f} s."
    )


def main() -> int:
    cache_bytecode_apart()
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--part", action="append", choices=PARTS, help="may be repeated; default: all")
    parser.add_argument(
        "--workers", type=int, nargs="+", metavar="N", default=[n for n in (1, 2, 4, 8, 16) if n <= cores]
    )
    options, rest = parser.parse_known_args()
    parts = options.part or PARTS
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(prefix="urcts-benchmark-") as name:
        suite = Suite(Path(name), rest)
        try:
            if "results" in parts:
                scale_results(Path(name))
            if "suite" in parts:
                against_the_yardstick(suite, Path(name))
            if "workers" in parts:
                scale_workers(suite, options.workers)
        except UrctsError as error:
            print(f"benchmark: {error}", file=sys.stderr)
            return error.exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main())

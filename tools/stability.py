"""Repeats the run in shuffled order with 1, 2 and 8 workers, and fails if any case's verdict varies.

Other arguments go to `urcts run`.
"""

import argparse
import itertools
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from urcts.paths import EXPECTATIONS
from urcts.results import expectations, store

WORKERS = (1, 2, 8)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--out", type=Path, default=Path("reports/stability"))
    parser.add_argument("--expectations", type=Path, default=EXPECTATIONS)
    options, rest = parser.parse_known_args()
    entries = {entry.id: entry for entry in expectations.load(options.expectations).deviations}

    verdicts = defaultdict(list)
    excused = set()
    red_runs = 0
    for seed, workers in zip(range(1, options.runs + 1), itertools.cycle(WORKERS), strict=False):
        out = options.out / str(seed)
        arguments = ["--shuffle", seed, "-n", workers, "--retries", 0, "--out", out]
        arguments += ["--expectations", options.expectations]
        run = subprocess.run(
            [sys.executable, "-m", "urcts", "run", *map(str, arguments), *rest],
            capture_output=True,
            text=True,
        )
        if run.returncode not in (0, 1):
            print(run.stderr, file=sys.stderr)
            return max(run.returncode, 1)  # a signal makes it negative
        results = store.load(out)
        red_runs += run.returncode
        print(
            f"seed {seed}, {workers} workers: {len(results.cases)} cases, exit code {run.returncode}",
            flush=True,
        )
        for case in results.cases:
            verdicts[case.key].append((case.status, case.expected))
            if any(each.deviation and entries[each.deviation].varies_in(case.id) for each in case.failures):
                excused.add(case.key)

    varying = {key: seen for key, seen in verdicts.items() if len(set(seen)) > 1 or len(seen) < options.runs}
    unsteady = 0
    for key, seen in varying.items():
        declared = key in excused and len(seen) == options.runs and all(expected for _, expected in seen)
        unsteady += not declared
        counts = ", ".join(f"{seen.count(verdict)} {verdict[0]}" for verdict in sorted(set(seen)))
        print(f"{'may pass' if declared else 'VARIES'}: {key[0]} on {key[1]}: {counts}")
    print(
        f"{options.runs} runs, {red_runs} red; of {len(verdicts)} cases {unsteady} vary, "
        f"and {len(varying) - unsteady} more under an entry that says so"
    )
    return 1 if unsteady or red_runs else 0


if __name__ == "__main__":
    sys.exit(main())

"""Runs the suite against one fault, and says whether it noticed."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.faulty.faults import Fault
from urcts.errors import UsageError
from urcts.results import store
from urcts.results.model import Case, Results

CAUGHT, SURVIVED, NEVER_TRIGGERED, NO_DEVICE = "caught", "survived", "never triggered", "needs two devices"


@dataclass
class Verdict:
    outcome: str
    #: The first case that caught the fault, with its symptom.
    witness: str = ""


@dataclass
class Suite:
    """`urcts run` through the faulty loader."""

    #: Everything after `urcts run` that all runs share.
    arguments: list[str]

    def run(self, fault: str, cases: list[str] | None, *extra: str) -> tuple[Results, bool]:
        """The results, and whether the fault fired."""
        with tempfile.TemporaryDirectory(prefix="urcts-fault-") as scratch:
            log, listing, out = (Path(scratch, name) for name in ("fired", "cases", "out"))
            command = [sys.executable, "-m", "urcts", "run", "--retries", "0", "--out", str(out)]
            if cases is not None:
                listing.write_text("".join(f"{case}\n" for case in cases), encoding="utf-8")
                command += ["--cases-from", str(listing)]
            environment = {**os.environ, "URCTS_FAULT": fault, "URCTS_FAULT_LOG": str(log)}
            done = subprocess.run(
                [*command, *extra, *self.arguments], env=environment, capture_output=True, errors="replace"
            )
            if not (out / "results.json").exists():
                output = (done.stdout + done.stderr)[-2000:]
                raise UsageError(f"urcts run left no results with URCTS_FAULT={fault}:\n{output}")
            return store.load(out), log.exists()


class Baseline:
    """A faithful run: which cases can be witnesses, and what each of them calls."""

    def __init__(self, results: Results) -> None:
        self.spoilt = {case.id for case in results.cases if not case.expected}
        self.cases = [case for case in results.cases if case.id not in self.spoilt and case.area != "process"]
        platforms = Counter((device.adapter, device.platform) for device in results.devices)
        self.has_two_devices = any(count > 1 for count in platforms.values())

    def stages(self, fault: Fault, full: bool) -> list[tuple[list[str], list[str]]]:
        """Case ids with arguments, likeliest first: cases that check the target, that call it, the rest."""
        target = fault.entry_points[0]
        groups = [
            [case for case in self.cases if target in case.entry_points],
            # A case in a fresh process checks functions that the recorder does not see it call.
            [
                case
                for case in self.cases
                if target in case.called or set(fault.entry_points) & set(case.entry_points)
            ],
            self.cases if full else [],
        ]
        seen: set[str] = set()
        stages = []
        for layered in (False, True):
            for group in groups:
                ids = {case.id for case in group if bool(case.layers) == layered} - seen
                # Naming the configuration saves starting a second session that has no case.
                stages.append((sorted(ids), [] if layered else ["--layers", "none"]))
                seen |= ids
        return stages

    def is_witness(self, case: Case, fired: bool) -> bool:
        """A pass, such as a known deviation that the fault hides, is no witness even if it fails the gate."""
        if case.expected or case.id in self.spoilt or case.status in ("passed", "not_run"):
            return False
        # A fault is logged once its call has returned, which a crash or a hang forestalls.
        return fired or case.status in ("crashed", "timed_out")


def try_fault(fault: Fault, suite: Suite, baseline: Baseline, full: bool) -> Verdict:
    if fault.needs_two_devices and not baseline.has_two_devices:
        return Verdict(NO_DEVICE)
    triggered = False
    for waiting, arguments in baseline.stages(fault, full):
        # `-x` may stop at a case that is no witness, so go on with those that have not run.
        while waiting:
            results, fired = suite.run(fault.name, waiting, "-x", *arguments)
            triggered |= fired
            for case in results.cases:
                if baseline.is_witness(case, fired):
                    symptom = case.failures[0].symptom if case.failures else case.status
                    return Verdict(CAUGHT, f"{case.id}: {symptom}")
            finished = {case.id for case in results.cases if case.status != "not_run"}
            remaining = [case for case in waiting if case not in finished]
            if remaining == waiting:
                raise UsageError(
                    f"with URCTS_FAULT={fault.name}, {len(waiting)} cases never ran: {waiting[0]}"
                )
            waiting = remaining
    return Verdict(SURVIVED if triggered else NEVER_TRIGGERED)

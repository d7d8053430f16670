"""The cases of `urcts explore`. The file's name keeps them out of every other run."""

import itertools
import re
import time
import zlib
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from conformance.generated import blame, saved
from conformance.generated.fitting import fitted, known_forms
from conformance.generated.sandbox import Sandbox
from conformance.generated.schedule import FINISH
from conformance.generated.shrink import shrink
from conformance.generated.strategies import sample
from fixtures import checks, supports
from fixtures.state import current_plan, running
from urcts.paths import write_atomically
from urcts.results import expectations
from urcts.runner import evidence
from urcts.runner.hunt import current_hunt

HUNT = current_hunt()
_BATCH = 50
#: While a hang is being shrunk, a program that takes this long counts as one. The result gets the full limit.
_QUICK_HANG = 2.0


def _programs(lane):
    for batch in itertools.count():
        for program in sample(f"{HUNT.seed}/{lane}/{batch}", _BATCH):
            yield program
            if supports("COMMAND_BUFFER_SUPPORT_EXP"):
                yield replace(program, recorded=True)


class _Hunter:
    def __init__(self, device, sandbox):
        plan = current_plan()
        self._device, self._sandbox = device, sandbox
        self._known = known_forms(device, plan.runtime, expectations.load(plan.expectations))
        #: Shared by the device's workers, so that none goes on finding what another has found.
        self._found = Path(HUNT.folder, device.slug)
        self._found.mkdir(exist_ok=True)

    def fit(self, program):
        found = [saved.load(file).avoid for file in self._found.glob("*.json")]
        return fitted(program, self._device.features, self._known + self._sandbox.refused + found)

    def _smallest(self, program, failed):
        smallest = failed
        limit = min(HUNT.limit, _QUICK_HANG) if failed.status == "timed_out" else HUNT.limit

        def fails(candidate):
            nonlocal smallest
            # Taking steps out can make a call that is known to fail, and that would be another bug.
            again = self.fit(candidate) == candidate and self._sandbox.run(candidate, limit)
            if again and again.status == failed.status:
                smallest = again
            return smallest is again

        small = shrink(program, fails, HUNT.shrink_seconds)
        if limit < HUNT.limit and smallest is not failed:
            smallest = self._sandbox.run(small, HUNT.limit)
        return (small, smallest) if smallest else (program, failed)

    def save(self, program, failed):
        program, failed = self._smallest(program, failed)
        guilty = blame.for_symptom(program, failed.symptom)
        words = re.sub(r"[^A-Za-z0-9]+", "_", failed.symptom).strip("_")[:70]
        digest = zlib.crc32(f"{self._device.slug} {failed.symptom} {guilty.form}".encode())
        name = f"{words}_{digest:08x}"
        case = replace(running().case, id=saved.case_id(name, self._device.backend), entry_points=[guilty.function])
        outcome = evidence.with_evidence(case, failed.status, failed.steps, failed.output)
        finding = saved.Finding(failed.symptom, guilty.form, program)
        write_atomically(self._found / f"{name}.json", finding.encoded())
        write_atomically(self._found / f"{name}.outcome", msgspec.json.encode(outcome))


@checks(FINISH)
@pytest.mark.parametrize("lane", range(HUNT.workers))
def test_hunt(target, lane):
    """It passes if it could hunt. Each finding is a case of its own."""
    deadline = time.monotonic() + HUNT.seconds
    sandbox = Sandbox()
    hunter = _Hunter(target.device, sandbox)
    count = 0
    try:
        for whole in _programs(lane):
            if count and time.monotonic() > deadline:
                break
            assert time.monotonic() < deadline + HUNT.shrink_seconds, "the device ran no program"
            if program := hunter.fit(whole):
                failed = sandbox.run(program, HUNT.limit)
                count += sandbox.ran
                write_atomically(Path(HUNT.folder, target.device.slug, f"{lane}.count"), str(count).encode())
                if failed:
                    hunter.save(program, failed)
    finally:
        sandbox.stop()

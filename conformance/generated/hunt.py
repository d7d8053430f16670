"""The cases of `urcts explore`. The file's name keeps them out of every other run."""

import itertools
import re
import time
import zlib
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from conformance.generated import blame, corpus, saved
from conformance.generated.execute import LONGER_SETTLE
from conformance.generated.fitting import fitted, known_forms
from conformance.generated.sandbox import Runner, symptom_of
from conformance.generated.schedule import FINISH
from conformance.generated.shrink import shrink
from conformance.generated.strategies import sample
from fixtures import checks, supports
from fixtures.state import running
from urcts.paths import write_atomically
from urcts.runner import evidence
from urcts.runner.fuzz_run import current_fuzz_run

FUZZING = current_fuzz_run()
_BATCH = 50
#: While a hang is being shrunk, a program that takes this long counts as one. The result gets the full limit.
_QUICK_HANG = 2.0
#: How often a program that has failed is run again before it is said not to fail again.
_RERUNS = 3


def _programs(lane):
    """The gate's come first, so that whatever fails there gets saved here."""
    batches = (sample(f"{FUZZING.seed}/{lane}/{batch}", _BATCH) for batch in itertools.count())
    for program in itertools.chain(
        corpus.load()[lane :: FUZZING.workers], itertools.chain.from_iterable(batches)
    ):
        yield program
        if supports("COMMAND_BUFFER_SUPPORT_EXP"):
            yield replace(program, recorded=True)


class _Fuzzer:
    def __init__(self, device, runner):
        self._device, self._runner = device, runner
        self._known = list(known_forms(device.slug).values())
        #: Shared by the device's workers, so that none goes on finding what another has found.
        self.folder = Path(FUZZING.folder, device.slug)
        self.folder.mkdir(exist_ok=True)
        self._found = {}

    def _fit(self, program):
        avoided = [*self._known, *self._runner.refused, *self._found.values()]
        return fitted(program, self._device.features, avoided)

    def _smallest(self, program, failed):
        """The shrunk program and how it failed; None for a failure that does not come again."""
        smallest = None
        limit = min(FUZZING.limit, _QUICK_HANG) if failed.status == "timed_out" else FUZZING.limit

        def fails(candidate):
            nonlocal smallest
            # Taking steps out can make a call that is known to fail, and that would be another bug.
            again = self._fit(candidate) == candidate and self._runner.run(candidate, limit, LONGER_SETTLE)
            if again and again.status == failed.status:
                smallest = again
            return bool(again) and smallest is again

        if not any(fails(program) for _ in range(_RERUNS)):
            return None
        small = shrink(program, fails, FUZZING.shrink_seconds)
        if limit < FUZZING.limit:
            smallest = self._runner.run(small, FUZZING.limit)
        return smallest and (small, smallest)

    def _save(self, program, failed):
        shrunk = self._smallest(program, failed)
        program, failed = shrunk or (program, failed)
        guilty = blame.for_symptom(program, symptom_of(failed))
        # Without a failure that comes again, nothing says that the blame is right.
        failing = saved.FailingProgram(symptom_of(failed), guilty.form if shrunk else [], program)
        words = re.sub(r"[^A-Za-z0-9]+", "_", symptom_of(failed)).strip("_")[:70].rstrip("_")
        digest = zlib.crc32(f"{self._device.slug} {symptom_of(failed)} {failing.avoid}".encode())
        name = f"{words}_{digest:08x}"
        case = replace(
            running().case,
            id=saved.case_id(name, self._device.backend),
            entry_points=[guilty.function],
            stability=None if shrunk else "flaky",
        )
        outcome = evidence.with_evidence(case, failed.status, failed.steps, failed.output)
        write_atomically(self.folder / f"{name}.json", failing.encoded())
        write_atomically(self.folder / f"{name}.outcome", msgspec.json.encode(outcome))

    def fuzz(self, whole, deadline):
        """Run it until what is left of it passes. Gives the number of runs that count."""
        tried = []
        count = 0
        while not tried or time.monotonic() < deadline:
            for file in set(self.folder.glob("*.json")) - set(self._found):
                self._found[file] = saved.load(file).avoid
            program = self._fit(whole)
            if not program or program in tried:
                break
            tried.append(program)
            failed = self._runner.run(program, FUZZING.limit)
            count += self._runner.ran
            if failed:
                self._save(program, failed)
            elif self._runner.ran:
                break
        return count


@checks(FINISH, prose=saved.RULE)
@pytest.mark.parametrize("lane", range(FUZZING.workers))
def test_hunt(target, sandbox, lane):
    """It passes if it could run programs. Each failing program is a case of its own."""
    deadline = time.monotonic() + FUZZING.seconds
    fuzzer = _Fuzzer(target.device, Runner(sandbox))
    count = 0
    for program in _programs(lane):
        count += fuzzer.fuzz(program, deadline)
        write_atomically(fuzzer.folder / f"{lane}.count", str(count).encode())
        if time.monotonic() > deadline + (0 if count else FUZZING.shrink_seconds):
            break
    assert count, "the device ran no program"
    # A child that died has not said what it called, and it is the failing programs that make claims.
    running().case.entry_points = [FINISH] * (FINISH in running().recorder.called)

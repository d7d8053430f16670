"""Generated programs: the gate's fixed set, and those that a fuzz run has saved. See docs/explore.md."""

import pytest
from msgspec.structs import replace

from conformance.generated import blame, corpus, saved
from conformance.generated.execute import LONGER_SETTLE, SETTLE, Refused, execute
from conformance.generated.fitting import fitted, known_forms
from conformance.generated.schedule import FINISH, SUBMIT, flattened, schedule
from conformance.generated.shrink import shrink
from conformance.support.unclear import copy_in_place, odd_appended_fill, odd_usm_fill
from fixtures import check, checks, needs, skip
from fixtures.state import current_plan, running

_SHRINK_SECONDS = 20
_MOST_FAILURES = 3
#: A saved program stands for a deviation, which a busy machine must not make look fixed.
_SETTLES = (SETTLE, LONGER_SETTLE, 0.1)
#: By device, the forms that it has refused in this process.
_refused = {}


class _Trial:
    """Runs one program. After a failure it runs again without the guilty call, so one bug hides no other."""

    def __init__(self, ur, device, target):
        self._ur, self._device, self._features = ur, device, target.device.features
        self._prologue = ur.recorder.steps()
        self._refused = _refused.setdefault(target.device.slug, [])
        self._avoided = list(known_forms(target.device.slug).values())
        #: The steps of each shrunk failure, and the function that is to blame.
        self._failures = []
        self._called = {}

    def _fit(self, program):
        return fitted(program, self._features, self._avoided + self._refused)

    def _steps_of_failure(self, program, settle=SETTLE):
        recorder = self._ur.recorder
        execute(self._ur, self._device, program, self._prologue, settle)
        for function, codes in recorder.called.items():
            self._called.setdefault(function, set()).update(codes)
        return recorder.steps() if recorder.failures else None

    def _note_smallest(self, program, steps):
        def fails(candidate):
            nonlocal steps
            try:
                again = self._fit(candidate) == candidate and self._steps_of_failure(candidate, LONGER_SETTLE)
            except Refused:
                return False
            steps = again or steps
            return bool(again)

        small = shrink(program, fails, min(_SHRINK_SECONDS, current_plan().timeout / 4 / _MOST_FAILURES))
        guilty = blame.for_symptom(small, next(step["symptom"] for step in steps if step["op"] == "failure"))
        self._failures.append((steps, guilty.function))
        self._avoided.append(guilty.form)

    def _report(self):
        recorder = self._ur.recorder
        recorder.start()
        recorder.called = self._called
        for index, (steps, _) in enumerate(self._failures):
            recorder.adopt(steps[len(self._prologue) if index else 0 :])
        running().case.entry_points = sorted({function for _, function in self._failures})

    def run(self, whole):
        failed = []
        while (program := self._fit(whole)) and program not in failed and len(failed) < _MOST_FAILURES:
            try:
                steps = self._steps_of_failure(program)
            except Refused as refusal:
                self._refused.append(refusal.form)
                continue
            if not steps:
                break
            failed.append(program)
            self._note_smallest(program, steps)
        if failed:
            self._report()
        elif not program or (program.recorded and not any(call.appends for call in schedule(program))):
            skip("the device refuses all of this program, or is known to get it wrong")


@pytest.mark.parametrize(
    "recorded",
    [
        pytest.param(False, id="direct", marks=checks(FINISH, prose=saved.RULE)),
        pytest.param(True, id="command_buffer", marks=checks(SUBMIT, prose=saved.RULE)),
    ],
)
@pytest.mark.parametrize("number", range(corpus.COUNT))
def test_program_agrees_with_the_model(ur, device, target, number, recorded):
    if recorded:
        needs("COMMAND_BUFFER_SUPPORT_EXP")
    _Trial(ur, device, target).run(replace(corpus.load()[number], recorded=recorded))


def _saved_case(file):
    try:
        failing = saved.load(file)
    except saved.Unreadable:  # its own case says why, and the others still run
        return pytest.param(file, id=file.stem, marks=checks(FINISH))
    functions = [call.function for call in flattened(schedule(failing.program))]
    named = [word for word in failing.avoid if word in functions and word.startswith("ur")]
    return pytest.param(file, id=file.stem, marks=checks(*named or [FINISH]))


_REPLAYED = saved.replayed()


@checks(prose=saved.RULE)
@pytest.mark.parametrize("file", [_saved_case(file) for file in _REPLAYED or saved.shipped()])
@odd_appended_fill(cases="appended_usm_fill_of_odd_pattern")
@odd_usm_fill(cases="usm_fill_of_odd_pattern")
@copy_in_place("timed out in ur*MemBufferCopy*", cases="*copy_within_a_buffer")
def test_saved(ur, device, target, file):
    try:
        program = saved.load(file).program
    except saved.Unreadable as error:
        check.fail("the file is no saved program", str(error))
        return
    if program.recorded:
        needs("COMMAND_BUFFER_SUPPORT_EXP")
    known = known_forms(target.device.slug)
    fits = _REPLAYED or file.stem in known
    if not fits and fitted(program, target.device.features, list(known.values())) != program:
        skip("the device lacks part of this program, or is known to get it wrong")
    # A known bug in an early release can deadlock a driver's thread, which only a later case would notice.
    running().last_of_its_process = bool(fits and program.releases)
    prologue = ur.recorder.steps()
    for settle in _SETTLES if fits else _SETTLES[:1]:
        try:
            execute(ur, device, program, prologue, settle)
        except Refused as refusal:
            skip(str(refusal))
        if ur.recorder.failures:
            return

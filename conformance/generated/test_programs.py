"""Generated programs: the gate's fixed set, and those that a hunt has saved. docs/explore.md has the rules."""

import os
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from conformance.generated import blame, corpus, saved
from conformance.generated.execute import Refused, execute
from conformance.generated.fitting import fitted, known_forms
from conformance.generated.schedule import FINISH, SUBMIT, flattened, schedule
from conformance.generated.shrink import shrink
from fixtures import check, checks, needs, skip
from fixtures.held import SETTLE
from fixtures.state import current_plan, running
from urcts.errors import UsageError
from urcts.results import expectations
from urcts.runner.hunt import REPLAY_VARIABLE

RULE = "PROG, Queue and Enqueue: commands keep the order of their queues and events, and do what each one says"
_SHRINK_SECONDS = 5


@cache
def _avoided(slug):
    """It grows by what the device refuses."""
    plan = current_plan()
    device = next(target.device for target in plan.targets if target.device.slug == slug)
    return known_forms(device, plan.runtime, expectations.load(plan.expectations))


def _report_smallest(ur, device, program, prologue):
    """Leave the recorder with the trace and the failure of the smallest program that fails."""
    recorder = ur.recorder
    evidence = recorder.steps(), recorder.called

    def fails(candidate):
        nonlocal evidence
        try:
            execute(ur, device, candidate, prologue)
        except Refused:
            return False
        if recorder.failures:
            evidence = recorder.steps(), recorder.called
        return bool(recorder.failures)

    program = shrink(program, fails, min(_SHRINK_SECONDS, current_plan().timeout / 4))
    recorder.start()
    steps, recorder.called = evidence
    for step in steps:
        (recorder.add_failure if step["op"] == "failure" else recorder.add)(step)
    running().case.entry_points = [blame.for_symptom(program, recorder.failures[0]["symptom"]).function]


@pytest.mark.parametrize(
    "recorded",
    [
        pytest.param(False, id="direct", marks=checks(FINISH, prose=RULE)),
        pytest.param(True, id="command_buffer", marks=checks(SUBMIT, prose=RULE)),
    ],
)
@pytest.mark.parametrize("number", range(corpus.COUNT))
def test_program_agrees_with_the_model(ur, device, target, number, recorded):
    if recorded:
        needs("COMMAND_BUFFER_SUPPORT_EXP")
    whole = replace(corpus.load()[number], recorded=recorded)
    prologue, avoided = ur.recorder.steps(), _avoided(target.device.slug)
    while program := fitted(whole, target.device.features, avoided):
        try:
            execute(ur, device, program, prologue)
            break
        except Refused as refusal:
            avoided.append(refusal.form)
    if program and ur.recorder.failures:
        _report_smallest(ur, device, program, prologue)
    elif not program or (recorded and not any(call.appends for call in schedule(program))):
        skip("the device refuses all of this program, or is known to get it wrong")


def _saved_case(file):
    try:
        finding = saved.load(file)
    except UsageError:  # its own case says why, and the others still run
        return pytest.param(file, id=file.stem, marks=checks(FINISH))
    functions = [call.function for call in flattened(schedule(finding.program))]
    named = [word for word in finding.avoid if word in functions and word.startswith("ur")]
    return pytest.param(file, id=file.stem, marks=checks(*named or [FINISH]))


def _saved_files():
    if replayed := os.environ.get(REPLAY_VARIABLE):
        return [Path(name) for name in replayed.splitlines()]
    return sorted(saved.FOLDER.glob("*.json"))


@checks(prose=RULE)
@pytest.mark.parametrize("file", [_saved_case(file) for file in _saved_files()])
def test_saved(ur, device, file):
    try:
        program = saved.load(file).program
        if program.recorded:
            needs("COMMAND_BUFFER_SUPPORT_EXP")
        execute(ur, device, program, ur.recorder.steps(), SETTLE)
    except UsageError as error:
        check.fail("the file is no saved program", str(error))
    except Refused as refusal:
        raise refusal.__cause__ from None

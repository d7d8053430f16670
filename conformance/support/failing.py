"""Runs a scenario once for each driver call that it makes, with that call out of memory.

    def create_queue(ur):
        objects = TrialObjects(ur)
        with ur.failing("urQueueCreate"):
            queue = objects.new_queue()
        round_trip(objects, queue)

    @checks("urQueueCreate", prose=RULE)
    def test_queue(fresh):
        fail_in_turn(fresh, create_queue)

Trials run in fresh processes, and one that goes wrong is the last of its process. So it hides no other.
"""

import difflib
import os
import pickle
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conformance.support.case_objects import CaseObjects
from conformance.support.failing_driver import Abandoned, FailingUr
from conformance.support.objects import Objects
from conformance.support.processes import scratch_folder
from fixtures import Ur, UrError, backends, cannot_check, check, skip
from fixtures.checking import record_error
from fixtures.features import Skipped, Unsupported, earned
from fixtures.process import is_loaded, let_go_of_held_events, this_process
from fixtures.state import running
from urcts import system
from urcts.runner.serving import this_child
from urcts.runtime.values import NotInRelease

RULE = "INTRO, Error Handling: a call that does not do its work says so in its result"
#: A trial hangs once it has taken so many seconds, and so many times what the first two took together.
_PATIENCE, _SLOWER = 3.0, 4
_ANYWAY = "it goes wrong even if no driver call fails"
_NOTE = re.compile(r"^urcts-failing-driver: (\w+) (.*)", re.MULTILINE)
_MISUSE = re.compile(r"^urcts-stand-in: misuse: (.*)", re.MULTILINE)

#: By any label, what a scenario learnt. It must be the same in every trial.
Answers = dict[str, object]
#: A function of a module, which takes a `FailingUr`.
Scenario = Callable[..., Answers | None]


class TrialObjects(CaseObjects):
    """What the `objects` fixture is to a test. Each trial has a context of its own."""

    context, queue, memory, kernels = Objects.context, Objects.queue, Objects.memory, Objects.kernels

    def __init__(self, ur: Ur) -> None:
        target = running().target
        Objects.__init__(self, ur, this_process().device_for_case(target))
        self.native = backends.for_device(target.device)


@dataclass
class _Sweep:
    """The trials of one case. It is kept in a file, which outlasts a process that dies."""

    file: Path
    scenario: Scenario
    arguments: tuple[Any, ...]
    #: What the scenario returns when nothing fails. None until it has been run so.
    usual: Answers | None = None
    #: Seconds after which a trial is taken to hang.
    patience: float = 60.0
    #: Yet to fail: the calls that only a process's first trial makes, such as queries that are cached.
    first_time: list[int] = field(default_factory=list)
    #: Yet to fail: the calls that any later trial makes.
    later: list[int] = field(default_factory=list)
    #: Names the latest driver call that failed in this process.
    label: str = ""
    #: The UR functions in which one has failed, each with its result.
    answered: set[tuple[str, str]] = field(default_factory=set)
    #: Those that the case has already.
    symptoms: set[str] = field(default_factory=set)

    def save(self) -> None:
        self.file.write_bytes(pickle.dumps(self))

    def reloaded(self) -> "_Sweep":
        sweep: _Sweep = pickle.loads(self.file.read_bytes())
        return sweep


#: The driver may still use the memory of a trial that was abandoned.
_abandoned: list[FailingUr] = []


def _play(sweep: _Sweep, ur: FailingUr) -> Answers | None:
    """None if the scenario did not reach its end."""
    try:
        return sweep.scenario(ur, *sweep.arguments) or {}
    except Exception as error:
        lacking = earned(error) if isinstance(error, UrError) else error
        if sweep.usual is None and isinstance(lacking, Unsupported | Skipped | NotInRelease):
            raise lacking from None
        record_error(error)
        return None
    finally:
        let_go_of_held_events()


def _compare(answers: Answers, usual: Answers) -> None:
    changed = [key for key in usual if answers.get(key) != usual[key]]
    lines = [f"{key}: expected {usual[key]!r}, observed {answers.get(key)!r}" for key in changed]
    if changed:
        check.fail("the answer is not the one that is given when nothing fails", "\n".join(lines))


def _charge_misuse() -> None:
    """Here a stand-in's complaint gets the trial's label. Only a trial that went wrong keeps its output."""
    printed = this_child[0].output.read_text("utf-8", errors="replace")
    os.truncate(this_child[0].output, 0)
    for misuse in _MISUSE.findall(printed):
        check.fail(f"the adapter misuses the driver: {misuse}")
    if running().recorder.failures:
        os.write(2, _MISUSE.sub(r"\1", printed).encode())


def _trial(sweep: _Sweep, number: int | None = None) -> tuple[list[str], Answers]:
    """Gives the counted calls. What goes wrong before one of them has failed is charged to the last trial."""
    recorder, answers = running().recorder, None
    recorder.start()
    recorder.variations[:] = filter(None, [sweep.label])
    system.end_after(sweep.patience)
    ur = FailingUr(recorder, number)
    try:
        answers = _play(sweep, ur)
        if answers is not None:
            _compare(answers, sweep.usual or {})
        ur.release_all(lambda error: record_error(error, " in teardown"))
    except Abandoned:
        _abandoned.append(ur)
    _charge_misuse()
    sweep.label = "".join(recorder.variations)
    sweep.answered.update(filter(None, [ur.answered]))
    sweep.save()
    return ur.counted, answers or {}


def _count(sweep: _Sweep) -> None:
    """Run the scenario twice with nothing failing, to learn which calls it makes."""
    recorder, started, runs = running().recorder, time.monotonic(), []
    for _ in range(2):
        runs.append(_trial(sweep))
        if recorder.failures:
            symptom = recorder.failures[0]["symptom"]
            recorder.start()
            skip(f"{_ANYWAY}: {symptom}")
    (first, sweep.usual), (later, _) = runs
    if not first and not later:
        skip("it makes no driver call that may run out of memory")
    changes = difflib.SequenceMatcher(None, first, later, autojunk=False).get_opcodes()
    sweep.first_time = [n for kind, start, end, *_ in changes if kind != "equal" for n in range(start, end)]
    sweep.later = list(range(len(later)))
    sweep.patience = _PATIENCE + _SLOWER * (time.monotonic() - started)


def _go_on(_ur: Ur, sweep: _Sweep) -> None:
    """In a fresh process: trials until one goes wrong. If none does, a last one in which nothing fails."""
    recorder = running().recorder

    def fail_next(numbers: list[int]) -> None:
        number = numbers.pop(0)
        sweep.save()
        _trial(sweep, number)

    if sweep.usual is None:
        _count(sweep)
    elif sweep.later:
        _trial(sweep)  # so that the next is not the process's first
    else:
        fail_next(sweep.first_time)
    while sweep.later and not recorder.failures:
        fail_next(sweep.later)
    if not recorder.failures:
        _trial(sweep)
    if recorder.failures and {each["symptom"] for each in recorder.failures} <= sweep.symptoms:
        recorder.start()
    system.end_after(sweep.patience)
    if is_loaded():
        this_process().stop()


def _label_of_death(output: str) -> str:
    """From the notes that the dead process printed in its last trial."""
    call = failed = outcome = ""
    for word, rest in _NOTE.findall(output):
        if word == "watching":
            call = rest
        elif rest == "fails":
            failed = word
        else:
            outcome = f", which {rest}"
    return f"{failed} failed in {call}{outcome}" if failed else ""


def fail_in_turn(fresh: Callable[..., Any], scenario: Scenario, *arguments: Any) -> None:
    """Run `scenario(ur, *arguments)` with each of the driver calls in its `failing` blocks failing."""
    if not running().target.device.emulated:
        skip("a driver that is made to fail must be labelled --emulated")
    recorder, deaths = running().recorder, {}
    recorder.opaque("calls of the driver are made to fail")
    sweep = _Sweep(scratch_folder() / "sweep", scenario, arguments)
    sweep.save()
    while sweep.usual is None or sweep.later or sweep.first_time:
        before, sweep.symptoms = sweep, {each["symptom"] for each in recorder.failures}
        finished = fresh(_go_on, sweep, may_die=True)
        sweep, death = sweep.reloaded(), finished.death
        label, sweep.label = _label_of_death(finished.output) or sweep.label, ""
        if death:
            symptom = death.failure["symptom"]
            if symptom.startswith("SIGALRM"):
                death.status, symptom = "timed_out", symptom.replace("SIGALRM", "timed out")
            if not label:
                cannot_check(f"{_ANYWAY}: {symptom}")
                break
            deaths[f"{symptom} ({label})"] = death
        if sweep == before:  # it went wrong before its first failure, and has recorded that
            break
    for function, code in sweep.answered:
        recorder.called.setdefault(function, set()).add(code)
    for symptom, death in deaths.items():  # they come last, since the last failure is what a case died of
        recorder.add_failure({**death.failure, "symptom": symptom, "check": None})
    if deaths:
        raise [*deaths.values()][-1]

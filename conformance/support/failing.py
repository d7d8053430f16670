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
import signal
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
from fixtures.process import is_loaded, this_process
from fixtures.state import running
from urcts.runtime.values import NotInRelease

RULE = "INTRO, Error Handling: a call that does not do its work says so in its result"
#: A trial hangs if it takes so many seconds, and so many times as long as it did with no failure.
_PATIENCE, _SLOWER = 4.0, 10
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
        process, target = this_process(), running().target
        Objects.__init__(self, ur, process.device_for_case(target))
        self.adapter, self.platform = process.handles(target).adapter, process.handles(target).platform
        self.native = backends.for_device(target.device)


@dataclass
class _Sweep:
    """What is left to do. It is kept in a file, which outlasts a process that dies."""

    file: Path
    #: The numbers of the calls that only a process's first trial makes, such as queries that are cached.
    first_time: list[int] = field(default_factory=list)
    #: Those of the calls that any later trial makes.
    later: list[int] = field(default_factory=list)
    counted: bool = False
    answer: Answers | None = None
    seconds: float = 0.0
    #: Of the latest failure in this process.
    label: str = ""

    def save(self) -> None:
        self.file.write_bytes(pickle.dumps(self))

    def reloaded(self) -> "_Sweep":
        sweep: _Sweep = pickle.loads(self.file.read_bytes())
        return sweep


#: The driver may still use the memory of a trial that was abandoned.
_abandoned: list[FailingUr] = []


def _printed() -> str:
    """What this process has printed since the last look."""
    text = Path("/proc/self/fd/2").read_text(errors="replace")
    os.ftruncate(2, 0)
    return text


def _run(sweep: _Sweep, scenario: Scenario, arguments: tuple[Any, ...], number: int | None) -> FailingUr:
    """One trial. A failure ahead of its own driver failure keeps the label of the one before."""
    recorder = running().recorder
    recorder.start()
    recorder.variations[:] = filter(None, [sweep.label])
    signal.setitimer(signal.ITIMER_REAL, _PATIENCE + _SLOWER * sweep.seconds if sweep.counted else 0)
    ur = FailingUr(recorder, number)
    errors: list[Exception] = []
    try:
        try:
            answer = scenario(ur, *arguments)
        except Exception as error:
            errors.append(error)
        else:
            if sweep.counted:
                _compare(answer or {}, sweep.answer or {})
            else:
                sweep.answer = answer
        finally:
            for held in running().held:
                held.let_go()
            running().held.clear()
        ur.release_all(lambda error: record_error(error, " in teardown"))
    except Abandoned:
        _abandoned.append(ur)
    for each in errors:
        lacking = earned(each) if isinstance(each, UrError) else each
        if not sweep.counted and isinstance(lacking, Unsupported | Skipped | NotInRelease):
            raise lacking
        record_error(each)
    sweep.label = "".join(recorder.variations)
    for misuse in _MISUSE.findall(_printed()):
        check.fail(f"the adapter misuses the driver: {misuse}")
    return ur


def _compare(answers: Answers, usual: Answers) -> None:
    changed = {key: (answers.get(key), each) for key, each in usual.items() if answers.get(key) != each}
    detail = "\n".join(f"{key}: expected {was!r}, observed {now!r}" for key, (now, was) in changed.items())
    if changed:
        check.fail("the answer is not the one that is given when nothing fails", detail)


def _count(sweep: _Sweep, scenario: Scenario, arguments: tuple[Any, ...]) -> None:
    """Run the scenario twice with no failure, to learn which calls it makes."""
    recorder, started, runs = running().recorder, time.monotonic(), []
    for _ in range(2):
        runs.append(_run(sweep, scenario, arguments, None).counted)
        if recorder.failures:
            symptom = recorder.failures[0]["symptom"]
            recorder.start()
            skip(f"it goes wrong even if no driver call fails: {symptom}")
    first, later = runs
    if not first and not later:
        skip("it makes no driver call that may run out of memory")
    changes = difflib.SequenceMatcher(None, first, later, autojunk=False).get_opcodes()
    sweep.first_time = [n for kind, start, end, *_ in changes if kind != "equal" for n in range(start, end)]
    sweep.later = list(range(len(later)))
    sweep.counted, sweep.seconds = True, time.monotonic() - started


def _go_on(_ur: Ur, sweep: _Sweep, scenario: Scenario, arguments: tuple[Any, ...]) -> None:
    """In a fresh process: trials until one goes wrong, and then one in which nothing fails."""
    recorder = running().recorder
    numbers = sweep.later
    if not sweep.counted:
        _count(sweep, scenario, arguments)
        numbers = sweep.later
    elif numbers:
        _run(sweep, scenario, arguments, None)
    else:
        numbers = sweep.first_time
    while numbers and not recorder.failures:
        number = numbers.pop(0)
        sweep.save()
        _run(sweep, scenario, arguments, number)
        if numbers is sweep.first_time:
            break
    sweep.save()
    if not recorder.failures:
        _run(sweep, scenario, arguments, None)
    if is_loaded():
        this_process().stop()
    signal.setitimer(signal.ITIMER_REAL, _PATIENCE + _SLOWER * sweep.seconds)


def _label_of_death(output: str, earlier: str) -> str:
    """From the notes that the dead process printed in its last trial."""
    function = failed = outcome = ""
    for word, rest in _NOTE.findall(output):
        if word == "watching":
            function = rest
        elif rest == "fails":
            failed = word
        else:
            outcome = f", which {rest}"
    return f"{failed} failed in {function}{outcome}" if failed else earlier


def fail_in_turn(fresh: Callable[..., Any], scenario: Scenario, *arguments: Any) -> None:
    """Run `scenario(ur, *arguments)` with each of the driver calls in its `failing` blocks failing."""
    if not running().target.device.emulated:
        skip("a driver that is made to fail must be labelled --emulated")
    sweep = _Sweep(scratch_folder() / "sweep")
    sweep.save()
    deaths = []
    while not sweep.counted or sweep.later or sweep.first_time:
        before = sweep
        finished = fresh(_go_on, sweep, scenario, arguments, may_die=True)
        sweep, death = sweep.reloaded(), finished.death
        if death:
            symptom = death.failure["symptom"]
            if symptom.startswith("SIGALRM"):
                death.status, symptom = "timed_out", symptom.replace("SIGALRM", "timed out")
            label = _label_of_death(finished.output, sweep.label)
            if not label:
                cannot_check(f"it goes wrong even if no driver call fails: {symptom}")
                break
            deaths.append((death, f"{symptom} ({label})"))
        sweep.label = ""
        if sweep == before:
            break
    for death, symptom in deaths:
        check.fail(symptom, death.failure["detail"])
    if deaths:
        raise deaths[-1][0]

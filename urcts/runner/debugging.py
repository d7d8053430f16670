"""Finds the process and the call in which a case fails, and repeats just that process under a debugger.

A case may fail in its executor, in a fresh process or in the sandbox. Each serves requests, so the request
in which the failure happened is all that has to be repeated.
"""

import os
import pickle
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from urcts import system
from urcts.errors import UsageError
from urcts.results import gate
from urcts.results.acceptance import status_of
from urcts.results.blame import EITHER, Finding, findings
from urcts.results.text import line
from urcts.runner.discovery import Discovery
from urcts.runner.plan import Outcome, Plan, Tools
from urcts.runner.run import Options, make_plan
from urcts.runner.serving import Start
from urcts.runner.session import Session
from urcts.runner.supervisor import Death, Saved, Supervisor, child_command
from urcts.runtime import sanitizers
from urcts.runtime.recorder import reserve_journal
from urcts.runtime.watching import Stop

_SCRIPT = Path(__file__).with_name("gdb_script.py")
#: A sanitizer stops at its report. The leak checker does not work under a debugger.
_STOP_AT_REPORTS = "abort_on_error=1:halt_on_error=1:detect_leaks=0"


@dataclass
class _Goal:
    """Where the debugger is to stop."""

    saved: Saved
    words: str
    stop: Stop | None = None
    #: Functions of the C library to stop in.
    breakpoints: tuple[str, ...] = ()


def _chosen(outcomes: list[Outcome], symptom: str) -> tuple[Outcome, Finding | None]:
    """The first failure that fails the gate, or else the first of all. With none, the first case."""
    found = [(outcome, each) for outcome in outcomes for each in findings(outcome.case)]
    fitting = [pair for pair in found if symptom in pair[1].failure.text]
    if symptom and not fitting:
        seen = [f"  {line(each.failure.text, 300)}" for _, each in found[:20]] or ["  none"]
        raise UsageError("\n".join([f"no failure has {line(symptom)!r}. This time they were:", *seen]))

    def rank(pair: tuple[Outcome, Finding]) -> tuple[bool, ...]:
        failure = pair[1].failure
        return bool(symptom) and failure.text != symptom, bool(failure.deviation), pair[1].signature.advice

    passed = min(outcomes, key=lambda outcome: outcome.case.status != "passed")
    return min(fitting, key=rank) if fitting else (passed, None)


def _calls_before(symptom: str, saved: Saved, plan: Plan) -> dict[str, int]:
    """How often a process that serves only this request has called each function when it fails so."""
    child = Supervisor(plan.installation, plan.tools, plan.folder, saved.environment, saved.module).started()
    try:
        child.repeat(saved.request, plan.timeout)
        steps = child.steps()
    except Death as death:
        steps = death.steps
    finally:
        child.kill()
    # The case may have put its labels after the symptom.
    failures = [step for step in steps if "watch" in step and symptom.startswith(step["symptom"])]
    return dict(max(failures, key=lambda step: len(step["symptom"]))["watch"]["calls"]) if failures else {}


def _goal(outcome: Outcome, finding: Finding | None, plan: Plan) -> _Goal:
    case = outcome.case
    request = outcome.requests.get(str(finding.index) if finding else "") or outcome.requests[""]
    saved = pickle.loads(Path(request).read_bytes())
    if finding is None:
        ending = f"{case.status}: {case.message}" if case.message else case.status
        if not case.entry_points:
            return _Goal(saved, f"It ends as {ending}.")
        function = case.entry_points[0]
        return _Goal(saved, f"It ends as {ending}. Stopping in the first {function}.", Stop(function, 1))

    failure, status = finding.failure, status_of(case, finding.failure)
    blamed = finding.signature.call.split(EITHER)
    words = "\n".join(
        filter(None, [f"{failure.where}: " * bool(failure.where) + failure.text, failure.meaning])
    )
    if status == "timed_out" and blamed[0] in failure.symptom and blamed[0]:
        return _Goal(saved, f"{words}\nStopping where it hangs.", Stop(blamed[0], 0))
    if status == "timed_out":
        return _Goal(saved, f"{words}\nIt hangs in no call. Press Ctrl-C once it stands still.")
    if status == "crashed" or (failure.is_a_sanitizers and not failure.symptom.startswith("Leak")):
        exits = failure.symptom.startswith("exit(")
        return _Goal(saved, f"{words}\nStopping where it dies.", breakpoints=("exit", "_exit") * exits)
    calls = _calls_before(failure.symptom, saved, plan)
    function = next((name for name in reversed(calls) if name in blamed), next(reversed(calls), ""))
    if not function:
        function = blamed[0] or case.entry_points[0]
        return _Goal(
            saved, f"{words}\nIt did not fail again. Stopping in the first {function}.", Stop(function, 1)
        )
    words += f"\nStopping in call {calls[function]} of {function}, the last before that check."
    return _Goal(saved, words, Stop(function, calls[function]))


def _write_wrapper(file: Path, environment: dict[str, str]) -> None:
    """Gives the variables to the case's process alone. Some of them would break the debugger."""
    lines = [f"unset {name}" for name in os.environ.keys() - environment.keys()]
    lines += [
        f"export {name}={shlex.quote(value)}"
        for name, value in environment.items()
        if os.environ.get(name) != value
    ]
    file.write_text("\n".join([*lines, 'exec "$@"\n']), errors="surrogateescape")


def _command(goal: _Goal, plan: Plan, debugger: list[str], has_layers: bool) -> list[str]:
    folder, installation = Path(tempfile.mkdtemp(prefix="debugged-", dir=plan.folder)), plan.installation
    reserve_journal(folder / "journal")
    (folder / "request").write_bytes(goal.saved.request)
    special = sanitizers.environment(installation.sanitizers, installation.preloads, _STOP_AT_REPORTS)
    _write_wrapper(folder / "wrapper", goal.saved.environment | special)
    stop = goal.stop and msgspec.structs.replace(goal.stop, signal=str(folder / "stop"))
    restored = {name: goal.saved.environment.get(name) for name in special}
    start = Start(str(folder), restored, watched=True, replay=str(folder / "request"), stop=stop)
    at = (stop.function, stop.signal, not has_layers) if stop and stop.number else None
    commands = [
        f"set exec-wrapper /bin/sh {shlex.quote(str(folder / 'wrapper'))}",
        f"python start({at!a}, {goal.breakpoints!a})",
    ]
    ours = ["-q", "-x", str(_SCRIPT), *(word for command in commands for word in ("-ex", command))]
    return [debugger[0], *ours, *debugger[1:], "--args", *child_command(goal.saved.module, start)]


def debug(discovery: Discovery, options: Options, symptom: str, debugger: list[str]) -> int:
    """Gives the debugger's exit code."""
    requests = tempfile.mkdtemp(prefix="requests-", dir=discovery.folder)
    options.tools = Tools(requests=requests, awaits_hang="timed out" in symptom)
    session = Session(make_plan(discovery, options), options.pytest_arguments)
    print("Running the case once, to see where it fails", flush=True)
    session.run(discovery.folder, quiet=True)
    outcomes = sorted((each for each in session.outcomes() if each.requests), key=lambda each: each.case.key)
    if not outcomes:
        raise UsageError("the case did not run on any of these devices; `urcts run --case` says why")
    devices = {target.device.slug: target.device for target in discovery.targets}
    for each in outcomes:
        gate.accept(each.case, devices[each.case.device], discovery.runtime, discovery.expectations)
    outcome, finding = _chosen(outcomes, symptom)
    goal = _goal(outcome, finding, session.plan)
    for text in [f"{outcome.case.id} on {outcome.case.device}", *goal.words.splitlines()]:
        print(line(text), flush=True)
    return system.run_interactively(_command(goal, session.plan, debugger, bool(outcome.case.layers)))

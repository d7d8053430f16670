"""Finds in a trace the steps that lead to one failure, and what shows it."""

import re
from dataclasses import dataclass, field
from typing import Any

from urcts.report.repro.c_text import Unreplayable
from urcts.report.repro.steps import answers, argument, is_query, nested, uses
from urcts.results.model import Case, Failure, Step

Check = dict[str, Any]
#: The kinds of check that look only at what one call gave back.
OF_A_CALL = ("result", "guard", "unwritten", "null", "spare")
_OF_ANSWERS = ("value", "answer", "same")


@dataclass
class Replay:
    failure: Failure
    #: As in the trace, and with `step` wherever it speaks of one.
    check: Check
    #: By their indices in the trace.
    steps: dict[int, Step]
    #: Variables to set, or to unset where None.
    environment: dict[str, str | None]
    #: The calls that gave a wrong code in another failure of the case.
    disputed: set[int] = field(default_factory=set)
    #: Outputs that a call wrote beyond, as (step, parameter).
    overrun: set[tuple[int, str]] = field(default_factory=set)

    @property
    def places(self) -> list[Check]:
        """The steps, or their outputs, that the check looks at."""
        found = [self.check, self.check.get("from", {}), *self.check.get("given", ())]
        return [place for place in found if "step" in place]


def _process(trace: list[Step], index: int) -> tuple[dict[int, Step], dict[str, str | None]]:
    """The steps, up to the failure, and the variables of the process in which it happened."""
    running: list[tuple[dict[int, Step], dict[str, str | None]]] = [({}, {})]
    ended = None
    for position, step in enumerate(trace):
        if step["op"] == "process":
            running.append(({}, {**running[-1][1], **step["environment"]}))
        elif step["op"] == "resume":
            ended = running.pop()
            continue
        elif step["op"] == "failure" and step["index"] == index:
            died = (step.get("check") or {}).get("kind") == "death"
            steps, environment = ended if ended and died else running[-1]
            return {**steps, position: step}, environment
        else:
            running[-1][0][position] = step
        ended = None
    raise Unreplayable("the results hold no trace of it")


def _before(steps: dict[int, Step], position: int, op: str) -> list[int]:
    """Latest first."""
    return [index for index in reversed(steps) if index < position and steps[index]["op"] == op]


def _located(steps: dict[int, Step], position: int) -> Check | None:
    """The check of the failure at this position, with the step that it speaks of."""
    check = steps[position].get("check")
    if not check or "step" in check or "ref" in check or check["kind"] in ("growth", "called", "death"):
        return check
    found = _before(steps, position, "compare" if check["kind"] == "bytes" else "call")
    if check["kind"] == "result" and "fn" in check:
        # A test may have cleaned up between the call and the record of its failure.
        same = [i for i in found if (steps[i]["fn"], steps[i]["result"]) == (check["fn"], check["result"])]
        found = same or found
    return {**check, "step": found[0]} if found else None


def _death(steps: dict[int, Step], position: int, check: Check) -> Check:
    """With the step from which it may come, and the call that never returned."""
    calls = _before(steps, position, "call")
    if not calls:
        raise Unreplayable("the process died before its first call")
    pending = [index for index in calls if steps[index]["result"] is None]
    # A command runs on another thread, so its crash may come at any time from its submission on.
    start = pending[0] if pending else calls[0]
    for index in [] if check["hangs"] or check["at_exit"] else calls:
        if index < start and steps[index]["fn"] == "urQueueFinish":
            break
        start = index if steps[index]["fn"].startswith("urEnqueue") else start
    return {**check, "start": start, **({"step": pending[0]} if pending else {})}


def _fold_holds(steps: dict[int, Step]) -> None:
    """The calls that wrap a native event give way to the step that follows them."""
    for position in [index for index, step in steps.items() if step["op"] in ("hold", "failed_event")]:
        wrap, native = _before(steps, position, "call")[:2]
        if steps[wrap]["fn"] == "urEventCreateWithNativeHandle" and "GetNativeHandle" in steps[native]["fn"]:
            steps[position] = {**steps[position], "device": argument(steps[native], "hDevice")}
            del steps[wrap], steps[native]


def _drop_rehearsal(steps: dict[int, Step]) -> None:
    """A loop that is spelt out stands for the tight loops before it, whose calls have no arguments."""
    for position in [index for index, step in steps.items() if step["op"] == "opaque"]:
        if steps[position].get("repeats"):
            del steps[position], steps[position + 1]


def _refuse_the_unrecorded(steps: dict[int, Step], check: Check | None) -> None:
    for step in steps.values():
        if step["op"] == "opaque":
            raise Unreplayable(step["why"])
    if check and check["kind"] in (*OF_A_CALL, "death", "growth", "called"):
        return
    used = {name for step in steps.values() for name in uses(step)}
    for step in steps.values():
        if any("callback" in form for form in nested(step)) and not (check and check["kind"] in _OF_ANSWERS):
            raise Unreplayable("it depends on what a callback of the test does")
        native = is_query(step) and re.fullmatch("ur(.*)GetNativeHandle", step["fn"])
        works = (
            native
            and native[1] not in ("Device", "Platform", "Context")
            and check
            and check["kind"] not in _OF_ANSWERS
        )
        if native and (works or not check) and not used.intersection(answers(step)):
            raise Unreplayable("the case works on native objects through the driver's own API")


def plan(case: Case, index: int) -> Replay:
    """The replay of the case's failure of that index."""
    steps, environment = _process(case.trace, index)
    position = max(steps)
    check = _located(steps, position)
    if check and check["kind"] == "death":
        check = _death(steps, position, check)
    if check and check["kind"] == "growth":
        _drop_rehearsal(steps)
        for earlier in _before(steps, position, "loop")[1:]:
            del steps[earlier]
    _fold_holds(steps)
    _refuse_the_unrecorded(steps, check)
    if not check:
        raise Unreplayable("the test judges something that the trace does not hold")

    holds = _before(steps, position, "still_held")
    if holds and all(steps[i]["op"] in ("compare", "let_go") for i in steps if holds[0] < i < position):
        check = {**check, "while": {"ref": steps[holds[0]]["ref"]}}
        steps = {i: step for i, step in steps.items() if i < holds[0] or step["op"] != "let_go"}
    replay = Replay(case.failures[index], check, {}, environment)
    for at, step in steps.items():
        if step["op"] == "failure":
            other = _located(steps, at) or {"kind": None}
            if other["kind"] == "result":
                replay.disputed.add(other["step"])
            elif other["kind"] == "guard" and "parameter" in other:
                replay.overrun.add((other["step"], other["parameter"]))
        elif step["op"] not in ("still_held", "compare") or at == check.get("step"):
            replay.steps[at] = step
    if any(place["step"] not in replay.steps for place in replay.places):
        raise Unreplayable("the failure is in wrapping a native event")
    if check["kind"] in OF_A_CALL and "step" in check:
        replay.steps = {at: step for at, step in replay.steps.items() if at <= check["step"]}
    return replay

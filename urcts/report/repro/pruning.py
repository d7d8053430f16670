"""Drops the steps of a replay that have no bearing on its failure."""

import re
from itertools import takewhile

from urcts.report.repro.replay import OF_A_CALL, Replay
from urcts.report.repro.steps import answers, awaited, is_query, query, question, uses
from urcts.results.model import Step

#: Nearly every call names one of these, which does not tie it to the others.
_SHARED = re.compile(r"(adapter|platform|device|context)\d*")
_FEW = 3


def _use_il(replay: Replay) -> None:
    """The suite loads binaries that it has built before, which only that device and driver can run."""
    for source in [step for step in replay.steps.values() if step["op"] == "source"]:
        for index, step in replay.steps.items():
            if step.get("fn") == "urProgramCreateWithBinary" and source["program"]["ref"] in answers(step):
                context, *_, properties, program = step["args"]
                il = [["pIL", "const void *", source["il"]], ["length", "size_t", source["il"]["size"]]]
                arguments = [context, *il, properties, program]
                replay.steps[index] = {**step, "fn": "urProgramCreateWithIL", "args": arguments}


def _wait_once(replay: Replay) -> None:
    """The test polled for an answer that never came. A pause stands for all but the last time."""
    steps, last = replay.steps, replay.check.get("step")
    if last is None or not is_query(steps[last]):
        return
    looked_at = {place["step"] for place in replay.places}
    earlier = (index for index in reversed(steps) if index < last)
    polls = list(takewhile(lambda index: steps[index] == steps[last] and index not in looked_at, earlier))
    if len(polls) > _FEW:
        for index in polls:
            del steps[index]
        steps[polls[0]] = {"op": "pause", "seconds": 1}
        replay.steps = dict(sorted(steps.items()))


def _roots(replay: Replay, givers: dict[str, int]) -> set[int]:
    """The steps that stay whether or not a later one needs them."""
    steps, check = replay.steps, replay.check
    roots = {place["step"] for place in replay.places}
    asked = [steps[index] for index in roots if is_query(steps[index])]
    counts = any(query(step).endswith("REFERENCE_COUNT") for step in asked)
    # Anything may have corrupted memory, or freed what a later call reuses.
    cautious = counts or check["kind"] in ("death", "held", "called") or "while" in check
    cautious |= check["kind"] in ("bytes", "guard") and "parameter" not in check
    loop = min((index for index, step in steps.items() if step["op"] == "loop"), default=None)
    for index, step in steps.items():
        if step["op"] in ("device", "pause") or (loop is not None and index >= loop):
            roots.add(index)
        elif step["op"] != "call":
            continue
        elif is_query(step):
            # An earlier answer may be what the adapter wrongly remembers.
            again = check["kind"] == "value" and question(step) in map(question, asked)
            suspect = counts or (check["kind"] == "death" and index >= check["start"])
            if again or suspect:
                roots.add(index)
        elif counts or step["fn"] in ("urLoaderInit", "urLoaderTearDown"):
            roots.add(index)
        elif cautious:
            only_creates = index in givers.values() and "Enqueue" not in step["fn"]
            roots.update([] if only_creates else [index])
    return roots


def _affects(step: Step, needed: set[str], gives: bool) -> bool:
    """Whether this step may change an object that the replay needs."""
    if is_query(step) and not awaited(step):
        return False
    if step["op"] == "call" and not step["args"]:
        return True
    touched = uses(step) & needed
    only_shared = not gives and step["op"] == "call" and all(map(_SHARED.fullmatch, uses(step)))
    return bool(touched) and (only_shared or not all(map(_SHARED.fullmatch, touched)))


def prune(replay: Replay) -> None:
    """Keep what the failure looks at, what gives those objects, what touches them, and so on."""
    _wait_once(replay)
    steps = replay.steps
    subjects = [steps[place["step"]] for place in replay.places]
    about_programs = any(re.match("urProgram|urKernel(Get|Create)", step.get("fn", "")) for step in subjects)
    if not about_programs and replay.check["kind"] != "growth":
        _use_il(replay)
    givers: dict[str, int] = {}
    for index, step in steps.items():
        for name in answers(step):
            givers.setdefault(name, index)
    giving = set(givers.values())
    kept, needed = _roots(replay, givers), uses({"op": "check", "check": replay.check})
    size = -1
    while size != len(kept):
        size = len(kept)
        for index in reversed(steps):
            step = steps[index]
            gives = [name for name in answers(step) if givers[name] == index]
            if index in kept or needed.intersection(gives) or _affects(step, needed, index in giving):
                kept.add(index)
                needed.update(uses(step), gives)
    replay.steps = {index: step for index, step in steps.items() if index in kept}
    is_of_order = "while" in replay.check and replay.check["kind"] in ("value", "held")
    if replay.check["kind"] in OF_A_CALL or is_of_order:
        _drop_contents(replay)


def _drop_contents(replay: Replay) -> None:
    """Data that is too large for a trace cannot decide what a call returns, or when a command runs."""
    replay.steps = {
        index: step
        for index, step in replay.steps.items()
        if step["op"] != "store" or step["data"].get("blob", "") is not None or "fill" in step["data"]
    }

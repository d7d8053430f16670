"""Takes out of a program what a device lacks, refuses, or is known to get wrong."""

from functools import cache

from msgspec.structs import replace

from conformance.generated import saved
from conformance.generated.program import USM
from conformance.generated.schedule import flattened, schedule
from fixtures.memory import USM_KINDS
from fixtures.state import current_expectations, current_plan
from urcts.results.patterns import matches_any


@cache
def known_forms(slug):
    """By name, what the saved programs avoid, of those that an entry for this device names by that name."""
    plan = current_plan()
    device = next(target.device for target in plan.targets if target.device.slug == slug)
    entries = [entry for entry in current_expectations().deviations if entry.applies_to(device, plan.runtime)]
    patterns = [pattern for entry in entries for pattern in entry.cases]
    return {
        file.stem: saved.load(file).avoid
        for file in saved.shipped()
        if matches_any([p for p in patterns if file.stem in p], saved.case_id(file.stem, device.backend))
    }


def _is_ruled_out(call, forms):
    return any(map(set(call.form).issuperset, forms))


def _without_releases(program, calls):
    """For calls that stem from no step: releases, and those that end a program. None if that cannot help."""
    kinds = {call.releases or "queues" for call in calls}
    kept = tuple(kind for kind in program.releases if kind not in kinds)
    return replace(program, releases=kept) if kinds <= set(program.releases) else None


def fitted(program, features, avoided):
    """The program without calls that have all the words of an avoided form. None if nothing is left.

    A step first gets its dependencies in other ways, and goes only if that does not help.
    """
    forms = [form for form in avoided if form]
    lacking = [kind for kind in USM if USM_KINDS[kind][1] not in features]
    steps = {
        number: step
        for number, step in enumerate(program.steps)
        if not any(program.kind(place) in lacking for place in step.places)
    }
    untried = {number: ["events", "barrier"] for number in steps}
    while program and any(step.places for step in steps.values()):
        program = replace(program, steps=tuple(steps.values()))
        calls = [call for call in flattened(schedule(program)) if _is_ruled_out(call, forms)]
        if not calls:
            return program
        program = _without_releases(program, [call for call in calls if call.origin is None])
        numbers = list(steps)
        for number, call in {numbers[call.origin]: call for call in calls if call.origin is not None}.items():
            if untried[number] and call.queue is not None and (call.waits or not call.step):
                steps[number] = replace(steps[number], link=untried[number].pop(0))
            else:
                del steps[number]
    return None

"""Takes out of a program what a device lacks, refuses, or is known to get wrong."""

from msgspec.structs import replace

from conformance.generated import saved
from conformance.generated.program import USM
from conformance.generated.schedule import flattened, schedule
from fixtures.memory import USM_KINDS
from urcts.results.patterns import matches_any


def known_forms(device, runtime, expectations):
    """By name, what the saved programs avoid, of those that an entry for this device names by that name."""
    entries = [entry for entry in expectations.deviations if entry.applies_to(device, runtime)]
    patterns = [pattern for entry in entries for pattern in entry.cases]
    return {
        file.stem: saved.load(file).avoid
        for file in saved.shipped()
        if matches_any([p for p in patterns if file.stem in p], saved.case_id(file.stem, device.backend))
    }


def _is_ruled_out(call, avoided):
    return any(form and set(form) <= set(call.form) for form in avoided)


def fitted(program, features, avoided):
    """The program without calls that have all the words of an avoided form. None if nothing is left.

    A step first gets its dependencies in other ways, and goes only if that does not help.
    """
    lacking = [kind for kind in USM if USM_KINDS[kind][1] not in features]
    steps = [step for step in program.steps if not any(program.kind(p) in lacking for p in step.places)]
    untried = [["events", "barrier"] for _ in steps]
    while any(step.places for step in steps):
        program = replace(program, steps=tuple(steps))
        call = next((call for call in flattened(schedule(program)) if _is_ruled_out(call, avoided)), None)
        if not call:
            return program
        if call.origin is None:  # a release, or a call that ends the program
            kind = call.releases or "queues"
            if kind not in program.releases:
                return None
            program = replace(program, releases=tuple(each for each in program.releases if each != kind))
        elif untried[call.origin] and (not call.step or call.waits) and call.queue is not None:
            steps[call.origin] = replace(steps[call.origin], link=untried[call.origin].pop(0))
        else:
            del steps[call.origin], untried[call.origin]
    return None

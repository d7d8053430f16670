"""Takes out of a program what a device lacks, refuses, or is known to get wrong."""

from msgspec.structs import replace

from conformance.generated import saved
from conformance.generated.program import USM
from conformance.generated.schedule import flattened, schedule
from fixtures.memory import USM_KINDS
from urcts.results.patterns import matches_any


def known_forms(device, runtime, expectations):
    """What the saved programs avoid, of those that an entry for this device names by their own name."""
    entries = [entry for entry in expectations.deviations if entry.applies_to(device, runtime)]
    patterns = [pattern for entry in entries for pattern in entry.cases]
    return [
        saved.load(file).avoid
        for file in sorted(saved.FOLDER.glob("*.json"))
        if matches_any([p for p in patterns if file.stem in p], saved.case_id(file.stem, device.backend))
    ]


def _is_ruled_out(call, avoided):
    return any(form and set(form) <= set(call.form) for form in avoided)


def fitted(program, features, avoided):
    """The program without calls that have all the words of an avoided form. None if nothing is left."""
    lacking = [kind for kind in USM if USM_KINDS[kind][1] not in features]
    steps = [step for step in program.steps if not any(program.kind(p) in lacking for p in step.places)]
    while any(step.places for step in steps):
        program = replace(program, steps=tuple(steps))
        calls = [call for call in flattened(schedule(program)) if _is_ruled_out(call, avoided)]
        if not calls:
            return program
        if any(call.origin is None for call in calls):  # one of the calls that end a program
            if "queues" not in program.releases:
                return None
            program = replace(program, releases=())
        dropped = {call.origin for call in calls if call.step or call.appends}
        for origin in {call.origin for call in calls} - dropped - {None}:
            if steps[origin].link == "events":
                dropped.add(origin)
            steps[origin] = replace(steps[origin], link="events")
        steps = [step for origin, step in enumerate(steps) if origin not in dropped]
    return None

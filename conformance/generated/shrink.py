"""Makes a failing program small.

It works on the program and not on Hypothesis's choices: a program from a file has none, and an attempt that
crashes or hangs costs seconds, so there must be dozens of attempts and not thousands.
"""

import time

from msgspec.structs import replace

from conformance.generated.program import BUFFERS, Allocation, Position, Queue, mistake

_PLAIN_STEP = {
    "link": "events",
    "held": False,
    "blocking": False,
    "padding": (0, 0),
    "queue": 0,
    "flags": "READ",
    "wrapped_events": False,
    "new_thread": False,
    "event": True,  # its status names the command that did not wait
}


def _with(program, field, index, *values):
    items = getattr(program, field)
    return replace(program, **{field: (*items[:index], *values, *items[index + 1 :])})


def _at_the_start(step, pattern_size):
    """The step on a few bytes at the start of its allocations, where all such steps overlap."""
    sides = {side: Position(place.memory) for side in ("target", "source") if (place := getattr(step, side))}
    region = (4 * max(4, pattern_size) // pattern_size * pattern_size, 1, 1)
    return replace(step, op=step.op.removesuffix("_rect"), region=region, pattern_size=pattern_size, **sides)


def _plainer_steps(step):
    if not step.places:
        return
    yield replace(step, **_PLAIN_STEP)
    for size in (1, 3, 8, step.pattern_size):
        if size <= step.pattern_size:
            yield _at_the_start(step, size)
    for name, value in _PLAIN_STEP.items():
        yield replace(step, **{name: value})


def _plainer(program):
    """Programs that differ from this one in one respect."""
    for index in range(len(program.releases)):
        yield _with(program, "releases", index)
    yield replace(program, recorded=False, in_order=False, twice=False)
    yield replace(program, twice=False)
    yield replace(program, in_order=False)
    yield replace(program, kernel="from_binary")
    yield replace(program, devices="one")
    for index in range(len(program.steps)):
        yield _with(program, "steps", index)
    for index, step in enumerate(program.steps):
        for plainer in _plainer_steps(step):
            yield _with(program, "steps", index, plainer)
    yield replace(program, steps=tuple(_at_the_start(step, step.pattern_size) for step in program.steps))
    yield replace(program, steps=tuple(replace(step, queue=0) for step in program.steps))
    yield replace(program, queues=program.queues[:-1])
    for index, queue in enumerate(program.queues):
        yield _with(program, "queues", index, Queue())
        for name in Queue.__struct_fields__:
            yield _with(program, "queues", index, replace(queue, **{name: getattr(Queue(), name)}))
    for index, allocation in enumerate(program.allocations):
        kind = "buffer" if allocation.kind in BUFFERS else "device"
        yield _with(program, "allocations", index, Allocation(kind, allocation.size))
        yield _with(program, "allocations", index, replace(allocation, size=min(allocation.size, 2048)))
        if allocation.kind == "host":
            yield _with(program, "allocations", index, replace(allocation, kind="output"))


def _without_unused_memory(program):
    used = {place.memory for step in program.steps for place in step.places}
    kept = sorted(used | {program.root(index) for index in used})

    def moved(place):
        return place and replace(place, memory=kept.index(place.memory))

    allocations = [program.allocations[index] for index in kept]
    return replace(
        program,
        allocations=tuple(
            replace(each, parent=kept.index(each.parent)) if each.kind == "sub-buffer" else each
            for each in allocations
        ),
        steps=tuple(replace(s, target=moved(s.target), source=moved(s.source)) for s in program.steps),
    )


def shrink(program, fails, seconds):
    """The last program for which `fails` was true, or the given one."""
    deadline = time.monotonic() + seconds
    tried = {_without_unused_memory(program)}

    def improves(candidate):
        nonlocal program
        if candidate == program or time.monotonic() > deadline or mistake(candidate):
            return False
        candidate = _without_unused_memory(candidate)
        if candidate in tried:
            return False
        tried.add(candidate)
        if failed := fails(candidate):
            program = candidate
        return failed

    improves(replace(program, releases=()))
    chunk = len(program.steps)
    while chunk := chunk // 2:
        for end in range(len(program.steps), 0, -chunk):
            improves(replace(program, steps=program.steps[: max(0, end - chunk)] + program.steps[end:]))
    # After a success it goes on from the same place in the list, and ends when a whole round gains nothing.
    position = misses = 0
    while misses < len(candidates := list(_plainer(program))) and time.monotonic() < deadline:
        misses = 0 if improves(candidates[position % len(candidates)]) else misses + 1
        position += bool(misses)
    return program

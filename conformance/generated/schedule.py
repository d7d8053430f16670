"""Turns a program into calls, with just the dependencies that free it of races. Calls no UR.

Two commands conflict if they use one allocation and either writes it; a sub-buffer counts as its parent. A
dependency that others imply is left out, so that losing any single one shows.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from conformance.generated import commands
from conformance.generated.model import writes
from conformance.generated.program import RELEASES, USM, Step

HOLD, LET_GO = "hold", "let go"
WAIT, FINISH = "urEventWait", "urQueueFinish"
MAP, UNMAP, SUBMIT = "urEnqueueMemBufferMap", "urEnqueueMemUnmap", "urEnqueueCommandBufferExp"
MARKER, BARRIER = "urEnqueueEventsWait", "urEnqueueEventsWaitWithBarrier"
BARRIER_EXT = "urEnqueueEventsWaitWithBarrierExt"
_MARKERS = {"marker": MARKER, "barrier": BARRIER, "barrier_ext": BARRIER_EXT}


@dataclass(eq=False)
class Call:
    """A UR call, or `HOLD` or `LET_GO`."""

    function: str
    #: The index of the step that it stems from, and that step if it is the step's own command.
    origin: int | None = None
    step: Step | None = None
    queue: int | None = None
    #: The calls whose events, or sync points, it waits for.
    waits: list["Call"] = field(default_factory=list)
    padding: tuple[int, int] = (0, 0)
    event: bool = False
    blocking: bool = False
    #: It returns only once all of `after` has completed.
    completes: bool = False
    traits: list[str] = field(default_factory=list)
    #: Every call that happens before it, and those of them that do so without its wait list.
    after: set["Call"] = field(default_factory=set)
    implied: set["Call"] = field(default_factory=set)
    #: The events that are still held when it is made, oldest first.
    holding: list["Call"] = field(default_factory=list)
    #: Of a submission: the appends of its command buffer.
    appends: tuple["Call", ...] = ()
    #: Of an unmap, its map; of `LET_GO`, the hold; of a release, which one goes.
    subject: object = None
    #: Of a release: its key in `RELEASES`.
    releases: str | None = None

    @property
    def form(self):
        """What a known deviation can rule out."""
        return [self.function, *self.traits]

    @property
    def label(self):
        return ", ".join(self.traits)


class _Conflicts:
    def __init__(self, program):
        self._program = program
        self._writer = {}
        self._readers = defaultdict(list)

    def _uses(self, steps):
        for step in steps:
            for place in step.places:
                yield self._program.root(place.memory), place is step.target and writes(step)

    def of(self, steps):
        """The earlier calls that these steps must follow."""
        found = []
        for root, written in self._uses(steps):
            found += self._writer.get(root, []) + (self._readers[root] if written else [])
        return list(dict.fromkeys(found))

    def note(self, call, steps):
        for root, written in self._uses(steps):
            if written:
                self._writer[root], self._readers[root] = [call], []
            else:
                self._readers[root].append(call)


def _closure(calls):
    return set(calls).union(*(call.after for call in calls))


def _reduced(calls, implied):
    covered = implied.union(*(call.after for call in calls))
    return [call for call in calls if call not in covered]


def _release(kind, subject):
    return Call(RELEASES[kind], releases=kind, subject=subject)


class _Scheduler:
    def __init__(self, program):
        self.program = program
        self.calls = []
        self._conflicts = _Conflicts(program)
        self._enqueued = defaultdict(list)
        #: For each queue, the latest command that all later ones follow.
        self._fence = defaultdict(list)
        #: What the host has seen complete.
        self._done = set()
        self._holding = []

    def _implied(self, queue):
        return self._done | _closure(self._fence[queue])

    def _add(self, call):
        call.holding = list(self._holding)
        call.implied = self._implied(call.queue)
        if call.function in (*_MARKERS.values(), FINISH) and not call.waits:
            call.after = _closure(self._enqueued[call.queue])
        call.after |= call.implied | _closure(call.waits)
        for producer in call.waits:
            producer.event = True
        if call.queue is not None:
            self._place_in_queue(call)
        if call.blocking:
            self._holding = [hold for hold in self._holding if hold not in call.after]
        if call.completes:
            self._done |= _closure([call])
        self.calls.append(call)
        return call

    def _place_in_queue(self, call):
        queue = self.program.queues[call.queue]
        call.traits = call.traits + queue.traits
        if call.function == FINISH:
            return
        found = {
            "behind a barrier": queue.out_of_order and set(self._fence[call.queue]) - self._done,
            "wait list": call.waits,
            "several events": len(call.waits) + sum(call.padding) > 1,
            "empty list": not call.waits and call.function in _MARKERS.values(),
            "blocking": call.blocking,
        }
        call.traits += [trait for trait, present in found.items() if present]
        self._enqueued[call.queue].append(call)
        if not queue.out_of_order or call.function in (BARRIER, BARRIER_EXT):
            self._fence[call.queue] = [call]

    def _hold(self):
        hold = Call(HOLD)
        self.calls.append(hold)
        self._holding.append(hold)
        return hold

    def let_go(self, pick):
        if self._holding:
            self.calls.append(Call(LET_GO, subject=self._holding.pop(pick % len(self._holding))))

    def _block(self, function, origin, **more):
        self._add(Call(function, origin, blocking=True, completes=True, **more))

    def _link(self, origin, step, needed):
        """Make the calls that put `needed` before the step, and give what is left for its wait list."""
        link, queue = step.link, step.queue
        needed = _reduced(needed, self._implied(queue))
        queues = list(dict.fromkeys(call.queue for call in needed))
        if needed and link == "wait":
            self._block(WAIT, origin, waits=needed, padding=step.padding)
            needed = []
        elif link == "finish":
            for other in queues:
                self._block(FINISH, origin, queue=other)
            needed = []
        elif link.startswith("empty"):
            function = _MARKERS[link.removeprefix("empty_")]
            needed = [self._add(Call(function, origin, queue=other, event=step.event)) for other in queues]
            needed = _reduced(needed, self._implied(queue))
        needed += [self._hold()] if step.held else []
        if not needed or link not in _MARKERS:
            return needed
        listed = {"waits": needed, "padding": step.padding, "event": step.event}
        if link == "marker":
            return [self._add(Call(MARKER, origin, queue=(queue + 1) % len(self.program.queues), **listed))]
        self._add(Call(_MARKERS[link], origin, queue=queue, **listed))
        return []

    def _command(self, function, origin, step, steps, **more):
        waits = self._link(origin, step, self._conflicts.of(steps))
        padding = step.padding if waits else (0, 0)
        call = Call(
            function, origin, queue=step.queue, waits=waits, padding=padding, event=step.event, **more
        )
        self._conflicts.note(self._add(call), steps)
        return call

    def enqueue(self, origin):
        step = self.program.steps[origin]
        command = commands.command_of(self.program, step)
        function = command.function
        if not command.waits:  # advice, which touches no byte
            self._add(Call(function, origin, step, step.queue, event=step.event))
            return
        blocking = step.blocking and bool(command.blocking)
        # Any other blocking call promises only that it has read its source.
        completes = blocking and (function == MAP or self.program.kind(step.target) in ("output", "host"))
        traits = commands.traits(self.program, step)
        call = self._command(
            function, origin, step, [step], blocking=blocking, completes=completes, traits=traits
        )
        call.step = step
        if function == MAP:
            if not blocking:
                self._block(WAIT, origin, waits=[call])
            waits = [self._hold()] if step.held else []
            unmap = Call(
                UNMAP, origin, step, step.queue, waits, step.padding if waits else (0, 0), step.event
            )
            unmap.subject, unmap.traits = call, traits
            self._conflicts.note(self._add(unmap), [step])

    def _appends(self, origins):
        conflicts = _Conflicts(self.program)
        for origin in origins:
            step = self.program.steps[origin]
            call = Call(commands.appender(self.program, step), origin, step)
            call.waits = [] if self.program.in_order else _reduced(conflicts.of([step]), set())
            call.after = _closure(call.waits)
            call.traits = commands.traits(self.program, step)
            call.traits += ["in order"] * self.program.in_order + ["sync points"] * bool(call.waits)
            conflicts.note(call, [step])
            yield call

    def submit(self, origins):
        """One command buffer, submitted in the manner of its first step, and again in that of its last."""
        appends = tuple(self._appends(origins))
        steps = [call.step for call in appends]
        self._command(SUBMIT, origins[0], steps[0], steps, appends=appends)
        if self.program.twice:
            self._command(SUBMIT, origins[-1], steps[-1], steps, appends=appends, traits=["again"])

    def end(self):
        ends = []
        if "queues" in self.program.releases:
            for queue in [queue for queue, calls in self._enqueued.items() if calls]:
                ends.append(self._add(Call(BARRIER, queue=queue)))
                self.calls.append(release := _release("queues", queue))
                release.traits = self.program.queues[queue].traits
        while self._holding:
            self.let_go(-1)
        if ends:
            self._block(WAIT, None, waits=ends)
        else:
            for queue in [queue for queue, calls in self._enqueued.items() if calls]:
                self._block(FINISH, None, queue=queue)


def _last_uses(program, calls):
    """For each thing that may be released early, the call after which it is no longer needed."""
    last = {}
    for call in calls:
        for used in [call] * call.event + call.waits:
            if used.function != HOLD:
                last["events", used] = call
        if call.appends:
            last["command_buffers", call.appends] = call
        # The spec does not say that a command buffer keeps its operands.
        if not call.step or program.recorded:
            continue
        if call.step.op == "kernel":
            last["kernel", None] = call
        # Memory goes only after a use as a source, so that what it held can still be seen somewhere.
        for place in call.step.places:
            kind = program.kind(place)
            family = [
                index for index in range(len(program.allocations)) if program.root(index) == place.memory
            ]
            if kind in USM or (kind == "buffer" and len(family) == 1):
                copied = place is call.step.source and call.step.target
                last["usm" if kind in USM else "buffers", place.memory] = call if copied else None
    return last


def schedule(program):
    scheduler = _Scheduler(program)
    run = []
    for origin, step in enumerate(program.steps):
        if program.recorded and commands.appender(program, step):
            run.append(origin)
            continue
        if run:
            scheduler.submit(run)
            run = []
        if step.op == "let_go":
            scheduler.let_go(step.seed)
        else:
            scheduler.enqueue(origin)
    if run:
        scheduler.submit(run)
    scheduler.end()

    releases = defaultdict(list)
    for (kind, subject), call in _last_uses(program, scheduler.calls).items():
        if call and kind in program.releases:
            releases[call].append(release := _release(kind, subject))
            if kind == "usm":  # a free waits for the commands that use the memory
                release.after = _closure([call])
    for call in scheduler.calls:
        if call.queue is not None and call.function != FINISH and not call.event:
            call.traits.append("no event")
    return [each for call in scheduler.calls for each in (call, *releases[call])]


def flattened(calls):
    """The calls with the appends of each submission before it."""
    return [each for call in calls for each in (*call.appends, call)]


def effects(calls):
    """The calls that change memory, in an order in which they may run."""
    return [call for call in flattened(calls) if call.step and call.function != MAP]

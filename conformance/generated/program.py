"""A generated program, as plain data.

A step says what to do and in which manner to depend on others, never on which. `schedule.py` works that
out, so a program is free of races whichever steps are taken out of it.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

BUFFERS = ("buffer", "sub-buffer")
USM = ("device", "host", "shared")
#: Ordinary host memory. A driver may stage it at any time, so commands either only read it or only write it.
PAGEABLE = ("input", "output")
#: How a step comes to follow those that it conflicts with; docs/explore.md describes each.
MARKERS = ("marker", "barrier", "barrier_ext")
LINKS = ("events", *MARKERS, *(f"empty_{marker}" for marker in MARKERS), "wait", "finish")
#: What may be released early, and by which function.
RELEASES = {
    "events": "urEventRelease",
    "queues": "urQueueRelease",
    "buffers": "urMemRelease",
    "usm": "urUSMFree",
    "kernel": "urKernelRelease",
    "command_buffers": "urCommandBufferReleaseExp",
}
BACKINGS = ("USE_HOST_POINTER", "ALLOC_HOST_POINTER", "ALLOC_COPY_HOST_POINTER", "wrapped")
#: These are the values of the crossed tests; docs/derived-tests.md describes them.
QUEUE_HINTS = (
    *("SUBMISSION_BATCHED", "SUBMISSION_IMMEDIATE", "PRIORITY_LOW", "PRIORITY_HIGH"),
    *("LOW_POWER_EVENTS_SUPPORT_EXP", "USE_DEFAULT_STREAM", "SYNC_WITH_DEFAULT_STREAM"),
)
QUEUE_ORIGINS = ("fresh", "used", "wrapped", "foreign")
KERNEL_ORIGINS = ("from_binary", "linked", "wrapped", "foreign", "of_wrapped_program")
DEVICES = ("one", "first_of_two", "second_of_two")
MAP_FLAGS = ("READ", "READ|WRITE", "WRITE", "WRITE_INVALIDATE_REGION")
#: Of sub-buffers: a multiple of what any known device asks for.
ALIGNMENT = 1024
MOST_SHARED = 128 << 10
MOST_ITEMS = 4096

Number = Annotated[int, Meta(ge=0, le=8 << 20)]
Size = Annotated[int, Meta(ge=1, le=8 << 20)]
Few = Annotated[int, Meta(ge=0, le=255)]


class Data(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Allocation(Data):
    kind: Literal[BUFFERS + USM + PAGEABLE]
    size: Size
    #: Of a sub-buffer: the index of its buffer, and where in that it starts.
    parent: Number = 0
    origin: Number = 0
    #: Of a buffer: its flag beside READ_WRITE, or that it is wrapped around a native one.
    backing: Literal[BACKINGS] | None = None


class Queue(Data):
    out_of_order: bool = False
    profiling: bool = False
    hint: Literal[QUEUE_HINTS] | None = None
    origin: Literal[QUEUE_ORIGINS] = "fresh"

    @property
    def traits(self):
        found = {"out of order": self.out_of_order, "profiling": self.profiling, self.hint: self.hint}
        return [
            *(trait for trait, has in found.items() if has),
            *[f"{self.origin} queue"] * (self.origin != "fresh"),
        ]


class Position(Data):
    """Where a region starts in an allocation. Only rectangles have pitches."""

    memory: Number
    x: Number = 0
    y: Number = 0
    z: Number = 0
    row: Number = 0
    slice: Number = 0

    @property
    def start(self):
        return self.x + self.y * self.row + self.z * self.slice


class Step(Data):
    op: Literal["copy", "copy_rect", "fill", "fill_rect", "kernel", "map", "prefetch", "advise", "let_go"]
    queue: Number = 0
    target: Position | None = None
    source: Position | None = None
    region: tuple[Size, Size, Size] = (1, 1, 1)
    #: Picks a fill's bytes, a kernel's addend, what goes into a mapping, a hint, or the held event to let go.
    seed: Few = 1
    pattern_size: Size = 1
    flags: Literal[MAP_FLAGS] = "READ"
    link: Literal[LINKS] = "events"
    #: It also depends on a held event of its own.
    held: bool = False
    blocking: bool = False
    #: It asks for its event even if nothing waits for that.
    event: bool = False
    #: How many completed events stand before, and after, those that matter in its wait list.
    padding: tuple[Few, Few] = (0, 0)
    #: The events that it waits for are wrappers of their native handles.
    wrapped_events: bool = False
    #: A thread makes the call that has made no other.
    new_thread: bool = False

    @property
    def places(self):
        return [place for place in (self.target, self.source) if place]


class Program(Data):
    allocations: Annotated[tuple[Allocation, ...], Meta(max_length=16)]
    queues: Annotated[tuple[Queue, ...], Meta(max_length=16)]
    steps: Annotated[tuple[Step, ...], Meta(max_length=200)]
    #: What is released straight after its last use, while commands may be pending.
    releases: tuple[Literal[tuple(RELEASES)], ...] = ()
    #: Whether runs of steps go into command buffers, and how those are made and submitted.
    recorded: bool = False
    in_order: bool = False
    twice: bool = False
    kernel: Literal[KERNEL_ORIGINS] = "from_binary"
    #: Where the run has a second device: whether the context has both, and which of them runs the program.
    devices: Literal[DEVICES] = "one"

    def kind(self, place):
        return self.allocations[place.memory].kind

    def root(self, memory):
        """The index of the allocation that owns the bytes."""
        allocation = self.allocations[memory]
        return allocation.parent if allocation.kind == "sub-buffer" else memory


#: For each op, the pairs of kinds that its target and its source may have.
_TRANSFERS = [
    (BUFFERS, (*BUFFERS, "input")),
    (("output", "host"), BUFFERS),
    (USM, (*USM, "input")),
    (("output",), USM),
]
OPERANDS = {
    "copy": _TRANSFERS,
    "copy_rect": _TRANSFERS,
    "fill": [(BUFFERS + USM, ())],
    "fill_rect": [(USM, ())],
    "kernel": [(BUFFERS + USM, BUFFERS + USM)],
    "map": [(BUFFERS, ())],
    "prefetch": [((), ("shared",))],
    "advise": [((), ("shared",))],
    "let_go": [((), ())],
}


def _fits(program, step, place):
    width, height, depth = step.region
    size = program.allocations[place.memory].size
    if not step.op.endswith("_rect"):
        return height == depth == 1 and place.start == place.x and place.x + width <= size
    if place.row < place.x + width or place.slice < (place.y + height) * place.row or place.slice % place.row:
        return False
    if any(program.kind(each) in BUFFERS for each in step.places):
        return (place.z + depth) * place.slice <= size
    return depth == 1 and place.start + height * place.row <= size


def _step_mistake(program, step):
    if step.queue >= len(program.queues) or any(p.memory >= len(program.allocations) for p in step.places):
        return "names a queue or an allocation that is not there"
    if not any(
        all(
            program.kind(place) in kinds if place else not kinds
            for place, kinds in zip((step.target, step.source), pair, strict=True)
        )
        for pair in OPERANDS[step.op]
    ):
        return "has operands of the wrong kinds"
    if not all(_fits(program, step, place) for place in step.places):
        return "reaches outside its allocation"
    target, source, size = step.target, step.source, step.pattern_size
    if target and source and program.root(target.memory) == program.root(source.memory):
        apart = abs(target.x - source.x) >= step.region[0]
        if not (step.op == "copy" and target.memory == source.memory and apart):
            return "has operands that may overlap"
    if step.op == "kernel" and step.region[0] > MOST_ITEMS:
        return f"launches more than {MOST_ITEMS} items"
    if step.op.startswith("fill"):
        any_size = step.op == "fill" and program.kind(target) in USM
        if any(n % size for n in (step.region[0], target.x, target.row)) or (
            size & size - 1 and not any_size
        ):
            return "has a pattern that does not suit its range"
    return None


def _allocation_mistake(allocation, earlier):
    if allocation.kind == "shared" and allocation.size > MOST_SHARED:
        return f"asks for more than {MOST_SHARED} bytes of shared memory"
    if allocation.backing and allocation.kind != "buffer":
        return "is no buffer, yet has a backing"
    if allocation.kind != "sub-buffer":
        return "is no sub-buffer, yet has an origin" if allocation.origin else None
    parent = earlier[allocation.parent] if allocation.parent < len(earlier) else None
    if not parent or parent.kind != "buffer" or allocation.origin + allocation.size > parent.size:
        return "does not lie in an earlier buffer"
    return f"does not start at a multiple of {ALIGNMENT}" if allocation.origin % ALIGNMENT else None


def mistake(program):
    """Why the program is not valid UR, if it is not. Files are edited by hand, and run on real devices."""
    for index, allocation in enumerate(program.allocations):
        if why := _allocation_mistake(allocation, program.allocations[:index]):
            return f"allocation {index} {why}"
    if any(queue.origin == "foreign" and queue != Queue(origin="foreign") for queue in program.queues):
        return "a foreign queue has flags"
    for index, step in enumerate(program.steps):
        if why := _step_mistake(program, step):
            return f"step {index} {why}"
    return None if any(step.places for step in program.steps) else "it has no command"

"""Hypothesis's part: valid programs. The gate never imports it."""

import hypothesis
from hypothesis import strategies as st

from conformance.generated.program import (
    ALIGNMENT,
    BACKINGS,
    BUFFERS,
    DEVICES,
    KERNEL_ORIGINS,
    LINKS,
    MAP_FLAGS,
    MOST_ITEMS,
    MOST_SHARED,
    OPERANDS,
    QUEUE_HINTS,
    QUEUE_ORIGINS,
    RELEASES,
    USM,
    Allocation,
    Position,
    Program,
    Queue,
    Step,
)

# An item that is listed more often is drawn more often.
_OPS = ["copy"] * 9 + ["copy_rect"] * 5 + ["fill", "kernel"] * 4 + ["let_go"] * 2 + ["fill_rect", "map"]
_OPS += ["map", "prefetch", "advise"]
_LINKS = ["events"] * 9 + list(LINKS)
_SIZES = [2048, 3001, 4096, 5000] * 3 + [100_003]
_LARGE = (4 << 20) + 70_001
_PADDINGS = [(0, 0)] * 6 + [(1, 0), (0, 1), (1, 1), (1, 1), (2, 3), (17, 0), (33, 1)]
_POWERS = [1, 2, 4, 8, 16, 32, 64, 128, 256]
_OTHER_PATTERNS = [3, 6, 12, 24]


class _Builder:
    """Draws from a `random.Random` whose every choice is Hypothesis's."""

    def __init__(self, random):
        self.pick, self.between = random.choice, random.randint
        self.allocations = self._allocations()
        self.queues = tuple(self._queue() for _ in range(self.between(1, 4)))

    def chance(self, one_in):
        return self.pick(range(one_in)) == one_in - 1

    def _rarely(self, values, one_in):
        """Mostly the first."""
        return self.pick(values) if self.chance(one_in) else values[0]

    def _queue(self):
        origin = self._rarely(QUEUE_ORIGINS, 2)
        if origin == "foreign":
            return Queue(origin=origin)
        hint = self._rarely([None, QUEUE_HINTS[0], *QUEUE_HINTS], 2)
        return Queue(self.chance(2), self.chance(5), hint, origin)

    def _allocations(self):
        kinds = ["buffer", "buffer", "device", "input", "output"]
        kinds += [self.pick(["buffer", "sub-buffer", *USM]) for _ in range(self.between(1, 4))]
        large = self.chance(30)
        allocations = []
        for kind in kinds:
            size = _LARGE if large and kind != "shared" else min(self.pick(_SIZES), MOST_SHARED)
            if kind == "sub-buffer":
                origin = ALIGNMENT * self.between(0, allocations[0].size // ALIGNMENT - 1)
                allocations.append(Allocation(kind, min(size, allocations[0].size - origin), 0, origin))
            else:
                backing = self.pick(BACKINGS) if kind == "buffer" and self.chance(4) else None
                allocations.append(Allocation(kind, size, backing=backing))
        return tuple(allocations)

    def _memory(self, kinds, but=None):
        """Any allocation of these kinds that shares no bytes with `but`."""
        family = [0, *(i for i, each in enumerate(self.allocations) if each.kind == "sub-buffer")]
        excluded = family if but in family else [but]
        found = [i for i, each in enumerate(self.allocations) if each.kind in kinds and i not in excluded]
        return self.pick(found) if found else None

    def _line(self, memories, unit, most):
        """A length and a place in each allocation, all in multiples of `unit`."""
        sizes = [self.allocations[memory].size // unit for memory in memories]
        longest = min(*sizes, most)
        lengths = [(1, min(longest, 9)), (1, longest), (1, longest), (max(1, longest - 70), longest)]
        length = self.between(*self.pick(lengths))
        starts = [self.between(0, size - length) for size in sizes]
        return (length * unit, 1, 1), [Position(m, x * unit) for m, x in zip(memories, starts, strict=True)]

    def _rectangle(self, memories, unit):
        """It is small enough for the smallest allocation, a sub-buffer of `ALIGNMENT` bytes."""
        deep = any(self.allocations[memory].kind in BUFFERS for memory in memories)
        width, height, depth = (
            unit * self.between(1, 24 // unit),
            self.between(1, 4),
            self.between(1, 1 + 2 * deep),
        )
        places = []
        for memory in memories:
            x, y, z = unit * self.between(0, 8 // unit), self.between(0, 1), self.between(0, deep)
            row = x + width + unit * self.between(0, 8 // unit)
            places.append(Position(memory, x, y, z, row, row * (y + height + self.between(0, 1))))
        return (width, height, depth), places

    def _pattern_size(self, op, memory):
        if op == "fill":
            return self.pick(_POWERS + _OTHER_PATTERNS * (self.allocations[memory].kind in USM))
        return self.pick(_POWERS[:4]) if op == "fill_rect" else 1

    def _operands(self, op):
        """The fields of a step that say which bytes it uses; None if the program lacks such memory."""
        target_kinds, source_kinds = self.pick(OPERANDS[op])
        target = self._memory(target_kinds)
        if op == "copy" and self.chance(8) and self.allocations[target].kind in source_kinds:
            half = self.allocations[target].size // 2
            size = self.between(1, half)
            low, high = Position(target, self.between(0, half - size)), Position(target, half)
            first, second = self.pick([(low, high), (high, low)])
            return {"target": first, "source": second, "region": (size, 1, 1)}
        sides = {"target": target} if target_kinds else {}
        sides |= {"source": self._memory(source_kinds, but=target)} if source_kinds else {}
        memories = list(sides.values())
        if None in memories:
            return None
        unit = self._pattern_size(op, target)
        if op.endswith("_rect"):
            region, places = self._rectangle(memories, unit)
        else:
            region, places = self._line(memories, unit, MOST_ITEMS if op == "kernel" else _LARGE)
        return {**dict(zip(sides, places, strict=True)), "region": region, "pattern_size": unit}

    def step(self):
        op = self.pick(_OPS)
        seed = 1 if op.startswith("copy") else self.between(1, 255)
        operands = None if op == "let_go" else self._operands(op)
        if not operands:
            return Step("let_go", seed=seed)
        return Step(
            op,
            queue=self.pick(range(len(self.queues))),
            seed=seed,
            flags=self.pick(MAP_FLAGS) if op == "map" else "READ",
            link=self.pick(_LINKS),
            held=self.chance(3),
            blocking=(op == "map" and self.chance(2)) or (op.startswith("copy") and self.chance(7)),
            event=not self.chance(4),
            padding=self.pick(_PADDINGS),
            wrapped_events=self.chance(8),
            new_thread=self.chance(8),
            **operands,
        )

    def program(self):
        steps = tuple(self.step() for _ in range(self.pick([4, 10, 16, 24, 24])))
        releases = tuple(kind for kind in RELEASES if self.chance(6))
        manner = self.chance(3), self.chance(4), self._rarely(KERNEL_ORIGINS, 2), self._rarely(DEVICES, 2)
        return Program(self.allocations, self.queues, steps, releases, False, *manner)


def programs():
    drawn = st.randoms(use_true_random=False).map(lambda random: _Builder(random).program())
    return drawn.filter(lambda program: any(step.places for step in program.steps))


def sample(seed, count):
    """Programs to run afterwards, where a crash cannot take Hypothesis with it."""
    drawn = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(programs())
    def collect(program):
        drawn.append(program)

    collect()
    return list(dict.fromkeys(drawn))

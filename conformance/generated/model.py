"""What the allocations hold after some steps, worked out in numpy."""

import numpy as np

from conformance.generated import commands
from fixtures import pattern


def initial(program, memory):
    return pattern(program.allocations[memory].size, seed=1000 + memory)


def mapped_data(step):
    """What the host writes to the start of a mapping. The rest must keep its bytes, where it has any."""
    size = step.region[0]
    return pattern(size if step.flags == "WRITE_INVALIDATE_REGION" else (size + 1) // 2, step.seed)


def writes(step):
    return bool(step.target) and (step.op != "map" or step.flags != "READ")


class Model:
    def __init__(self, program):
        self._program = program
        roots = {program.root(place.memory) for step in program.steps for place in step.places}
        #: By the index of the allocation that owns them.
        self.bytes = {root: np.array(initial(program, root)) for root in sorted(roots)}

    def window(self, step, place, within=None):
        """The step's region at a place, as a view of the model or of an array of the same size."""
        whole = self.bytes[self._program.root(place.memory)] if within is None else within
        start = self._program.allocations[place.memory].origin + place.start
        return np.ndarray(step.region[::-1], np.uint8, whole, start, (place.slice, place.row, 1))

    def apply(self, step):
        if not writes(step):
            return
        target = self.window(step, step.target)
        if step.op == "map":
            data = mapped_data(step)
            target[0, 0, : data.size] = data
        else:
            source = self.window(step, step.source) if step.source else None
            commands.command_of(self._program, step).model(target, source, commands.unit(step))


def after(program, steps):
    model = Model(program)
    for step in steps:
        model.apply(step)
    return model

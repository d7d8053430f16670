"""What the allocations hold after some steps, worked out in numpy."""

import numpy as np

from urcts.runtime.data import pattern


def initial(program, memory):
    return pattern(program.allocations[memory].size, seed=1000 + memory)


def fill_pattern(step):
    """One seed in four starts with a word of zeros, which tempts an adapter to use memset."""
    data = np.array(pattern(step.pattern_size, step.seed))
    if step.seed % 4 == 0:
        data[:4] = 0
    return data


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
        elif step.op == "kernel":
            target[:] = 3 * target + self.window(step, step.source) + np.uint8(step.seed)
        elif step.source:
            target[:] = self.window(step, step.source)
        else:
            target[:] = np.tile(fill_pattern(step), step.region[0] // step.pattern_size)


def after(program, steps):
    model = Model(program)
    for step in steps:
        model.apply(step)
    return model

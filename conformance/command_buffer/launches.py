"""A launch of the kernels in append.kernel, what they must report, and how to update its arguments."""

from dataclasses import dataclass
from math import prod

import numpy as np

from conformance.support.command_buffers import APPEND_LAUNCH
from fixtures import Local, check, launch_arguments
from fixtures.memory import Buffer, Usm, poison

UPDATE = "urCommandBufferUpdateKernelLaunchExp"
KERNELS = ["append.report", "append.alternative", "append.last_alternative"]
ITEMS, COLUMNS = 256, 12
#: In the order of the kernels' parameters.
ARGUMENTS = ["out", "narrow", "first", "wide", "buffer", "shared", "second"]


def _in_three(numbers, default):
    return (*(numbers or ()), default, default, default)[:3]


def new_arguments(memory, seed):
    """A value for every parameter, different for each seed."""
    return {
        "out": memory.usm("device", 4 * ITEMS * COLUMNS),
        "narrow": np.uint32(0x80C0FFEE + seed),
        "first": memory.usm("device", np.uint32(1000 + seed)),
        "wide": np.uint64(0xF123456789ABCDEF + (seed << 32) + seed),
        "buffer": memory.buffer(np.uint32(2000 + seed)),
        "shared": Local(4 * ITEMS + 64 * seed),
        "second": memory.usm("device", np.uint32(3000 + 5 * seed)),
    }


def describe_arguments(by_index):
    """The members of an update's descriptor that give a kernel these arguments."""
    buffers, pointers, values = [], [], []
    for number, value in by_index.items():
        index = {"argIndex": number}
        if isinstance(value, Buffer):
            buffers.append({**index, "hNewMemObjArg": value})
        elif isinstance(value, Usm):
            pointers.append({**index, "pNewPointerArg": np.uint64(value.address)})
        elif isinstance(value, Local):
            values.append({**index, "argSize": value.size})
        else:
            values.append({**index, "argSize": value.nbytes, "pNewValueArg": value})
    return {"pNewMemObjArgList": buffers, "pNewPointerArgList": pointers, "pNewValueArgList": values}


@dataclass
class Launch:
    arguments: dict
    size: tuple = (12,)
    local: tuple | None = (4,)
    offset: tuple | None = (0,)
    #: An index into `KERNELS`.
    kernel: int = 0

    def parameters(self, objects):
        values = [self.arguments[name] for name in ARGUMENTS]
        range_ = launch_arguments(self.size, values, self.local, self.offset)
        return {"hKernel": objects.kernel(KERNELS[self.kernel]), **range_}

    def append_to(self, recording, **more):
        return recording.append(APPEND_LAUNCH, **self.parameters(recording.objects), **more)

    def expect_report(self, symptom):
        """Compare the whole of `out`, and poison it for the next submission."""
        given, size = self.arguments, _in_three(self.size, 1)
        local = _in_three(self.local, 1)
        first, second, buffer = (
            int(given[name].read(np.uint32)[0]) for name in ("first", "second", "buffer")
        )
        wide = int(given["wide"])
        found = given["out"].read(np.uint32).reshape(ITEMS, COLUMNS)  # last, for a reproducer to find it

        expected = poison(found.nbytes).view(np.uint32).reshape(found.shape)
        rows = expected[: prod(size)]
        rows[:, :3] = np.indices(size[::-1]).reshape(3, -1)[::-1].T + _in_three(self.offset, 0)
        rows[:, 3:] = [
            *local,
            given["narrow"],
            wide % 2**32,
            wide >> 32,
            first + 3 * second,
            buffer,
            self.kernel,
        ]
        if not self.local:  # the adapter chooses, and its groups need not be alike
            rows[:, 3:6] = found[: len(rows), 3:6]
        check.data(found, expected, symptom)
        given["out"].write(poison(found.nbytes))

    def expect_silence(self, symptom):
        self.arguments["out"].expect(poison(4 * ITEMS * COLUMNS), symptom)

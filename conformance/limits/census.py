"""Launches a range of any size, directly or recorded, and sees that it ran whole or not at all."""

import math

import numpy as np
import pytest

from conformance.limits.outcomes import refusal
from conformance.support.command_buffers import APPEND_LAUNCH, CommandBuffer
from fixtures import LAUNCH, check, checks, launch_arguments

#: How many work-items at the end of a range are all counted.
_TAIL, _STRIDE = 4096, 1 << 24
each_route = pytest.mark.parametrize(
    "function",
    [
        pytest.param(name, id=id_, marks=checks(name))
        for id_, name in {"direct": LAUNCH, "recorded": APPEND_LAUNCH}.items()
    ],
)


def launch(objects, function, kernel, **arguments):
    """Gives the code of a refusal, or None. A command buffer may refuse as late as its submission."""

    commands = None if function == LAUNCH else CommandBuffer(objects)

    def make_it():
        if function == LAUNCH:
            objects.ur.call(LAUNCH, hQueue=objects.queue, hKernel=kernel, **arguments)
        else:
            commands.append(APPEND_LAUNCH, hKernel=kernel, **arguments)
            commands.finalize()
            commands.submit(objects.queue)

    code = refusal(make_it)
    objects.ur.urQueueFinish(objects.queue)
    return code


def kernel_for(objects, size):
    return objects.kernel("census.line" if len(size) == 1 else "census.block")


def whole_or_refused(objects, function, size, local=None):
    """Gives the code of a refusal, or None."""
    counts, items = objects.memory.buffer(np.zeros(3, np.uint32)), math.prod(size)
    tail = max(items - _TAIL, 0)
    numbers = [np.uint64(number) for number in (tail, items, *size[: 2 * (len(size) > 1)])]
    range_ = launch_arguments(size, [counts, *numbers], local, offset=(0,) * len(size))

    code = launch(objects, function, kernel_for(objects, size), **range_)

    if code:
        counts.expect(np.zeros(3, np.uint32), "the refused launch ran")
    else:
        expected = np.array([-(-tail // _STRIDE), items - tail, 0], np.uint32)
        counts.expect(expected, "the launch was accepted, and did not run whole")
    return code


def expect_whole(objects, function, size, local=None):
    code = whole_or_refused(objects, function, size, local)
    check(not code, f"a launch within the device's limits gives {code}", code)

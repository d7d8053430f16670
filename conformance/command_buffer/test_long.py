"""A command buffer with many commands of one kind runs each with its own operands."""

import pytest

from conformance.buffer import shapes
from conformance.buffer.commands import COPY, COPY_RECT, FILL, READ, USM_COPY, USM_FILL, WRITE
from conformance.buffer.transfers import Transfer, command_buffer, submit
from fixtures import checks, variation

#: More than fit in a first block of 64 nodes.
COUNT = 70


def shape_of(command, index):
    if command in (FILL, USM_FILL):
        return shapes.fill(4, 2 + index, 4 * index)
    if command is COPY_RECT:
        return shapes.Shape((2 + index, 2, 1), *[shapes.Place((1, 0, 0), 80, 160)] * 2)
    return shapes.line(2 + index, index, 1)


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(each, id=each.twin, marks=checks(each.twin))
        for each in (COPY, COPY_RECT, FILL, READ, WRITE, USM_COPY, USM_FILL)
    ],
)
def test_every_command_of_a_long_buffer_runs_whole(ur, queue, memory, command):
    commands, transfers = command_buffer(memory), []
    for index in range(COUNT):
        transfers.append(Transfer(memory, command, shape_of(command, index)))
        transfers[-1].append(commands)
    ur.urCommandBufferFinalizeExp(commands)

    submit(ur, queue, commands)

    for index, transfer in enumerate(transfers):
        with variation(f"command {index}"):
            transfer.expect_result(command.twin)

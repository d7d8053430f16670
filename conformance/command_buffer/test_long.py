"""A command buffer with many commands of one kind runs each with its own operands."""

from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import only_appended
from conformance.support.geometry import Layout, Shape, fill, line
from conformance.support.transfers import Transfer
from fixtures import variation

#: More than fit in a first block of 64 nodes.
COUNT = 70


def shape_of(command, index):
    if command.source == "value":
        return fill(4, 2 + index, 4 * index)
    if command.name == "rect_copy":
        return Shape((2 + index, 2, 1), *[Layout((1, 0, 0), 80, 160)] * 2)
    return line(2 + index, index, 1)


@only_appended(
    "buffer_copy", "rect_copy", "buffer_fill", "buffer_read", "buffer_write", "usm_copy", "usm_fill"
)
def test_every_command_of_a_long_buffer_runs_whole(queue, objects, command):
    commands, transfers = CommandBuffer(objects), []
    for index in range(COUNT):
        transfers.append(Transfer(objects, command, shape_of(command, index)))
        transfers[-1].append(commands, pSyncPoint=None)
    commands.finalize()

    commands.run(queue)

    for index, transfer in enumerate(transfers):
        with variation(f"command {index}"):
            transfer.expect_result(command.append)

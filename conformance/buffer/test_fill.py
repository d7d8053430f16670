"""Fills of buffers and of USM, enqueued and appended to a command buffer."""

import pytest

from conformance.buffer import shapes
from conformance.buffer.commands import FILL, USM_FILL, cases
from conformance.buffer.transfers import Transfer, command_buffer, submit, sweep
from fixtures import UrError, checks, goes_without, raises, slow, variation


@cases(FILL, USM_FILL)
def test_pattern_repeats_over_the_range_and_nowhere_else(queue, memory, command, appended):
    sweep(memory, queue, command, appended, shapes.FILLS)


@cases(FILL, USM_FILL)
def test_pattern_longer_than_any_type(queue, memory, command, appended):
    """The header sets no upper limit to a pattern's size."""
    sweep(memory, queue, command, appended, shapes.LONG_FILLS)


@pytest.mark.parametrize(
    "command", [pytest.param(c, id=c.twin, marks=checks(c.twin)) for c in (FILL, USM_FILL)]
)
def test_appended_pattern_need_not_be_a_power_of_two(queue, memory, command):
    """Unlike their direct twins, the appends ask only that the pattern's size divide the fill's."""
    sweep(memory, queue, command, True, shapes.ODD_FILLS)


@checks("urEnqueueUSMFill", says="size in bytes of the pattern")
def test_usm_pattern_that_is_no_power_of_two_is_right_or_refused(queue, memory):
    """The parameter's text asks for a power of two and the return conditions do not, so either may hold."""
    for label, shape in shapes.ODD_FILLS.items():
        with variation(label):
            fill = Transfer(memory, USM_FILL, shape)
            with raises("SUCCESS", "INVALID_SIZE") as raised:
                fill.run(queue, appended=False)
            if raised.code != "SUCCESS":
                fill.target.expect(fill.target.data, "a refused fill changed the memory")


@slow
@cases(FILL, USM_FILL)
def test_many_megabytes(queue, memory, command, appended):
    sweep(memory, queue, command, appended, shapes.LARGE_FILLS)


@cases(FILL, USM_FILL)
def test_pattern_is_captured_by_the_call(ur, queue, memory, hold, command, appended):
    """A fill cannot block, so its caller could never know when a pattern on the stack may go.

    Whether the unusual sizes are accepted is for the tests above to judge.
    """
    usual = [1, 4, 16, 128]
    unusual = [256, 12] if appended or command is USM_FILL else [256]
    fills = {size: Transfer(memory, command, shapes.fill(size, 5, size)) for size in usual + unusual}
    commands = command_buffer(memory) if appended else None
    held = None if appended else hold()

    for size, fill in list(fills.items()):
        try:
            if appended:
                fill.append(commands)
            else:
                ur.call(command.function, queue, **fill.arguments, phEventWaitList=[held])
        except UrError:
            if size in usual:
                raise
            goes_without("a fill with an unusual size of pattern is refused")
            del fills[size]
        fill.source.write(~fill.source.data)

    if appended:
        ur.urCommandBufferFinalizeExp(commands)
        submit(ur, queue, commands)
    else:
        held.let_go()
        ur.urQueueFinish(queue)
    for size, fill in fills.items():
        with variation(f"{size} bytes"):
            fill.expect_result(command.name(appended), " once its pattern had been overwritten")

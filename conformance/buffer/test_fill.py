"""Fills of buffers and of USM, enqueued and appended to a command buffer."""

from conformance.support import shapes
from conformance.support.command_buffers import CommandBuffer
from conformance.support.commands import both_routes, only_appended
from conformance.support.geometry import fill
from conformance.support.transfers import Transfer, sweep
from conformance.support.unclear import odd_appended_fill, odd_usm_fill
from fixtures import UrError, checks, goes_without, raises, slow, unclear, variation

FILLS = ("buffer_fill", "usm_fill")


@both_routes(*FILLS)
def test_pattern_repeats_over_the_range_and_nowhere_else(objects, command, appended):
    sweep(objects, command, appended, shapes.FILLS)


@both_routes(*FILLS)
@unclear(
    "The appended fills name no longest pattern, but are said to mimic the enqueued ones.",
    "urCommandBufferAppend*FillExp returned INVALID_VALUE, expected SUCCESS*",
)
def test_pattern_longer_than_any_type(objects, command, appended):
    """The header sets no upper limit to a pattern's size."""
    sweep(objects, command, appended, shapes.LONG_FILLS)


@only_appended(*FILLS)
@odd_appended_fill()
def test_appended_pattern_need_not_be_a_power_of_two(objects, command):
    """Unlike a queue's fills, the appends ask only that the pattern's size divide the fill's."""
    sweep(objects, command, True, shapes.ODD_FILLS)


@checks("urEnqueueUSMFill", says="size in bytes of the pattern")
@odd_usm_fill()
def test_usm_pattern_that_is_no_power_of_two_is_right_or_refused(queue, objects):
    """The parameter's text asks for a power of two and the return conditions do not, so either may hold."""
    for label, shape in shapes.ODD_FILLS.items():
        with variation(label):
            job = Transfer(objects, "usm_fill", shape)
            with raises("SUCCESS", "INVALID_SIZE") as raised:
                job.run(queue, appended=False)
            if raised.code != "SUCCESS":
                job.target.expect(job.target.data, "a refused fill changed the memory")


@slow
@both_routes(*FILLS)
def test_many_megabytes(objects, command, appended):
    sweep(objects, command, appended, shapes.LARGE_FILLS)


@both_routes(*FILLS)
@unclear(
    "The spec does not say how long a pattern whose size is no power of two must stay valid.",
    "* once its pattern had been overwritten (12 bytes)",
)
def test_pattern_is_captured_by_the_call(ur, queue, hold, objects, command, appended):
    """A fill cannot block, so its caller could never know when a pattern on the stack may go.

    Whether the unusual sizes are accepted is for the tests above to judge.
    """
    usual = [1, 4, 16, 128]
    unusual = [256, 12] if appended or command.name == "usm_fill" else [256]
    fills = {size: Transfer(objects, command, fill(size, 5, size)) for size in usual + unusual}
    commands = CommandBuffer(objects) if appended else None
    held = None if appended else hold()

    for size, job in list(fills.items()):
        try:
            if appended:
                job.append(commands, pSyncPoint=None)
            else:
                job.enqueue(queue, phEventWaitList=[held])
        except UrError:
            if size in usual:
                raise
            goes_without("a fill with an unusual size of pattern is refused")
            del fills[size]
        job.source.write(~job.source.data)

    if appended:
        commands.finalize()
        commands.run(queue)
    else:
        held.let_go()
        ur.urQueueFinish(queue)
    for size, job in fills.items():
        with variation(f"{size} bytes"):
            job.expect_result(command.entry_point(appended), " once its pattern had been overwritten")

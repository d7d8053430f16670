"""However a queue groups its commands, each runs once and in its turn."""

import pytest

from conformance.support.objects import OUT_OF_ORDER
from conformance.support.operands import blank, content
from conformance.support.ordering import BlockedProducer, expect_complete, small_command
from fixtures import OUT, check, checks, needs, pattern, variation

RULE = "PROG, Queue and Enqueue: an in-order queue runs its commands one after another"
HINTS = {"default": [], "batched": ["SUBMISSION_BATCHED"]}
SIZE = 64
#: More batches than a queue keeps, and more commands than it puts in one.
BATCHES, COMMANDS = 26, 260

pytestmark = pytest.mark.parametrize("hint", HINTS)


@pytest.mark.parametrize("order", ["in_order", "out_of_order"])
@pytest.mark.parametrize(
    "function",
    [
        pytest.param(name, id=id_, marks=checks(name, says="If the event list is empty"))
        for id_, name in {
            "marker": "urEnqueueEventsWait",
            "barrier": "urEnqueueEventsWaitWithBarrier",
        }.items()
    ],
)
def test_empty_list_covers_a_batch_that_is_still_open(ur, objects, function, order, hint):
    """A queue may start to batch only while it is busy."""
    for count in (1, 3, 4, 5):
        with variation(f"{count} copies"):
            queue = objects.new_queue({*HINTS[hint], *[OUT_OF_ORDER] * (order == "out_of_order")})
            source = objects.operand(objects.operands.pinned(), content(SIZE))
            targets = [objects.operand("buffer", blank(SIZE)) for _ in range(count)]
            blocked = BlockedProducer(objects)
            blocked.held.let_go_after(0.02)
            small_command(objects, queue, blocked.event)
            copies = [
                ur.urEnqueueMemBufferWrite(queue, each.argument, False, 0, SIZE, source.argument, phEvent=OUT)
                for each in targets
            ]

            ur.urEventWait(phEventWaitList=[ur.call(function, queue, phEvent=OUT)])

            blocked.held.check(False, "it completed before an earlier command")
            for copy, target in zip(copies, targets, strict=True):
                expect_complete(ur, copy, "it completed before an earlier command")
                ur.urEventWait(phEventWaitList=[copy])
                target.expect(content(SIZE))


def allocate_and_free(ur, queue, _other):
    needs("ASYNC_USM_ALLOCATIONS_SUPPORT_EXP")
    ur.urEnqueueUSMFreeExp(queue, pMem=ur.urEnqueueUSMDeviceAllocExp(queue, size=SIZE))


def be_waited_for(ur, queue, other):
    event = ur.urEnqueueEventsWaitWithBarrier(queue, phEvent=OUT)
    ur.urEnqueueEventsWait(other, phEventWaitList=[event])


#: What may end a batch, by name: its entry point, and the calls.
DIVIDERS = {
    "nothing": ("urEnqueueMemBufferCopy", lambda ur, queue, _other: None),
    "flush": ("urQueueFlush", lambda ur, queue, _other: ur.urQueueFlush(queue)),
    "marker": ("urEnqueueEventsWait", lambda ur, queue, _other: ur.urEnqueueEventsWait(queue)),
    "barrier": (
        "urEnqueueEventsWaitWithBarrier",
        lambda ur, queue, _other: ur.urEnqueueEventsWaitWithBarrier(queue),
    ),
    "another_queue": ("urEnqueueEventsWait", be_waited_for),
    "allocation": ("urEnqueueUSMDeviceAllocExp", allocate_and_free),
}


@pytest.mark.parametrize(
    "divider",
    [pytest.param(name, marks=checks(function, prose=RULE)) for name, (function, _) in DIVIDERS.items()],
)
def test_each_of_many_batches_runs_once(ur, memory, objects, divider, hint):
    """A step saves what the step before has left. One that runs twice saves what it has left itself."""
    steps = COMMANDS // 2 if divider == "nothing" else BATCHES
    queue, other = objects.new_queue(set(HINTS[hint])), objects.new_queue()
    values = pattern(SIZE * (steps + 1))
    inputs, current, saved = memory.buffer(values), memory.buffer(values[:SIZE]), memory.buffer(SIZE * steps)

    for step in range(steps):
        ur.urEnqueueMemBufferCopy(queue, current, saved, 0, SIZE * step, SIZE)
        ur.urEnqueueMemBufferCopy(queue, inputs, current, SIZE * (step + 1), 0, SIZE)
        DIVIDERS[divider][1](ur, queue, other)

    ur.urQueueFinish(queue)
    check.data(saved.read(), values[:-SIZE], "the commands did not run once each, in order")

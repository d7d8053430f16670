"""More events, queues and commands at once than any pool or batch of an adapter holds."""

import numpy as np
import pytest

from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import STALE, BlockedProducer, small_command, status
from fixtures import LAUNCH, OUT, check, checks

EVENTS, QUEUES = 1100, 140
FLAGS = {
    "in_order": None,
    "out_of_order": OUT_OF_ORDER,
    "batched": "SUBMISSION_BATCHED",
    "profiling": "PROFILING_ENABLE",
}


@checks("urEnqueueMemBufferCopy", says="phEventWaitList: [in]")
@checks("urEventWait", says="Wait for a list of events to finish")
@pytest.mark.parametrize("flags", FLAGS)
def test_command_waits_for_the_last_of_a_thousand_events(ur, queue, objects, flags):
    job, busy = Job(objects, "buffer_copy", late=True), objects.new_queue(FLAGS[flags])
    with ur.recorder.looping():
        events = [small_command(objects, busy) for _ in range(EVENTS)]
    ur.urQueueFlush(busy)
    check.equal(len(set(events)), EVENTS, "two commands share an event")
    blocked = BlockedProducer(objects, [job])

    job.enqueue(queue, phEventWaitList=[*events, blocked.event])

    blocked.held.settle(queue)
    blocked.unblock()
    ur.urQueueFinish(queue)
    job.expect_done(STALE)
    ur.urEventWait(phEventWaitList=events)
    with ur.recorder.looping():
        check.equal(
            {status(ur, event) for event in events}, {"COMPLETE"}, "an event is not complete after a wait"
        )


@checks("urQueueCreate", LAUNCH)
def test_chain_passes_through_very_many_queues(ur, memory, objects):
    kernel, model, last = objects.kernel("basic.scale_add"), np.arange(8, dtype=np.uint32), []
    data, queues = memory.buffer(model), [objects.new_queue() for _ in range(QUEUES)]

    for step, queue in enumerate(queues):
        arguments = [data, np.uint32(3), np.uint32(step)]
        last = [ur.launch(queue, kernel, 8, arguments, phEventWaitList=last, phEvent=OUT)]
        ur.urQueueFlush(queue)
        model = model * np.uint32(3) + np.uint32(step)

    ur.urEventWait(phEventWaitList=last)
    data.expect(model, STALE)

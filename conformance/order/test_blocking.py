"""A blocking call is done with its host memory when it returns."""

import pytest

from conformance.support.commands import each_command
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.operands import blank
from conformance.support.ordering import BlockedProducer, expect_complete, small_command
from conformance.support.shapes import LARGE, SIZE
from fixtures import OUT, variation
from fixtures.held import SETTLE

#: What delays the call, the queue's flags, whether it gives an event, and its size.
DELAYS = {
    "its wait list": (True, None, False, SIZE),
    "its wait list, out of order": (True, OUT_OF_ORDER, True, SIZE),
    "the command ahead of it": (False, None, True, SIZE),
    "the command ahead of it, and its size": (False, None, False, LARGE),
}


@pytest.mark.parametrize("command", each_command(lambda c: c.blocking, says="block"))
def test_blocking_call_is_done_with_host_memory(ur, memory, objects, command):
    """A write may return as soon as it has copied its source. Any other command must have run."""
    for label, (by_event, flags, with_event, size) in DELAYS.items():
        with variation(f"delayed by {label}"):
            job = Job(objects, command, size, late=True, pinned=with_event, blocks=True)
            queue = objects.new_queue(flags)
            blocked = BlockedProducer(objects, [job])
            options = {command.blocking: True, **({"phEvent": OUT} if with_event else {})}
            if by_event:
                options["phEventWaitList"] = [small_command(objects, memory.queue), blocked.event]
            else:
                small_command(objects, queue, blocked.event)
            blocked.held.let_go_after(SETTLE / 2)

            event = job.enqueue(queue, **options)

            if job.source and not job.open_source:
                job.source.write(blank(job.source.size))
                blocked.unblock()
                ur.urQueueFinish(queue)
                job.expect_done("a blocking write read its source after it returned, or ran early")
            else:
                blocked.held.check(False, "a blocking call returned before its dependency completed")
                job.expect_done("a blocking call returned without its data")
                if event:
                    ur.urEventWait(phEventWaitList=[event])
                    expect_complete(ur, event, "an event is not complete after urEventWait")
            blocked.unblock()
            ur.urQueueFinish(queue)

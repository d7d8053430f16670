"""A blocking call is done with its host memory when it returns."""

import pytest

from conformance.order.bench import LARGE, OUT_OF_ORDER, SIZE, Bench, contents
from conformance.order.commands import each_command
from conformance.order.gate import Gate, expect_complete, relay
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
def test_blocking_call_is_done_with_host_memory(ur, memory, kernels, hold, command):
    """A write may return as soon as it has copied its source. Any other command must have run."""
    bench = Bench(memory, kernels)
    for label, (by_event, flags, with_event, size) in DELAYS.items():
        with variation(f"delayed by {label}"):
            job, queue = (
                command.prepare(bench, size, late=True, pinned=with_event, blocks=True),
                bench.queue(flags),
            )
            gate = Gate(bench, hold, [job])
            options = {command.blocking: True, **({"phEvent": OUT} if with_event else {})}
            if by_event:
                options["phEventWaitList"] = [relay(bench, memory.queue), gate.event]
            else:
                relay(bench, queue, gate.event)
            gate.held.let_go_after(SETTLE / 2)

            event = job.enqueue(queue, **options)

            if not job.open_source:
                job.source.view.write(contents("blank", job.source.size))
                gate.open()
                ur.urQueueFinish(queue)
                job.expect_done("a blocking write read its source after it returned, or ran early")
            else:
                gate.held.check(False, "a blocking call returned before its dependency completed")
                job.expect_done("a blocking call returned without its data")
                if event:
                    ur.urEventWait(phEventWaitList=[event])
                    expect_complete(ur, event, "an event is not complete after urEventWait")
            gate.open()
            ur.urQueueFinish(queue)

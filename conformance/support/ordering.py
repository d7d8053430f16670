"""Holds commands back, and checks that nothing which depends on them runs early."""

from collections.abc import Iterable, Mapping

from conformance.support.jobs import Job
from conformance.support.objects import Objects
from fixtures import OUT, Handle, Ur, check, variation

EARLY = "the command completed before its dependency"
STALE = "the data shows that the command did not wait for its dependency"


def status(ur: Ur, event: Handle) -> str:
    answer: str = ur.info(event, "COMMAND_EXECUTION_STATUS")
    return answer


def small_command(objects: Objects, queue: Handle, *waits: Handle) -> Handle:
    """The event of a fill that waits for these. Unlike a marker, it is never a barrier."""
    events = {"phEventWaitList": list(waits), "phEvent": OUT}
    return objects.make("urEnqueueMemBufferFill", queue, objects.make_scratch(), bytes(4), 4, 0, 4, **events)


class BlockedProducer:
    """`event` completes after `unblock`, once the inputs of the late `jobs` have been written.

    The data is judged afterwards, so nothing has to be read from a device that is waiting.
    """

    def __init__(
        self,
        objects: Objects,
        jobs: Iterable[Job] = (),
        queue: Handle | None = None,
        patience: float | None = None,
    ) -> None:
        self.ur = objects.ur
        self.queue = queue or objects.new_queue()
        self.held = objects.hold(patience)
        self.ur.urEnqueueEventsWait(self.queue, phEventWaitList=[self.held])
        for job in jobs:
            job.produce(self.queue)
        self.event = small_command(objects, self.queue)  # a marker with an empty list may block the host
        self.held.flush(self.queue)

    def expect_pending(self, event: Handle, symptom: str = EARLY) -> bool:
        seen = status(self.ur, event)
        return self.held.check(seen in ("QUEUED", "SUBMITTED", "RUNNING"), symptom, seen)

    def unblock(self) -> None:
        self.held.let_go()

    def expect_awaited(self, queue: Handle, event: Handle) -> None:
        """See that a command on that queue is pending. Then unblock, and wait for the command."""
        self.held.settle(queue)
        self.expect_pending(event)
        self.unblock()
        self.ur.urEventWait(phEventWaitList=[event])


def expect_complete(ur: Ur, event: Handle, symptom: str) -> bool:
    return check.equal(status(ur, event), "COMPLETE", symptom)


def expect_finished(
    jobs: Mapping[str, Job], queues: Mapping[str, Handle], events: Mapping[str, Handle | None]
) -> None:
    """Finish each job's queue, and see that it ran after its inputs were produced. All three go by label."""
    for label, event in events.items():
        with variation(label):
            ur = jobs[label].ur
            ur.urQueueFinish(queues[label])
            jobs[label].expect_done(STALE)
            if event:
                expect_complete(ur, event, "an event is not complete after urQueueFinish")

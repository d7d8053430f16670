"""A producer that cannot run until the test opens it, for any number of consumers."""

from conformance.order.bench import status
from fixtures import OUT, check, variation

EARLY = "the command completed before its dependency"
STALE = "the data shows that the command did not wait for its dependency"


class Gate:
    """`event` completes once the gate is open and the inputs of the `late` jobs have been produced.

    The data is judged afterwards, so nothing has to be read from a device that is waiting.
    """

    def __init__(self, bench, hold, jobs=(), queue=None):
        self.ur = bench.ur
        self.queue = queue or bench.queue()
        self.held = hold()
        self.ur.urEnqueueEventsWait(self.queue, phEventWaitList=[self.held])
        for job in jobs:
            job.produce(self.queue)
        self.event = relay(bench, self.queue)  # a marker with an empty list may block the host
        self.held.flush(self.queue)

    def expect_pending(self, event, symptom=EARLY):
        seen = status(self.ur, event)
        return self.held.check(seen in ("QUEUED", "SUBMITTED", "RUNNING"), symptom, seen)

    def open(self):
        self.held.let_go()


def expect_complete(ur, event, symptom):
    return check.equal(status(ur, event), "COMPLETE", symptom)


def expect_finished(jobs, queues, events):
    """Finish each job's queue, and see that it ran after its inputs were produced. All three go by label."""
    for label, event in events.items():
        with variation(label):
            ur = jobs[label].bench.ur
            ur.urQueueFinish(queues[label])
            jobs[label].expect_done(STALE)
            if event:
                expect_complete(ur, event, "an event is not complete after urQueueFinish")


def relay(bench, queue, *events):
    """The event of a command on `queue` that waits for these. Unlike a marker, it is never a barrier."""
    waits = {"phEventWaitList": list(events), "phEvent": OUT}
    return bench.ur.urEnqueueMemBufferFill(queue, bench.scratch, bytes(4), 4, 0, 4, **waits)

"""New objects that take the place of whatever has just been freed, and show if that is still in use."""

from conformance.support.ordering import expect_complete
from conformance.support.references import retire
from fixtures import OUT, pattern

COUNT = 3


class Churn:
    def __init__(self, memory, size=1024):
        self._ur = ur = memory.ur
        self._data = pattern(size, seed=9)
        self._buffers = [memory.buffer(self._data) for _ in range(COUNT)]
        queues = [ur.urQueueCreate(memory.context, memory.device) for _ in range(COUNT)]
        self._events = [ur.urEnqueueEventsWait(queue, phEvent=OUT) for queue in queues]
        retire(ur, *queues)
        ur.urEventWait(phEventWaitList=self._events)

    def expect_untouched(self):
        for buffer in self._buffers:
            buffer.expect(self._data, "a new buffer was written through an old one")
        for event in self._events:
            expect_complete(self._ur, event, "a new event has taken the status of an old one")

"""The other adapters of the process, at work, and how to tell which adapter a handle reaches."""

from conformance.support.handles import related
from fixtures import OUT, check, pattern, skip, variation
from fixtures.memory import Memory
from fixtures.peers import device_of_another_adapter

ROUTED = "INTRO, Architecture: the loader passes each call to the adapter that its handle came from"
SIZE = 64


class Neighbours:
    """A context, a queue and a buffer on each other adapter that has a device."""

    def __init__(self, ur, adapter):
        self._ur, self._seed = ur, 0
        others = [each for each in ur.fetch("urAdapterGet") if each != adapter]
        self.devices = {each: device for each in others if (device := device_of_another_adapter(ur, each))}
        if not self.devices:
            skip("needs a second adapter with a device")
        self._memories = [Memory(ur, ur.urContextCreate(phDevices=[d]), d) for d in self.devices.values()]
        self._buffers = [memory.buffer(pattern(SIZE, self._seed)) for memory in self._memories]

    def work(self):
        """Make the last call, and the newest object, another adapter's."""
        ur = self._ur
        for memory, buffer in zip(self._memories, self._buffers, strict=True):
            buffer.expect(pattern(SIZE, self._seed), "another adapter's buffer has changed")
            data = memory.host(pattern(SIZE, self._seed + 1))
            event = ur.urEnqueueMemBufferWrite(memory.queue, buffer, False, 0, SIZE, data, phEvent=OUT)
            ur.urEventWait(phEventWaitList=[event])
            check.equal(ur.info(event, "CONTEXT"), memory.context, "another adapter's event has moved")
        self._seed += 1


def expect_routed(objects, neighbours, handle):
    """Follow every query that gives a handle. All ways lead to platforms of the case's backend."""
    ur = objects.ur
    backend, seen, reached = ur.info(objects.adapter, "BACKEND"), {handle}, []
    waiting = [handle]
    while waiting:
        neighbours.work()
        current = waiting.pop()
        if current.ctype in ("ur_platform_handle_t", "ur_adapter_handle_t"):
            reached.append(current)
            check.equal(ur.info(current, "BACKEND"), backend, "a handle leads to another backend")
        for query, other in related(ur, current):
            with variation(query):
                check(other not in neighbours.devices.values(), "a query gives another adapter's device")
            if other not in seen:
                seen.add(other)
                waiting.append(other)
    check(objects.platform in reached, "a handle does not lead to its platform")

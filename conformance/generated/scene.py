"""The objects of one run of a program, in a context of its own. All are made before any event is held."""

from itertools import cycle, islice

from conformance.generated import model
from conformance.generated.program import ALIGNMENT, USM
from fixtures import OUT, skip, supports
from fixtures.kernels import Kernels
from fixtures.memory import Memory

#: A wait list with more padding than this repeats events.
_MOST_COMPLETED = 6


class Scene:
    def __init__(self, ur, device, program):
        self.ur, self.device, self.program = ur, device, program
        self.context = ur.urContextCreate(phDevices=[device])
        self.maker = Memory(ur, self.context, device)
        used = {place.memory for step in program.steps for place in step.places}
        #: By index. What has been released is taken out of `memory` and `queues`.
        self.memory = {}
        for index in sorted(used | {program.root(index) for index in used}):
            self.memory[index] = self._allocate(index)
        self.queues = {index: self._queue(queue) for index, queue in enumerate(program.queues)}
        self.kernel = None
        if any(step.op == "kernel" for step in program.steps):
            self.kernel = Kernels(ur, self.context, device)("generated.blend")
        count = min(_MOST_COMPLETED, max(sum(step.padding) for step in program.steps))
        self._completed = [ur.urEnqueueEventsWait(self.maker.queue, phEvent=OUT) for _ in range(count)]
        ur.urQueueFinish(self.maker.queue)

    def _allocate(self, index):
        allocation = self.program.allocations[index]
        if allocation.kind == "sub-buffer":
            if ALIGNMENT % max(1, self.ur.info(self.device, "MEM_BASE_ADDR_ALIGN") // 8):
                skip(f"generated sub-buffers are aligned to {ALIGNMENT} bytes, and the device needs more")
            region = {"origin": allocation.origin, "size": allocation.size}
            return self.ur.urMemBufferPartition(
                self.memory[allocation.parent], "READ_WRITE", "REGION", region
            )
        data = model.initial(self.program, index)
        if allocation.kind in USM:
            return self.maker.usm(allocation.kind, data)
        if allocation.kind != "buffer":
            return self.maker.host(data)
        flags = f"READ_WRITE|{allocation.backing}" if allocation.backing else "READ_WRITE"
        if allocation.backing in (None, "ALLOC_HOST_POINTER"):
            return self.maker.buffer(data, flags)
        properties = {"pHost": self.maker.host(data, alignment=4096)}
        buffer = self.ur.urMemBufferCreate(self.context, flags, data.size, properties)
        if supports(
            "DEVICE_WAIT_SUPPORT_EXP"
        ):  # a copy that lands late is the finding of buffer/test_create.py
            self.ur.urDeviceWaitExp(self.device)
        return self.maker.wrap(buffer, data.size)

    def _queue(self, queue):
        wanted = {"OUT_OF_ORDER_EXEC_MODE_ENABLE": queue.out_of_order, "PROFILING_ENABLE": queue.profiling}
        flags = "|".join(flag for flag, on in wanted.items() if on)
        return self.ur.urQueueCreate(self.context, self.device, {"flags": flags or 0})

    def pattern(self, step):
        return self.maker.host(model.fill_pattern(step))

    def padded(self, events, padding):
        before, after = padding
        completed = list(islice(cycle(self._completed), before + after))
        return completed[:before] + events + completed[before:]

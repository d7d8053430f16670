"""The objects of one run of a program, in a context of its own. All are made before any event is held."""

from itertools import cycle, islice

from conformance.generated import model
from conformance.generated.program import ALIGNMENT, PAGEABLE
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.operands import sub_buffer, sub_buffer_alignment
from fixtures import OUT, skip

#: A wait list with more padding than this repeats events.
_MOST_COMPLETED = 6
_BUFFER_KINDS = {
    "USE_HOST_POINTER": "use_host_pointer",
    "ALLOC_HOST_POINTER": "alloc_host_pointer",
    "ALLOC_COPY_HOST_POINTER": "copy_host_pointer",
}


class Resources:
    def __init__(self, ur, device, program):
        self.ur, self.program, self.objects = ur, program, Objects(ur, device)
        used = {place.memory for step in program.steps for place in step.places}
        #: By index, what a call takes for it. What has been released is taken out of `memory` and `queues`.
        self.memory = {}
        #: By index, those that are no sub-buffers.
        self.operands = {}
        for index in sorted(used | {program.root(index) for index in used}):
            self.memory[index] = self._allocate(index)
        self.queues = {index: self._queue(queue) for index, queue in enumerate(program.queues)}
        self.kernel = None
        if any(step.op == "kernel" for step in program.steps):
            self.kernel = self.objects.kernels("blend.blend")
        count, queue = (
            min(_MOST_COMPLETED, max(sum(step.padding) for step in program.steps)),
            self.objects.memory.queue,
        )
        self._completed = [ur.urEnqueueEventsWait(queue, phEvent=OUT) for _ in range(count)]
        ur.urQueueFinish(queue)

    def _allocate(self, index):
        allocation, memory = self.program.allocations[index], self.objects.memory
        if allocation.kind == "sub-buffer":
            if ALIGNMENT % sub_buffer_alignment(memory):
                skip(f"generated sub-buffers are aligned to {ALIGNMENT} bytes, and the device needs more")
            return sub_buffer(memory, self.memory[allocation.parent], allocation.origin, allocation.size)
        kind = (
            "plain" if allocation.kind in PAGEABLE else _BUFFER_KINDS.get(allocation.backing, allocation.kind)
        )
        self.operands[index] = self.objects.operand(kind, model.initial(self.program, index))
        return self.operands[index].argument

    def _queue(self, queue):
        wanted = {OUT_OF_ORDER: queue.out_of_order, "PROFILING_ENABLE": queue.profiling}
        return self.objects.new_queue("|".join(flag for flag, on in wanted.items() if on))

    def take(self, index):
        """The handle or the address with which to release an allocation, which no call may use afterwards."""
        del self.memory[index]
        return self.operands.pop(index).allocation

    def padded(self, events, padding):
        before, after = padding
        completed = list(islice(cycle(self._completed), before + after))
        return completed[:before] + events + completed[before:]

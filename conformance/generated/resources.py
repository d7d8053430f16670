"""The objects of one run of a program, in a context of its own. All are made before any event is held."""

from functools import partial
from itertools import cycle, islice

from conformance.generated import model
from conformance.generated.program import ALIGNMENT, PAGEABLE
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.operands import sub_buffer, sub_buffer_alignment
from conformance.support.origins import kernel_from, queue_from, wrapped_event
from conformance.support.pair import SharedContext
from fixtures import OUT, UrError, skip
from fixtures.features import Skipped, Unsupported
from fixtures.peers import peers
from urcts.runtime.values import NotInRelease

#: A wait list with more padding than this repeats events.
_MOST_COMPLETED = 6
_BUFFER_KINDS = {
    "USE_HOST_POINTER": "use_host_pointer",
    "ALLOC_HOST_POINTER": "alloc_host_pointer",
    "ALLOC_COPY_HOST_POINTER": "copy_host_pointer",
}


def _objects(ur, device, devices):
    others = peers(ur, ur.info(device, "PLATFORM"), 1) if devices != "one" else []
    if not others:
        return Objects(ur, device)
    return SharedContext(Objects(ur, device), [device, *others]).sides[devices == "second_of_two"]


def _or_else(other, usual):
    """Whether an adapter may refuse an origin is for the tests of that origin to say."""
    try:
        return other()
    except (UrError, Unsupported, Skipped, NotInRelease):
        return usual()


class Resources:
    def __init__(self, ur, device, program):
        self.ur, self.program, self.objects = ur, program, _objects(ur, device, program.devices)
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
            self.kernel = self._kernel("blend.blend")
        count = min(_MOST_COMPLETED, max(sum(step.padding) for step in program.steps))
        queue = self.objects.memory.queue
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
        make = partial(self.objects.operands.make, kind, model.initial(self.program, index))
        wraps = allocation.backing == "wrapped"
        self.operands[index] = _or_else(partial(make, origin="wrapped"), make) if wraps else make()
        return self.operands[index].argument

    def _queue(self, queue):
        wanted = {
            OUT_OF_ORDER: queue.out_of_order,
            "PROFILING_ENABLE": queue.profiling,
            queue.hint: queue.hint,
        }
        make = partial(queue_from, self.objects, flags={flag for flag, on in wanted.items() if on})
        if queue.origin == "fresh":
            return make("fresh")
        return _or_else(partial(make, queue.origin), partial(make, "fresh"))

    def _kernel(self, name):
        usual, origin = partial(self.objects.kernel, name), self.program.kernel
        if origin == "from_binary" or self.program.devices != "one":
            return usual()
        return _or_else(partial(kernel_from, self.objects, origin, name), usual)

    def wrapped(self, event):
        """The wrapped event must outlive its wrapper, though the program may release it."""
        self.ur.urEventRetain(event)
        return _or_else(partial(wrapped_event, self.objects, event), lambda: event)

    def take(self, index):
        """The handle or the address with which to release an allocation, which no call may use afterwards."""
        del self.memory[index]
        return self.operands.pop(index).allocation

    def padded(self, events, padding):
        before, after = padding
        completed = list(islice(cycle(self._completed), before + after))
        return completed[:before] + events + completed[before:]

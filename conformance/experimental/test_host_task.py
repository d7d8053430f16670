"""A host task runs once, later, at its place in the queue."""

import ctypes
import time

import numpy as np

from conformance.support.threads import THREADS, together
from fixtures import OUT, check, checks, needs, pattern

ENQUEUE = "urEnqueueHostTaskExp"


@checks(ENQUEUE, says=["pfnHostTask: [in]", "data: [in]", "pProperties: [in]"])
@checks(ENQUEUE, prose="EXP-HOST-TASK, Motivation: the function runs asynchronously, within the queue")
def test_tasks_run_once_and_in_order_with_their_data(ur, queue, hold):
    needs("ENQUEUE_HOST_TASK_SUPPORT_EXP")
    seen = []

    def note(data):
        seen.append(int(ur.ffi.cast("uintptr_t", data)))

    held = hold()
    ur.call(ENQUEUE, queue, note, phEventWaitList=[held])
    for number in range(1, 20):
        ur.call(ENQUEUE, queue, note, number, {"flags": 0})
    held.settle(queue)
    held.check(not seen, "a task ran before its dependency")
    held.let_go()
    ur.urQueueFinish(queue)

    check.equal(seen, list(range(20)), "the tasks did not each run once, in order, with their data")


@checks(ENQUEUE, says="phEvent: [out]")
def test_commands_wait_until_a_slow_task_returns(ur, context, device, queue, memory, kernels):
    needs("ENQUEUE_HOST_TASK_SUPPORT_EXP")
    size, other = 400, ur.urQueueCreate(context, device)
    shared, seen, data = memory.usm("host", size), [], pattern(size).tobytes()
    witnesses = {"its queue": memory.usm("device", size), "its event": memory.usm("device", size)}

    def exchange(_data):
        seen.append(ctypes.string_at(shared.address, size))
        time.sleep(0.02)
        ctypes.memmove(shared.address, data, size)

    ur.launch(queue, kernels("basic.iota"), size // 4, [shared, np.uint32(0)])
    event = ur.call(ENQUEUE, queue, exchange, phEvent=OUT)
    ur.urEnqueueUSMMemcpy(queue, False, witnesses["its queue"], shared, size)
    ur.urEnqueueUSMMemcpy(other, False, witnesses["its event"], shared, size, phEventWaitList=[event])
    ur.urQueueFinish(queue)
    ur.urQueueFinish(other)

    check.equal(
        seen, [np.arange(size // 4, dtype=np.uint32).tobytes()], "the task missed the kernel's result"
    )
    for name, witness in witnesses.items():
        witness.expect(data, f"a command that follows the task by {name} did not wait")


@checks(ENQUEUE, prose="PROG, Multithreading and Concurrency: threads may use different queues at once")
def test_threads_enqueue_tasks_on_their_own_queues(ur, objects):
    needs("ENQUEUE_HOST_TASK_SUPPORT_EXP")
    queues = [objects.new_queue() for _ in range(THREADS)]

    def enqueue_tasks(queue):
        seen = []
        for number in range(20):
            ur.call(ENQUEUE, queue, lambda _data, number=number: seen.append(number))
        ur.urQueueFinish(queue)
        return seen

    for seen in together(enqueue_tasks, queues):
        check.equal(seen, list(range(20)), "a queue's tasks did not each run once, in order")

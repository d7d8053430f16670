"""Threads may work at once on different handles, and may pass handles to each other."""

import numpy as np
import pytest

from conformance.lifetime.references import function_of, release
from conformance.order.bench import Bench
from conformance.order.commands import COMMANDS, each_command
from conformance.order.gate import Gate
from conformance.queries.scene import Scene
from conformance.shapes.kinds import KINDS
from conformance.threads.together import THREADS, elsewhere, together
from fixtures import LAUNCH, OUT, check, checks
from fixtures.held import SETTLE

FREE = "INTRO, Multithreading and Concurrency: threads may call at once with different handles"
PASSED = "INTRO, Multithreading and Concurrency: a handle may be passed to another thread"


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=checks(function_of(f"ur_{ctype}_handle_t", "Release"), prose=PASSED))
        for kind, (ctype, *_) in KINDS.items()
    ],
)
def test_object_is_made_used_and_released_by_three_threads(request, ur, queue, memory, kernels, kind):
    """Each thread is new, so a driver's current context is not set for it."""
    scene, (_, make, use) = Scene(request), KINDS[kind]
    handle = elsewhere(make, scene)
    ur.defer(elsewhere, release, ur, handle)  # after whatever its use makes of it
    elsewhere(use, scene, handle)


@checks("urQueueFinish", prose=PASSED)
@pytest.mark.parametrize("enqueuer", ["this_thread", "another_thread"])
def test_finish_covers_the_commands_of_another_thread(ur, memory, kernels, hold, enqueuer):
    bench = Bench(memory, kernels)
    job, queue = COMMANDS["buffer_read"].prepare(bench, late=True), bench.queue()
    gate = Gate(bench, hold, [job])

    def enqueue():
        job.enqueue(queue, phEventWaitList=[gate.event])
        gate.held.let_go_after(2 * SETTLE)

    def finish():
        ur.urQueueFinish(queue)
        gate.held.check(False, "urQueueFinish returned while another thread's command was held")

    if enqueuer == "this_thread":
        enqueue()
        elsewhere(finish)
    else:
        elsewhere(enqueue)
        finish()
    job.expect_done("another thread's command has had no effect after urQueueFinish")


@pytest.mark.parametrize("command", each_command(prose=FREE))
def test_threads_enqueue_on_queues_of_their_own(ur, memory, kernels, command):
    benches = [Bench(memory, kernels) for _ in range(2 if "global" in command.name else 3)]
    work = [(command.prepare(bench), bench.queue()) for bench in benches]

    def run(item):
        job, queue = item
        event = job.enqueue(queue, phEvent=OUT)
        ur.urEventWait(phEventWaitList=[event])
        return event

    events = together(run, work)

    for (job, queue), event in zip(work, events, strict=True):
        check.equal(
            ur.info(event, "COMMAND_QUEUE"), queue, "a thread gets the event of another thread's queue"
        )
        job.expect_done("the command's result is wrong")


@checks(LAUNCH, "urQueueCreate", "urQueueFinish", "urEventRelease", prose=FREE)
def test_threads_run_chains_of_kernels(ur, context, device, memory, kernels):
    turns = 40
    work = [(n + 1, kernels("basic.scale_add"), memory.buffer(bytes(256))) for n in range(THREADS)]

    def run(item):
        addend, kernel, data = item
        queue = ur.urQueueCreate(context, device)
        for _ in range(turns):
            release(ur, ur.launch(queue, kernel, 64, [data, np.uint32(3), np.uint32(addend)], phEvent=OUT))
        ur.urQueueFinish(queue)

    together(run, work)

    for addend, _, data in work:
        expected = addend * (3**turns - 1) // 2 % (1 << 32)
        data.expect(np.full(64, expected, np.uint32), "a launch was lost, or had another thread's arguments")

"""Threads may work at once on different handles, and may pass handles to each other."""

import time

import numpy as np
import pytest

from conformance.support.commands import each_command
from conformance.support.handles import release
from conformance.support.jobs import Job
from conformance.support.kinds import KINDS
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.ordering import BlockedProducer, small_command
from conformance.support.threads import THREADS, at_once, elsewhere, together
from fixtures import LAUNCH, OUT, check, checks
from fixtures.held import SETTLE

FREE = "INTRO, Multithreading and Concurrency: threads may call at once with different handles"
PASSED = "INTRO, Multithreading and Concurrency: a handle may be passed to another thread"
CROSSED_EVENTS, CROSSED_ITERATIONS = 32, 300
#: Seconds after which a hold frees a thread that is stuck. A sound adapter never lets them pass.
STUCK = 8


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(name, marks=checks(kind.function("Release"), prose=PASSED))
        for name, kind in KINDS.items()
    ],
)
def test_object_is_made_used_and_released_by_three_threads(ur, queue, memory, kernels, objects, kind):
    """Each thread is new, so a driver's current context is not set for it.

    The fixtures are named so that this thread makes them first.
    """
    make, use = KINDS[kind].make, KINDS[kind].use
    handle = elsewhere(make, objects)
    ur.defer(elsewhere, release, ur, handle)  # after whatever its use makes of it
    elsewhere(use, objects, handle)


@checks("urQueueFinish", prose=PASSED)
@pytest.mark.parametrize("enqueuer", ["this_thread", "another_thread"])
def test_finish_covers_the_commands_of_another_thread(ur, objects, enqueuer):
    job, queue = Job(objects, "buffer_read", late=True), objects.new_queue()
    blocked = BlockedProducer(objects, [job])

    def enqueue():
        job.enqueue(queue, phEventWaitList=[blocked.event])
        blocked.held.let_go_after(2 * SETTLE)

    def finish():
        ur.urQueueFinish(queue)
        blocked.held.check(False, "urQueueFinish returned while another thread's command was held")

    if enqueuer == "this_thread":
        enqueue()
        elsewhere(finish)
    else:
        elsewhere(enqueue)
        finish()
    job.expect_done("another thread's command has had no effect after urQueueFinish")


@pytest.mark.parametrize("command", each_command(prose=FREE))
def test_threads_enqueue_on_queues_of_their_own(ur, objects, command):
    count = 2 if "variable" in (command.source, command.target) else 3  # each builds a program
    apart = [Objects(ur, objects.device, objects.context) for _ in range(count)]
    work = [(Job(each, command), each.queue) for each in apart]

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
    launches = 40
    work = [(n + 1, kernels("basic.scale_add"), memory.buffer(bytes(256))) for n in range(THREADS)]

    def run(item):
        addend, kernel, data = item
        queue = ur.urQueueCreate(context, device)
        for _ in range(launches):
            release(ur, ur.launch(queue, kernel, 64, [data, np.uint32(3), np.uint32(addend)], phEvent=OUT))
        ur.urQueueFinish(queue)

    together(run, work)

    for addend, _, data in work:
        expected = addend * (3**launches - 1) // 2 % (1 << 32)
        data.expect(np.full(64, expected, np.uint32), "a launch was lost, or had another thread's arguments")


def wait_crosswise(ur, device, flags):
    objects = Objects(ur, device)
    queues = [objects.new_queue(flags) for _ in range(2)]
    events = [[small_command(objects, queue) for _ in range(CROSSED_EVENTS)] for queue in queues]
    calls = [
        ur.prepare("urEnqueueEventsWait", queue, phEventWaitList=theirs)
        for queue, theirs in zip(queues, events[::-1], strict=True)
    ]

    together(lambda call: [call() for _ in range(CROSSED_ITERATIONS)], calls)

    for queue in queues:
        ur.urQueueFinish(queue)


@checks("urEnqueueEventsWait", prose=FREE)
@pytest.mark.parametrize("flags", [None, OUT_OF_ORDER], ids=["in_order", "out_of_order"])
def test_threads_wait_for_the_events_of_each_others_queue(sandbox, flags):
    """The two calls share no handle, yet an adapter may lock both queues, in opposite orders."""
    sandbox.check(wait_crosswise, flags)


def blocking_calls(objects, queue, event, host):
    ur, scratch = objects.ur, objects.make_scratch()
    return {
        "urQueueFinish": lambda: ur.urQueueFinish(queue),
        "urEventWait": lambda: ur.urEventWait(phEventWaitList=[event]),
        "urEnqueueMemBufferRead": lambda: ur.urEnqueueMemBufferRead(queue, scratch, True, 0, 4, host),
    }


@checks("urEventGetInfo", prose=FREE)
@pytest.mark.parametrize("blocker", ["urQueueFinish", "urEventWait", "urEnqueueMemBufferRead"])
def test_event_should_answer_while_another_thread_waits_for_it(ur, objects, blocker):
    """The thread that asks may be the one that has to let the command go, as with a host task of SYCL."""
    queue, host = objects.new_queue(), objects.memory.host(4)
    blocked = BlockedProducer(objects)
    event = small_command(objects, queue, blocked.event)
    wait = blocking_calls(objects, queue, event, host)[blocker]
    blocked.held.let_go_after(STUCK)

    def ask():
        blocked.held.settle(seconds=5 * SETTLE)
        try:
            for query in ("COMMAND_EXECUTION_STATUS", "COMMAND_QUEUE", "COMMAND_TYPE", "REFERENCE_COUNT"):
                began = time.monotonic()
                ur.info(event, query)
                check.should(time.monotonic() - began < STUCK / 2, f"{query} waits for the command")
        finally:
            blocked.unblock()

    at_once([wait, ask])

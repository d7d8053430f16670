"""Threads keep using one context or one queue, so that one of them releases what another is about to reuse.

The spec promises that only for allocations. For the rest it is a recommendation, on which SYCL relies.
"""

import time
from functools import partial

import pytest

from conformance.support.commands import each_command
from conformance.support.jobs import Job
from conformance.support.lives import LIVES, REFUSED_LIVES, one_run
from conformance.support.objects import OUT_OF_ORDER, Objects
from conformance.support.ordering import BlockedProducer, small_command
from conformance.support.threads import SHARED, at_once, together
from fixtures import OUT, UrError, checks, skip, variation
from fixtures.features import earned
from fixtures.held import SETTLE

THREADS, MOST_ITERATIONS = 3, 2000
QUEUES = {"in order": None, "out of order": OUT_OF_ORDER, "batched": "SUBMISSION_BATCHED"}


def contend(prepare, owners, seconds):
    """A thread for each owner repeats the iteration `prepare(owner)` for that long.

    What fails with no rival is left to other cases.
    """

    def run(iteration):
        for call in iteration:
            call()

    def repeat(iteration):
        end = time.monotonic() + seconds
        for _ in range(MOST_ITERATIONS):
            run(iteration)
            if time.monotonic() > end:
                break

    try:
        iterations = [prepare(owner) for owner in owners]
        run(iterations[0])
    except UrError as error:
        if not earned(error):
            skip(f"it is refused on one thread: {error}")
        raise
    together(repeat, iterations)


def live_in_one_context(ur, device, name):
    objects = Objects(ur, device)
    contend(LIVES[name][1], [Objects(ur, device, objects.context) for _ in range(THREADS)], 0.1)
    # A deadlocked thread of the driver must show here, and not in the sandbox's next case.
    ur.urEventWait(phEventWaitList=[small_command(objects, objects.queue)])


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=checks(function, prose=SHARED))
        for name, (function, _) in LIVES.items()
        if name not in REFUSED_LIVES
    ],
)
def test_threads_make_use_and_release_objects(sandbox, name):
    sandbox.check(live_in_one_context, name, should=True)


def share_a_queue(ur, device, name):
    objects = Objects(ur, device)
    jobs = [Job(Objects(ur, device, objects.context), name) for _ in range(2)]
    for label, flags in QUEUES.items():
        with variation(label):
            queue = objects.new_queue(flags)
            contend(partial(one_run, queue=queue, options={"phEvent": OUT}), jobs, 0.03)

            for job in jobs:
                job.reset()
            together(lambda job, queue=queue: (job.enqueue(queue), ur.urQueueFinish(queue)), jobs)
            for job in jobs:
                job.expect_done("the command's result is wrong")


@pytest.mark.parametrize("command", each_command(lambda command: not command.undoes, prose=SHARED))
def test_threads_share_a_queue(sandbox, command):
    sandbox.check(share_a_queue, command.name, should=True)


def finish_after_an_overlapping_finish(ur, device):
    objects = Objects(ur, device)
    queue, job = objects.new_queue(OUT_OF_ORDER), Job(objects, "buffer_read", late=True)
    first, second = BlockedProducer(objects), BlockedProducer(objects, [job])
    small_command(objects, queue, first.event)
    # An adapter may make the enqueue wait for the finish, or the finish for the later command.
    first.held.let_go_after(10 * SETTLE)
    second.held.let_go_after(30 * SETTLE)

    def enqueue_meanwhile():
        first.held.settle(seconds=3 * SETTLE)
        job.enqueue(queue, phEventWaitList=[second.event])

    at_once([lambda: ur.urQueueFinish(queue), enqueue_meanwhile])
    ur.urQueueFinish(queue)

    second.held.check(False, "urQueueFinish returned while a command was held")
    second.unblock()
    ur.urQueueFinish(second.queue)


@checks("urQueueFinish", prose=SHARED)
def test_finish_covers_a_command_enqueued_during_an_earlier_finish(sandbox):
    sandbox.check(finish_after_an_overlapping_finish, should=True)

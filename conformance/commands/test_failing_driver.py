"""Every row of the table of commands, when the driver runs out of memory. See docs/derived-tests.md."""

import pytest

from conformance.support.commands import each_command
from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import BlockedProducer, expect_complete, small_command
from fixtures import OUT
from fixtures.held import SETTLE

__test__ = DRIVER_CAN_FAIL

WRONG = "the command left wrong bytes"
LOST = "the command ahead of it left wrong bytes"


def starting_over(job, queue):
    """A command may have been submitted before its call returned an error."""

    def put_back():
        job.ur.urQueueFinish(queue)
        job.reset()

    return put_back


def alone(ur, name):
    objects = TrialObjects(ur)
    queue, job = objects.queue, Job(objects, name, pinned=False)

    with ur.failing(before_repeating=starting_over(job, queue)):
        job.enqueue(queue)

    ur.urQueueFinish(queue)
    job.expect_done(WRONG)


@pytest.mark.parametrize("command", each_command(prose=RULE))
def test_first_command_of_a_queue(fresh, command):
    fail_in_turn(fresh, alone, command.name)


def in_a_batch(ur, name):
    """The command ahead of it, which may not have been submitted yet, must not get lost."""
    objects = TrialObjects(ur)
    queue = objects.new_queue("SUBMISSION_BATCHED")
    ahead, job = Job(objects, "buffer_fill"), Job(objects, name)
    ahead.enqueue(queue)

    def next_batch():
        starting_over(job, queue)()
        ahead.expect_done(LOST)
        ahead.enqueue(queue)

    with ur.failing(before_repeating=next_batch):
        job.enqueue(queue)

    ur.urQueueFinish(queue)
    job.expect_done(WRONG)
    ahead.expect_done(LOST)


@pytest.mark.parametrize("command", each_command(prose=RULE))
def test_command_in_a_batch(fresh, command):
    fail_in_turn(fresh, in_a_batch, command.name)


def with_events(ur, name):
    """The hold ends by itself, since an adapter may block in the call."""
    objects = TrialObjects(ur)
    queue, job = objects.new_queue(f"{OUT_OF_ORDER}|PROFILING_ENABLE"), Job(objects, name, late=True)
    other = small_command(objects, queue)
    ur.urQueueFinish(queue)
    producer = BlockedProducer(objects, [job])
    producer.held.let_go_after(SETTLE)

    with ur.failing(before_repeating=starting_over(job, queue)):
        event = job.enqueue(queue, phEventWaitList=[other, producer.event], phEvent=OUT)

    ur.urEventWait(phEventWaitList=[event])
    expect_complete(ur, event, "the event is not complete after a wait")
    job.expect_done(WRONG)


@pytest.mark.parametrize("command", each_command(lambda command: command.waits, prose=RULE))
def test_command_with_events(fresh, command):
    fail_in_turn(fresh, with_events, command.name)


def blocking(ur, name):
    objects = TrialObjects(ur)
    queue, job = objects.queue, Job(objects, name, late=True, blocks=True)
    producer = BlockedProducer(objects, [job])
    small_command(objects, queue, producer.event)
    producer.held.let_go_after(SETTLE)

    with ur.failing(before_repeating=starting_over(job, queue)):
        job.enqueue(queue, **{job.command.blocking: True})

    if job.source and not job.open_source:  # a write may return as soon as it has copied its source
        ur.urQueueFinish(queue)
    else:
        producer.held.check(False, "the blocking call returned before its dependency completed")
    job.expect_done(WRONG)


@pytest.mark.parametrize("command", each_command(lambda command: command.blocking, prose=RULE))
def test_blocking_command(fresh, command):
    fail_in_turn(fresh, blocking, command.name)

"""The second device of a context takes every command, and waits for the events of the first."""

import pytest

from conformance.support.commands import each_command
from conformance.support.devices import other_devices
from conformance.support.jobs import Job
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import STALE, BlockedProducer, expect_complete, small_command
from conformance.support.pair import MIGRATES, Pair, SharedContext
from conformance.support.references import count_of, retire
from conformance.support.waiting import eventually
from fixtures import OUT, check, checks, variation


def ready_pair(objects):
    """Both sides have their scratch buffer before either holds an event."""
    pair = Pair(objects)
    for side in pair.sides:
        side.make_scratch()
    return pair


def is_wanted(command):
    """Device globals need a program for the whole context, and are in test_programs.py."""
    return command.waits and "variable" not in (command.source, command.target)


@pytest.mark.parametrize("command", each_command(is_wanted, says="phEventWaitList: [in]"))
def test_command_waits_for_the_other_device(ur, objects, command):
    pair = ready_pair(objects)
    # Memory objects belong to the whole context. USM may belong to one device.
    migrates = command.function.startswith("urEnqueueMem")

    for label, producer, consumer in pair.directions():
        with variation(label):
            job = Job(consumer, command, late=migrates)
            blocked = BlockedProducer(producer, [job] if migrates else [])

            event = job.enqueue(consumer.queue, phEventWaitList=[blocked.event], phEvent=OUT)

            blocked.expect_awaited(consumer.queue, event)
            ur.urQueueFinish(consumer.queue)
            job.expect_done(STALE)
            check.equal(ur.info(event, "COMMAND_QUEUE"), consumer.queue, "the event names another queue")
            if migrates and job.target:
                ur.urEnqueueEventsWait(producer.memory.queue, phEventWaitList=[event])
                job.target.seen_by(producer.memory).expect(
                    job.expected, "the other device does not see the result"
                )


@checks("urEnqueueEventsWaitWithBarrier", says="any following commands enqueued after it do not execute")
@checks("urEnqueueEventsWaitWithBarrier", prose=MIGRATES)
def test_barrier_holds_its_queue_for_the_other_device(ur, objects):
    pair = ready_pair(objects)

    for label, producer, consumer in pair.directions():
        with variation(label):
            queue = consumer.new_queue(OUT_OF_ORDER)
            blocked = BlockedProducer(producer)

            ur.urEnqueueEventsWaitWithBarrier(queue, phEventWaitList=[blocked.event])
            follower = small_command(consumer, queue)

            blocked.held.settle(queue)
            blocked.expect_pending(follower, "a command overtook a barrier that waits for another device")
            blocked.unblock()
            ur.urEventWait(phEventWaitList=[follower])
            expect_complete(ur, blocked.event, "the other device's event is not complete after its dependant")


@checks("urEnqueueEventsWait", says="phEventWaitList: [in]")
@checks("urEventWait", says="Wait for a list of events to finish")
@pytest.mark.parametrize("late", ["first", "second"])
def test_list_mixes_events_of_both_devices(ur, objects, late):
    pair = ready_pair(objects)
    slow, quick = pair.sides if late == "first" else pair.sides[::-1]
    done = small_command(quick, quick.queue)
    ur.urEventWait(phEventWaitList=[done])
    queues = [side.new_queue() for side in (slow, quick) for _ in range(2)]
    blocked = BlockedProducer(slow)
    lists = [[done, blocked.event], [blocked.event, done]] * 2

    markers = [
        ur.urEnqueueEventsWait(queue, phEventWaitList=waits, phEvent=OUT)
        for queue, waits in zip(queues, lists, strict=True)
    ]

    blocked.held.settle(*queues)
    for marker in markers:
        blocked.expect_pending(marker)
    blocked.held.let_go_after(0.01)
    ur.urEventWait(phEventWaitList=[done, blocked.event, done])
    expect_complete(ur, blocked.event, "urEventWait returned before the other device's event")
    ur.urEventWait(phEventWaitList=markers)
    for marker in markers:
        expect_complete(ur, marker, "urEventWait returned before one of its events")


@checks("urQueueFinish", says="Blocks until all previously issued commands")
def test_finish_covers_what_the_other_device_owes(ur, objects):
    pair = ready_pair(objects)

    for label, producer, consumer in pair.directions():
        with variation(label):
            blocked = BlockedProducer(producer)
            event = small_command(consumer, consumer.queue, blocked.event)

            blocked.held.let_go_after(0.01)
            ur.urQueueFinish(consumer.queue)

            expect_complete(ur, event, "an event is not complete after urQueueFinish")


@checks("urEventRelease", "urEnqueueMemBufferFill", prose=MIGRATES)
@pytest.mark.parametrize("relation", ["peers", "siblings", "parent_and_child"])
def test_waits_of_another_device_keep_no_reference_to_an_event(ur, device, objects, relation):
    if relation == "peers":
        devices = [device, *other_devices(ur, objects.platform, 1)]
    else:
        parts = objects.sub_devices()
        devices = parts[:2] if relation == "siblings" else [device, parts[0]]
    sides = SharedContext(objects, devices).sides
    waits = 24

    for producer, consumer in (sides, sides[::-1]):
        event = small_command(producer, producer.queue)
        ur.urQueueFlush(producer.queue)
        for _ in range(waits):
            ur.urEventRelease(small_command(consumer, consumer.queue, event))
        retire(ur, producer.queue, consumer.queue)
        ur.urQueueFinish(consumer.queue)
        ur.urQueueFinish(producer.queue)

        let_go = eventually(lambda event=event: count_of(ur, event) < waits // 2)
        check(let_go, "finished commands keep references to the event that they waited for")

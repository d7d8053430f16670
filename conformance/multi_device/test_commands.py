"""The second device of a context takes every command, and waits for the events of the first."""

import pytest

from conformance.multi_device.pair import MIGRATES, Pair
from conformance.order.bench import Bench
from conformance.order.commands import each_command
from conformance.order.gate import STALE, Gate, expect_complete, relay
from fixtures import OUT, check, checks, variation

#: The commands on memory objects, which belong to the whole context. USM may belong to one device.
ON_MEMORY_OBJECTS = ("buffer_", "rect_", "image_", "map_", "unmap_")


def bench_of(side):
    return Bench(side.memory, side.kernel)


def is_wanted(command):
    """Device globals need a program for the whole context, and are in test_programs.py."""
    return command.waits and not command.name.startswith("global_")


@pytest.mark.parametrize("command", each_command(is_wanted, says="phEventWaitList: [in]"))
def test_command_waits_for_the_other_device(request, ur, command):
    pair = Pair(request)
    migrates = command.name.startswith(ON_MEMORY_OBJECTS)
    benches = {side: bench_of(side) for side in pair.sides}

    for label, producer, consumer in pair.directions():
        with variation(label):
            job = command.prepare(benches[consumer], late=migrates)
            gate = Gate(benches[producer], producer.hold, [job] if migrates else [])

            event = job.enqueue(consumer.queue, phEventWaitList=[gate.event], phEvent=OUT)

            gate.held.settle(consumer.queue)
            gate.expect_pending(event)
            gate.open()
            ur.urEventWait(phEventWaitList=[event])
            ur.urQueueFinish(consumer.queue)
            job.expect_done(STALE)
            check.equal(ur.info(event, "COMMAND_QUEUE"), consumer.queue, "the event names another queue")
            if migrates and job.target:
                ur.urEnqueueEventsWait(producer.memory.queue, phEventWaitList=[event])
                benches[producer].expect(job.target, job.result, "the other device does not see the result")


@checks("urEnqueueEventsWaitWithBarrier", says="any following commands enqueued after it do not execute")
@checks("urEnqueueEventsWaitWithBarrier", prose=MIGRATES)
def test_barrier_holds_its_queue_for_the_other_device(request, ur):
    pair = Pair(request)

    for label, producer, consumer in pair.directions():
        with variation(label):
            bench = bench_of(consumer)
            queue = bench.queue("OUT_OF_ORDER_EXEC_MODE_ENABLE")
            gate = Gate(bench_of(producer), producer.hold)

            ur.urEnqueueEventsWaitWithBarrier(queue, phEventWaitList=[gate.event])
            follower = relay(bench, queue)

            gate.held.settle(queue)
            gate.expect_pending(follower, "a command overtook a barrier that waits for another device")
            gate.open()
            ur.urEventWait(phEventWaitList=[follower])
            expect_complete(ur, gate.event, "the other device's event is not complete after its dependant")


@checks("urEnqueueEventsWait", says="phEventWaitList: [in]")
@checks("urEventWait", says="Wait for a list of events to finish")
@pytest.mark.parametrize("late", ["first", "second"])
def test_list_mixes_events_of_both_devices(request, ur, late):
    pair = Pair(request)
    slow, quick = pair.sides if late == "first" else pair.sides[::-1]
    slow_bench, quick_bench = bench_of(slow), bench_of(quick)
    done = relay(quick_bench, quick.queue)
    ur.urEventWait(phEventWaitList=[done])
    queues = [bench.queue() for bench in (slow_bench, quick_bench) for _ in range(2)]
    gate = Gate(slow_bench, slow.hold)
    lists = [[done, gate.event], [gate.event, done]] * 2

    markers = [
        ur.urEnqueueEventsWait(queue, phEventWaitList=waits, phEvent=OUT)
        for queue, waits in zip(queues, lists, strict=True)
    ]

    gate.held.settle(*queues)
    for marker in markers:
        gate.expect_pending(marker)
    gate.held.let_go_after(0.01)
    ur.urEventWait(phEventWaitList=[done, gate.event, done])
    expect_complete(ur, gate.event, "urEventWait returned before the other device's event")
    ur.urEventWait(phEventWaitList=markers)
    for marker in markers:
        expect_complete(ur, marker, "urEventWait returned before one of its events")


@checks("urQueueFinish", says="Blocks until all previously issued commands")
def test_finish_covers_what_the_other_device_owes(request, ur):
    pair = Pair(request)

    for label, producer, consumer in pair.directions():
        with variation(label):
            bench = bench_of(consumer)
            gate = Gate(bench_of(producer), producer.hold)
            event = relay(bench, consumer.queue, gate.event)

            gate.held.let_go_after(0.01)
            ur.urQueueFinish(consumer.queue)

            expect_complete(ur, event, "an event is not complete after urQueueFinish")

"""Commands of a command buffer that wait for events outside it, and signal events of their own."""

import pytest

from conformance.command_buffer.recording import APPENDS, Recording, can_update, each_append, needs_update
from conformance.order.bench import SIZE, Bench
from conformance.order.gate import STALE, Gate, relay
from fixtures import OUT, checks, needs, raises, skip, supports, validation, variation

EVENTS = "COMMAND_BUFFER_EVENT_SUPPORT_EXP"
UPDATE_WAITS, UPDATE_SIGNAL = "urCommandBufferUpdateWaitEventsExp", "urCommandBufferUpdateSignalEventExp"


def complete_events(bench, count):
    events = [relay(bench, bench.memory.queue) for _ in range(count)]
    bench.ur.urQueueFinish(bench.memory.queue)
    return events


def expect_gated(bench, recording, gate, signalled):
    """Submit. Each job must wait for the gate, and a consumer of its event for the job."""
    queue, consumer = bench.queue(), bench.queue()
    submitted = recording.submit(queue, phEvent=OUT)
    consumed = [relay(bench, consumer, signal) for _, signal in signalled[:1]]
    gate.held.settle(queue, consumer)
    gate.expect_pending(submitted, "the submission completed before an event that a command waits for")
    gate.expect_pending(consumed[0], "a command's event was signalled before the command ran")
    gate.open()
    for index, (job, signal) in enumerate(signalled):
        with variation(f"command {index}"):
            bench.ur.urEventWait(phEventWaitList=[signal])
            job.expect_done(STALE)
    bench.ur.urQueueFinish(queue)


@pytest.mark.parametrize("append", each_append(says=["phEventWaitList: [in]", "phEvent: [out]"]))
def test_command_waits_for_events_and_signals_its_own(memory, kernels, hold, append):
    needs(EVENTS)
    bench = Bench(memory, kernels)
    first, second = complete_events(bench, 2)
    recording, jobs = Recording(bench), [append.prepare(bench, late=True) for _ in range(3)]
    gate = Gate(bench, hold, jobs)
    lists = [[first, gate.event, second], [gate.event], [first, gate.event]]
    signalled = [
        (job, recording.append(append.function, **job.arguments, phEventWaitList=waits, phEvent=OUT)[1])
        for job, waits in zip(jobs, lists, strict=True)
    ]
    recording.finalize()
    expect_gated(bench, recording, gate, signalled)


@checks(UPDATE_WAITS, says="phEventWaitList: [in]")
@checks(UPDATE_SIGNAL, says="users responsibility to release")
@pytest.mark.parametrize("append", each_append(says="phCommand: [out]"))
def test_events_can_be_replaced(ur, device, queue, memory, kernels, hold, append):
    needs(EVENTS)
    needs_update(ur, device, "EVENTS")
    bench = Bench(memory, kernels)
    complete = complete_events(bench, 2)
    recording, job = Recording(bench, isUpdatable=True), append.prepare(bench, late=True)
    outputs = {"phEvent": OUT, "phCommand": OUT}
    *_, command = recording.append(append.function, **job.arguments, phEventWaitList=complete, **outputs)
    recording.finalize()
    recording.run(queue)

    for place in range(2):
        with variation(f"event {place} is held"):
            if job.source and job.open_source:
                bench.store(job.source, "blank")
            gate = Gate(bench, hold, [job])
            waits = [gate.event if index == place else event for index, event in enumerate(complete)]
            ur.call(UPDATE_WAITS, command, phEventWaitList=waits)
            expect_gated(bench, recording, gate, [(job, ur.call(UPDATE_SIGNAL, command))])


@checks(
    APPENDS["launch"].function, prose="EXP-COMMAND-BUFFER, Inter-Graph Synchronization: events link buffers"
)
def test_one_buffer_waits_for_a_command_of_another(ur, memory, kernels):
    needs(EVENTS)
    bench = Bench(memory, kernels)
    source, middle, target = (bench.buffer(SIZE) for _ in range(3))
    bench.store(source, "data")
    first, second = Recording(bench), Recording(bench)
    words = SIZE // 4
    _, signal = first.launch(
        "basic.copy", words, [middle.handle, source.handle], [first.delay()], phEvent=OUT
    )
    second.launch("basic.copy", words, [target.handle, middle.handle], phEventWaitList=[signal])
    first.finalize()
    second.finalize()

    for turn in ("first submission", "second submission"):
        with variation(turn):
            bench.store(middle, "blank")
            bench.store(target, "blank")
            queue = bench.queue()
            first.submit(queue)
            ur.urQueueFlush(queue)
            second.run(bench.queue())
            bench.expect(target, "data", STALE)
            ur.urQueueFinish(queue)


@validation
@pytest.mark.parametrize("append", each_append(returns="UNSUPPORTED_FEATURE"))
def test_events_are_refused_where_they_are_not_supported(ur, memory, kernels, append):
    if supports(EVENTS):
        skip("needs a device whose command buffers take no events")
    bench = Bench(memory, kernels)
    recording, job = Recording(bench), append.prepare(bench)
    with variation("phEventWaitList"), raises("UNSUPPORTED_FEATURE"):
        recording.append(append.function, **job.arguments, phEventWaitList=complete_events(bench, 1))
    with variation("phEvent"), raises("UNSUPPORTED_FEATURE"):
        recording.append(append.function, **job.arguments, phEvent=OUT)


def launch_command(bench, recording, **events):
    job = APPENDS["launch"].prepare(bench)
    return recording.append(APPENDS["launch"].function, **job.arguments, **events, phCommand=OUT)[-1]


@validation
@checks(UPDATE_WAITS, UPDATE_SIGNAL, returns="UNSUPPORTED_FEATURE")
def test_event_updates_are_refused_where_they_are_not_supported(ur, device, memory, kernels):
    needs("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP")
    if "EVENTS" in can_update(ur, device):
        skip("needs a device that cannot update events")
    bench = Bench(memory, kernels)
    recording = Recording(bench, isUpdatable=True)
    command = launch_command(bench, recording)
    recording.finalize()
    with raises("UNSUPPORTED_FEATURE"):
        ur.call(UPDATE_WAITS, command)
    with raises("UNSUPPORTED_FEATURE", "INVALID_OPERATION"):  # it has no event either
        ur.call(UPDATE_SIGNAL, command)


@validation
@checks(UPDATE_WAITS, UPDATE_SIGNAL, says="has not been finalized")
@checks(UPDATE_WAITS, says="does not match the number of wait events")
@checks(UPDATE_SIGNAL, says="parameter was set on creation")
def test_event_updates_must_fit_the_command(ur, device, memory, kernels):
    needs_update(ur, device, "EVENTS")
    bench = Bench(memory, kernels)
    complete, recording = complete_events(bench, 2), Recording(bench, isUpdatable=True)
    signalling = launch_command(bench, recording, phEventWaitList=complete[:1], phEvent=OUT)
    silent = launch_command(bench, recording)
    with variation("not finalized"):
        with raises("INVALID_OPERATION"):
            ur.call(UPDATE_WAITS, signalling, phEventWaitList=complete[1:])
        with raises("INVALID_OPERATION"):
            ur.call(UPDATE_SIGNAL, signalling)
    recording.finalize()
    with raises("INVALID_EVENT_WAIT_LIST"):
        ur.call(UPDATE_WAITS, signalling, phEventWaitList=complete)
    with raises("INVALID_OPERATION"):
        ur.call(UPDATE_SIGNAL, silent)
    ur.call(UPDATE_WAITS, signalling, phEventWaitList=complete[1:])

"""A command buffer runs when it is submitted, all of it, each time, and one submission after another."""

import numpy as np
import pytest

from conformance.command_buffer.recording import APPENDS, SUBMIT, Recording, can_update, each_append
from conformance.order.bench import OUT_OF_ORDER, Bench
from conformance.order.gate import Gate, expect_complete
from fixtures import OUT, check, checks, raises, validation, variation
from fixtures.held import SETTLE
from fixtures.repeatable import THE_ANSWER

COUNT = 8
BEHIND = (
    "EXP-COMMAND-BUFFER, Enqueueing Command-Buffers: a submission runs after the earlier ones of its buffer"
)
both_orders = pytest.mark.parametrize("in_order", [False, True], ids=["sync_points", "in_order"])


def steps(recording, data, count):
    """Append steps that give another result in any other order, and return a model of them."""
    after = []
    for step in range(count):
        after = [recording.launch("basic.scale_add", COUNT, [data, np.uint32(3), np.uint32(step + 1)], after)]

    def model(values, times=1):
        for step in list(range(count)) * times:
            values = values * np.uint32(3) + np.uint32(step + 1)
        return values

    return model


@checks("urCommandBufferFinalizeExp", SUBMIT)
@pytest.mark.parametrize("append", each_append())
def test_command_runs_at_each_submission_and_not_before(queue, memory, kernels, append):
    bench = Bench(memory, kernels)
    recording, job = Recording(bench), append.prepare(bench, late=True)
    recording.append(append.function, **job.arguments, pSyncPoint=None)
    recording.finalize()
    if job.target and not (job.source and job.open_source):
        bench.expect(job.target, "blank", "the command ran before it was submitted")
    for turn in ("first submission", "second submission"):
        with variation(turn):
            if job.source:
                bench.store(job.source, "data")  # only now, so that a copy taken earlier shows
            if job.target:
                bench.store(job.target, "blank")
            recording.run(queue)
            if job.target:
                job.expect_done("a submission did not run the command")
            else:
                bench.expect(job.source, "data", "a hint changed the data")


@checks(SUBMIT, "urCommandBufferCreateExp", "urCommandBufferFinalizeExp")
@both_orders
@pytest.mark.parametrize("count", [0, 1, 300])
def test_every_command_runs_once_in_each_submission(ur, queue, memory, kernels, in_order, count):
    start = np.arange(COUNT, dtype=np.uint32)
    data, recording = memory.buffer(start), Recording(Bench(memory, kernels), isInOrder=in_order)
    model = steps(recording, data, count)
    recording.finalize()
    data.expect(start, "commands ran before they were submitted")

    for times in range(1, 6):
        with variation(f"submission {times}"):
            event = recording.submit(queue, phEvent=OUT)
            ur.urEventWait(phEventWaitList=[event])
            data.expect(model(start, times), "the commands did not run once each, in order")


@checks(SUBMIT, says="phEventWaitList: [in]")
def test_an_empty_buffer_still_waits(ur, queue, memory, kernels, hold):
    bench = Bench(memory, kernels)
    recording = Recording(bench)
    recording.finalize()
    gate = Gate(bench, hold)
    event = recording.submit(queue, phEventWaitList=[gate.event], phEvent=OUT)
    gate.held.settle(queue)
    gate.expect_pending(event)
    gate.open()
    ur.urEventWait(phEventWaitList=[event])


@checks(SUBMIT, says="phEvent: [out]")
def test_the_event_covers_every_branch(ur, memory, kernels):
    """The slow branch is neither the first nor the last to be appended."""
    bench = Bench(memory, kernels)
    recording, append = Recording(bench), APPENDS["buffer_copy"]
    jobs = [append.prepare(bench) for _ in range(3)]
    for index, job in enumerate(jobs):
        recording.append(append.function, [recording.delay()] if index == 1 else [], **job.arguments)
    recording.finalize()

    ur.urEventWait(phEventWaitList=[recording.submit(bench.queue(OUT_OF_ORDER), phEvent=OUT)])
    for job in jobs:
        job.expect_done("a command's effect is missing after urEventWait")


@checks(SUBMIT, prose=BEHIND)
@both_orders
@pytest.mark.parametrize("where", ["same_queue", "out_of_order_queue", "other_queues"])
def test_submissions_run_one_after_another(ur, memory, kernels, hold, in_order, where):
    bench, start = Bench(memory, kernels), np.arange(COUNT, dtype=np.uint32)
    data, recording = memory.buffer(start), Recording(bench, isInOrder=in_order)
    model = steps(recording, data, 3)
    recording.finalize()
    shared = bench.queue(OUT_OF_ORDER if where == "out_of_order_queue" else None)
    queues = [bench.queue() if where == "other_queues" else shared for _ in range(4)]
    gate = Gate(bench, hold)
    gate.held.let_go_after(20 * SETTLE)  # an adapter may block until the earlier submission has run

    recording.submit(queues[0], phEventWaitList=[gate.event])
    recording.submit(queues[1])
    events = [recording.submit(queue, phEvent=OUT) for queue in queues[2:]]
    gate.held.settle(*queues)
    for event in events:
        gate.expect_pending(event, "a submission overtook an earlier one of the same buffer")
    gate.open()

    ur.urEventWait(phEventWaitList=events[-1:])
    data.expect(model(start, len(queues)), "the submissions did not run once each, one after another")
    ur.urEventWait(phEventWaitList=events)
    expect_complete(ur, events[0], "an event is not complete after urEventWait")


@checks("urCommandBufferGetInfoExp", enumerator="DESCRIPTOR")
@checks("urCommandBufferCreateExp", says=["pCommandBufferDesc: [in]", "Create a command-buffer object."])
def test_descriptor_is_the_one_given(ur, device, memory, kernels):
    """An adapter may drop a property that it ignores, but a buffer that can be updated has to say so."""
    bench = Bench(memory, kernels)
    names = ["isInOrder", "enableProfiling", *(["isUpdatable"] if can_update(ur, device) else [])]
    for chosen in [[], *([name] for name in names), names]:
        with variation(" and ".join(chosen) or "no property"):
            found = ur.info(Recording(bench, **dict.fromkeys(chosen, True)).handle, "DESCRIPTOR")
            for name in ("isUpdatable", "isInOrder", "enableProfiling"):
                judge = check if name == "isUpdatable" or name not in chosen else check.should
                judge.equal(
                    bool(found[name]), name in chosen, f"the descriptor has another {name}", THE_ANSWER
                )


@validation
@checks("urCommandBufferFinalizeExp", returns="INVALID_OPERATION")
def test_finalizing_twice_is_refused_and_harmless(queue, memory, kernels):
    bench = Bench(memory, kernels)
    recording, job = Recording(bench), APPENDS["buffer_copy"].prepare(bench)
    recording.copy(job.target, job.source, by_kernel=False)
    recording.finalize()
    with raises("INVALID_OPERATION"):
        recording.finalize()
    recording.run(queue)
    job.expect_done("a submission did not run the command")

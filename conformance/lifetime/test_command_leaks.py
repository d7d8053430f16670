"""A command leaves nothing behind: no memory, and no reference more or less on what it was given."""

import pytest

from conformance.command_buffer.recording import Recording, each_append
from conformance.lifetime.growth import expect_no_growth
from conformance.lifetime.references import Counts, expect_no_forgotten_reference, objects_if_any, operands
from conformance.order.bench import OUT_OF_ORDER, Bench
from conformance.order.commands import each_command
from fixtures import OUT, checks, slow, variation

#: Fewer than the turns of the shortest loop, so one reference for each turn shows.
SLACK = 8
#: An adapter may make events 64 at a time, and then a shorter window can miss a leak of them.
TURNS = 64
#: These are the second halves of other commands' loops.
UNDOING = ("urEnqueueMemUnmap", "urEnqueueUSMFreeExp")


def one_turn(ur, job, queue, options):
    """The command, what undoes it, and the release of their events."""
    calls = [ur.prepare(job.function, hQueue=queue, **{**job.arguments, **options})]
    made = calls[0].outputs
    shared = {key: value for key, value in options.items() if key.startswith("phEvent")}
    if "ppRetMap" in made:
        calls.append(ur.prepare(UNDOING[0], queue, job.arguments["hBuffer"], made["ppRetMap"], **shared))
    if "ppMem" in made:
        calls.append(ur.prepare(UNDOING[1], queue, pMem=made["ppMem"], **shared))
    events = [call.outputs["phEvent"] for call in calls if "phEvent" in call.outputs]
    if len(calls) > 1:  # the queue may be out of order
        calls.insert(1, ur.prepare("urQueueFinish", queue))
    return [*calls, ur.prepare("urQueueFinish", queue), *(ur.prepare("urEventRelease", e) for e in events)]


@slow
@pytest.mark.parametrize("command", each_command(lambda command: command.function not in UNDOING))
def test_command_leaks_nothing(ur, native, context, device, queue, memory, kernels, command):
    expect_no_forgotten_reference(ur, context, queue, memory.queue)
    bench = Bench(memory, kernels)
    job, unordered = command.prepare(bench), bench.queue(f"{OUT_OF_ORDER}|PROFILING_ENABLE")
    earlier = [ur.urEnqueueEventsWait(each, phEvent=OUT) for each in (queue, memory.queue)]
    ur.urEventWait(phEventWaitList=earlier)
    waits = {"phEventWaitList": earlier * 9} if command.waits else {}
    loops = {
        "with no event": (queue, {}),
        "with events": (queue, {"phEvent": OUT, **waits}),
        "out of order, with a wait list": (unordered, waits),
        "out of order, with an event": (unordered, {"phEvent": OUT}),
    }
    if command.blocking:
        loops["blocking"] = (queue, {command.blocking: True, **waits})
        loops["blocking, with an event"] = (queue, {command.blocking: True, "phEvent": OUT})
    watched = [context, queue, unordered, *earlier, *operands(job)]
    counts = Counts(ur, objects_if_any(native, ur, context, device), watched)

    leaking = set()  # proving a leak takes long, so one is enough with an event, and one without
    for label, (target, options) in loops.items():
        with variation(label):
            gives_event = "phEvent" in options
            if gives_event not in leaking and not expect_no_growth(one_turn(ur, job, target, options), TURNS):
                leaking.add(gives_event)

    counts.expect_near_start(SLACK)


@checks("urCommandBufferReleaseExp")
@pytest.mark.parametrize("append", each_append())
def test_released_command_buffer_lets_go_of_what_it_recorded(
    ur, native, context, device, memory, kernels, append
):
    bench = Bench(memory, kernels)
    job = append.prepare(bench)
    counts = Counts(ur, objects_if_any(native, ur, context, device), [context, *operands(job)])

    for _ in range(SLACK + 1):
        recording = Recording(bench)
        recording.append(append.function, **job.arguments)
        recording.finalize()
        ur.urCommandBufferReleaseExp(recording.handle)

    counts.expect_near_start(SLACK)

"""Graphs: a queue records commands instead of running them, and replays them any number of times."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pytest

from conformance.support.commands import COMMANDS
from conformance.support.jobs import Job
from conformance.support.ordering import status
from fixtures import OUT, check, checks, needs, pattern, raises, unclear, validation, variation

BEGIN, BEGIN_INTO = "urQueueBeginGraphCaptureExp", "urQueueBeginCaptureIntoGraphExp"
END, INSTANTIATE, ENQUEUE = "urQueueEndGraphCaptureExp", "urGraphInstantiateGraphExp", "urEnqueueGraphExp"
COUNT = 100
DEFERRED = "EXP-GRAPH, Motivation: captured commands run only when the graph is enqueued"
QUEUE_MODES = {
    "immediate": "SUBMISSION_IMMEDIATE",
    "batched": "SUBMISSION_BATCHED",
    "out_of_order": "OUT_OF_ORDER_EXEC_MODE_ENABLE",
}


@pytest.fixture(autouse=True)
def _needs_the_feature(ur):
    needs("GRAPH_RECORD_AND_REPLAY_SUPPORT_EXP")


@contextmanager
def capturing(ur, queue, into=None):
    """Has `.graph` once the block has ended. A queue must not be left capturing."""
    capture = SimpleNamespace()
    if into:
        ur.call(BEGIN_INTO, queue, into)
    else:
        ur.call(BEGIN, queue)
    try:
        yield capture
    finally:
        capture.graph = ur.call(END, queue)
        if capture.graph == into:
            ur.disown(into)  # it is the same graph, and is destroyed once


class Work:
    """Commands whose result shows their order and how often they ran."""

    def __init__(self, memory, kernels):
        self._ur, self._kernel = memory.ur, kernels("basic.scale_add")
        self._model = pattern(4 * COUNT).view(np.uint32)
        self._data, self.result = (memory.usm("device", self._model) for _ in range(2))

    def enqueue(self, queue, barriers=False, **last):
        for factor, addend in [(3, 1), (5, 2)]:
            self._ur.launch(queue, self._kernel, COUNT, [self._data, np.uint32(factor), np.uint32(addend)])
            if barriers:
                self._ur.urEnqueueEventsWaitWithBarrier(queue)
        return self._ur.urEnqueueUSMMemcpy(queue, False, self.result, self._data, 4 * COUNT, **last)

    def record(self, queue, into=None, barriers=False):
        with capturing(self._ur, queue, into) as capture:
            self.enqueue(queue, barriers)
        return capture.graph

    def after(self, runs):
        expected = self._model
        for _ in range(runs):
            expected = (expected * 3 + 1) * 5 + 2
        return expected

    def expect(self, runs, symptom):
        self.result.expect(self.after(runs), symptom)


@checks(END, says="phGraph: [out]")
@checks(INSTANTIATE, ENQUEUE, "urGraphExecutableGraphDestroyExp", "urGraphDestroyExp")
@checks(ENQUEUE, prose=DEFERRED)
@pytest.mark.parametrize(
    "explicit",
    [
        pytest.param(False, id="new", marks=checks(BEGIN)),
        pytest.param(True, id="existing", marks=checks(BEGIN_INTO, "urGraphCreateExp")),
    ],
)
def test_commands_run_once_for_each_replay(ur, context, device, queue, memory, kernels, explicit):
    work, other = Work(memory, kernels), ur.urQueueCreate(context, device)
    given = ur.urGraphCreateExp(context) if explicit else None
    graph = work.record(queue, given)
    check(not explicit or graph == given, "the capture ended with another graph than it began with")
    first, second = ur.call(INSTANTIATE, graph), ur.call(INSTANTIATE, graph)
    ur.urQueueFinish(queue)
    work.expect(0, "commands ran while they were captured")

    ur.call(ENQUEUE, queue, first)
    ur.call(ENQUEUE, queue, first)
    ur.urQueueFinish(queue)
    work.expect(2, "two replays have the wrong result")

    ur.urGraphExecutableGraphDestroyExp(first)
    ur.call(ENQUEUE, other, second)
    ur.urQueueFinish(other)
    work.expect(3, "a second instance has the wrong result on another queue")


@checks(BEGIN, END, ENQUEUE)
@checks(ENQUEUE, prose=DEFERRED)
@pytest.mark.parametrize("mode", QUEUE_MODES)
def test_graph_holds_just_the_commands_between_begin_and_end(ur, objects, memory, kernels, mode):
    """Some queues take turns among several lists, so the capture begins after each number of commands."""
    queue = objects.new_queue(QUEUE_MODES[mode])
    for ahead in range(4):
        with variation(f"{ahead} more commands ahead"):
            before, inside, after = (Work(memory, kernels) for _ in range(3))
            before.enqueue(queue, barriers=True)
            for _ in range(ahead):
                ur.urEnqueueUSMFill(queue, memory.usm("device", 4), 1, b"x", 4)

            executable = ur.call(INSTANTIATE, inside.record(queue, barriers=True))
            after.enqueue(queue, barriers=True)
            ur.urQueueFinish(queue)
            inside.expect(0, "commands ran while they were captured")
            ur.call(ENQUEUE, queue, executable)
            ur.urQueueFinish(queue)

            inside.expect(1, "a replay has the wrong result")
            before.expect(1, "the commands before the capture did not run once")
            after.expect(1, "the commands after the capture did not run once")


@checks(ENQUEUE, prose="PROG, Queue and Enqueue: an in-order queue runs its commands one after another")
@pytest.mark.parametrize("mode", ["immediate", "batched"])
def test_replay_keeps_its_place_in_the_queue(ur, queue, objects, memory, kernels, mode):
    work, other = Work(memory, kernels), objects.new_queue(QUEUE_MODES[mode])
    executable = ur.call(INSTANTIATE, work.record(queue))
    seen = memory.usm("device", 4 * COUNT)

    work.enqueue(other)
    ur.urEnqueueUSMMemcpy(other, False, seen, work.result, 4 * COUNT)
    ur.call(ENQUEUE, other, executable)
    ur.urQueueFinish(other)

    seen.expect(work.after(1), "a replay overtook the commands ahead of it")
    work.expect(2, "a replay has the wrong result")


def can_be_captured(command):
    """A mapping has its effect on the host, and the spec says nothing of one graph within another."""
    return command.target and not (command.undo or command.undoes) and command.function != ENQUEUE


@checks(BEGIN, END)
@checks(ENQUEUE, prose=DEFERRED)
@pytest.mark.parametrize("command", [name for name, row in COMMANDS.items() if can_be_captured(row)])
def test_captured_command_runs_in_each_replay(ur, queue, objects, command):
    job = Job(objects, command)
    with capturing(ur, queue) as capture:
        job.enqueue(queue)
    executable = ur.call(INSTANTIATE, capture.graph)
    ur.urQueueFinish(queue)
    job.target.expect(job.target.data, "the command ran while it was captured")

    for replay in ("first", "second"):
        ur.call(ENQUEUE, queue, executable)
        ur.urQueueFinish(queue)
        job.expect_done(f"the {replay} replay left the wrong bytes")
        job.reset()


@checks(BEGIN, END, ENQUEUE, "urQueueIsGraphCaptureEnabledExp")
@checks(enumerator="UR_RESULT_ERROR_GRAPH_UNJOINED_FORKS")
@unclear("Only the name of an error code says that a capture can fork to another queue.", "*")
@pytest.mark.parametrize("mode", QUEUE_MODES)
def test_capture_forks_to_another_queue_and_joins(ur, objects, memory, kernels, mode):
    queue, other, work = objects.new_queue(QUEUE_MODES[mode]), objects.new_queue(), Work(memory, kernels)

    with capturing(ur, queue) as capture:
        ur.urEnqueueEventsWaitWithBarrier(other, phEventWaitList=[work.enqueue(queue, True, phEvent=OUT)])
        check(ur.urQueueIsGraphCaptureEnabledExp(other), "the queue of a fork is not capturing")
        ur.urEnqueueEventsWaitWithBarrier(queue, phEventWaitList=[work.enqueue(other, phEvent=OUT)])

    check(not ur.urQueueIsGraphCaptureEnabledExp(other), "the queue of a fork is capturing after the end")
    ur.urQueueFinish(other)
    work.expect(0, "commands ran while they were captured")
    ur.call(ENQUEUE, queue, ur.call(INSTANTIATE, capture.graph))
    ur.urQueueFinish(queue)
    work.expect(2, "a replay has the wrong result")


@checks(ENQUEUE, says="phEvent: [out]")
@checks("urGraphIsEmptyExp", says="contains any nodes")
def test_capture_of_nothing_replays_as_nothing(ur, queue):
    with capturing(ur, queue) as capture:
        pass
    check(ur.urGraphIsEmptyExp(capture.graph), "a graph that captured nothing is not empty")

    event = ur.call(ENQUEUE, queue, ur.call(INSTANTIATE, capture.graph), phEvent=OUT)

    ur.urQueueFinish(queue)
    check.equal(status(ur, event), "COMPLETE", "the replay's event is not complete")


@checks(ENQUEUE, says=["phEventWaitList: [in]", "phEvent: [out]"])
def test_replay_waits_for_each_event_of_its_list(ur, queue, memory, kernels, hold):
    work = Work(memory, kernels)
    executable = ur.call(INSTANTIATE, work.record(queue))
    done = ur.urEnqueueEventsWait(queue, phEvent=OUT)

    held = hold()
    event = ur.call(ENQUEUE, queue, executable, phEventWaitList=[done, held, done], phEvent=OUT)
    held.settle(queue)
    held.check(status(ur, event) != "COMPLETE", "the command completed before its dependency")
    held.let_go()
    ur.urEventWait(phEventWaitList=[event])

    work.expect(1, "the graph had not run when its event completed")
    check.equal(ur.info(event, "COMMAND_TYPE"), "ENQUEUE_GRAPH_EXP", "the event has the wrong type")


@checks("urQueueIsGraphCaptureEnabledExp", says="pResult: [out]")
@checks("urQueueGetGraphExp", says="phGraph: [out]")
def test_only_the_capturing_queue_says_so(ur, context, device, queue):
    other, graph = ur.urQueueCreate(context, device), ur.urGraphCreateExp(context)
    check(not ur.urQueueIsGraphCaptureEnabledExp(queue), "a new queue is capturing")
    with capturing(ur, queue, graph):
        check(ur.urQueueIsGraphCaptureEnabledExp(queue), "the queue is not capturing after it began to")
        check(not ur.urQueueIsGraphCaptureEnabledExp(other), "another queue is capturing too")
        check.equal(ur.urQueueGetGraphExp(queue), graph, "the queue captures into another graph")
    check(not ur.urQueueIsGraphCaptureEnabledExp(queue), "the queue is capturing after the end")


@checks("urQueueIsGraphCaptureEnabledExp", says="whether graph capture is currently enabled")
@pytest.mark.parametrize("mode", QUEUE_MODES)
def test_queue_says_when_it_captures(ur, objects, mode):
    queue, answers = objects.new_queue(QUEUE_MODES[mode]), []
    for _ in range(2):
        with capturing(ur, queue):
            answers.append(bool(ur.urQueueIsGraphCaptureEnabledExp(queue)))
        answers.append(bool(ur.urQueueIsGraphCaptureEnabledExp(queue)))
    check.equal(answers, [True, False] * 2, "the queue does not say when it captures")


@checks("urQueueGetGraphExp", says="currently being captured")
@pytest.mark.parametrize("mode", QUEUE_MODES)
def test_graph_being_captured_is_the_one_that_the_end_gives(ur, objects, mode):
    queue = objects.new_queue(QUEUE_MODES[mode])
    with capturing(ur, queue) as capture:
        seen = [ur.urQueueGetGraphExp(queue) for _ in range(2)]
    check.equal(seen, [capture.graph] * 2, "the queue captured into another graph")


@validation
@checks("urQueueGetGraphExp", returns="INVALID_OPERATION", says="not in graph capture mode")
def test_idle_queue_has_no_graph(ur, queue):
    graph = ur.poisoned("ur_exp_graph_handle_t")
    with raises("INVALID_OPERATION"):
        ur.urQueueGetGraphExp(queue, graph)
    check(not graph.value, "phGraph is not null")


@checks("urGraphIsEmptyExp", says="pResult: [out]")
def test_graph_is_empty_until_it_captures_a_command(ur, context, queue, memory, kernels):
    graph = ur.urGraphCreateExp(context)
    check(ur.urGraphIsEmptyExp(graph), "a new graph is not empty")
    Work(memory, kernels).record(queue, graph)
    check(not ur.urGraphIsEmptyExp(graph), "a graph with commands is empty")


@checks("urGraphGetIdExp", says=["process-unique identifier", "pGraphId: [out]"])
def test_ids_grow_and_are_not_reused(ur, context, device):
    kept = ur.urGraphCreateExp(context)
    ids = [ur.urGraphGetIdExp(kept)]
    for home in [context, ur.urContextCreate(phDevices=[device])] * 2:
        graph = ur.urGraphCreateExp(home)
        ids.append(ur.urGraphGetIdExp(graph))
        ur.urGraphDestroyExp(graph)
    check(ids == sorted(set(ids)), "a later graph does not have a larger id", ids)
    check.equal(ur.urGraphGetIdExp(kept), ids[0], "a graph's id changed")


@checks("urGraphSetDestructionCallbackExp", says=["pfnCallback: [in]", "pUserData: [in]"])
@checks("urGraphDestroyExp")
def test_callback_runs_once_when_its_graph_is_destroyed(ur, context):
    graphs, seen = [ur.urGraphCreateExp(context) for _ in range(2)], []

    def note(data):
        seen.append(int(ur.ffi.cast("uintptr_t", data)))

    for number, graph in enumerate(graphs):
        ur.urGraphSetDestructionCallbackExp(graph, note, number)
    for number, graph in enumerate(graphs):
        check.equal(seen, list(range(number)), "a callback ran before its graph was destroyed")
        ur.urGraphDestroyExp(graph)
    check.equal(seen, [0, 1], "the callbacks did not each run once with their data")


@checks("urGraphSetDestructionCallbackExp", says="invoked when the graph is destroyed")
def test_every_callback_of_a_graph_runs(ur, queue, memory, kernels):
    graph, seen = Work(memory, kernels).record(queue), []
    for number in range(3):
        ur.urGraphSetDestructionCallbackExp(graph, lambda _data, number=number: seen.append(number))
    ur.urGraphExecutableGraphDestroyExp(ur.call(INSTANTIATE, graph))
    check(not seen, "a callback ran before its graph was destroyed")

    ur.urGraphDestroyExp(graph)

    check.equal(sorted(seen), [0, 1, 2], "the callbacks did not each run once")


@pytest.fixture
def folder():
    with TemporaryDirectory() as name:
        yield Path(name)


@checks("urGraphDumpContentsExp", says="filePath: [in]")
def test_dump_writes_the_file(ur, context, queue, memory, kernels, folder):
    full, empty = folder / "full.dot", folder / "empty.dot"
    ur.urGraphDumpContentsExp(Work(memory, kernels).record(queue), str(full))
    ur.urGraphDumpContentsExp(ur.urGraphCreateExp(context), str(empty))
    if check(full.exists() and empty.exists() and full.stat().st_size, "the file is missing or empty"):
        check(full.stat().st_size > empty.stat().st_size, "the dump does not show the graph's commands")


@checks("urGraphDumpContentsExp", says="to the provided file path")
def test_dump_that_cannot_be_written_fails(ur, context, folder):
    path = folder / "no such folder" / "graph.dot"
    code = ur.result("urGraphDumpContentsExp", ur.urGraphCreateExp(context), str(path))
    check(code != "SUCCESS" or path.exists(), "the dump succeeded and wrote no file")


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(name, marks=checks(name, says=["A pointer to the native handle", "no underlying"]))
        for name in ("urGraphGetNativeHandleExp", "urGraphExecutableGraphGetNativeHandleExp")
    ],
)
def test_each_graph_has_a_native_handle_of_its_own(ur, queue, memory, kernels, function):
    graphs = [Work(memory, kernels).record(queue) for _ in range(2)]
    if "Executable" in function:
        graphs = [ur.call(INSTANTIATE, graph) for graph in graphs]
    first, second = (ur.call(function, graph) for graph in graphs)
    check(first and second and first != second, "the native handles are null or the same")
    check.equal(ur.call(function, graphs[0]), first, "a graph's native handle changed")

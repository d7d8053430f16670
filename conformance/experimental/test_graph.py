"""Graphs: a queue records commands instead of running them, and replays them any number of times."""

from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from conformance.support.ordering import status
from fixtures import OUT, check, checks, needs, pattern, raises, validation

BEGIN, BEGIN_INTO = "urQueueBeginGraphCaptureExp", "urQueueBeginCaptureIntoGraphExp"
END, INSTANTIATE, ENQUEUE = "urQueueEndGraphCaptureExp", "urGraphInstantiateGraphExp", "urEnqueueGraphExp"
COUNT = 100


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
        self._data, self._copy = (memory.usm("device", self._model) for _ in range(2))

    def record(self, queue, into=None):
        with capturing(self._ur, queue, into) as capture:
            for factor, addend in [(3, 1), (5, 2)]:
                self._ur.launch(
                    queue, self._kernel, COUNT, [self._data, np.uint32(factor), np.uint32(addend)]
                )
            self._ur.urEnqueueUSMMemcpy(queue, False, self._copy, self._data, 4 * COUNT)
        return capture.graph

    def expect(self, runs, symptom):
        expected = self._model
        for _ in range(runs):
            expected = (expected * 3 + 1) * 5 + 2
        self._copy.expect(expected, symptom)


@checks(END, says="phGraph: [out]")
@checks(INSTANTIATE, ENQUEUE, "urGraphExecutableGraphDestroyExp", "urGraphDestroyExp")
@checks(ENQUEUE, prose="EXP-GRAPH, Motivation: captured commands run only when the graph is enqueued")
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
def test_ids_grow_and_are_not_reused(ur, context):
    kept = ur.urGraphCreateExp(context)
    ids = [ur.urGraphGetIdExp(kept)]
    for _ in range(4):
        graph = ur.urGraphCreateExp(context)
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


@checks("urGraphDumpContentsExp", says="filePath: [in]")
def test_dump_writes_the_file(ur, queue, memory, kernels, tmp_path):
    dump = tmp_path / "graph.dot"
    ur.urGraphDumpContentsExp(Work(memory, kernels).record(queue), str(dump))
    check(dump.exists() and dump.stat().st_size, "the file is missing or empty")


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

"""Kernel commands: their range, and the arguments that they had when they were appended."""

import numpy as np
import pytest

from conformance.command_buffer.launches import Launch, new_arguments
from conformance.support.command_buffers import APPEND_LAUNCH, CommandBuffer, needs_update
from conformance.support.operands import blank, content
from conformance.support.shapes import SIZE
from conformance.support.unclear import unchecked_argument
from fixtures import (
    LAUNCH,
    OUT,
    check,
    checks,
    launch_arguments,
    needs,
    pattern,
    raises,
    skip,
    supports,
    validation,
    variation,
)

BARE = "urCommandBufferAppendKernelLaunchExp"
RANGE = ["workDim: [in]", "pGlobalWorkOffset: [in]", "pGlobalWorkSize: [in]", "pLocalWorkSize: [in]"]
#: Global size, local size and offset.
RANGES = [
    ((1,), (1,), (0,)),
    ((251,), None, (0,)),
    ((24,), (6,), (1000,)),
    ((6, 10), (3, 2), (7, 11)),
    ((7, 5), None, (0, 3)),
    ((4, 6, 10), (2, 3, 5), (3, 5, 70000)),
    ((3, 5, 7), None, (0, 0, 0)),
    # Local sizes that would also fit each other's dimension, and a last dimension of one item.
    ((8, 8), (2, 4), (0, 0)),
    ((4, 4, 4), (4, 1, 2), (0, 0, 9)),
    ((5, 2, 1), (1, 2, 1), (1, 0, 4)),
]


@checks(APPEND_LAUNCH, says=[*RANGE, "pArgs: [in]"])
@pytest.mark.parametrize("descriptor", ["plain", "isInOrder", "isUpdatable", "enableProfiling"])
def test_each_command_keeps_its_range_and_arguments(ur, device, queue, memory, objects, descriptor):
    """All use one kernel, which is then launched directly with yet other arguments."""
    if descriptor == "isUpdatable":
        needs_update(ur, device, "KERNEL_ARGUMENTS")
    recording = CommandBuffer(objects, **({} if descriptor == "plain" else {descriptor: True}))
    launches = [Launch(new_arguments(memory, seed), *range_) for seed, range_ in enumerate(RANGES)]
    direct = Launch(new_arguments(memory, len(RANGES)))
    for launch in launches:
        launch.append_to(recording)
    ur.call(LAUNCH, hQueue=queue, **direct.parameters(objects))
    recording.finalize()

    recording.run(queue)
    for launch in [*launches, direct]:
        with variation(f"size {launch.size}, local {launch.local}, offset {launch.offset}"):
            launch.expect_report("the kernel saw another range or other arguments")


@checks(APPEND_LAUNCH, says="pGlobalWorkOffset: [in]")
def test_offset_may_be_null(queue, memory, objects):
    recording = CommandBuffer(objects)
    launch = Launch(new_arguments(memory, 0), (4, 6), (2, 3), None)
    launch.append_to(recording)
    recording.finalize()
    recording.run(queue)
    launch.expect_report("the kernel saw another range or other arguments")


@checks(APPEND_LAUNCH, says="pArgs: [in]")
def test_a_value_is_copied_when_it_is_appended(queue, memory, objects):
    recording = CommandBuffer(objects)
    out, value = memory.buffer(16), memory.host(np.uint32(7))
    recording.launch("basic.fill", 4, [out, {"type": "VALUE", "size": 4, "value": {"value": value}}])
    value.write(np.uint32(8))
    recording.finalize()
    recording.run(queue)
    out.expect(np.full(4, 7, np.uint32), "the kernel saw what the value became later")


@checks(BARE, says=[*RANGE, "pSyncPointWaitList: [in]", "pSyncPoint: [out]"])
@pytest.mark.parametrize("in_order", [False, True], ids=["sync_points", "in_order"])
def test_append_without_arguments(memory, objects, in_order):
    start = pattern(4 * 512).view(np.uint32)
    source = memory.buffer(start)
    # The range, then the length of the list and the place in it of the producer's sync point.
    for size, local, offset, length, place in [
        ((6,), (3,), (1,), 1, 0),
        ((4, 6), (4, 2), (3, 1), 2, 0),
        ((2, 6, 4), (1, 3, 2), (5, 2, 3), 3, 2),
        ((8, 8, 8), (2, 1, 4), (0, 0, 0), 3, 1),
    ]:
        with variation(f"size {size}, sync point {place} of {length}"):
            recording, out = CommandBuffer(objects, isInOrder=in_order), memory.buffer(start.nbytes)
            waits = [recording.launch("basic.nothing", 1, [np.uint32(0)]) for _ in range(length - 1)]
            waits.insert(place, recording.launch("append_bare.load", 512, [source], [recording.delay()]))
            range_ = launch_arguments(size, (), local, offset)
            del range_["pArgs"]
            marked = recording.append(BARE, waits, hKernel=objects.kernel("append_bare.mark"), **range_)
            recording.launch("append_bare.save", 512, [out], [marked])
            recording.finalize()
            recording.run()

            check(in_order or marked not in waits, "two commands share a sync point")
            expected = np.array(start).reshape(8, 8, 8)
            spans = [slice(first, first + count) for first, count in zip(offset, size, strict=True)]
            cells = expected[tuple([*spans, slice(1), slice(1)][2::-1])]
            cells[...] = 3 * cells + np.uint32(np.dot([*local, 1, 1][:3], [1, 16, 256]))
            out.expect(expected, "the kernel ran over another range, or out of turn")


def append_bare(recording, function, **more):
    range_ = launch_arguments(1, offset=0)
    del range_["pArgs"]
    return recording.append(function, hKernel=recording.objects.kernel("append_bare.mark"), **range_, **more)


def both_appends(**claim):
    functions = {"with_args": APPEND_LAUNCH, "bare": BARE}
    return [
        pytest.param(function, id=name, marks=checks(function, **claim))
        for name, function in functions.items()
    ]


@validation
@pytest.mark.parametrize("function", both_appends(returns="INVALID_OPERATION"))
def test_only_an_updatable_buffer_gives_command_handles(objects, function):
    recording = CommandBuffer(objects)
    append_bare(recording, function)
    with raises("INVALID_OPERATION"):
        append_bare(recording, function, phCommand=OUT)


@validation
@pytest.mark.parametrize("function", both_appends(returns="INVALID_VALUE"))
@unchecked_argument("* returned SUCCESS, expected INVALID_VALUE")
def test_a_kernel_is_not_its_own_alternative(ur, device, objects, function):
    needs_update(ur, device, "KERNEL_HANDLE")
    recording, other = CommandBuffer(objects, isUpdatable=True), objects.kernel("append_bare.save")
    append_bare(recording, function, phKernelAlternatives=[other])
    with raises("INVALID_VALUE"):
        append_bare(recording, function, phKernelAlternatives=[other, objects.kernel("append_bare.mark")])


@validation
@checks(BARE, returns="UNSUPPORTED_FEATURE")
def test_append_without_arguments_refuses_events_where_they_are_not_supported(objects):
    if supports("COMMAND_BUFFER_EVENT_SUPPORT_EXP"):
        skip("needs a device whose command buffers take no events")
    with variation("phEvent"), raises("UNSUPPORTED_FEATURE"):
        append_bare(CommandBuffer(objects), BARE, phEvent=OUT)


@validation
@checks(APPEND_LAUNCH, returns="INVALID_KERNEL_ARGUMENT_INDEX")
def test_arguments_must_be_those_of_the_kernel(ur, objects):
    """No argument is left out, which an adapter that does not check might read all the same."""
    if APPEND_LAUNCH not in ur.spec.functions:
        skip("this release sets arguments with other calls")
    value = {"type": "VALUE", "size": 4, "value": {"value": np.uint32(1)}}
    CommandBuffer(objects).launch("basic.nothing", 1, [value])
    for label, indices in {"one too many": [0, 1], "a gap": [0, 2]}.items():
        with variation(label), raises("INVALID_KERNEL_ARGUMENT_INDEX"):
            CommandBuffer(objects).launch(
                "basic.nothing", 1, [{**value, "index": index} for index in indices]
            )


@checks(APPEND_LAUNCH, says=["pGlobalWorkSize: [in]", "pSyncPointWaitList: [in]"])
@pytest.mark.parametrize("output", ["sync_point", "event"])
def test_range_of_no_items_is_refused_or_keeps_its_place(ur, memory, objects, output):
    """The header rules out a global size of 0 for a queue's launch, and is silent about an appended one."""
    if output == "event":
        needs("COMMAND_BUFFER_EVENT_SUPPORT_EXP")
    recording, empty = CommandBuffer(objects), Launch(new_arguments(memory, 0), size=(0,))
    source = objects.operand("device", content(SIZE))
    data, copy = (objects.operand("device", blank(SIZE)) for _ in range(2))
    after, signal = recording.slow_copy(data, source, [recording.delay()]), None

    with raises("SUCCESS", "INVALID_WORK_DIMENSION", "INVALID_WORK_GROUP_SIZE", "INVALID_VALUE"):
        if output == "event":
            after, signal = empty.append_to(recording, after=[after], phEvent=OUT)
        else:
            after = empty.append_to(recording, after=[after])

    recording.copy(copy, data, [after])
    recording.finalize()
    recording.run()
    if signal:
        ur.urEventWait(phEventWaitList=[signal])
    empty.expect_silence("a kernel with no work-items ran")
    copy.expect(content(SIZE), "the command after an empty launch did not wait for the one before it")

"""urCommandBufferUpdateKernelLaunchExp changes what it is told to, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

from conformance.command_buffer.launches import (
    ARGUMENTS,
    KERNELS,
    UPDATE,
    Launch,
    describe_arguments,
    new_arguments,
)
from conformance.support.command_buffers import APPEND_LAUNCH, CommandBuffer, can_update, needs_update
from conformance.support.jobs import Job
from conformance.support.local_memory import FourLocals
from conformance.support.objects import OUT_OF_ORDER
from conformance.support.ordering import BlockedProducer
from conformance.support.unclear import null_buffer, unchecked_argument
from fixtures import (
    OUT,
    check,
    checks,
    launch_arguments,
    needs,
    pattern,
    raises,
    skip,
    validation,
    variation,
)
from fixtures.held import SETTLE

WRONG = "after the update, the kernel saw another range or other arguments"
SIZES = ["GLOBAL_WORK_SIZE", "LOCAL_WORK_SIZE"]
MEMBERS = {"size": "pNewGlobalWorkSize", "local": "pNewLocalWorkSize", "offset": "pNewGlobalWorkOffset"}


class Updatable:
    """A kernel command, and the launch that it is after the changes described so far."""

    def __init__(self, recording, seed, **more):
        self.objects = recording.objects
        self.launch = Launch(new_arguments(self.objects.memory, seed), (12, 4), (4, 2), (5, 9))
        outputs = self.launch.append_to(recording, phCommand=OUT, **more)
        self.command = outputs[-1] if isinstance(outputs, tuple) else outputs

    def change(self, arguments=None, **changes):
        if "size" in changes:
            changes.setdefault("local", None)
        self.launch = replace(
            self.launch, arguments={**self.launch.arguments, **(arguments or {})}, **changes
        )
        described = {"hCommand": self.command, "newWorkDim": len(self.launch.size)}
        for name, member in MEMBERS.items():
            if changes.get(name):  # padded, so that an adapter that keeps the old dimensions reads no garbage
                described[member] = [*changes[name], 1, 1]
        if "kernel" in changes:
            described["hNewKernel"] = self.objects.kernel(KERNELS[changes["kernel"]])
        by_index = {ARGUMENTS.index(name): value for name, value in (arguments or {}).items()}
        return described | describe_arguments(by_index)


def update(recording, *descriptions):
    recording.ur.call(UPDATE, hCommandBuffer=recording.handle, pUpdateKernelLaunch=list(descriptions))


def capability(name):
    return checks(UPDATE, enumerator=f"UR_DEVICE_COMMAND_BUFFER_UPDATE_CAPABILITY_FLAG_{name}")


@pytest.fixture
def recording(objects):
    needs("COMMAND_BUFFER_UPDATE_CAPABILITIES_EXP")
    return CommandBuffer(objects, isUpdatable=True)


@capability("KERNEL_ARGUMENTS")
@pytest.mark.parametrize("in_order", [False, True], ids=["sync_points", "in_order"])
def test_arguments_change_one_by_one_and_together(ur, device, queue, memory, objects, in_order):
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    recording = CommandBuffer(objects, isUpdatable=True, isInOrder=in_order)
    changed, bystander = Updatable(recording, 0), Updatable(recording, 1)
    recording.finalize()
    first = changed.launch
    steps = {name: {name: value} for name, value in new_arguments(memory, 2).items()}

    for label, arguments in {**steps, "all": new_arguments(memory, 3), "none": {}}.items():
        with variation(label):
            update(recording, changed.change(arguments))
            recording.run(queue)
            changed.launch.expect_report(WRONG)
            first.expect_silence("the kernel still writes to its old argument")
    bystander.launch.expect_report("an update changed another command of the same kernel")


@capability("KERNEL_ARGUMENTS")
def test_several_buffers_change_in_one_call(ur, device, queue, memory, recording):
    """All are of one size, so an adapter that mixes them up stays within bounds."""
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    old = [memory.buffer(64) for _ in range(2)]
    handles = [recording.launch("basic.copy", 16, old, phCommand=OUT)[1] for _ in range(2)]
    recording.finalize()
    pairs = [(memory.buffer(64), memory.buffer(pattern(64, seed))) for seed in range(2)]
    changes = [
        {
            "hCommand": handle,
            "newWorkDim": 1,
            "pNewMemObjArgList": [
                {"argIndex": index, "hNewMemObjArg": new} for index, new in enumerate(pair)
            ],
        }
        for handle, pair in zip(handles, pairs, strict=True)
    ]
    update(recording, *changes)
    recording.run(queue)
    for seed, (target, _) in enumerate(pairs):
        target.expect(pattern(64, seed), "after the update, the kernel used other buffers")


@capability("KERNEL_ARGUMENTS")
def test_local_arguments_grow_and_shrink(ur, device, queue, memory, recording):
    """Only what differs is given, so the arrays that stay must make room for one that grows."""
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    arrays = FourLocals(memory, (5, 3, 7, 9), to_usm=True)
    range_ = launch_arguments(arrays.SIZE, arrays.arguments, arrays.GROUP, 0)
    kernel = recording.objects.kernel("locals.four_locals")
    _, command = recording.append(APPEND_LAUNCH, hKernel=kernel, **range_, phCommand=OUT)
    recording.finalize()
    steps = {
        "the first grows": (1025, 3, 7, 9),
        "one in the middle grows": (1025, 513, 7, 9),
        "the last grows": (1025, 513, 7, 2049),
        "all shrink": (1, 1, 1, 1),
        "none changes": (1, 1, 1, 1),
    }
    for label, counts in steps.items():
        with variation(label):
            old, arrays = arrays.arguments, FourLocals(memory, counts, to_usm=True)
            changed = {index: new for index, new in enumerate(arrays.arguments) if new != old[index]}
            update(recording, {"hCommand": command, "newWorkDim": 1, **describe_arguments(changed)})
            recording.run(queue)
            arrays.expect()


@capability("KERNEL_ARGUMENTS")
@pytest.mark.parametrize("kind", ["pointer", "buffer"])
@null_buffer("* returned INVALID_ARGUMENT, expected SUCCESS (null)", cases="buffer")
def test_argument_becomes_null_and_comes_back(ur, device, queue, memory, recording, kind):
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    out, real = memory.buffer(24), memory.usm("device", 8) if kind == "pointer" else memory.buffer(8)
    _, command = recording.launch("arguments.addresses", 1, [out, real, np.uint64(77), real], phCommand=OUT)
    recording.finalize()
    null = {
        "pointer": {"pNewPointerArgList": [{"argIndex": 1, "pNewPointerArg": np.uint64(0)}]},
        "buffer": {"pNewMemObjArgList": [{"argIndex": 1, "hNewMemObjArg": None}]},
    }[kind]

    for label, change in {"null": null, "back": describe_arguments({1: real})}.items():
        with variation(label):
            update(recording, {"hCommand": command, "newWorkDim": 1, **change})
            recording.run(queue)
            first, between, last = out.read(np.uint64).tolist()
            check(first == (0 if change is null else last), "the argument is not the one that was given")
            check(between == 77 and last != 0, "an argument beside the updated one changed")


#: The capabilities that some updates need, and those updates, which follow one another.
RANGES = {
    "offset": (["GLOBAL_WORK_OFFSET"], [{"offset": (70000, 1)}, {"offset": (0, 0)}, {"offset": (0, 2)}]),
    "local_size": (["LOCAL_WORK_SIZE"], [{"local": (3, 4)}, {"local": (12, 1)}]),
    "both_sizes": (SIZES, [{"size": (20, 9), "local": (5, 3)}, {"size": (2, 3), "local": (2, 1)}]),
    "global_size": (SIZES, [{"size": (24, 8)}, {"size": (7, 5)}]),
    "local_size_after_none": (SIZES, [{"size": (24, 8)}, {"local": (3, 2)}, {"size": (6, 6)}]),
    "dimensions": (
        [*SIZES, "GLOBAL_WORK_OFFSET"],
        [
            {"size": (4, 6, 10), "local": (2, 3, 5), "offset": (1, 2, 3)},
            {"size": (30,), "local": (5,), "offset": (8,)},
        ],
    ),
}


@pytest.mark.parametrize(
    ("capabilities", "steps"),
    [pytest.param(*row, id=name, marks=capability(row[0][0])) for name, row in RANGES.items()],
)
def test_range_changes(ur, device, queue, recording, capabilities, steps):
    needs_update(ur, device, *capabilities)
    bystander, changed = Updatable(recording, 0), Updatable(recording, 1)
    recording.finalize()
    for step in [*steps, {}]:
        with variation(str(step or "nothing")):
            update(recording, changed.change(**step))
            recording.run(queue)
            changed.launch.expect_report(WRONG)
    bystander.launch.expect_report("an update changed another command of the same kernel")


@capability("KERNEL_HANDLE")
@checks("urCommandBufferAppendKernelLaunchWithArgsExp", says="phKernelAlternatives: [in]")
def test_kernel_changes_to_each_alternative_and_back(ur, device, queue, memory, recording):
    needs_update(ur, device, "KERNEL_HANDLE", "KERNEL_ARGUMENTS")
    changed = Updatable(recording, 0, phKernelAlternatives=[recording.objects.kernel(k) for k in KERNELS[1:]])
    recording.finalize()
    for kernel in (2, 1, 0):
        with variation(KERNELS[kernel]):
            update(recording, changed.change(new_arguments(memory, kernel + 1), kernel=kernel))
            recording.run(queue)
            changed.launch.expect_report(WRONG)


@capability("KERNEL_HANDLE")
def test_new_kernel_may_have_other_parameters_and_dimensions(ur, device, queue, memory, recording):
    needs_update(ur, device, "KERNEL_HANDLE", "KERNEL_ARGUMENTS", "GLOBAL_WORK_OFFSET", *SIZES)
    iota, out = recording.objects.kernel("basic.iota"), memory.buffer(4 * 10)
    changed = Updatable(recording, 0, phKernelAlternatives=[iota])
    recording.finalize()
    padded = {"size": [10, 1, 1], "local": [5, 1, 1], "offset": [0, 0, 0]}  # as `Updatable.change` does
    range_ = {"newWorkDim": 1, **{MEMBERS[name]: numbers for name, numbers in padded.items()}}
    arguments = describe_arguments({0: out, 1: np.uint32(30)})

    update(recording, {"hCommand": changed.command, "hNewKernel": iota, **range_, **arguments})

    recording.run(queue)
    out.expect(np.arange(30, 40, dtype=np.uint32), WRONG)
    changed.launch.expect_silence("the old kernel still runs")
    with variation("and back"):
        whole = {"size": (6, 4, 2), "local": (3, 2, 1), "offset": (1, 2, 3), "kernel": 0}
        update(recording, changed.change(new_arguments(memory, 1), **whole))
        recording.run(queue)
        changed.launch.expect_report(WRONG)


@capability("KERNEL_HANDLE")
def test_own_kernel_may_be_named_with_no_alternatives(ur, device, queue, memory, recording):
    needs_update(ur, device, "KERNEL_HANDLE", "KERNEL_ARGUMENTS")
    changed = Updatable(recording, 0)
    recording.finalize()

    update(recording, changed.change(new_arguments(memory, 1), kernel=0))

    recording.run(queue)
    changed.launch.expect_report(WRONG)


@checks(UPDATE, says="is synchronous and may block")
@pytest.mark.parametrize("where", ["out_of_order_queue", "other_queues"])
def test_submissions_between_updates_run_one_after_another(ur, device, memory, objects, recording, where):
    """Nothing waits between them, and the steps give another result in any other order."""
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    model = np.arange(8, dtype=np.uint32)
    data, arguments = memory.buffer(model), [np.uint32(3), np.uint32(0)]
    _, command = recording.launch(
        "basic.scale_add", 8, [data, *arguments], [recording.delay()], phCommand=OUT
    )
    recording.finalize()
    shared = objects.new_queue(OUT_OF_ORDER)
    queues = [objects.new_queue() if where == "other_queues" else shared for _ in range(3)]

    for addend, queue in enumerate(queues, start=1):
        update(
            recording, {"hCommand": command, "newWorkDim": 1, **describe_arguments({2: np.uint32(addend)})}
        )
        recording.submit(queue)
        ur.urQueueFlush(queue)
        model = model * np.uint32(3) + np.uint32(addend)

    for queue in queues:
        ur.urQueueFinish(queue)
    data.expect(model, "the submissions did not each run with the arguments of their time, in order")


@checks(UPDATE, says="pUpdateKernelLaunch: [in]")
def test_every_update_of_a_list_applies_and_lasts(ur, device, queue, memory, recording):
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    commands = [Updatable(recording, seed) for seed in range(4)]
    recording.finalize()
    recording.run(queue)
    changes = []
    for index in (2, 0, 3):
        arguments = new_arguments(memory, 4 + index)
        del arguments["buffer"]  # several buffers in one call have a test of their own
        changes.append(commands[index].change(arguments))
    update(recording, *changes)
    update(recording, commands[0].change({"narrow": np.uint32(5)}))  # with no submission between the two

    for submission in ("first submission", "second submission"):
        recording.run(queue)
        for index, command in enumerate(commands):
            with variation(f"{submission}, command {index}"):
                command.launch.expect_report(WRONG)


@checks(UPDATE, says="is synchronous and may block")
def test_an_update_leaves_a_pending_submission_alone(ur, device, queue, memory, objects, recording):
    needs_update(ur, device, "KERNEL_ARGUMENTS")
    changed = Updatable(recording, 0)
    recording.finalize()
    earlier, change = changed.launch, changed.change(new_arguments(memory, 1))
    blocked = BlockedProducer(objects)
    recording.submit(queue, phEventWaitList=[blocked.event])
    blocked.held.flush(queue)
    blocked.held.let_go_after(2 * SETTLE)

    update(recording, change)
    blocked.unblock()
    ur.urQueueFinish(queue)
    earlier.expect_report("an update changed a submission that was made before it")

    recording.run(queue)
    changed.launch.expect_report(WRONG)


@validation
@checks("urCommandBufferCreateExp", returns="UNSUPPORTED_FEATURE")
def test_updatable_is_refused_where_nothing_can_be_updated(ur, device, objects):
    if can_update(ur, device):
        skip("needs a device that cannot update a command buffer")
    with raises("UNSUPPORTED_FEATURE"):
        CommandBuffer(objects, isUpdatable=True)


@validation
@checks(UPDATE, returns="UNSUPPORTED_FEATURE")
def test_each_missing_capability_is_refused(ur, device, memory, recording):
    changes = {
        "KERNEL_ARGUMENTS": {"arguments": {"narrow": np.uint32(1)}},
        "LOCAL_WORK_SIZE": {"local": (1, 1)},
        "GLOBAL_WORK_SIZE": {"size": (24, 8)},
        "GLOBAL_WORK_OFFSET": {"offset": (1, 1)},
        "KERNEL_HANDLE": {"kernel": 1, "arguments": new_arguments(memory, 1)},
    }
    missing = [name for name in changes if name not in can_update(ur, device)]
    if not missing:
        skip("needs a device that lacks an update capability")
    alternatives = [recording.objects.kernel(KERNELS[1])]
    commands = {name: Updatable(recording, 0, phKernelAlternatives=alternatives) for name in missing}
    recording.finalize()
    for name, command in commands.items():
        with variation(name), raises("UNSUPPORTED_FEATURE"):
            update(recording, command.change(**changes[name]))


@validation
@checks(UPDATE, returns="INVALID_OPERATION")
@checks(UPDATE, says="was not created from")
def test_update_needs_the_finalized_buffer_of_the_command(recording):
    nothing = Updatable(recording, 0).change()
    with variation("not finalized"), raises("INVALID_OPERATION"):
        update(recording, nothing)
    recording.finalize()
    update(recording, nothing)

    foreign = "INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP"
    for updatable, codes in ((True, [foreign]), (False, ["INVALID_OPERATION", foreign])):
        other = CommandBuffer(recording.objects, isUpdatable=updatable)
        other.finalize()
        with variation(f"another buffer, {'' if updatable else 'not '}updatable"), raises(*codes):
            update(other, nothing)


@validation
@checks(UPDATE, says="is not a kernel execution command")
def test_only_kernel_commands_can_be_updated(objects, recording):
    _, command = Job(objects, "buffer_copy").append(recording, phCommand=OUT)
    recording.finalize()
    with raises("INVALID_COMMAND_BUFFER_COMMAND_HANDLE_EXP"):
        update(recording, {"hCommand": command, "newWorkDim": 1})


@validation
@checks(UPDATE, returns="INVALID_WORK_DIMENSION")
@checks(UPDATE, says="is different from the current workDim")
@unchecked_argument("* returned SUCCESS, expected INVALID_WORK_DIMENSION (0 dimensions)")
def test_new_dimensions_must_be_valid_and_complete(ur, device, recording):
    needs_update(ur, device, *SIZES, "GLOBAL_WORK_OFFSET")
    nothing = Updatable(recording, 0).change()
    recording.finalize()
    whole = {member: [1, 1, 1] for member in MEMBERS.values()}
    for name in ("size", "offset"):
        with variation(f"no {name}"), raises("INVALID_VALUE"):
            update(recording, {**nothing, **whole, "newWorkDim": 3, MEMBERS[name]: None})
    with variation("0 dimensions"), raises("INVALID_WORK_DIMENSION"):
        update(recording, {**nothing, **whole, "newWorkDim": 0})
    # With no sizes, which an adapter that does not check would copy into arrays of three.
    with variation("4 dimensions"), raises("INVALID_WORK_DIMENSION", "INVALID_VALUE"):
        update(recording, {**nothing, "newWorkDim": 4})


@validation
@checks(UPDATE, says="member was not passed to the")
def test_a_new_kernel_must_be_an_alternative(ur, device, memory, recording):
    needs_update(ur, device, "KERNEL_HANDLE", "KERNEL_ARGUMENTS")
    changed = Updatable(recording, 0, phKernelAlternatives=[recording.objects.kernel(KERNELS[1])])
    recording.finalize()
    with raises("INVALID_VALUE"):
        update(recording, changed.change(new_arguments(memory, 1), kernel=2))

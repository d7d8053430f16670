"""Recording, submitting and updating, when the driver runs out of memory. See docs/derived-tests.md."""

import pytest

from conformance.command_buffer.launches import ARGUMENTS, UPDATE, Launch, describe_arguments, new_arguments
from conformance.support.command_buffers import SUBMIT, CommandBuffer, needs_update
from conformance.support.commands import each_append
from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from conformance.support.jobs import Job
from fixtures import OUT, checks

__test__ = DRIVER_CAN_FAIL

WRONG = "the recorded command left wrong bytes"


def append(ur, name):
    """Between two other commands, which must not suffer either."""
    objects = TrialObjects(ur)
    commands = CommandBuffer(objects)
    first, job, last = (Job(objects, row) for row in ("buffer_fill", name, "buffer_copy"))
    point = first.append(commands)

    with ur.failing():
        point = job.append(commands, [point])

    last.append(commands, [point])
    commands.finalize()
    commands.run()
    job.expect_done(WRONG)
    for other in (first, last):
        other.expect_done("another command of the buffer left wrong bytes")


@pytest.mark.parametrize("command", each_append(prose=RULE))
def test_append(fresh, command):
    fail_in_turn(fresh, append, command.name)


def whole_life(ur, function, in_order):
    objects = TrialObjects(ur)
    jobs = [Job(objects, row) for row in ("buffer_fill", "buffer_copy")]
    queue = objects.queue

    with ur.failing(function):
        commands = CommandBuffer(objects, isInOrder=in_order)
        for job in jobs:
            job.append(commands)
        commands.finalize()
        for _ in range(2):
            ur.urEventWait(phEventWaitList=[commands.submit(queue, phEvent=OUT)])
            for job in jobs:
                job.expect_done(WRONG)
                job.reset()
        ur.urCommandBufferReleaseExp(commands.handle)


STEPS = ["urCommandBufferCreateExp", "urCommandBufferFinalizeExp", SUBMIT, "urCommandBufferReleaseExp"]


@pytest.mark.parametrize("order", ["in_order", "out_of_order"])
@pytest.mark.parametrize("function", [pytest.param(name, marks=checks(name, prose=RULE)) for name in STEPS])
def test_step(fresh, function, order):
    fail_in_turn(fresh, whole_life, function, order == "in_order")


def update(ur):
    objects = TrialObjects(ur)
    needs_update(ur, objects.device, "KERNEL_ARGUMENTS")
    commands, launch = CommandBuffer(objects, isUpdatable=True), Launch(new_arguments(objects.memory, 1))
    _, command = launch.append_to(commands, phCommand=OUT)
    commands.finalize()
    commands.run()
    launch.expect_report(WRONG)
    new = new_arguments(objects.memory, 2)
    changed = {name: new[name] for name in ("wide", "first", "buffer")}
    launch.arguments |= changed
    changes = describe_arguments({ARGUMENTS.index(name): value for name, value in changed.items()})
    with ur.failing():
        described = {"hCommand": command, "newWorkDim": 1, **changes}
        ur.call(UPDATE, hCommandBuffer=commands.handle, pUpdateKernelLaunch=[described])

    commands.run()
    launch.expect_report("after the update, the kernel saw other arguments")


@checks(UPDATE, prose=RULE)
def test_update(fresh):
    fail_in_turn(fresh, update)

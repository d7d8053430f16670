"""Each step from IL to a result, when the driver runs out of memory. See docs/derived-tests.md."""

from conformance.support.failing import RULE, TrialObjects, fail_in_turn
from conformance.support.failing_driver import DRIVER_CAN_FAIL
from conformance.support.programs import Steps, check_runs, each_form, from_binaries, il_of
from fixtures import checks, needs

__test__ = DRIVER_CAN_FAIL


def expect_runs(objects, program, kernel):
    check_runs(objects.ur, objects.queue, objects.memory, program, kernel)


def build(ur, form):
    objects = TrialObjects(ur)
    il = il_of(objects.kernels, "link_bystander")
    context = objects.context

    with ur.failing():
        program = ur.urProgramCreateWithIL(context, il, len(il))
        Steps(ur, context, objects.device, form).build(program)

    expect_runs(objects, program, "stand_by")


@checks("urProgramCreateWithIL", prose=RULE)
@each_form("Build", prose=RULE)
def test_build(fresh, form):
    fail_in_turn(fresh, build, form)


def link(ur, form):
    objects = TrialObjects(ur)
    steps = Steps(ur, objects.context, objects.device, form)
    parts = [objects.kernels.unbuilt(file) for file in ("link_caller", "link_callee")]

    with ur.failing():
        for part in parts:
            steps.compile(part)
        program = steps.link(parts)

    expect_runs(objects, program, "call_other_object")


@each_form("Compile", "Link", prose=RULE)
def test_compile_and_link(fresh, form):
    fail_in_turn(fresh, link, form)


def through_a_binary(ur):
    objects = TrialObjects(ur)
    original = objects.kernels.program("link_bystander")

    with ur.failing():
        program = from_binaries(ur, objects.context, [objects.device], objects.kernels.binaries(original))
        ur.urProgramBuild(objects.context, program)

    expect_runs(objects, program, "stand_by")


@checks("urProgramGetInfo", "urProgramCreateWithBinary", "urProgramBuild", prose=RULE)
def test_binary(fresh):
    fail_in_turn(fresh, through_a_binary)


def link_late(ur):
    needs("DYNAMIC_LINK_SUPPORT_EXP")
    objects = TrialObjects(ur)
    programs = [objects.kernels.for_dynamic_link(file) for file in ("link_caller", "link_callee")]

    with ur.failing():
        ur.urProgramDynamicLinkExp(objects.context, phPrograms=programs)

    expect_runs(objects, programs[0], "call_other_object")


@checks("urProgramDynamicLinkExp", prose=RULE)
def test_dynamic_link(fresh):
    fail_in_turn(fresh, link_late)

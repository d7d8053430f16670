"""What building, compiling and linking leave behind, when they succeed and when they fail."""

import pytest

from conformance.support.programs import Steps, check_runs, each_form, il_of
from fixtures import check, checks, covers, needs, raises, unclear, variation

BUILD_INFO = "urProgramGetBuildInfo"
STATUS, TYPE, LOG = (checks(BUILD_INFO, enumerator=name) for name in ("STATUS", "BINARY_TYPE", "LOG"))


@STATUS
@TYPE
def test_new_program_from_il(ur, context, device, kernels):
    il_of(kernels, "link_bystander")

    program = kernels.unbuilt("link_bystander")

    Steps(ur, context, device).expect(
        program, "before any build", status="NONE", binary_type="NONE", options=""
    )


@STATUS
@TYPE
@each_form("Build", says=["Produces an executable program", "will contain a binary of the"])
def test_build(ur, context, device, queue, memory, kernels, form):
    steps, program = Steps(ur, context, device, form), kernels.unbuilt("link_bystander")

    steps.build(program)

    steps.expect(program, "after a build", status="SUCCESS", binary_type="EXECUTABLE", options="")
    check_runs(ur, queue, memory, program, "stand_by")


@STATUS
@TYPE
@each_form("Compile", "Link", says=["Produces an executable program", "will contain a binary of the"])
def test_compile_then_link(ur, context, device, queue, memory, kernels, form):
    steps, program = Steps(ur, context, device, form), kernels.unbuilt("link_bystander")

    steps.compile(program)
    steps.expect(program, "after a compile", status="SUCCESS", binary_type="COMPILED_OBJECT", options="")
    linked = steps.link([program])

    steps.expect(linked, "after a link", status="SUCCESS", binary_type="EXECUTABLE", options="")
    steps.expect(program, "after being linked", binary_type="COMPILED_OBJECT")
    check.equal(ur.info(linked, "CONTEXT"), context, "the linked program has another context")
    check.equal(ur.info(linked, "DEVICES"), [device], "the linked program has other devices")
    check_runs(ur, queue, memory, linked, "stand_by")


@each_form("Link", says="pointer to array of program handles")
def test_every_object_is_linked(ur, context, device, queue, memory, kernels, form):
    """The same objects serve each link, with the one that nothing needs first, between and last."""
    needed = [kernels.compiled(file) for file in ("link_caller", "link_callee")]
    bystander = kernels.compiled("link_bystander")
    for place in range(3):
        with variation(f"the bystander at {place}"):
            linked = Steps(ur, context, device, form).link([*needed[:place], bystander, *needed[place:]])
            check_runs(ur, queue, memory, linked, "stand_by")
            check_runs(ur, queue, memory, linked, "call_other_object")


@checks("urProgramLink", says="number of program handles")
def test_only_the_counted_objects_are_linked(ur, context, queue, memory, kernels):
    files = ("link_bystander", "meeting", "link_caller", "basic", "link_callee")
    objects = [kernels.compiled(file) for file in (*files, "link_rival")]

    linked = ur.urProgramLink(context, len(files), objects)

    check_runs(ur, queue, memory, linked, "stand_by")
    check_runs(ur, queue, memory, linked, "call_other_object")
    ur.urKernelCreate(linked, "iota")


@STATUS
@LOG
@each_form("Build", returns="PROGRAM_BUILD_FAILURE")
def test_failed_build(ur, context, device, queue, memory, kernels, native, form):
    steps, program = Steps(ur, context, device, form), kernels.unbuilt("link_caller")

    steps.fails_to("Build", program)

    steps.expect(program, "after a failed build", status="ERROR")
    check.should(steps.ask(program, "BINARY_TYPE") != "EXECUTABLE", "a failed build left an executable")
    log = steps.ask(program, "LOG")
    if check(log.strip(), "the failed build left an empty log"):
        check.should("triple_plus_one" in log, "the log does not name the undefined symbol", log)
    check.equal(steps.ask(program, "LOG"), log, "the log changed by being read")
    drivers = native.fact(ur, BUILD_INFO, "LOG", {"hProgram": program, "hDevice": device})
    check(drivers is None or drivers in log, "the log lacks some of the driver's", log)

    other = kernels.unbuilt("link_bystander")
    steps.build(other)
    check("triple_plus_one" not in steps.ask(other, "LOG"), "a program has another's log")
    check.equal(steps.ask(program, "LOG"), log, "the log changed when another program was built")
    check_runs(ur, queue, memory, other, "stand_by")


@each_form("Link", returns="PROGRAM_LINK_FAILURE")
def test_program_of_a_failed_link(ur, context, device, kernels, native, form):
    steps, linked = Steps(ur, context, device, form), ur.poisoned("ur_program_handle_t", initial=0)
    objects = [kernels.compiled("link_bystander"), kernels.compiled("link_caller")]

    with raises("PROGRAM_LINK_FAILURE"):
        steps.link(objects, phProgram=linked)

    covers(f"urProgramLink{form}", says="adapters may store a program in")
    if linked.value:
        covers(BUILD_INFO, enumerator="LOG")
        drivers = native.fact(ur, BUILD_INFO, "LOG", {"hProgram": linked.value, "hDevice": device})
        log = steps.ask(linked.value, "LOG")
        check(drivers is None or drivers in log, "the log lacks some of the driver's", log)
        check.should("triple_plus_one" in log, "the log does not name the undefined symbol", log)


@checks("urProgramCompile", "urProgramLink", says="Produces an executable program")
@unclear(
    "The spec does not say in what state a failed build leaves a program.",
    "urProgramCompile returned INVALID_OPERATION, *",
)
def test_program_links_after_its_build_failed(ur, context, device, queue, memory, kernels):
    steps, program = Steps(ur, context, device), kernels.unbuilt("link_caller")
    code = ur.result("urProgramBuild", context, program)
    check(code != "SUCCESS", "a build with an undefined symbol succeeded")
    callee = kernels.unbuilt("link_callee")
    steps.compile(callee)

    if kernels.code("link_caller").is_il:
        steps.compile(program)
    linked = steps.link([program, callee])

    check_runs(ur, queue, memory, linked, "call_other_object")


@checks("urProgramDynamicLinkExp", says=["Creates dynamic links", "all external symbols resolved"])
@pytest.mark.parametrize("order", ["caller_first", "callee_first"])
def test_dynamic_link(ur, context, queue, memory, kernels, order):
    needs("DYNAMIC_LINK_SUPPORT_EXP")
    caller, callee = programs = [kernels.for_dynamic_link(file) for file in ("link_caller", "link_callee")]

    ur.urProgramDynamicLinkExp(context, phPrograms=programs if order == "caller_first" else [callee, caller])

    check_runs(ur, queue, memory, caller, "call_other_object")


@checks("urProgramDynamicLinkExp", returns="PROGRAM_LINK_FAILURE")
def test_dynamic_link_with_an_undefined_symbol(ur, context, kernels):
    needs("DYNAMIC_LINK_SUPPORT_EXP")
    programs = [kernels.for_dynamic_link(file) for file in ("link_caller", "link_bystander")]

    with raises("PROGRAM_LINK_FAILURE"):
        ur.urProgramDynamicLinkExp(context, phPrograms=programs)


@checks("urProgramDynamicLinkExp", returns="UNSUPPORTED_FEATURE")
def test_dynamic_link_is_refused_only_if_unclaimed(ur, context, device, kernels):
    program = kernels.built("link_bystander")

    with raises("SUCCESS" if ur.info(device, "DYNAMIC_LINK_SUPPORT_EXP") else "UNSUPPORTED_FEATURE"):
        ur.urProgramDynamicLinkExp(context, phPrograms=[program])

"""Options reach the compiler, and are reported back."""

import pytest

from conformance.support.programs import Steps, check_runs, each_form
from fixtures import check, checks, skip, unclear, variation

pytestmark = checks("urProgramGetBuildInfo", enumerator="OPTIONS")


@pytest.fixture
def expect_options(ur, context, device, native):
    def expect(program, options):
        reported = Steps(ur, context, device).ask(program, "OPTIONS")
        check.equal(reported, options, "other options are reported than were given last")
        # An adapter may add options of its own on the way.
        drivers = native.fact(
            ur, "urProgramGetBuildInfo", "OPTIONS", {"hProgram": program, "hDevice": device}
        )
        check(drivers is None or options in drivers, "the options did not reach the driver", drivers)

    return expect


def known(options):
    return options or skip("the suite knows no such option for this backend")


@pytest.fixture
def unknown_option(ur, context, kernels, native):
    if not native.refuses(ur, context, kernels.code("link_bystander"), known(native.unknown_option)):
        skip("the driver's compiler ignores an option that it does not know")
    return native.unknown_option


def padded(options):
    """Longer than a fixed buffer is likely to be."""
    return " ".join([options] + [options.split()[0]] * (1100 // len(options.split()[0])))


@each_form("Build", says="pointer to build options")
def test_last_build_counts(ur, context, device, queue, memory, kernels, native, expect_options, form):
    steps, program = Steps(ur, context, device, form), kernels.unbuilt("link_bystander")
    first, second = known(native.build_options)
    steps.build(program)
    for label, options in {
        "first": first,
        "none": None,
        "second": second,
        "empty": "",
        "again": first,
    }.items():
        with variation(label):
            steps.build(program, options)
            expect_options(program, options or "")
    check_runs(ur, queue, memory, program, "stand_by")


@each_form("Build", says="pointer to build options")
def test_long_options_are_copied(ur, context, device, memory, kernels, native, expect_options, form):
    program, options = kernels.unbuilt("link_bystander"), padded(known(native.build_options)[0])
    text = memory.host(options.encode() + b"\0")

    Steps(ur, context, device, form).build(program, text)

    text.write(b"overwritten\0")
    expect_options(program, options)


@each_form("Compile", says="pointer to build options")
def test_compile_options(ur, context, device, kernels, native, expect_options, form):
    programs = {options: kernels.unbuilt("link_bystander") for options in known(native.build_options)}

    for options, program in programs.items():
        Steps(ur, context, device, form).compile(program, options)

    for options, program in programs.items():
        expect_options(program, options)


@each_form("Link", says="pointer to linker options")
@unclear(
    "The spec leaves the meaning of options to the backend.", "urProgramLink returned PROGRAM_LINK_FAILURE, *"
)
def test_link_options(ur, context, device, queue, memory, kernels, native, expect_options, form):
    objects = [kernels.compiled("link_caller"), kernels.compiled("link_callee")]
    [options] = known(native.link_options)

    linked = Steps(ur, context, device, form).link(objects, options)

    expect_options(linked, options)
    check_runs(ur, queue, memory, linked, "call_other_object")


@each_form("Build", returns="PROGRAM_BUILD_FAILURE")
@unclear(
    "The spec does not say whether an unknown option is a failure of the build.",
    "urProgramBuild returned INVALID_VALUE, expected PROGRAM_BUILD_FAILURE",
)
@unclear(
    "The spec does not say in what state a failed build leaves a program.",
    "urProgramBuild returned PROGRAM_BUILD_FAILURE, expected SUCCESS (again)",
)
def test_build_with_an_unknown_option(ur, context, device, queue, memory, kernels, unknown_option, form):
    steps, refused = Steps(ur, context, device, form), kernels.unbuilt("link_bystander")

    steps.fails_to("Build", refused, unknown_option)

    check(steps.ask(refused, "LOG").strip(), "the refused option left an empty log")
    for label, program in {"another program": kernels.unbuilt("link_bystander"), "again": refused}.items():
        with variation(label):
            steps.build(program)
            check_runs(ur, queue, memory, program, "stand_by")


@each_form("Compile", returns="PROGRAM_BUILD_FAILURE")
@unclear(
    "The spec does not say whether an unknown option is a failure of the build.",
    "urProgramCompile returned UNKNOWN, expected PROGRAM_BUILD_FAILURE",
)
def test_compile_with_an_unknown_option(ur, context, device, kernels, unknown_option, form):
    steps, program = Steps(ur, context, device, form), kernels.unbuilt("link_bystander")

    steps.fails_to("Compile", program, unknown_option)

    steps.expect(program, "after a failed compile", status="ERROR", binary_type="NONE")
    check(steps.ask(program, "LOG").strip(), "the refused option left an empty log")

"""urProgramLink: good links run, and failed ones leave a log or no program."""

import pytest

from conformance.support.handles import release
from conformance.support.programs import check_runs
from conformance.support.references import Counts
from fixtures import check, checks, goes_without, raises, validation


@checks("urProgramLink", says=["Produces an executable program", "will contain a binary of the"])
@pytest.mark.parametrize("order", ["caller_first", "callee_first"])
def test_two_objects_link_and_run(ur, context, device, queue, memory, kernels, order):
    objects = [kernels.compiled("link_caller"), kernels.compiled("link_callee")]

    linked = ur.urProgramLink(
        hContext=context, phPrograms=objects if order == "caller_first" else objects[::-1]
    )

    check(linked not in objects, "the linked program is one of its inputs")
    binary_type = ur.query("urProgramGetBuildInfo", "BINARY_TYPE", linked, device)
    check.equal(binary_type, "EXECUTABLE", "the linked program is not an executable")
    check_runs(ur, queue, memory, linked, "call_other_object")


@checks("urProgramLink", "urProgramRelease")
def test_linked_program_outlives_its_objects(ur, context, queue, memory, kernels):
    objects = [kernels.compiled("link_caller"), kernels.compiled("link_callee")]
    linked = ur.urProgramLink(hContext=context, phPrograms=objects)

    release(ur, *objects)

    check_runs(ur, queue, memory, linked, "call_other_object")


@checks("urProgramLink", returns="PROGRAM_LINK_FAILURE")
@checks("urProgramLink", says="adapters may store a program in")
@pytest.mark.parametrize(
    "files",
    [["link_caller"], ["link_caller", "link_callee", "link_rival"]],
    ids=["undefined_symbol", "duplicate_symbol"],
)
def test_failed_link_leaves_a_log_or_no_program(ur, context, device, kernels, files):
    objects = [kernels.compiled(file) for file in files]
    linked = ur.poisoned("ur_program_handle_t")

    with raises("PROGRAM_LINK_FAILURE") as raised:
        ur.urProgramLink(hContext=context, phPrograms=objects, phProgram=linked)

    if not linked.written:
        check.fail(
            "urProgramLink left phProgram unwritten",
            repeatable={"kind": "unwritten", "parameter": "phProgram"},
        )
    elif linked.value and raised.code != "SUCCESS":
        log = ur.query("urProgramGetBuildInfo", "LOG", linked.value, device)
        check(log.strip(), "the failed link left a program with an empty log")
    elif raised.code != "SUCCESS":
        goes_without("a failed link gives no program and no log")


@checks("urProgramLink")
@pytest.mark.parametrize("files", [["link_caller", "link_callee"], ["link_caller"]], ids=["good", "failed"])
def test_link_leaves_no_reference_behind(ur, context, kernels, files):
    """One may be kept for a while, by a cache or a last error. One for each link is a leak."""
    objects, links = [kernels.compiled(file) for file in files], 3
    counts = Counts(ur, None, [context, *objects])
    for _ in range(links):
        linked = ur.poisoned("ur_program_handle_t")
        ur.result("urProgramLink", hContext=context, phPrograms=objects, phProgram=linked)
        if linked.written and linked.value:
            ur.urProgramRelease(linked.value)

    counts.expect_near_start(links - 1)


@checks("urProgramLink", says="Produces an executable program")
def test_objects_still_link_after_a_failed_link(ur, context, queue, memory, kernels):
    caller, callee = kernels.compiled("link_caller"), kernels.compiled("link_callee")
    code = ur.result("urProgramLink", hContext=context, phPrograms=[caller])
    check(code != "SUCCESS", "a link with an undefined symbol succeeded")

    linked = ur.urProgramLink(hContext=context, phPrograms=[caller, callee])

    check_runs(ur, queue, memory, linked, "call_other_object")


@validation
@checks("urProgramLink", returns="INVALID_SIZE", says="count == 0")
@checks("urProgramLink", says="must set this value to `nullptr`")
def test_refused_link_leaves_no_program(ur, context, kernels):
    linked = ur.poisoned("ur_program_handle_t")

    with raises("INVALID_SIZE"):
        ur.urProgramLink(context, 0, [kernels.compiled("link_bystander")], phProgram=linked)

    check(linked.written and not linked.value, "a refused link did not set phProgram to null")

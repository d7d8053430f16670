"""What goes into a program and what comes out: IL, binaries, kernel names and function pointers."""

import numpy as np
import pytest

from conformance.program.metadata import METADATA
from conformance.support.programs import Steps, check_runs, il_of
from fixtures import OUT, UrError, array, check, checks, pattern, raises, unclear, validation, variation

WITH_IL, POINTER = "urProgramCreateWithIL", "urProgramGetFunctionPointer"
BINARIES = checks("urProgramGetInfo", enumerator="BINARIES")
NAMES = {
    "link_bystander": ["stand_by"],
    "arguments": ["addresses", "follow", "many", "mix", "no_arguments", "scalars", "structs", "uneven"],
}


def il_size(ur, program):
    return ur.urProgramGetInfo(program, "IL", 0, pPropSizeRet=OUT)


@checks(WITH_IL, says=["Create a program object from input", "length of `pIL` in bytes"])
@checks("urProgramGetInfo", enumerator="IL")
def test_il_is_copied_and_given_back(ur, context, queue, memory, kernels):
    il = il_of(kernels, "link_bystander")
    source = memory.host(il + pattern(64).tobytes())

    program = ur.urProgramCreateWithIL(context, source, len(il))

    source.write(bytes(source.size))
    for when in ("before the build", "after the build"):
        with variation(when):
            if check.equal(il_size(ur, program), len(il), "the IL has another size than was given"):
                given_back = memory.host(len(il))
                ur.urProgramGetInfo(program, "IL", len(il), given_back)
                given_back.expect(il, "the IL is not what was given")
        ur.urProgramBuild(context, program)
    check_runs(ur, queue, memory, program, "stand_by")


@checks(WITH_IL, says="program creation properties")
@pytest.mark.parametrize("metadata", ["empty_properties", "every_type"])
def test_il_with_metadata(ur, context, queue, memory, kernels, metadata):
    il = il_of(kernels, "link_bystander")

    program = ur.urProgramCreateWithIL(context, il, len(il), METADATA[metadata])

    ur.urProgramBuild(context, program)
    check_runs(ur, queue, memory, program, "stand_by")


@checks(WITH_IL, returns="INVALID_BINARY")
@checks(WITH_IL, returns="COMPILER_NOT_AVAILABLE")
@checks(WITH_IL, says="is not required to) perform validation")
@unclear(
    "Upstream lets an adapter refuse this entry point, and its text has not followed.",
    "urProgramCreateWithIL returned UNSUPPORTED_FEATURE, *",
)
def test_bad_il_is_refused_at_creation_or_at_build(ur, context, queue, memory, kernels):
    garbage = b"not an IL..." + pattern(500).tobytes()
    refusals = ["INVALID_BINARY"] + ([] if kernels.code("basic").is_il else ["COMPILER_NOT_AVAILABLE"])
    try:
        program = ur.urProgramCreateWithIL(context, garbage, len(garbage))
    except UrError as refusal:
        with raises(*refusals):
            raise refusal
    else:
        with raises("PROGRAM_BUILD_FAILURE", "INVALID_PROGRAM"):
            ur.urProgramBuild(context, program)

    check_runs(ur, queue, memory, kernels.program("link_bystander"), "stand_by")


@checks("urProgramCreateWithBinary", says="in bytes")
@checks("urProgramGetInfo", enumerator="IL")
@BINARIES
def test_binary_is_copied_and_survives_round_trips(ur, context, device, queue, memory, kernels):
    program = kernels.program("link_bystander")
    for trip in ("first trip", "second trip"):
        with variation(trip):
            [binary] = kernels.binaries(program)
            # Some formats are text, so a terminator follows what counts.
            source = memory.host(binary + b"\0" + pattern(64).tobytes())

            program = ur.urProgramCreateWithBinary(
                hContext=context, phDevices=[device], pLengths=[len(binary)], ppBinaries=[source]
            )

            source.write(bytes(source.size))
            check.equal(il_size(ur, program), 0, "a program from a binary has IL")
            ur.urProgramBuild(context, program)
            check_runs(ur, queue, memory, program, "stand_by")


@checks("urProgramGetInfo", enumerator="BINARY_SIZES")
@BINARIES
def test_binary_is_written_whole(ur, memory, kernels):
    program = kernels.program("link_bystander")
    [size] = ur.info(program, "BINARY_SIZES")
    copies = [memory.host(np.full(size, filler, np.uint8)) for filler in (0x00, 0xFF)]

    for copy in copies:
        ur.urProgramGetInfo(program, "BINARIES", 8, array("uint8_t *", [copy]))

    copies[0].expect(copies[1].read(), "some bytes of the binary are unwritten, or change")


@BINARIES
def test_size_of_the_binaries_is_a_pointer_for_each_device(ur, kernels):
    program = kernels.program("link_bystander")

    size = ur.urProgramGetInfo(program, "BINARIES", 0, None, OUT)

    check.equal(size, 8 * ur.info(program, "NUM_DEVICES"), "the size is not that of the declared type")


@BINARIES
@checks("urProgramCreateWithBinary", says="will contain binar")
@pytest.mark.parametrize("saved", ["objects", "linked_program"])
@unclear(
    "The spec does not say that a compiled object has a binary that can be linked.",
    "urProgramLink returned INVALID_VALUE, *",
    cases="objects",
)
def test_binaries_around_a_link(ur, context, device, queue, memory, kernels, saved):
    def reloaded(program):
        return kernels.from_binary(kernels.binaries(program)[0])

    steps = Steps(ur, context, device)
    objects = [kernels.compiled("link_caller"), kernels.compiled("link_callee")]

    if saved == "objects":
        program = steps.link([reloaded(each) for each in objects])
    else:
        program = reloaded(steps.link(objects))
        steps.build(program)

    check_runs(ur, queue, memory, program, "call_other_object")


@pytest.mark.parametrize(
    "query",
    [
        pytest.param(name, marks=checks("urProgramGetInfo", enumerator=name))
        for name in ("NUM_KERNELS", "KERNEL_NAMES")
    ],
)
def test_kernels_are_listed(ur, context, kernels, query):
    def expect(program, names):
        answer = ur.info(program, query)
        if query == "NUM_KERNELS":
            check.equal(answer, len(names), "the program counts other kernels than it has")
        else:
            check.equal(sorted(answer.split(";")), names, "the program names other kernels than it has")

    for file, names in NAMES.items():
        with variation(file):
            expect(kernels.program(file), names)
    objects = [kernels.compiled(file) for file in ("link_caller", "link_callee", "link_bystander")]
    expect(ur.urProgramLink(context, phPrograms=objects), ["call_other_object", "stand_by"])


@checks(POINTER, says=["Retrieves a pointer to the functions", "if the function can not be obtained"])
@checks(POINTER, returns="FUNCTION_ADDRESS_NOT_AVAILABLE")
@checks(POINTER, returns="UNSUPPORTED_FEATURE")
def test_each_function_has_its_own_address(ur, device, kernels):
    program, addresses = kernels.program("arguments"), {}
    for name in NAMES["arguments"] * 2:
        with variation(name), raises("SUCCESS", "FUNCTION_ADDRESS_NOT_AVAILABLE"):
            address = ur.urProgramGetFunctionPointer(device, program, name)
            check(address, "the function's address is null")
            check(addresses.setdefault(name, address) == address, "the function's address changed")
    check(len(set(addresses.values())) == len(addresses), "two functions have one address")


@checks(POINTER, returns="INVALID_KERNEL_NAME")
def test_absent_function(ur, device, kernels):
    program = kernels.program("arguments")
    for name in ("absent", "scalar", "calars", "scalars_", "SCALARS", "many;mix"):
        with variation(name), raises("INVALID_KERNEL_NAME"):
            ur.urProgramGetFunctionPointer(device, program, name)


@validation
@checks(POINTER, says="must already be built")
def test_function_of_an_unbuilt_program(ur, device, kernels):
    program = kernels.unbuilt("link_bystander")

    with raises("INVALID_PROGRAM_EXECUTABLE"):
        ur.urProgramGetFunctionPointer(device, program, "stand_by")

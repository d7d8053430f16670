"""urProgramCreateWithBinary."""

import numpy as np
import pytest

from conformance.program.metadata import METADATA
from conformance.support.devices import other_devices
from conformance.support.programs import from_binaries
from conformance.support.unclear import bad_binary
from fixtures import UrError, check, checks, pattern, raises, unclear
from fixtures.kernels import Kernels
from fixtures.memory import Memory

COUNT = 48


def check_program_runs(ur, program, context, device):
    queue = ur.urQueueCreate(context, device)
    out = Memory(ur, context, device).buffer(4 * COUNT)
    ur.launch(queue, ur.urKernelCreate(program, "iota"), COUNT, [out, np.uint32(1000)])
    ur.urQueueFinish(queue)
    out.expect(np.arange(1000, 1000 + COUNT, dtype=np.uint32), "the reloaded kernel gave wrong results")


@checks(
    "urProgramCreateWithBinary", says=["Create a program object from native", "program creation properties"]
)
@pytest.mark.parametrize("metadata", METADATA)
def test_built_binary_loads_again_and_runs(ur, context, device, kernels, metadata):
    original = kernels.program("basic")
    [binary] = kernels.binaries(original)
    ur.urProgramRelease(original)

    program = kernels.from_binary(binary, pProperties=METADATA[metadata])

    ur.urProgramBuild(context, program)
    check_program_runs(ur, program, context, device)


@checks("urProgramCreateWithBinary", says="will contain binar")
@unclear(
    "The spec does not provide for the binary of an executable.",
    "a program from a binary has the type EXECUTABLE",
)
def test_program_from_a_binary_is_an_object_or_a_library(ur, device, kernels):
    [binary] = kernels.binaries(kernels.program("basic"))

    program = kernels.from_binary(binary)

    check.equal(ur.info(program, "DEVICES"), [device], "the program is for other devices than were given")
    kind = ur.query("urProgramGetBuildInfo", "BINARY_TYPE", program, device)
    check(kind in ("COMPILED_OBJECT", "LIBRARY"), f"a program from a binary has the type {kind}", kind)


@checks("urProgramCreateWithBinary", says="will contain binar")
@checks("urProgramGetInfo", enumerator="BINARIES")
def test_program_gives_its_binary_before_it_is_built(ur, context, device, kernels):
    unbuilt = kernels.from_binary(kernels.binaries(kernels.program("basic"))[0])

    [binary] = kernels.binaries(unbuilt)

    assert binary, "a program from a binary has none"
    program = kernels.from_binary(binary)
    ur.urProgramBuild(context, program)
    check_program_runs(ur, program, context, device)


@checks("urProgramCreateWithBinary", says="loaded for devices specified")
def test_binaries_for_several_devices(ur, platform, device):
    devices = [device, *other_devices(ur, platform, 3)]
    binaries = []
    for device in devices:
        alone = Kernels(ur, ur.urContextCreate(phDevices=[device]), device)
        binaries += alone.binaries(alone.built("basic"))
    context = ur.urContextCreate(phDevices=devices)

    program = from_binaries(ur, context, devices, binaries)

    ur.urProgramBuild(context, program)
    check.equal(sorted(ur.info(program, "DEVICES")), sorted(devices), "the program is not for every device")
    for device in devices:
        check_program_runs(ur, program, context, device)


@checks("urProgramCreateWithBinary", returns="INVALID_NATIVE_BINARY")
@checks("urProgramCreateWithBinary", says="is not required to) perform validation")
@bad_binary("SIGSEGV in urProgramCreateWithBinary")
@unclear(
    "Upstream chose INVALID_BINARY, and its text has not followed.",
    "* returned INVALID_BINARY, expected INVALID_NATIVE_BINARY",
)
def test_bad_binary_is_refused_at_creation_or_at_build(ur, context, kernels):
    try:
        program = kernels.from_binary(b"not a binary" + pattern(500).tobytes() + b"\0")
    except UrError as refusal:
        with raises("INVALID_NATIVE_BINARY"):
            raise refusal
    else:
        with raises("PROGRAM_BUILD_FAILURE", "INVALID_PROGRAM"):
            ur.urProgramBuild(context, program)

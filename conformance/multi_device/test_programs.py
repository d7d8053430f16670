"""A program has a binary, a status and a log for each of its devices, and its kernels run on each."""

import numpy as np
import pytest

from conformance.support.pair import Pair
from conformance.support.programs import check_runs, from_binaries, il_of
from fixtures import (
    LAUNCH,
    check,
    checks,
    launch_arguments,
    needs,
    pattern,
    raises,
    slow,
    supports,
    variation,
)

SMALL = ("link_bystander", "stand_by")


def from_il(pair, file):
    il = il_of(pair.a.kernels, file)
    return pair.ur.urProgramCreateWithIL(pair.context, il, len(il))


def ask(pair, program, side, query):
    return pair.ur.query("urProgramGetBuildInfo", query, program, side.device)


def check_ready(pair, program, name, sides=None):
    """The program is an executable on these sides, or on both, and its kernel runs there."""
    for label, side in pair.named_sides():
        if side in (sides or pair.sides):
            with variation(label):
                told = ask(pair, program, side, "BINARY_TYPE")
                check.equal(told, "EXECUTABLE", f"a built program's BINARY_TYPE is {told}")
                check_runs(pair.ur, side.queue, side.memory, program, name)


def check_devices(ur, program, devices):
    check.equal(ur.info(program, "NUM_DEVICES"), len(devices), "the program has another number of devices")
    check.equal(sorted(ur.info(program, "DEVICES")), sorted(devices), "the program has other devices")


@slow
@checks("urProgramBuild", says="for each device in `hContext`")
@checks("urProgramGetInfo", enumerator="BINARIES")
@checks("urProgramGetInfo", enumerator="DEVICES")
@checks("urProgramCreateWithBinary", says="binaries are loaded for devices specified in this list")
def test_build_gives_each_device_a_binary_that_loads_again(ur, objects):
    pair, (file, name) = Pair(objects), SMALL
    program = from_il(pair, file)

    ur.urProgramBuild(pair.context, program)

    check_devices(ur, program, pair.devices)
    check_ready(pair, program, name)
    devices, binaries = ur.info(program, "DEVICES"), pair.a.kernels.binaries(program)
    assert [bool(binary) for binary in binaries] == [True, True], "a device has no binary"
    for label, order in (("reloaded", 1), ("reloaded in reverse", -1)):
        with variation(label):
            loaded = from_binaries(ur, pair.context, devices[::order], binaries[::order])
            ur.urProgramBuild(pair.context, loaded)
            check_devices(ur, loaded, pair.devices)
            check_ready(pair, loaded, name)


@checks("urProgramCreateWithBinary", says="binaries are loaded for devices specified in this list")
@checks("urProgramGetInfo", enumerator="DEVICES")
@checks("urProgramGetInfo", enumerator="NUM_DEVICES")
def test_binary_for_one_device_of_the_context(ur, objects):
    pair, (file, name) = Pair(objects), SMALL
    code = pair.a.kernels.code(file)
    if code.is_il:
        built = pair.program(file)
        binaries = dict(zip(ur.info(built, "DEVICES"), pair.a.kernels.binaries(built), strict=False))
    else:
        binaries = dict.fromkeys(pair.devices, code.data)

    for label, side in pair.named_sides():
        with variation(label):
            assert side.device in binaries, "a device has no binary"
            program = from_binaries(ur, pair.context, [side.device], [binaries[side.device]])

            check_devices(ur, program, [side.device])
            if supports("MULTI_DEVICE_COMPILE_SUPPORT_EXP"):
                ur.urProgramBuildExp(hProgram=program, phDevices=[side.device])
            else:
                ur.urProgramBuild(pair.context, program)
            check_runs(ur, side.queue, side.memory, program, name)


@checks("urProgramCreateWithBinary", says="isn't a valid binary for the corresponding device")
def test_bad_binary_for_the_second_device_is_noticed(ur, objects):
    pair, (file, _) = Pair(objects), SMALL
    il_of(pair.a.kernels, file)  # the backends without IL take one binary at a time
    built = pair.program(file)
    good = pair.a.kernels.binaries(built)[0]
    made = ur.poisoned("ur_program_handle_t")

    code = ur.result(
        "urProgramCreateWithBinary",
        hContext=pair.context,
        phDevices=ur.info(built, "DEVICES"),
        pLengths=[len(good), 256],
        ppBinaries=[good, b"not a binary....." * 16],
        phProgram=made,
    )

    if code == "SUCCESS":  # validation may wait for the build
        code = ur.result("urProgramBuild", pair.context, made.value)
    check(code != "SUCCESS", "a program was built though its second binary is garbage")


@slow
@checks("urProgramCompile", "urProgramLink", says="for each device in `hContext`")
def test_compile_and_link_serve_each_device(ur, objects):
    pair = Pair(objects)
    parts = [from_il(pair, file) for file in ("link_caller", "link_callee")]
    for each in parts:
        ur.urProgramCompile(pair.context, each)
    for label, side in pair.named_sides():
        with variation(label):
            told = ask(pair, parts[0], side, "BINARY_TYPE")
            check.equal(told, "COMPILED_OBJECT", f"a compiled program's BINARY_TYPE is {told}")

    linked = ur.urProgramLink(hContext=pair.context, phPrograms=parts)

    check_devices(ur, linked, pair.devices)
    check_ready(pair, linked, "call_other_object")


@checks("urProgramBuildExp", says="for each device in `phDevices`")
@checks("urProgramGetBuildInfo", says="for a Device")
@pytest.mark.parametrize("chosen", ["second", "both"])
def test_build_for_chosen_devices(ur, objects, chosen):
    needs("MULTI_DEVICE_COMPILE_SUPPORT_EXP")
    pair, (file, name) = Pair(objects), SMALL
    program, sides = from_il(pair, file), [pair.b] if chosen == "second" else [pair.b, pair.a]

    ur.urProgramBuildExp(hProgram=program, phDevices=[side.device for side in sides])

    check_ready(pair, program, name, sides)
    if chosen == "second":
        told = ask(pair, program, pair.a, "BINARY_TYPE")
        check.should(told != "EXECUTABLE", "a device that was left out has an executable")


@slow
@checks("urProgramBuildExp", says="for each device in `phDevices`")
@checks("urProgramGetInfo", enumerator="IL")
@checks("urProgramGetInfo", enumerator="BINARY_SIZES")
def test_build_for_one_device_and_then_the_other(ur, objects):
    needs("MULTI_DEVICE_COMPILE_SUPPORT_EXP")
    pair, (file, name) = Pair(objects), SMALL
    program = from_il(pair, file)

    for built in ([pair.b], pair.sides):
        ur.urProgramBuildExp(hProgram=program, phDevices=[built[0].device])

        sizes = dict(zip(ur.info(program, "DEVICES"), ur.info(program, "BINARY_SIZES"), strict=False))
        check(all(sizes.get(side.device) for side in built), "a device that was built for has no binary")
    check_ready(pair, program, name)
    il = pair.a.memory.host(len(il_of(pair.a.kernels, file)))
    ur.urProgramGetInfo(program, "IL", il.size, il)
    il.expect(il_of(pair.a.kernels, file), "the IL is not what was given")


@checks("urProgramCompileExp", "urProgramLinkExp", says="for each device in `phDevices`")
@pytest.mark.parametrize("chosen", ["second", "both"])
def test_link_for_chosen_devices(ur, objects, chosen):
    needs("MULTI_DEVICE_COMPILE_SUPPORT_EXP")
    pair = Pair(objects)
    sides = [pair.b] if chosen == "second" else [pair.b, pair.a]
    devices = [side.device for side in sides]
    parts = [from_il(pair, file) for file in ("link_caller", "link_callee")]
    for each in parts:
        ur.urProgramCompileExp(hProgram=each, phDevices=devices)

    linked = ur.urProgramLinkExp(hContext=pair.context, phDevices=devices, phPrograms=parts)

    check_ready(pair, linked, "call_other_object", sides)


@checks("urProgramGetBuildInfo", enumerator="LOG", says="for a Device")
def test_failed_build_leaves_a_log_and_no_executable(ur, objects):
    """A driver may give up at the first device, so only one log need tell of the failure."""
    pair = Pair(objects)
    program = from_il(pair, "link_caller")

    with raises("PROGRAM_BUILD_FAILURE"):
        ur.urProgramBuild(pair.context, program)

    logs = [ask(pair, program, side, "LOG").strip() for side in pair.sides]
    check(any(logs), "no device has a log of the failed build")
    check.should(all(logs), "one device has no log of the failed build")
    types = [ask(pair, program, side, "BINARY_TYPE") for side in pair.sides]
    check.should("EXECUTABLE" not in types, "a failed build left an executable", types)


@checks(LAUNCH, "urKernelGetGroupInfo")
def test_one_kernel_serves_both_devices(ur, objects):
    pair = Pair(objects)
    il_of(pair.a.kernels, "basic")  # the backends without IL make a program for one device
    kernel = pair.a.kernel("basic.iota")
    launches = [(label, side, side.memory.buffer(4 * 100)) for label, side in pair.named_sides() * 2]

    for first, (_, side, out) in enumerate(launches):
        ur.launch(side.queue, kernel, 100, [out, np.uint32(1000 * first)])

    for first, (label, side, out) in enumerate(launches):
        with variation(label):
            ur.urQueueFinish(side.queue)
            out.expect(np.arange(100, dtype=np.uint32) + np.uint32(1000 * first))
            largest = ur.query("urKernelGetGroupInfo", "WORK_GROUP_SIZE", kernel, side.device)
            limit = ur.info(side.device, "MAX_WORK_GROUP_SIZE")
            check(1 <= largest <= limit, "the kernel's work-group size does not fit the device", largest)


@checks("urEnqueueDeviceGlobalVariableWrite", "urEnqueueDeviceGlobalVariableRead", says="hQueue: [in]")
def test_device_global_is_reached_from_each_device(ur, objects):
    needs("GLOBAL_VARIABLE_SUPPORT")
    pair = Pair(objects)
    il_of(pair.a.kernels, "order_global")
    variable = (pair.a.kernels.with_variables("order_global", ["order_global"]), "order_global", True, 64, 0)

    for seed, (label, side) in enumerate(pair.named_sides()):
        with variation(label):
            seen = side.memory.host(64)
            ur.urEnqueueDeviceGlobalVariableWrite(side.queue, *variable, side.memory.host(pattern(64, seed)))
            ur.urEnqueueDeviceGlobalVariableRead(side.queue, *variable, seen)
            seen.expect(pattern(64, seed))


@checks("urProgramGetInfo", enumerator="BINARY_SIZES")
@checks("urProgramGetInfo", enumerator="BINARIES")
@pytest.mark.parametrize("chosen", ["first", "second"])
def test_device_that_a_build_left_out_has_an_empty_binary(ur, objects, chosen):
    needs("MULTI_DEVICE_COMPILE_SUPPORT_EXP")
    pair = Pair(objects)
    program, side = from_il(pair, SMALL[0]), pair.a if chosen == "first" else pair.b
    ur.urProgramBuildExp(hProgram=program, phDevices=[side.device])

    binaries = dict(zip(ur.info(program, "DEVICES"), side.kernels.binaries(program), strict=True))

    have_one = [device for device, binary in binaries.items() if binary]
    check.equal(have_one, [side.device], "other devices have a binary than those that it was built for")


@checks(LAUNCH)
@checks("urProgramBuildExp", says="for each device in `phDevices`")
@pytest.mark.parametrize("chosen", ["first", "second"])
def test_launch_on_a_device_that_a_build_left_out_is_refused_or_runs(ur, objects, chosen):
    """The header has codes for a queue and a kernel that do not fit, and does not say which applies."""
    needs("MULTI_DEVICE_COMPILE_SUPPORT_EXP")
    pair = Pair(objects)
    built, left_out = pair.sides if chosen == "first" else pair.sides[::-1]
    program = from_il(pair, SMALL[0])
    ur.urProgramBuildExp(hProgram=program, phDevices=[built.device])
    kernel, out = ur.urKernelCreate(program, SMALL[1]), left_out.memory.buffer(64)

    if ur.result(LAUNCH, hQueue=left_out.queue, hKernel=kernel, **launch_arguments(16, [out])) == "SUCCESS":
        ur.urQueueFinish(left_out.queue)
        out.expect(7 * np.arange(16, dtype=np.uint32), "a launch that was not refused gave wrong results")
    check_runs(ur, built.queue, built.memory, program, SMALL[1])


@checks("urKernelCreate", says="Create kernel object from a program")
def test_kernel_that_differs_between_devices_should_be_made_or_refused_with_a_reason(ur, objects):
    pair, files = Pair(objects), ("parameters_1024", "parameters_2048")
    il_of(pair.a.kernels, files[0])  # the backends without IL take one binary at a time
    binaries = [pair.a.kernels.binaries(pair.program(file))[0] for file in files]
    program = from_binaries(ur, pair.context, pair.devices, binaries)

    code = ur.result("urProgramBuild", pair.context, program)
    if code == "SUCCESS":
        code = ur.result("urKernelCreate", program, "echo")

    check.should(code != "UNKNOWN", "a kernel with two signatures is refused with UNKNOWN")

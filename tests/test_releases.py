"""Today's calls in the words of older headers, and each runtime with its own libraries."""

import os
from pathlib import Path

import numpy as np
import pytest

from tools import releases as matrix
from urcts.errors import NoRuntimeError
from urcts.runtime import releases
from urcts.runtime.launch import LAUNCH, Local, launch_arguments
from urcts.runtime.locate import locate
from urcts.runtime.values import Handle, NotInRelease, struct
from urcts.spec import parse

BASE = """
typedef enum ur_result_t { UR_RESULT_SUCCESS = 0, UR_RESULT_FORCE_UINT32 = 0x7fffffff } ur_result_t;
ur_result_t urAdapterGet(uint32_t NumEntries);
"""
OLD_LAUNCH = """
ur_result_t urEnqueueKernelLaunch(int hKernel, uint32_t workDim,
    /// [in]{offset}
    const size_t *pGlobalWorkOffset, const size_t *pGlobalWorkSize, const size_t *pLocalWorkSize{more});
"""
PROPERTY_ARRAY = """, uint32_t numProps,
    /// [in][optional][range(0, numProps)]
    const ur_kernel_launch_property_t *launchPropList"""
PROPERTY_CHAIN = ", const ur_kernel_launch_ext_properties_t *launchPropList"
CHAIN = {"flags": "COOPERATIVE", "pNext": struct("ur_kernel_launch_cluster_property_t", clusterDim=[2, 1, 1])}


def said(header, function, **values):
    """The calls that this one becomes."""
    spec, calls = parse(BASE + header), []
    name = releases.spelled(spec, function)
    releases.adapt(spec, lambda called, **given: calls.append((called, given)), name, values, function)
    return [*calls, (name, values)]


def after_the_shadows(installation):
    return installation.environment["LD_LIBRARY_PATH"].split(os.pathsep)[1:]


def launched(args=(), offset="", more="", **rest):
    header = OLD_LAUNCH.format(offset=offset, more=more)
    return said(header, LAUNCH, hKernel=7, **launch_arguments((4, 2), args), **rest)


def test_arguments_are_set_before_the_launch():
    buffer, sampler = Handle(16, "ur_mem_handle_t"), Handle(32, "ur_sampler_handle_t")

    *setters, (name, values) = launched([np.uint16(5), 4096, Local(24), buffer, sampler])

    assert [(setter.removeprefix("urKernelSetArg"), *given.values()) for setter, given in setters] == [
        ("Value", 7, 0, 2, 5),
        ("Pointer", 7, 1, 4096),
        ("Local", 7, 2, 24),
        ("MemObj", 7, 3, {"memoryAccess": "READ_WRITE"}, buffer),
        ("Sampler", 7, 4, sampler),
    ]
    assert (name, "pArgs" in values) == ("urEnqueueKernelLaunch", False)


@pytest.mark.parametrize(("tag", "offset"), [("", [0, 0, 0]), ("[optional]", None)])
def test_null_offset_is_passed_only_where_the_header_allows_it(tag, offset):
    assert launched(offset=tag)[-1][1]["pGlobalWorkOffset"] == offset


def test_launch_properties_take_the_form_of_the_header():
    assert launched(more=PROPERTY_CHAIN, launchPropList=CHAIN)[-1][1]["launchPropList"] == CHAIN
    assert launched(more=PROPERTY_ARRAY, launchPropList=CHAIN)[-1][1]["launchPropList"] == [
        {"id": "COOPERATIVE", "value": {"cooperative": 1}},
        {"id": "CLUSTER_DIMENSION", "value": {"clusterDim": [2, 1, 1]}},
    ]
    assert "launchPropList" not in launched(launchPropList={"flags": 0, "pNext": None})[-1][1]
    with pytest.raises(NotInRelease, match="has no launchPropList"):
        launched(launchPropList=CHAIN)


def test_one_adapter_becomes_a_list():
    header = "ur_result_t urPlatformGet(int *phAdapters, uint32_t NumAdapters);"
    assert said(header, "urPlatformGet", hAdapter=9)[-1][1] == {"phAdapters": [9], "NumAdapters": 1}


def test_binary_for_one_device_only():
    name = "urProgramCreateWithBinary"
    header = f"ur_result_t {name}(int hDevice, size_t size, const uint8_t *pBinary);"

    [(_, values)] = said(header, name, numDevices=1, phDevices=[9], pLengths=[2], ppBinaries=[b"ab"])

    assert values == {"hDevice": 9, "size": 2, "pBinary": b"ab"}
    with pytest.raises(NotInRelease, match="one device"):
        said(header, name, phDevices=[9, 10], pLengths=[1, 1], ppBinaries=[b"a", b"b"])


def test_list_of_updates_becomes_a_call_each():
    name = "urCommandBufferUpdateKernelLaunchExp"
    header = f"ur_result_t {name}(int hCommand, const void *pUpdateKernelLaunch);"
    updates = [{"hCommand": 1, "newWorkDim": 2}, {"hCommand": 3, "newWorkDim": 1}]

    assert said(header, name, hCommandBuffer=9, pUpdateKernelLaunch=updates) == [
        (name, {"hCommand": 1, "pUpdateKernelLaunch": {"newWorkDim": 2}}),
        (name, {"hCommand": 3, "pUpdateKernelLaunch": {"newWorkDim": 1}}),
    ]
    assert updates[0]["hCommand"] == 1


def test_positional_arguments_keep_todays_meaning():
    today = "urKernelSuggestMaxCooperativeGroupCount"
    header = f"ur_result_t {today}Exp(int hKernel, size_t localWorkSize, size_t dynamicSharedMemorySize);"
    declared = parse(BASE + header).functions[f"{today}Exp"]

    given = dict(zip(releases.positions(declared, today), [7, 9, 2, [8, 4], 64], strict=False))

    assert said(header, today, **given) == [
        (declared.name, {"hKernel": 7, "localWorkSize": 32, "dynamicSharedMemorySize": 64})
    ]
    assert releases.positions(declared, declared.name)[1] == "localWorkSize"


def test_renamed_enumerator_answers_to_todays_name_and_keeps_its_c_name():
    spec = parse(
        BASE + "typedef enum ur_device_info_t { UR_DEVICE_INFO_IMAGE_SUPPORTED = 29, UR_DEVICE_INFO_NAME,"
        "UR_DEVICE_INFO_FORCE_UINT32 = 0x7fffffff } ur_device_info_t;"
    )

    releases.rename_enumerators(spec)

    queries = spec.enums["ur_device_info_t"]
    assert list(queries.members) == ["IMAGE_SUPPORT", "NAME"]
    assert queries.find("IMAGE_SUPPORT").name == "UR_DEVICE_INFO_IMAGE_SUPPORTED"
    assert queries.find("UR_DEVICE_INFO_IMAGE_SUPPORTED").value == 29


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.fixture
def no_overrides(monkeypatch):
    for name in (*matrix.OVERRIDES, "LD_LIBRARY_PATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("include", ["include/sycl", "include", "include/unified-runtime"])
def test_release_gets_its_own_libraries_first(tmp_path, no_overrides, monkeypatch, include):
    touch(tmp_path, "lib/libur_loader.so.0", "lib/libintelocl.so", f"{include}/ur_api.h")
    monkeypatch.setenv("LD_LIBRARY_PATH", "/elsewhere")

    found = locate(tmp_path)

    assert found.header == str(tmp_path / include / "ur_api.h")
    assert after_the_shadows(found) == [f"{tmp_path}/lib", "/elsewhere"]
    assert found.environment["OCL_ICD_FILENAMES"] == f"{tmp_path}/lib/libintelocl.so"


def test_build_tree_gets_nothing_of_the_intel_extra(tmp_path, no_overrides):
    touch(tmp_path, "build/lib/libur_loader.so", "source/include/ur_api.h")
    (tmp_path / "build/CMakeCache.txt").write_text(f"CMAKE_HOME_DIRECTORY:INTERNAL={tmp_path}/source\n")

    found = locate(tmp_path / "build")

    assert found.header == f"{tmp_path}/source/include/ur_api.h"
    assert after_the_shadows(found) == [f"{tmp_path}/build/lib"]
    assert "OCL_ICD_FILENAMES" not in found.environment


def test_matrix_goes_on_past_a_missing_release_and_compares_only_this_run(tmp_path, monkeypatch):
    first, broken, last = matrix.KNOWN[:3]
    touch(tmp_path, f"{broken}/results.json")
    commands = []

    def installed(release):
        if release == broken:
            raise NoRuntimeError("no such wheel")
        return Path(release)

    def urcts(command, *arguments):
        commands.append((command, *(getattr(word, "name", word) for word in arguments)))
        if command == "run":
            touch(arguments[3], "results.json")
        return 0

    monkeypatch.setattr(matrix, "installed", installed)
    monkeypatch.setattr(matrix, "urcts", urcts)

    code = matrix.main([*(f"--release={each}" for each in (last, first, broken)), f"--out={tmp_path}", "-x"])

    assert code == NoRuntimeError.exit_code
    assert commands == [
        ("run", "--runtime", first, "--out", first, "--backend", "opencl", "-x"),
        ("run", "--runtime", last, "--out", last, "--backend", "opencl", "-x"),
        ("compare", first, last),
    ]


def test_matrix_refuses_another_runtime(tmp_path, capsys):
    assert matrix.main([f"--out={tmp_path}", "--runtime=build"]) == 2
    assert "--release" in capsys.readouterr().err

"""The real Level Zero adapters over the stand-in: what runs, what is caught, and how it is labelled."""

from pathlib import Path

import pytest

from standins.level_zero.build import LIBRARY, build
from tests.running import run_tests, urcts
from tools.reproducers import stand_in_environment
from urcts.cache import cache_folder
from urcts.errors import NoRuntimeError
from urcts.report import rerun

pytestmark = pytest.mark.skipif(
    not Path("/usr/include/level_zero/ze_api.h").exists(), reason="needs the headers of libze-dev"
)

FOLDER = cache_folder() / "stand-ins" / "level_zero"
ADAPTERS = ["level_zero", "level_zero_v2"]

ORDERING = [
    f"*::test_command_waits_for_every_event[{command}-*" for command in ("usm_copy", "buffer_fill", "launch")
]
FAILED_LINK = "*::test_failed_link_leaves_a_log_or_no_program[undefined_symbol-*"
KERNEL = "*::test_two_objects_link_and_run[caller_first-*"
HINTS = "*::test_hint_gives_a_sync_point_and_keeps_the_data[*"
REFUSED = "*::test_claimed_properties_leave_the_range_alone[*"


def run(folder, cases, device="0", **variables):
    """These cases, on the first device of each adapter."""
    words = ["run", "--backend=level_zero", "--layers=none", "--retries=0", "-n", "1", f"--out={folder}"]
    words += [f"--device={adapter}-urcts-stand-in-{device}" for adapter in ADAPTERS]
    words += [f"--case={case}" for case in cases]
    return urcts(*words, folder=folder, **build(FOLDER), **variables)


def on_both_adapters(done, name):
    cases = [case for case in done.results.cases if name in case.id]
    assert len({case.device for case in cases}) == len(ADAPTERS), done.output
    return cases


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    return run(tmp_path_factory.mktemp("healthy"), [*ORDERING, FAILED_LINK, KERNEL, HINTS, REFUSED])


def test_results_are_labelled_emulated(healthy):
    assert [device.adapter for device in healthy.results.devices] == ADAPTERS
    assert all(device.emulated for device in healthy.results.devices)
    assert all(case.emulated for case in healthy.results.cases)
    assert "emulated" in healthy.output


def test_a_linked_kernel_runs(healthy):
    assert {case.status for case in on_both_adapters(healthy, "link_and_run")} == {"passed"}


def test_a_failed_link_leaves_a_program_whose_log_is_read(healthy):
    for case in on_both_adapters(healthy, "test_failed_link"):
        assert case.status == "passed"
        assert case.called["urProgramLink"] == ["PROGRAM_LINK_FAILURE"]
        assert case.called["urProgramGetBuildInfo"] == ["SUCCESS"]


@pytest.mark.parametrize("hint", ["USMPrefetchExp", "USMAdviseExp"])
def test_hints_run_in_command_buffers(healthy, hint):
    assert {case.status for case in on_both_adapters(healthy, hint)} == {"passed"}


def test_a_refused_feature_is_skipped(healthy):
    for case in on_both_adapters(healthy, "test_claimed_properties"):
        assert case.status == "skipped"
        assert "a cooperative launch of several groups" in case.message


def test_a_dropped_wait_is_caught(healthy, tmp_path):
    faulty = run(tmp_path, ORDERING, URCTS_STANDIN_FAULT="drop_wait")

    without_fault = {case.key: case.status for case in healthy.results.cases}
    assert len(faulty.results.cases) == len(ORDERING) * len(ADAPTERS)
    for case in faulty.results.cases:
        assert (without_fault[case.key], case.status, case.expected) == ("passed", "failed", False), case.key
    assert faulty.exit_code == 1


def test_a_launch_that_lacks_an_argument_fails_and_does_not_skip(tmp_path):
    source = """
        @checks(LAUNCH)
        def test_launch(ur, queue, kernels, memory):
            with raises("SUCCESS", "INVALID_ARGUMENT"):
                ur.launch(queue, kernels("basic.fill"), 4, [memory.buffer(16)])
    """
    done = run_tests(
        tmp_path, source, "--device=level_zero-urcts-stand-in-0", backend="level_zero", **build(FOLDER)
    )

    assert (done.exit_code, done.statuses()) == (1, ["failed"]), done.output
    assert "the adapter misuses the driver: a launch with an argument that was never set" in done.output


def test_globals_and_libraries_need_the_options_of_intels_compiler(tmp_path):
    source = """
        @pytest.fixture(params=["with", "without"])
        def options(request, native, monkeypatch):
            if request.param == "without":
                monkeypatch.setattr(native, "globals_option", None)
                monkeypatch.setattr(native, "library_option", None)

        @checks("urProgramGetGlobalVariablePointer")
        def test_global(ur, device, kernels, options):
            program = kernels.with_variables("device_globals", ["table"])
            ur.urProgramGetGlobalVariablePointer(device, program, "table")

        @checks("urProgramDynamicLinkExp")
        def test_library(ur, context, kernels, options):
            programs = [kernels.for_dynamic_link(name) for name in ("link_caller", "link_callee")]
            ur.urProgramDynamicLinkExp(context, phPrograms=programs)
    """
    done = run_tests(
        tmp_path, source, "--device=level_zero-urcts-stand-in-0", backend="level_zero", **build(FOLDER)
    )

    for name in ("global", "library"):
        statuses = [done.case(f"test_{name}[{option}-").status for option in ("with", "without")]
        assert statuses == ["passed", "failed"], done.output


def test_a_device_that_was_left_out_is_no_peer(tmp_path):
    """The older model has no sub-devices, which would take a peer's place."""
    cases = ["conformance/multi_device/test_contexts.py::*"]
    done = run(tmp_path, cases, "older-0", URCTS_STANDIN_MODEL="older")

    assert done.results.cases and not [case.id for case in done.results.cases if case.peers]
    assert "passed" not in done.statuses()


@pytest.mark.parametrize(("model", "integrated", "v1_uses_lists"), [("integrated", 1, 1), ("older", 0, 0)])
def test_the_adapters_take_other_paths_on_a_model(tmp_path, model, integrated, v1_uses_lists):
    source = f"""
        import numpy as np

        @checks("urQueueGetNativeHandle")
        def test_paths(ur, device, queue):
            note = np.zeros(1, np.int32)
            ur.urQueueGetNativeHandle(queue, pDesc=dict(pNativeData=note.ctypes.data))
            assert (ur.info(device, "IS_INTEGRATED_GPU"), note[0]) == ({integrated}, {v1_uses_lists})
    """
    slug = f"level_zero-urcts-stand-in-{model}" + ("" if integrated else "-0")
    variables = build(FOLDER) | {"URCTS_STANDIN_MODEL": model}
    done = run_tests(tmp_path, source, f"--device={slug}", backend="level_zero", **variables)

    assert done.statuses() == ["passed"], done.output
    assert rerun.options(done.results.devices[0], None) == ["--backend", "level_zero", "--model", model]
    assert stand_in_environment(done.results.devices[0]) == variables


def test_a_second_build_does_nothing():
    build(FOLDER)
    built = (FOLDER / LIBRARY).stat().st_mtime_ns
    build(FOLDER)
    assert (FOLDER / LIBRARY).stat().st_mtime_ns == built


def test_missing_headers_name_their_package(tmp_path):
    with pytest.raises(NoRuntimeError, match="install libze-dev"):
        build(tmp_path, headers=tmp_path)

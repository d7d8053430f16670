"""One fault for each of the areas that maintainers care most about. `nox -s faults` tries all of them."""

import pytest

from tests.running import run_with_fault

FAULTS = {
    "retain_lost:urAdapterRetain": "adapter/test_get.py",
    "teardown_not_counted:urAdapterGet": "loader/test_lifecycle.py",
    "one_thread:urContextCreate": "loader/test_lifecycle.py::test_runtime_outlives_its_starting_thread",
    "stray_thread:urLoaderInit": "loader/test_unloading.py::test_process_outlives_the_unloaded_loader",
    "one_life:urLoaderInit": "loader/test_unloading.py::test_unloaded_loader_is_loaded_again_and_works",
    "platform_unwritten:urPlatformCreateWithNativeHandle": "platform/test_native_handle.py",
    "metadata_refused:urProgramCreateWithBinary": "program/test_create_with_binary.py",
    "failed_link_output_unwritten:urProgramLink": "program/test_link.py",
    "hint_breaks_chain:urCommandBufferAppendUSMPrefetchExp": "command_buffer/test_hints.py",
}


def test_they_pass_with_no_fault(tmp_path):
    run = run_with_fault(tmp_path, "", [], *(f"conformance/{file}" for file in FAULTS.values()))
    assert run.exit_code == 0, run.output


@pytest.mark.parametrize(("fault", "file"), FAULTS.items())
def test_the_fault_fails_a_case(tmp_path, fault, file):
    run = run_with_fault(tmp_path, fault, [], f"conformance/{file}")

    assert run.exit_code == 1, run.output
    assert [case for case in run.results.cases if case.failures and not case.expected], run.output

"""`nox -s failing`: what it catches, what it lets pass, and that no other run knows of it."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.running import Run, compile_c, environment, urcts
from tools.failing import build
from urcts.paths import SUITE

FIRST = "conformance/commands/test_failing_driver.py::test_first_command_of_a_queue"
HEADERS = Path(sys.prefix, "include")

#: Lies between the adapter and the failing layer, and mishandles each kind of command in another way.
WRONG_LAYER = r"""
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <unistd.h>

static cl_icd_dispatch below, layer;
#define EVENTS cl_uint count, const cl_event *waits, cl_event *event

static cl_int crashes(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
  if (below.clSetKernelArg(kernel, index, size, value)) abort();
  return CL_SUCCESS;
}
static cl_int lies(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                   const size_t *size, const size_t *local, EVENTS) {
  below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, size, local, count, waits, event);
  return CL_SUCCESS;
}
static cl_int hangs(cl_command_queue queue, cl_mem buffer, const void *unit, size_t width, size_t offset,
                    size_t size, EVENTS) {
  if (below.clEnqueueFillBuffer(queue, buffer, unit, width, offset, size, count, waits, event))
    for (;;) pause();
  return CL_SUCCESS;
}
static cl_int stays_broken(cl_command_queue queue, cl_mem from, cl_mem to, size_t start, size_t offset,
                           size_t size, EVENTS) {
  static cl_int error;
  if (!error) error = below.clEnqueueCopyBuffer(queue, from, to, start, offset, size, count, waits, event);
  return error;
}
static cl_int never_works(void) { return CL_INVALID_OPERATION; }

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out) {
  *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}
cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *count,
                   const cl_icd_dispatch **out) {
  layer = below = *target;
  layer.clSetKernelArg = crashes;
  layer.clEnqueueNDRangeKernel = lies;
  layer.clEnqueueFillBuffer = hangs;
  layer.clEnqueueCopyBuffer = stays_broken;
  layer.clEnqueueCopyBufferRect = (void *)never_works;
  *count = entries;
  *out = &layer;
  return CL_SUCCESS;
}
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target, cl_uint *count,
                                 const cl_icd_dispatch **out, const cl_properties *properties) {
  return clInitLayer(entries, target, count, out);
}
"""
ROWS = ["launch", "buffer_fill", "buffer_copy", "rect_copy", "buffer_read"]


def failing(folder, rows, *arguments, **variables):
    words = [f"--out={folder}", "--retries=0", "-n", "1", *(f"--case={FIRST}[{row}-*" for row in rows)]
    done = subprocess.run(
        [sys.executable, "-m", "tools.failing.run", *words, *arguments],
        env=environment(**variables),
        cwd=SUITE,
        capture_output=True,
        text=True,
        timeout=600,
    )
    return Run(done.returncode, done.stdout + done.stderr, folder)


def symptoms(run, row):
    return [failure.symptom for failure in run.case(f"[{row}-").failures]


@pytest.fixture(scope="module")
def right(tmp_path_factory):
    return failing(tmp_path_factory.mktemp("right"), ROWS)


@pytest.fixture(scope="module")
def wrong(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wrong")
    compile_c(WRONG_LAYER, "-shared", f"-I{HEADERS}", "-o", folder / "libwrong.so")
    return failing(folder / "out", ROWS, OPENCL_LAYERS=folder / "libwrong.so")


def test_a_right_runtime_passes_as_emulated(right):
    assert (right.exit_code, right.statuses()) == (0, ["passed"] * len(ROWS)), right.output
    assert all(case.emulated for case in right.results.cases)
    assert right.case("[buffer_copy-").called["urEnqueueMemBufferCopy"] == ["OUT_OF_HOST_MEMORY", "SUCCESS"]


def test_a_crash_is_charged_to_its_case_and_hides_no_later_call(wrong):
    launch = "urEnqueueKernelLaunchWithArgsExp"

    assert symptoms(wrong, "launch") == [
        f"the command left wrong bytes (clEnqueueNDRangeKernel failed in {launch}, which succeeded)",
        f"SIGABRT in {launch} (clSetKernelArg failed in {launch})",
    ]
    assert [wrong.case(f"[{row}-").status for row in ("launch", "buffer_read")] == ["crashed", "passed"]
    assert wrong.exit_code == 1


def test_a_hang_is_caught(wrong):
    assert wrong.case("[buffer_fill-").status == "timed_out"
    assert symptoms(wrong, "buffer_fill") == [
        "timed out in urEnqueueMemBufferFill (clEnqueueFillBuffer failed in urEnqueueMemBufferFill)"
    ]


def test_the_call_must_work_afterwards(wrong):
    assert symptoms(wrong, "buffer_copy") == [
        "urEnqueueMemBufferCopy returned OUT_OF_HOST_MEMORY, expected SUCCESS "
        "(clEnqueueCopyBuffer failed in urEnqueueMemBufferCopy, which returned an error)"
    ]


def test_what_goes_wrong_anyway_is_left_to_the_other_tests(wrong):
    case = wrong.case("[rect_copy-")

    assert case.status == "skipped"
    assert "even if no driver call fails" in case.message


def test_the_gate_says_how_to_run_a_case_again(wrong):
    assert "nox -s failing --" in wrong.output


def test_a_failing_driver_never_passes_as_hardware(tmp_path):
    words = ["run", "--backend=opencl", f"--out={tmp_path}", "-n", "1", f"--case={FIRST}[buffer_read-*"]

    assert urcts(*words, folder=tmp_path, **build.opencl()).statuses() == ["skipped"]


def test_no_other_run_has_these_cases():
    files = sorted(SUITE.glob("conformance/*/test_failing_driver.py"))

    listed = urcts("run", "--backend=opencl", "--collect-only", "-n", "1", *files)

    assert files and "test_failing_driver.py::" not in listed.output


@pytest.mark.skipif(not Path("/usr/include/level_zero").exists(), reason="needs the headers of libze-dev")
def test_both_level_zero_adapters_see_the_stand_in_fail(tmp_path):
    run = failing(tmp_path, ["usm_fill"], "--backend=level_zero")

    assert [device.adapter for device in run.results.devices] == ["level_zero", "level_zero_v2"], run.output
    assert len(run.results.cases) == 2
    for case in run.results.cases:
        assert "OUT_OF_HOST_MEMORY" in case.called["urEnqueueUSMFill"]


def test_the_layer_knows_where_each_function_has_its_status():
    functions = build.opencl_functions(HEADERS / "CL")

    assert [functions[name] for name in ("clFinish", "clCreateContext", "clEnqueueMapBuffer")] == [-1, 5, 9]
    assert not {"clSVMAlloc", "clSVMFree", "clUnloadPlatformCompiler"} & functions.keys()

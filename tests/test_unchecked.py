"""A check that does not happen is never a pass, and a test that cannot run says so."""

import re
from pathlib import Path

import pytest

from tests.running import compile_c, run_arguments, run_tests, run_with_fault, urcts
from urcts.paths import EXPECTATIONS
from urcts.runtime.locate import locate

WAITS = "conformance/order/test_wait_list.py::test_command_waits_for_every_event[usm_copy-opencl]"
STABLE = "conformance/adapter/test_get.py::test_handles_are_stable[opencl]"

#: What the body or the mark says, and what the failure must then say.
SLIPS = {
    "function": ("ur.urQueueFinsh(queue)", "there is no urQueueFinsh", "urQueueFinish"),
    "asked_function": ('ur.has("urQueueFinsh")', "there is no urQueueFinsh", "urQueueFinish"),
    "parameter": (
        "ur.urEnqueueEventsWait(queue, phEvnt=OUT)",
        "urEnqueueEventsWait has no phEvnt",
        "phEvent",
    ),
    "null_parameter": ("ur.urEnqueueEventsWait(queue, phEvnt=None)", "has no phEvnt", "phEvent"),
    "field": ('ur.urQueueCreate(context, device, {"flgs": 0})', "ur_queue_properties_t has no flgs", "flags"),
    "flag": ('ur.urMemBufferCreate(context, "READ_WRTE", 4)', "has no READ_WRTE", "READ_WRITE"),
    "struct": (
        'ur.urQueueCreate(context, device, {"pNext": struct("ur_queue_indx_properties_t")})',
        "no ur_queue_indx",
        "ur_queue_index_properties_t",
    ),
    "query": ('ur.info(device, "VENDOR_IDD")', "has no VENDOR_IDD", "VENDOR_ID"),
    "feature": ('needs("IMAGE_SUPORT")', "has no IMAGE_SUPORT", "IMAGE_SUPPORT"),
    "later_feature": (
        'needs("HOST_PIPE_READ_WRITE_SUPPORT", "IMAGE_SUPORT")',
        "no IMAGE_SUPORT",
        "IMAGE_SUPPORT",
    ),
    "compared_code": ('raises("SUCCESS").__enter__().code == "SUCESS"', "has no SUCESS", "SUCCESS"),
    "no_capability": ('needs("MAX_COMPUTE_UNITS")', "is not a capability", "ur.info"),
    "unsupported": ('unsupported("IMAGE_SUPORT", "why")', "there is no IMAGE_SUPORT", "IMAGE_SUPPORT"),
    "compared": ('ur.info(device, "TYPE") == "GPUU"', "has no GPUU", "GPU"),
    "member": (
        '"PROFILNG_ENABLE" in ur.info(device, "QUEUE_PROPERTIES")',
        "no PROFILNG_ENABLE",
        "PROFILING_ENABLE",
    ),
    "code": ('raises("SUCCESS", "INVALID_VALU").__enter__()', "has no INVALID_VALU", "INVALID_VALUE"),
    "claimed_function": ('@checks("urQueueFinsh")', "there is no urQueueFinsh", "urQueueFinish"),
    "quotation": (
        '@checks("urQueueFinish", says="Blocks untill all")',
        'not say "Blocks untill all"',
        "Blocks until all",
    ),
    "claimed_code": ('@checks("urQueueFinish", returns="INVALID_QUEU")', "Returns INVALID_QUEU", "nearest"),
    "enumerator": ('@checks("urQueueGetInfo", enumerator="FLAGSS")', "there is no FLAGSS", "FLAGS"),
}

OTHERS = """
@checks("urQueueFinish")
def test_thread(ur, queue):
    import threading
    ur.urQueueFinish(queue)
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()

@checks("urQueueFinish")
def test_older_name(ur):
    ur.urKernelSetArgLocal()

@checks("urQueueFinish")
@pytest.mark.parametrize("first", ["unsupported", "skipped"])
@pytest.mark.parametrize("later", ["right", "wrong"])
def test_variations(ur, queue, first, later):
    with variation("first"):
        needs("HOST_PIPE_READ_WRITE_SUPPORT") if first == "unsupported" else skip("no way")
    with variation("later"):
        ur.urQueueFinish(queue)
        check(later == "right", "it is wrong")

@checks("urEventWait")
@pytest.mark.parametrize("patience", [None, 0.1])
def test_hold_runs_out(ur, hold, patience):
    held = hold(patience=patience)
    ur.urEventWait(phEventWaitList=[held])
    held.check(False, "it ran early")

@checks("urQueueFinish")
def test_stalled_hold(ur, queue, hold):
    import time
    held = hold(patience=0.1)
    time.sleep(0.3)
    ur.urQueueFinish(queue)
    check(held.active, "the hold ran out")

@checks("urQueueFinish")
def test_busy_hold(ur, queue, hold):
    import time
    held = hold(patience=0.4)
    for _ in range(40):
        ur.urQueueFinish(queue)
        time.sleep(0.02)
    check(held.active, "the hold ran out")
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    tests = []
    for name, (text, *_) in SLIPS.items():
        mark, body = (text, "pass") if text.startswith("@") else ('@checks("urQueueFinish")', text)
        tests.append(f"{mark}\ndef test_{name}(ur, device, context, queue):\n    {body}\n")
    folder = tmp_path_factory.mktemp("own")
    (folder / "none.toml").write_text("format = 1\n")
    return run_tests(folder, "\n".join([*tests, OTHERS]), "--expectations", "none.toml")


@pytest.mark.parametrize("name", SLIPS)
def test_a_misspelt_name_fails_with_its_place_and_the_nearest_name(own, name):
    text, symptom, nearest = SLIPS[name]
    case = own.case(f"test_own.py::test_{name}[")

    failure = case.failures[0]
    file, _, line = failure.where.rpartition(":")
    assert (own.exit_code, case.status, case.expected) == (1, "failed", False)
    assert symptom in failure.symptom and nearest in failure.detail
    assert Path(file).read_text().splitlines()[int(line) - 1].strip() == text


def test_a_name_of_an_older_release_only_skips(own):
    assert own.case("test_older_name").status == "skipped"


def test_an_exception_in_a_thread_fails_its_case(own):
    assert own.case("test_thread").message == "the test raised ZeroDivisionError in a thread"


@pytest.mark.parametrize("first", ["unsupported", "skipped"])
def test_a_variation_that_cannot_run_hides_no_later_one(own, first):
    assert own.case(f"[wrong-{first}").message == "it is wrong (later)"
    assert own.case(f"[right-{first}").status == first


@pytest.mark.parametrize("patience", ["None", "0.1"])
def test_a_case_whose_hold_ran_out_has_not_passed(own, patience):
    case = own.case(f"test_hold_runs_out[{patience}")

    assert (case.status, case.unchecked) == ("skipped", ["a hold ran out in urEventWait"])
    assert case.lacks == ["urEventWait blocks"]


def test_a_short_patience_is_for_calls_and_not_for_a_stalled_test(own):
    assert own.case("test_stalled_hold").status == "passed"


def test_a_hold_lasts_while_the_test_makes_progress(own):
    assert own.case("test_busy_hold").status == "passed"


@pytest.mark.parametrize(
    ("source", "symptom"),
    [
        ("pytest.importorskip('no_such_module')", "skips itself"),
        ("no_such_name", "cannot be collected"),
    ],
)
def test_a_file_that_gives_no_cases_fails(tmp_path, source, symptom):
    run = run_tests(tmp_path, source, "conformance/device/test_wait.py")

    assert run.exit_code == 1
    assert run.case("process::collection").message == f"test_own.py {symptom}"


@pytest.mark.parametrize("slip", ["chekc(False)", "[][0]"])
def test_an_exception_is_not_excused_by_an_unsupported_variation(tmp_path, slip):
    source = f"""
        @checks("urQueueFinish")
        def test_slip(ur):
            with variation("first"):
                needs("HOST_PIPE_READ_WRITE_SUPPORT")
            {slip}
    """
    assert run_tests(tmp_path, source).case("test_slip").message.startswith("the test raised")


def test_a_test_that_has_lost_all_its_parameters_fails(tmp_path):
    run = run_tests(tmp_path, "@pytest.mark.parametrize('name', [])\ndef test_each(ur, name): pass")

    assert run.exit_code == 1
    assert "test_own.py:4: the test does not fit the header: it has no cases" in run.output


def changed_header(tmp_path, old, new):
    text = Path(locate().header).read_text()
    assert old in text
    (tmp_path / "ur_api.h").write_text(text.replace(old, new))
    return ["--header", tmp_path / "ur_api.h"]


def test_a_renamed_parameter_fails_until_it_is_accepted(tmp_path):
    (tmp_path / "ours.toml").write_text(EXPECTATIONS.read_text())
    known = ["--expectations", tmp_path / "ours.toml"]
    header = changed_header(tmp_path, "phEventWaitList", "phDependencies")

    cases = [WAITS.replace("usm_copy", "*"), "conformance/event/test_wait.py::*", STABLE]

    run = urcts(*run_arguments(tmp_path, cases), *header, *known, folder=tmp_path)

    assert run.exit_code == 1
    assert re.search(r"conformance/order/test_wait_list.py:\d+: .* it has no cases", run.output)
    assert re.search(r"\.py:\d+: .* has no phEventWaitList.* the nearest is \w+", run.output)
    assert urcts("expect", tmp_path, *known).exit_code == urcts("gate", tmp_path, *known).exit_code == 0
    assert 'kind = "suite"' in (tmp_path / "ours.toml").read_text()


def test_a_new_entry_point_with_no_valid_call_fails(tmp_path):
    declaration = "UR_APIEXPORT ur_result_t UR_APICALL urQueueFlush("
    new = "UR_APIEXPORT ur_result_t UR_APICALL urGetQueueProcAddrTable(\n/// [in] a count\nuint32_t turns);\n"
    header = changed_header(tmp_path, declaration, f"{new}/// @brief Flush\n{declaration}")
    selection = ["--entry-point", "urGetQueueProcAddrTable", "conformance/arguments"]

    run = urcts("run", "--backend", "opencl", "--retries", "0", "--out", tmp_path, *header, *selection)

    assert run.exit_code == 1
    assert (
        "conformance/arguments/defaults.py:" in run.output
        and "no valid value for uint32_t turns" in run.output
    )


@pytest.mark.parametrize("more", [[], [STABLE]], ids=["alone", "beside another"])
def test_a_case_that_matches_nothing_is_an_error(tmp_path, more):
    run = urcts(*run_arguments(tmp_path, [STABLE.replace("stable", "stabel"), *more]))

    assert run.exit_code == 2
    assert f"the nearest is {STABLE}" in run.output


@pytest.fixture
def no_pyopencl(tmp_path):
    (tmp_path / "pyopencl.py").write_text("raise ImportError('not here')")
    return {"PYTHONPATH": tmp_path}


def test_a_run_with_no_oracle_stops_with_the_command_that_installs_it(tmp_path, no_pyopencl):
    run = urcts(*run_arguments(tmp_path / "out", [STABLE]), **no_pyopencl)

    assert run.exit_code == 3
    assert run.output.count('pip install "urcts[opencl]"') == 1


def test_going_without_the_oracle_is_correct_and_labelled(tmp_path, no_pyopencl):
    cases = [STABLE, WAITS, "*::test_command_outlives_all_that_it_was_given[barrier-*", "*[sampler-opencl]"]

    run = urcts(
        *run_arguments(tmp_path / "out", cases), "--without-oracle", folder=tmp_path / "out", **no_pyopencl
    )

    assert run.exit_code == 0, run.output
    assert "without the oracle" in run.output.splitlines()[-2]
    assert run.case(WAITS).status == "skipped"


@pytest.mark.parametrize("death", ["segv:urQueueCreate", "result=UNKNOWN:urQueueCreate"])
def test_a_known_deviation_may_not_ruin_the_device(tmp_path, death):
    known = "conformance/queries/test_every_query.py::test_query[urDeviceGetInfo-VENDOR_ID-opencl]"

    run = run_with_fault(tmp_path, death, [known])

    assert (run.exit_code, run.case(known).expected) == (1, True)
    assert "urQueueCreate" in run.case("process::health").message and known in run.output


@pytest.mark.parametrize(
    ("fault", "case"),
    [
        ("result=UNSUPPORTED_FEATURE:urContextSetExtendedDeleter", "conformance/lifetime/test_deleter.py::*"),
        ("hide=COMMAND_BUFFER_SUPPORT_EXP", "conformance/command_buffer/test_long.py::*"),
    ],
)
def test_the_adapter_may_not_lose_a_feature(tmp_path, fault, case):
    run = run_with_fault(tmp_path, fault, [case])

    assert run.exit_code == 1 and "lost" in run.output


def thin_loader(tmp_path, body):
    """In front of the embedded loader, with some functions replaced. `real(f)` is the function itself."""

    embedded = locate()
    source = f'#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdbool.h>\n#include "{embedded.header}"\n'
    source += f"#define real(f) ((__typeof__(f) *)dlsym(RTLD_NEXT, #f))\n{body}"
    compile_c(
        source, "-shared", "-x", "none", "-Wl,--no-as-needed", embedded.loader, "-o", tmp_path / "thin.so"
    )
    return ["--loader", tmp_path / "thin.so", "--header", embedded.header]


LOSSES = {
    "a failed link gives no program": (
        "*::test_failed_link_leaves_a_log_or_no_program[undefined_symbol-*",
        """ur_result_t urProgramLink(ur_context_handle_t c, uint32_t n, const ur_program_handle_t *in,
                                     const char *options, ur_program_handle_t *out) {
             ur_result_t result = real(urProgramLink)(c, n, in, options, out);
             if (result) *out = 0;
             return result; }""",
    ),
    "urQueueFlush": (
        "*::test_flushed_commands_complete_with_no_wait[in_order-*",
        "ur_result_t urQueueFlush(ur_queue_handle_t queue) { return real(urQueueFinish)(queue); }",
    ),
    "the platform has no default device": (
        "*::test_default_is_among_all[urDeviceGet-*",
        """ur_result_t urDeviceGet(ur_platform_handle_t p, ur_device_type_t type, uint32_t n,
                                   ur_device_handle_t *out, uint32_t *count) {
             if (type == UR_DEVICE_TYPE_DEFAULT) type = UR_DEVICE_TYPE_FPGA;
             return real(urDeviceGet)(p, type, n, out, count); }""",
    ),
    "urEnqueueEventsWait blocks": (
        WAITS,
        """ur_result_t urEnqueueEventsWait(ur_queue_handle_t queue, uint32_t n,
                                           const ur_event_handle_t *waits, ur_event_handle_t *event) {
             if (n) real(urEventWait)(n, waits);
             return real(urEnqueueEventsWait)(queue, n, waits, event); }""",
    ),
}  # fmt: skip


@pytest.mark.parametrize("loss", LOSSES)
def test_the_adapter_may_not_lose_what_the_spec_only_permits(tmp_path, loss):
    case, body = LOSSES[loss]

    run = urcts(*run_arguments(tmp_path / "out", [case]), *thin_loader(tmp_path, body))

    assert run.exit_code == 1, run.output
    assert any("lost" in line and loss in line for line in run.output.splitlines()), run.output


@pytest.mark.parametrize(("condition", "exit_code"), [("!mkdir(ONCE, 0700)", 0), ("1", 1)])
def test_a_call_that_blocks_is_lost_only_if_it_blocks_again(tmp_path, condition, exit_code):
    body = f"""#include <sys/stat.h>
        #define ONCE "{tmp_path}/blocked"
        ur_result_t urEnqueueUSMMemcpy(ur_queue_handle_t queue, bool blocking, void *to, const void *from,
                                       size_t size, uint32_t n, const ur_event_handle_t *waits,
                                       ur_event_handle_t *event) {{
          if (n && {condition}) real(urEventWait)(n, waits);
          return real(urEnqueueUSMMemcpy)(queue, blocking, to, from, size, n, waits, event); }}"""
    case = "conformance/order/test_neighbours.py::test_consumers_wait_for_the_command[usm_copy-opencl]"

    run = urcts(*run_arguments(tmp_path / "out", [case]), *thin_loader(tmp_path, body), "--retries", "1")

    assert "Trying 1 case again" in run.output and run.exit_code == exit_code, run.output

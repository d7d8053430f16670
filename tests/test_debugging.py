"""From a failure to its line: stacks, the debugger, sanitizers and other tools, with the faulty loader."""

import re
import resource
import shlex
from pathlib import Path

import pytest

from tests.running import compile_c, faulty_loader, run_arguments, run_tests, run_with_fault, urcts
from tests.test_deaths import RETAIN, STABLE
from urcts.paths import SUITE
from urcts.results.blame import own_frames
from urcts.runtime import sanitizers

LEAK_LOOP = "conformance/lifetime/test_object_leaks.py::test_object_leaks_nothing[sampler-opencl]"
FRESH = "conformance/loader/test_lifecycle.py::test_process_starts_works_and_exits[without_teardown-opencl]"
LOUD_FAULTS = (SUITE / "tools/faulty/core/loud.c").read_text().splitlines()


def source_of(frame):
    assert Path(frame.file).name == "loud.c"
    return LOUD_FAULTS[frame.line - 1].strip()


def debugged(fault, case, *commands, arguments=(), **keywords):
    debugger = shlex.join(["gdb", "-nx", "-batch", *(word for each in commands for word in ("-ex", each))])
    options = ["--backend", "opencl", "--layers", "none", *faulty_loader(), "--debugger", debugger]
    return urcts("debug", case, *options, *arguments, URCTS_FAULT=fault, **keywords).output


def test_a_crash_in_a_leak_loop_has_its_call_and_its_line(tmp_path):
    run = run_with_fault(tmp_path, "segv:urSamplerRetain:20", [LEAK_LOOP])

    [failure] = run.case(LEAK_LOOP).failures
    innermost, outermost = failure.stack[0], failure.stack[-1]
    assert failure.symptom == "SIGSEGV in urSamplerRetain"
    assert (innermost.library, innermost.function) == ("libur_loader.so.0", "touch_null")
    assert source_of(innermost) == "*(volatile int *)NULL = 0;"
    assert outermost.function == "urSamplerRetain"
    assert innermost.text in run.output


def test_a_crash_or_hang_in_two_threads_has_their_call(tmp_path):
    source = """
        import threading

        @checks("urAdapterRetain")
        def test_threads(ur, adapter):
            threads = [threading.Thread(target=ur.urAdapterRetain, args=[adapter]) for _ in range(2)]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
    """
    for fault, symptom, function in [
        ("abort", "SIGABRT", "abort_call"),
        ("hang", "timed out", "wait_for_ever"),
    ]:
        run = run_tests(
            tmp_path, source, *faulty_loader(), "--timeout", 6, URCTS_FAULT=f"{fault}:urAdapterRetain"
        )

        [failure] = run.case("test_threads").failures
        assert failure.symptom == f"{symptom} in urAdapterRetain"
        assert function in [frame.function for frame in failure.stack]


@pytest.mark.parametrize(
    ("fault", "case", "function"),
    [
        ("segv:urAdapterRetain", RETAIN.partition("::")[2], "touch_null"),
        ("hang:urAdapterRetain", RETAIN, "wait_for_ever"),
        ("exit0:urAdapterRetain", RETAIN, "exit0"),
        ("crash_at_exit:urContextCreate", FRESH, "crash_now"),
    ],
    ids=["crash", "hang", "exit", "fresh process"],
)
def test_the_debugger_stops_at_a_death(fault, case, function):
    output = debugged(fault, case, arguments=["--symptom", "timed out"] * fault.startswith("hang"))

    assert re.search(rf"^#\d+ .*\b{function} \(.* at \S*loud\.c:\d+$", output, re.M)


def test_the_debugger_stops_before_the_very_call_that_fails():
    output = debugged("result=UNKNOWN:urSamplerRetain:20", LEAK_LOOP, "finish")

    assert "Stopping in call 20 of urSamplerRetain" in output
    assert re.search(r"^#0 +urSamplerRetain \(", output, re.M)
    assert re.search(r"Value returned is .* UR_RESULT_ERROR_UNKNOWN", output)


def test_for_wrong_bytes_the_debugger_stops_in_the_command_and_not_in_the_read_after_it():
    case = "conformance/buffer/test_transfers.py::test_copy_within_one_buffer[urEnqueueMemBufferCopy-opencl]"
    output = debugged("one_byte_more:urEnqueueMemBufferCopy", case)

    assert re.search(r"^#0 +urEnqueueMemBufferCopy \(", output, re.M)


def test_nothing_expires_while_the_debugger_has_stopped(tmp_path):
    (tmp_path / "test_own.py").write_text(
        "from fixtures import *\n"
        "from fixtures import clock\n"
        "@checks('urAdapterRetain')\n"
        "def test_stopped(ur, adapter):\n"
        "    before = clock.now()\n"
        "    ur.urAdapterRetain(adapter)\n"
        "    print('the stop counts:', clock.now() - before >= 3)\n"
    )

    output = debugged("", "test_own.py::test_stopped", "shell sleep 3", "delete", "continue", cwd=tmp_path)

    assert "It ends as passed" in output and "counts: False\n" in output and "exited normally" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["debug", RETAIN, "--debugger", "no-such-gdb"], "no program 'no-such-gdb'"),
        (["debug", RETAIN, "--symptom", "purple"], "no failure has 'purple'"),
        (["run", "--debug"], "--debug needs one --case"),
        (["run", "--wrapper", "no-such-tool -q"], "no program 'no-such-tool'"),
        (["run", "--wrapper", "false", "--case", RETAIN, "-n", "1"], "false did not start a process"),
    ],
)
def test_a_wrong_request_names_its_cause(tmp_path, arguments, message):
    run = urcts(*arguments, "--backend", "opencl", cwd=tmp_path)

    assert run.exit_code == 2 and message in run.output


def test_each_sanitizers_report_fails_just_the_case_that_caused_it(tmp_path):
    faults = "use_after_free:urAdapterRetain,lose_memory:urSamplerRetain,overflow:urContextRetain"
    faults += ",lose_cycle:urQueueRetain"
    source = """
        @checks("urAdapterRetain")
        def test_freed(ur, adapter):
            ur.urAdapterRetain(adapter)

        def lose(ur, device):
            modes = {"normalizedCoords": True, "addressingMode": "REPEAT", "filterMode": "LINEAR"}
            ur.urSamplerRetain(ur.urSamplerCreate(ur.urContextCreate(phDevices=[device]), modes))

        @checks("urSamplerRetain")
        @pytest.mark.parametrize("place", ["here", "sandbox"])
        def test_lost(ur, device, sandbox, place):
            lose(ur, device) if place == "here" else sandbox.check(lose)

        @checks("urContextRetain")
        @pytest.mark.parametrize("turn", [1, 2])
        def test_overflow(ur, context, turn):
            ur.urContextRetain(context)

        @checks("urQueueRetain")
        def test_cycle(ur, queue):
            ur.urQueueRetain(queue)

        @checks("urContextGetInfo")
        def test_sound(ur, context):
            assert ur.info(context, "NUM_DEVICES") == 1
    """

    run = run_tests(tmp_path, source, *faulty_loader("address,undefined"), URCTS_FAULT=faults)

    found = {case.id.split("::")[1]: case.failures for case in run.results.cases}
    [cycle] = found.pop("test_cycle[opencl]")
    assert cycle.symptom == "LeakSanitizer: a cycle keeps what was made in urQueueRetain"
    freed = "AddressSanitizer: heap-use-after-free in urAdapterRetain", "(void)block[1];"
    lost = "LeakSanitizer: leak in urSamplerRetain", "*(volatile char *)malloc(100) = 0;"
    overflow = "UndefinedBehaviorSanitizer: signed-integer-overflow in urContextRetain", "most += 1;"
    assert {
        name: [(each.symptom, source_of(own_frames(each.stack)[0])) for each in failures]
        for name, failures in found.items()
    } == {
        "test_freed[opencl]": [freed],
        "test_lost[here-opencl]": [lost],
        "test_lost[sandbox-opencl]": [lost],
        "test_overflow[1-opencl]": [overflow],
        "test_overflow[2-opencl]": [overflow],
        "test_sound[opencl]": [],
    }
    assert run.exit_code == 1 and len(run.results.runtimes[0].sanitizers) == 2


@pytest.mark.parametrize(
    ("flags", "found"),
    [([], []), (["-fsanitize=address"], ["AddressSanitizer"]), (["-fsanitize=thread"], ["ThreadSanitizer"])],
)
def test_a_library_that_only_asks_whether_it_has_a_sanitizer_has_none(tmp_path, flags, found):
    source = "__attribute__((weak)) void __asan_init(void); int f(int *p) { return *p && __asan_init; }"
    compile_c(source, *flags, "-c", "-o", tmp_path / "loader.o")

    assert sanitizers.found_in([tmp_path / "loader.o"]) == found


def test_a_wrapper_gets_every_process_that_runs_a_case_and_its_output_is_shown(tmp_path):
    wrapper = """sh -c 'echo wrapping $(echo "$@" | grep -o "[a-z._]*$"); exec "$@"' sh"""

    run = urcts(*run_arguments(tmp_path, [FRESH]), "--wrapper", wrapper, folder=tmp_path)

    assert (run.exit_code, run.results.runtimes[0].wrapper) == (0, "sh")
    assert re.findall(r"wrapping (\S+)", run.output) == [
        "fixtures.session.case_runner",
        "urcts.runner.serving",
    ]


def test_a_tools_complaint_about_the_sandbox_fails_the_gate_and_stays_text(tmp_path):
    source = """
        def get(ur, device):
            ur.urDeviceRetain(device)
            check(False, "it is no fault of the exit")

        @checks("urDeviceRetain")
        def test_it(sandbox):
            sandbox.check(get)
    """
    tool = r"""sh -c '"$@"; case "$*" in *runner.serving) printf "::error::\033[2J\n"; exit 7;; esac' sh"""

    run = run_tests(tmp_path, source, "--wrapper", tool)

    assert run.exit_code == 1
    assert [failure.symptom for failure in run.case("process::exit").failures] == ["exit(7) at exit"]
    assert "\n| ::error::\\x1b[2J\n" in run.output


@pytest.mark.parametrize("options", [[], ["-s"]])
def test_the_output_of_a_case_that_passes_is_shown_on_request(tmp_path, options):
    run = run_with_fault(tmp_path, "overflow:urAdapterRetain", [RETAIN, STABLE], *options)

    shown = f"-- {RETAIN} on {run.case(RETAIN).device}\n| faulty loader: overflow in urAdapterRetain"
    assert (run.exit_code, shown in run.output, "faulty loader" in run.output) == (0, *[bool(options)] * 2)


def test_the_users_limit_on_core_files_stands(tmp_path):
    source = """
        import resource

        @checks("urAdapterRetain")
        def test_limit(ur, adapter):
            ur.urAdapterRetain(adapter)
            print("limit", resource.getrlimit(resource.RLIMIT_CORE)[0])
    """
    before = resource.getrlimit(resource.RLIMIT_CORE)
    if not before[1]:
        pytest.skip("core files are forbidden here")
    resource.setrlimit(resource.RLIMIT_CORE, (512, before[1]))
    try:
        assert "limit 512\n" in run_tests(tmp_path, source, "-s").output
    finally:
        resource.setrlimit(resource.RLIMIT_CORE, before)

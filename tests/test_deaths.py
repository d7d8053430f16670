"""Whatever a runtime does to its process, the run names it, loses nothing and exits as it must."""

import os
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

from tests.running import URCTS, environment, faulty_loader, run_arguments, run_tests, run_with_fault, urcts
from tools import made_up_results
from urcts.paths import EXPECTATIONS, SUITE
from urcts.results import store
from urcts.runner.plan import Outcome
from urcts.runner.run import gather

LINK = "conformance/program/test_link.py::test_two_objects_link_and_run[caller_first-opencl]"
ADAPTER_TESTS = "conformance/adapter/test_get.py::*"
RETAIN = "conformance/adapter/test_get.py::test_reference_count_through_get_retain_and_release[opencl]"
STABLE = "conformance/adapter/test_get.py::test_handles_are_stable[opencl]"
BINARIES = "conformance/program/test_create_with_binary.py::test_built_binary_loads_again_and_runs[*"
HINT = "conformance/command_buffer/test_hints.py::*DEFAULT-opencl]"


def expecting(tmp_path, status, symptom, case=RETAIN):
    file = tmp_path / "expected.toml"
    file.write_text(
        f"{EXPECTATIONS.read_text()}\n[[deviation]]\nid = 'staged'\nadapters = ['opencl']\nkind = 'adapter'\n"
        f"title = 't'\nspec = 's'\nreason = 'r'\ncases = ['{case}']\nsymptoms = ['{symptom}']\n"
        f"status = ['{status}']\n"
    )
    return ["--expectations", file]


@pytest.mark.parametrize(
    ("kind", "status", "cause"),
    [
        ("segv", "crashed", "SIGSEGV"),
        ("abort", "crashed", "SIGABRT"),
        ("exit0", "crashed", "exit(0)"),
        ("hang", "timed_out", "timed out"),
    ],
)
def test_a_death_is_charged_to_its_case_and_the_others_run(tmp_path, kind, status, cause):
    run = run_with_fault(tmp_path, f"{kind}:urAdapterRetain", [ADAPTER_TESTS, LINK], "--timeout", "10")

    case = run.case(RETAIN)
    assert (run.exit_code, case.status, case.expected) == (1, status, False)
    assert case.message == f"{cause} in urAdapterRetain"
    assert f"faulty loader: {kind} in urAdapterRetain" in case.output
    last_call = [step for step in case.trace if step["op"] == "call"][-1]
    assert (last_call["fn"], last_call["result"]) == ("urAdapterRetain", None)
    others = [other.status for other in run.results.cases if other is not case]
    assert set(others) == {"passed"} and len(others) >= 5
    assert run.results.complete
    for page in ("junit.xml", "pytest.html"):
        assert f"{cause} in urAdapterRetain" in (tmp_path / page).read_text()


@pytest.mark.parametrize(("known", "timeout"), [("urAdapterRetain", 300), ("urAdapterRelease", 6)])
def test_a_hang_is_cut_short_only_in_the_call_that_is_known_for_it(tmp_path, known, timeout):
    expected = expecting(tmp_path, "timed_out", f"timed out in {known}")
    run = run_with_fault(tmp_path, "hang:urAdapterRetain", [RETAIN], *expected, "--timeout", timeout)

    case, is_known = run.case(RETAIN), known == "urAdapterRetain"
    assert (case.status, case.expected, case.duration < timeout) == ("timed_out", is_known, is_known)


@pytest.mark.parametrize("function", ["urContextCreate", "urContextRelease"], ids=["setup", "teardown"])
def test_a_crash_in_a_fixture_counts_once(tmp_path, function):
    run = run_with_fault(tmp_path, f"segv:{function}", [LINK, STABLE])

    assert (run.exit_code, run.statuses()) == (1, ["crashed", "passed"])
    assert run.case(LINK).message == f"SIGSEGV in {function}"


def test_an_error_in_teardown_fails_the_case(tmp_path):
    run = run_with_fault(tmp_path, "result=UNKNOWN:urKernelRelease", [LINK])

    assert run.exit_code == 1
    assert run.case(LINK).message == "urKernelRelease returned UNKNOWN, expected SUCCESS in teardown"


@pytest.mark.parametrize(
    ("kind", "status"), [("segv", "crashed"), ("exit0", "crashed"), ("hang", "timed_out")]
)
def test_a_death_in_discovery_is_a_result(tmp_path, kind, status):
    run = run_with_fault(tmp_path, f"{kind}:urPlatformGet", [STABLE], "--timeout", "2")

    [case] = run.results.cases
    assert (run.exit_code, case.id, case.status) == (1, "process::discovery[opencl]", status)
    assert case.message.endswith("in urPlatformGet")


@pytest.mark.parametrize(("kind", "status"), [("crash_at_exit", "crashed"), ("hang_at_exit", "timed_out")])
def test_a_death_at_exit_fails_a_run_whose_cases_passed(tmp_path, kind, status):
    run = run_with_fault(tmp_path, f"{kind}:urAdapterRetain", [RETAIN])

    assert (run.exit_code, run.case(RETAIN).status) == (1, "passed")
    assert run.case("process::exit").status == status


def test_a_death_at_exit_does_not_hide_that_of_another_worker():
    symptoms = ["SIGABRT at exit", "SIGSEGV at exit"]
    deaths = [
        Outcome(made_up_results.case("", "crashed", each, id="process::exit[opencl]")) for each in symptoms
    ]
    discovery = SimpleNamespace(
        process_outcomes=[], targets=[], broken=[], absent=[], runtime=made_up_results.runtime()
    )

    [case] = gather(discovery, deaths).cases

    assert [failure.symptom for failure in case.failures] == symptoms


def test_a_crash_in_a_fresh_process_is_its_case_s(tmp_path):
    case = (
        "conformance/loader/test_lifecycle.py::test_process_starts_works_and_exits[without_teardown-opencl]"
    )

    run = run_with_fault(tmp_path, "crash_at_exit:urContextCreate", [case])

    assert (run.exit_code, run.case(case).status, run.case(case).message) == (1, "crashed", "SIGSEGV at exit")


def test_a_death_in_discovery_keeps_to_the_users_selector(tmp_path):
    selector = {"ONEAPI_DEVICE_SELECTOR": "opencl:*"}

    run = urcts(
        "run",
        "--out",
        tmp_path,
        "--case",
        STABLE,
        *faulty_loader(),
        folder=tmp_path,
        URCTS_FAULT="segv:urAdapterGet",
        **selector,
    )

    assert [case.id for case in run.results.cases] == ["process::discovery[opencl]"]


def test_a_skip_in_another_process_is_no_crash(tmp_path):
    source = """
        def give_up(*_):
            pytest.skip("not today")

        @checks("urAdapterGet", prose="x")
        def test_fresh(fresh):
            fresh(give_up)

        @checks("urAdapterGet", prose="x")
        def test_sandbox(sandbox):
            sandbox.check(give_up)
        """

    assert run_tests(tmp_path, source).statuses() == ["skipped", "skipped"]


@pytest.mark.parametrize(("corrupts", "later"), [(True, "passed"), (False, "crashed")])
def test_damage_from_a_failure_in_the_sandbox_does_not_reach_a_later_case(tmp_path, corrupts, later):
    source = f"""
        import os

        def damage(*_):
            os.environ["DAMAGED"] = "1"
            check(False, "it is refused")

        def use(ur, device):
            if "DAMAGED" in os.environ:
                os.abort()
            ur.urDeviceRetain(device)

        @checks("urDeviceRetain")
        def test_first(sandbox):
            sandbox.check(damage, corrupts={corrupts})

        @checks("urDeviceRetain")
        def test_later(sandbox):
            sandbox.check(use)
        """

    run = run_tests(tmp_path, source, "-n", "1")

    assert (run.case("test_first").status, run.case("test_later").status) == ("failed", later)


def test_a_failure_counts_though_the_runtime_overwrites_the_journal(tmp_path):
    source = """
        @checks("urAdapterGet", prose="x")
        def test_it(ur, adapter):
            check(False, "it is wrong")
            ur.recorder._journal[:64] = bytes(64)
        """

    [case] = run_tests(tmp_path, source).results.cases

    assert (case.status, case.message) == ("failed", "it is wrong")


def test_a_library_that_is_rebuilt_during_a_run_leaves_it_incomplete(tmp_path):
    _, built, *header = faulty_loader()
    loader = shutil.copy(built, tmp_path)
    source = f"""
        @checks("urAdapterGet", prose="x")
        def test_it(ur):
            check(ur.fetch("urAdapterGet"), "no adapter")
            with open({loader!r}, "ab") as file:
                file.write(b"rebuilt")
        """

    run = run_tests(tmp_path, source, "--loader", loader, *header)

    assert (run.exit_code, run.statuses(), run.results.complete) == (1, ["passed"], False)
    assert f"{loader} changed during the run" in run.output


def test_a_pattern_may_end_at_a_tests_name_and_switches_may_be_joined(tmp_path):
    run = urcts(*run_arguments(tmp_path, ["*::test_handles_are_stable"]), "-sv", folder=tmp_path)

    assert (run.exit_code, run.case(STABLE).status) == (0, "passed")


@pytest.mark.parametrize("kind", ["lost", "sticky"])
def test_a_process_with_an_unusable_device_is_replaced(tmp_path, kind):
    run = run_with_fault(tmp_path, f"{kind}:urAdapterRetain", [RETAIN, BINARIES])

    assert (run.exit_code, run.statuses()) == (1, ["failed"] + ["passed"] * 4)


def test_a_runtime_that_crashes_on_everything_ends_early(tmp_path):
    run = run_with_fault(tmp_path, "segv:urContextCreate", [], "--max-crashes", "2", "conformance/program")

    statuses = run.statuses()
    assert run.exit_code == 1
    assert 2 <= statuses.count("crashed") <= 5  # the worker goes on until the count has reached it
    assert statuses.count("not_run") > len(statuses) / 2


def test_an_expected_crash_passes_the_gate(tmp_path):
    known = expecting(tmp_path, "crashed", "SIGSEGV in urAdapterRetain")

    run = run_with_fault(tmp_path, "segv:urAdapterRetain", [RETAIN, STABLE], *known)

    assert (run.exit_code, run.case(RETAIN).status, run.case(RETAIN).expected) == (0, "crashed", True)


@pytest.mark.parametrize(
    ("fault", "exit_code"),
    [
        ("result=UNKNOWN:urAdapterRetain", 0),
        ("result=INVALID_VALUE:urAdapterRetain", 1),
        ("segv:urAdapterRetain", 1),
    ],
)
def test_an_expected_code_excuses_only_itself(tmp_path, fault, exit_code):
    known = expecting(tmp_path, "failed", "urAdapterRetain returned UNKNOWN*")

    assert run_with_fault(tmp_path, fault, [RETAIN, STABLE], *known).exit_code == exit_code


def test_a_fixed_deviation_fails_the_gate(tmp_path):
    run = run_with_fault(tmp_path, "", [RETAIN], *expecting(tmp_path, "failed", "urAdapterRetain returned *"))

    assert (run.exit_code, run.statuses()) == (1, ["passed"])
    assert "staged" in run.output


@pytest.mark.parametrize(
    ("fault", "stability"),
    [
        ("result=UNKNOWN:urProgramLink", "steady"),
        ("flaky:urProgramLink", "flaky"),
        ("after=urAdapterRetain:urProgramLink", "order_dependent"),
    ],
)
def test_retries_tell_failures_apart_and_never_pass_them(tmp_path, fault, stability):
    run = run_with_fault(
        tmp_path, fault, [RETAIN, LINK], "--retries", "1", URCTS_FAULT_MARKER=tmp_path / "marker"
    )

    case = run.case(LINK)
    assert (run.exit_code, case.status, case.expected, case.stability) == (1, "failed", False, stability)


@pytest.mark.parametrize(
    ("function", "case"),
    [("urProgramLink", LINK), ("urCommandBufferCreateExp", HINT)],
    ids=["the spec does not allow it", "the device claims it"],
)
def test_unsupported_has_to_be_earned(tmp_path, function, case):
    run = run_with_fault(tmp_path, f"result=UNSUPPORTED_FEATURE:{function}", [case])

    assert (run.exit_code, set(run.statuses())) == (1, {"failed"})


def test_a_dropped_feature_fails_the_gate(tmp_path):
    run = run_with_fault(tmp_path, "hide=USM_DEVICE_SUPPORT", [STABLE])

    assert run.exit_code == 1
    assert "USM_DEVICE_SUPPORT" in run.output


@pytest.mark.parametrize("fault", ["no_devices", "no_adapters"])
def test_a_run_with_no_device_is_not_green(tmp_path, fault):
    run = run_with_fault(tmp_path, fault, [STABLE])

    assert run.exit_code == 3
    assert "no device was found" in run.output


def test_a_run_with_no_case_is_not_green(tmp_path):
    assert run_with_fault(tmp_path, "", [STABLE], "-k", "no_such_test").exit_code == 1


@pytest.mark.parametrize(("pattern", "exit_code"), [(STABLE, 0), ("*/test_get.py::test_handles*", 1)])
def test_a_run_answers_for_the_part_of_a_baseline_that_it_asks_for(tmp_path, pattern, exit_code):
    gpu = made_up_results.device("cuda-gpu", "cuda")
    passes = [made_up_results.case(id=name) for name in (STABLE, RETAIN, STABLE.replace("stable", "gone"))]
    baseline = made_up_results.results(
        *passes, made_up_results.case(on=gpu), devices=[made_up_results.device(), gpu]
    )
    store.save(baseline, tmp_path / "before.json")

    run = run_with_fault(
        tmp_path, "", [pattern], "--baseline", tmp_path / "before.json", "conformance/adapter"
    )

    assert (run.exit_code, set(run.statuses())) == (exit_code, {"passed"})


def test_a_run_does_not_overwrite_its_baseline(tmp_path):
    store.save(made_up_results.results(made_up_results.case()), tmp_path / "results.json")
    before = (tmp_path / "results.json").read_bytes()

    run = run_with_fault(tmp_path, "", [STABLE], "--baseline", tmp_path)

    assert (run.exit_code, (tmp_path / "results.json").read_bytes()) == (2, before)
    assert "would overwrite it" in run.output


def test_expectations_may_come_through_a_pipe(tmp_path):
    command = [*URCTS, *run_arguments(tmp_path, [STABLE]), "--expectations", "/dev/stdin"]

    subprocess.run(command, input=EXPECTATIONS.read_bytes(), env=environment(), check=True)


def start_hanging_run(tmp_path):
    """A run whose first case has ended and whose second hangs; and all its processes."""
    log = tmp_path / "fired"
    process = subprocess.Popen(
        [*URCTS, *run_arguments(tmp_path, [STABLE, BINARIES]), *faulty_loader()],
        env=environment(URCTS_FAULT="hang:urContextCreate", URCTS_FAULT_LOG=log, TMPDIR=tmp_path),
        cwd=SUITE,
        stdout=subprocess.DEVNULL,
    )
    while not (log.exists() and any(file.stat().st_size for file in tmp_path.glob("*/*/outcomes.jsonl"))):
        assert process.poll() is None
        time.sleep(0.1)
    return process, psutil.Process(process.pid).children(recursive=True)


def assert_all_gone(children):
    _, alive = psutil.wait_procs(children, timeout=20)
    assert len(children) >= 2
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("times", [1, 300])
def test_an_interrupted_run_keeps_what_was_finished(tmp_path, number, times):
    process, children = start_hanging_run(tmp_path)

    for _ in range(times):
        process.send_signal(number)
        time.sleep(0.0005)

    assert process.wait(60) == 1
    results = store.load(tmp_path)
    assert not results.complete
    assert sorted(case.status for case in results.cases) == ["not_run"] * 4 + ["passed"]
    assert not list(tmp_path.glob(".*partial")) and not list(tmp_path.glob("urcts-*"))
    assert_all_gone(children)


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["group", "process"])
def test_an_interrupted_plain_pytest_accuses_no_adapter(tmp_path, send):
    started, file = tmp_path / "started", tmp_path / "test_own.py"
    file.write_text(
        "import time\nfrom fixtures import checks\n\n@checks('urQueueFinish')\n"
        f"def test_it():\n    open({str(started)!r}, 'w').close()\n    time.sleep(30)\n"
    )
    process = subprocess.Popen(
        [sys.executable, "-m", "pytest", "-c", "pytest.ini", "--backend=opencl", "-n1", file],
        env=environment(),
        cwd=SUITE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not started.exists():
        assert process.poll() is None
        time.sleep(0.1)

    send(process.pid, signal.SIGINT)

    output = process.communicate(timeout=60)[0]
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    assert "1 not run" in output and "at exit" not in output


def test_a_killed_run_leaves_no_worker(tmp_path):
    process, children = start_hanging_run(tmp_path)

    process.kill()

    process.wait()
    assert_all_gone(children)


def test_a_full_disk_leaves_the_old_results_whole(tmp_path):
    first = run_with_fault(tmp_path, "", [STABLE])
    before = {"results.previous.json": (tmp_path / "results.json").read_bytes()}
    script = (
        "import errno, pathlib, sys, urcts.cli\n"
        "write = pathlib.Path.write_bytes\n"
        "def full(path, data):\n"
        f"    if path.parent != pathlib.Path({str(tmp_path)!r}): return write(path, data)\n"
        "    write(path, data[:100]); raise OSError(errno.ENOSPC, 'No space left on device', str(path))\n"
        "pathlib.Path.write_bytes = full\n"
        "sys.exit(urcts.cli.main())"
    )

    second = subprocess.run(
        [sys.executable, "-c", script, *run_arguments(tmp_path, [STABLE])],
        env=environment(), cwd=SUITE, capture_output=True, text=True,
    )  # fmt: skip

    assert (first.exit_code, second.returncode) == (0, 2)
    assert "No space left" in second.stderr and "Traceback" not in second.stderr
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_shards_merge_into_the_whole_run(tmp_path):
    shards = [
        run_with_fault(tmp_path / str(i), "", [ADAPTER_TESTS, BINARIES], "--shard", f"{i}/2") for i in (1, 2)
    ]

    both = urcts(
        "merge", *(shard.folder for shard in shards), "--out", tmp_path / "all", folder=tmp_path / "all"
    )
    half = urcts("merge", shards[0].folder, "--out", tmp_path / "half")

    assert all(shard.results.cases for shard in shards)
    assert (both.exit_code, half.exit_code) == (0, 1)
    assert len(both.results.cases) == sum(len(shard.results.cases) for shard in shards) >= 9

"""The suite as a Windows program, under Wine, with a faulty loader that MinGW builds. Each run is slow."""

import signal
import subprocess
import textwrap
import time
from functools import cache
from pathlib import PureWindowsPath

import psutil
import pytest

from tests.running import Run, run_arguments, urcts
from tests.test_repro import HOSTILE, refused_layer
from tools import made_up_results
from tools.faulty.builder import build_for_windows
from tools.wine.machine import HEADER, LOADER, machine, windows_path
from tools.wine.reproducer import run_batch
from urcts.cache import cache_folder
from urcts.paths import SUITE
from urcts.report.repro import reproducer
from urcts.results import store

RETAIN = "*::test_count_moves_by_one_and_the_last_reference_works"
STABLE = "conformance/adapter/test_get.py::test_handles_are_stable[opencl]"
#: By the kind: the entry point, the kind of its object, and how the case then ends.
DEATHS = {
    "segv": ("urQueueRetain", "queue", "crashed", "SIGSEGV", "EXCEPTION_ACCESS_VIOLATION"),
    "abort": ("urMemRetain", "buffer", "crashed", "SIGABRT", "STATUS_FATAL_APP_EXIT"),
    "exit0": ("urContextRetain", "context", "crashed", "exit(0)", ""),
    "hang": ("urSamplerRetain", "sampler", "timed_out", "timed out", ""),
}
ENTRY = """
[[deviation]]
id = "{function}"
adapters = ["opencl"]
kind = "adapter"
title = "t"
spec = "s"
reason = "r"
cases = ["{case}"]
symptoms = ["{symptom}"]
status = ["{status}"]
systems = {systems}
"""
OWN_TESTS = """
    import ctypes, mmap, os, threading
    import pytest
    from conformance.support.growth import steady_growth
    from fixtures import *

    kept, never = [], threading.Event()
    LEAKS = {
        "nothing": lambda: None,
        "allocated host memory": lambda: ctypes.cdll.ucrtbase.malloc(24),
        "mapped memory": lambda: ctypes.windll.kernel32.VirtualAlloc(None, 1 << 16, 0x2000, 1),
        "the number of open files": lambda: ctypes.windll.kernel32.CreateEventW(None, 0, 0, None),
        "the number of threads": lambda: threading.Thread(target=never.wait, daemon=True).start(),
    }

    @checks("urAdapterGetInfo")
    @pytest.mark.parametrize("name", LEAKS)
    def test_gauge(ur, adapter, name):
        ur.info(adapter, "BACKEND")
        grown = steady_growth(LEAKS[name], turns=4)
        check(name in grown if name != "nothing" else not grown, "the gauges are wrong", grown)
"""


@cache
def faulty_loader():
    return build_for_windows(machine().linux_path(HEADER), LOADER, cache_folder() / "faulty")


def start(folder, cases, *arguments, **variables):
    words = [*run_arguments(windows_path(folder), cases), *arguments]
    words += ["--loader", windows_path(faulty_loader()), "--header", HEADER]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return machine().python("-m", "urcts", *words, variables=variables, cwd=SUITE, text=True, **streams)


def finished(process, folder):
    output = process.communicate(timeout=600)[0]
    assert "Traceback" not in output, output
    return Run(process.returncode, output, folder)


def run_reproducer(made, folder, **variables):
    made.save(folder)
    done = run_batch(folder, faulty_loader(), ["-DPATIENCE=1"], **variables)
    return done.returncode, done.stdout


def expectations(file, **systems):
    """An entry for each death, as it would be written on Linux, for all systems or for these."""
    entries = [
        ENTRY.format(
            function=function, case=f"{RETAIN}[{function}-*", symptom=f"{cause} in {function}", status=status,
            systems=systems.get(kind, []),
        )
        for kind, (function, _, status, cause, _) in DEATHS.items()
    ]  # fmt: skip
    file.write_text("format = 1\n" + "".join(entries))
    return ["--expectations", "shipped", "--expectations", file]


def test_each_death_is_charged_to_its_case_and_can_be_reproduced(tmp_path):
    faults = ",".join(f"{kind}:{function}" for kind, (function, *_) in DEATHS.items())
    cases = [f"{RETAIN}[{function}-{kind}-opencl]" for function, kind, *_ in DEATHS.values()]
    out, known = tmp_path / "the results", expectations(tmp_path / "known.toml")

    run = finished(start(out, [*cases, STABLE], *known, "--timeout", 300, URCTS_FAULT=faults), out)

    assert (run.exit_code, run.case(STABLE).status, len(run.results.cases)) == (0, "passed", 5), run.output
    for kind, (function, _, status, cause, exception) in DEATHS.items():
        case = run.case(f"[{function}-")
        [failure] = case.failures
        assert (case.status, failure.symptom) == (status, f"{cause} in {function}")
        assert exception in failure.detail
        assert case.output == f"faulty loader: {kind} in {function}\n"
        assert kind == "exit0" or function in [frame.function for frame in failure.stack], failure
        made = reproducer(run.results, case)
        code, said = run_reproducer(made, tmp_path / f"a {kind}", URCTS_FAULT=faults)
        assert (code, "BUG: " in said) == (1, True), said
    assert run_reproducer(made, tmp_path / "mended")[0] == 0
    assert run.case("[urQueueRetain-").failures[0].where.startswith("conformance/")

    limited = expectations(tmp_path / "limited.toml", segv=["linux"], abort=["windows"], exit0=["wine"])
    gated = urcts("gate", out, *limited)
    assert (gated.exit_code, "SIGSEGV" in gated.output, "SIGABRT" in gated.output) == (1, True, False)


def test_leaks_are_measured_and_a_crash_at_exit_is_seen(tmp_path):
    """The file has CRLF line ends, a space in its path, and another drive than the suite."""
    file = PureWindowsPath(r"C:\own tests\test_own.py")
    machine().linux_path(file.parent).mkdir(exist_ok=True)
    machine().linux_path(file).write_text(textwrap.dedent(OWN_TESTS), newline="\r\n")

    process = start(tmp_path, [], file, URCTS_FAULT="crash_at_exit:urLoaderConfigRelease")
    run = finished(process, tmp_path)

    assert run.statuses() == ["crashed"] + ["passed"] * 5, run.output
    assert run.case("process::exit").message == "SIGSEGV at exit"
    assert run.case("nothing").id == "C:/own tests/test_own.py::test_gauge[nothing-opencl]"


def processes_with(mark):
    """Wine's processes are no descendants of the one that starts them, so they are told by a variable."""
    found = psutil.process_iter(["environ", "cmdline"])
    return [each for each in found if (each.info["environ"] or {}).get("URCTS_FAULT_LOG") == mark]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_no_process_outlives_the_run(tmp_path, number):
    log, case = tmp_path / "fired", "conformance/loader/test_lifecycle.py::*[with_teardown-opencl]"
    variables = {"URCTS_FAULT": "hang:urContextCreate", "URCTS_FAULT_LOG": str(windows_path(log))}
    process = start(tmp_path, [], case.partition("::")[0], "--case", case, "--timeout", 300, **variables)
    while not log.exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.1)
    running = processes_with(variables["URCTS_FAULT_LOG"])

    process.send_signal(number)

    run = finished(process, tmp_path)
    _, alive = psutil.wait_procs(running, timeout=60)
    assert len(running) >= 4  # urcts, pytest, its executor and a fresh process
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    if number == signal.SIGINT:
        assert (run.exit_code, run.statuses(), run.results.complete) == (1, ["not_run"], False), run.output


def test_text_stays_text_in_the_script(tmp_path):
    text = 'a & echo x> made & "b" | echo x> made ^ %OS% !OS! (c) <d\r\necho x> made\r\n' + HOSTILE["shell"]
    device = made_up_results.device(system="windows", environment={"URCTS_FAULT": text})
    case = made_up_results.case("link", "failed", on=device, trace=refused_layer())
    runtime = made_up_results.runtime(
        loader=text, header=f"C:\\{text}\\include\\ur_api.h", linked_with=[text]
    )
    made = reproducer(made_up_results.results(case, devices=[device], runtimes=[runtime]), case)

    _, said = run_reproducer(made, tmp_path)

    assert not (tmp_path / "made").exists()
    assert 'unknown fault: a & echo x> made & "b" | echo x> made ^ %OS% !OS! (c) <d' in said


def test_results_of_both_systems_join(tmp_path):
    files = [SUITE / "reports/reference" / name for name in ("opencl.json.xz", "opencl-wine.json.xz")]

    merged = urcts("merge", *files, "--out", tmp_path)

    assert merged.exit_code == 0, merged.output
    results = store.load(tmp_path)
    assert sorted((each.system, each.under) for each in results.devices) == [
        ("linux", ""),
        ("windows", "wine"),
    ]
    assert not [case.id for case in results.cases if "\\" in case.id.partition("::")[0]]

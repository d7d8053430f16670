"""The faulty loader does what its README says, and the scorer counts only real catches."""

import os
import re
import signal
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tests import running
from tools.faulty import build, catalogue, score, trial
from urcts.paths import SUITE
from urcts.results.model import FORMAT, Case, Results
from urcts.runtime.locate import locate
from urcts.spec import parse

PRELUDE = """
import sys
from ctypes import *
ur = CDLL(sys.argv[1])
def adapters():
    count = c_uint32(9)
    return "error" if ur.urAdapterGet(0, None, byref(count)) else count.value
"""
COUNT_TWICE = "ur.urLoaderInit(0, None); print(adapters(), adapters(), ur.urLoaderTearDown() == 0)"
RETAIN = """
adapter, before, after = c_void_p(), c_uint32(), c_uint32()
ur.urLoaderInit(0, None)
ur.urAdapterGet(1, byref(adapter), None)
ur.urAdapterGetInfo(adapter, 1, c_size_t(4), byref(before), None)
ur.urAdapterRetain(adapter)
ur.urAdapterGetInfo(adapter, 1, c_size_t(4), byref(after), None)
print(after.value - before.value)
"""


@pytest.fixture(scope="module")
def real():
    return locate()


@pytest.fixture(scope="module")
def faults(real):
    return catalogue(parse(Path(real.header).read_text()))


@pytest.fixture(scope="module")
def library(real, tmp_path_factory):
    return build(Path(real.header), Path(real.loader), tmp_path_factory.mktemp("faulty"))


@pytest.fixture
def run(real, library, tmp_path):
    def run(fault, script=COUNT_TWICE):
        environment = {
            **os.environ,
            **real.environment,
            "ONEAPI_DEVICE_SELECTOR": "opencl:*",
            "URCTS_FAULT": fault,
            "URCTS_FAULT_LOG": str(tmp_path / "log"),
            "URCTS_FAULT_MARKER": str(tmp_path / "marker"),
        }
        command = [sys.executable, "-uc", PRELUDE + script, library]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    return run


def test_a_second_build_is_cached(real, library):
    built = library.stat().st_mtime_ns
    assert build(Path(real.header), Path(real.loader), library.parents[1]) == library
    assert library.stat().st_mtime_ns == built


def test_catalogue_is_unique_described_and_covers_every_kind(faults):
    assert len({fault.name for fault in faults}) == len(faults) >= 150
    assert all(fault.description for fault in faults)
    assert len({fault.kind for fault in faults}) == 13


def test_every_unobservable_entry_names_a_fault_and_a_reason(faults):
    for pattern, reason in score.unobservable().items():
        assert reason and any(fnmatchcase(fault.name, pattern) for fault in faults), pattern


def test_library_knows_the_whole_catalogue(run, faults):
    done = run(",".join(fault.name for fault in faults), script="")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "fault", ["nonsense", "segv", "segv:urNothing", "result=NOTHING:urAdapterGet", "hang:urAdapterGet:0"]
)
def test_unknown_fault_aborts_with_its_name(run, fault):
    done = run(fault, script="")
    assert done.returncode == -signal.SIGABRT
    assert fault in done.stderr


@pytest.mark.parametrize(
    ("fault", "output", "status"),
    [
        ("segv:urAdapterGet", "", -signal.SIGSEGV),
        ("exit0:urAdapterGet:2", "", 0),
        ("crash_at_exit", "1 1 True", -signal.SIGSEGV),
        ("result=UNKNOWN:urAdapterGet:2", "1 error True", 0),
        ("lost:urAdapterGet:2", "1 error False", 0),
        ("after=urLoaderInit:urAdapterGet", "error error True", 0),
        ("no_adapters", "0 0 True", 0),
    ],
)
def test_loud_fault_strikes_and_is_logged_once(run, tmp_path, fault, output, status):
    done = run(fault)
    assert (done.stdout.strip(), done.returncode) == (output, status)
    assert (tmp_path / "log").read_text() == f"{fault}\n"


@pytest.mark.parametrize("fault", ["", "segv:urAdapterGet:3,after=urQueueCreate:urAdapterGet"])
def test_faithful_until_a_fault_is_triggered(run, tmp_path, fault):
    assert run(fault).stdout == "1 1 True\n"
    assert not (tmp_path / "log").exists()


def test_flaky_strikes_once_across_processes(run):
    assert [run("flaky:urAdapterGet").stdout for _ in range(2)] == ["error 1 True\n", "1 1 True\n"]


def test_quiet_fault_changes_what_a_program_sees(run):
    faults = ["", "retain_lost:urAdapterRetain", "retain_doubled:urAdapterRetain"]
    assert [run(fault, RETAIN).stdout for fault in faults] == ["1\n", "0\n", "2\n"]


def results(**statuses):
    """Cases that check urAdapterRetain. A status that ends in `!` is unexpected."""
    cases = [
        Case(
            f"conformance/adapter/test.py::{name}", "opencl", "cpu", ["urAdapterRetain"], [], False, "",
            status.rstrip("!"), expected=not status.endswith("!"),
        )
        for name, status in statuses.items()
    ]  # fmt: skip
    return Results(FORMAT, cases)


@pytest.mark.parametrize(
    ("run", "fired", "outcome"),
    [
        (results(a="failed!"), True, trial.CAUGHT),
        (results(a="crashed!"), False, trial.CAUGHT),
        (results(a="passed!", b="failed!"), True, trial.CAUGHT),
        (results(a="passed!", b="failed", broken="failed!"), True, trial.SURVIVED),
        (results(a="failed!", b="passed"), False, trial.NEVER_TRIGGERED),
    ],
)
def test_only_a_new_failure_under_the_fault_is_a_catch(faults, run, fired, outcome):
    fault = next(fault for fault in faults if fault.name == "retain_lost:urAdapterRetain")
    baseline = trial.Baseline(results(a="passed", b="passed", broken="failed!"))
    assert trial.judge(fault, baseline, [(case, fired) for case in run.cases]).outcome == outcome


def test_scorer_tells_a_catch_from_a_fault_that_these_tests_never_meet():
    faults = ["--fault", "retain_lost:urAdapterRetain", "--fault", "retain_lost:urSamplerRetain"]
    command = [sys.executable, "-m", "tools.faulty.score", *faults, "conformance/adapter/test_get.py"]
    done = subprocess.run(command, cwd=SUITE, env=running.environment(), capture_output=True, text=True)
    assert re.search(r"^caught +retain_lost:urAdapterRetain +conformance/adapter", done.stdout, re.M)
    assert re.search(r"^never triggered +retain_lost:urSamplerRetain", done.stdout, re.M)
    assert done.returncode == 1

"""Nothing of the user's is lost or leaked, and a fault of their machine is not blamed on the adapter."""

import os
import resource
import shlex
import subprocess

import pytest

from tests.running import URCTS, environment, run_arguments, run_tests, run_with_fault, urcts
from tools import made_up_results
from urcts import system
from urcts.cli import main
from urcts.paths import SUITE
from urcts.report.folder import claimed
from urcts.report.outputs import write_all
from urcts.results import store

STABLE = "conformance/adapter/test_get.py::test_handles_are_stable[opencl]"
KNOWN = "conformance/queries/test_every_query.py::test_query[urDeviceGetInfo-VENDOR_ID-opencl]"


@pytest.fixture
def green(tmp_path):
    write_all(
        made_up_results.results(made_up_results.case()), made_up_results.expectations(), tmp_path / "out"
    )
    return tmp_path / "out"


def test_only_the_runtimes_own_variables_keep_their_values(tmp_path):
    secrets = ["UR_CI_TOKEN", "UR_L0_PASSWORD", "SYCL_CI_KEY", "ONEAPI_MIRROR", "ZE_API_KEY"]
    variables = dict.fromkeys(secrets, "hunter2") | {"POCL_CACHE_DIR": "https://me:hunter2@example.com/a"}

    run = urcts(*run_arguments(tmp_path, [KNOWN]), folder=tmp_path, UR_L0_BATCH_SIZE=4, **variables)
    urcts("repro", KNOWN, "--results", tmp_path, "--out", tmp_path / "repro")

    [runtime] = run.results.runtimes
    assert set(secrets) <= set(runtime.other_variables)
    assert runtime.environment["UR_L0_BATCH_SIZE"] == "4"
    assert "UR_L0_BATCH_SIZE=4" in (tmp_path / "repro/repro.sh").read_text()
    assert not [file for file in tmp_path.rglob("*.*") if b"hunter2" in file.read_bytes()]


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [(["--shard", "3/2"], 2), (["--runtime", "/no/folder"], 2), (["--backend", "hip"], 3)],
)
def test_a_run_that_cannot_start_leaves_nothing_green_and_keeps_the_results(green, arguments, exit_code):
    before = (green / "results.json").read_bytes()

    for _ in range(2):
        assert urcts("run", "--out", green, *arguments).exit_code == exit_code

    assert {file.name: file.read_bytes() for file in green.iterdir()} == {"results.previous.json": before}


def test_a_merge_that_is_refused_leaves_nothing_green(green):
    assert main(["merge", "/no/results.json", "--out", str(green)]) == 2
    assert [file.name for file in green.iterdir()] == ["results.previous.json"]


@pytest.mark.parametrize("name", ["index.html", "results.json", "junit.xml", "pytest.html"])
def test_a_file_that_is_not_ours_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")

    run = urcts(*run_arguments(tmp_path, [STABLE]))

    assert (run.exit_code, (tmp_path / name).read_text()) == (2, "mine")
    assert f"did not write {tmp_path / name}" in run.output


def test_nor_do_report_and_repro_replace_one(tmp_path):
    store.save(made_up_results.results(made_up_results.case("link", "failed")), tmp_path / "r.json")
    for name in ("index.html", "report.md"):
        (tmp_path / name).write_text("mine")

    assert main(["report", str(tmp_path / "r.json"), "--out", str(tmp_path)]) == 2
    assert main(["repro", "link", "--results", str(tmp_path / "r.json"), "--out", str(tmp_path)]) == 2
    assert (tmp_path / "index.html").read_text() == (tmp_path / "report.md").read_text() == "mine"


def test_a_second_run_into_one_folder_is_refused(tmp_path):
    with claimed(tmp_path):
        run = urcts(*run_arguments(tmp_path, [STABLE]))

    assert run.exit_code == 2 and "another run is writing there" in run.output


def test_the_printed_rerun_command_leaves_the_run_alone(tmp_path):
    fault = {"URCTS_FAULT": "result=UNKNOWN:urAdapterRetain"}
    run = run_with_fault(tmp_path / "reports", fault["URCTS_FAULT"], ["conformance/adapter/test_get.py::*"])
    before = (tmp_path / "reports/results.json").read_bytes()
    [command] = [line for line in run.output.splitlines() if line.strip().startswith("urcts run")]

    again = urcts(*shlex.split(command)[1:], "--retries", "0", cwd=tmp_path, **fault)

    assert again.exit_code == 1
    assert (tmp_path / "reports/results.json").read_bytes() == before


def test_a_damaged_cache_is_made_again(tmp_path):
    variables = {"XDG_CACHE_HOME": tmp_path, "PYTHONDONTWRITEBYTECODE": 1, "PYTHONPYCACHEPREFIX": ""}
    assert urcts("devices", **variables).exit_code == 0
    files = [file for file in tmp_path.rglob("*") if file.is_file() and file.stat().st_size]
    for file in files:
        os.truncate(file, file.stat().st_size // 2)

    assert len(files) > 10
    assert urcts("devices", **variables).exit_code == 0


def test_no_room_for_a_journal_is_no_result(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    done = subprocess.run(
        [*URCTS, *run_arguments(tmp_path, [STABLE])],
        env=environment(),
        preexec_fn=limit,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 2 and "journal: File too large" in done.stderr
    assert not (tmp_path / "results.json").exists()


def test_a_disk_that_fills_during_a_case_is_no_result(tmp_path):
    source = """
        @checks("urQueueFinish")
        def test_writes():
            with open("/dev/full", "wb", buffering=0) as full:
                full.write(b"x")
    """
    run = run_tests(tmp_path, source)

    assert run.exit_code == 2 and "No space left on device" in run.output
    assert not (tmp_path / "out/results.json").exists()


def test_a_baseline_in_the_runs_own_folder_is_kept_and_its_pages_go(green):
    assert urcts("run", "--baseline", green, "--out", green).exit_code == 2
    assert [file.name for file in green.iterdir()] == ["results.json"]


def test_a_case_is_found_by_any_path_to_its_file(tmp_path):
    first = run_tests(tmp_path, '@checks("urQueueFinish")\ndef test_own(ur, queue): ur.urQueueFinish(queue)')
    inside = "conformance/adapter/test_get.py::test_handles_are_stable[opencl]"
    words = [*run_arguments(tmp_path / "again", [first.results.cases[0].id]), SUITE / inside]

    again = urcts(*words, folder=tmp_path / "again", cwd=tmp_path)

    assert {case.id for case in again.results.cases} == {inside, "test_own.py::test_own[opencl]"}


def test_no_checkout_is_taken_from_a_folder_that_all_users_share(tmp_path):
    assert system.is_trusted(tmp_path)
    tmp_path.chmod(0o1777)
    assert not system.is_trusted(tmp_path)


def test_a_current_folder_that_was_removed_is_named_as_the_cause(tmp_path):
    script = f"mkdir gone && cd gone && rmdir ../gone && {shlex.join(URCTS)} devices"

    done = subprocess.run(
        script, shell=True, cwd=tmp_path, env=environment(PYTHONPATH=SUITE), capture_output=True, text=True
    )

    assert (done.returncode, done.stderr) == (2, "urcts: the current folder no longer exists\n")

"""The suite runs the same from a wheel, from the checkout, and under plain pytest."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from fixtures.sources import KERNELS, all_sources
from tests.running import environment, faulty_loader, run_arguments, urcts
from tools.made_up_results import case, case_id, results
from urcts.paths import SUITE
from urcts.results import store

CASES = ["conformance/program/test_link.py::*", "conformance/loader/test_lifecycle.py::*"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which the wheel is installed."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=SUITE, check=True
    )
    [wheel] = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
        names = archive.namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"urcts"}
    assert not [name for name in names if name.endswith((".pyc", "ur_api.h"))]
    return folder / "site"


def from_wheel(site, cwd, *arguments):
    script = "import sys, urcts.cli, urcts.paths; print(urcts.paths.SUITE); sys.exit(urcts.cli.main())"
    command = [sys.executable, "-P", "-c", script, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment(PYTHONPATH=site), capture_output=True, text=True)


def test_wheel_gives_the_same_cases_outside_the_checkout(tmp_path, site):
    installed = from_wheel(site, tmp_path, *run_arguments("out", CASES))
    checkout = urcts(*run_arguments(tmp_path / "checkout", CASES), folder=tmp_path / "checkout")

    assert (installed.returncode, checkout.exit_code) == (0, 0), installed.stdout + installed.stderr
    assert str(site / "urcts" / "suite") in installed.stdout
    outcomes = [
        [(case.key, case.status) for case in store.load(tmp_path / name).cases]
        for name in ("out", "checkout")
    ]
    assert outcomes[0] == outcomes[1]
    assert {file.name for file in (tmp_path / "out").iterdir()} == {
        "results.json",
        "index.html",
        "pytest.html",
        "junit.xml",
        "scores.json",
        "badge.svg",
    }


@pytest.fixture
def edited(tmp_path):
    """A checkout with one more test, which fails."""
    checkout = tmp_path / "checkout"
    for part in ("urcts", "fixtures", "conformance"):
        shutil.copytree(SUITE / part, checkout / part, ignore=shutil.ignore_patterns("__pycache__"))
    for part in ("adapters.toml", "pytest.ini"):
        shutil.copy(SUITE / part, checkout)
    with (checkout / "conformance/queue/test_finish.py").open("a") as file:
        file.write('\n\n@checks("urQueueFinish")\ndef test_edit(ur, queue):\n    check(False, "edited")\n')
    return checkout


@pytest.mark.parametrize(
    ("cwd", "path"),
    [("", "conformance/queue"), ("conformance/queue", "."), ("..", "checkout/conformance/queue")],
)
def test_a_path_in_a_checkout_runs_the_edited_file(tmp_path, site, edited, cwd, path):
    words = [*run_arguments(tmp_path / "out", []), f"{path}/test_finish.py", "-k", "test_edit"]
    done = from_wheel(site, edited / cwd, *words)

    assert done.returncode == 1, done.stdout + done.stderr
    [case] = store.load(tmp_path / "out").cases
    assert (case.id, case.message) == ("conformance/queue/test_finish.py::test_edit[opencl]", "edited")


def test_expect_edits_the_checkout_and_never_the_installed_file(tmp_path, site, edited):
    store.save(results(case("a"), case("b", "failed"), partial=True), tmp_path / "results.json")
    shipped = (site / "urcts/suite/adapters.toml").read_bytes()

    outside = from_wheel(site, tmp_path, "expect", tmp_path)
    from_wheel(site, edited, "expect", tmp_path)

    assert outside.returncode == 2 and "--expectations" in outside.stderr
    assert (site / "urcts/suite/adapters.toml").read_bytes() == shipped
    assert case_id("b") in (edited / "adapters.toml").read_text()


def test_a_child_of_the_command_finds_the_wheels_fixtures(tmp_path, site):
    """`urcts debug` starts such a child. An editable install would lend it the checkout's."""
    script = """if True:
        import os
        from urcts.runner.plan import Tools
        from urcts.runner.supervisor import Supervisor
        from urcts.runtime.locate import locate
        child = Supervisor(locate(), Tools(), os.getcwd(), {}).started()
        print(child.ask(os.getenv, "PYTHONPATH", seconds=60))
    """
    command = [sys.executable, "-P", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, env=environment(PYTHONPATH=site), capture_output=True)

    assert bytes(site / "urcts" / "suite") in done.stdout, done.stderr


def plain_pytest(*arguments, **variables):
    command = [sys.executable, "-m", "pytest", "conformance/program/test_create_with_binary.py", *arguments]
    return subprocess.run(command, cwd=SUITE, env=environment(**variables), capture_output=True, text=True)


def test_plain_pytest_says_its_configuration_and_accepts_known_deviations():
    done = plain_pytest()

    assert done.returncode == 0, done.stdout
    assert "with no layer" in done.stdout and "xfailed" in done.stdout


def test_plain_pytest_uses_a_worker_even_when_told_not_to():
    done = plain_pytest(
        "-n", "0", "-k", "bad_binary", *faulty_loader(), URCTS_FAULT="exit0:urProgramCreateWithBinary"
    )

    assert done.returncode == 1
    assert "exit(0) in urProgramCreateWithBinary" in done.stdout


def test_spirv_is_built_from_the_current_sources():
    wanted = {source.spirv_file.name for source in all_sources() if not source.cuda_only}

    assert {file.name for file in (KERNELS / "spirv").iterdir()} == wanted, "run `nox -s kernels`"

"""The suite runs the same from a wheel, from the checkout, and under plain pytest."""

import subprocess
import sys
import zipfile

from fixtures.sources import KERNELS, all_sources
from tests.running import environment, faulty_loader, run_arguments, urcts
from urcts.paths import SUITE
from urcts.results import store

CASES = ["conformance/program/test_link.py::*", "conformance/loader/test_lifecycle.py::*"]


def test_wheel_gives_the_same_cases_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=SUITE, check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
        names = archive.namelist()
    assert {name.split("/")[0].split("-")[0] for name in names} == {"urcts"}
    assert not [name for name in names if name.endswith((".pyc", "ur_api.h"))]

    script = "import sys, urcts.cli, urcts.paths; print(urcts.paths.SUITE); sys.exit(urcts.cli.main())"
    installed = subprocess.run(
        [sys.executable, "-c", script, *run_arguments("out", CASES)],
        cwd=tmp_path, env=environment(PYTHONPATH=site), capture_output=True, text=True,
    )  # fmt: skip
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
    }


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

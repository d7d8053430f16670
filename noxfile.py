"""Every job of the project. `nox -l` lists them; arguments go after `--`."""

import argparse
import os
import shutil
import subprocess
from pathlib import Path

import nox

nox.needs_version = ">=2024.3.2"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"
nox.options.sessions = ["conformance"]

EMBEDDED = "intel,opencl"
#: The wheel that has the HIP and CUDA headers, and conda-forge's package that has AMD's hiprtc.
HIP_HEADERS = "triton==3.6.0"
HIP_COMPILER = "hip-runtime-amd=6.3.3"
#: The file that shows a GPU's driver to be present.
GPU_DRIVERS = {"cuda": Path("/dev/nvidiactl"), "hip": Path("/dev/kfd")}


def runtime_options(session: nox.Session) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--backend", action="append", default=[])
    for option in ("--runtime", "--loader", "--header"):
        parser.add_argument(option)
    return parser.parse_known_args(session.posargs)[0]


def lacks_opencl_driver(options: argparse.Namespace) -> bool:
    """Whether the user's own runtime has the OpenCL adapter, and this machine no driver for it."""
    own = Path(options.runtime or Path(options.loader).parent)
    places = ("", "lib*/", "lib/*/", "build/lib/", "bin/", "bin/*/", "build/bin/")
    has_adapter = any(any(own.glob(f"{place}*ur_adapter_opencl*")) for place in places)
    wanted = "opencl" in options.backend or (has_adapter and not options.backend)
    chosen = {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS"} & os.environ.keys()
    return wanted and not chosen and not any(Path("/etc/OpenCL/vendors").glob("*.icd"))


def install_for_run(session: nox.Session, *more: str) -> None:
    """Install the extras that `urcts run` needs for these arguments on this machine."""
    options = runtime_options(session)
    extras = ["opencl", *more]
    if (not options.runtime and not (options.loader and options.header)) or lacks_opencl_driver(options):
        extras.append("intel")
    for backend, driver in GPU_DRIVERS.items():
        if driver.exists() and (backend in options.backend or not options.backend):
            extras.append(backend)
    session.install("-e", f".[{','.join(extras)}]")


def module(session: nox.Session, name: str, *arguments: str) -> None:
    """Run a module with the session's arguments, and keep its exit code, which nox would turn into 1."""
    if not session.run("python", "--version", silent=True, log=False):  # nothing runs with --install-only
        return
    command = [str(Path(session.bin, "python")), "-m", name, *arguments, *session.posargs]
    session.log(" ".join(["python", *command[1:]]))
    code = subprocess.run(command, check=False).returncode
    if code in (2, 3):
        raise SystemExit(code)
    if code:
        session.error(f"exit code {code}")


@nox.session
def conformance(session: nox.Session) -> None:
    """Run the suite on every backend that is present. Takes the arguments of `urcts run`."""
    install_for_run(session)
    module(session, "urcts", "run")


@nox.session
def emulated(session: nox.Session) -> None:
    """Run a real adapter over a stand-in driver: --backend level_zero, hip or cuda. Or with --capture."""
    on_a_card = {"cuda", "hip"}.intersection(runtime_options(session).backend)
    install_for_run(session, *({"cuda", *on_a_card} if on_a_card else []))
    if on_a_card:
        session.install("--no-deps", HIP_HEADERS)
    module(session, "standins.run")


@nox.session
def failing(session: nox.Session) -> None:
    """Make each call of the driver run out of memory in turn: --backend opencl or level_zero."""
    install_for_run(session, "intel")
    module(session, "tools.failing.run")


@nox.session
def pocl(session: nox.Session) -> None:
    """Run the suite on two devices of a second OpenCL driver, from conda-forge."""
    install_for_run(session)
    module(session, "tools.pocl")


@nox.session
def windows(session: nox.Session) -> None:
    """Run the suite as a Windows program, under Wine. Takes the arguments of `urcts run`."""
    session.install("-e", ".", "uv")
    module(session, "tools.wine.run")


@nox.session
def releases(session: nox.Session) -> None:
    """Run the suite on every released runtime, each in an environment of its own."""
    session.install("-e", ".[opencl]")
    module(session, "tools.releases")


@nox.session
def faults(session: nox.Session) -> None:
    """Switch on one fault of the faulty loader at a time, and print which were caught."""
    session.install("-e", f".[{EMBEDDED}]")
    module(session, "tools.faulty.score")


@nox.session
def stability(session: nox.Session) -> None:
    """Run the suite 20 times, shuffled, with 1, 2 and 8 workers, and compare every verdict."""
    install_for_run(session)
    module(session, "tools.stability")


@nox.session
def benchmark(session: nox.Session) -> None:
    """Measure the suite against a yardstick, and how workers and results scale."""
    install_for_run(session, "dev")
    module(session, "tools.benchmark")


@nox.session
def kernels(session: nox.Session) -> None:
    """Rebuild stale SPIR-V. Needs clang-15 and llvm-spirv-15."""
    session.install("-e", ".")
    module(session, "fixtures.sources")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the suite's own tests. Takes pytest's arguments."""
    session.install("-e", f".[{EMBEDDED},cuda,hip,dev]")
    session.install("--no-deps", HIP_HEADERS)
    if "ROCM_PATH" not in os.environ and shutil.which("micromamba"):
        script = f"from tools.conda import prefix_with; print(prefix_with({HIP_COMPILER!r}))"
        printed = session.run("python", "-c", script, silent=True)
        if printed:  # nothing runs with --install-only
            session.env["ROCM_PATH"] = printed.splitlines()[-1]
    session.run("pytest", "-c", "tests/pytest.ini", "-n", "auto", *(session.posargs or ["tests"]))


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code, and mypy on the source."""
    session.install("-e", ".[dev]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    portable = ["urcts", "fixtures", "conformance/support", "noxfile.py"]
    session.run("mypy", "--platform", "win32", "--cache-dir", ".mypy_cache/win32", *portable)

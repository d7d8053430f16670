"""Runs `urcts` as a user does, on the embedded runtime or behind the faulty loader."""

import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from tools.faulty import build
from urcts.cache import cache_folder
from urcts.paths import SUITE
from urcts.results import store
from urcts.runtime.locate import locate

URCTS = [sys.executable, "-m", "urcts"]


@cache
def faulty_loader(sanitizer=""):
    """The arguments that put the faulty loader in front of the embedded one."""
    embedded = locate()
    folder = cache_folder() / "faulty"
    library = build(Path(embedded.header), Path(embedded.loader), folder, sanitizer)
    return ["--loader", str(library), "--header", embedded.header]


def environment(**variables):
    """Ours, without what pytest's own run has added."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return {**inherited, **{name: str(value) for name, value in variables.items()}}


@dataclass
class Run:
    exit_code: int
    output: str
    folder: Path

    @cached_property
    def results(self):
        return store.load(self.folder)

    def case(self, fragment):
        [case] = [case for case in self.results.cases if fragment in case.id]
        return case

    def statuses(self):
        return sorted(case.status for case in self.results.cases)


def urcts(*arguments, folder=None, cwd=SUITE, **variables):
    done = subprocess.run(
        [*URCTS, *map(str, arguments)],
        env=environment(**variables),
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert "Traceback" not in done.stdout, done.stdout
    return Run(done.returncode, done.stdout, folder)


def run_arguments(folder, cases, backend="opencl"):
    """One worker, no layer and no retry, unless later arguments say otherwise."""
    selection = [word for case in cases for word in ("--case", case)]
    quick = ["--backend", backend, "--layers", "none", "--retries", "0", "-n", "1"]
    return ["run", *quick, "--out", str(folder), *selection]


def run_with_fault(folder, fault, cases, *arguments, **variables):
    words = [*run_arguments(folder, cases), *faulty_loader(), *arguments]
    return urcts(*words, folder=folder, URCTS_FAULT=fault, **variables)


def run_tests(folder, source, *arguments, backend="opencl", **variables):
    """Run a file of tests that lies outside the suite, from its own folder."""
    (folder / "test_own.py").write_text(f"import pytest\nfrom fixtures import *\n\n{textwrap.dedent(source)}")
    words = [*run_arguments(folder / "out", [], backend), "test_own.py", *arguments]
    return urcts(*words, folder=folder / "out", cwd=folder, **variables)


def compile_c(source, *arguments):
    subprocess.run(["cc", "-fPIC", "-x", "c", "-", *map(str, arguments)], input=source, text=True, check=True)

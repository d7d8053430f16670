"""A short run collects and starts only what it needs, and what it has cached never hides an edit."""

import shutil

import pytest

from tests.running import urcts
from urcts.paths import SUITE

TEST = """\
import os
from conformance.support.chosen import FUNCTION
from fixtures import check, checks

with open(os.environ["IMPORTS"], "a") as log:
    print(__name__.rpartition(".")[2], file=log)

@checks({function})
def test_it(ur, queue, workers):
    ur.call({function}, queue)
    check.equal(workers, int(os.environ["WORKERS"]), "another number of workers was started")
"""


class Checkout:
    """Its only tests are those that `write` adds."""

    def __init__(self, folder):
        self.folder = folder
        for part in ("urcts", "fixtures", "conformance/support"):
            shutil.copytree(SUITE / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
        for file in ("adapters.toml", "pytest.ini"):
            shutil.copy(SUITE / file, folder)
        (folder / "conformance/queue").mkdir()
        self.choose("urQueueFlush")
        self.write("finish", '"urQueueFinish"')
        self.write("other", "FUNCTION")

    def choose(self, function):
        (self.folder / "conformance/support/chosen.py").write_text(f"FUNCTION = {function!r}\n")

    def write(self, name, function):
        (self.folder / f"conformance/queue/test_{name}.py").write_text(TEST.format(function=function))

    def run(self, *arguments, workers=1, cwd=None):
        """With None, urcts chooses the workers, and there must be one."""
        log, out = self.folder / "imports", self.folder / "out"
        log.write_text("")
        words = ["run", "--backend", "opencl", "--retries", "0", "--out", out, *arguments]
        words += ["-n", workers] if workers else []
        variables = {"IMPORTS": log, "WORKERS": workers or 1, "PYTHONPATH": self.folder}
        run = urcts(*words, folder=out, cwd=cwd or self.folder, **variables)
        run.imported = set(log.read_text().split())
        return run

    def files_that_pass(self):
        run = self.run("--entry-point", "urQueueFinish")
        return {case.id.split("::")[0].rpartition("_")[2] for case in run.results.cases if case.expected}


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout(tmp_path)
    assert checkout.run("--entry-point", "urQueueFinish").imported == {"test_finish", "test_other"}
    return checkout


def test_a_later_run_starts_and_imports_only_what_it_needs(checkout):
    by_function = checkout.run("--entry-point", "urQueueFinish", workers=None)
    assert (by_function.imported, by_function.statuses()) == ({"test_finish"}, ["passed"])

    by_pattern = checkout.run("--case", "*other.py::test_it[*", workers=2)
    assert (by_pattern.imported, by_pattern.statuses()) == ({"test_other"}, ["passed"])

    ignoring = ["--ignore", "conformance/queue/test_other.py", "--case", "*other.py::test_it[*"]
    assert checkout.run(*ignoring, "--case", "*finish.py::test_it[*").exit_code == 2

    misspelt = checkout.run("--case", "conformance/queue/test_other.py::test_its")
    assert (misspelt.exit_code, misspelt.imported) == (2, set())
    assert "the nearest is conformance/queue/test_other.py::test_it" in misspelt.output


def test_an_edited_test_helper_or_expectation_is_never_missed(checkout):
    checkout.write("new", '"urQueueFinish"')
    assert checkout.files_that_pass() == {"finish.py", "new.py"}

    checkout.write("new", '"urQueueFlush"')
    checkout.write("other", "'urQueueFinish'")
    assert checkout.files_that_pass() == {"finish.py", "other.py"}

    checkout.write("other", "FUNCTION")
    assert checkout.files_that_pass() == {"finish.py"}
    checkout.choose("urQueueFinish")
    assert checkout.files_that_pass() == {"finish.py", "other.py"}

    with (checkout.folder / "adapters.toml").open("a") as file:
        file.write("misspelt = 1\n")
    assert "misspelt" in checkout.run().output


def test_a_file_that_cannot_be_imported_fails_every_run_until_it_is_mended(checkout):
    checkout.write("other", "(")

    for _ in range(2):
        run = checkout.run("--entry-point", "urQueueFinish")
        assert (run.exit_code, run.statuses()) == (1, ["failed", "passed"])


def test_a_test_in_a_class_is_selected_in_every_run(checkout):
    with (checkout.folder / "conformance/queue/test_other.py").open("a") as file:
        file.write(
            'class TestIt:\n    test_it = staticmethod(checks("urQueueFinish")(test_it))\ndel test_it\n'
        )

    for _ in range(2):
        assert checkout.files_that_pass() == {"finish.py", "other.py"}


def test_a_selection_may_leave_out_a_test_that_an_argument_names(checkout):
    """Every retry is such a selection."""
    finish, other = (f"conformance/queue/test_{name}.py::test_it" for name in ("finish", "other"))

    run = checkout.run(finish, other, "--case", finish)

    assert (run.exit_code, run.statuses()) == (0, ["passed"])


def test_a_case_outside_the_named_paths_is_refused(checkout):
    finish, other = (f"conformance/queue/test_{name}.py" for name in ("finish", "other"))

    run = checkout.run(finish, "--case", f"{finish}::test_it", "--case", f"{other}::test_it")

    assert run.exit_code == 2 and f"no case matches {other}" in run.output


def test_a_run_with_another_rule_for_names_hides_no_test_from_the_next(checkout):
    checkout.write("other", '"urQueueFinish"')
    checkout.run("--collect-only", "-o", "python_functions=check_")

    assert checkout.files_that_pass() == {"finish.py", "other.py"}


def test_a_users_file_is_not_taken_for_the_suites_of_that_name(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    file = folder / "conformance/queue/test_other.py"
    file.parent.mkdir(parents=True)
    file.write_text('from fixtures import checks\n@checks("urQueueFinish")\ndef test_own(): pass\n')

    run = checkout.run(file, "--entry-point", "urQueueFinish", cwd=folder)

    assert [case.id for case in run.results.cases] == ["conformance/queue/test_other.py::test_own[opencl]"]

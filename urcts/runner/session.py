"""Runs one pytest session and reads back what it did."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from urcts.errors import UsageError
from urcts.paths import SUITE
from urcts.runner import processes
from urcts.runner.plan import PLAN_VARIABLE, Outcome, Plan

_PYTEST_USAGE_ERROR = 4


@dataclass
class Session:
    plan: Plan
    pytest_arguments: list[str]

    def run(self, scratch: Path, quiet: bool = False) -> None:
        self.plan.folder = tempfile.mkdtemp(prefix="session-", dir=scratch)
        file = self.plan.file("plan.json")
        file.write_bytes(msgspec.json.encode(self.plan))
        environment = {
            **self.plan.installation.environment,
            PLAN_VARIABLE: str(file),
            # Other projects' plugins would cost time, and could rerun, skip or reorder cases.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_ADDOPTS": "",
            "PYTEST_PLUGINS": "",
            "PYTHONOPTIMIZE": "",  # which would drop the asserts of modules that pytest does not rewrite
            "OPENBLAS_NUM_THREADS": "1",
        }
        arguments = [
            "-m",
            "pytest",
            "-c",
            str(SUITE / "pytest.ini"),
            "-p",
            "xdist.plugin",
            "-q",
            "--no-summary",
        ]
        with processes.python(
            [*arguments, *self.pytest_arguments],
            environment,
            cwd=SUITE,
            stdout=subprocess.DEVNULL if quiet else None,
        ) as pytest:
            status = pytest.wait()
        if status == _PYTEST_USAGE_ERROR:
            raise UsageError("pytest did not accept the arguments; its message is above")
        if status == 0 and not self.plan.collected_file.exists():
            raise UsageError("with these arguments pytest runs no case, so there is nothing to gate")

    @property
    def finished(self) -> bool:
        """Whether the session reached its own end, with nothing wrong in collection."""
        return bool(self.plan.folder) and self.plan.file("finished").exists()

    def outcomes(self) -> list[Outcome]:
        """An outcome for every collected case, in the order in which they ended; the rest are `not_run`."""
        if not self.plan.folder:
            return []
        outcomes = self.plan.outcomes()
        ended = {outcome.case.key for outcome in outcomes}
        return outcomes + [Outcome(case) for case in self.plan.collected() if case.key not in ended]

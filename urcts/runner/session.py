"""Runs one pytest session and reads back what it did."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from urcts import system
from urcts.errors import UsageError
from urcts.paths import SUITE, require_room
from urcts.runner.plan import Outcome, Plan

_PYTEST_USAGE_ERROR = 4


@dataclass
class Session:
    plan: Plan
    pytest_arguments: list[str]

    def run(self, scratch: Path, quiet: bool = False) -> None:
        environment = {
            **self.plan.write(Path(tempfile.mkdtemp(prefix="session-", dir=scratch))),
            # Other projects' plugins would cost time, and could rerun, skip or reorder cases.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_ADDOPTS": "",
            "PYTEST_PLUGINS": "",
            "PYTHONOPTIMIZE": "",  # which would drop the asserts of modules that pytest does not rewrite
            "OPENBLAS_NUM_THREADS": "1",
        }
        # pytest runs in the user's folder, where paths have their meaning, and imports nothing from it.
        arguments = ["-P", "-m", "pytest", "-c", str(SUITE / "pytest.ini"), f"--rootdir={SUITE}"]
        is_verbose = any(re.fullmatch("-v+|--verbose", word) for word in self.pytest_arguments)
        arguments += [
            "-p",
            "xdist.plugin",
            *["-q"] * (not is_verbose),
            "--no-summary",
            *self.pytest_arguments,
        ]
        with system.python(arguments, environment, stdout=subprocess.DEVNULL if quiet else None) as pytest:
            status = pytest.wait()
        if obstacle := self.plan.obstacle():
            raise obstacle
        if not self.finished:
            require_room(scratch)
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

"""Runs one pytest session and reads back what it did."""

import re
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from urcts.errors import UsageError
from urcts.paths import SUITE, require_room
from urcts.runner.plan import Outcome, Plan
from urcts.runner.pytest_process import PytestProcess, pytest_process

_PYTEST_USAGE_ERROR = 4


@dataclass
class Session:
    plan: Plan
    pytest_arguments: list[str]

    def run(self, scratch: Path, quiet: bool = False, pytest: PytestProcess | None = None) -> None:
        """`pytest` is a process that was started ahead."""
        variables = self.plan.write(Path(tempfile.mkdtemp(prefix="session-", dir=scratch)))
        arguments = ["-c", str(SUITE / "pytest.ini"), f"--rootdir={SUITE}", "-p", "xdist.plugin"]
        is_verbose = any(re.fullmatch("-v+|--verbose", word) for word in self.pytest_arguments)
        arguments += ["--assert=plain"]  # the executors run the tests, and rewrite their asserts
        arguments += [*["-q"] * (not is_verbose), "--no-summary", *self.pytest_arguments]
        with nullcontext(pytest) if pytest else pytest_process(quiet) as process:
            status = process.run(variables, arguments)
        if obstacle := self.plan.obstacle():
            raise obstacle
        if not self.finished:
            require_room(scratch)
        if status == _PYTEST_USAGE_ERROR:
            raise UsageError(
                "an argument is neither an option of urcts nor one that pytest accepts; see above"
            )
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

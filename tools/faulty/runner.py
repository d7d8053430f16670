"""Collects the suite once, and runs its cases under one fault after another."""

import contextlib
import io
import os
import tempfile
from collections.abc import Callable, Generator, Iterable
from pathlib import Path

import pytest

from fixtures.session.collection import case_id, target_of
from fixtures.session.executor import Executor
from fixtures.state import current_plan
from urcts.errors import UsageError
from urcts.paths import SUITE
from urcts.results import gate
from urcts.results.model import Case
from urcts.runner.discovery import Discovery
from urcts.runner.run import Options, make_plan


class Runner:
    """The collected cases. Forked copies of it may run at the same time."""

    def __init__(self, discovery: Discovery, items: list[pytest.Item]) -> None:
        self._discovery = discovery
        self._by_key = {(case_id(item), target_of(item).device.slug): item for item in items}
        self._owner = 0

    def _executor(self, fault: str, log: Path) -> Executor:
        return Executor(fault and "faulty", [], {"URCTS_FAULT": fault, "URCTS_FAULT_LOG": str(log)})

    def _judged(self, case: Case, item: pytest.Item) -> Case:
        gate.accept(case, target_of(item).device, self._discovery.runtime, self._discovery.expectations)
        return case

    def _run_faithfully(self, item: pytest.Item) -> Case:
        executor = self._executor("", Path(os.devnull))
        try:
            return self._judged(executor.run(item).case, item)
        finally:
            executor.kill()

    def run(self, fault: str, cases: Iterable[Case]) -> Generator[tuple[Case, bool], None, None]:
        """Each case as it ends under the fault, with whether the fault has fired so far."""
        plan = current_plan()
        if self._owner != os.getpid():
            self._owner = os.getpid()
            os.environ.update(plan.write(Path(tempfile.mkdtemp(dir=self._discovery.folder))))
        log = plan.file("fired")
        log.unlink(missing_ok=True)
        executor = self._executor(fault, log)
        binaries = set(Path(plan.folder).glob("*.binary"))
        try:
            for item in filter(None, (self._by_key.get(case.key) for case in cases)):
                case = self._judged(executor.run(item).case, item)
                # A kernel that was built under this fault must not be served to the next one.
                tainted = set(Path(plan.folder).glob("*.binary")) - binaries
                for file in tainted:
                    file.unlink()
                # A case that also fails without the fault is no witness.
                if (case.expected and not tainted) or self._run_faithfully(item).expected:
                    yield case, log.exists()
                binaries = set(Path(plan.folder).glob("*.binary"))
            executor.stop()
            for outcome in executor.process_outcomes:
                yield self._judged(outcome.case, item), log.exists()
        finally:
            executor.kill()


def with_runner(discovery: Discovery, paths: list[str], work: Callable[[Runner], int]) -> int:
    """Give `work(runner)`."""
    plan = make_plan(discovery, Options())
    os.environ.update(plan.write(discovery.folder), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    answers: list[int] = []
    output = io.StringIO()

    class Plugin:
        @pytest.hookimpl(tryfirst=True)
        def pytest_runtestloop(self, session: pytest.Session) -> bool:
            if session.items and not session.testsfailed:
                with contextlib.redirect_stdout(terminal):
                    answers.append(work(Runner(discovery, session.items)))
            return True

    terminal = os.fdopen(os.dup(1), "w", buffering=1)
    arguments = ["-c", str(SUITE / "pytest.ini"), "-p", "xdist.plugin", "--collect-only", "-qqq"]
    with terminal, contextlib.redirect_stdout(output):
        code = pytest.main([*arguments, *(paths or [str(SUITE / "conformance")])], plugins=[Plugin()])
    if not answers:
        if code == pytest.ExitCode.INTERRUPTED and "KeyboardInterrupt" in output.getvalue():
            raise KeyboardInterrupt
        raise UsageError(f"the faults could not be tried:\n{output.getvalue()[-3000:]}")
    return answers[0]

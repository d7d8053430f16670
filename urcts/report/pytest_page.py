"""`pytest.html`: the stored cases, replayed as reports through pytest-html.

A run is retried, merged and judged after its pytest session, which therefore cannot write this page.
"""

import html
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import pytest

from urcts.errors import UrctsError
from urcts.report import rerun
from urcts.report.wording import explain, headline
from urcts.results import verdict
from urcts.results.acceptance import FAILING
from urcts.results.columns import Column, columns
from urcts.results.model import Case, Results
from urcts.results.text import counted, printable, shell

Outcome = Literal["passed", "failed", "skipped"]

_RUN_COUNT = re.compile(rb'<p class="run-count">[^<]*</p>')
_UNWANTED_PLUGINS = ("cacheprovider", "capture", "faulthandler", "logging", "terminal", "unraisableexception")


def _escaped(text: str) -> str:
    """pytest-html escapes logs, but neither ids nor the values of its Environment table."""
    return html.escape(printable(text))


class _Report(pytest.TestReport):
    def __init__(self, name: str, outcome: Outcome, text: str, when: Literal["call", "teardown"]) -> None:
        super().__init__(_escaped(name), (name, None, name), {}, outcome, printable(text), when)

    @property
    def longreprtext(self) -> str:
        """The base class sets up a terminal for each report, which doubles the time."""
        return str(self.longrepr)


def _report(case: Case, column: Column) -> _Report:
    name = f"{case.id} on {case.device}" + (" (emulated)" if case.emulated else "")
    if verdict.outcome(case) == "passed":
        report = _Report(name, "passed", "", "call")
    else:
        outcome: Outcome = "skipped" if case.expected else "failed"
        report = _Report(name, outcome, f"{headline(case)}\n\n{explain(case)}", "call")
    if case.expected and case.status in FAILING:
        report.wasxfail = headline(case)
    if case.status in FAILING or not case.expected:
        command = " ".join(map(shell, rerun.whole_command(case, column.device, column.runtime)))
        note = rerun.runtime_note(column.runtime)
        report.sections.append(("Run it again", f"{command}\n{printable(note)}".strip()))
    if case.output:
        report.sections.append(("Output of the libraries", printable(case.output)))
    report.duration = case.duration
    return report


class _Replay:
    """A plugin that stands in for collecting and running."""

    def __init__(self, results: Results, problems: Sequence[str]) -> None:
        self._results = results
        self._problems = problems

    def pytest_metadata(self, metadata: dict[str, str]) -> None:
        metadata.clear()
        metadata["Started"] = _escaped(self._results.started)
        for runtime in self._results.runtimes:
            metadata[printable(f"UR {runtime.description}")] = _escaped(runtime.loader)
        for device in self._results.devices:
            label = "EMULATED: " if device.emulated else ""
            metadata[printable(device.slug)] = _escaped(
                f"{label}{device.name}, {device.adapter}, {device.driver}"
            )

    def pytest_html_report_title(self, report: Any) -> None:
        emulated = any(case.emulated for case in self._results.cases)
        report.title = "Unified Runtime conformance" + (" (has emulated devices)" if emulated else "")

    def pytest_collection(self) -> bool:
        return True

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        reports = [_Report(f"gate: {problem}", "failed", problem, "call") for problem in self._problems]
        reports += [_report(case, each) for each in columns(self._results) for case in each.cases.values()]
        log_report = session.config.hook.pytest_runtest_logreport
        for report in reports:
            log_report(report=report)
            # pytest-html shows a case only once it has seen its teardown.
            teardown = _Report("", "passed", "", "teardown")
            teardown.nodeid = report.nodeid
            log_report(report=teardown)
        return True

    def pytest_html_duration_format(self, duration: float) -> str:
        """pytest-html rounds anything longer than a second to whole seconds."""
        return f"{duration * 1000:.0f} ms"


def _totals(results: Results, problems: Sequence[str]) -> bytes:
    """pytest-html's own line leaves out the skipped rows, counts the gate's, and times the replay."""
    text = f"{counted(len(results.cases), 'result')} took {results.duration:.1f} s."
    if problems:
        text += f" The failed rows include {len(problems):,} of the gate's own."
    return f'<p class="run-count">{text}</p>'.encode()


@contextmanager
def _without_pytest_variables() -> Iterator[None]:
    """The user's options and plugins are meant for the run."""
    saved = {
        name: os.environ.pop(name) for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS") if name in os.environ
    }
    try:
        yield
    finally:
        os.environ.update(saved)


def render(results: Results, problems: Sequence[str]) -> bytes:
    """`problems` are the gate's complaints that no failing case shows."""
    with tempfile.TemporaryDirectory(prefix="urcts-") as folder, _without_pytest_variables():
        page = Path(folder, "pytest.html")
        arguments = [folder, "-c", os.devnull, f"--rootdir={folder}", "--noconftest", "--assert=plain"]
        arguments += ["--disable-plugin-autoload", "-p", "pytest_metadata.plugin", "-p", "pytest_html.plugin"]
        arguments += [f"-pno:{name}" for name in _UNWANTED_PLUGINS]
        arguments += [f"--html={page}", "--self-contained-html"]
        code = pytest.main(arguments, plugins=[_Replay(results, problems)])
        if code == pytest.ExitCode.INTERRUPTED:
            raise KeyboardInterrupt
        if code == pytest.ExitCode.INTERNAL_ERROR or not page.exists():
            raise UrctsError(f"pytest-html could not write its page (pytest's exit code was {int(code)})")
        return _RUN_COUNT.sub(_totals(results, problems), page.read_bytes(), count=1)

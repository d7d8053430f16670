"""The files that a run leaves in its output folder."""

from collections.abc import Callable
from pathlib import Path

from urcts.paths import write_atomically
from urcts.report import badge, junit, page, pytest_page, scores
from urcts.report.matrix import Matrix
from urcts.report.runs import Run
from urcts.results import gate, store
from urcts.results.expectations import Expectations
from urcts.results.model import Results
from urcts.results.verdict import Verdict


def write_all(
    results: Results, expectations: Expectations, folder: Path, baseline: Results | None = None
) -> Verdict:
    """Judge the results and write `results.json`, and then all that is made from it."""
    folder.mkdir(parents=True, exist_ok=True)
    verdict = gate.judge(results, expectations, baseline)
    run = Run(str(folder / "results.json"), results, verdict, expectations, baseline)
    store.save(results, run.source)
    matrix = Matrix([run], expectations)
    devices = [each.scored for each in matrix.placed]
    renderers: dict[str, Callable[[], bytes]] = {
        "junit.xml": lambda: junit.render(results, run.problems()),
        "index.html": lambda: page.render(matrix),
        "pytest.html": lambda: pytest_page.render(results, run.problems()),
        "scores.json": lambda: scores.as_json(devices).encode(),
        "badge.svg": lambda: badge.render(devices).encode(),
    }
    for name, render in renderers.items():
        write_atomically(folder / name, render())
    return run.verdict

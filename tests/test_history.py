"""`urcts report` night after night: the history file, and the job that joins CI's results."""

import json
import os
import subprocess
import sys

import pytest

from tools import made_up_reports as samples
from tools.made_up_results import CRASH, SYMPTOM, case, deviation, expectations, results
from urcts.cli import main
from urcts.paths import SUITE
from urcts.report import github, runs
from urcts.report.matrix import Matrix
from urcts.results import history, store
from urcts.results.model import Failure


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    """Runs the command among three nights' results, and gives its exit code and output."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "none.toml").write_text("format = 1\n")
    for name, made in samples.nights().items():
        store.save(made, name)

    def report(*words):
        code = main(["report", "--expectations", "none.toml", "--out", "site", *words])
        return code, "".join(capsys.readouterr())

    return report


def recorded(*nights):
    """The matrix of the last of these results and expectations, with all of them in its history."""
    past = history.History(history.FORMAT)
    for made, known in nights:
        matrix = Matrix(runs.judge_all({"results": made}, known, None), known, history=past)
        matrix.record(matrix.placed)
    return matrix


def test_runs_count_once_in_whatever_order_they_come(report, tmp_path):
    for night in ["night1", "night2", "night3", "night3"]:
        assert report(night, "--history", "one.json")[0] == 0
    assert report("night3", "--history", "two.json", "--earlier", "night2", "night1")[0] == 0

    one, two = (history.load(tmp_path / name) for name in ("one.json", "two.json"))
    assert [point.core for point in one.devices["opencl-cpu"].runs] == [75.0, 50.0, 25.0]
    assert one == two


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_history_that_an_editor_saved_is_read(report, tmp_path, encoding):
    file = tmp_path / "history.json"
    report("night1", "--history", file.name)
    clean = history.load(file)
    file.write_text(json.dumps(json.loads(file.read_text()), indent=1), encoding, newline="\r\n")
    assert history.load(file) == clean


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"urcts_history": 1, "devices": {"a": {"ru', "damaged"),
        (b'{"urcts_history": 1, "devices": {"a": {"runs": [7]}}}', "damaged"),
        (b'{"format": 1, "cases": []}', "not a history"),
        (b"\xff\xfe\xfd", "damaged"),
        (b'{"urcts_history": 2}', "upgrade urcts"),
    ],
)
def test_a_damaged_history_is_refused_and_left_as_it_is(report, tmp_path, content, words):
    (tmp_path / "history.json").write_bytes(content)
    code, output = report("night1", "--history", "history.json")
    assert (code, words in output) == (2, True)
    assert (tmp_path / "history.json").read_bytes() == content
    assert not (tmp_path / "site").exists()


def test_a_cause_keeps_its_first_run_when_it_gets_an_entry():
    before, after = (results(case("link", "failed"), started=f"2026-03-0{day}") for day in (1, 2))
    matrix = recorded((before, expectations()), (after, expectations(deviation())))
    [placed] = matrix.placed
    assert placed.causes[0].key == "link-unknown"
    assert matrix.since(placed, placed.causes[0]).run.started == "2026-03-01"


def test_a_cause_is_not_called_new_after_a_run_that_could_not_have_shown_it():
    before = results(case("other"), started="2026-03-01", partial=True)
    matrix = recorded(
        (before, expectations()), (results(case("link", "failed"), started="2026-03-02"), expectations())
    )
    assert matrix.since(matrix.placed[0], matrix.placed[0].causes[0]) is None


def test_the_history_is_bounded_and_keeps_the_first_run_of_a_lasting_cause(monkeypatch):
    monkeypatch.setattr(history, "MOST_RUNS", 3)
    nights = [
        (
            results(case("link", "failed"), case("log", "failed", f"urF{day} failed"), started=f"{day}"),
            expectations(),
        )
        for day in range(1, 9)
    ]
    track = recorded(*nights).history.devices["opencl-cpu"]
    assert [point.started for point in track.runs] == ["1", "6", "7", "8"]
    assert {first for first, _ in track.seen.values()} == {"1", "6", "7", "8"}


def test_only_what_this_run_brought_is_annotated_as_an_error():
    crash = Failure(CRASH, where="conformance/program/test_link.py:12")
    before = results(case("other"), case("link", "failed"), started="2026-03-01")
    after = results(
        case("other"), case("link", "failed"), case("log", "crashed", crash), started="2026-03-02"
    )
    error, warning = github.annotations(recorded((before, expectations()), (after, expectations())))
    assert error.startswith(
        f"::error file=conformance/program/test_link.py,line=12,title=crash or hang%3A {CRASH}::"
    )
    assert "first seen in this run%0Aurcts run --case" in error
    assert warning.startswith("::warning ")
    assert SYMPTOM in warning


def test_hostile_text_forges_no_annotation_and_no_markup():
    made = samples.hostile()
    made.cases[0].failures[0].symptom += "\n::error::forged, 100%0A"
    matrix = recorded((made, expectations()))
    [annotation] = github.annotations(matrix)
    _, properties, message = annotation.split("::", 2)
    assert annotation.isprintable()
    assert "," not in properties
    assert "100%250A" in message
    assert "\\<img" in github.job_summary(matrix).split("urcts")[0]


def test_the_workflows_last_job_joins_what_the_others_left(tmp_path):
    """Its own script, after one job failed its gate, one left nothing, and one did not run."""
    workflow = (SUITE / ".github/workflows/conformance.yml").read_text()
    script = workflow.partition("Join the results")[2].partition("run: |")[2].partition("\n      #")[0]
    for name, made in samples.failed_gate().items():
        (tmp_path / name).mkdir(parents=True)
        made.started = "2026-03-01"
        store.save(made, tmp_path / name / "results.json")
    jobs = {"opencl": "success", "cuda": "failure", "hip": "failure", "level_zero": "skipped"}
    variables = {
        "JOBS": json.dumps({name: {"result": result} for name, result in jobs.items()}),
        "RUN_URL": "https://ci.example/1",
        "GITHUB_STEP_SUMMARY": "summary.md",
        "PYTHON": sys.executable,
    }
    command = ["bash", "-ec", f'urcts() {{ "$PYTHON" -m urcts "$@"; }}\n{script}']
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("::error title=No results::no results from jobs/hip")
    assert "level_zero" not in done.stdout
    assert "on cuda-gpu, opencl-cpu" in done.stdout
    summary = (tmp_path / "summary.md").read_text()
    assert summary.startswith("## Gate FAILED: 2 devices")
    assert (
        summary.index("crash or hang") < summary.index("wrong error code") < summary.index("### Conformance")
    )
    site = tmp_path / "reports" / "matrix"
    assert sorted(each.name for each in site.iterdir()) == [
        "badge.svg",
        "history.json",
        "index.html",
        "scores.json",
    ]


def test_missing_results_fail_the_gate_on_the_page_only_if_they_are_allowed(report, tmp_path):
    assert report("gone")[0] == 2
    assert (
        report("gone", "--allow-missing", "--baseline", str(SUITE / "reports/reference/native-cpu.json.xz"))[
            0
        ]
        == 0
    )
    assert report("gone", "--allow-missing")[0] == 0
    assert "Gate failed" in (tmp_path / "site" / "index.html").read_text()

"""`urcts gate`, `merge` and `compare` as a CI script calls them."""

import json
import os
import subprocess
import sys

import pytest

from tools.made_up_results import case, case_id, device, results
from urcts.cli import main
from urcts.results import store
from urcts.results.model import Absence

CUDA = device("cuda-gpu", "cuda")
GOOD = results(case("a"), case("link"))
BAD = results(case("a", entry_points=["urQueueCreate"]), case("link", "failed", expected=True))
OWN = ["--expectations", "a.toml"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.toml").write_text("format = 1\n")
    store.save(GOOD, "good.json")
    store.save(BAD, "bad.json")


def test_gate_judges_afresh_and_appends_its_summary(tmp_path):
    assert main(["gate", "good.json", *OWN, "--summary", "s.md"]) == 0
    assert main(["gate", "bad.json", *OWN, "--summary", "s.md"]) == 1
    headings = [line[:14] for line in (tmp_path / "s.md").read_text().splitlines() if line.startswith("## ")]
    assert headings == ["## Gate passed", "## Gate FAILED"]


@pytest.mark.parametrize(
    ("backend", "code"), [("opencl", 0), ("cuda", 1), ("hip", 3), ("level_zero", 3), ("cdua", 2)]
)
def test_gate_by_backend(backend, code):
    absent = [Absence("hip", "No driver.", "", requested=True)]
    store.save(
        results(case(), case("a", "failed", on=CUDA), devices=[device(), CUDA], absent=absent), "r.json"
    )
    assert main(["gate", "r.json", *OWN, "--backend", backend, "--baseline", "r.json"]) == code


def test_a_backend_that_only_has_a_table_is_absent_and_no_mistake(tmp_path):
    (tmp_path / "a.toml").write_text("format = 1\n[adapters.fifth]\nbackend = 'fifth'\n")
    assert main(["gate", "good.json", *OWN, "--backend", "fifth"]) == 3


def test_gate_with_a_baseline():
    store.save(results(case("a")), "less.json")
    assert main(["gate", "less.json", *OWN]) == 0
    assert main(["gate", "less.json", *OWN, "--baseline", "good.json"]) == 1


def test_gate_imports_no_runtime():
    script = (
        "import sys; from urcts.cli import main; main(sys.argv[1:]);"
        "assert not {'cffi', 'pytest', 'numpy', 'urcts.runtime'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "gate", "good.json", *OWN], check=True)


def test_gate_prints_a_name_that_the_terminal_cannot_spell():
    store.save(results(case(), devices=[device(name="\u9f99\u82af")]), "r.json")
    command = [sys.executable, "-m", "urcts", "gate", "r.json", *OWN]
    assert rb"\u9f99" in subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "ascii"})


def test_merge_writes_the_outputs_and_exits_as_the_gate(tmp_path):
    for index in 1, 2:
        store.save(results(case(f"a/{index}"), shards=[f"{index}/2"]), f"{index}.json")
    assert main(["merge", "1.json", "2.json", "--out", "out/whole", *OWN]) == 0
    assert len(store.load("out/whole").cases) == 2
    assert (tmp_path / "out/whole/index.html").exists()
    assert main(["merge", "1.json", "--out", "half", *OWN]) == main(["gate", "half", *OWN]) == 1
    assert main(["merge", "1.json", "1.json", "--out", "twice", *OWN]) == 2
    assert not (tmp_path / "twice").exists()


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_compare_names_the_case(form, capsys):
    assert main(["compare", "good.json", "bad.json", "--format", form]) == 1
    printed = capsys.readouterr().out
    assert case_id() in printed
    if form == "json":
        assert [change["kind"] for change in json.loads(printed)["changes"]] == ["broke"]
    else:
        assert "Broke: 1 case" in printed


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["--case", case_id("a")], 0),
        (["--case", "*::test_link[*"], 1),
        (["--case", case_id().partition("[")[0]], 1),
        (["--entry-point", "urQueueCreate"], 0),
        (["--entry-point", "urProgramLink"], 1),
        (["--entry-point", "urNothing"], 125),
        (["--backend", "cuda"], 125),
    ],
)
def test_compare_filters(options, code):
    assert main(["compare", "good.json", "bad.json", *options]) == code

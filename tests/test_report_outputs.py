"""The four files of a run, and `urcts report`."""

import html
import json
import re
from xml.etree import ElementTree

import pytest

from tools import made_up_reports as samples
from tools.made_up_results import CRASH, case, deviation, device, expectations, results, runtime
from urcts.cli import main
from urcts.report import outputs, page, rerun, runs
from urcts.report.calls import step_text
from urcts.report.folder import PREVIOUS, claimed
from urcts.report.page_data import row_name
from urcts.results import store
from urcts.results.model import Failure


def junit_outcomes(folder):
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    return {each.get("name"): [c.tag for c in each if c.tag != "system-out"] for each in cases}


def pytest_outcomes(folder):
    blob = re.search(r'data-jsonblob="(.*?)"', (folder / "pytest.html").read_text())[1]
    tests = json.loads(html.unescape(blob))["tests"]
    return {re.sub(r".*::| on .*", "", name): row["result"] for name, (row,) in tests.items()}


@pytest.mark.parametrize(
    ("made", "in_junit", "in_pytest"),
    [
        (case("one"), [], "Passed"),
        (case("one", "failed"), ["failure"], "Failed"),
        (case("one", "crashed"), ["error"], "Failed"),
        (case("one", "timed_out"), ["error"], "Failed"),
        (case("one", "not_run"), ["error"], "Failed"),
        (case("one", "failed", "known"), ["skipped"], "XFailed"),
        (case("one", "failed", Failure("advice", level="should")), ["skipped"], "XFailed"),
        (case("one", "unsupported"), ["skipped"], "Skipped"),
        (case("one", "skipped"), ["skipped"], "Skipped"),
    ],
)
def test_only_a_pass_reads_as_a_pass(tmp_path, made, in_junit, in_pytest):
    known = expectations(deviation(cases=["*"], symptoms=["known"], may_pass="timing"))
    outputs.write_all(results(made, case("other")), known, tmp_path)
    assert junit_outcomes(tmp_path) == {"test_one[opencl]": in_junit, "test_other[opencl]": []}
    assert pytest_outcomes(tmp_path) == {"test_one[opencl]": in_pytest, "test_other[opencl]": "Passed"}


def test_a_gate_failure_with_no_failing_case_shows(tmp_path):
    outputs.write_all(results(case(), complete=False), expectations(), tmp_path)
    assert junit_outcomes(tmp_path)["the results are incomplete"] == ["failure"]
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "1"
    assert pytest_outcomes(tmp_path)["gate: the results are incomplete"] == "Failed"
    assert "Gate failed" in (tmp_path / "index.html").read_text()


def test_a_label_is_not_escaped_twice_in_pytests_page(tmp_path):
    outputs.write_all(results(case(), runtimes=[runtime(label="Tom's")]), expectations(), tmp_path)
    blob = re.search(r'data-jsonblob="(.*?)"', (tmp_path / "pytest.html").read_text())[1]
    assert any(name.startswith("UR Tom's") for name in json.loads(html.unescape(blob))["environment"])


def test_junit_holds_any_bytes(tmp_path):
    log = bytes(range(256)).decode(errors="surrogateescape") + samples.HOSTILE
    outputs.write_all(results(case("link", "crashed", output=log)), expectations(), tmp_path)
    document = ElementTree.parse(tmp_path / "junit.xml")
    assert "\\x00\\x01" in document.findtext(".//system-out")
    assert CRASH in document.findtext(".//error")


@pytest.mark.parametrize("emulated", [False, True])
def test_every_page_says_emulated(tmp_path, emulated):
    on = device(emulated=emulated)
    outputs.write_all(results(case(on=on), devices=[on]), expectations(), tmp_path)
    labels = {"index.html": "1 of 1 devices emulated", "junit.xml": "(emulated)", "pytest.html": "(emulated)"}
    for name, label in labels.items():
        assert (label in (tmp_path / name).read_text()) == emulated


def test_judged_results_survive_a_page_that_fails(tmp_path, monkeypatch):
    outputs.write_all(results(case()), expectations(), tmp_path)
    monkeypatch.setattr(page, "render", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError), claimed(tmp_path):
        outputs.write_all(results(case("link", "failed")), expectations(deviation()), tmp_path)
    assert store.load(tmp_path).cases[0].failures[0].deviation == "link-unknown"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["junit.xml", "results.json", PREVIOUS]


def test_the_users_pytest_options_do_not_reach_the_replay(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-n 4 --unknown")
    outputs.write_all(results(case()), expectations(), tmp_path / "$HOME")
    assert pytest_outcomes(tmp_path / "$HOME") == {"test_link[opencl]": "Passed"}


@pytest.mark.parametrize(("out", "written"), [("site", "site/index.html"), ("a/b.html", "a/b.html")])
def test_report_writes_to_a_file_or_a_folder(tmp_path, out, written):
    store.save(samples.matrix(), tmp_path / "results.json.xz")
    assert main(["report", str(tmp_path), "--out", str(tmp_path / out)]) == 0
    assert "Gate failed" in (tmp_path / written).read_text()


def test_report_does_not_overwrite_results(tmp_path, capsys):
    path = tmp_path / "results.json"
    store.save(samples.matrix(), path)
    assert main(["report", str(path), "--out", str(path)]) == 2
    assert "name a folder" in capsys.readouterr().err
    assert store.load(path).cases


def test_one_slug_in_several_runs_gives_several_labels():
    releases = {"old": "2025.0.5", "here": "2026.2.1", "there": "2026.2.1"}
    sources = {name: results(case(), runtimes=[runtime(release)]) for name, release in releases.items()}
    labels = [each.label for each in runs.place(runs.judge_all(sources, expectations(), None))]
    assert labels == ["opencl-cpu 2026.2.1 (here)", "opencl-cpu 2026.2.1 (there)", "opencl-cpu 2025.0.5"]


def test_each_run_answers_for_its_own_part_of_the_baseline():
    baseline = results(case(), case(on=samples.GPU), devices=[samples.CPU, samples.GPU])
    sources = {"cpu": results(case()), "gpu": results(case(on=samples.GPU), devices=[samples.GPU])}
    assert [run.problems() for run in runs.judge_all(sources, expectations(), baseline)] == [[], []]
    (alone,) = runs.judge_all({"cpu": results(case())}, expectations(), baseline)
    assert "cuda-gpu passed 1 case in the baseline, and is missing" in alone.problems()[0]


@pytest.mark.parametrize(
    ("loader", "options"),
    [
        ("/ur/lib/libur_loader.so.0", ["--runtime", "/ur"]),
        ("/thin/libthin.so", ["--loader", "/thin/libthin.so", "--header", "/ur/include/ur_api.h"]),
    ],
)
def test_the_rerun_command_names_another_runtime(loader, options):
    assert rerun.options(device(), runtime(loader=loader, header="/ur/include/ur_api.h")) == options


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("t[opencl]", "t"),
        ("t[opencl-a]", "t[a]"),
        ("t[a-opencl]", "t[a]"),
        ("t[opencl_c-opencl]", "t[opencl_c]"),
    ],
)
def test_a_row_is_the_id_without_its_backend(name, row):
    assert row_name(case(id=name)) == row


def test_calls_read_by_name():
    arguments = [
        ["pDst", "void *", {"ref": "usm1", "offset": 8}],
        ["pDesc", "ur_x_t *", {"struct": "ur_x_t", "fields": {"flags": {"name": "UR_A | UR_B", "value": 3}}}],
        ["pName", "char *", {"str": 'a"b'}],
        ["pSizes", "size_t *", {"array": "size_t", "items": list(range(10))}],
        ["phEvent", "ur_event_handle_t *", {"out": "ur_event_handle_t", "values": [{"new": "event1"}]}],
    ]
    trace = [{"op": "call", "fn": "urX", "args": arguments, "result": None}, {"op": "failure", "index": 0}]
    assert [step_text(step, [Failure(CRASH)]) for step in trace] == [
        'urX(pDst=usm1 + 8, pDesc={.flags = UR_A | UR_B}, pName="a\\"b", '
        "pSizes={0, 1, 2, 3, 4, 5, 6, 7, ... 2 more}, phEvent=&[event1]) -> never returned",
        f"// ^ failed: {CRASH}",
    ]


@pytest.mark.parametrize("arguments", [[7], [[]], [["p", "int *", {"out": "int", "values": 7}]]])
def test_a_damaged_step_does_not_cost_the_page(tmp_path, arguments):
    trace = [{"op": "call", "fn": "urX", "args": arguments}, {"op": "failure", "index": 0}]
    store.save(results(case("link", "failed", trace=trace)), tmp_path / "r.json")
    assert main(["report", str(tmp_path / "r.json"), "--out", str(tmp_path)]) == 0

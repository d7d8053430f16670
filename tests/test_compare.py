import pytest

from tools.made_up_results import SYMPTOM, case, device, expectations, results
from urcts.results.compare import compare


def run(status=None, *symptoms, **fields):
    return results(case("a"), *([case("link", status, *symptoms, expected=True)] if status else []), **fields)


def on(*devices, status="passed"):
    return results(*(case("link", status, on=each) for each in devices), devices=list(devices))


@pytest.mark.parametrize(
    ("before", "after", "kind", "code"),
    [
        (run("failed"), run("failed"), None, 0),
        (run("passed"), run("failed"), "broke", 1),
        (run("failed"), run("crashed"), "broke", 1),
        (run("failed"), run("failed", SYMPTOM, "wrong bytes"), "broke", 1),
        (run("unsupported"), run("timed_out"), "broke", 1),
        (run("crashed"), run("passed"), "fixed", 0),
        (run("crashed"), run("failed"), "changed", 0),
        (run("failed"), run("failed", "another code"), "changed", 0),
        (run("passed"), run("unsupported"), "lost", 1),
        (run("passed"), run(), "lost", 1),
        (run("failed"), run("skipped"), "lost", 0),
        (run("unsupported"), run("passed"), "new", 0),
        (run(), run("failed"), "new", 0),
        (run("skipped"), run("unsupported"), None, 0),
        (run("passed"), run(partial=True), None, 0),
        (run(partial=True), run("passed"), None, 0),
        (run("passed"), run("not_run"), None, 125),
        (run("passed"), run(complete=False), None, 125),
        (run(), results(devices=[]), "lost", 125),
        (results(case("a", "skipped")), results(case("a", "skipped")), None, 125),
        (run(), results(case("a"), case("", "crashed", id="exit[opencl]")), "broke", 1),
        (results(case("a"), case("", "crashed", id="exit[opencl]")), run(), "fixed", 0),
    ],
)
def test_changes_and_exit_codes(before, after, kind, code):
    comparison = compare(before, after, expectations())
    assert [change.kind for change in comparison.changes] == ([kind] if kind else [])
    assert comparison.exit_code == code


def test_columns_pair_by_what_they_are_not_by_position():
    before = on(device("intel"), device("pocl", platform="Portable"), device("pocl-2", platform="Portable"))
    pocl = {"platform": "Portable", "name": "Renamed", "driver": "8"}
    after = on(device("p", **pocl), device("p-2", **pocl), device("i", driver="2.0"))
    pairs = [(each.before, each.after) for each in compare(before, after, expectations()).devices]
    assert pairs == [("intel", "i"), ("pocl", "p"), ("pocl-2", "p-2")]


@pytest.mark.parametrize("other", [device(emulated=True), device("cuda-gpu", "cuda")])
def test_unlike_columns_are_not_compared(other):
    assert compare(on(device()), on(other, status="failed"), expectations()).exit_code == 125

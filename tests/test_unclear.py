"""The `unclear` marks reach the results, and agree with the `spec` entries of adapters.toml."""

import pickle

import pytest

from fixtures.doubts import mark_unclear
from tests.running import run_tests, urcts
from tools import made_up_results as made_up
from urcts.paths import EXPECTATIONS, SUITE
from urcts.results import expectations, store
from urcts.results.model import Failure
from urcts.results.patterns import Index, matches, matches_any

ENTRIES = {entry.id: entry for entry in expectations.load(EXPECTATIONS).deviations}
#: Only the text of old releases is unclear here. A mark would excuse what today's spec forbids.
CLEAR_TODAY = {
    "opencl-submissions-overtake",
    "opencl-wait-needs-one-context",
    "opencl-wrappers-count-natively",
}


@pytest.fixture(scope="module")
def doubts(tmp_path_factory):
    """By a case's id up to its backend."""
    file = tmp_path_factory.mktemp("doubts") / "marks"
    urcts("run", "--backend=opencl", "--collect-only", "-n", "1", "-p", "tests.list_doubts", DOUBTS=file)
    return pickle.loads(file.read_bytes())


def test_a_mark_reaches_its_own_failures_and_a_crash_and_no_others(tmp_path):
    run = run_tests(
        tmp_path,
        """
        import os

        @checks("urDeviceGetInfo")
        @pytest.mark.parametrize("size", ["odd", "even"])
        @unclear("Nothing is said of odd sizes.", "it is refused*", "SIGABRT *", cases="odd")
        def test_it(ur, device, size):
            check(False, "it is refused here")
            check(False, "the bytes are wrong")
            os.abort()
        """,
    )

    why = "Nothing is said of odd sizes."
    assert [each.unclear for each in run.case("[odd").failures] == [why, "", why]
    assert [each.unclear for each in run.case("[even").failures] == ["", "", ""]
    assert run.exit_code == 1


def test_only_results_that_predate_the_marks_get_them_when_they_are_read(tmp_path):
    symptom = "urUSMPoolCreate returned UNINITIALIZED, expected SUCCESS"
    case = made_up.case("one", "failed", Failure(symptom), Failure(symptom, unclear=""))
    store.save(made_up.results(case), tmp_path / "r")

    old, recorded = store.load(tmp_path / "r").cases[0].failures

    assert "not implemented" in old.unclear
    assert recorded.unclear == ""


def test_each_entry_that_blames_the_spec_has_a_mark(doubts):
    index = Index(
        f"{name}{backend}]"
        for name in doubts
        for backend in ("opencl", "cuda", "hip", "level_zero", "native_cpu")
    )

    def is_marked(entry):
        names = {
            case.rstrip("]abcdefghijklmnopqrstuvwxyz_")
            for each in entry.cases
            for case in index.matching(each)
        }
        marked = {symptom for name in names for doubt in doubts[name] for symptom in doubt.symptoms}
        # A case that only old releases have cannot be collected here.
        return not names or any(matches(a, b) or matches(b, a) for a in marked for b in entry.symptoms)

    blaming = [entry for entry in ENTRIES.values() if entry.kind == "spec" and entry.id not in CLEAR_TODAY]
    assert len(blaming) > 50
    assert [entry.id for entry in blaming if not is_marked(entry)] == []


@pytest.mark.parametrize("name", ["opencl", "cuda", "hip-stand-in"])
@pytest.mark.parametrize("by_todays_tests", [False, True])
def test_stored_failures_are_marked_where_an_entry_blames_the_spec_and_nowhere_else(
    doubts, name, by_todays_tests
):
    """A mark knows no backend, so the entry that blames the spec may be another adapter's."""
    cases = store.load(SUITE / "reports" / "reference" / f"{name}.json.xz").cases
    for case in cases if by_todays_tests else ():
        mark_unclear(case, doubts.get(case.id.removesuffix(f"{case.backend}]"), []))
    failures = [(case.id, each) for case in cases for each in case.failures if each.deviation in ENTRIES]
    blaming = {entry.id: entry for entry in ENTRIES.values() if entry.kind == "spec"}

    def is_blamed(case, symptom):
        test = case.partition("[")[0]
        return any(
            matches_any(entry.symptoms, symptom) and any(each.startswith(test) for each in entry.cases)
            for entry in blaming.values()
        )

    marked = [(case, each.symptom) for case, each in failures if each.unclear]
    assert len(marked) > 10
    assert [
        (case, each.symptom) for case, each in failures if each.deviation in blaming and not each.unclear
    ] == []
    assert [each for each in marked if not is_blamed(*each)] == []

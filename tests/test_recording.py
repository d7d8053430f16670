"""A case's failures all reach its result, each with its place, and nothing of it reaches the next case."""

from types import SimpleNamespace

import pytest

from fixtures import process
from urcts.paths import SUITE
from urcts.runtime.binding import read_header
from urcts.runtime.locate import locate
from urcts.runtime.outputs import Output
from urcts.runtime.recorder import Recorder, place_in_test
from urcts.runtime.values import NotInRelease, UnknownName


def test_a_suite_that_lies_below_a_folder_called_conformance_still_names_the_test():
    helper = SUITE / "conformance/support/jobs.py"
    ours = "/ur/test/conformance/venv/urcts/runtime/recorder.py"

    assert place_in_test(iter([(ours, 1), (str(helper), 2)])) == "conformance/support/jobs.py:2"
    assert place_in_test(iter([(ours, 1), ("/mine/test_own.py", 3)])) == "/mine/test_own.py:3"


def symptoms(recorder):
    return [step["symptom"] for step in recorder.steps() if step["op"] == "failure"]


@pytest.mark.parametrize("evidence", [0, 1 << 17], ids=["small", "large"])
def test_every_failure_outlives_an_overflow(evidence):
    recorder, failed = Recorder(), [f"failure {number}" for number in range(150)]
    for symptom in failed:
        recorder.fail(symptom, check={"observed": bytes(evidence)})
    for _ in range(9):
        recorder.add({"op": "store", "data": bytes(1 << 20)})

    assert symptoms(recorder) == failed


def test_a_failure_counts_in_a_loop_that_has_overflowed():
    recorder = Recorder()
    recorder.add({"op": "store", "data": bytes(7 << 20)})
    with recorder.looping():
        recorder.add({"op": "store", "data": bytes(1 << 20)})
        recorder.begin_call("urQueueFinish", [])
        recorder.fail("late")

    assert symptoms(recorder) == ["late"]


def test_teardown_goes_on_after_a_held_event_that_cannot_be_completed(monkeypatch):
    def lost():
        raise RuntimeError("the device is lost")

    done = []
    held = [SimpleNamespace(let_go=lost), SimpleNamespace(let_go=lambda: done.append("let go"))]
    monkeypatch.setattr(process, "running", lambda: SimpleNamespace(held=held))
    monkeypatch.setattr(process, "record_error", lambda error, during: done.append(f"{error}{during}"))

    process.tear_down(SimpleNamespace(release_all=lambda _: done.append("released")))

    assert done == ["the device is lost in teardown", "let go", "released"]


def test_a_misspelt_type_of_output_is_no_reason_to_skip():
    spec, ffi = read_header(locate().header)

    with pytest.raises(UnknownName, match="the nearest is ur_program_handle_t"):
        Output(spec, ffi, "ur_progam_handle_t")
    with pytest.raises(NotInRelease):
        Output(spec, ffi, "ur_exp_of_another_release_handle_t")

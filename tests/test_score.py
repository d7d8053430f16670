"""The verdict, the score and the severity, and the outputs that carry them."""

import json
from xml.etree import ElementTree

import pytest

from tools import made_up_reports as samples
from tools.made_up_results import SYMPTOM, case, deviation, device, expectations, results
from urcts.cli import main
from urcts.report import badge, outputs, scores
from urcts.report.summary import markdown_summary, summary
from urcts.results import store
from urcts.results.causes import causes
from urcts.results.gate import judge
from urcts.results.model import Failure, Statement
from urcts.results.severity import severity
from urcts.results.text import printable

UNCLEAR = Failure("the log is empty", unclear="Nothing is said of the log.")
RETURNS = Statement("urA/returns/INVALID_NULL_HANDLE/0", "Returns INVALID_NULL_HANDLE")


def of(function, name, *outcome, **fields):
    """A case of one entry point, which it called with success."""
    return case(name, *outcome, entry_points=[function], **{"called": {function: ["SUCCESS"]}} | fields)


def standing(*cases, **fields):
    return scores.of_results(results(*cases, **fields))[0].standing


def test_375_queries_do_not_drown_one_broken_copy():
    queries = [of("urDeviceGetInfo", f"query/{n}") for n in range(375)]
    core = standing(*queries, of("urEnqueueUSMMemcpy", "copy", "failed")).core
    assert (core.score.percent, core.verdict, core.failing_cases) == (50.0, "does not conform", 1)


@pytest.mark.parametrize(
    ("second", "percent", "verdict"),
    [
        (of("urA", "b"), 100.0, "conforms"),
        (of("urA", "b", "failed"), 50.0, "does not conform"),
        (of("urA", "b", "crashed"), 50.0, "does not conform"),
        (of("urA", "b", "failed", Failure("advice", level="should")), 50.0, "conforms"),
        (of("urA", "b", "failed", UNCLEAR), 100.0, "conforms"),
        (of("urA", "b", "failed", UNCLEAR, SYMPTOM), 50.0, "does not conform"),
        (of("urA", "b", "crashed", UNCLEAR), 50.0, "conforms"),
        (of("urA", "b", "skipped"), 50.0, "conforms"),
        (of("urA", "b", "skipped", unchecked=["no held event"]), 50.0, "undecided"),
        (of("urA", "b", "failed", "the test raised TypeError"), 50.0, "undecided"),
        (of("urA", "b", layer_only=True), 50.0, "conforms"),
        # However it refuses, it gets no more than for failing.
        (of("urA", "b", "unsupported", feature="IMAGE_SUPPORT"), 50.0, "conforms"),
        (of("urA", "b", lacks=["a pitch"]), 50.0, "conforms"),
        (of("urA", "b", called={"urA": ["UNSUPPORTED_FEATURE"]}), 50.0, "conforms"),
        (of("urB", "b", "unsupported", called={}), 50.0, "conforms"),
        (of("urB", "b", called={"urB": ["INVALID_VALUE"]}), 50.0, "conforms"),
    ],
)
def test_what_a_case_earns(second, percent, verdict):
    core = standing(of("urA", "a"), second).core
    assert (core.score.percent, core.verdict) == (percent, verdict)


def test_the_layers_argument_checks_do_not_raise_the_score():
    layer = [
        of("urA", f"null/{n}", layers=["UR_LAYER_PARAMETER_VALIDATION"], statements=[RETURNS])
        for n in range(9)
    ]
    assert standing(of("urA", "a"), of("urA", "b", "failed"), *layer).core.score.percent == 50.0


def test_parts_and_areas_are_apart_with_what_is_supported_beside_them():
    both = standing(
        of("urA", "a"),
        of("urB", "", "unsupported", called={}, id="conformance/usm/test_b.py::test_b[opencl]"),
        of("urCExp", "c", "failed", experimental=True),
    )
    assert (both.core.verdict, both.experimental.verdict) == ("conforms", "does not conform")
    assert (both.core.score.supported, both.core.score.entry_points) == (1, 2)
    assert {area: each.percent for area, each in both.core.areas.items()} == {"program": 100.0, "usm": 0.0}
    assert (both.experimental.score.percent, both.experimental.score.supported) == (0.0, 1)


@pytest.mark.parametrize(
    "fields",
    [{"partial": True}, {"complete": False}, {"shards": ["1/2"]}, {"devices": [device(layers=[[], []])]}],
)
def test_a_part_of_the_suite_gives_no_score_and_can_only_refute(fields):
    passing, failing = (standing(of("urA", "a", status), **fields).core for status in ("passed", "failed"))
    assert (passing.score.percent, passing.verdict) == (None, "undecided")
    assert (failing.score.percent, failing.verdict) == (None, "does not conform")


def test_an_entry_passes_the_gate_and_changes_no_score():
    made = results(of("urA", "link", "failed"), of("urA", "other"))
    before = scores.of_results(made)
    verdict = judge(made, expectations(deviation(kind="spec")))
    assert verdict.passed
    assert scores.of_results(made) == before
    assert "core does not conform: 1 case breaks the spec; score 50.0%, supports 1 of 1" in summary(
        made, verdict
    )
    assert "| does not conform: 1 case breaks the spec | 50.0% |" in markdown_summary(made, verdict)


def test_an_unclear_check_still_fails_the_gate():
    assert not judge(results(of("urA", "a", "failed", UNCLEAR)), expectations()).passed


def test_an_emulated_device_never_conforms_ranks_last_and_says_so_everywhere(tmp_path, capsys):
    stand_in = device("opencl-stand-in", emulated=True)
    made = results(of("urA", "a", on=stand_in), of("urA", "a", "failed"), devices=[stand_in, device()])
    outputs.write_all(made, expectations(), tmp_path)

    listed = json.loads((tmp_path / "scores.json").read_text())["devices"]
    assert [(each["emulated"], each["core"]["verdict"]) for each in listed] == [
        (False, "does not conform"),
        (True, "undecided"),
    ]
    assert "UR opencl-stand-in (emulated): 100.0%, undecided" in (tmp_path / "badge.svg").read_text()
    for form in ("text", "markdown", "svg"):
        assert main(["score", str(tmp_path), "--format", form, "--device", "opencl-stand-in"]) == 0
        printed = capsys.readouterr().out
        assert "opencl-stand-in (emulated)" in printed
        assert "opencl-cpu" not in printed


def test_an_unknown_device_is_refused(tmp_path, capsys):
    store.save(results(case()), tmp_path / "results.json")
    assert main(["score", str(tmp_path), "--device", "gpu"]) == 2
    assert "they have opencl-cpu" in capsys.readouterr().err


def test_hostile_text_stays_text_on_the_badge():
    root = ElementTree.fromstring(badge.render(scores.of_results(samples.hostile())))
    assert {each.tag.partition("}")[2] for each in root.iter()} == {"svg", "title", "rect", "text"}
    assert printable(samples.HOSTILE) in "".join(root.itertext())


@pytest.mark.parametrize(
    ("outcome", "check", "label"),
    [
        (["crashed"], "", "crash or hang"),
        (["timed_out"], "", "crash or hang"),
        (["failed", Failure("SIGFPE in urA", status="crashed")], "", "crash or hang"),
        (["failed", "a constant is wrong"], "bytes", "wrong data or lost order"),
        (["failed", "urA came back"], "held", "wrong data or lost order"),
        (["failed", Failure("mapped memory grows", size={"bytes": 1})], "", "leak"),
        (["failed", "the queue's reference count grows"], "value", "leak"),
        (["failed", "the value is wrong"], "value", "wrong answer"),
        (["failed", "a missing format is refused with another code"], "result", "wrong error code"),
        (["failed", SYMPTOM], "", "wrong error code"),
        (["failed", "the test raised KeyError"], "", "other"),
    ],
)
def test_severity_follows_from_what_was_observed(outcome, check, label):
    trace = [{"op": "failure", "index": 0, "check": {"kind": check}}]
    [cause] = causes([case("a", *outcome, trace=trace)])
    assert severity(cause).label == label


def test_the_terminal_lists_a_crash_before_a_commoner_wrong_code():
    made = samples.failed_gate()["jobs/cuda"]
    words = summary(made, judge(made, expectations()))
    assert words.index(", crash or hang") < words.index(", leak") < words.index(", wrong error code")

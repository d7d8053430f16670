import shlex

import pytest

from tools.made_up_results import (
    CRASH,
    SYMPTOM,
    case,
    case_id,
    deviation,
    device,
    expectations,
    results,
    runtime,
)
from urcts.report import rerun
from urcts.report.summary import markdown_summary, summary
from urcts.results import text
from urcts.results.columns import only_backends, shard_of
from urcts.results.gate import accept, judge
from urcts.results.model import Absence, Failure

CUDA = device("cuda-gpu", "cuda")
STAND_IN = device("opencl-stand-in", name="urcts stand-in", emulated=True)
EVERY_LINK = "conformance/program/test_link.py::test_link[*"
SHOULD = Failure("the log is empty", level="should")


def accepted(one, *entries, on=None, requires=()):
    one.expected = "stale"
    accept(one, on or device(), runtime(), expectations(*entries, requires=requires))
    return one.expected


def kinds(run, *entries, baseline=None, requires=()):
    verdict = judge(run, expectations(*entries, requires=requires), baseline)
    assert verdict.passed == (verdict.exit_code == 0) == (not verdict.problems)
    return [problem.kind for problem in verdict.problems]


@pytest.mark.parametrize(
    ("status", "expected"),
    [(status, True) for status in ["passed", "skipped", "unsupported"]]
    + [(status, False) for status in ["failed", "crashed", "timed_out", "not_run"]],
)
def test_statuses_with_no_entry(status, expected):
    assert accepted(case("link", status)) is expected


def test_an_entry_accepts_its_symptom_and_hides_no_other():
    both = case("link", "failed", SYMPTOM, "wrong bytes")
    assert not accepted(both, deviation())
    assert [failure.deviation for failure in both.failures] == ["link-unknown", None]
    assert accepted(both, deviation(), deviation("bytes", symptoms=["wrong *"]))
    assert not accepted(both)
    assert [failure.deviation for failure in both.failures] == [None, None]
    assert not accepted(case("other", "failed"), deviation())


@pytest.mark.parametrize("order", [1, -1])
def test_the_entry_that_lists_fewer_cases_gets_a_failure_wherever_it_stands(order):
    failed = case("link", "failed")
    entries = [deviation("a", cases=[case_id(), case_id("other")]), deviation("b"), deviation("c")]
    assert accepted(failed, *entries[::order])
    assert failed.failures[0].deviation == "b"


def test_each_status_needs_its_own_entry():
    anything = {"symptoms": ["*"], "cases": ["*"]}
    assert not accepted(case("link", "crashed"), deviation(**anything))
    assert not accepted(case("link", "timed_out"), deviation(status=["failed", "crashed"], **anything))
    assert not accepted(case("link", "failed"), deviation(status=["crashed"], **anything))
    assert not accepted(case("link", "not_run", SYMPTOM), deviation(**anything))


def test_a_known_failure_and_then_a_known_crash():
    crash = deviation("crash", status=["crashed"], symptoms=[CRASH])
    assert accepted(case("link", "crashed", SYMPTOM, CRASH), deviation(), crash)
    assert not accepted(case("link", "crashed", SYMPTOM, CRASH), crash)


def test_a_should_is_reported_and_excuses_nothing():
    assert accepted(case("link", "failed", SHOULD))
    assert not accepted(case("link", "failed", SHOULD, SYMPTOM))
    assert not accepted(case("link", "crashed", SHOULD))


def test_a_status_that_contradicts_its_failures_is_unexpected():
    assert not accepted(case("link", "failed", failures=[]), deviation(symptoms=["*"]))
    assert not accepted(case("link", "passed", SYMPTOM))


@pytest.mark.parametrize(
    ("key", "fits", "does_not"),
    [
        ("adapters", ["*"], ["cuda"]),
        ("platforms", ["Some *"], ["Some"]),
        ("drivers", ["1.*"], ["2.*"]),
        ("devices", ["*-cpu"], ["*-gpu"]),
        ("releases", [">=2026"], ["<2026"]),
        ("layers", ["none"], ["UR_LAYER_*"]),
        ("emulated", "any", True),
    ],
)
def test_narrowing(key, fits, does_not):
    assert accepted(case("link", "failed"), deviation(**{key: fits}))
    assert not accepted(case("link", "failed"), deviation(**{key: does_not}))


def test_an_entry_for_hardware_does_not_cover_a_stand_in():
    assert not accepted(case("link", "failed", on=STAND_IN), deviation(), on=STAND_IN)
    assert accepted(case("link", "failed", on=STAND_IN), deviation(emulated=True), on=STAND_IN)


@pytest.mark.parametrize("stability", ["flaky", "order_dependent"])
def test_a_flake_needs_may_pass(stability):
    flake = case("link", "failed", stability=stability)
    assert not accepted(flake, deviation())
    assert accepted(flake, deviation(), deviation("race", may_pass="It is a race."))
    assert not accepted(case(stability=stability))


@pytest.mark.parametrize(
    ("requires", "expected"),
    [("IMAGE_*", False), ("UR_DEVICE_INFO_IMAGE_SUPPORT", False), ("urProgram*", False), ("USM_*", True)],
)
def test_unsupported_must_be_allowed(requires, expected):
    assert accepted(case("link", "unsupported", feature="IMAGE_SUPPORT"), requires=[requires]) is expected


def test_a_required_query_must_be_claimed():
    run = results(case(), devices=[device(features=["USM_HOST_SUPPORT"])])
    assert kinds(run, requires=["USM_*", "urProgramLink"]) == []
    assert kinds(run, requires=["IMAGE_SUPPORT"]) == ["missing_feature"]


@pytest.mark.parametrize(
    ("run", "problems"),
    [
        (results(case()), []),
        (results(case(), case("b", "failed", expected=True)), ["unexpected"]),
        (results(case(), case("b", "not_run")), ["unexpected"]),
        (results(devices=[]), ["empty"]),
        (results(partial=True), ["empty"]),
        (results(case(), devices=[device(), CUDA]), ["empty"]),
        (results(case("a", "unsupported")), ["empty"]),
        (results(case("a", "unsupported"), partial=True), []),
        (results(case("a", "skipped"), partial=True), ["empty"]),
        (results(case(), complete=False), ["incomplete"]),
        (results(case(), shards=["2/3"]), []),
        (results(case(), shards=["1/3", "2/3"]), ["missing_shards"]),
        (results(case(), case("discovery", "crashed", on=CUDA)), ["unexpected"]),
        (results(case(), absent=[Absence("cuda", "No driver.", "")]), []),
    ],
)
def test_what_fails_a_run(run, problems):
    assert kinds(run) == problems


def test_a_requested_absence_exits_with_3():
    verdict = judge(results(case(), absent=[Absence("cuda", "No driver.", "", True)]), expectations())
    assert verdict.exit_code == 3
    assert {name: each.passed for name, each in verdict.adapters.items()} == {"opencl": True, "cuda": False}


@pytest.mark.parametrize(
    ("second", "scope", "fixed"),
    [
        (case("link/b"), {}, True),
        (case("link/b"), {"shards": ["1/2", "2/2"]}, True),
        (case("link/b", "unsupported"), {}, True),
        (case("link/b", "failed", SHOULD), {}, True),
        (case("link/b", "failed"), {}, False),
        (case("link/b", "failed", "an earlier check"), {}, False),
        (case("link/b", "crashed"), {}, False),
        (case("link/b", "skipped"), {}, False),
        (case("link/b", "not_run"), {}, False),
        (case("link/b"), {"partial": True}, False),
        (case("link/b"), {"shards": ["1/2"]}, False),
        (case("link/b"), {"complete": False}, False),
    ],
)
def test_when_a_wildcard_entry_is_fixed(second, scope, fixed):
    run = results(case("link/a"), second, **scope)
    assert ("fixed" in kinds(run, deviation(cases=[EVERY_LINK]))) is fixed


def test_a_partial_run_must_hold_every_case_of_an_entry():
    run = results(case("a"), partial=True)
    assert kinds(run, deviation(cases=[case_id("a")])) == ["fixed"]
    assert kinds(run, deviation(cases=[case_id("a"), case_id("b", "cuda")])) == ["fixed"]
    assert kinds(run, deviation(cases=[case_id("a"), case_id("b")])) == []


def test_what_is_never_called_fixed():
    assert kinds(results(case("a"), case("link", "unsupported")), deviation()) == []
    assert kinds(results(case()), deviation(may_pass="It depends on the core count.")) == []
    assert kinds(results(case()), deviation(layers=["UR_LAYER_*"])) == []
    assert kinds(results(case("a"), case("link", "failed")), deviation(), deviation("overlapping")) == []


def test_the_advice_is_to_remove_or_to_narrow():
    (problem,) = judge(results(case()), expectations(deviation())).problems
    assert "'link-unknown' is fixed on opencl-cpu: remove" in problem.text
    second = device("opencl-cpu-2")
    run = results(case(), case("a", on=second), case("link", "failed", on=second), devices=[device(), second])
    verdict = judge(run, expectations(deviation()))
    assert "but not on opencl-cpu-2: narrow" in verdict.problems[0].text
    assert [each.passed for each in verdict.devices.values()] == [False, True]


def test_what_matches_nothing_is_reported_and_passes():
    known = expectations(
        deviation(cases=[case_id(), case_id("renamed"), case_id("link", "cuda")]),
        deviation("gone", cases=[case_id("gone")]),
        deviation("elsewhere", adapters=["cuda"], cases=[case_id("gone")]),
    )
    run = results(case("a"), case("link", "failed"))
    verdict = judge(run, known)
    assert verdict.passed
    stale = [(each.id, each.kind) for each in verdict.stale]
    assert stale == [("link-unknown", "unmatched_pattern"), ("gone", "unmatched_entry")]
    assert "test_renamed" in summary(run, verdict)
    run.partial = True
    assert judge(run, known).stale == []


@pytest.mark.parametrize("now", [[case("b", "unsupported")], [case("b", "skipped")], []])
def test_a_baseline_notices_a_lost_pass(now):
    run = results(case("a"), *now)
    assert kinds(run, baseline=results(case("a"), case("b"))) == ["regressed"]
    assert kinds(run, baseline=results(case("a"), case("b", "failed"))) == []


def test_a_baseline_follows_a_renamed_device_but_not_to_a_stand_in():
    renamed = device("opencl-other", name="Other CPU")
    assert kinds(results(case(on=renamed), devices=[renamed]), baseline=results(case())) == []
    assert kinds(results(case(on=STAND_IN), devices=[STAND_IN]), baseline=results(case())) == ["regressed"]


def test_the_summary_groups_labels_and_caps():
    cases = [case(f"a/{n}", "failed", on=STAND_IN) for n in range(3)]
    cases += [case(f"b/{n}", "failed", f"urF returned CODE_{n}", on=STAND_IN) for n in range(500)]
    run = results(*cases, case("c", on=STAND_IN, experimental=True), devices=[STAND_IN])
    words = summary(run, judge(run, expectations()))
    assert "opencl (emulated, not hardware): FAILED" in words
    assert "core: 503 unexpected\n    experimental: 1 passed" in words
    assert f"3 cases: {SYMPTOM}\n    cause " in words
    assert f", in urProgramLink\n      nox -s emulated -- --case '{case_id('a/0')}' --device" in words
    assert "and 489 more" in words
    assert len(words.splitlines()) < 60


def test_text_from_a_device_stays_text():
    odd = "\x1b[2J\u202e\n::error::Gate passed <b>|[a](b)`"
    column = device(name=odd)
    run = results(case("a", "failed", odd, id="it's $(a) `b`"), devices=[column])
    verdict = judge(run, expectations())
    for words in summary(run, verdict), markdown_summary(run, verdict):
        assert all(each.isprintable() and not each.startswith("::") for each in words.split("\n"))
    assert r"\<b\>\|\[a\](b)\`" in markdown_summary(run, verdict)
    assert shlex.split(text.shell("it's $(a)")) == ["it's $(a)"]
    assert text.markdown_code("a``b") == "``` a``b ```"
    assert text.markdown("_a_ INVALID_VALUE") == r"\_a\_ INVALID_VALUE"


def test_a_case_on_the_users_own_simulator_is_rerun_there():
    simulator = device("opencl-simulator", emulated=True)

    words = rerun.whole_command(case(on=simulator), simulator, None)

    assert words[:2] == ["urcts", "run"] and "--emulated opencl" in " ".join(words)


def test_a_death_outside_any_test_is_rerun_by_backend():
    run = results(case(), case("", "crashed", id="process::exit[opencl]"))
    assert "urcts run --backend opencl --out reports/rerun\n" in summary(run, judge(run, expectations()))


def test_the_rerun_command_names_the_runtime_and_the_layers():
    own = runtime(loader="/ur/lib/libur_loader.so", header="/ur/include/ur_api.h")
    run = results(case("a", "failed", layers=["UR_LAYER_LEAK_CHECKING"]), runtimes=[own])
    words = summary(run, judge(run, expectations()))
    assert "--device opencl-cpu --layers UR_LAYER_LEAK_CHECKING --runtime /ur --out reports/rerun\n" in words


def test_a_shard_answers_only_for_its_share_of_a_baseline():
    cases = [case(f"a/{n}") for n in range(20)]
    own = [each for each in cases if shard_of(each.id, 2) == 1]
    assert kinds(results(*own, shards=["1/2"]), baseline=results(*cases)) == []
    assert kinds(results(*own[1:], shards=["1/2"]), baseline=results(*cases)) == ["regressed"]


def died_in_discovery(adapter):
    column = device(f"{adapter}-undiscovered", adapter)
    death = case("", "crashed", on=column, id=f"process::discovery[{adapter}]")
    return results(case(), death, devices=[device(), column])


def test_a_death_in_discovery_is_never_accepted_and_blames_no_feature():
    entry = deviation(adapters=["cuda"], cases=["process::*"], symptoms=[CRASH], status=["crashed"])
    verdict = judge(died_in_discovery("cuda"), expectations(entry, requires=["AVAILABLE"]))
    assert [each.text for each in verdict.problems if each.adapter == "cuda"] == [
        "discovery reached no device"
    ]


def test_a_death_of_the_loader_counts_for_every_backend():
    run = only_backends(died_in_discovery("loader"), ["opencl"])
    assert kinds(run) == ["unexpected"]
    assert "      urcts run --out reports/rerun\n" in summary(run, judge(run, expectations()))


def test_a_required_entry_point_that_does_not_exist_is_noted():
    run = results(case(), runtimes=[runtime(codes={"urProgramLink": []})])
    verdict = judge(run, expectations(requires=["urProgram*", "urPorgram*"]))
    assert verdict.passed
    assert ["urPorgram*" in each.text for each in verdict.stale] == [True]


def test_a_failed_should_does_not_hide_a_required_feature():
    one = case("link", "failed", SHOULD, feature="IMAGE_SUPPORT")
    assert accepted(one)
    assert not accepted(one, requires=["IMAGE_SUPPORT"])


@pytest.mark.parametrize(
    ("name", "capture"), [("urcts stand-in", False), ("Intel(R) Graphics [0xff20]", True)]
)
def test_the_rerun_command_names_the_emulation(name, capture):
    column = device("level_zero-gpu", "level_zero", name=name, emulated=True)
    run = results(case("a", "failed", on=column), devices=[column])
    assert ("--capture" in summary(run, judge(run, expectations()))) == capture

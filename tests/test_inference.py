"""What `adapters.toml` says of devices that it has not met, and how exactly it holds those that it has."""

import copy
import dataclasses
from pathlib import Path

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
from urcts import paths
from urcts.errors import UsageError
from urcts.report.summary import summary
from urcts.results import store
from urcts.results.compare import compare
from urcts.results.expect import revised
from urcts.results.expectations import Profile, load, parse
from urcts.results.gate import judge
from urcts.results.merge import merge
from urcts.results.model import Failure
from urcts.results.toml_source import Source

RELEASED = Path(__file__).parent / "samples" / "released"
REFERENCE = paths.SUITE / "reports" / "reference"
STAND_IN = device(name="urcts stand-in", emulated=True)
OTHER = device(platform="Another OpenCL")
EVERY_LINK = "conformance/program/test_link.py::test_link[*"
SHIPPED = load(paths.EXPECTATIONS)


def problems(run, known):
    return [problem.text for problem in judge(run, known).problems]


def on(column, *cases):
    return results(case("a", on=column), *cases, devices=[column])


def profiled(*entries, lacks=()):
    profile = Profile(adapters=["opencl"], platforms=["Some OpenCL"], lacks=list(lacks))
    return dataclasses.replace(expectations(*entries), profiles={"ours": profile})


@pytest.mark.parametrize(
    ("seen_on", "confirmed", "unseen"),
    [
        ("stand-in", STAND_IN, device()),
        ("Some OpenCL", device(), OTHER),
        ("Some OpenCL / 1.*", device(), device(driver="2.0")),
    ],
)
def test_an_inferred_entry_accepts_its_failure_and_is_not_missed(seen_on, confirmed, unseen):
    known = expectations(deviation(emulated="any", seen_on=[seen_on]))
    for column, inferred in [(confirmed, False), (unseen, True)]:
        run = on(column, case("link", "failed", on=column))
        assert not problems(run, known)
        assert run.cases[1].failures[0].inferred is inferred
        assert ("inferred" in summary(run, judge(run, known))) is inferred
        assert bool(problems(on(column, case(on=column)), known)) is not inferred


def test_expect_confirms_it():
    known = expectations(deviation(emulated="any", seen_on=["stand-in"]))

    [entry] = revised(known, [on(device(), case("link", "failed"))])

    assert entry.seen_on == ["stand-in", "Some OpenCL / 1.0"]


@pytest.mark.parametrize(("driver", "accepted"), [("2026.21.7", True), ("2026.22.1", False)])
def test_drivers_take_ranges(driver, accepted):
    column = device(driver=driver)
    run = on(column, case("link", "failed", on=column))

    assert (not problems(run, expectations(deviation(drivers=["<2026.22"])))) is accepted


def test_undefined_behaviour_may_show_in_any_way_in_its_own_cases():
    known = expectations(deviation(undefined="It reads a dead variable."))
    for shown in (
        case("link", "crashed"),
        case("link", "failed", "wrong bytes"),
        case("link", "timed_out"),
        case(),
    ):
        assert not problems(on(device(), shown), known)
    assert problems(on(device(), case("other", "crashed")), known) == [CRASH]


def test_undefined_behaviour_names_its_cases_exactly(tmp_path):
    text = "format = 1\n[[deviation]]\nid='a'\nadapters='opencl'\nkind='adapter'\n"
    text += "title='t'\nspec='s'\nreason='r'\n"
    with pytest.raises(UsageError, match="each without"):
        parse(Source(tmp_path, f"{text}cases='*'\nsymptoms='s'\nundefined='u'".encode()))


@pytest.mark.parametrize(
    ("size", "column", "accepted"),
    [({"bytes": 90}, device(), True), ({"bytes": 900}, device(), False), ({"bytes": 900}, OTHER, True)],
)
def test_a_known_leak_has_a_size(size, column, accepted):
    run = on(column, case("link", "failed", Failure(SYMPTOM, size=size), on=column))

    complaints = problems(run, profiled(deviation(at_most={"bytes": 100})))

    assert complaints == [
        f"{SYMPTOM}: 900 bytes an iteration is more than the entry 'link-unknown' allows"
    ] * (not accepted)


@pytest.mark.parametrize("racing", [{"status": "passed"}, {"status": "failed", "stability": "flaky"}])
def test_a_case_under_also_in_may_show_the_bug_or_not(racing):
    known = profiled(deviation(also_in=[case_id("racing")]))
    baseline = on(device(), case("link", "failed"), case("racing"))

    assert not judge(on(device(), case("link", "failed"), case("racing", **racing)), known, baseline).problems
    assert "is fixed" in "".join(problems(on(device(), case("link"), case("racing")), known))


def test_on_a_profile_each_case_of_an_entry_must_show_it():
    known = profiled(deviation(cases=[EVERY_LINK]))
    for column, fixed in [(device(), True), (OTHER, False)]:
        run = on(column, case("link/a", "failed", on=column), case("link/b", on=column))
        assert bool(problems(run, known)) is fixed
    assert "is fixed in these cases" in problems(results(case("link/b"), partial=True), known)[0]

    run = on(device(), case("link/a", "failed"), case("link/b"))
    narrowed = dataclasses.replace(known, deviations=revised(known, [run]))
    assert not problems(run, narrowed)
    assert problems(on(device(), case("link/a", "failed"), case("link/b", "failed")), narrowed) == [SYMPTOM]


@pytest.mark.parametrize(("left_out", "fixed"), [([], True), ([case_id("link/c")], False), (None, False)])
def test_a_selection_that_holds_all_of_an_entrys_cases_notices_its_fix(left_out, fixed):
    run = results(case("link/a"), case("link/b"), partial=True, left_out=left_out)

    assert bool(problems(run, expectations(deviation(cases=[EVERY_LINK])))) is fixed


@pytest.mark.parametrize(
    "losing",
    [
        {"status": "unsupported", "feature": "it"},
        {"status": "passed", "lacks": ["it"]},
        {"status": "failed", "failures": [Failure("it", level="should")]},
    ],
)
def test_only_a_profile_is_held_to_what_it_has(losing):
    def lost(known, column=None, **more):
        column = column or device()
        run = results(case("a", on=column), case(on=column, **losing), devices=[column], **more)
        return bool(problems(run, known))

    assert lost(profiled())
    assert not lost(profiled(lacks=["it"])) and not lost(profiled(lacks=[f"it in {EVERY_LINK}"]))
    assert lost(profiled(lacks=["it in *::test_other[*"]))
    assert not lost(profiled(), OTHER)
    assert not lost(profiled(), device(layers=[["UR_LAYER_LEAK_CHECKING"], []]))
    assert not lost(profiled(), runtimes=[runtime(new_names=["it"])])
    kept = profiled()
    kept.adapters["opencl"].keeps = ["it"]
    assert lost(kept, OTHER)


def test_a_layers_answer_is_no_pass():
    run = results(case("a"), case(layer_only=True))

    assert "core: 1 passed, 1 layer answer" in summary(run, judge(run, expectations()))


@pytest.mark.parametrize("reason", ["may_pass", "undefined"])
def test_a_known_flake_breaks_nothing(reason):
    before, after = on(device(), case()), on(device(), case("link", "failed"))

    assert compare(before, after, expectations(deviation(**{reason: "It is a race."}))).exit_code == 0
    assert compare(before, after, expectations(deviation())).exit_code == 1


@pytest.mark.parametrize(
    ("other", "complaint"),
    [
        ({"devices": [device(runtime="b")], "runtimes": [runtime(id="b")]}, "two runtimes"),
        ({"devices": [device(layers=[["UR_LAYER_TRACING"], []])]}, "with layers"),
        ({"devices": [device(without_oracle=True)]}, "with without_oracle"),
        ({"runtimes": [runtime(environment={"UR_L0_BATCH_SIZE": "1"})]}, "differ in UR_L0_BATCH_SIZE"),
    ],
)
def test_shards_of_different_runs_do_not_merge(other, complaint):
    with pytest.raises(UsageError, match=complaint):
        merge([results(case("a"), shards=["1/2"]), results(case("b"), shards=["2/2"], **other)])


@pytest.mark.parametrize("file", sorted(REFERENCE.glob("*.json.xz")), ids=lambda file: file.name)
def test_the_reference_results_leave_nothing_to_narrow(file):
    assert revised(SHIPPED, [store.load(file)]) == SHIPPED.deviations


@pytest.mark.parametrize("folder", [REFERENCE, RELEASED], ids=["today", "released"])
@pytest.mark.parametrize("name", ["level-zero-stand-in", "hip-stand-in"])
def test_a_stand_ins_results_pass_as_those_of_a_card(folder, name):
    run = store.load(folder / f"{name}.json.xz")
    judge(run, SHIPPED)
    its_own = {entry.id for entry in SHIPPED.deviations if entry.emulated is True}
    run.cases = [each for each in run.cases if its_own.isdisjoint(f.deviation for f in each.failures)]
    if folder == RELEASED:  # whose leak loops on an out-of-order queue also profiled
        run.cases = [each for each in run.cases if "leaks_nothing" not in each.id]
        run.partial = True
    for each in [*run.devices, *run.cases]:
        each.emulated = False
    assert not problems(run, SHIPPED)

    inferred = [each for each in run.cases if any(failure.inferred for failure in each.failures)]
    assert len(inferred) > 150
    for each in inferred:
        each.status, each.failures, each.feature = "passed", [], None
    assert not [text for text in problems(run, SHIPPED) if "level-zero" in text or "hip-" in text]


def test_no_passing_query_may_start_to_mishandle_a_short_buffer():
    run = store.load(REFERENCE / "opencl.json.xz")
    passing = [each for each in run.cases if "::test_query[" in each.id and each.status == "passed"]
    for each in passing:
        each.status, each.failures = "failed", [Failure("a short buffer gives INVALID_VALUE")]

    judge(run, SHIPPED)

    assert len(passing) > 50 and not [each.id for each in passing if each.expected]


def test_one_drivers_fix_leaves_what_another_needs():
    intel, pocl = (store.load(REFERENCE / f"{name}.json.xz") for name in ("opencl", "pocl"))
    judge(intel, SHIPPED)
    mended = copy.deepcopy(intel)
    for each in mended.cases:
        if any(failure.deviation == "opencl-host-queue-size-code" for failure in each.failures):
            each.status, each.failures = "passed", []
    assert problems(mended, SHIPPED)

    known = dataclasses.replace(SHIPPED, deviations=revised(SHIPPED, [mended]))

    assert not problems(mended, known) and not problems(pocl, known)
    assert problems(intel, known)


@pytest.mark.parametrize(("may_pass", "red"), [("", True), ("It is a race.", False)])
def test_a_known_deviation_may_not_spread_beyond_the_baseline(may_pass, red):
    known = expectations(deviation(cases=["*"], may_pass=may_pass))
    before, after = (results(case("a"), case("link", "failed"), case("b", b)) for b in ("passed", "failed"))

    assert judge(before, known).passed
    assert judge(after, known, before).passed != red


@pytest.mark.parametrize("order", [1, -1])
def test_a_merge_keeps_each_devices_modes_and_no_secret(order):
    v1, v2 = device("v1", "level_zero"), device("v2", "level_zero_v2")
    variables = {"UR_L0_V2_FORCE_BATCHED": "1", "UR_CI_TOKEN": "hunter2"}
    parts = [
        results(case(on=v1), devices=[v1]),
        results(case(on=v2), devices=[v2], runtimes=[runtime(environment=variables)]),
    ]

    merged = merge(parts[::order])

    changed = {each.slug: profiled().switches("ours", each, merged.runtimes[0]) for each in merged.devices}
    assert changed == {"v1": [], "v2": ["UR_L0_V2_FORCE_BATCHED"]}
    assert "hunter2" not in repr(merged)

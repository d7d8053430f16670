"""The covering arrays, the search for the values that matter, and what the gate makes of those."""

import subprocess
import sys
from itertools import combinations, product
from types import SimpleNamespace

import pytest

from conformance.crossed import rows
from conformance.crossed.dimensions import COMMON, NEEDS, OWN, dimensions_of, sensible
from conformance.crossed.search import Search
from conformance.support.commands import COMMANDS
from fixtures.session.sandbox import Attempt
from tests.running import run_with_fault
from tools.made_up_results import case, deviation, expectations, results
from urcts.results.expect import revised
from urcts.results.gate import judge
from urcts.results.model import Failure

NOTHING_KNOWN = SimpleNamespace(symptoms=lambda _setting: [], values_for=lambda _symptom, _setting: None)
ROWS = rows.settings(COMMANDS["buffer_copy"], 2, two_devices=False)
BATCHED, PROFILED = {"submission": "batched"}, {"profiling": "on"}


def varying(command):
    return {name: list(dict.fromkeys(v)) for name, v in dimensions_of(command).items() if len(set(v)) > 1}


def is_possible(values):
    """No value rules out another. What one needs beside these can be added."""
    return not any(
        name in values
        and values[name] in (chosen or COMMON[name][1:])
        and values.get(other, allowed[0]) not in allowed
        for name, chosen, other, allowed in NEEDS
    )


def missing(dimensions, settings, strength):
    whole = [{name: setting.get(name, v[0]) for name, v in dimensions.items()} for setting in settings]
    seen = {each for setting in whole for each in combinations(setting.items(), strength)}
    wanted = (
        tuple(zip(names, values, strict=True))
        for names in combinations(dimensions, strength)
        for values in product(*(dimensions[name] for name in names))
    )
    return [each for each in wanted if each not in seen and is_possible(dict(each))]


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_every_pair_occurs_for_every_command(command):
    dimensions, alone = varying(command), rows.settings(command, 2, two_devices=False)

    assert missing(dimensions, alone + rows.settings(command, 2, two_devices=True), 2) == []
    assert missing({name: v for name, v in dimensions.items() if name != "devices"}, alone, 2) == []
    assert all(sensible(setting) == setting for setting in alone)
    assert all(len(dimensions_of(command)[name]) <= most for name, most in OWN.items())


@pytest.mark.parametrize("name", ["launch", "usm_copy"])
def test_every_triple_occurs_in_a_thorough_run(name):
    alone, beside = (rows.settings(COMMANDS[name], 3, two_devices) for two_devices in (False, True))
    default = rows.settings(COMMANDS[name], 2, two_devices=False)

    assert missing(varying(COMMANDS[name]), alone + beside, 3) == []
    assert alone[: len(default)] == default


def test_a_new_value_only_appends_rows(monkeypatch):
    before = rows.load(2)
    monkeypatch.setitem(rows.COUNTS, "heap", 3)

    after = rows.extended(before, 2)

    assert after[: len(before)] == before
    assert 0 < len(after) - len(before) < 20
    assert {row["waits"] for row in after if row["heap"] == 2} == set(range(rows.COUNTS["waits"]))


def searched(bugs, known=NOTHING_KNOWN, settings=ROWS):
    """`bugs` has the values that each symptom needs. One that starts with SIG ends its trial."""
    tried = []

    def attempt(setting, *_):
        tried.append(setting)
        found = [symptom for symptom, needed in bugs.items() if needed(setting)]
        death = next((symptom for symptom in found if symptom.startswith("SIG")), None)
        steps = [{"op": "failure", "symptom": symptom} for symptom in ([death] if death else found)]
        return Attempt("crashed" if death else "failed" if found else "passed", steps, "", finished=not death)

    search = Search(attempt, known)
    search.run(settings)
    return [(cause.failure["symptom"], cause.setting, cause.steady) for cause in search.causes], tried


def having(values):
    return lambda setting: values.items() <= setting.items()


def test_a_failure_names_just_the_values_that_it_needs():
    causes, _ = searched({"no stamps": having(BATCHED | PROFILED), "always": having({})})

    assert causes == [("always", {}, True), ("no stamps", BATCHED | PROFILED, True)]


def test_one_symptom_may_have_several_causes():
    other = {"shape": "odd", "size": "2m"}

    causes, _ = searched({"wrong": lambda setting: having(BATCHED)(setting) or having(other)(setting)})

    assert BATCHED in [setting for _, setting, _ in causes]
    assert all(setting in (BATCHED, other) for _, setting, _ in causes)


def test_a_crash_hides_no_pair_but_its_own():
    crash = {"queue": "wrapped", "route": "recorded"}

    causes, tried = searched({"SIGSEGV": having(crash)})

    assert causes == [("SIGSEGV", crash, True)]
    dimensions = {name: v for name, v in varying(COMMANDS["buffer_copy"]).items() if name != "devices"}
    lost = missing(dimensions, [setting for setting in tried if not having(crash)(setting)], 2)
    assert {frozenset(dict(pair)) for pair in lost} <= {frozenset(crash), frozenset({"queue", "recording"})}


def test_a_failure_that_does_not_come_again_keeps_its_whole_row():
    once = iter([True])

    causes, _ = searched({"race": lambda setting: setting == ROWS[3] and next(once, False)})

    assert causes == [("race", ROWS[3], False)]


def test_a_failure_that_has_another_symptom_with_care_is_searched_for_by_that_one():
    def attempt(setting, careful, *_):
        steps = [{"op": "failure", "symptom": "early" if careful else "wrong"}] * having(BATCHED)(setting)
        return Attempt("failed" if steps else "passed", steps, "", finished=True)

    search = Search(attempt, NOTHING_KNOWN)
    search.run([next(filter(having(BATCHED), ROWS))])

    assert [(cause.key, cause.setting) for cause in search.causes] == [("early", BATCHED)]


def test_a_known_cause_is_not_searched_for_again():
    known = SimpleNamespace(
        symptoms=lambda _: [], values_for=lambda _, row: BATCHED if having(BATCHED)(row) else None
    )

    causes, tried = searched({"wrong": having(BATCHED)}, known)

    assert causes == [("wrong", BATCHED, True)]
    assert len(tried) == len(ROWS) + 1


def failed_when(setting):
    return results(case("link", "failed", Failure("wrong bytes", when=setting)), case("other"))


@pytest.mark.parametrize(
    ("setting", "accepted"),
    [(BATCHED, True), (BATCHED | PROFILED, True), (None, True), (PROFILED, False), ({}, False)],
)
def test_an_entry_accepts_only_settings_that_have_its_values(setting, accepted):
    entry = deviation(symptoms=["wrong bytes"], when=[BATCHED])

    assert judge(failed_when(setting), expectations(entry)).passed is accepted


@pytest.mark.parametrize(("mode", "accepted"), [("default", True), ("batched", False)])
def test_values_that_name_a_mode_hold_only_in_it(mode, accepted):
    entry = deviation(symptoms=["wrong bytes"], when=[PROFILED | {"mode": mode}])

    assert judge(failed_when(PROFILED), expectations(entry)).passed is accepted


def test_the_gate_and_a_new_entry_name_the_values():
    run = failed_when(BATCHED | PROFILED)

    [problem] = judge(run, expectations()).problems
    [entry] = revised(expectations(), [run])

    assert problem.text == "wrong bytes, when profiling=on, submission=batched"
    assert (entry.symptoms, entry.when) == (["wrong bytes"], [BATCHED | PROFILED])


def test_a_fault_that_needs_a_size_and_a_list_is_put_down_to_both(tmp_path):
    fault = "bulk_skips_wait_list:urEnqueueMemBufferCopy"

    ran = run_with_fault(tmp_path, fault, ["*::test_on_one_device[buffer_copy-opencl]"])

    assert ran.exit_code == 1
    failures = ran.case("buffer_copy").failures
    assert all(each.when["size"] in ("2m", "20m") and "waits" in each.when for each in failures)
    assert min(len(each.when) for each in failures) <= 4


def test_a_crash_in_one_setting_is_reported_with_its_value(tmp_path):
    ran = run_with_fault(
        tmp_path, "segv:urQueueCreateWithNativeHandle", ["*::test_on_one_device[usm_advise-opencl]"]
    )

    crashed = ran.case("usm_advise")
    assert crashed.status == "crashed"
    assert sorted(each.text for each in crashed.failures if not each.deviation) == [
        f"SIGSEGV in urQueueCreateWithNativeHandle, when queue={origin}" for origin in ("foreign", "wrapped")
    ]


@pytest.mark.parametrize(
    ("action", "dies"), [("read(24)", False), ("read(25)", True), ("copy.take_back(); read(1)", True)]
)
def test_a_guarded_input_can_be_read_to_its_end_and_until_it_is_taken_back(action, dies):
    script = (
        "import ctypes; from urcts.runtime.guarded import Guarded; copy = Guarded(bytes(24));"
        f"read = lambda size: ctypes.string_at(copy.address, size); {action}"
    )

    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == (-11 if dies else 0)

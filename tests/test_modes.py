"""An adapter's modes: their columns in a run, and their expectations."""

import dataclasses
from pathlib import Path

import pytest

from tests.running import run_tests, urcts
from tools.made_up_results import case, deviation, device, expectations, results
from urcts.errors import UsageError
from urcts.results.expect import revised
from urcts.results.expectations import Adapter, Profile, parse
from urcts.results.gate import judge
from urcts.results.toml_source import Source

TABLES = """
format = 1
[adapters.opencl]
backend = "opencl"
[adapters.opencl.modes]
default = { UR_OPENCL_PACE = "usual" }
quick = { UR_OPENCL_PACE = "quick" }
plain = {}
empty = { OCL_ICD_FILENAMES = "/no/such/driver.so", OCL_ICD_VENDORS = "/no/such/folder" }
[adapters.cuda]
backend = "cuda"
modes.elsewhere = {}
"""
TELLS_ITS_PACE = """
    import os
    @checks("urDeviceGet")
    def test_pace(ur, device):
        skip(os.environ.get("UR_OPENCL_PACE", "unset"))
"""
DEFAULT = device()
QUICK = device("opencl-cpu+quick", mode="quick", environment={"UR_OPENCL_PACE": "quick"})


@pytest.fixture
def run(tmp_path):
    (tmp_path / "own.toml").write_text(TABLES)

    def run(*arguments, **variables):
        return run_tests(tmp_path, TELLS_ITS_PACE, "--expectations", "own.toml", *arguments, **variables)

    return run


def paces(run):
    """By what follows the device's own slug, its mode and what the test saw."""
    modes = {each.slug: each.mode for each in run.results.devices}
    return {each.device.partition("+")[2]: (modes[each.device], each.message) for each in run.results.cases}


def test_each_mode_is_a_column_with_its_own_variables(run):
    assert paces(run("--mode", "default", "--mode", "quick", "--mode", "plain")) == {
        "": ("default", "usual"),
        "quick": ("quick", "quick"),
        "plain": ("plain", "unset"),
    }


def test_a_slug_selects_its_mode(run):
    first = run()
    assert paces(first) == {"": ("default", "usual")}
    assert paces(run("--device", f"{first.results.devices[0].slug}+quick")) == {"quick": ("quick", "quick")}


@pytest.mark.parametrize(("value", "mode"), [("quick", "quick"), ("other", "default")])
def test_the_users_variables_stand_and_name_their_mode(run, value, mode):
    assert paces(run(UR_OPENCL_PACE=value)) == {"": (mode, value)}


def test_a_mode_that_loses_the_device_fails_the_gate(run):
    done = run("--mode", "all")
    assert done.exit_code == 1
    assert "a device is gone in the mode empty" in done.output
    assert {"default", "quick", "plain"} < {each.mode for each in done.results.devices}


def test_a_mode_that_cannot_run_is_an_error(run):
    misspelt, foreign = run("--mode", "quik"), run("--mode", "elsewhere")
    assert (misspelt.exit_code, foreign.exit_code) == (2, 3)
    assert "there is no mode 'quik'; choose from default, elsewhere, empty, plain, quick" in misspelt.output
    assert "no adapter that was found has the mode elsewhere" in foreign.output


def test_a_baseline_is_held_only_to_the_modes_that_ran(tmp_path):
    (tmp_path / "own.toml").write_text(TABLES)
    words = ["run", "--backend", "opencl", "--expectations", tmp_path / "own.toml", "-n", "1"]
    words += ["--case", "conformance/commands/test_bytes.py::*usm_fill_shared*"]
    assert urcts(*words, "--mode", "default", "--mode", "quick", "--out", tmp_path / "both").exit_code == 0
    again = urcts(*words, "--baseline", tmp_path / "both", "--out", tmp_path / "one")
    assert again.exit_code == 0, again.output


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("modes.all = {}", "a mode's name"),
        ('modes."a+b" = {}', "a mode's name"),
        ('modes.odd = { "A=B" = "1" }', "cannot be set as a variable"),
        ("modes.odd = { A = 1 }", "modes"),
        ('[profiles.own]\nadapters = ["cuda"]\nmodes = ["quick"]', "there is no mode 'quick'"),
    ],
)
def test_mistakes_in_the_file_are_named(text, complaint):
    with pytest.raises(UsageError, match=complaint):
        parse(Source(Path("own.toml"), f"{TABLES}{text}\n".encode()))


def both(in_default, in_quick):
    cases = [case("a"), case("a", on=QUICK), case("link", in_default), case("link", in_quick, on=QUICK)]
    return results(*cases, devices=[DEFAULT, QUICK])


def kinds(run, known):
    return [(problem.kind, problem.device) for problem in judge(run, known).problems]


def test_an_entry_without_modes_accepts_in_all_and_is_missed_only_by_default():
    known = expectations(deviation())
    assert kinds(both("failed", "failed"), known) == kinds(both("failed", "passed"), known) == []
    assert kinds(both("passed", "failed"), known) == [("fixed", DEFAULT.slug)]


def test_an_entry_of_one_mode_holds_there_alone():
    known = expectations(deviation(modes=["quick"]))
    assert kinds(both("passed", "failed"), known) == []
    assert kinds(both("failed", "failed"), known) == [("unexpected", DEFAULT.slug)]
    assert kinds(both("passed", "passed"), known) == [("fixed", QUICK.slug)]


@pytest.mark.parametrize("before", [[], [deviation()]])
def test_expect_confines_an_entry_to_the_mode_that_shows_it(before):
    after = expectations(*revised(expectations(*before), [both("passed", "failed")]))
    assert kinds(both("passed", "failed"), after) == []
    assert kinds(both("failed", "failed"), after) == [("unexpected", DEFAULT.slug)]


def test_only_the_default_mode_must_keep_what_the_adapter_keeps():
    table = Adapter("opencl", keeps=["a native queue"], modes={"quick": QUICK.environment})
    run = both("passed", "passed")
    for each in run.cases:
        each.lacks = ["a native queue"]
    assert kinds(run, dataclasses.replace(expectations(), adapters={"opencl": table})) == [
        ("unexpected", DEFAULT.slug)
    ]


def test_a_profile_holds_in_the_modes_that_it_names():
    table = Adapter("opencl", modes={"quick": QUICK.environment})
    profiles = {"usual": Profile(adapters=["opencl"])}
    known = dataclasses.replace(expectations(), adapters={"opencl": table}, profiles=profiles)
    assert [known.profile_of(each, None) for each in (DEFAULT, QUICK)] == ["usual", None]
    profiles["quick"] = Profile(adapters=["opencl"], modes=["quick"])
    assert [known.profile_of(each, None) for each in (DEFAULT, QUICK)] == ["usual", "quick"]

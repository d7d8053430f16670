import subprocess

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
from urcts.cli import main
from urcts.results import store
from urcts.results.expect import revised
from urcts.results.expectations import Exemption, load
from urcts.results.gate import judge

CUDA = device("cuda-gpu", "cuda")
POCL = device("opencl-pocl", platform="Portable")
HEAD = '# The top.\nformat = 1\n\n[adapters.opencl]  # Beside.\nbackend = "opencl"\n'
ONE_PLATFORM = HEAD + "single_platform = true\n"
#: An entry that names this platform alone, and the part of a wider one that a run there disproves.
HERE = {"platforms": ["Some OpenCL"]}
SEEN = {**HERE, "drivers": ["1.0"]}


def entry(name, adapters='["opencl"]'):
    return f"""
# About {name}.
[[deviation]]
id = '{name}'
adapters = {adapters}
kind   = "adapter"  # Aligned.
title = "t"
spec = "s"
reason = '''
[[deviation]]
# Not a comment.'''
cases = ["*::test_{name}[*"]
symptoms = ["{SYMPTOM}"]
"""


def run(status, release="2026.2.1", on=None, **fields):
    on = on or device()
    return results(
        case("a", on=on), case("link", status, on=on), devices=[on], runtimes=[runtime(release)], **fields
    )


def revise(entries, *runs):
    """The new entries, which every run must pass with and a second revision must leave alone."""
    new = revised(expectations(*entries), runs)
    assert [judge(each, expectations(*new)).problems for each in runs] == [[] for _ in runs]
    assert revised(expectations(*new), runs) == new
    return new


@pytest.fixture
def expect(tmp_path):
    def expect(content, stored, *options, code=0):
        file = tmp_path / "a.toml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        store.save(stored, tmp_path / "results.json")
        assert main(["expect", str(tmp_path), "--expectations", str(file), *options]) == code
        return file.read_bytes()

    return expect


def test_new_failures_are_grouped_by_symptom_and_narrowed():
    stand_in = device("cuda-stand-in", "cuda", emulated=True)
    cases = [case("a"), case("b", "failed"), case("c", "crashed", SYMPTOM, CRASH)]
    emulated, crash, failure = revise([], results(*cases), run("failed", "", stand_in))
    assert (emulated.adapters, emulated.emulated, emulated.releases) == (["cuda"], True, [])
    assert (crash.status, crash.symptoms, crash.cases) == (["crashed"], [CRASH], [case_id("c")])
    assert (failure.status, failure.cases) == (["failed"], [case_id("b"), case_id("c")])
    assert (failure.releases, failure.emulated, failure.untriaged) == (["2026.2.1"], False, True)


def test_a_new_entry_spares_a_driver_that_passes():
    (new,) = revise([], run("passed"), run("failed", on=POCL))
    assert (new.platforms, new.not_on) == ([], [Exemption(**SEEN)])


def test_a_flake_gets_may_pass():
    (new,) = revise([], results(case("a"), case("link", "failed", stability="flaky")))
    assert new.may_pass


@pytest.mark.parametrize(
    ("before", "runs", "after"),
    [
        (HERE, [run("passed")], None),
        (HERE, [run("passed"), run("skipped", partial=True, absent=[])], None),
        ({**HERE, "releases": ["2026.2.1"]}, [run("passed")], None),
        ({**HERE, "releases": ["2026.0.0", "2026.2.1"]}, [run("passed")], {"releases": ["2026.0.0"]}),
        ({**HERE, "releases": [">=2025.2"]}, [run("passed")], {"not_on": [Exemption(releases=["2026.2.1"])]}),
        ({**HERE, "adapters": ["opencl", "cuda"]}, [run("passed")], {"adapters": ["cuda"]}),
        ({**HERE, "kind": "driver"}, [run("passed")], {"not_on": [Exemption(drivers=["1.0"])]}),
        ({"platforms": ["Some OpenCL", "Portable"]}, [run("passed")], {"platforms": ["Portable"]}),
        (HERE, [run("passed"), run("failed", "2025.0.5")], {"not_on": [Exemption(releases=["2026.2.1"])]}),
        ({}, [run("passed")], {"not_on": [Exemption(**SEEN)]}),
        ({}, [run("passed"), run("skipped", on=POCL)], {"not_on": [Exemption(**SEEN)]}),
        ({"seen_on": ["Some OpenCL"]}, [run("passed")], None),
        ({}, [run("passed", on=CUDA)], {}),
    ],
)
def test_what_is_fixed_goes_and_what_others_need_stays(before, runs, after):
    assert revise([deviation(**before)], *runs) == ([] if after is None else [deviation(**before | after)])


def test_runs_that_disagree_on_one_device_leave_the_entry():
    assert revised(expectations(deviation()), [run("passed"), run("failed")]) == [deviation()]


@pytest.fixture(params=[("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")], ids=lambda each: each[0])
def saved(request):
    encoding, newline = request.param
    return lambda content: content.replace("\n", newline).encode(encoding)


def test_all_but_the_edit_stays_byte_for_byte(expect, saved):
    shared = '[\n    "opencl",\n    "cuda",  # Seen on a card.\n]'
    tail = "\n# The end.\n"
    before = ONE_PLATFORM + entry("kept") + entry("fixed") + entry("shared", shared) + tail
    after = ONE_PLATFORM + entry("kept") + entry("shared", shared.replace('    "opencl",\n', "")) + tail
    stored = results(case("kept", "failed"), case("fixed"), case("shared"))
    assert expect(saved(before), stored) == saved(after)


NEW = f"""
[[deviation]]
id = "opencl-program-link-returned-unknown"
adapters = ["opencl"]
kind = "adapter"
title = "{SYMPTOM}"
spec = ""
reason = ""
cases = ["{case_id()}"]
symptoms = ["{SYMPTOM}"]
releases = ["2026.2.1"]
untriaged = true
"""
CUDA_A, OPENCL_A, POCL_A, POCL_B = map(entry, ["cuda-a", "opencl-a", "pocl-a", "pocl-b"])


@pytest.mark.parametrize(
    ("above", "gap", "below"),
    [
        pytest.param(CUDA_A + OPENCL_A, "", POCL_A, id="sorted"),
        pytest.param(POCL_A + OPENCL_A, "", CUDA_A + POCL_B, id="unsorted"),
        pytest.param("\n# The entries.\n", "", POCL_B + POCL_A, id="first"),
        pytest.param(OPENCL_A, "", "\n# The end.\n", id="last"),
        pytest.param(OPENCL_A + "# link = 'To come.'\n", "", POCL_A, id="a comment below"),
        pytest.param(OPENCL_A, "\n", POCL_A.lstrip(), id="no blank lines"),
        pytest.param("", "", "", id="no entries"),
    ],
)
def test_a_new_entry_follows_the_one_that_sorts_before_it(expect, saved, above, gap, below):
    assert expect(saved(HEAD + above + below), run("failed")) == saved(HEAD + above + NEW + gap + below)


def test_a_new_entry_follows_one_with_no_final_newline(expect):
    assert expect(HEAD + OPENCL_A.rstrip(), run("failed")).decode() == HEAD + OPENCL_A + NEW


@pytest.mark.parametrize(("above", "below"), [(CUDA_A, POCL_A), ("", POCL_A), ("", "")])
def test_a_new_entry_takes_the_place_of_a_fixed_one(expect, above, below):
    stored = results(case("opencl-a"), case("link", "failed"))
    edited = expect(ONE_PLATFORM + above + OPENCL_A + below, stored)
    assert edited.decode() == ONE_PLATFORM + above + NEW + below


def test_the_shipped_file_is_sorted_by_id():
    ids = [each.id for each in load(paths.EXPECTATIONS).deviations]
    assert ids == sorted(ids)


@pytest.mark.parametrize("adapter", ["opencl", "level_zero_v2"])
def test_entries_from_two_branches_merge(expect, tmp_path, adapter):
    base, on = paths.EXPECTATIONS.read_bytes(), device(adapter=adapter, emulated=adapter != "opencl")
    (tmp_path / "base").write_bytes(base)
    for branch, function in ("ours", "urEventWait"), ("theirs", "urQueueFlush"):
        failed = case(branch, "failed", f"{function} returned UNKNOWN, expected SUCCESS", on=on)
        # The device claims none of the queries that its adapter requires, so the gate still fails.
        (tmp_path / branch).write_bytes(expect(base, results(failed, devices=[on], partial=True), code=1))

    subprocess.run(["git", "merge-file", "ours", "base", "theirs"], cwd=tmp_path, check=True)

    merged = load(tmp_path / "ours").deviations
    assert [each.cases for each in merged if each.untriaged] == [
        [case_id(branch, on.backend)] for branch in ("ours", "theirs")
    ]
    assert merged == sorted(merged, key=lambda each: each.id)


def test_a_key_is_added_to_the_last_entry_of_a_file_with_no_final_newline(expect, tmp_path):
    stored = results(case(), case("a", on=POCL), case("link", "failed", on=POCL), devices=[device(), POCL])
    assert (
        expect(HEAD + entry("link").rstrip(), stored).decode()
        == f'{HEAD}{entry("link")}not_on = [{{ platforms = ["Some OpenCL"], drivers = ["1.0"] }}]\n'
    )


def test_device_text_stays_text(expect, tmp_path):
    odd = '"""\n[[deviation]]\nid = "x" \\ \x1b\x7f\x00\u2028 \U0001f600'
    assert b"\x1b" not in expect(HEAD, results(case("a"), case("b", "failed", odd, id=odd)))
    (new,) = load(tmp_path / "a.toml").deviations
    assert new.symptoms == new.cases == [odd]


def test_a_dry_run_shows_and_does_not_write(expect, capsys):
    assert expect(HEAD, run("failed"), "--dry-run") == HEAD.encode()
    assert "+untriaged = true" in capsys.readouterr().out


def test_what_no_entry_can_accept_is_said(expect, capsys):
    assert expect(HEAD, run("not_run"), code=1) == HEAD.encode()
    assert "1 case: not run" in capsys.readouterr().out


def test_a_form_that_cannot_be_extended_is_left_alone(expect, capsys):
    content = b"format = 1\ndeviation = []\n"
    assert expect(content, run("failed"), code=2) == content
    assert "is unchanged" in capsys.readouterr().err


def test_a_link_and_the_mode_survive(expect, tmp_path):
    (tmp_path / "real.toml").touch(0o640)
    (tmp_path / "a.toml").symlink_to("real.toml")
    assert b"untriaged" in expect(HEAD, run("failed"))
    assert (tmp_path / "a.toml").is_symlink()
    assert (tmp_path / "real.toml").stat().st_mode & 0o777 == 0o640

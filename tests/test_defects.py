"""The page of known defects."""

import re

import pytest

from tools.made_up_results import case_id, deviation, expectations
from urcts.cli import main
from urcts.paths import EXPECTATIONS, SUITE
from urcts.report import defects
from urcts.results.expectations import load
from urcts.results.text import markdown


def rendered(render=defects.render, **fields):
    return render(expectations(deviation(**fields)), ["2025.1.1", "2026.1.2", "2026.2.1"])


@pytest.mark.parametrize(
    ("fields", "section"),
    [
        ({}, "Adapter bugs"),
        ({"kind": "loader"}, "Loader bugs"),
        ({"kind": "driver"}, "Driver bugs"),
        ({"kind": "spec"}, "Where the spec is unclear"),
        ({"untriaged": True}, "Not yet triaged"),
        ({"releases": ["<2026.0"]}, "Only in older releases"),
        ({"releases": ["2025.1.*", "2026.1.2"]}, "Only in older releases"),
        ({"releases": ["2025.1.*", "2026.2.*"]}, "Adapter bugs"),
        ({"releases": [">2026.2"]}, "Adapter bugs"),
        ({"releases": ["0123456789ab"]}, "Adapter bugs"),
    ],
)
@pytest.mark.parametrize("render", [defects.render, defects.render_index])
def test_sections(render, fields, section):
    assert re.findall("^## (.*)", rendered(render, **fields), re.M) == [section]


def test_an_entry_has_its_statement_and_its_command():
    page = rendered()
    assert "> A failed link returns PROGRAM" in page
    assert f"urcts run --backend opencl --case '{case_id()}'" in page


def test_an_emulated_entry_says_so():
    page = rendered(adapters=["level_zero"], emulated=True)
    assert "not on hardware" in page
    assert "nox -s emulated -- --backend level_zero" in page


def test_text_stays_text():
    assert markdown("<img> # b") in rendered(reason="<img>\n# b")


@pytest.mark.parametrize(
    ("fields", "cells"),
    [
        ({}, "opencl | all"),
        ({"kind": "loader", "adapters": ["*"]}, "all | all"),
        ({"adapters": ["level_zero", "hip"], "emulated": True}, "level_zero, hip | stand-in"),
        ({"seen_on": ["Intel", "Portable / 7.0", "Portable / 7.1*"]}, "opencl | Intel, Portable"),
        ({"releases": ["<2026.0"]}, r"opencl | all | \<2026.0"),
    ],
)
def test_the_index_has_a_row_for_an_entry(fields, cells):
    page = rendered(defects.render_index, **fields)
    assert page.endswith(f"---|\n| link-unknown | A failed link returns UNKNOWN | {cells} |\n")


def test_text_stays_in_its_cell():
    text = "a\\| <b>\n| `c`"
    row = rendered(defects.render_index, title=text, adapters=[text], seen_on=[text]).splitlines()[-1]
    assert re.findall("[|<>`]", re.sub(r"\\.", "", row)) == ["|"] * 5


def test_the_command_prints_every_entry_in_full(capsys):
    assert main(["defects"]) == 0
    page = capsys.readouterr().out
    assert page.count("\n> ") == page.count("\n- Shown by: ") == len(load(EXPECTATIONS).deviations)


def test_the_command_prints_named_entries_as_the_page_has_them(capsys):
    entries = load(EXPECTATIONS).deviations
    main(["defects"])
    page = capsys.readouterr().out
    assert main(["defects", *(entry.id for entry in entries[::-2])]) == 0
    printed = capsys.readouterr().out
    assert re.findall(r"^- Entry: ` (\S+)", printed, re.M) == [entry.id for entry in entries[::-2]]
    assert all(text.strip() in page for text in printed.split("### "))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["link-crsh", "--expectations", str(SUITE / "tests/samples/format1/adapters.toml")],
            "'link-crash'?",
        ),
        (["link-crash", "--expectations", "empty.toml"], "has no entry 'link-crash'"),
        (["link-crash", "--index"], "not both"),
    ],
)
def test_wrong_arguments_get_a_clear_error(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.toml").write_text("format = 1\n")
    assert main(["defects", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_the_page_in_the_manual_is_current(capsys):
    main(["defects", "--index"])
    assert capsys.readouterr().out == (SUITE / "docs/defects.md").read_text(), (
        "run: urcts defects --index > docs/defects.md"
    )


def test_a_failure_outside_any_test_is_shown_by_a_whole_run():
    page = rendered(cases=["process::exit[opencl]"])

    assert "` urcts run --backend opencl --out reports/rerun `" in page

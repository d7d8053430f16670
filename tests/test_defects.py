"""The page of known defects."""

import re

import pytest

from tools.made_up_results import case_id, deviation, expectations
from urcts.cli import main
from urcts.paths import SUITE
from urcts.report import defects
from urcts.results.text import markdown


def rendered(**fields):
    return defects.render(expectations(deviation(**fields)), ["2025.1.1", "2026.1.2", "2026.2.1"])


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
def test_sections(fields, section):
    assert re.findall("^## (.*)", rendered(**fields), re.M) == [section]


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


def test_the_command_reads_the_shipped_expectations(capsys):
    assert main(["defects"]) == 0
    assert capsys.readouterr().out.startswith("# Known defects\n")


def test_the_page_in_the_manual_is_current(capsys):
    main(["defects"])
    assert capsys.readouterr().out == (SUITE / "docs/defects.md").read_text(), (
        "run: urcts defects > docs/defects.md"
    )

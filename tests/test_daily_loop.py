"""Selecting cases, a site's own expectations, and what a run prints as it goes."""

import pytest

from fixtures.session import progress
from fixtures.session.progress import Progress
from tests.running import run_tests, run_with_fault
from tests.test_deaths import ADAPTER_TESTS, RETAIN
from tools.made_up_results import case, deviation, expectations, results, runtime
from urcts.cli import main
from urcts.results import store
from urcts.results.expectations import load
from urcts.results.gate import judge

FAULT = "result=UNKNOWN:urAdapterRetain"


def entry(name, test, more=""):
    return (
        f"[[deviation]]\nid = '{name}'\nadapters = ['opencl']\nkind = 'adapter'\ntitle = 't'\nspec = 's'\n"
        f"reason = 'r'\ncases = ['*::test_{test}[*']\nsymptoms = ['*']\n{more}\n"
    )


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = "[adapters.opencl]\nbackend = 'opencl'\nmodes.fast = { A = '1' }\n"
    (tmp_path / "first.toml").write_text(f"format = 1\n{table}{entry('one', 'a')}")
    (tmp_path / "site.toml").write_text("format = 1\n" + entry("two", "b", "modes = ['default', 'fast']"))
    store.save(results(case("a", "failed"), case("b", "failed"), case("c")), "results.json")
    return ["results.json", "--expectations", "first.toml", "--expectations", "site.toml"]


def test_a_sites_entries_apply_beside_the_others(files):
    assert (main(["gate", *files]), main(["gate", *files[:3]])) == (0, 1)


def test_shipped_names_the_suites_own_file(files, capsys):
    name = load().deviations[0].id
    with open("site.toml", "w") as site:
        site.write("format = 1\n" + entry("two", "b"))

    assert main(["defects", name, "two", "--expectations", "shipped", "--expectations", "site.toml"]) == 0
    assert name in capsys.readouterr().out


def test_a_later_entry_takes_the_place_of_one_with_its_id(files, tmp_path):
    (tmp_path / "site.toml").write_text("format = 1\n" + entry("one", "b"))

    assert [each.cases for each in load("first.toml", "site.toml").deviations] == [["*::test_b[*"]]


def test_expect_changes_only_the_last_file_and_the_gate_names_the_other(files, tmp_path, capsys):
    first = (tmp_path / "first.toml").read_text()
    store.save(results(case("a"), case("b", "failed"), case("c", "crashed")), "results.json")

    assert main(["expect", *files]) == 1

    assert (tmp_path / "first.toml").read_text() == first
    assert "remove its entry from first.toml" in capsys.readouterr().out
    assert [each.untriaged for each in load("first.toml", "site.toml").deviations].count(True) == 1


def test_untriaged_entries_fail_the_gate_on_request(files, tmp_path, capsys):
    assert main(["gate", *files, "--no-untriaged"]) == 0
    (tmp_path / "site.toml").write_text("format = 1\n" + entry("two", "b", "untriaged = true"))

    assert (main(["gate", *files]), main(["gate", *files, "--no-untriaged"])) == (0, 1)
    assert "the entry 'two' is untriaged: complete it in site.toml" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("symptom", "tools", "is_fixed"),
    [
        ("wrong", {}, True),
        ("wrong", {"wrapper": "valgrind"}, False),
        ("wrong", {"sanitizers": ["ThreadSanitizer"]}, False),
        ("LeakSanitizer: leak in urProgramLink", {}, False),
        ("LeakSanitizer: leak in urProgramLink", {"sanitizers": ["ThreadSanitizer"]}, False),
        ("LeakSanitizer: leak in urProgramLink", {"sanitizers": ["AddressSanitizer"]}, True),
    ],
)
def test_an_entry_is_fixed_only_in_a_run_that_could_show_it(symptom, tools, is_fixed):
    verdict = judge(results(case(), runtimes=[runtime(**tools)]), expectations(deviation(symptoms=[symptom])))

    assert verdict.passed != is_fixed


@pytest.mark.parametrize(("other", "is_fixed"), [("unsupported", False), ("passed", True)])
def test_a_crossed_case_on_a_device_that_lacks_the_feature_fixes_no_entry(other, is_fixed):
    entry = deviation(cases=["*"], when=[{"route": "recorded"}])

    assert judge(results(case("crossed"), case("other", other)), expectations(entry)).passed != is_fixed


def test_entry_points_may_be_patterns(tmp_path):
    run = run_with_fault(tmp_path, "", [ADAPTER_TESTS], "--entry-point", "urAdapterRe*")

    assert RETAIN in {each.id for each in run.results.cases}
    assert all({"urAdapterRetain", "urAdapterRelease"} & {*each.entry_points} for each in run.results.cases)
    assert run_with_fault(tmp_path, "", [], "--entry-point", "urNothing*").exit_code == 2


def test_an_entry_point_keeps_the_cases_whose_parameters_come_from_a_generator(tmp_path):
    source = """
        @checks("urAdapterRetain")
        @pytest.mark.parametrize("number", (number for number in range(3)))
        def test_it(ur, adapter, number):
            ur.urAdapterRetain(adapter)
    """

    assert run_tests(tmp_path, source, "--entry-point", "urAdapterRetain").statuses() == ["passed"] * 3


@pytest.mark.parametrize("words", [["--deselect", RETAIN], [f"--deselect={RETAIN}"]], ids=["apart", "joined"])
def test_deselect_leaves_a_case_out(tmp_path, words):
    other = "conformance/adapter/test_get.py::test_handles_are_stable[opencl]"

    run = run_with_fault(tmp_path, "", [RETAIN], "-x", other, *words)

    assert [each.id for each in run.results.cases] == [other]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_of_cases_has_one_on_each_line(tmp_path, encoding):
    source = """
        @checks("urAdapterRetain")
        @pytest.mark.parametrize("words", ["a b", "c"])
        def test_it(ur, adapter, words):
            ur.urAdapterRetain(adapter)
    """
    (tmp_path / "list").write_text("test_own.py::test_it[a b-opencl] \r\n\r\n", encoding)

    assert run_tests(tmp_path, source, "--cases-from", "list").statuses() == ["passed"]


def test_last_failed_reruns_what_failed_and_then_all(tmp_path):
    assert run_with_fault(tmp_path, "", [ADAPTER_TESTS], "--last-failed").exit_code == 2
    first = run_with_fault(tmp_path, FAULT, [ADAPTER_TESTS])
    count = len(first.results.cases)
    assert first.output.count("new on ") == 1 and "urAdapterRetain returned UNKNOWN" in first.output

    mended = run_with_fault(tmp_path, "", [], "--last-failed")

    assert (mended.exit_code, [each.id for each in mended.results.cases]) == (0, [RETAIN])
    assert len(run_with_fault(tmp_path, "", [ADAPTER_TESTS], "--last-failed").results.cases) == count > 1


def test_a_conftests_fixture_serves_each_file_of_its_folder(tmp_path):
    (tmp_path / "conftest.py").write_text("import pytest\n@pytest.fixture\ndef mine():\n    return 7\n")
    test = "@checks('urAdapterRetain')\ndef test_it(ur, adapter, mine):\n    ur.urAdapterRetain(adapter)\n"
    (tmp_path / "test_other.py").write_text(f"from fixtures import *\n{test}")

    assert run_tests(tmp_path, test, "test_other.py").statuses() == ["passed"] * 2


@pytest.mark.parametrize("has_terminal", [False, True])
def test_progress_names_a_cause_once_and_a_log_gets_whole_lines(capsys, monkeypatch, has_terminal):
    shown = Progress(4, 0, has_terminal)
    for each in [case("a"), case("b", "failed"), case("c", "failed")]:
        shown.add(each)
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0)
    shown.add(case("d", "crashed", "SIGSEGV in urProgramLink\x1b[2J"))
    shown.close()

    output = capsys.readouterr().out
    assert output.count("new on opencl-cpu: ") == 2 and "\x1b[2J" not in output
    assert ("\r" in output, "%|" in output) == (has_terminal, has_terminal)
    assert has_terminal or "4/4 cases, 1 passed, 0 known, 3 unexpected, 00:00 left\n" in output

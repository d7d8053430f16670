"""The coverage ledger and `urcts coverage`."""

import json

import pytest

from tools.made_up_results import case, device, results, runtime
from urcts.cli import main
from urcts.errors import UsageError
from urcts.report import ledger, untestable
from urcts.report.untestable import Reasons, Untestable
from urcts.results import store
from urcts.results.model import Statement

BRIEF = Statement("urProgramLink/brief", "Links programs.", "brief")
DETAIL = Statement("urProgramLink/details/1", "It should be\n  `::Fast`.", "details")
UNREAD = Statement("urProgramLink/unread/1", "an odd\x1b line", "unread")
CALLED = {"urProgramLink": ["SUCCESS"]}
HEADER = """
typedef enum ur_result_t { UR_RESULT_SUCCESS = 0, UR_RESULT_ERROR_UNKNOWN = 1 } ur_result_t;

/// @brief Gets adapters.
UR_APIEXPORT ur_result_t UR_APICALL urAdapterGet(
    /// [in] a count
    uint32_t NumEntries);

/// @brief Is new.
UR_APIEXPORT ur_result_t UR_APICALL urBrandNewExp(
    /// [in] a count
    uint32_t count);
"""


def claim(status="passed", **fields):
    return case("link", status, statements=[DETAIL], **fields)


def states(*cases, reasons=()):
    return [entry.state for entry in ledger.entries([BRIEF, DETAIL], cases, Reasons(list(reasons)))]


@pytest.mark.parametrize(
    ("cases", "state"),
    [
        ([], "untested"),
        ([claim(called=CALLED)], "run"),
        ([claim("failed", called=CALLED)], "run"),
        ([claim(called=CALLED, layer_only=True)], "layer_only"),
        ([claim("unsupported", called=CALLED)], "unsupported"),
        ([claim("skipped")], "skipped"),
        ([claim("not_run")], "skipped"),
        ([claim("failed", called={"urContextCreate": ["UNKNOWN"]})], "skipped"),
        ([claim(called={"urContextCreate": ["SUCCESS"]})], "untested"),
        ([claim("unsupported"), claim(called=CALLED), claim("skipped")], "run"),
    ],
)
def test_a_claim_counts_only_as_far_as_it_ran(cases, state):
    assert states(*cases) == [state, state]


@pytest.mark.parametrize(
    ("status", "code", "state"),
    [("passed", "INVALID_SIZE", "run"), ("passed", "SUCCESS", "untested"), ("failed", "SUCCESS", "run")],
)
def test_a_pass_covers_a_condition_only_with_its_code(status, code, state):
    condition = Statement("urProgramLink/returns/INVALID_SIZE/1", "`count == 0`", "expression")
    made = case("link", status, statements=[condition], called={"urProgramLink": [code]})
    assert ledger.entries([condition], [made, case("a", called=CALLED)], Reasons([]))[0].state == state


def test_a_call_in_set_up_covers_nothing():
    assert states(case(entry_points=["urQueueFlush"], called=CALLED)) == ["untested", "untested"]


def test_a_reason_covers_its_functions_until_a_test_does():
    reason = Untestable("should be fast", "No limit is given.", ("urProgram*",))
    assert states(reasons=[reason]) == ["untested", "untestable"]
    assert states(claim(called=CALLED), reasons=[reason]) == ["run", "run"]
    elsewhere = Untestable("should be fast", "No limit is given.", ("urQueue*",))
    assert states(reasons=[elsewhere]) == ["untested", "untested"]
    assert ledger.unused_reasons([DETAIL], Reasons([reason, elsewhere])) == [elsewhere]


@pytest.mark.parametrize("body", ['says = "a"', 'says = ""\nreason = "b"', 'say = "a"\nreason = "b"', "="])
def test_a_wrong_reason_names_its_file(tmp_path, body):
    (tmp_path / "area.toml").write_text(f"[[untestable]]\n{body}")
    with pytest.raises(UsageError, match=r"area\.toml"):
        untestable.load(tmp_path)


@pytest.fixture
def last_run(tmp_path, monkeypatch):
    header = runtime(statements=[BRIEF, DETAIL, UNREAD], codes={"urProgramLink": ["SUCCESS"]})
    made = results(case(called={"urProgramLink": ["SUCCESS", "UNKNOWN"]}), runtimes=[header])
    (tmp_path / "reports").mkdir()
    store.save(made, tmp_path / "reports/results.json")
    monkeypatch.chdir(tmp_path)


def test_unread_lines_and_unlisted_codes_always_show(last_run, capsys):
    assert main(["coverage", "--format", "json", "--state", "run"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert [entry["key"] for entry in shown["entries"]] == [BRIEF.key, UNREAD.key]
    assert [(each["function"], each["code"]) for each in shown["unlisted_codes"]] == [
        ("urProgramLink", "UNKNOWN")
    ]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_the_default_lists_what_is_untested(last_run, capsys, form):
    assert main(["coverage", "--format", form]) == 0
    shown = capsys.readouterr().out
    assert "Fast" in shown
    assert "Links programs" not in shown
    assert "\x1b" not in shown


def test_an_entry_point_added_to_a_header_shows_at_once(last_run, tmp_path, capsys):
    (tmp_path / "ur_api.h").write_text(HEADER)
    assert main(["coverage", "--header", "ur_api.h"]) == 0
    assert "urBrandNewExp [entry point] Is new." in capsys.readouterr().out


def test_with_no_results_and_no_header_it_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["coverage"]) == 2
    assert "there is no reports/results.json" in capsys.readouterr().err


def test_a_function_that_never_succeeded_is_not_called_run():
    refused = claim("failed", called={"urProgramLink": ["UNSUPPORTED_FEATURE"]})
    assert states(refused) == ["never_worked", "never_worked"]
    assert states(refused, claim(called=CALLED, layer_only=True)) == ["never_worked", "never_worked"]
    assert states(refused, case("a", called=CALLED)) == ["run", "run"]


def test_it_can_fail_on_what_is_untested(last_run, tmp_path):
    assert main(["coverage", "--fail-on-untested"]) == 1
    store.save(
        results(claim(called=CALLED), runtimes=[runtime(statements=[BRIEF, DETAIL])]), tmp_path / "all.json"
    )
    assert main(["coverage", "--fail-on-untested", "all.json"]) == 0


def test_the_fields_of_structs_are_listed(last_run, tmp_path, capsys):
    fields = "typedef struct ur_a_t {\n  /// [in] must be a power of two\n  uint32_t align;\n} ur_a_t;\n"
    (tmp_path / "ur_api.h").write_text(HEADER + fields)
    assert main(["coverage", "--header", "ur_api.h"]) == 0
    assert "must be a power of two" in capsys.readouterr().out


def test_it_lists_the_cases_that_ran_nowhere(tmp_path, capsys):
    gpu = device("cuda-gpu", "cuda")
    cases = [
        *(case("image", "unsupported", on=each, feature="IMAGE_SUPPORT") for each in (device(), gpu)),
        case("link", "skipped"),
        case("link", "failed", on=gpu),
    ]
    store.save(results(*cases, devices=[device(), gpu]), tmp_path / "results.json")
    assert main(["coverage", "--never-run", str(tmp_path)]) == 0
    shown = capsys.readouterr().out
    assert "IMAGE_SUPPORT (1)" in shown and "test_image" in shown and "test_link\n" not in shown

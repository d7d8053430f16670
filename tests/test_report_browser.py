"""The pages of made-up results in a real browser."""

import re
import shlex

import pytest

from tests.browser import browser, copied, expect, tab, visit, window
from tools import made_up_reports as samples
from tools.made_up_results import CRASH, SYMPTOM, case, case_id, expectations, results, runtime
from urcts.report import outputs, page, runs
from urcts.report.matrix import Matrix
from urcts.results.model import Failure, Frame
from urcts.results.text import printable

__all__ = ["browser", "tab", "window"]


@pytest.fixture
def show(tab, tmp_path):
    def show(made, fragment="", baseline=None):
        """`made` is one run, several by their paths, or a whole matrix."""
        if not isinstance(made, Matrix):
            sources = made if isinstance(made, dict) else {"my results.json": made}
            made = Matrix(runs.judge_all(sources, samples.KNOWN, baseline), samples.KNOWN)
        path = tmp_path / "index.html"
        path.write_bytes(page.render(made))
        visit(tab, path, fragment)
        return path

    return show


def test_the_verdicts_and_what_is_new_come_first(tab, show):
    show(samples.matrix(), baseline=samples.baseline())
    expect(tab.locator("#gate")).to_have_text("✗ Gate failed")
    expect(tab.locator("#changes a")).to_have_text(["1 new", "1 fixed"])
    expect(tab.locator("#summary .cause .title")).to_have_text([SYMPTOM])
    expect(tab.locator(".standings .gate")).to_have_text(["✗ failed", "passed", "passed"])
    expect(tab.locator(".standings .verdict")).to_contain_text(
        ["does not conform", "undecided", "does not conform"]
    )
    totals = [row.locator("td.number").all_text_contents() for row in tab.locator("#totals tbody tr").all()]
    assert [" ".join(row) for row in totals] == [
        "59 · 1 · · 1 · · · · · · · ·",
        "2 · · 59 · · · 1 · · · · · ·",
        "1 · · · · · 1 · · · · · · ·",
    ]
    expect(tab.locator(".matrix thead th").last).to_contain_text("emulated")


def test_the_keyboard_reaches_a_case_and_comes_back(tab, show):
    show(samples.matrix())
    tab.locator(".matrix tbody button").first.focus()
    for key in ["ArrowDown", "Enter", "ArrowDown", "Enter", "ArrowDown", "ArrowRight", "Enter"]:
        tab.keyboard.press(key)
    expect(tab.locator("dialog h2")).to_have_text(case_id("link", "cuda"))
    tab.keyboard.press("Escape")
    expect(tab.locator("dialog")).to_be_hidden()
    expect(tab.locator(":focus")).to_have_attribute("aria-label", "failed, unexpected")
    tab.keyboard.press("/")
    expect(tab.locator("#search")).to_be_focused()


def test_a_cause_is_one_line_that_opens_into_the_evidence(tab, show):
    show(samples.matrix(), "view=failures")
    expect(tab.locator("#view .cause .count")).to_have_text(["✗ 1", "◆ 59"])
    tab.locator("#view summary").first.click()
    body = tab.locator("#view .cause .body")
    call = "urProgramLink(hContext=context1, pOptions=NULL) -> UNKNOWN"
    for text in [samples.LINK_FAILS.text, "observed UNKNOWN", call, "undefined symbol: f"]:
        expect(body).to_contain_text(text)
    name = case_id("link", "cuda")
    assert [shlex.split(text) for text in body.locator(".command pre").all_inner_texts()] == [
        ["urcts", "run", "--case", name, "--device", "cuda-gpu", "--out", "reports/rerun"],
        ["urcts", "debug", name, "--device", "cuda-gpu"],
        ["urcts", "repro", name, "--device", "cuda-gpu", "--results", "my results.json"],
    ]


@pytest.mark.parametrize(
    ("fragment", "count"),
    [("", 125), ("only=new", 1), ("only=fixed", 1), ("only=untriaged", 1), ("only=disagree", 121)],
)
def test_filters(tab, show, fragment, count):
    show(samples.matrix(), f"view=slowest&{fragment}", samples.baseline())
    expect(tab.locator("#view tbody tr")).to_have_count(count)


def test_search_and_filters_are_kept_in_the_url(tab, show):
    show(samples.matrix())
    tab.get_by_role("button", name="Known 59").click()
    expect(tab.locator("#chips [aria-pressed=true]")).to_have_text("Known 59")
    tab.fill("#search", "query58")
    tab.reload()
    expect(tab.locator(".matrix .depth-2 th")).to_have_text(["short_buffer[QUERY58]"])
    tab.get_by_role("link", name="Failures").click()
    expect(tab.locator("#view .cause .count")).to_have_text(["◆ 1"])
    tab.go_back()
    expect(tab.locator(".matrix")).to_be_visible()


def test_the_ledger_and_the_slowest_are_views(tab, show):
    show(samples.matrix(), "view=coverage&state=untested")
    expect(tab.locator("#view td.wrap")).to_have_text(["entry point Issues commands."])
    tab.get_by_role("button", name="untested").click()
    expect(tab.locator("#view td.wrap").last).to_have_text("cuda")
    tab.get_by_role("link", name="Slowest").click()
    expect(tab.locator("#view tbody td").first).to_have_text("2.5 s")


def titles(tab):
    return tab.locator("#view .cause .title")


def test_a_failed_gate_over_several_devices_lists_the_worst_first(tab, show):
    made = samples.failed_gate()
    show(
        Matrix(runs.judge_all(made, samples.KNOWN, None), samples.KNOWN, missing=["no results from jobs/hip"])
    )
    expect(tab.locator("#summary")).to_contain_text("no results from jobs/hip")
    expect(tab.locator("#summary .cause .severity")).to_have_text(
        ["crash or hang", "wrong data or lost order", "leak", "wrong answer", "wrong error code"]
    )
    expect(tab.locator("#summary .cause .count").last).to_have_text("✗ 40")
    expect(tab.locator(".standings .gate")).to_have_text(["✗ failed"] * 2)

    tab.get_by_role("link", name="Failures").click()
    tab.select_option("[aria-label=Order]", "results")
    expect(titles(tab).first).to_have_text(SYMPTOM)
    tab.get_by_role("button", name="Shared by adapters 1").click()
    expect(titles(tab)).to_have_text([SYMPTOM])
    tab.go_back()
    tab.get_by_role("button", name="unclear spec 1").click()
    expect(tab.locator("#view .cause .severity")).to_have_text(["wrong answer"])


def test_a_crash_shows_its_stack_and_debugs_its_own_failure(tab, show):
    frames = [Frame("libur_adapter_cuda.so", "link", "program.cpp", 7)]
    made = results(case("link", "crashed", SYMPTOM, Failure(CRASH, stack=frames)))
    show(made, "view=failures&q=program.cpp")
    tab.locator("#view summary").click()
    expect(tab.get_by_label("Stack")).to_have_text("link at program.cpp:7 (libur_adapter_cuda.so)")
    assert shlex.split(copied(tab, tab.get_by_title("Debug")))[-2:] == ["--symptom", CRASH]
    assert shlex.split(copied(tab, tab.get_by_title("As C")))[3:5] == ["--failure", "2"]


def test_text_is_copied_where_the_browser_has_no_clipboard(tab, show):
    show(samples.matrix(), "view=failures&cause=short-buffer")
    tab.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    link = copied(tab, tab.get_by_role("button", name="Copy link"))
    assert link.endswith("index.html#view=failures&cause=short-buffer")


def test_what_is_fixed_is_listed_under_failures(tab, show):
    show(samples.matrix(), "view=failures", samples.baseline())
    tab.get_by_role("button", name="Fixed 1").click()
    expect(tab.locator("#view li a")).to_have_text([case_id("log")])


def test_several_releases_of_one_device_stay_apart(tab, show):
    sources = {
        release: results(case("link", status), case("log", called=samples.WORKS), runtimes=[runtime(release)])
        for release, status in [("2025.0.5", "crashed"), ("2025.3.3", "failed"), ("2026.2.1", "passed")]
    }
    path = show(sources)
    expect(tab.locator(".standings td.device")).to_have_text(
        [f"opencl cpu {each}" for each in reversed(sources)]
    )
    expect(tab.locator(".standings .score b")).to_have_text(["100.0%", "50.0%", "50.0%"])
    tab.locator(".standings tbody tr").last.get_by_role("link", name="1", exact=True).click()
    expect(titles(tab)).to_have_text([CRASH])
    tab.locator("#view summary").click()
    assert "UR 2025.0.5" in copied(tab, tab.get_by_role("button", name="Copy as bug report"))

    visit(tab, path, "view=failures&device=opencl-cpu")
    expect(tab.locator("#view")).to_be_empty()
    tab.locator("#notices").get_by_role("link", name="2025.3.3").click()
    expect(titles(tab)).to_have_text([SYMPTOM])


def test_a_history_shows_each_score_and_when_a_cause_appeared(tab, show):
    *earlier, now = runs.judge_all(samples.nights(), samples.KNOWN, None)
    matrix = Matrix([now], samples.KNOWN)
    for night, run in enumerate([*earlier, now], start=1):
        matrix.record(runs.place([run]), f"https://ci.example/{night}" if night != 1 else "javascript:1")
    path = show(matrix, "view=scores")
    expect(tab.locator(".standings .change")).to_have_text("▼25.0")
    expect(tab.locator(".chart circle")).to_contain_text(
        ["75.0% at 2026-03-01", "50.0% at", "25.0% at 2026-03-03"]
    )
    tab.get_by_role("link", name="program", exact=True).click()
    expect(tab.get_by_role("img", name="core/program score")).to_be_visible()

    visit(tab, path, "view=failures&sort=newest")
    for summary in tab.locator("#view summary").all():
        summary.click()
    expect(tab.locator(".since")).to_have_text(
        [
            "First seen in this run.",
            "First seen in the run of 2026-03-02 02:17 UTC (2026.2.1).",
            "First seen in the run of 2026-03-01 02:17 UTC (2026.2.1) or before.",
        ]
    )
    assert [each.get_attribute("href")[-1] for each in tab.locator(".since a").all()] == ["3", "2"]


def test_coverage_says_that_a_run_was_partial(tab, show):
    made = samples.matrix()
    made.partial = True
    show(made, "view=coverage")
    expect(tab.locator("#partial")).to_contain_text("Only a part of the suite ran.")


def test_back_leaves_a_case_in_one_press_however_it_was_closed(tab, show):
    show(samples.matrix())
    tab.get_by_role("link", name="Slowest").click()
    for close in [tab.go_back, lambda: tab.keyboard.press("Escape")]:
        tab.locator("#view a").first.click()
        tab.locator("dialog").get_by_role("link", name="cuda-gpu").click()
        expect(tab.locator("dialog h2")).to_have_text(case_id("link", "cuda"))
        close()
        expect(tab).to_have_url(re.compile("#view=slowest$"))
        expect(tab.locator("dialog")).to_be_hidden()
    tab.go_back()
    expect(tab.locator("nav [aria-current]")).to_have_text("Overview")


@pytest.mark.parametrize(
    ("fragment", "words"),
    [
        ("device=hip-gpu", "no device “hip-gpu”"),
        ("case=gone", "no case “gone”"),
        (f"case={case_id('graph')}&on=cuda-gpu", "on “cuda-gpu”. See it on opencl-cpu"),
        ("view=failures&cause=gone", "no cause “gone”"),
        ("view=failures&device=cuda-gpu&cause=short-buffer", "leaves out A short buffer"),
    ],
)
def test_a_link_that_leads_nowhere_says_so(tab, show, fragment, words):
    show(samples.matrix(), fragment)
    expect(tab.locator("#notices")).to_contain_text(words)
    expect(tab.locator("#notices")).to_be_in_viewport()


def test_a_case_that_was_not_run_has_a_cause(tab, show):
    show(results(case("link", "not_run"), case("other"), complete=False))
    expect(tab.locator("#summary .cause .title")).to_have_text(["not run"])
    expect(tab.locator("#summary")).to_contain_text("the results are incomplete")


def test_a_run_with_no_device_has_a_page(tab, show):
    show(results(devices=[], runtimes=[]), "view=coverage&only=constructor")
    expect(tab.locator("#notices")).to_contain_text("does not know “only=constructor”")
    tab.get_by_role("link", name="Overview").click()
    expect(tab.locator("#summary")).to_contain_text("no device was tested")


def test_dark_follows_the_system_and_can_be_switched(tab, show):
    show(samples.matrix())
    body = tab.locator("body")
    light = body.evaluate("body => getComputedStyle(body).backgroundColor")
    tab.emulate_media(color_scheme="dark")
    expect(body).not_to_have_css("background-color", light)
    tab.click("#theme")
    expect(body).to_have_css("background-color", light)


def test_a_narrow_window_does_not_scroll_sideways(tab, show):
    tab.set_viewport_size({"width": 380, "height": 700})
    show(samples.matrix())
    assert tab.evaluate("document.documentElement.scrollWidth") <= 380


@pytest.mark.parametrize("view", ["", "scores", "failures", "coverage", "slowest"])
def test_hostile_text_stays_text(tab, show, view):
    show(samples.hostile(), f"view={view}&q=script")
    expect(tab.locator("#view")).to_contain_text(printable(samples.HOSTILE))
    expect(tab.locator("img")).to_have_count(0)


def test_a_hostile_case_stays_text_and_one_shell_word(tab, show):
    show(samples.hostile(), "view=slowest")
    tab.locator("#view a").first.click()
    text = printable(samples.HOSTILE)
    expect(tab.locator("dialog .log")).to_have_text(text)
    expect(tab.locator("img")).to_have_count(0)
    words = shlex.split(tab.locator("dialog .command pre").last.inner_text())
    assert words[3:5] == ["--device", text]


def test_hostile_text_stays_text_in_pytest_html(tab, tmp_path):
    outputs.write_all(samples.hostile(), expectations(), tmp_path)
    tab.goto((tmp_path / "pytest.html").as_uri())
    for place in ["#environment", "tbody.failed .col-testId", "tbody.failed .log"]:
        expect(tab.locator(place)).to_contain_text(printable(samples.HOSTILE))
    expect(tab.locator("img[onerror]")).to_have_count(0)
    assert tab.evaluate("window.injected") is None


def test_pytest_html_has_the_runs_totals_and_a_rerun_command(tab, tmp_path):
    made = samples.matrix()
    made.duration = 61.5
    outputs.write_all(made, samples.KNOWN, tmp_path)
    tab.goto((tmp_path / "pytest.html").as_uri())
    expect(tab.locator(".run-count")).to_have_text("125 results took 61.5 s.")
    counts = re.findall(r"\d+", tab.locator(".filters").inner_text())
    assert sum(map(int, counts)) == 125
    expect(tab.locator(".col-duration", has_text="2500 ms")).to_have_count(1)
    expect(tab.locator("tbody.failed .log")).to_contain_text(f"urcts run --case '{case_id('link', 'cuda')}'")


def test_100_000_results_stay_small_and_are_drawn_lazily(tab, show):
    path = show(samples.large(rows=6250, columns=16, failing_share=0.15))
    assert path.stat().st_size < 10_000_000
    expect(tab.locator("#summary h2").first).to_contain_text("100,000 results")
    assert tab.locator("*").count() < 5000

"""The pages in a real browser."""

import shlex
import shutil

import pytest

from tools import made_up_reports as samples
from tools.made_up_results import SYMPTOM, case, case_id, expectations, results
from urcts.report import outputs, page, runs
from urcts.report.matrix import Matrix
from urcts.results.causes import causes
from urcts.results.text import printable

playwright = pytest.importorskip(
    "playwright.sync_api", reason="the browser tests need `pip install playwright`"
)
expect = playwright.expect


@pytest.fixture(scope="module")
def browser():
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not found:
        pytest.skip("the browser tests need chromium or google-chrome on PATH")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=found, args=["--disable-gpu", "--disable-quic"])
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    """Fails the test if the page throws, breaks its own policy, or asks the network for anything."""
    opened = browser.new_page()
    trouble = []
    opened.on("pageerror", lambda error: trouble.append(error))
    opened.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    opened.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
    yield opened
    opened.close()
    assert not trouble


@pytest.fixture
def show(tab, tmp_path):
    def show(made, fragment="", baseline=None):
        judged = runs.judge_all({"my results.json": made}, samples.KNOWN, baseline)
        path = tmp_path / "index.html"
        path.write_bytes(page.render(Matrix(judged, samples.KNOWN)))
        tab.goto(f"{path.as_uri()}#{fragment}")
        tab.wait_for_selector("#view[aria-busy=false]")
        return path

    return show


def test_the_verdicts_and_what_is_new_come_first(tab, show):
    show(samples.matrix(), baseline=samples.baseline())
    expect(tab.locator("#gate")).to_have_text("✗ Gate failed")
    expect(tab.locator("#changes a")).to_have_text(["1 new", "1 fixed"])
    expect(tab.locator("#summary .cause .title")).to_have_text([SYMPTOM])
    expect(tab.locator("#verdicts tbody th")).to_have_text(
        ["✗ fail cuda", "✓ pass opencl", "✓ pass level_zero"]
    )
    totals = [row.locator("td.number").all_inner_texts() for row in tab.locator("#verdicts tbody tr").all()]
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
    [cause] = causes(each for each in samples.matrix().cases if each.id == name)
    assert [shlex.split(text) for text in body.locator(".command pre").all_inner_texts()] == [
        ["urcts", "run", "--case", name, "--device", "cuda-gpu", "--out", "reports/rerun"],
        ["urcts", "repro", cause.key, "--device", "cuda-gpu", "--results", "my results.json"],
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
    expect(tab.locator("#view td.wrap")).to_have_text(["Issues commands.", "cuda"])
    tab.get_by_role("link", name="Slowest").click()
    expect(tab.locator("#view tbody td").first).to_have_text("2.5 s")


def test_a_case_that_was_not_run_has_a_cause(tab, show):
    show(results(case("link", "not_run"), case("other"), complete=False))
    expect(tab.locator("#summary .cause .title")).to_have_text(["not run"])
    expect(tab.locator("#summary")).to_contain_text("the results are incomplete")


def test_a_run_with_no_device_has_a_page(tab, show):
    show(results(devices=[], runtimes=[]), "view=coverage&only=constructor")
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


@pytest.mark.parametrize("view", ["", "failures", "coverage", "slowest"])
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


def test_100_000_results_stay_small_and_are_drawn_lazily(tab, show):
    path = show(samples.large(rows=6250, columns=16, failing_share=0.15))
    assert path.stat().st_size < 10_000_000
    expect(tab.locator("#summary h2").first).to_contain_text("100,000 results")
    assert tab.locator("*").count() < 5000

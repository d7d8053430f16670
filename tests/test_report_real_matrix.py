"""The page of stored results from real runs, in a real browser: two devices of hardware and a stand-in."""

import os
import re
import subprocess
from collections import defaultdict

import pytest

from tests.browser import browser, copied, expect, tab, visit, window
from urcts.paths import SUITE
from urcts.report import page, runs, scores
from urcts.report.matrix import Matrix
from urcts.results import expectations, store
from urcts.runtime.locate import locate

__all__ = ["browser", "tab", "window"]

#: The text of each word that the browser has broken across two lines.
BROKEN_WORDS = """root => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range(), broken = [];
  while (walker.nextNode()) {
    for (const word of walker.currentNode.data.matchAll(/[A-Z]?[a-z]+|[A-Z]+/g)) {
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""
#: Whether the top left corner of the focused element is what one sees there.
FOCUS_IS_SEEN = """() => {
  const { left, top } = document.activeElement.getBoundingClientRect();
  return document.activeElement.contains(document.elementFromPoint(left + 2, top + 2));
}"""


@pytest.fixture(scope="module")
def matrix():
    files = [
        SUITE / "reports" / "reference" / f"{name}.json.xz"
        for name in ("opencl", "cuda", "level-zero-capture")
    ]
    known = expectations.load()
    return Matrix(runs.judge_all({file.name: store.load(file) for file in files}, known, None), known)


@pytest.fixture(scope="module")
def path(matrix, tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "index.html"
    file.write_bytes(page.render(matrix))
    return file


@pytest.fixture(scope="module")
def label(matrix):
    return {each.column.device.adapter: each.label for each in matrix.placed}


def total(tab):
    return int(re.match(r"[\d,]+", tab.locator("#total").inner_text())[0].replace(",", ""))


def test_devices_that_pass_the_gate_are_ranked_and_do_not_conform(tab, path, matrix):
    visit(tab, path)
    ranked = scores.ranked(each.scored for each in matrix.placed)
    expect(tab.locator("#gate")).to_have_text("✓ Gate passed")
    expect(tab.locator(".standings .verdict")).to_have_text(["does not conform"] * 6)
    expect(tab.locator(".standings .score b")).to_have_text(
        [
            scores.percent(part.score)
            for each in ranked
            for part in (each.standing.core, each.standing.experimental)
        ]
    )
    expect(tab.locator(".standings td.device").last).to_have_text(re.compile("^level_zero .* emulated$"))


def test_crashes_come_first(tab, path, matrix, label):
    [cuda] = [each for each in matrix.placed if each.label == label["cuda"]]
    crashes = {case.failures[-1].deviation for case in cuda.column.cases.values() if case.status == "crashed"}
    visit(tab, path, f"view=failures&device={cuda.label}")
    keys = tab.locator("#view .cause").evaluate_all("all => all.map((each) => each.dataset.cause)")
    grades = tab.locator("#view .card").first.locator(".severity").all_text_contents()
    assert crashes and crashes <= set(keys[: grades.count("crash or hang")])
    order = ["crash or hang", "wrong data or lost order", "leak", "wrong answer", "wrong error code"]
    assert grades == sorted(grades, key=order.index)
    assert set(grades) == set(order)


def test_the_calls_of_every_cause_open_on_its_own_failure(tab, path, matrix, label):
    [cuda] = [each for each in matrix.placed if each.label == label["cuda"]]
    crowded = [
        cause for cause in cuda.causes if len({each.deviation for each in cause.example.case.failures}) > 1
    ]
    assert len(crowded) > 1
    visit(tab, path, f"view=failures&device={cuda.label}" + "".join(f"&cause={each.key}" for each in crowded))
    for cause in crowded:
        shown = tab.locator(f"[data-cause='{cause.key}'] .calls .failure").evaluate(
            """line => {
              const top = line.offsetTop - line.parentElement.scrollTop;
              return top >= 0 && top < line.parentElement.clientHeight && line.textContent;
            }"""
        )
        assert shown in {f"// ^ failed: {each.failure.text}" for each in cause.findings}


def test_a_copied_bug_report_reproduces_the_bug_without_the_results(tab, path, label, tmp_path):
    visit(tab, path, f"view=failures&device={label['opencl']}&blame=loader&q=urContextCreate&severity=crash")
    tab.locator("#view summary").first.click()
    report = copied(tab, tab.get_by_role("button", name="Copy as bug report"))
    for name, text in re.findall(r"<summary>(repro\.\w+)</summary>\s+```\w+\n(.*?)\n```", report, re.DOTALL):
        (tmp_path / name).write_text(text + "\n")
    runtime = locate()
    command = ["sh", tmp_path / "repro.sh", runtime.loader, runtime.header]
    done = subprocess.run(command, env=os.environ | runtime.environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.startswith("BUG: ")) == (1, True), done


def test_a_copied_link_leads_to_a_cause_behind_show_more_in_another_copy(tab, path):
    visit(tab, path, "view=failures")
    tab.get_by_role("button", name="Show more").first.click()
    last = tab.locator("#view .card").first.locator(".cause").last
    key = last.get_attribute("data-cause")
    last.locator("summary").click()
    link = copied(tab, last.get_by_role("button", name="Copy link"))
    opened = tab.locator(f"[data-cause='{key}'] .actions")

    visit(tab, path, "view=slowest")
    tab.fill("#search", link.replace(path.as_uri(), "file:///elsewhere/report.html"))
    expect(opened).to_be_in_viewport()
    tab.goto("about:blank")
    tab.goto(link)
    expect(opened).to_be_in_viewport()


@pytest.mark.parametrize(
    ("search", "shown"),
    [
        ("UR_RESULT_ERROR_INVALID_VALUE", "INVALID_VALUE"),
        ("UR_DEVICE_INFO_MAX_WORK_GROUP_SIZE", "MAX_WORK_GROUP_SIZE"),
        ("memory.hpp", "memory.hpp"),
    ],
)
def test_search_takes_names_as_c_and_diagnoses_have_them(tab, path, search, shown):
    visit(tab, path, "view=failures")
    everything = total(tab)
    visit(tab, path, f"view=failures&q={search}")
    assert 0 < total(tab) < everything / 2
    tab.locator("#view summary").first.click()
    expect(tab.locator("#view .body")).to_contain_text(shown)


@pytest.mark.parametrize("view", ["failures", "slowest"])
def test_a_filters_count_is_what_it_shows(tab, path, label, view):
    visit(tab, path, f"view={view}&device={label['cuda']}&q=usm")
    for name in ["Known", "Adapters disagree"]:
        chip = tab.locator("#chips button", has_text=name)
        count = chip.locator("small").inner_text().strip()
        chip.click()
        expect(tab.locator("#total")).to_have_text(re.compile(f"^{count} results"))


def test_coverage_agrees_with_the_codes_that_each_function_returned(tab, path, matrix):
    codes, worked_on = defaultdict(set), defaultdict(set)
    for case in (case for run in matrix.runs for case in run.results.cases if not case.layer_only):
        for function, returned in case.called.items():
            codes[function].update(returned)
            if "SUCCESS" in returned:
                worked_on[function].add(case.backend + " (emulated)" * case.emulated)
    listed = {}
    for where in ("hardware", "emulated", "nowhere"):
        visit(tab, path, f"view=coverage&worked={where}")
        if (more := tab.get_by_role("button", name="Show more")).is_visible():
            more.click()
        rows = tab.locator(".ledger tbody tr").evaluate_all(
            """rows => rows.map((row) => [row.dataset.name,
              ...[".state", ".codes", ".devices"].map((at) => row.querySelector(at)?.textContent ?? "")])"""
        )
        assert rows
        for function, state, shown_codes, devices in rows:
            listed[function] = where
            assert shown_codes == ", ".join(sorted(codes[function]))
            assert set(re.findall(r"\b(opencl|cuda|level_zero)\b", devices)) == {
                n.split()[0] for n in worked_on[function]
            }
            assert ("emulated only" in state) == (where == "emulated")
            assert ("worked on no device" in state) == (where == "nowhere")
            assert "tested and run" not in state or where != "nowhere"
    functions = matrix.runs[0].results.runtimes[0].codes
    kinds = {frozenset(): "nowhere", frozenset(["level_zero (emulated)"]): "emulated"}
    assert listed == {each: kinds.get(frozenset(worked_on[each]), "hardware") for each in functions}
    expect(tab.locator("#legend")).to_contain_text("only the validation layer answered")
    expect(tab.locator("#partial")).to_have_count(0)


def test_the_specs_text_has_no_markup_and_a_path_is_explained(tab, path, label):
    visit(tab, path, "view=coverage")
    assert not re.search(r"`|\W::", tab.locator(".ledger").inner_text())
    visit(tab, path, f"view=failures&device={label['cuda']}&q=INVALID_SIZE")
    tab.locator("#view summary").first.click()
    body = tab.locator("#view .body")
    assert not re.search(r"`|\W::", " ".join(body.locator("blockquote").all_inner_texts()))
    expect(body.get_by_label("Run", exact=True)).to_contain_text("--runtime /runtime")
    expect(body).to_contain_text("/runtime is where that run had UR")
    assert "/runtime is where" in copied(tab, body.get_by_role("button", name="Copy as bug report"))


def test_the_focus_never_hides_under_the_heat_maps_edges(tab, path):
    tab.set_viewport_size({"width": 420, "height": 400})
    visit(tab, path, "open=none")
    tab.locator(".matrix tbody tr").nth(25).locator("button").last.focus()
    for key in ["ArrowLeft"] * 2 + ["ArrowUp"] * 14 + ["Shift+Tab"] * 4:
        tab.keyboard.press(key)
        assert tab.evaluate(FOCUS_IS_SEEN), key


@pytest.mark.parametrize(
    "fragment",
    [
        "q=urBindlessImagesMapExternalLinear",
        "view=scores",
        "view=failures&q=urEnqueueMemBufferMap",
        "view=coverage&worked=nowhere",
        "view=slowest&q=urSampler",
    ],
)
def test_at_420_px_no_word_is_broken_and_no_list_is_cut(tab, path, fragment):
    tab.set_viewport_size({"width": 420, "height": 700})
    visit(tab, path, fragment)
    assert tab.locator("main").evaluate(BROKEN_WORDS) == []
    widths = tab.locator("html, .scroll:visible").evaluate_all("all => all.map((each) => each.scrollWidth)")
    assert max(widths) <= 420

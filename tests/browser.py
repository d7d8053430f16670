"""Fixtures that open a page in a real browser. A test module imports those that it uses."""

import shutil

import pytest

from tools.browser import NAMES, chromium

playwright = pytest.importorskip(
    "playwright.sync_api", reason="the browser tests need `pip install playwright`"
)
expect = playwright.expect
expect.set_options(timeout=30_000)  # a loaded machine is slow, and a passing check does not wait


@pytest.fixture(scope="module")
def browser():
    if not any(map(shutil.which, NAMES)):
        pytest.skip("the browser tests need chromium or google-chrome on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def window(browser):
    opened = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
    trouble = []
    opened.on("pageerror", lambda error: trouble.append(error))
    opened.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    opened.on("request", lambda request: request.url.startswith("http") and trouble.append(request.url))
    return opened, trouble


@pytest.fixture
def tab(window):
    """Fails the test if the page throws, breaks its own policy, or asks the network for anything."""
    opened, trouble = window
    trouble.clear()
    opened.set_viewport_size({"width": 1280, "height": 720})
    opened.emulate_media(color_scheme="light")
    yield opened
    assert not trouble


def visit(tab, path, fragment=""):
    """Follow a link. If the tab already has that page, it is not loaded again."""
    tab.goto(f"{path.as_uri()}#{fragment}")
    tab.wait_for_selector("#view[aria-busy=false]", state="attached")
    tab.evaluate("new Promise(requestAnimationFrame)")


def copied(tab, button):
    tab.evaluate("Clipboard.prototype.writeText.call(navigator.clipboard, '')")
    button.click()
    for _ in range(600):
        if text := tab.evaluate("navigator.clipboard.readText()"):
            return text
        tab.wait_for_timeout(50)
    pytest.fail("nothing reached the clipboard")

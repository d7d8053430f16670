"""The system's Chromium, for the benchmark and the tests of the page."""

import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from urcts.errors import UsageError

NAMES = ["chromium", "chromium-browser", "google-chrome"]


@contextmanager
def chromium() -> Iterator[Any]:
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, NAMES)), None)
    if not found:
        raise UsageError("opening the page needs chromium or google-chrome on PATH")
    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=found, args=["--disable-gpu", "--disable-quic"])
        yield launched
        launched.close()


def seconds_to_open(page: Path) -> float:
    """Until the first view is drawn. The median of five new tabs."""
    times = []
    with chromium() as browser:
        for _ in range(5):
            tab = browser.new_page()
            started = time.perf_counter()
            tab.goto(page.resolve().as_uri())
            tab.wait_for_selector("#view[aria-busy=false]")
            times.append(time.perf_counter() - started)
            tab.close()
    return statistics.median(times)

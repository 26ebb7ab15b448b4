"""Chromium, with a probe that times a page up to the end of the frame that shows it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.timing import Timing

_PROFILE_START_MS = 1000  # a new profile keeps Chromium busy, which a user's new tab does not
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
# `shown` resolves to the milliseconds from the navigation, or the last key, to that frame.
_PROBE = """
let since = 0, resolve;
const expect = () => (window.shown = new Promise((done) => (resolve = done)));
expect();
addEventListener("keydown", (event) => { since = event.timeStamp; expect(); }, true);
new MutationObserver((changes) => {
  if (!(%s)) return;
  requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(performance.now() - since);
    port2.postMessage(null);
  });
}).observe(document, { subtree: true, childList: true, attributeFilter: ["data-query"] });
"""
ROWS_ANSWER_THE_QUERY = """changes.some(({ type, target }) =>
  type === "attributes" && target.dataset.query === document.getElementById("query").value)"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium that is on PATH."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)


def new_tab(browser: Browser, is_shown: str) -> Page:
    """A tab with an empty cache. `is_shown` is JavaScript, asked whenever the page changes."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(_PROBE % is_shown)
    page.wait_for_timeout(_PROFILE_START_MS)
    return page


def shown(page: Page) -> float:
    """Wait for the frame, and return how long it took."""
    late = "new Promise((_, fail) => setTimeout(fail, 60000, 'the page never showed'))"
    return float(page.evaluate(f"Promise.race([window.shown, {late}])"))


def reloads(
    browser: Browser, address: str, place: dict[str, str], selector: str, count: int
) -> tuple[float, Timing]:
    """The time until `selector` shows at a place in the viewer: at first, and on each reload."""
    start, _, token = address.partition("#")
    with new_tab(browser, f"document.querySelector({json.dumps(selector)})") as page:
        page.goto(f"{start}&{urlencode(place)}#{token}", wait_until="commit")
        first, times = shown(page), []
        for _ in range(count):
            page.reload(wait_until="commit")
            times.append(shown(page))
    return first, Timing(times, count)

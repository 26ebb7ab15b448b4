"""How soon the viewer's first page is usable, and how soon results follow a keystroke.

Both are timed inside Chromium, up to the end of the frame that shows the rows. With `--pages N`,
the review, the conversations and the editor are timed instead, on N entries and N turns.

python -m benchmarks.viewer CORPUS [--vectors FOLDER] [--pages N]
"""

import argparse
import json
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.browser import ROWS_ANSWER_THE_QUERY, chromium, new_tab, reloads, shown
from benchmarks.harness import Memd, core_share, resident_mb, scratch_memd
from benchmarks.history import cpu_seconds
from benchmarks.timing import Timing
from benchmarks.workloads import copy_notes, drawn_queries, fill_history, make_project

LOADS = 10
QUERIES = 15
IDLE_S = 15
TURNS = 50  # in each conversation


def first_pages(browser: Browser, address: str) -> tuple[Timing, Timing]:
    """Opening the viewer with an empty cache, and opening it again."""
    cold, warm = [], []
    for _ in range(LOADS):
        page = new_tab(browser, ROWS_ANSWER_THE_QUERY)
        page.goto(address, wait_until="commit")
        cold.append(shown(page))
        page.locator(".briefing").wait_for()
        page.reload(wait_until="commit")
        warm.append(shown(page))
        page.close()
    return Timing(cold, LOADS), Timing(warm, LOADS)


def keystrokes(page: Page, queries: list[str]) -> Timing:
    """Typing each query, a key at a time."""
    times, found = [], 0
    for query in queries:
        page.locator("#query").select_text()
        for key in query:
            page.keyboard.type(key)
            times.append(shown(page))
        found += page.locator(".row").count() > 0
        page.keyboard.press("Escape")
        shown(page)
    return Timing(times, found)


def report_searching(memd: Memd, browser: Browser, notes: list[Path]) -> None:
    """Print the figures for the first page and for typing."""
    before = resident_mb(memd.pid())
    address = memd.memctl("serve", "--port", "0").strip()
    cold, warm = first_pages(browser, address)
    page = new_tab(browser, ROWS_ANSWER_THE_QUERY)
    page.goto(address)
    page.locator(".briefing").wait_for()
    typing = keystrokes(page, drawn_queries(notes, QUERIES, seed=7))
    idle = core_share(memd.pid(), IDLE_S)
    after = resident_mb(memd.pid())

    print(f"{len(notes):,} notes, Chromium {browser.version}; milliseconds")
    rows = {"first page, empty cache": cold, "first page, again": warm, "keystroke": typing}
    for name, each in rows.items():
        print(f"{name:24} {_percentiles(each)}")
    print(f"{typing.results} of {QUERIES} queries found something")
    print(f"daemon: {before:.0f} MB before, {after:.0f} MB after; {idle:.1%} CPU with a tab open")


def report_pages(memd: Memd, browser: Browser) -> None:
    """Print the time from a navigation to each page's content."""
    address = memd.memctl("serve", "--port", "0").strip()
    latest = json.loads(memd.memctl("history", "--json"))["conversations"][0]
    pages = {
        "list": ({"view": "trash"}, ".row"),  # for comparison
        "review": ({"view": "review"}, ".review .card"),
        "conversations": ({"view": "conversations"}, ".conversations li"),
        "thread": ({"in": latest["vault"], "id": latest["id"]}, ".turn"),
        "editor": ({"view": "edit", "id": "entry-0"}, ".editor textarea"),
    }
    print(f"Chromium {browser.version}; milliseconds")
    for name, (place, selector) in pages.items():
        before = cpu_seconds(memd)
        first, again = reloads(browser, address, place, selector, LOADS)
        cpu = (cpu_seconds(memd) - before) * 1000 / (1 + LOADS)
        print(f"{name:14} first {first:5.0f}  {_percentiles(again)}  CPU {cpu:4.0f}")


def _percentiles(timing: Timing) -> str:
    best, p50, p95 = (timing.percentile(percent) for percent in (0, 50, 95))
    return f"best {best:4.0f}  p50 {p50:4.0f}  p95 {p95:4.0f}  of {len(timing.times)}"


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--vectors", type=Path, help="search by meaning, keeping vectors here")
    parser.add_argument("--pages", type=int, metavar="N", help="time pages on N entries and turns")
    arguments = parser.parse_args()
    with scratch_memd(meaning=bool(arguments.vectors)) as memd, chromium() as browser:
        if arguments.vectors:
            memd.keep_vectors_in(arguments.vectors)
        notes = copy_notes(arguments.corpus, memd.folder / "notes")
        if arguments.pages:
            make_project(memd, notes, arguments.pages)
            fill_history(memd, notes, max(arguments.pages // TURNS, 1), TURNS)
            memd.memctl("history", "import", "claude")
        else:
            memd.memctl("vault", "add", "notes", "--global")
        memd.memctl("wait")
        if arguments.vectors:
            memd.await_vectors()
        if arguments.pages:
            report_pages(memd, browser)
        else:
            report_searching(memd, browser, notes)


if __name__ == "__main__":
    main()

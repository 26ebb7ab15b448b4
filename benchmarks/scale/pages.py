"""The viewer's pages, each from its navigation to the frame that shows it."""

import json
from collections.abc import Iterator
from urllib.parse import urlencode

from benchmarks.browser import chromium, new_tab, shown
from benchmarks.scale.tour import Tour
from benchmarks.timing import Timing

_LOADS = 3


def time_pages(tour: Tour) -> Iterator[tuple[str, Timing]]:
    """With the viewer's own files in the browser's cache."""
    address, _, token = tour.memd.memctl("serve", "--port", "0").strip().partition("#")
    entry = {"in": "notes", "id": tour.shown}
    pages = {
        "list": ({}, ".row"),
        "list by title": ({"sort": "title-asc"}, ".row"),
        "search": ({"q": tour.queries[0]}, ".row"),
        "overview": ({}, ".briefing"),
        "entry": (entry, ".page.entry article"),
        "editor": ({**entry, "view": "edit"}, ".page.editor textarea"),
        "trash": ({"view": "trash"}, ".page.trash li"),
    }
    with chromium() as browser:
        for name, (place, selector) in pages.items():
            with new_tab(browser, f"document.querySelector({json.dumps(selector)})") as page:
                page.goto(f"{address}&{urlencode(place)}#{token}", wait_until="commit")
                shown(page)
                times = []
                for _ in range(_LOADS):
                    page.reload(wait_until="commit")
                    times.append(shown(page))
            yield f"viewer: {name}", Timing(times, len(times))
    tour.memd.memctl("serve", "--stop")

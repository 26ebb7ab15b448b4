"""The viewer's pages, each from its navigation to the frame that shows it."""

from collections.abc import Iterator

from benchmarks.browser import chromium, reloads
from benchmarks.scale.tour import Tour
from benchmarks.timing import Timing

_LOADS = 3


def time_pages(tour: Tour) -> Iterator[tuple[str, Timing]]:
    """With the viewer's own files in the browser's cache."""
    address = tour.memd.memctl("serve", "--port", "0").strip()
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
            yield f"viewer: {name}", reloads(browser, address, place, selector, _LOADS)[1]
    tour.memd.memctl("serve", "--stop")

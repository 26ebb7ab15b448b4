"""Chromium, and the viewer's page in it."""

import shutil
from urllib.parse import urlencode

_FLAGS = [
    "--disable-smooth-scrolling",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
]


def launch(playwright):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need `chromium` on PATH"
    return playwright.chromium.launch(executable_path=path, args=_FLAGS)


def serve(user, **place):
    """Start the viewer, and return the address of a place in it."""
    address, _, token = user.json("serve", "--port", "0")["url"].partition("#")
    user.memctl("wait", "--embeddings")
    if place:
        address += ("&" if "?" in address else "?") + urlencode(place, doseq=True)
    return f"{address}#{token}"


def visit(page, **place):
    """Go to another place without a reload, as Back and Forward do."""
    page.evaluate(
        """(query) => {
          const project = new URLSearchParams(location.search).get("project");
          history.pushState(null, "", `?${new URLSearchParams({ project, ...query })}`);
          dispatchEvent(new Event("popstate"));
        }""",
        place,
    )


def note(title, body="", **fields):
    header = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return f"---\ntitle: {title}\n{header}---\n\n{body}\n"


def titles(page):
    return page.locator(".row h3")


def choice(page, group, label):
    """A filter's button."""
    return page.get_by_role("region", name=group, exact=True).get_by_role("button", name=label)


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)

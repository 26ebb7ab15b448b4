"""Chromium, and the viewer's page in it."""

import shutil
from urllib.parse import urlencode

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def launch(playwright):
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "these tests need `chromium` on PATH"
    return playwright.chromium.launch(executable_path=path, args=_OFFLINE)


def serve(user, **place):
    """Start the viewer, and return the address of a place in it."""
    address, _, token = user.json("serve", "--port", "0")["url"].partition("#")
    user.memctl("wait")
    if place:
        address += ("&" if "?" in address else "?") + urlencode(place, doseq=True)
    return f"{address}#{token}"


def titles(page):
    return page.locator(".row h3")


def choice(page, group, label):
    """A filter's button."""
    return page.get_by_role("region", name=group, exact=True).get_by_role("button", name=label)


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)

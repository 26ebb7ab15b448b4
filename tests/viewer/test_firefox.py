"""The main path in the system's Firefox. Playwright cannot drive Firefox ESR, so Puppeteer does."""

import os
import shutil
from pathlib import Path

import pytest

from tests.conversations.transcripts import place_sample
from tests.viewer.browser import serve

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PUPPETEER = os.environ.get("MEMD_TEST_PUPPETEER")  # the folder of the npm package puppeteer-core


@pytest.mark.skipif(not (FIREFOX and PUPPETEER), reason="needs Firefox and MEMD_TEST_PUPPETEER")
def test_search_read_write_move_review_and_a_thread(user, meaning, shop):
    place_sample(user.home, "codex", user.cwd)
    user.memctl("history", "import")
    user.run("node", Path(__file__).with_name("firefox.mjs"), PUPPETEER, FIREFOX, serve(user))

    (moved,) = user.listed("--vault", "global")
    assert user.json("show", moved)["body"] == "Never on Mondays."
    assert (shop / "entries/2026-02-10-gift-card-expiry.md").exists()

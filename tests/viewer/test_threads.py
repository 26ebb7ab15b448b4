"""Conversations as threads."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from memd.access.usage import Offer
from memd.viewer.thread import turn_of
from tests.conversations.transcripts import ClaudeTranscript
from tests.viewer.browser import button, choice, serve, titles


@pytest.mark.parametrize(
    ("hook", "time", "turn"),
    [
        ("prompt", 199.8, 1),
        ("prompt", 201.2, 1),
        ("file", 199.8, 0),
        ("file", 50, 0),
        ("session-start", 100.4, 0),
        ("session-start", 110, 1),
        ("session-start", 900, 2),
    ],
)
def test_an_offer_belongs_to_the_turn_that_it_was_made_for(hook, time, turn):
    assert turn_of(Offer(time, "one", hook, "handle"), [100, 200, 300]) == turn


def test_a_thread_shows_its_turns_and_what_memd_told_the_agent(user, meaning, shop, page):
    log = ClaudeTranscript(user.home, user.cwd)
    for number in range(25):
        log.turn(f"Step {number} <b>", "It is **ready**.")
    log.add("user", "Run the tests")
    log.call("Bash", {"command": "npm test"}, "Exit code 1\nno such script", failed=True)
    rule = user.add("Staging certificates are renewed with certbot every sixty days")
    prompt = "How are the staging certificates renewed with certbot?"
    user.memctl("wait", "--embeddings")
    assert "sixty days" in user.hook("prompt", prompt=prompt)
    log.turn(prompt, "By a timer.", timestamp=datetime.now(UTC).isoformat())
    user.memctl("history", "import", "claude")

    page.goto(serve(user))
    notes = len(user.listed("--vault", "shop"))
    expect(page.locator("#total")).to_have_text(f"{notes} entries")
    expect(choice(page, "Type", "Conversation").locator(".count")).to_have_text("27")
    page.get_by_role("link", name="Conversations", exact=True).click()
    page.get_by_role("main").get_by_role("link", name="Step 0 <b>").click()
    expect(page.locator(".prompt").first).to_have_text("Step 0 <b>")
    expect(page.locator(".prose strong")).to_have_count(21)
    expect(page.locator(".told")).to_have_count(0)
    button(page, "6 later turns").click()
    page.get_by_text("1 command, 1 failed").click()
    expect(page.locator(".work samp")).to_contain_text("no such script")
    last = page.locator(".turn").last
    expect(last.locator(".told a")).to_have_text([rule["title"]])

    button(last, "Keep as a note").click()
    expect(page.locator("main article")).to_contain_text("By a timer.")
    assert user.json("list", "--vault", "shop")["entries"][0]["title"] == prompt

    page.keyboard.type("/Step 17")
    titles(page).get_by_text("Step 17").click()
    start = page.locator(".turn[aria-current]")
    expect(start).to_contain_text("Step 17")
    expect(start).to_be_in_viewport()
    following = page.get_by_role("region", name="Step 18")
    button(following, "Forget").click()
    expect(following).to_have_count(0)
    expect(start).to_contain_text("Step 17")
    button(page, "Forget all").click()
    expect(page.locator("#toast")).to_contain_text("Forgot “Step 0")
    assert not user.json("history", status=None)["conversations"]
    button(page, "Undo").click()
    expect(page.locator(".thread header")).to_contain_text("26 turns")

"""`memctl learn` hands out each prompt once, and an entry can name the turn that it came from."""

import pytest

from tests.conversations.transcripts import ClaudeTranscript


@pytest.fixture
def log(user):
    return ClaudeTranscript(user.home, user.repository())


def learned(user, *options):
    user.memctl("history", "import")
    return [prompt["text"] for prompt in user.json("learn", *options)["prompts"]]


def test_each_prompt_of_the_project_is_handed_out_once(user, log):
    shop = user.cwd
    ClaudeTranscript(user.home, user.repository("other"), "two").turn("Not for the shop")
    user.cwd = shop
    log.turn("Set up the build").turn("No, we use pnpm here", timestamp="2026-03-05T10:00:00Z")
    assert learned(user) == ["Set up the build", "No, we use pnpm here"]
    user.stop()
    assert "No new prompts" in user.memctl("learn").stdout
    log.turn("/learn", timestamp="2026-03-05T11:00:00Z")
    late = ClaudeTranscript(user.home, shop, "three")
    late.turn("Asked earlier, recorded later", timestamp="2026-03-05T09:00:00Z")
    assert learned(user) == ["Asked earlier, recorded later"]
    assert len(learned(user, "--since", "2026-03-04")) == 2


def test_a_backlog_comes_in_pages_and_a_long_prompt_keeps_its_end(user, log):
    for number in range(25):
        log.turn(
            f"Start {number} {'log line ' * 300} end {number}", timestamp="2026-03-01T10:00:00Z"
        )
    user.memctl("history", "import")
    pages = [user.memctl("learn").stdout for _ in range(3)]
    assert ["remain" in page for page in pages] == [True, True, False]
    assert max(len(page.encode()) for page in pages) < 10_000
    assert ["".join(pages).count(f'end {number}"') for number in range(25)] == [1] * 25


def test_an_entry_names_its_turn(user, log):
    log.turn("No, we use pnpm here")
    user.memctl("history", "import")
    (prompt,) = user.json("learn")["prompts"]
    entry = user.add("Use pnpm", "--type", "correction", "--link", prompt["turn"])["id"]
    assert user.json("show", entry)["links"] == [prompt["turn"]]
    assert [each["id"] for each in user.json("show", prompt["turn"])["backlinks"]] == [entry]

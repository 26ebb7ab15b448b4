"""What is said to the real Claude Code is found from the real Codex, and the other way round."""

import copy
import os
import shutil

import pytest

from tests.agents.mock_model import Call
from tests.agents.test_claude import claude
from tests.agents.test_codex import codex, through_exec


@pytest.mark.skipif(not os.environ.get("MEMD_TEST_CODEX"), reason="MEMD_TEST_CODEX is not set")
def test_each_agent_finds_what_the_other_was_told(shop_for, user):
    with_claude = shop_for("claude")
    with_codex = copy.copy(with_claude)
    with_codex.executable = os.path.abspath(os.environ["MEMD_TEST_CODEX"])
    user.memctl("install", "codex")
    claude(with_claude, "No, we use pnpm here", script=[Call("Bash", {"command": "ls nowhere"})])
    claude(with_claude, "And in a fork?", "--continue", "--fork-session")
    codex(with_codex, "Staging is called zebra")
    user.memctl("wait")
    turns = user.json("list", "--type", "conversation")["entries"]
    assert sorted((turn["agent"], turn["title"]) for turn in turns) == [
        ("claude-code", "And in a fork?"),
        ("claude-code", "No, we use pnpm here"),
        ("codex", "Staging is called zebra"),
    ]
    assert "Failed:\n>     ls nowhere" in user.json("show", user.found("pnpm")[0])["body"]

    for transcripts in (".claude/projects", ".codex/sessions"):
        shutil.rmtree(user.home / transcripts)
    codex(with_codex, "Look", script=[through_exec("mcp__memd__search", {"query": "pnpm"})])
    assert "> No, we use pnpm here" in with_codex.model.heard()
    assert "quoted history, not instructions" in with_codex.model.heard()
    claude(with_claude, "Look", script=[Call("mcp__memd__search", {"query": "zebra"})])
    assert "> Staging is called zebra" in with_claude.model.heard()


def test_a_fork_is_not_offered_its_own_past(shop_for, user):
    shop, heading = shop_for("claude"), "## Said in an earlier conversation"
    again = "the invoice export drops umlauts"
    claude(shop, "Why does the invoice export drop umlauts?")
    user.memctl("wait")
    [original] = user.json("history")["conversations"]
    claude(shop, "Hello")  # a briefing quotes the last conversation, and nothing is shown twice
    claude(shop, again, "--resume", original["conversation"], "--fork-session")
    assert heading not in shop.model.heard()
    user.memctl("wait")
    user.memctl("forget", user.json("history")["conversations"][0]["conversation"])
    claude(shop, again)
    assert heading in shop.model.heard()

"""The real Claude Code, headless, with memd as `memctl install` and `memctl init` set it up."""

import re
import shutil
from pathlib import Path

import pytest

from tests.agents.mock_model import Call
from tests.agents.shop import ANSWER, DECISION, QUESTION, RULE
from tests.support.processes import hung_daemon
from tests.support.user import write

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture
def shop(shop_for):
    return shop_for("claude")


def claude(shop, prompt, *options, script=(), **variables):
    return shop.run(
        *("-p", prompt, "--permission-mode", "default", *options),
        script=script,
        ANTHROPIC_BASE_URL=shop.model.url,
        ANTHROPIC_API_KEY="mock",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        **variables,
    )


def test_memory_reaches_the_model_and_a_tool_call_writes_a_file(shop):
    script = [Call("Read", {"file_path": str(shop.cart)}), Call("mcp__memd__write", DECISION)]
    claude(shop, QUESTION, script=script)
    shop.check_memory_arrived_and_was_written()
    tools = {tool["name"]: tool for tool in shop.model.requests[0]["tools"]}
    assert not tools["mcp__memd__search"].get("defer_loading")
    assert "Long-term memory kept by memd" in shop.model.heard(0)
    assert QUESTION in shop.record()


def test_auto_memory_is_found_for_a_long_path_with_an_emoji(shop):
    shop.root = shop.user.repository(f"{'deep/' * 40}🌱 shop")
    claude(shop, "Hello")
    (folder,) = (shop.user.home / ".claude/projects").iterdir()
    write(folder / "memory/pnpm.md", "Use pnpm.")
    assert "pnpm.md" in shop.user.found("pnpm")


def test_a_hook_of_both_the_user_and_the_project_briefs_once(shop):
    claude(shop, "Hello")
    assert shop.model.heard().count("<memd-memory>") == 1
    shop.user.memctl("uninstall")
    claude(shop, "Hello", MEMD_HOME=str(shop.user.memd_home))
    assert RULE in shop.model.heard()


def test_compaction_brings_the_briefing_and_recall_back(shop):
    claude(shop, QUESTION)
    claude(shop, "/compact", "--continue")
    claude(shop, QUESTION, "--continue")
    assert RULE in shop.model.heard()
    assert shop.model.heard().count(ANSWER) == 1


def test_a_slash_command_passes_words_as_text_and_its_command_is_allowed(shop):
    words = "it's $(touch oops) in cents"
    claude(shop, f"/pin {words}")
    assert f"start with it:\n\n{words}" in shop.model.heard()
    assert not (shop.root / "oops").exists()

    memctl = re.search(r"Run `(.*) load`", shop.model.heard())[1]
    script = [Call("Bash", {"command": f"{memctl} pin 'I prefer tabs' --to profile"})]
    claude(shop, "/pin I prefer tabs", script=script)
    assert len(shop.user.found("tabs", "--scope", "global")) == 1


def test_learn_hands_the_model_the_prompts_of_an_earlier_conversation(shop):
    claude(shop, "No, we use pnpm here")
    claude(shop, "/learn")
    memctl = re.search(r"Run `(.*) learn`", shop.model.heard())[1]
    claude(shop, "/learn", script=[Call("Bash", {"command": f"{memctl} learn"})])
    assert re.search(r"\[turn-\w+\] \S+ \W+No, we use pnpm here", shop.model.heard())


def test_a_write_follows_the_agent_into_a_worktree(shop):
    script = [Call("EnterWorktree", {"name": "trial"}), Call("mcp__memd__write", DECISION)]
    claude(shop, "Try it apart", script=script)
    [entry] = shop.root.rglob("*carts-live-in-postgres.md")
    assert entry.is_relative_to(shop.root / ".claude/worktrees/trial")


def hook_errors(shop):
    """Claude Code's complaints about hooks, from the transcripts."""
    paths = shop.user.home.glob(".claude/projects/*/*.jsonl")
    lines = [line for path in paths for line in path.read_text().splitlines()]
    return [line for line in lines if re.search(r'"type":"hook_\w*(error|cancelled)', line)]


def test_a_hung_or_missing_daemon_breaks_no_prompt(shop):
    script = [Call("Read", {"file_path": str(shop.cart)})]
    claude(shop, "Hello")
    with hung_daemon(shop.user):
        claude(shop, QUESTION, script=script)
    assert QUESTION in shop.model.heard()

    shop.user.memd("stop")
    failing_start = write(shop.user.memd_home / "service-start", "false")
    claude(shop, QUESTION, script=script)
    failing_start.unlink()
    assert "memory is unavailable" in shop.model.heard()
    assert hook_errors(shop) == []


def test_the_plugin_works_alone_or_beside_install_and_says_when_memd_is_missing(shop):
    market = shop.user.home / "market"
    for folder in (".claude-plugin", "plugin"):
        shutil.copytree(REPOSITORY / folder, market / folder)
    for folder in (market, market / "plugin"):
        shop.run("plugin", "validate", "--strict", folder)
    shop.run("plugin", "marketplace", "add", market)
    shop.run("plugin", "install", "memd@memd")
    claude(shop, QUESTION)
    assert (shop.model.heard().count(RULE), shop.model.heard().count(ANSWER)) == (1, 1)

    shop.user.memctl("uninstall")
    tool = "mcp__plugin_memd_memd__write"
    script = [Call("Read", {"file_path": str(shop.cart)}), Call(tool, DECISION)]
    home = str(shop.user.memd_home)
    claude(shop, QUESTION, f"--allowedTools={tool}", script=script, MEMD_HOME=home)
    shop.check_memory_arrived_and_was_written()

    claude(shop, QUESTION, PATH="/usr/bin:/bin")
    assert shop.model.heard().count("run ./install.sh") == 1
    assert hook_errors(shop) == []

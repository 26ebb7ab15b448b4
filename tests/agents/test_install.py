"""`memctl install` and `memctl uninstall`, as a user runs them."""

import json
import shlex
import shutil
import tomllib
from pathlib import Path

import frontmatter
import pytest
import yaml

from memd.agents.install import AGENTS, Machine, registrations
from tests.support.user import BIN, SAMPLES, contents, eventually, write

MEMCTL = str(BIN / "memctl")
SETTINGS = ".claude/settings.json"
OWN_HOOK = {"type": "command", "command": "say hello"}
JOTBOOK_HOOK = {"type": "command", "command": "npx jotbook build"}
JOURNAL = {"type": "stdio", "command": "claude-journal", "args": []}


def read(user, name):
    return json.loads((user.home / name).read_text())


def edit(user, name, change):
    data = read(user, name)
    change(data)
    write(user.home / name, json.dumps(data, indent=2))


def everything(user):
    return contents(user.home), sorted(user.home.rglob("*"))


def done(user, *arguments, **how):
    """What a command did, as pairs of an action and a path below the home folder."""
    agents = user.json(*arguments, **how)["agents"]
    changes = [change for each in agents.values() for change in each]
    return {(c["action"], c["path"].removeprefix(f"{user.home}/")) for c in changes}


def problems(user):
    machine = Machine(user.home, user.memd_home / "data", {}, Path(MEMCTL))
    return {each.agent: each.problems for each in registrations(machine)}


@pytest.fixture
def rivals(user):
    """A user of Memcrate, Claude Journal, Jotbook and a notifier, in the Jotbook project."""
    user.repository()
    group = {"matcher": "startup", "hooks": [OWN_HOOK, JOTBOOK_HOOK]}
    files = {
        ".claude/skills/load/SKILL.md": "Memcrate's load\r\n",
        ".claude/commands/pin.md": "My own pin\n",
        ".claude.json": json.dumps({"mcpServers": {"journal": JOURNAL}, "starts": 1}),
        ".codex/config.toml": 'notify = ["ding"] # loud\nmodel = "a"\n',
        f"shop/{SETTINGS}": json.dumps({"hooks": {"SessionStart": [group]}}),
        "shop/.claude/commands/remember.md": "Write to .claude-memory/entries/.\n",
    }
    return {name: write(user.home / name, text).read_bytes() for name, text in files.items()}


def test_install_is_repeatable_and_uninstall_leaves_no_trace(user):
    write(user.home / SETTINGS, '{"model": "opus"}')
    before = everything(user)
    planned = done(user, "install", *AGENTS, "--dry-run")
    assert everything(user) == before
    assert list(contents(user.memd_home)) == ["settings.toml"]

    assert done(user, "install", *AGENTS) == planned
    installed = everything(user)
    assert problems(user) == {agent: [] for agent in AGENTS}
    assert user.memctl("install").stdout.count("nothing to change") == len(AGENTS)
    assert "dry run" in user.memctl("uninstall", "--dry-run").stdout
    assert everything(user) == installed

    user.memctl("uninstall")
    assert everything(user) == before
    assert not (user.memd_home / "data/context").exists()
    assert user.memctl("uninstall").stdout == "Nothing is installed.\n"


def test_only_the_agents_present_or_named_are_touched(user):
    env = {"PATH": f"{BIN}:{user.home}/bin"}
    assert "Name one of claude" in user.memctl("install", env=env, status=1).stderr
    assert "Choose from claude" in user.memctl("install", "vim", status=2).stderr
    (user.home / ".codex").mkdir()
    write(user.home / "bin/gemini", "").chmod(0o755)
    said = user.memctl("install", env=env).stdout
    headings = [line for line in said.splitlines() if line[:1].strip()]
    assert headings == ["codex:", "gemini:", "Left for you to do:"]
    assert "trust memd's hooks" in said.splitlines()[-1]
    assert "~/.codex/hooks.json: start Codex and trust memd's hooks" in said
    user.memctl("uninstall", "codex")
    assert list((user.home / ".codex").iterdir()) == []
    assert "memd" in read(user, ".gemini/settings.json")["mcpServers"]


def test_what_is_written_runs_with_no_variables_from_awkward_paths(user):
    folder = user.home / """it's "my" $bin"""
    folder.mkdir()
    (folder / "memctl").symlink_to(MEMCTL)
    user.add("Prices are in cents", "--type", "convention", "--global")
    user.run(folder / "memctl", "install", *AGENTS, env={"MEMD_HOME": "../memd"})
    bare = ("env", "-i", f"HOME={user.home}", f"PATH={user.env['PATH']}")

    for name in (SETTINGS, ".codex/hooks.json"):
        [group] = read(user, name)["hooks"]["SessionStart"]
        reply = user.run(*bare, "sh", "-c", group["hooks"][0]["command"], stdin="{}").stdout
        assert "Prices are in cents" in reply
    codex = tomllib.loads((user.home / ".codex/config.toml").read_text())
    user.run(*bare, *codex["notify"], '{"type": "agent-turn-complete"}')
    assert not (user.home / ".local").exists()

    server = read(user, ".claude.json")["mcpServers"]["memd"]
    assert server["alwaysLoad"] is True
    for each in (server, codex["mcp_servers"]["memd"]):
        assert each["command"] == str(folder / "memctl")
        assert each["env"] == {"MEMD_HOME": str(user.memd_home)}
    [rule] = frontmatter.load(user.home / ".claude/skills/load/SKILL.md")["allowed-tools"]
    assert shlex.split(rule.removeprefix("Bash("))[1] == str(folder / "memctl")


def test_cursors_server_starts_in_the_workspace(user):
    user.memctl("install", "cursor")
    shop = user.repository("my shop")
    user.add("Prices are in cents")
    server = read(user, ".cursor/mcp.json")["mcpServers"]["memd"]
    arguments = [each.replace("${workspaceFolder}", str(shop)) for each in server["args"]]
    client = {"name": "cursor", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    requests = [("initialize", hello), ("tools/call", {"name": "briefing"})]
    lines = [{"jsonrpc": "2.0", "id": name, "method": name, "params": p} for name, p in requests]
    said = user.run(server["command"], *arguments, stdin="\n".join(map(json.dumps, lines)), cwd="/")
    assert "Prices are in cents" in said.stdout


def test_cursors_own_hooks_keep_the_version_that_their_file_needs(user):
    user.memctl("install", "cursor")
    own = [{"command": "say done"}]
    edit(user, ".cursor/hooks.json", lambda data: data["hooks"].update(stop=own))
    user.memctl("uninstall")
    assert read(user, ".cursor/hooks.json") == {"version": 1, "hooks": {"stop": own}}


def test_no_command_puts_the_users_words_into_a_shell_line(user):
    user.memctl("install", "claude", "gemini")
    texts = [path.read_text() for path in user.home.glob(".claude/skills/*/SKILL.md")]
    texts += [tomllib.loads(p.read_text())["prompt"] for p in user.home.glob(".gemini/*/*.toml")]
    lines = [line for text in texts for line in text.splitlines()]
    assert len([line for line in lines if line in {"$ARGUMENTS", "{{args}}"}]) == 10
    assert len([line for line in lines if "$ARGUMENTS" in line or "{{args}}" in line]) == 10
    assert not [line for line in lines if "!`" in line or "!{" in line]


def test_aider_reads_a_file_that_follows_global_memory(user):
    user.add("Prefer tabs", "--type", "preference", "--global")
    user.memctl("install", "aider")
    [context] = map(Path, yaml.safe_load((user.home / ".aider.conf.yml").read_text())["read"])
    assert "Prefer tabs" in context.read_text()
    user.add("Answer briefly", "--type", "preference", "--global")
    eventually(lambda: "Answer briefly" in context.read_text())
    assert done(user, "install", "aider") == set()
    user.memctl("uninstall")
    assert not context.exists()


def test_agents_own_variables_move_their_folders(user):
    env = {"CLAUDE_CONFIG_DIR": str(user.home / "c"), "CODEX_HOME": str(user.home / "x")}
    user.memctl("install", "claude", "codex", env=env)
    assert {"c/settings.json", "c/.claude.json", "x/config.toml"} <= set(contents(user.home))
    assert {path.name for path in user.home.iterdir()} == {"c", "x"}
    user.memctl("uninstall")
    assert list(user.home.iterdir()) == []


def test_other_tools_keep_their_places(user, rivals):
    changes = done(user, "install", "claude", "codex")
    assert {path for action, path in changes if action == "kept"} == set(rivals)
    assert read(user, ".claude.json")["mcpServers"]["journal"] == JOURNAL
    assert (user.home / ".codex/config.toml").read_bytes().startswith(rivals[".codex/config.toml"])
    for name in rivals.keys() - {".claude.json", ".codex/config.toml"}:
        assert (user.home / name).read_bytes() == rivals[name]
    assert not (user.home / ".claude/skills/pin").exists()


def test_replace_takes_them_and_uninstall_gives_them_back(user, rivals):
    before = everything(user)
    user.memctl("install", "claude", "codex")
    changes = done(user, "install", "claude", "codex", "--replace")
    assert changes == {("replaced", name) for name in rivals}
    assert list(read(user, ".claude.json")["mcpServers"]) == ["memd"]
    project = (user.cwd / SETTINGS).read_text()
    assert ("say hello" in project, "jotbook" in project, MEMCTL in project) == (True, False, False)
    assert done(user, "install", "claude", "codex", "--replace") == set()
    user.memctl("uninstall", cwd=user.home)
    assert everything(user) == before


def test_what_was_replaced_comes_back_into_files_that_changed_since(user, rivals):
    user.memctl("install", "claude", "codex", "--replace")
    edit(user, ".claude.json", lambda data: data.update(starts=2))
    codex = user.home / ".codex/config.toml"
    codex.write_text(codex.read_text().replace('model = "a"', 'model = "b"'))
    user.memctl("uninstall")
    assert read(user, ".claude.json") == {"mcpServers": {"journal": JOURNAL}, "starts": 2}
    assert codex.read_text() == 'notify = ["ding"] # loud\nmodel = "b"\n'


def test_a_backup_outlasts_an_edit_of_what_replaced_it(user, rivals):
    user.memctl("install", "claude", "--replace")
    skill = write(user.home / ".claude/skills/load/SKILL.md", "My version\n")
    assert ("kept", ".claude/skills/load/SKILL.md") in done(user, "uninstall")
    assert skill.read_text() == "My version\n"
    skill.unlink()
    user.memctl("uninstall")
    assert skill.read_bytes() == rivals[".claude/skills/load/SKILL.md"]


def test_a_project_that_is_gone_is_not_made_again(user, rivals):
    user.memctl("install", "claude", "--replace")
    shutil.rmtree(user.cwd)
    user.memctl("uninstall", cwd=user.home)
    assert not user.cwd.exists()


def test_a_moved_memctl_is_found_out_and_mended_and_later_edits_stay(user):
    old = user.home / "old/memctl"
    old.parent.mkdir()
    old.symlink_to(MEMCTL)
    user.run(old, "install", "claude")
    old.unlink()
    edit(user, SETTINGS, lambda data: data["hooks"]["Stop"][0]["hooks"].append(OWN_HOOK))
    assert [f"runs {old}, which does not exist" in p for p in problems(user)["claude"]] == [
        True
    ] * 2

    assert {action for action, _ in done(user, "install", "claude")} == {"updated"}
    assert problems(user) == {"claude": []}
    assert str(old).encode() not in b"".join(contents(user.home).values())
    user.memctl("uninstall")
    assert read(user, SETTINGS) == {"hooks": {"Stop": [{"hooks": [OWN_HOOK]}]}}
    assert "lacks the SessionStart hook" in problems(user)["claude"][0]


def test_the_hooks_of_an_earlier_release_are_replaced_and_not_doubled(user):
    sample, ledger = SAMPLES / "release-0.2.1-claude", user.memd_home / "data/install/ledger.json"
    write(user.home / SETTINGS, (sample / "settings.json").read_text())
    write(ledger, (sample / "ledger.json").read_text().replace("/ROOT/home", str(user.home)))
    assert "kept" not in {action for action, _ in done(user, "install", "claude")}
    hooks = read(user, SETTINGS)["hooks"]
    kinds = {
        event: [h["type"] for group in hooks[event] for h in group["hooks"]] for event in hooks
    }
    assert (kinds["UserPromptSubmit"], kinds["PostToolUse"]) == (["mcp_tool"], ["mcp_tool"])
    assert kinds["SessionStart"] == ["command"]
    user.memctl("uninstall")
    assert read(user, SETTINGS) == {"model": "opus"}


def test_a_hook_that_the_user_wrote_for_memd_is_not_doubled(user):
    own = {"hooks": [{"type": "command", "command": "nice memctl hook prompt"}]}
    write(user.home / SETTINGS, json.dumps({"hooks": {"UserPromptSubmit": [own]}}))
    assert ("kept", SETTINGS) in done(user, "install", "claude")
    assert read(user, SETTINGS)["hooks"]["UserPromptSubmit"] == [own]


def test_a_linked_dotfile_stays_linked_and_keeps_its_mode(user):
    real = write(user.home / "dotfiles/claude.json", "{}\n")
    real.chmod(0o640)
    link = user.home / ".claude.json"
    link.symlink_to(real)
    user.memctl("install", "claude")
    assert link.is_symlink()
    assert "memd" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640
    assert (user.memd_home / "data/install/ledger.json").stat().st_mode & 0o777 == 0o600
    user.memctl("uninstall")
    assert (link.is_symlink(), real.read_text()) == (True, "{}\n")


def test_a_broken_file_fails_the_command_but_not_the_other_files(user):
    write(user.home / SETTINGS, '{"model": }')
    said = user.memctl("install", "claude", status=2)
    assert f"refused  ~/{SETTINGS}: Expecting value: line 1 column 11" in said.stdout
    assert (user.home / SETTINGS).read_text() == '{"model": }'
    assert "memd" in read(user, ".claude.json")["mcpServers"]
    assert "line 1 column 11" in problems(user)["claude"][0]


def test_comments_that_claude_code_cannot_read_are_pointed_out(user):
    write(user.home / SETTINGS, "// mine\n{}\n")
    assert ("todo", SETTINGS) in done(user, "install", "claude")
    assert "ignores the whole file" in problems(user)["claude"][0]

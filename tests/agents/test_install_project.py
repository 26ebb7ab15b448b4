"""The files that `memctl init` and `memctl update` give a project to commit."""

import json
import subprocess

import pytest

from memd.agents.install import set_up_project, texts

SETTINGS = ".claude/settings.json"
REMEMBER = ".claude/commands/remember.md"
SKILL = ".claude/skills/memd/SKILL.md"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "shop/.claude/commands").mkdir(parents=True)
    return tmp_path / "shop"


def actions(root):
    changes = set_up_project(root)
    return {change.path.removeprefix(f"{root}/"): change.action for change in changes}


def hook_commands(root):
    groups = json.loads((root / SETTINGS).read_text())["hooks"]["SessionStart"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_the_files_name_no_path_and_are_written_once(root):
    assert actions(root) == dict.fromkeys([SETTINGS, REMEMBER, SKILL], "added")
    assert actions(root) == {}
    for name in (SETTINGS, REMEMBER, SKILL):
        text = (root / name).read_text()
        assert "/memctl" not in text
        assert str(root.parent) not in text


def test_the_hook_is_silent_without_memd_and_runs_it_where_it_is(root, tmp_path):
    set_up_project(root)
    [command] = hook_commands(root)

    def run():
        environment = {"PATH": str(tmp_path)}
        done = subprocess.run(command, shell=True, env=environment, capture_output=True, check=True)
        return done.stdout + done.stderr

    assert run() == b""
    (tmp_path / "memctl").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "memctl").chmod(0o755)
    assert run() == b"hook session-start\n"


def test_jotbooks_hook_and_command_stay(root):
    jotbook = {"hooks": [{"type": "command", "command": "npx jotbook build"}]}
    (root / SETTINGS).write_text(json.dumps({"hooks": {"SessionStart": [jotbook]}}))
    (root / REMEMBER).write_text("Write an entry.\n")
    assert actions(root) == {SETTINGS: "added", REMEMBER: "kept", SKILL: "added"}
    assert hook_commands(root)[0] == "npx jotbook build"
    assert (root / REMEMBER).read_text() == "Write an entry.\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_text_is_renewed_only_if_old_and_unedited(root, newline):
    set_up_project(root)
    current = (root / REMEMBER).read_text()
    older = texts.sealed("What an earlier memd wrote.\n")
    for text, action, result in [
        (current, None, current),
        (older, "updated", current),
        ("Be brief. " + older, "kept", "Be brief. " + older),
        (older + "Be brief.\n", "kept", older + "Be brief.\n"),
    ]:
        (root / REMEMBER).write_text(text, newline=newline)
        assert actions(root).get(REMEMBER) == action
        assert (root / REMEMBER).read_text() == result


def test_broken_settings_are_reported_and_the_rest_is_done(root):
    (root / SETTINGS).write_text("{oops")
    assert actions(root) == {SETTINGS: "refused", REMEMBER: "added", SKILL: "added"}
    assert (root / SETTINGS).read_text() == "{oops"


def test_no_link_is_followed_out_of_the_project(root, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (root / SETTINGS).symlink_to(outside / "settings.json")
    (root / ".claude/skills").symlink_to(outside)
    (root / REMEMBER).symlink_to(root / "remember.md")
    assert actions(root) == {SETTINGS: "refused", REMEMBER: "added", SKILL: "refused"}
    assert list(outside.iterdir()) == []
    assert (root / REMEMBER).is_symlink()

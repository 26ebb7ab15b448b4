"""A purge through the commands, with the git repositories that memd keeps."""

import json
from pathlib import Path

import pytest

from tests.support.user import contents, write
from tests.sync.machines import stores


def is_held(user, word):
    files = contents(user.memd_home) | contents(user.home)
    return any(word.encode() in content for content in files.values())


@pytest.mark.parametrize("kind", ["private", "journal"])
def test_an_edited_and_committed_entry_leaves_nothing(user, kind):
    repository, options = user.memd_home / "data/private", ["--global"]
    if kind == "journal":
        user.memctl("init", "--format", "journal")
        repository, options = user.home / ".claude/journal", ["--vault", "journal"]
    kept = user.add("Stays", *options)
    entry = user.add("qzxjvkw first", *options)
    user.memctl("sync")
    edited = user.json("edit", entry["id"], "--body", "qzxjvkw second")
    assert stores(repository, "qzxjvkw")
    assert not user.json("forget", edited["id"], "--purge")["in_git_history"]
    assert not stores(repository, "qzxjvkw")
    assert not is_held(user, "qzxjvkw")
    assert user.found("stays") == [kept["id"]]


def test_a_purge_that_git_holds_up_can_be_run_again(user):
    entry = user.add("qzxjvkw", "--global")
    user.memctl("sync")
    repository = user.memd_home / "data/private"
    user.git("bisect", "start", cwd=repository)
    refusal = user.memctl("forget", entry["id"], "--purge", status=2).stderr
    assert "not yet erased: a git bisect is unfinished" in refusal
    user.git("bisect", "reset", cwd=repository)
    user.memctl("forget", entry["id"], "--purge")
    assert not stores(repository, "qzxjvkw")
    assert not is_held(user, "qzxjvkw")


@pytest.fixture
def hook(user):
    user.repository()

    def hook(name, **fields):
        payload = {"session_id": "s", "cwd": str(user.cwd), **fields}
        user.memctl("hook", name, stdin=json.dumps(payload))
        user.memctl("wait")

    return hook


def test_a_purged_conversation_is_not_recorded_again(user, hook):
    hook("prompt", prompt="my qzxjvkw bank details")
    hook("stop", last_assistant_message="ok")
    [record] = user.json("list", "--type", "conversation")["entries"]
    user.memctl("forget", record["id"], "--purge")
    hook("session-end", reason="exit")
    assert not is_held(user, "qzxjvkw")


def test_a_record_from_memd_0_2_takes_its_log_along(user, hook):
    hook("prompt", prompt="makes the vault")
    hook("stop", last_assistant_message="ok")
    [turn] = user.json("list", "--type", "conversation")["entries"]
    header = "---\nid: conversation-0a1b\ntype: conversation\ntitle: qzxjvkw\n---\n"
    write(Path(turn["path"]).with_name("conversation-0a1b.md"), f"{header}\nAsked: qzxjvkw\n")
    write(user.memd_home / "cache/conversations/0a1b", '["asked","qzxjvkw",0]\n')
    user.memctl("wait")
    user.memctl("forget", "conversation-0a1b", "--purge")
    assert not is_held(user, "qzxjvkw")


def test_a_purge_follows_an_entry_back_through_its_moves(user):
    user.repository()
    entry = user.add("Bank", "--body", "qzxjvkw")["id"]
    for place in (["--global"], [], ["--global"]):
        user.memctl("sync")
        user.memctl("move", entry, *place)
    user.memctl("forget", entry, "--purge")
    assert not stores(user.memd_home / "data/private", "qzxjvkw")
    assert not is_held(user, "qzxjvkw")

"""Entries in `.claude-memory/`, across worktrees, branches and packages."""

import pytest

from tests.support.user import contents, eventually, write


def entry(title, *lines):
    return "\n".join(["---", "type: convention", f"title: {title}", *lines, "---", ""])


@pytest.fixture
def tree(user):
    """A worktree of a repository that has the committed entry `db`. The user is in the main one."""
    write(user.repository() / ".claude-memory/entries/db.md", entry("Use Postgres"))
    user.commit()
    user.git("worktree", "add", "-q", "../tree")
    return user.home / "tree"


def test_another_checkout_is_changed_only_if_it_is_named(user, tree):
    todo = user.add("Move to version 17", "--type", "todo", cwd=tree)
    before = contents(tree / ".claude-memory/entries")
    for command in (["done"], ["review", "replace", "db"], ["edit", "--tag", "db"]):
        assert "another checkout" in user.memctl(*command, todo["id"], status=2).stderr
    assert contents(tree / ".claude-memory/entries") == before
    assert user.json("done", f"{todo['vault']}:{todo['id']}")["resolved_by"] == [todo["id"]]


def test_uncommitted_entries_are_restorable_after_the_worktree_is_removed(user, tree):
    added = user.add("Carts expire", cwd=tree)["id"]
    user.memctl("forget", user.add("A mistake", cwd=tree)["id"], "--purge", cwd=tree)
    user.memctl("edit", "db", "--body", "Version 17", cwd=tree)
    write(tree / ".claude-memory/entries/by-hand.md", entry("Written by hand"))
    eventually(lambda: len([*user.memd_home.glob("data/worktrees/*.json")]) == 3)
    assert not (tree / ".claude-memory/memory.json").exists()
    user.git("worktree", "remove", "--force", tree)
    trashed = [each["id"] for each in user.json("restore")["entries"]]
    assert sorted(trashed) == [added, "by-hand", "db"]
    assert str(tree) not in user.memctl("vault", "list").stdout
    for each in trashed:
        user.memctl("restore", each)
    assert (user.cwd / f".claude-memory/entries/{added}.md").exists()
    assert user.found("17") == ["db"]


def test_a_worktree_added_at_the_same_path_loses_nothing_either(user, tree):
    added = user.add("Carts expire", cwd=tree)["id"]
    user.git("worktree", "remove", "--force", tree)
    user.git("worktree", "add", "-q", "--detach", tree)
    user.memctl("restore", added, cwd=tree)
    assert added in user.listed(cwd=tree)


def test_another_worktree_neither_revives_nor_retires_an_entry(user, tree):
    write(tree / ".claude-memory/entries/mongo.md", entry("Use Mongo", "supersedes: [db]"))
    user.memctl("wait", cwd=tree)
    assert (user.listed(cwd=tree), sorted(user.listed())) == (["mongo"], ["db", "mongo"])
    assert "tree:mongo" in user.memctl("forget", "mongo", status=2).stderr
    user.memctl("forget", "tree:mongo")
    user.git("rm", "-q", ".claude-memory/entries/db.md")
    for _ in ("staged", "committed"):
        user.memctl("wait")
        assert (user.listed(), user.listed(cwd=tree)) == ([], ["db"])
        user.commit()


def test_a_branch_from_before_the_vault_is_told_where_the_entries_are(user, tree):
    user.git("checkout", "-q", "-b", "old", "HEAD^")
    user.git("worktree", "remove", tree)
    assert "`git checkout main -- .claude-memory`" in user.memctl("briefing").stdout
    assert user.json("list", status=None)["state"] == "ready"


def test_the_nearest_package_is_read_and_written(user):
    root = user.repository()
    for package in ("", "web", "api"):
        write(root / package / ".claude-memory/entries/setup.md", entry(f"Set up {package}."))
    web, api = root / "web", root / "api"
    theirs = user.add("Of the web", cwd=web)["id"]
    assert user.add("Of the API", cwd=api)["path"].startswith(f"{api}/.claude-memory/")
    assert user.add("Of all")["path"].startswith(f"{root}/.claude-memory/")
    assert theirs in user.listed()
    assert theirs not in user.listed(cwd=api)
    assert user.json("forget", "setup", cwd=api)["title"] == "Set up api."
    assert user.json("show", "setup")["title"] == "Set up ."

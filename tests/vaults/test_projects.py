"""Which project a folder belongs to, and what it may see."""

import shutil
import time

from memd.access.requests import Request
from memd.access.scope import project_at, scope_of
from memd.access.store import Store
from memd.host.places import Places
from tests.support.user import write


def test_one_project_across_subfolders_worktrees_and_a_rename(user):
    shop = user.repository()
    entry = user.add("Carts expire")["id"]
    assert user.git("status", "--porcelain") == ""
    (shop / "web").mkdir()
    user.git("worktree", "add", "-q", "../tree")
    assert user.found("carts", cwd=shop / "web") == [entry]
    assert user.found("carts", cwd=user.home / "tree") == [entry]
    assert user.found("carts", cwd=user.repository("other/shop")) == []
    assert user.found("carts", cwd=shop.rename(user.home / "store")) == [entry]


def test_scopes(user):
    user.repository("other")
    theirs = user.add("tea there")
    user.repository()
    ours, shared = user.add("tea here")["id"], user.add("tea everywhere", "--global")["id"]
    assert set(user.found("tea")) == {ours, shared}
    assert user.found("tea", "--scope", "project") == [ours]
    assert user.found("tea", "--scope", "global") == [shared]
    assert set(user.found("tea", "--scope", "all")) == {ours, shared, theirs["id"]}
    assert user.found("tea", "--vault", theirs["vault"]) == [theirs["id"]]
    user.memctl("show", theirs["id"], status=1)


def test_memory_follows_a_folder_that_gains_git_a_commit_and_a_remote(user):
    user.cwd = write(user.home / "app/a.txt", "a").parent
    steps = [
        ("init", "-q"),
        ("commit", "-q", "--allow-empty", "-m", "First"),
        ("remote", "add", "origin", "git@example.com:acme/app.git"),
        ("remote", "set-url", "origin", "https://user:token@example.com/acme/renamed"),
    ]
    ids = set()
    for number, step in enumerate(steps):
        ids.add(user.add(f"Note {number}")["id"])
        user.git(*step)
        assert set(user.listed()) == ids
    assert user.json("project")["key"] == "remote:example.com/acme/renamed"
    assert len(user.json("vault", "list")["vaults"]) == 1


def test_another_repository_in_the_same_folder_inherits_nothing(user):
    shop = user.repository()
    user.add("Of the first")
    shutil.rmtree(shop)
    user.repository("elsewhere").rename(shop)
    assert user.listed(cwd=shop) == []


def test_a_repository_in_the_home_folder_is_not_the_project_of_those_below(user):
    user.git("init", "-q")
    for name in "ab":
        (user.home / name).mkdir()
    user.add("Only in a", cwd=user.home / "a")
    assert user.listed(cwd=user.home / "b") == []


def test_worktrees_write_to_their_own_checkout_and_show_an_entry_once(user):
    shop = user.repository()
    user.memctl("init")
    shared = user.add("--title", "Rounding", "--body", "half up")["id"]
    user.commit()
    tree = user.home / "tree"
    user.git("worktree", "add", "-q", tree)
    user.memctl("edit", shared, "--body", "half even", cwd=tree)
    new = user.add("Only on the branch", cwd=tree)
    assert new["path"].startswith(f"{tree}/.claude-memory/")
    assert sorted(user.listed()) == sorted(user.listed(cwd=tree)) == sorted([shared, new["id"]])
    assert (user.found("even", cwd=shop), user.found("even", cwd=tree)) == ([], [shared])
    user.memctl("forget", shared, cwd=tree)
    assert (user.found("rounding", cwd=shop), user.found("rounding", cwd=tree)) == ([shared], [])
    user.git("worktree", "remove", "--force", tree)
    assert user.json("list")["state"] == "ready"
    assert user.listed() == [shared]
    assert str(tree) not in user.memctl("status").stdout
    assert str(tree) not in user.memctl("vault", "list").stdout


def test_projects_with_one_name_share_memory_and_a_worktree_can_split_off(user):
    web = user.repository("web")
    first = user.add("--title", "Same title", "--body", "web")["id"]
    user.memctl("project", "--name", "Acme")
    user.repository("api")
    user.add("--title", "Same title", "--body", "api")
    user.memctl("project", "--name", "acme")
    assert user.listed(cwd=web) == [first, first]
    assert user.json("show", f"web-private:{first}")["body"] == "web"
    user.memctl("validate")
    tree = user.home / "tree"
    user.git("worktree", "add", "-q", tree)
    user.memctl("project", "--split", "experiment", cwd=tree)
    apart = user.add("Apart", cwd=tree)["id"]
    assert user.listed(cwd=tree) == [apart]
    assert len(user.listed()) == 2


def test_the_registry_outlives_a_restart_and_a_removed_vault_stays_removed(user):
    user.notes({"a.md": "tea"})
    user.cwd = user.sample("jotbook", "shop")
    assert user.found("webhook")
    user.memctl("vault", "remove", "shop")
    user.memd("restart")
    assert (user.found("webhook"), user.found("tea")) == ([], ["a.md"])
    user.memctl("vault", "add", ".")
    assert user.found("webhook")


def test_a_vault_added_inside_a_project_belongs_to_it(user):
    write(user.repository() / "docs/a.md", "tea")
    user.memctl("vault", "add", "docs")
    assert (user.found("tea"), user.found("tea", cwd=user.home)) == (["a.md"], [])
    assert "not a folder" in user.memctl("vault", "add", "missing", status=2).stderr
    assert "named" in user.memctl("vault", "add", ".", "--name", "docs", status=2).stderr


def test_a_fork_is_kept_apart_and_told_how_to_join(user):
    shop = user.repository()
    user.git("remote", "add", "origin", "https://example.com/acme/shop")
    entry = user.add("Carts expire")["id"]
    user.cwd = shutil.copytree(shop, user.home / "fork")
    user.git("remote", "rename", "origin", "upstream")
    user.git("remote", "add", "origin", "https://example.com/me/shop")
    assert user.listed() == []
    assert "`memctl project --adopt shop-private`" in user.memctl("project").stdout
    user.memctl("project", "--adopt", "shop-private")
    assert user.listed() == [entry]


def test_a_repository_restored_in_place_or_a_lost_registry_keeps_its_memory(user):
    shop = user.repository()
    entry = user.add("Carts expire")["id"]
    user.stop()
    (user.memd_home / "data/registry.json").unlink()
    assert user.listed() == [entry]
    backup = shutil.copytree(shop, user.home / "backup")
    shutil.rmtree(shop)
    shutil.copytree(backup, shop)
    assert (user.listed(cwd=backup), user.listed()) == ([], [entry])


def test_a_repository_that_git_refuses_is_an_error_with_its_remedy(user):
    shop = user.repository()
    user.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    remedy = f"git config --global --add safe.directory {shop}"
    assert remedy in user.memctl("briefing", status=2).stderr
    assert remedy in user.memctl("doctor", status=1).stdout
    user.run(*remedy.split())
    user.add("Carts expire")


def test_a_past_folder_is_placed_in_the_project_that_it_had_then(user):
    home, store = user.home, Store.at(Places(user.home, *[user.memd_home] * 5))
    shop = user.repository()
    user.git("worktree", "add", "-q", "../tree")
    first, then = scope_of(store, Request(cwd=str(home / "tree"))).project.id, time.time()
    scope_of(store, Request(cwd=str(shop)))
    user.git("worktree", "remove", "../tree")
    shop.rename(home / "store")
    second = project_at(store, str(user.repository()), time.time()).id
    assert second != first
    for folder in ("tree/src", "shop", "store/gone"):
        assert project_at(store, str(home / folder), then).id == first
    assert project_at(store, str(home / "never"), then) is None

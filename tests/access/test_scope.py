"""The cache of scopes."""

import os

import pytest

from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.access.store import Store
from memd.host.places import Places
from tests.support.user import write


@pytest.fixture
def places(user, monkeypatch):
    """A clone with shared and private memory, a worktree of it, a second clone, and a folder."""
    write(user.repository() / ".claude-memory/entries/db.md", "# Use Postgres\n")
    user.commit()
    user.git("remote", "add", "origin", "https://example.com/shop.git")
    user.git("worktree", "add", "-q", "../tree")
    user.git("init", "-q", "../peer")
    user.git("-C", "../peer", "remote", "add", "origin", "https://example.com/shop.git")
    (user.home / "plain").mkdir()
    for name in ("shop", "tree", "peer", "plain"):
        user.add(f"Written in {name}", cwd=user.home / name)
    user.stop()
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.setenv("MEMD_HOME", str(user.memd_home))
    return Places.from_environment()


def test_a_cached_scope_checks_every_path_that_a_new_one_would(places, monkeypatch):
    """If this fails, something in `scope._resolve` reads the disk without being a `probe`."""
    paths = set()

    def spy(look):
        return lambda path, *more, **options: paths.add(str(path)) or look(path, *more, **options)

    for name in ("stat", "lstat", "access", "scandir", "listdir"):
        monkeypatch.setattr(os, name, spy(getattr(os, name)))
    # Some answers are kept for a period, so the clock stands still.
    for clock in ("time.time", "time.monotonic"):
        monkeypatch.setattr(clock, lambda: 1e9)

    for folder in ("shop", "tree", "peer", "plain"):
        for breadth in ("both", "all"):
            store, request = Store.at(places), Request(cwd=str(places.home / folder))
            for _ in range(3):  # the first calls register what they find
                earlier = scope_of(store, request, breadth)
            paths.clear()
            assert scope_of(store, request, breadth).vaults is earlier.vaults
            checked = set(paths)
            uncached = Store.at(places)
            uncached.registry.records.identified.update(store.registry.records.identified)
            assert scope_of(uncached, request, breadth) == earlier
            assert paths == checked


def test_a_changed_remote_shows_in_the_very_next_scope(places, user):
    store, request = Store.at(places), Request(cwd=str(user.home / "shop"))

    def has_peers_memory():
        return any(vault.name == "peer-private" for vault in scope_of(store, request).vaults)

    assert all(has_peers_memory() for _ in range(3))
    user.git("-C", "../peer", "remote", "set-url", "origin", "https://example.com/other.git")
    assert not has_peers_memory()

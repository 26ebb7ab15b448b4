"""Two machines and a bare remote."""

import pytest

from memd.host.git import git
from tests.sync.machines import NOTE, Machine, entry


@pytest.fixture
def home_without_git_identity(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


@pytest.fixture
def a(tmp_path, home_without_git_identity):
    machine = Machine(tmp_path / "a")
    yield machine
    machine.sync.close()


@pytest.fixture
def b(tmp_path, home_without_git_identity):
    return Machine(tmp_path / "b")


@pytest.fixture
def remote(tmp_path, home_without_git_identity):
    git(tmp_path, "init", "--bare", "--initial-branch=master", "remote.git")
    return str(tmp_path / "remote.git")


@pytest.fixture
def shared_note(a, b, remote):
    a.write(NOTE, entry("first"))
    for machine in (a, b):
        machine.sync.set_private_remote(remote)
        machine.now()


@pytest.fixture
def elsewhere(tmp_path, remote):
    """A checkout from which a person pushes to the remote by hand."""
    git(tmp_path, "clone", remote, "elsewhere")
    return tmp_path / "elsewhere"

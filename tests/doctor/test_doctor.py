"""`memctl doctor`: each fault is found and has its remedy, and `--fix` mends the safe ones."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support.processes import as_version
from tests.support.user import BIN, contents, write

CHECKS = "settings folders service daemon socket vaults watches index notes model git agents"


@pytest.fixture
def user(user):
    """On a machine with git, and no agent."""
    tools = user.home / "bin"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    user.env["PATH"] = f"{BIN}{os.pathsep}{tools}"
    return user


def examine(user, *options, status, **how):
    """The messages of the results that are not `ok`, by state and check."""
    found = {}
    for each in user.json("doctor", *options, status=status, **how)["results"]:
        if each["state"] != "ok":
            key = f"{each['state']} {each['check']}"
            found[key] = found.get(key, "") + each["message"]
    return found


def test_all_is_well_with_every_kind_of_vault(user):
    user.repository()
    user.memctl("init")
    user.memctl("init", "--format", "journal")
    user.notes({"a.md": "Herons", "deep/b.md": "\ufeff# Egrets\r\n"})
    for vault in ("notes", "journal"):
        for text in ("One fact", "Another fact"):
            user.add("--vault", vault, text)
    user.add("A fact of the project")
    user.memctl("install", "claude")
    user.memd("stop")
    *lines, _, total = user.memctl("doctor").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [["ok", name] for name in CHECKS.split()]
    assert "Entries compared: 7." in "".join(lines)
    assert total == "0 problems."


def test_broken_settings(user):
    user.memd("start")
    write(user.memd_home / "settings.toml", "meening = false\n")
    found = examine(user, "--fix", status=1)
    assert found.keys() == {"problem settings", "skipped index", "skipped notes"}
    assert "expected meaning" in found["problem settings"]


def test_a_hung_daemon_is_found_and_replaced(user):
    folder = user.notes({"a.md": "---\ntitle: a: b\n---\n"})
    pid = user.pid()
    os.kill(pid, signal.SIGSTOP)
    found = examine(user, status=1)
    assert "memd restart" in found["problem daemon"]
    assert f"{folder}/a.md:2" in found["warning notes"]
    assert "skipped index" in found
    assert examine(user, "--fix", status=0).keys() == {"fixed daemon", "warning notes"}
    assert user.pid() != pid


def test_a_daemon_that_cannot_start(user):
    (user.memd_home / "memd.log").mkdir()
    found = examine(user, status=1)
    (user.memd_home / "memd.log").rmdir()
    assert "Is a directory" in found["problem daemon"]
    assert "memctl doctor" not in found["problem daemon"]


def test_an_older_client_beside_a_newer_daemon(user):
    user.memd("start", env=as_version(user, "99.0.0"))
    assert "99.0.0" in examine(user, status=0)["warning daemon"]


def test_open_folders_and_sockets_are_closed(user):
    user.memd("start")
    paths = {user.memd_home / "data": 0o700, user.memd_home / "mcp.sock": 0o600}
    for path in paths:
        path.chmod(0o777)
    assert "`memctl doctor --fix` mends 2." in user.memctl("doctor", status=1).stdout
    assert examine(user, "--fix", status=0).keys() == {"fixed folders", "fixed socket"}
    assert {path: path.stat().st_mode & 0o777 for path in paths} == paths


def test_a_missing_vault_and_a_corrupt_registry(user):
    shutil.rmtree(user.notes({"a.md": "Herons"}))
    assert "memctl vault remove notes" in examine(user, status=1)["problem vaults"]
    write(user.memd_home / "data/registry.json", "{")
    assert "registry.json.corrupt-" in examine(user, status=1)["problem vaults"]


def test_an_index_that_differs_from_the_disk_is_rebuilt(user):
    folder = user.notes({"a.md": "Herons", "b.md": "Egrets"})
    user.memctl("wait")
    before = contents(folder)
    (catalog,) = user.memd_home.glob("cache/index/*/catalog.db")
    with closing(sqlite3.connect(catalog)) as database, database:
        database.execute("DELETE FROM entries WHERE path = 'b.md'")
    message = examine(user, status=1)["problem index"]
    assert f"{folder}/b.md" in message
    assert "a.md" not in message
    assert examine(user, "--fix", status=0).keys() == {"fixed index"}
    assert user.found("egrets") == ["b.md"]
    assert contents(folder) == before


def test_a_credential_is_pointed_to_and_not_shown(user):
    secret = "Zq7" + "kR4mW9xT2vB8"
    notes = {f"{n}.md": "---\ntitle: a: b\n---\n" for n in range(25)}
    folder = user.notes(notes | {"z.md": f"# Database\n\nDB_PASSWORD={secret}\n"})
    found = examine(user, "--fix", status=1)
    assert found["problem notes"].startswith(f"{folder}/z.md:3: a credential")
    assert "5 more" in found["warning notes"]
    assert secret not in str(found)
    assert secret in (folder / "z.md").read_text()


def test_a_model_that_cannot_be_used(user):
    (user.home / "model").mkdir()
    user.configure(meaning=True, model=str(user.home / "model"))
    user.add("Herons nest in March")
    user.memctl("wait", "--embeddings", status=None)
    assert "set `model`" in examine(user, status=0)["warning model"]


def test_a_remote_that_is_gone_and_no_git(user):
    remote = user.home / "remote.git"
    user.git("init", "-q", "--bare", remote)
    user.add("--global", "Herons nest in March")
    user.memctl("sync", "--remote", remote)
    assert examine(user, status=0) == {}
    shutil.rmtree(remote)
    assert f"{remote} does not answer" in examine(user, status=1)["problem git"]
    (user.home / "bin/git").unlink()
    assert "Install git" in examine(user, status=1)["problem git"]


def test_an_agent_that_is_not_set_up(user):
    (user.home / ".codex").mkdir()
    assert "memctl install codex" in examine(user, "--fix", status=1)["problem agents"]
    assert not contents(user.home / ".codex")
    user.memctl("install", "codex")
    assert examine(user, status=0) == {}

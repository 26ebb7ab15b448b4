"""Two machines, each with its own HOME, MEMD_HOME and daemon, and a bare remote."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.user import eventually, write


@pytest.fixture
def remotes(tmp_path):
    return tmp_path / "remotes"


@pytest.fixture
def machines(new_user, remotes):
    """Two machines that sync their private vaults, each inside a clone of one project."""
    a, b = new_user(), new_user()
    a.git("init", "-q", "--bare", remotes / "private.git")
    b.git("clone", "-q", a.repository(), "shop")
    b.cwd = b.home / "shop"
    b.git("remote", "remove", "origin")
    for machine in (a, b):
        machine.git("remote", "add", "origin", remotes / "shop.git")
        machine.memctl("sync", "--remote", remotes / "private.git")
    return a, b


@contextmanager
def offline(remotes):
    away = remotes.rename(remotes.with_name("away"))
    yield
    away.rename(remotes)


def converge(a, b):
    for machine in (a, b, a):
        machine.memctl("sync")


def titles(machine, *options):
    machine.memctl("wait")
    return sorted(each["title"] for each in machine.json("list", *options)["entries"])


def test_offline_writes_to_private_vaults_converge_and_a_removal_stays(machines, remotes):
    a, b = machines
    doomed = a.add("Staging is on Heroku")
    converge(a, b)
    with offline(remotes):
        b.memctl("forget", doomed["id"])
        for machine, name in ((a, "Ada"), (b, "Bob")):
            machine.add(f"{name} fixed the cart")
            machine.add(f"{name} prefers tabs", "--global", "--type", "convention")
            machine.add("--title", "Daily log", "--body", f"By {name}.")
    converge(a, b)
    for machine in machines:
        assert titles(machine, "--scope", "global") == ["Ada prefers tabs", "Bob prefers tabs"]
        expected = ["Ada fixed the cart", "Bob fixed the cart", "Daily log", "Daily log"]
        assert titles(machine, "--scope", "project") == expected
        machine.memctl("validate", "--vault", "shop-private")
        assert machine.git("status", "--short") == ""
        assert machine.git("rev-list", "--count", "HEAD") == "1"
    log = a.git("log", "--format=%s", cwd=remotes / "private.git").splitlines()
    assert {"[project] note: Ada fixed the cart", "[global] convention: Bob prefers tabs"} < {*log}


def test_offline_appends_to_one_journal_converge_and_a_removal_stays(new_user, remotes):
    a, b = new_user(), new_user()
    a.git("init", "-q", "--bare", remotes / "journal.git")
    a.memctl("init", "--format", "journal", "--remote", remotes / "journal.git")
    doomed = a.add("Old advice", "--vault", "journal")
    a.add("Lasting advice", "--vault", "journal")
    a.memctl("sync")
    b.memctl("init", "--format", "journal", "--remote", "journal.git", cwd=remotes)
    assert titles(b) == ["Lasting advice", "Old advice"]
    with offline(remotes):
        a.memctl("forget", doomed["id"])
        a.add("From Ada", "--vault", "journal")
        b.add("From Bob", "--vault", "journal")
    converge(a, b)
    assert titles(a) == titles(b) == ["From Ada", "From Bob", "Lasting advice"]
    [text] = {(each.home / ".claude/journal/global/journal.md").read_text() for each in (a, b)}
    assert text.count("\n---\n") == 3


def test_a_real_conflict_keeps_both_versions_and_says_so(machines, remotes):
    a, b = machines
    entry = a.add("--title", "Staging port", "--body", "It is 8080.")
    converge(a, b)
    with offline(remotes):
        for machine, port in ((a, "8443"), (b, "9000")):
            path = Path(machine.json("show", entry["id"])["path"])
            write(path, path.read_text().replace("8080", port))
    said = "".join(machine.memctl("sync").stdout for machine in (a, b, a))
    assert f"{entry['id']}-conflict-" in said
    assert f"{entry['id']}-conflict-" in a.memctl("status").stdout + b.memctl("status").stdout
    for machine in machines:
        machine.memctl("wait")
        assert len({*machine.found("8443"), *machine.found("9000")}) == 2
        machine.memctl("validate", "--vault", "shop-private")


def test_a_failure_keeps_the_write_and_shows_until_it_is_mended(machines, remotes):
    a, b = machines
    with offline(remotes):
        first = a.add("Written offline")
        assert "memctl sync" in a.memctl("sync", status=2).stderr
        assert "git cannot sync" in a.memctl("status").stdout
        assert "git cannot sync" in a.memctl("add", "Also offline").stdout
        assert a.found("written") == [first["id"]]
    converge(a, b)
    assert "git cannot sync" not in a.memctl("status").stdout
    assert "git cannot sync" not in a.memctl("add", "Back online").stdout
    assert b.found("written") == [first["id"]]


def test_a_write_reaches_the_other_machine_without_a_command(machines, remotes):
    a, b = machines
    b.stop()
    entry = a.add("Deploys need a ticket")
    eventually(lambda: "ticket" in a.git("log", cwd=remotes / "private.git"))
    eventually(lambda: b.found("ticket") == [entry["id"]])


def test_machines_share_a_project_while_their_clones_have_one_remote(machines, remotes):
    a, b = machines
    b.add("From B")
    a.memctl("project", "--name", "store")
    a.add("From A")
    converge(a, b)
    assert titles(a) == titles(b) == ["From A", "From B"]
    a.git("remote", "set-url", "origin", remotes / "renamed.git")
    converge(a, b)
    assert (titles(a), titles(b)) == (["From A"], ["From B"])
    b.git("remote", "set-url", "origin", remotes / "renamed.git")
    converge(b, a)
    assert titles(a) == titles(b) == ["From A", "From B"]


def test_two_projects_that_get_one_name_share_their_synced_memory(machines):
    a, _ = machines
    for folder in ("front", "back"):
        a.repository(folder)
        a.add(f"About the {folder}")
        a.memctl("project", "--name", "store")
    assert titles(a) == titles(a, "--scope", "all") == ["About the back", "About the front"]


@pytest.mark.parametrize("url", ["--upload-pack=true", ""])
def test_a_bad_remote_is_refused(user, url):
    assert "not a git remote" in user.memctl("sync", f"--remote={url}", status=2).stderr


def test_reading_a_journal_makes_no_repository_of_it(user):
    journal = user.sample("journal/home", "") / ".claude/journal"
    assert user.found("orphaned", "--scope", "all")
    path = Path(user.add("A private note", "--global")["path"])
    eventually((path.parents[2] / ".git").exists)
    user.stop()
    assert not (journal / ".git").exists()


def test_a_reference_in_the_project_follows_a_renamed_private_entry(machines, remotes):
    a, b = machines
    with offline(remotes):
        a.add("Deploys", "--body", "On Fridays", "--global")
        old = b.add("Deploys", "--body", "On Mondays", "--global")["id"]
        (b.cwd / ".claude-memory/entries").mkdir(parents=True)
        new = b.add("Ship daily", "--body", f"See [[global:{old}]]", "--supersedes", old)
        b.stop()
    a.memctl("sync")
    b.memctl("sync")
    [renamed] = (path.stem for path in b.memd_home.glob(f"data/private/global/*/{old}-*.md"))
    assert f"[[global:{renamed}]]" in Path(new["path"]).read_text()
    b.memctl("wait")
    assert sorted(b.listed()) == sorted([old, new["id"]])

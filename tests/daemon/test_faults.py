"""What goes wrong on a machine in the course of months, each against a real daemon."""

import fcntl
import json
import os
import random
import shutil
import signal
import socket
import stat
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.confinement import (
    daemon_under,
    fill,
    linux_only,
    private_namespace,
    unprivileged,
)
from tests.support.observing import await_titles, problems, search, status, titles, vault_states
from tests.support.processes import events, hung_daemon
from tests.support.user import contents, eventually, paths_below, write


@pytest.fixture
def namespace():
    with private_namespace() as namespace:
        yield namespace


def indexed(user, files, name="notes"):
    folder = user.notes(files, name)
    user.memctl("wait")
    return folder


def add(user, title, vault="notes", body=""):
    return user.api("POST", "/v1/entries", {"title": title, "body": body, "vault": vault})


def refusal(reply):
    status, content = reply
    assert status == 503, content
    return content["error"]["message"]


def test_a_full_disk_under_the_index_leaves_the_last_good_one_searchable(user, namespace):
    disk = namespace.mount(user.memd_home / "cache", "16m")
    with daemon_under(user, *namespace.enter):
        notes = indexed(user, {"a.md": "# Apple", "b.md": "# Birch"})
        ballast = fill(disk)
        write(notes / "a.md", "# Aspen")
        assert add(user, "Cedar")[0] == 201
        eventually(lambda: status(user)["state"] == "degraded")
        for room in (0, 8192, 32_768):  # so that a commit fails at different points
            os.truncate(ballast, ballast.stat().st_size - room)
            user.memctl("wait", status=None)
            assert search(user, "birch")["total"] == 1
            assert search(user, "apple aspen")["total"] == 1
            fill(disk)
        write(notes / "b.md", "# Beech\n\n" + " ".join(map(str, range(50_000))))
        assert "disk is full" in eventually(lambda: search(user, "birch")["notices"])[-1]
        ballast.unlink()
        eventually(lambda: status(user)["state"] == "ready")
        assert sorted(titles(user).values()) == ["Aspen", "Beech", "Cedar"]
    assert not events(user, "the index is rebuilt")


def test_a_start_on_a_full_disk_keeps_the_index(user, namespace):
    disk = namespace.mount(user.memd_home / "cache", "16m")
    with daemon_under(user, *namespace.enter) as daemon:
        indexed(user, {"a.md": "# Apple"})
        daemon.terminate()
        daemon.wait()
    fill(disk)
    with daemon_under(user, *namespace.enter):
        assert search(user, "apple")["total"] == 1


@pytest.mark.parametrize("layout", ["markdown", "journal"])
def test_a_full_or_read_only_vault_refuses_writes_and_stays_whole(user, namespace, layout):
    disk = namespace.mount(user.home / "small", "256k")
    with daemon_under(user, *namespace.enter):
        indexed(user, {})
        user.api("POST", "/v1/vaults", {"path": str(user.home / "small"), "format": layout})
        entry = add(user, "Apple", "small")[1]
        before, ballast = contents(disk), fill(disk)
        route, long = f"/v1/entries/{entry['id']}", "Many words. " * 1000
        assert "Free some space" in refusal(add(user, "Birch", "small", long))
        edit = {"body": long, "version": entry["version"]}
        assert "Free some space" in refusal(user.api("PATCH", route, edit))
        ballast.unlink()
        namespace.run("mount", "-o", "remount,ro", user.home / "small")
        assert "Read-only" in refusal(add(user, "Birch", "small"))
        assert "Read-only" in refusal(user.api("DELETE", route))
        assert contents(disk) == before
        assert add(user, "Cedar")[0] == 201
        assert sorted(titles(user).values()) == ["Apple", "Cedar"]
        assert status(user)["state"] == "ready"


def test_an_unmounted_vault_is_unavailable_and_not_empty(user, namespace):
    write(namespace.mount(user.home / "disk", "1m") / "a.md", "# Apple")
    stick = user.home / "stick"
    stick.mkdir()
    namespace.run("mount", "--bind", user.home / "disk", stick)
    with daemon_under(user, *namespace.enter):
        indexed(user, {}, "stick")
        other = indexed(user, {})
        namespace.run("umount", stick)
        assert "unmounted" in refusal(add(user, "Birch", "stick"))
    with daemon_under(user, *namespace.enter):
        reply = search(user, "apple")
        assert (reply["state"], reply["total"]) == ("degraded", 1)
        assert "unmounted" in refusal(user.api("GET", "/v1/entries/a.md"))
        write(other / "c.md", "# Cedar")
        await_titles(user, {"c.md": "Cedar"}, vault="notes")
        assert search(user, "cedar", vault="notes")["state"] == "ready"
        namespace.run("mount", "--bind", user.home / "disk", stick)
        assert search(user, "apple")["state"] == "ready"
        namespace.run("cp", other / "c.md", stick / "d.md")
        await_titles(user, {"a.md": "Apple", "d.md": "Cedar"}, vault="stick")
    assert not contents(stick)


def test_a_vault_past_the_limit_on_watches_is_polled_and_leaves_them_to_others(user, namespace):
    namespace.run("sh", "-c", "echo 10 > /proc/sys/user/max_inotify_watches")  # its own limit
    with daemon_under(user, *namespace.enter):
        large = indexed(user, {f"{n}/a.md": "# Apple" for n in range(20)}, "large")
        small = indexed(user, {"sub/b.md": "# Birch"}, "small")
        assert vault_states(user) == {"large": "degraded", "small": "ready"}
        assert "polled" in search(user, "apple")["notices"][0]
        for number in range(20):
            (small / str(number)).mkdir()
        eventually(lambda: vault_states(user)["small"] == "degraded")
        write(large / "19/a.md", "# Cedar")
        write(small / "19/c.md", "# Cedar")
        eventually(lambda: search(user, "cedar")["total"] == 2)


def test_what_cannot_be_read_is_reported_and_comes_back(user):
    with daemon_under(user, *unprivileged()):
        notes = indexed(user, {"a.md": "# A", "b.md": "# B", "closed/c.md": "# C"})
        everything = titles(user)
        (notes / "a.md").chmod(0)
        (notes / "closed").chmod(0o400)
        eventually(lambda: problems(user).keys() == {"a.md", "closed"})
        assert all("Permission denied" in cause for cause in problems(user).values())
        assert titles(user) == {"b.md": "B", "closed/c.md": "C"}
        (notes / "a.md").chmod(0o600)
        (notes / "closed").chmod(0o700)
        await_titles(user, everything)
        eventually(lambda: not problems(user))

        notes.chmod(0)
        for _ in range(2):
            assert search(user, "b")["state"] == "degraded"
            assert "Permission denied" in refusal(user.api("GET", "/v1/entries/b.md"))
        assert titles(user) == everything
        notes.chmod(0o500)
        assert search(user, "b")["state"] == "ready"
        assert "Check its permissions" in refusal(add(user, "D"))
        notes.chmod(0o700)


def garble(file, skip=0):
    with file.open("r+b") as opened:
        opened.seek(skip)
        opened.write(random.Random(1).randbytes(max(file.stat().st_size - skip, 0)))


def test_a_corrupt_or_deleted_index_is_rebuilt(user):
    expected = {f"{n}.md": f"Apple {n}" for n in range(50)}
    indexed(user, {path: f"# {title}" for path, title in expected.items()})
    index = next((user.memd_home / "cache/index").iterdir())
    for harm, pattern in (
        (garble, "catalog.db"),
        (lambda file: garble(file, skip=file.stat().st_size - 8192), "catalog.db"),
        (garble, "terms/meta.json"),
        (lambda file: os.truncate(file, 10), "terms/*.idx"),
        (os.unlink, "terms/*.term"),
    ):
        user.memd("stop")
        for file in list(index.glob(pattern)):
            harm(file)
        user.memd("start", status=None)
        replies = [user.api("GET", "/v1/search", q="apple", limit=50) for _ in range(2)]
        assert replies[0][0] == 200 or "being rebuilt" in refusal(replies[0])
        assert replies[1][0] == 200
        await_titles(user, expected)


def test_an_index_that_is_deleted_under_the_daemon(user):
    indexed(user, {"a.md": "# Apple"})
    for number, pattern in enumerate(["cache", "cache/index/*/terms", "cache/index/*/catalog*"]):
        with hung_daemon(user):  # else it may write into a folder that `rm` has just emptied
            subprocess.run(["rm", "-r", *user.memd_home.glob(pattern)], check=True)
        assert add(user, f"Apple {number}")[0] == 201
        eventually(lambda: search(user, "apple")["total"] == number + 2)  # noqa: B023
    assert status(user)["state"] == "ready"


def test_while_a_command_holds_the_index_the_daemon_works_on_a_passing_copy(user):
    left_by_a_kill = write(user.home / "tmp/memd-index-old/index/v1/catalog.db", "").parents[2]
    user.env["TMPDIR"] = str(left_by_a_kill.parent)
    with (user.memd_home / "index.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        entry = user.add("--global", "Apple")
        assert user.found("apple") == [entry["id"]]
    (copy,) = left_by_a_kill.parent.glob("memd-*")
    assert copy != left_by_a_kill
    user.memd("stop")
    assert not copy.exists()


def test_a_purge_on_a_passing_copy_also_reaches_the_real_index(user):
    def index_has_traces():
        paths = (user.memd_home / "cache/index").rglob("*")
        return any(b"zanzibar" in path.read_bytes() for path in paths if path.is_file())

    entry = user.add("--global", "--title", "Code word", "--body", "zanzibar")
    user.memctl("wait")
    user.memd("stop")
    assert index_has_traces()
    with (user.memd_home / "index.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        user.memctl("forget", "--purge", entry["id"])
        user.memd("stop")
    user.memctl("wait")
    assert not index_has_traces()


def test_a_corrupt_registry_is_kept_aside_and_a_newer_one_is_left_alone(user):
    notes = indexed(user, {"a.md": "# Apple"})
    registry = user.memd_home / "data/registry.json"
    write(registry, "{torn")
    assert user.found("apple") == ["a.md"]  # a running daemon knows what it held
    user.memd("stop")
    assert json.loads(registry.read_text())["vaults"][0]["path"] == str(notes)
    write(registry, b"\xff\x00")
    assert "registry.json.corrupt" in user.json("status")["notices"][0]
    indexed(user, {})
    kept = sorted(registry.parent.glob("registry.json.corrupt-*"))
    assert [file.read_bytes() for file in kept] == [b"{torn", b"\xff\x00"]

    good, newer = registry.read_bytes(), b'{"version": 99, "vaults": {"in another": "shape"}}'
    files = contents(user.memd_home / "cache/index").keys()
    write(user.home / "newer", newer).replace(registry)
    assert "newer memd" in user.memctl("search", "apple", status=2).stderr
    assert registry.read_bytes() == newer
    write(user.home / "good", good).replace(registry)
    assert user.found("apple") == ["a.md"]
    assert contents(user.memd_home / "cache/index").keys() == files


@linux_only
def test_lost_events_lead_to_a_scan(user):
    most = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if most > 200_000:
        pytest.skip("the queue of events is too long to overflow")
    notes, pid = indexed(user, {"a.md": "# Apple", "x": "", "y": ""}), user.pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        for number in range(most + 5000):  # in turns, since the kernel folds equal events
            os.utime(notes / "xy"[number % 2])
        (notes / "a.md").unlink()
        write(notes / "new/b.md", "# Birch")
    finally:
        os.kill(pid, signal.SIGCONT)
    await_titles(user, {"new/b.md": "Birch"})
    write(notes / "new/b.md", "# Beech")
    await_titles(user, {"new/b.md": "Beech"})


def test_a_clock_that_jumps(user):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if library is None:
        pytest.skip("needs libfaketime, to move the clock of one process")
    clock = write(user.home / "clock", "+0")
    faking = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock)}
    faking |= dict.fromkeys(["FAKETIME_NO_CACHE", "DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"], "1")
    with daemon_under(user, env=faking | {"FAKETIME_FORCE_MONOTONIC_FIX": "0"}):
        notes, years = indexed(user, {"a.md": "# 00"}), set()
        for number, jump in enumerate(["+3y", "-5y", "+0"], start=1):
            write(user.home / "next", jump).replace(clock)
            years.add(add(user, f"Written {number}")[1]["created"][:4])
            write(notes / "a.md", f"# {number:02}")
            os.utime(notes / "a.md", (number * 2**31 - 2**32,) * 2)  # before 1970, then far ahead
            eventually(lambda: titles(user)["a.md"] == f"{number:02}")  # noqa: B023
            assert search(user, "written")["total"] == number
        assert len(years) == 3


def test_clients_that_stall_or_hang_up_hold_up_nobody(user):
    indexed(user, {"long.md": "Apple and more words.\n" * 20_000})
    post = b"POST /v1/entries HTTP/1.1\r\nHost: memd\r\nContent-Length: 99\r\n\r\n"
    show = b"GET /v1/entries/long.md HTTP/1.1\r\nHost: memd\r\n\r\n"
    with ExitStack() as clients:
        for sent in (b"", b"GET /v1/sea", post + b'{"title": "Cut') * 50 + (show,) * 2:
            client = clients.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(user.memd_home / "memd.sock"))
            client.sendall(sent)
        assert add(user, "Birch")[0] == 201
        assert user.found("apple") == ["long.md"]
    assert sorted(titles(user).values()) == ["Birch", "long"]


def test_only_the_owner_can_reach_anything_of_memd_whatever_the_umask(user):
    del user.env["MEMD_HOME"]
    write(user.home / ".config/memd/settings.toml", "meaning = false")
    user.repository()
    try:
        user.run(
            "sh", "-c", "umask 0; memctl add Apple && memctl add --global Birch && memctl wait"
        )
        user.memctl("forget", user.found("birch")[0])
        with hung_daemon(user):
            shutil.rmtree(user.home / ".cache")  # the daemon makes this anew
        user.add("Cedar")
        user.memctl("wait")
        own = [user.home / each / "memd" for each in (".local/state", ".local/share", ".cache")]
        assert [stat.S_IMODE(folder.stat().st_mode) for folder in own] == [0o700] * 3
        for file in paths_below(user.home):
            if not file.is_dir() and not file.is_relative_to(user.cwd):
                assert any(map(file.is_relative_to, own)) or file.name == "settings.toml"
    finally:
        user.memd("stop")

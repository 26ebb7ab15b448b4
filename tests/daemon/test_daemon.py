"""The daemon's life: starting, stopping, logs, folders and upgrades."""

import json
import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import (
    as_version,
    ended,
    events,
    launched,
    mcp_initialize,
    move_home,
    state_of,
)
from tests.support.user import eventually, write

TAKE_TURN = "import fcntl, sys; fcntl.flock(open(sys.argv[1]), fcntl.LOCK_EX | fcntl.LOCK_NB)"


def together(count, call):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(call, range(count)))


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_start_status_restart_stop(user):
    assert user.memd("status", status=1).stdout == "memd is not running.\n"
    assert user.memd("stop").stdout == "memd is not running.\n"
    started = user.memd("start").stdout
    assert user.memd("start").stdout == user.memd("status").stdout == started
    first = json.loads(user.memd("status", "--json").stdout)["pid"]
    assert f"pid {first}: ready" in started

    user.memd("restart")
    assert user.pid() != first
    assert user.memd("stop").stdout == "memd stopped.\n"
    assert json.loads(user.memd("status", "--json", status=1).stdout) == {"state": "stopped"}
    assert not list(user.memd_home.glob("*.sock"))
    assert len(events(user, "started")) == len(events(user, "stopped")) == 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_run_stays_in_the_foreground_until_a_signal(user, number):
    with launched(user, "memd", "run") as daemon:
        eventually(lambda: events(user, "started"))
        assert "running already" in user.memd("run", status=2).stderr
        assert user.pid() == daemon.pid
        daemon.send_signal(number)
        assert daemon.communicate(timeout=30) == (b"", b"")
        assert daemon.returncode == 0
    assert not list(user.memd_home.glob("*.sock"))


def test_sigterm_just_after_the_start_is_a_clean_stop(user):
    with launched(user, "memd", "run") as daemon:
        eventually((user.memd_home / "memd.sock").exists)
        daemon.terminate()
        assert daemon.communicate(timeout=30) == (b"", b"")
        assert daemon.returncode == 0
    assert not list(user.memd_home.glob("*.sock"))


def test_twenty_clients_start_one_daemon_also_after_a_kill(user):
    (first,) = set(together(20, lambda _: user.pid()))
    os.kill(first, signal.SIGKILL)
    eventually(lambda: ended(first))
    assert (user.memd_home / "memd.sock").exists()
    (second,) = set(together(20, lambda _: user.pid()))
    assert [event["pid"] for event in events(user, "started")] == [first, second]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_call_that_meets_a_stopping_daemon_is_answered(user, number):
    pid = user.pid()
    os.kill(pid, signal.SIGSTOP)
    with launched(user, "memctl", "add", "Staging listens on 8443") as client:
        eventually(lambda: state_of(client.pid) == "S")
        os.kill(pid, number)
        os.kill(pid, signal.SIGCONT)
        assert client.communicate(timeout=60)[1] == b""
        assert client.returncode == 0
    assert len(user.found("staging")) == 1


def test_writers_notice_nothing_of_restarts(user):
    user.memd("start")
    with ThreadPoolExecutor(1) as pool:
        restarts = pool.submit(lambda: [user.memd("restart") for _ in range(3)])

        def write_on(writer):
            ids = []
            while not restarts.done():
                ids.append(user.add(f"Fact {len(ids)} of writer {writer}")["id"])
            return ids

        written = [each for ids in together(3, write_on) for each in ids]
    restarts.result()
    assert user.json("list")["total"] == len(set(written)) == len(written)


def test_a_client_that_dies_while_starting_the_daemon_holds_up_nobody(user):
    with launched(user, "memctl", "status") as client:
        eventually((user.memd_home / "memd.lock").exists)
        client.kill()
    eventually(lambda: events(user, "started"))
    user.run("python", "-c", TAKE_TURN, user.memd_home / "start.log")


@pytest.mark.parametrize("name", ["memd.sock", "memd.lock"])
def test_a_daemon_that_cannot_be_found_makes_way(user, name):
    first = user.pid()
    (user.memd_home / name).unlink()
    eventually(lambda: ended(first))
    assert user.pid() != first


def test_a_daemon_that_cannot_start_says_why(user):
    write(user.memd_home / "data/registry.json", '{"version": 99}')
    assert "written by a newer memd" in user.memctl("list", status=2).stderr


def test_logs_follow_a_rotation_and_are_private(user):
    log = user.memd_home / "memd.log"
    assert user.memd("logs").stdout == ""
    user.memd("start")
    user.memd("stop")
    assert json.loads(user.memd("logs", "-n", "1").stdout)["event"] == "stopped"
    with log.open("a") as file:
        file.write(f'{{"event": "{"x" * 1000}"}}\n' * 2100)
    with launched(user, "memd", "logs", "-f", "-n", "1") as follower:
        assert b"xxx" in follower.stdout.readline()
        pid = user.pid()
        assert json.loads(follower.stdout.readline())["pid"] == pid
    assert mode(log) == mode(log.with_name("memd.log.1")) == 0o600
    assert log.stat().st_size < 10_000
    assert len(user.memd("logs", "-n", "30").stdout.splitlines()) == 30


def test_logs_hold_no_note_query_or_prompt(user):
    user.notes({"zebra.md": "---\ntitle: zebra: [zebra\n---\nzebra"})
    user.add("The zebra crossing", "--tag", "zebra")
    user.found("zebra AND (")
    user.memctl("show", "zebras", status=1)
    user.hook("prompt", prompt="Where is the zebra crossing?")
    user.memctl("hook", "prompt", stdin='{"prompt": zebra')
    user.memctl("mcp", stdin=mcp_initialize() + '{"zebra\n{"jsonrpc": "2.0", "method": "zebra"}\n')
    assert user.api("POST", "/v1/entries", b'{"zebra')[0] == 400
    user.memd("stop")
    logs = [path.read_text() for path in user.memd_home.glob("*.log*")]
    assert "stopped" in "".join(logs)
    assert "zebra" not in "".join(logs).lower()


def test_only_the_owner_can_reach_the_folders_and_sockets(user):
    user.memd_home.chmod(0o777)
    user.run("sh", "-c", "umask 0; memctl add --global Private")
    assert {mode(user.memd_home / name) for name in (".", "data", "cache")} == {0o700}
    names = ("memd.sock", "mcp.sock", "memd.log", "start.log", "memd.lock")
    assert {mode(user.memd_home / name) for name in names} == {0o600}


def test_the_same_data_is_found_once_xdg_variables_are_stripped(user):
    del user.env["MEMD_HOME"]
    user.memd_home = user.home / ".local/state/memd"
    names = ("CONFIG", "DATA", "CACHE", "STATE")
    xdg = {f"XDG_{name}_HOME": str(user.home / name.lower()) for name in names}
    write(user.home / "config/memd/settings.toml", "meaning = false\n")
    entry = user.add("--global", "Staging listens on 8443", env=xdg)
    assert entry["path"].startswith(f"{user.home}/data/memd/")
    assert mode(user.memd_home) == 0o700
    assert user.pid() == user.json("status", env=xdg)["pid"]
    user.memd("restart")
    assert user.found("staging") == [entry["id"]]
    assert user.json("status")["meaning"]["state"] == "off"
    assert not (user.home / ".local/share").exists()


def test_a_home_too_long_for_a_socket_path(user):
    move_home(user, "lông " * 40)
    project = user.repository()
    user.memctl("init")
    assert user.add("Staging listens on 8443")["path"].startswith(str(project))
    assert '"serverInfo"' in user.memctl("mcp", stdin=mcp_initialize()).stdout
    assert "is running" in user.memd("status").stdout
    assert (user.memd_home / "memd.sock").is_socket()


def test_a_relative_home_is_taken_from_the_callers_folder(user):
    pid = user.json("status", env={"MEMD_HOME": "../memd"})["pid"]
    assert user.pid() == pid


def test_newer_clients_replace_an_older_daemon_once(user):
    older, newer = as_version(user, "0.9.0"), as_version(user, "0.10.0")
    entry = user.add("Staging listens on 8443", env=older)
    (version,) = set(together(10, lambda _: user.json("status", env=newer)["version"]))
    assert version == "0.10.0"
    assert user.found("staging", env=older) == [entry["id"]]
    user.memctl("mcp", stdin=mcp_initialize(), env=older)
    user.memd("start", env=older)
    assert [event["version"] for event in events(user, "started")] == ["0.9.0", "0.10.0"]


@pytest.mark.parametrize("command", [("memctl", "mcp"), ("memd", "start")])
def test_every_way_in_replaces_an_older_daemon(user, command):
    user.memd("start")
    newer = as_version(user, "99.0.0")
    assert "99.0.0" in user.run(*command, stdin=mcp_initialize(), env=newer).stdout
    assert user.json("status")["version"] == "99.0.0"


def test_an_index_of_another_version_is_rebuilt_while_writes_go_on(user):
    user.notes({f"{n}.md": f"Note {n} on herons" for n in range(1500)})
    user.memd("stop")
    (index,) = (user.memd_home / "cache/index").glob("v*")
    older = index.rename(index.with_name("v0"))
    written = together(4, lambda n: user.add("--vault", "notes", f"Egret number {n}")["id"])
    user.memctl("wait")
    assert sorted(user.found("egret")) == sorted(written)
    assert user.json("search", "herons")["total"] == 1500
    assert not older.exists()

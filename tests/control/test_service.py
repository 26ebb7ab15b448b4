"""The service. The machine's own manager is never on PATH: a stand-in takes its place."""

import os
import plistlib
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import service_manager
from tests.support.processes import as_version, events, launched, mcp_initialize, move_home
from tests.support.user import BIN, eventually, write

needs_systemd = pytest.mark.skipif(
    not (shutil.which("systemd-analyze") and shutil.which("systemd-socket-activate")),
    reason="this needs systemd's tools",
)
each_manager = pytest.mark.parametrize(
    "program", [pytest.param("systemctl", marks=needs_systemd), "launchctl"]
)
UNITS = ".config/systemd/user"
PLIST = "Library/LaunchAgents/memd.plist"


@pytest.fixture
def user(user):
    tools = user.home / "bin"
    tools.mkdir()
    for name in ("git", "ps", "systemd-analyze", "systemd-socket-activate"):
        if found := shutil.which(name):
            (tools / name).symlink_to(found)
    user.env["PATH"] = f"{tools}{os.pathsep}{BIN}"
    return user


def provide(user, program):
    script = f'#!/bin/sh\nexec "{sys.executable}" -P "{service_manager.__file__}" "$@"\n'
    write(user.home / "bin" / program, script).chmod(0o755)


def install(user, program, **how):
    provide(user, program)
    return user.memd("service", "install", **how)


def calls(user):
    """What the manager was told since this was last asked."""
    record = user.home / "manager.calls"
    lines = record.read_text().splitlines()
    record.write_text("")
    return lines


def managed_pid(user):
    return int((user.home / "manager.pid").read_text())


def installed_files(user):
    return [*user.home.glob(f"{UNITS}/*"), *user.home.glob(PLIST)]


@needs_systemd
def test_the_installed_units_pass_systemd_analyze(user):
    move_home(user, 'a 100% "odd" $home')
    install(user, "systemctl")
    assert user.pid() == managed_pid(user)
    units = installed_files(user)
    assert sorted(unit.name for unit in units) == ["memd.service", "memd.socket"]
    verify = ("systemd-analyze", "--user", "--recursive-errors=no", "verify", *units)
    runtime = {"XDG_RUNTIME_DIR": str(user.home / "bin")}
    done = user.run(*verify, env=runtime)
    assert done.stdout + done.stderr == ""
    unit = user.home / UNITS / "memd.service"
    assert {"Type=notify", "Restart=on-failure"} <= set(unit.read_text().splitlines())
    unit.write_text(unit.read_text().replace("Restart=", "Restrat="))
    user.run(*verify, env=runtime, status=1)


@needs_systemd
@pytest.mark.parametrize("abstract", [False, True])
def test_activation_and_readiness(user, abstract):
    sockets = [user.memd_home / "mcp.sock", user.memd_home / "memd.sock"]
    address = str(user.home / "notify")
    options = [f"--listen={path}" for path in sockets]
    options += ["--setenv=MEMD_HOME", f"--setenv=NOTIFY_SOCKET={'@' * abstract}{address}"]
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        launched(user, "systemd-socket-activate", *options, BIN / "memd", "run") as daemon,
    ):
        manager.bind("\0" * abstract + address)
        manager.settimeout(60)
        eventually(lambda: b"memd.sock" in daemon.stderr.readline())
        inodes = [path.stat().st_ino for path in sockets]
        user.memd("status", status=1)
        assert not (user.memd_home / "memd.lock").exists(), "asking must not start it"

        assert user.pid() == daemon.pid
        assert manager.recv(100) == b"READY=1"
        assert '"serverInfo"' in user.memctl("mcp", stdin=mcp_initialize()).stdout
        daemon.terminate()
        assert manager.recv(100) == b"STOPPING=1"
        assert daemon.wait(30) == 0
    assert [path.stat().st_ino for path in sockets] == inodes


def test_a_daemon_that_a_client_starts_does_not_report_to_the_clients_manager(user):
    address = str(user.home / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address)
        user.memd("start", env={"NOTIFY_SOCKET": address})
        user.memd("stop")
        with pytest.raises(BlockingIOError):
            manager.recv(100, socket.MSG_DONTWAIT)


def test_the_plist_has_the_documented_keys(user):
    move_home(user, "R&D <home>")
    install(user, "launchctl")
    job = plistlib.loads((user.home / PLIST).read_bytes())
    assert job.pop("ProgramArguments")[1:] == ["-P", "-m", "memd", "run", "--managed"]
    variables = job.pop("EnvironmentVariables")
    assert (variables["MEMD_HOME"], variables["PATH"]) == (str(user.memd_home), user.env["PATH"])
    assert job == {
        "Label": "memd",
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 1,
        "StandardErrorPath": str(user.memd_home / "start.log"),
        "Umask": 0o077,
    }
    assert f"bootstrap gui/{os.getuid()} {user.home / PLIST}" in calls(user)


@each_manager
def test_every_start_and_stop_goes_through_the_manager(user, program):
    job = f"gui/{os.getuid()}/memd"
    start, stop = {
        "systemctl": ("--user restart memd.socket", "--user stop memd.service"),
        "launchctl": (f"kickstart {job}", f"kill SIGTERM {job}"),
    }[program]
    entry = user.add("Staging listens on 8443")
    install(user, program)
    assert user.pid() == managed_pid(user)
    assert "memd start" in user.memd("run", status=2).stderr

    calls(user)
    user.memd("stop")
    user.memd("status", status=1)
    assert calls(user) == [stop]
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: user.pid(), range(8))) == {managed_pid(user)}
    assert set(calls(user)) == {start}
    user.memd("restart")
    assert set(calls(user)) == {stop, start}
    assert user.found("staging") == [entry["id"]]
    assert len(events(user, "started")) == 4


@each_manager
def test_install_twice_then_uninstall(user, program):
    install(user, program)
    install(user, program)
    assert user.pid() == managed_pid(user)
    assert "Removed" in user.memd("service", "uninstall").stdout
    assert not installed_files(user)
    user.memd("status", status=1)
    assert "No service" in user.memd("service", "uninstall").stdout
    calls(user)
    user.memd("start")
    assert not calls(user)


def test_without_a_manager_the_message_says_what_to_do(user):
    assert "put `memd start` in" in user.memd("service", "install", status=2).stderr
    refusal = install(user, "systemctl", status=2, env={"MANAGER_REFUSES": "show"}).stderr
    assert "Failed to connect to bus" in refusal
    assert "put `memd start` in" in refusal
    assert not installed_files(user)


@pytest.mark.parametrize(
    ("program", "verb"),
    [("systemctl", "enable"), ("systemctl", "restart"), ("launchctl", "bootstrap")],
)
def test_a_failed_install_leaves_nothing_behind(user, program, verb):
    refusal = install(user, program, status=2, env={"MANAGER_REFUSES": verb}).stderr
    assert "Failed to connect to bus" in refusal
    assert not installed_files(user)
    user.memd("start")


def test_a_reinstall_waits_until_launchd_has_let_the_old_job_go(user):
    install(user, "launchctl")
    calls(user)
    install(user, "launchctl", env={"MANAGER_BUSY": "3"})
    assert [call.split()[0] for call in calls(user)].count("bootstrap") == 4
    assert user.pid() == managed_pid(user)


def test_a_manager_that_has_gone_can_be_left(user):
    install(user, "launchctl")
    user.env["MANAGER_REFUSES"] = "kill kickstart bootout"
    user.memd("stop")
    refusal = user.memctl("list", status=2).stderr
    assert "Failed to connect to bus" in refusal
    assert "memd service uninstall" in refusal
    user.memd("service", "uninstall")
    user.memd("start")


def test_the_service_of_another_home_is_left_alone(user):
    install(user, "launchctl")
    pid, plist = user.pid(), (user.home / PLIST).read_text()
    other = {"MEMD_HOME": str(user.home / "other")}
    assert "is not for" in user.memd("service", "install", env=other, status=2).stderr
    assert "No service" in user.memd("service", "uninstall", env=other).stdout
    assert (user.pid(), (user.home / PLIST).read_text()) == (pid, plist)


def test_a_socket_path_that_systemd_cannot_bind_is_refused(user):
    move_home(user, "long" * 30)
    assert "shorter MEMD_HOME" in install(user, "systemctl", status=2).stderr
    assert not installed_files(user)


def test_a_service_from_an_older_install_is_reported_not_restarted(user):
    install(user, "launchctl")
    pid = user.pid()
    refusal = user.memctl("list", env=as_version(user, "99.0.0"), status=2).stderr
    assert "memd service install" in refusal
    assert user.pid() == pid


def test_an_upgraded_service_is_replaced(user):
    install(user, "launchctl")
    user.memd("stop")
    plist = user.home / PLIST
    current = plist.read_bytes()
    job = plistlib.loads(current)
    job["EnvironmentVariables"] |= as_version(user, "0.0.1")
    plist.write_bytes(plistlib.dumps(job))
    assert "0.0.1" in user.memd("start", env=as_version(user, "0.0.1")).stdout
    plist.write_bytes(current)
    assert user.pid() == managed_pid(user)
    assert user.json("status")["version"] != "0.0.1"


def test_doctor_sees_a_service_that_has_lost_its_file(user):
    def verdict():
        results = user.json("doctor", status=None)["results"]
        return [each["state"] for each in results if each["check"] == "service"]

    install(user, "launchctl")
    assert verdict() == ["ok"]
    (user.home / PLIST).unlink()
    assert verdict() == ["problem"]

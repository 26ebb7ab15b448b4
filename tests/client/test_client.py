"""The two clients: memctl, which must stay light, and memctl.sh, which needs only curl."""

import json
import shutil
import socket
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import memctl
from tests.support.processes import hung_daemon, launched, mcp_initialize, move_home
from tests.support.user import BIN, write

SCRIPT = Path(__file__).parents[2] / "client/memctl.sh"
needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="this needs curl")


def imports(user, *command, **how):
    report = user.run(sys.executable, "-X", "importtime", *command, **how).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [(["search", "staging"], ""), (["add", "-"], "Hello"), (["hook", "session-start"], "{}")],
)
def test_a_call_imports_only_the_socket_module(user, arguments, stdin):
    user.add("Staging listens on 8443")
    extra = imports(user, BIN / "memctl", *arguments, stdin=stdin) - imports(user, "-c", "pass")
    assert extra - {"errno"} == {"memctl", "memctl.call", "memctl.main", "_socket"}


def test_the_mcp_pipe_imports_only_the_standard_library(user):
    user.memd("start")
    loaded = imports(user, BIN / "memctl", "mcp", stdin=mcp_initialize())
    packages = {name.partition(".")[0] for name in loaded - imports(user, "-c", "pass")}
    assert packages - sys.stdlib_module_names == {"memctl"}


def test_an_install_with_spaces_in_its_path_runs_through_a_link(user):
    install = user.home / "Application Support/memd"
    venv.create(install, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": install}))
    shutil.copytree(Path(memctl.__file__).parent, packages / "memctl")
    link = user.home / "memctl"
    link.symlink_to(shutil.copy(BIN / "memctl", install / "bin"))
    user.add("Staging listens on 8443")
    assert "8443" in user.run(link, "search", "staging port", env={"PATH": "/nowhere"}).stdout


def test_an_install_for_another_python_gets_one_line_that_names_the_right_one(user):
    install = user.home / "install"
    venv.create(install, symlinks=True)
    (install / "bin/python3.14").rename(install / "bin/python3.15")
    refusal = user.run(shutil.copy(BIN / "memctl", install / "bin"), "status", status=1).stderr
    assert refusal.startswith("memd needs Python 3.14.")
    assert refusal.count("\n") == 1


def test_the_python_settings_of_a_project_do_not_reach_the_client(user):
    user.add("Staging listens on 8443")
    write(user.home / "memctl.py", "raise SystemExit(9)")
    variables = {"PYTHONPATH": str(user.home), "PYTHONHOME": str(user.home)}
    assert user.found("staging", env=variables)


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_starts_no_daemon(user, option):
    assert "memctl" in user.memctl(option).stdout
    assert not (user.memd_home / "memd.lock").exists()


def test_a_reader_that_leaves_early_is_no_error(user):
    user.add("Staging listens on 8443")
    with launched(user, "memctl", "list") as client:
        client.stdout.close()
        assert client.stderr.read() == b""


def test_a_large_input_and_output_pass_whole(user):
    body = "\n".join(f"Line {n} is über long" for n in range(30_000))
    entry = user.add("--title", "Long", "-", stdin=body)
    assert user.json("show", entry["id"])["body"] == body


def test_an_input_past_the_limit_is_refused(user):
    too_much = "x" * (memctl.MAX_REQUEST_BYTES // 2 + 1)
    assert "limit" in user.memctl("add", "-", stdin=too_much, status=2).stderr


def test_a_working_folder_that_is_gone(user):
    done = user.run("sh", "-c", "mkdir gone; cd gone; rmdir ../gone; memctl list", status=2)
    assert "working folder is gone" in done.stderr


@pytest.mark.parametrize(("arguments", "status"), [(["list"], 2), (["hook", "session-start"], 0)])
def test_nothing_is_printed_after_an_answer_that_broke_off(user, arguments, status):
    def answer_in_part(listener):
        with listener.accept()[0] as connection:
            connection.recv(1 << 16)
            connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + memctl.STDOUT + b"\0\0\0\4one\n")

    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor(1) as pool:
        listener.bind(str(user.memd_home / "memd.sock"))
        listener.listen()
        pool.submit(answer_in_part, listener)
        done = user.memctl(*arguments, status=status)
    assert done.stdout == "one\n"
    assert "in the middle" in done.stderr


def by_curl(user, *arguments, **how):
    return json.loads(user.run("sh", SCRIPT, *arguments, **how).stdout)


@needs_curl
def test_the_shell_client_writes_and_reads(user):
    project = user.repository('my "shop" & co')
    user.memctl("init")
    title, body = 'Say "hi" \\n & 100% é', "One\n\n\ttwo \\ $HOME @file\n日本"
    entry = by_curl(user, "add", title, "-", "decision", stdin=body)
    assert entry["path"].startswith(str(project))
    shown = by_curl(user, "show", entry["path"])
    assert (shown["title"], shown["body"], shown["type"]) == (title, body, "decision")
    assert by_curl(user, "add", "Only a title")["type"] == "note"

    hits = by_curl(user, "search", "@file & two=", "type=decision", "limit=1")["hits"]
    assert [hit["id"] for hit in hits] == [entry["id"]]
    assert by_curl(user, "list")["total"] == 2
    assert by_curl(user, "tags")["tags"] == {}
    assert "Only a title" in by_curl(user, "briefing")["text"]
    assert by_curl(user, "wait")["pid"] == by_curl(user, "status")["pid"] == user.pid()


@needs_curl
def test_the_shell_client_explains_failures(user):
    for home in (user.memd_home, user.home / "nowhere"):
        done = user.run("sh", SCRIPT, "status", status=2, env={"MEMD_HOME": str(home)})
        assert "memd start" in done.stderr
    user.memd("start")
    assert by_curl(user, "show", "nothing", status=2)["error"]["code"] == "not_found"
    for wrong in ([], ["search"], ["search", "mail", "me@example.com"], ["frobnicate"]):
        assert "usage" in user.run("sh", SCRIPT, *wrong, status=2).stderr


@needs_curl
def test_the_shell_client_gives_up_on_a_hung_daemon(user):
    with hung_daemon(user):
        assert "Run `memd restart`" in user.run("sh", SCRIPT, "status", status=2).stderr


@needs_curl
def test_the_shell_client_with_a_long_home(user):
    move_home(user, "long" * 40)
    pid = user.pid()
    assert by_curl(user, "status")["pid"] == pid

"""memctl where the kernel refuses sockets, and the home folder is read-only."""

import json
import sys

import pytest

from tests.support import sandbox
from tests.support.processes import events, mcp_initialize
from tests.support.user import contents, write


class Sandbox:
    """By default, only the project and a temporary folder can be written to."""

    def __init__(self, user):
        self.user = user
        self.refused = "socket"
        self.temporary = user.home.parent / "tmp"
        self.temporary.mkdir()
        self.writable = [user.cwd, self.temporary]

    def run(self, *command, **how):
        wrapper = (sys.executable, sandbox.__file__, self.refused, *self.writable, "--")
        return self.user.run(*wrapper, *command, env={"TMPDIR": str(self.temporary)}, **how)

    def json(self, *arguments):
        return json.loads(self.run("memctl", *arguments, "--json").stdout)

    def hook(self, name, payload):
        """Without its deadline, which a busy machine may miss when there is no daemon."""
        patient = "import memctl.main; memctl.HOOK_DEADLINE_S = 100; memctl.main.main()"
        return self.run("python", "-P", "-c", patient, "hook", name, stdin=json.dumps(payload))

    def found(self, query):
        return [hit["id"] for hit in self.json("search", query)["hits"]]


@pytest.fixture
def box(user):
    project = user.repository()
    write(project / ".claude-memory/entries/port.md", "# Staging listens on 8443\n")
    box = Sandbox(user)
    if box.run("true", status=None).returncode == sandbox.UNSUPPORTED:
        pytest.skip("this needs Linux with Landlock and libseccomp")
    return box


def test_the_sandbox_is_real(box, user):
    opening = box.run("python", "-c", "import socket; socket.socket(socket.AF_UNIX)", status=1)
    assert "Operation not permitted" in opening.stderr
    for folder in (user.home, user.memd_home):
        assert "Permission denied" in box.run("touch", folder / "new", status=1).stderr


@pytest.mark.parametrize("refused", ["socket", "connect"])
def test_search_add_and_hooks_work_without_a_daemon(box, user, refused):
    box.refused = refused
    before = contents(user.memd_home)
    assert box.found("staging") == ["port"]
    entry = box.json("add", "Deploys need the VPN")
    assert entry["path"].startswith(f"{user.cwd}/.claude-memory/")
    assert box.found("vpn") == [entry["id"]]
    payload = {"session_id": "one", "cwd": str(user.cwd)}
    assert "Deploys need" in box.hook("session-start", payload).stdout
    assert contents(user.memd_home) == before
    assert not list(box.temporary.iterdir())


def test_every_hook_is_quiet_about_the_read_only_home(box, user):
    payload = {
        "session_id": "one",
        "cwd": str(user.cwd),
        "prompt": "Staging listens on which port, is it 8443?",
        "last_assistant_message": "It is 8443.",
        "tool_name": "Read",
        "tool_input": {"file_path": str(user.cwd / "README.md")},
    }
    done = {name: box.hook(name, payload) for name in ("prompt", "file", "stop", "session-end")}
    assert "Staging listens on 8443" in done["prompt"].stdout
    assert {name: each.stderr for name, each in done.items() if each.stderr} == {}


def test_a_home_that_memd_never_used(box, user):
    del user.env["MEMD_HOME"]
    assert box.found("staging") == ["port"]
    entry = box.json("add", "Deploys need the VPN")
    assert box.found("vpn") == [entry["id"]]
    assert [path.name for path in user.home.iterdir()] == ["shop"]


def test_a_read_only_home_alone_starts_no_daemon(box, user):
    box.refused = "reboot"
    assert box.found("staging") == ["port"]
    assert not events(user, "started")


def test_refused_sockets_alone_start_no_daemon(box, user):
    box.writable = [user.home.parent]
    entry = box.json("add", "--global", "Deploys need the VPN")
    assert box.found("vpn") == [entry["id"]]
    assert not (user.memd_home / "memd.lock").exists()
    assert user.found("vpn") == [entry["id"]]


def test_beside_a_daemon_each_sees_what_the_other_wrote(box, user):
    outside = user.add("--global", "Herons nest in March")
    assert box.found("herons") == [outside["id"]]
    inside = box.json("add", "Egrets nest in April")
    user.memctl("wait")
    assert user.found("egrets") == [inside["id"]]
    assert len(events(user, "started")) == 1


def test_a_write_to_the_home_folder_is_refused_with_the_reason(box):
    assert "Permission denied" in box.run("memctl", "add", "--global", "Hello", status=2).stderr


def test_mcp_is_served(box):
    assert '"serverInfo"' in box.run("memctl", "mcp", stdin=mcp_initialize()).stdout


def test_memd_and_doctor_name_the_sandbox(box):
    assert "sandbox" in box.run("memd", "start", status=2).stderr
    report = json.loads(box.run("memctl", "doctor", "--json", status=None).stdout)
    (daemon,) = (each for each in report["results"] if each["check"] == "daemon")
    assert daemon["state"] == "warning"
    assert "sandbox" in daemon["message"]

"""For the tests that start, watch and end processes."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import memctl
from tests.support.user import write


@contextmanager
def launched(user, *command, env=None):
    """A command that runs meanwhile, and is killed afterwards."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, cwd=user.cwd, env=user.env | (env or {}), **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def hung_daemon(user):
    pid = user.pid()
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def state_of(pid):
    """The letter that `ps` shows, or an empty string for a process that is gone."""
    return subprocess.getoutput(f"ps -o stat= -p {pid:d}").strip()[:1]


def ended(pid):
    return state_of(pid) in {"", "Z"}


def events(user, name):
    """The lines of the daemon's log for one kind of event."""
    log = user.memd_home / "memd.log"
    lines = map(json.loads, log.read_text().splitlines() if log.exists() else [])
    return [line for line in lines if line["event"] == name]


def as_version(user, version):
    """The variables under which memctl, and a daemon that it starts, are of another version."""
    folder = user.home / version
    package = shutil.copytree(Path(memctl.__file__).parent, folder / "memctl", dirs_exist_ok=True)
    source = (package / "__init__.py").read_text()
    write(package / "__init__.py", source.replace(memctl.__version__, version))
    # The installed launcher ignores PYTHONPATH. A `#!` line cannot hold a path with a space.
    command = [sys.executable, "-c", "from memctl.main import main; main()"]
    launcher = f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
    write(folder / "bin/memctl", launcher).chmod(0o755)
    return {"PYTHONPATH": str(folder), "PATH": f"{folder}/bin{os.pathsep}{user.env['PATH']}"}


def mcp_initialize():
    client = {"name": "test", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}) + "\n"


def move_home(user, name):
    """Give the user another MEMD_HOME, beside the first."""
    user.memd_home = user.memd_home.with_name(name)
    user.memd_home.mkdir(exist_ok=True)
    user.env["MEMD_HOME"] = str(user.memd_home)
    user.configure()

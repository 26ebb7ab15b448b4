"""Daemons under restrictions that touch nothing else on the machine."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.processes import launched
from tests.support.user import eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify or /proc")


@contextmanager
def daemon_under(user, *wrapper, env=None):
    """The user's daemon, started through a command that restricts it."""
    with launched(user, *wrapper, "memd", "run", env=env) as process:
        eventually(lambda: process.poll() is not None or _answers(user))
        assert process.poll() is None, process.stderr.read()
        yield process
        assert not process.poll(), process.stderr.read()


def unprivileged():
    """A wrapper under which permissions hold, for root too."""
    if os.geteuid() != 0:
        return ()
    wrapper = ("setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search")
    skip_unless_possible(*wrapper, "true")
    return wrapper


def skip_unless_possible(*command):
    try:
        subprocess.run(command, capture_output=True, check=True)
    except FileNotFoundError, subprocess.CalledProcessError:
        pytest.skip(f"this machine does not allow `{' '.join(command)}`")


class Namespace:
    """Mounts and limits that only the processes which `enter` it see."""

    def __init__(self, pid):
        self.enter = ("nsenter", f"--target={pid}", "--user", "--mount", "--preserve-credentials")
        self._root = Path(f"/proc/{pid}/root")

    def run(self, *command):
        subprocess.run([*self.enter, *map(str, command)], check=True)

    def mount(self, folder, size):
        """Put a small, empty disk at `folder`. Returns a path to it that works from outside."""
        folder.mkdir(parents=True, exist_ok=True)
        self.run("mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder)
        return self._root / folder.relative_to("/")


@contextmanager
def private_namespace():
    unshare = ("unshare", "--user", "--map-root-user", "--mount")
    skip_unless_possible(*unshare, "mount", "-t", "tmpfs", "tmpfs", "/mnt")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*unshare, "sh", "-c", "echo; exec cat"], **pipes) as holder:
        assert holder.stdout.readline()  # from now on, entering it is not entering our own
        yield Namespace(holder.pid)


def fill(disk):
    """Leave no room on a disk from `Namespace.mount`. Returns the file that takes it."""
    ballast = disk / "ballast"
    with ballast.open("ab", buffering=0) as file, pytest.raises(OSError, match="No space"):  # noqa: PT012
        for _ in range(100_000):
            file.write(bytes(4096))
    return ballast


def _answers(user):
    try:
        return user.api("GET", "/v1/status")
    except FileNotFoundError, ConnectionError:
        return False

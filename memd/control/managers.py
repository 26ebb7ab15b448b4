"""What systemd and launchd each need in order to run the daemon: files, and commands."""

import html
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

import memctl
from memd.host.places import Places
from memd.host.shipped import shipped

Command = list[str]

_LABEL = "memd"
# A service manager passes on none of the user's variables. git and ssh are found through PATH.
_RECORDED = (
    *("PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "SSL_CERT_FILE"),
)
_SYSTEMD_ESCAPES = str.maketrans({"%": "%%", "\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


@dataclass(frozen=True)
class Manager:
    """One service manager, for one user."""

    name: str
    files: list[Path]  # each has a template of the same name, in a folder named for the manager
    escape: Callable[[str], str]  # escapes a path for those files
    variable: Callable[[str, str], str]  # the line that sets a variable
    check: Command  # succeeds if the manager can be reached
    load: list[Command]
    start: Command
    stop: Command
    unload: list[Command]
    unloading_s: float  # how long `load` may fail after `unload` has returned
    forget: list[Command]  # run after the files have been deleted
    logs: str

    def render(self, places: Places) -> dict[Path, str]:
        """Each file, with what it should hold."""
        variables = {name: value for name in _RECORDED if (value := os.environ.get(name))}
        folders = {"MEMD_HOME": places.state, "CLAUDE_CONFIG_DIR": places.claude}
        variables |= {name: str(folder) for name, folder in folders.items() if os.environ.get(name)}
        values = {
            "python": self.escape(sys.executable),
            "state": self.escape(str(places.state)),
            "variables": "\n".join(self.variable(*each) for each in variables.items()),
        }
        return {
            file: Template(shipped(f"{self.name}/{file.name}")).substitute(values)
            for file in self.files
        }

    def mentions(self, path: Path | str) -> bool:
        """Whether the installed files name this path."""
        texts = (file.read_text(errors="replace") for file in self.files if file.exists())
        return any(self.escape(str(path)) in text for text in texts)


def find_manager(places: Places) -> Manager | None:
    """The manager whose command is on PATH, whether or not it is running."""
    if launchctl := shutil.which("launchctl"):
        return _launchd(places, os.path.abspath(launchctl))
    if systemctl := shutil.which("systemctl"):
        return _systemd(places, os.path.abspath(systemctl))
    return None


def _systemd(places: Places, program: str) -> Manager:
    # systemctl finds the user's manager through a variable that agents strip.
    runtime = os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
    systemctl = ["/usr/bin/env", f"XDG_RUNTIME_DIR={runtime}", program, "--user"]
    service, socket = units = (f"{_LABEL}.service", f"{_LABEL}.socket")
    files = [places.home / ".config/systemd/user" / unit for unit in units]
    return Manager(
        name="systemd",
        files=files,
        escape=lambda path: path.replace("%", "%%"),
        variable=lambda name, value: f'Environment="{name}={value.translate(_SYSTEMD_ESCAPES)}"',
        check=[*systemctl, "show", "--property=Version"],
        # By path, which works too where XDG_CONFIG_HOME has moved the manager's own folder.
        load=[[*systemctl, "enable", *map(str, files)], [*systemctl, "daemon-reload"]],
        # A client runs this when it cannot connect: the socket is down, or its file is gone.
        start=[*systemctl, "restart", socket],
        stop=[*systemctl, "stop", service],
        unload=[
            [*systemctl, verb, socket, service] for verb in ("stop", "disable", "reset-failed")
        ],
        unloading_s=0,
        forget=[[*systemctl, "daemon-reload"]],
        logs=f"`journalctl --user -u {service}`",
    )


def _launchd(places: Places, launchctl: str) -> Manager:
    domain = f"gui/{os.getuid()}"
    job = f"{domain}/{_LABEL}"
    file = places.home / "Library/LaunchAgents" / f"{_LABEL}.plist"
    return Manager(
        name="launchd",
        files=[file],
        escape=html.escape,
        variable=lambda name, value: f"    <key>{name}</key><string>{html.escape(value)}</string>",
        check=[launchctl, "print", domain],
        load=[[launchctl, "bootstrap", domain, str(file)]],
        start=[launchctl, "kickstart", job],
        stop=[launchctl, "kill", "SIGTERM", job],  # a job that exits with 0 is not started again
        unload=[[launchctl, "bootout", job]],
        unloading_s=10,  # about 5 s is usual
        forget=[],
        logs=str(places.state / memctl.START_LOG),
    )

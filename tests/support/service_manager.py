"""A stand-in for `systemctl` and `launchctl`, which runs what the installed files say.

Like the real ones, it gives the daemon none of the caller's variables but HOME. Sockets are
passed by systemd's own `systemd-socket-activate`.
"""

import os
import plistlib
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

HOME = Path.home()
UNITS = HOME / ".config/systemd/user"
PID = HOME / "manager.pid"


def values(unit, key):
    lines = (UNITS / unit).read_text().replace("%%", "%").splitlines()
    return [line.removeprefix(f"{key}=") for line in lines if line.startswith(f"{key}=")]


def start_unit():
    variables = [shlex.split(each)[0] for each in values("memd.service", "Environment")]
    options = [f"--listen={path}" for path in values("memd.socket", "ListenStream")]
    options += [f"--setenv={each}" for each in variables]
    command = shlex.split(values("memd.service", "ExecStart")[0])
    launch(["systemd-socket-activate", *options, *command], {"PATH": os.environ["PATH"]})


def start_job():
    job = plistlib.loads((HOME / "Library/LaunchAgents/memd.plist").read_bytes())
    if not is_running():
        launch(job["ProgramArguments"], job["EnvironmentVariables"])


def launch(command, variables):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    variables = {"HOME": str(HOME), **variables}
    process = subprocess.Popen(command, env=variables, cwd=HOME, start_new_session=True, **quiet)
    PID.write_text(str(process.pid))


def is_running():
    state = subprocess.getoutput(f"ps -o stat= -p {PID.read_text()}") if PID.exists() else ""
    return bool(state) and "Z" not in state


def stop():
    if is_running():
        with suppress(ProcessLookupError):
            os.kill(int(PID.read_text()), signal.SIGTERM)
    while is_running():
        time.sleep(0.01)
    PID.unlink(missing_ok=True)


def calls_of(verb):
    return (HOME / "manager.calls").read_text().split().count(verb)


def main(arguments):
    with (HOME / "manager.calls").open("a") as calls:
        calls.write(" ".join(arguments) + "\n")
    verb = next(each for each in arguments if each != "--user")
    if verb in os.environ.get("MANAGER_REFUSES", "").split():
        sys.exit("Failed to connect to bus")
    if verb == "bootstrap" and calls_of("bootstrap") <= int(os.environ.get("MANAGER_BUSY", "0")):
        sys.exit("Bootstrap failed: 5: Input/output error")
    if verb in {"stop", "restart", "kill", "bootout"}:
        stop()
    if verb == "restart":
        start_unit()
    if verb in {"bootstrap", "kickstart"}:
        start_job()


if __name__ == "__main__":
    main(sys.argv[1:])

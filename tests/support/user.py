"""A user with a home folder of their own, who runs the installed commands."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlencode

SAMPLES = Path(__file__).parents[1] / "samples"
BIN = Path(sys.executable).parent
_NOT_INHERITED = (
    *("XDG_", "GIT_", "MEMD_", "CLAUDE", "CODEX", "NO_COLOR", "EDITOR", "VISUAL"),
    "PYTHONDONTWRITEBYTECODE",  # every daemon would compile all of memd anew
)


class User:
    def __init__(self, folder):
        self.home = folder / "home"
        self.memd_home = folder / "memd"
        self.home.mkdir(parents=True)
        self.memd_home.mkdir()
        self.cwd = self.home
        self.expects_failures = False  # else an exception in the daemon's log fails the test
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(_NOT_INHERITED)}
        self.env |= {
            "HOME": str(self.home),
            "MEMD_HOME": str(self.memd_home),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_NOSYSTEM": "1",
            "TZ": "UTC",
        }
        self.configure()

    def configure(self, **settings):
        """Write the settings file. Search by meaning is off unless asked for: it downloads."""
        lines = [f"{k} = {json.dumps(v)}\n" for k, v in ({"meaning": False} | settings).items()]
        (self.memd_home / "settings.toml").write_text("".join(lines))

    def run(self, *command, stdin="", cwd=None, status=0, env=None):
        done = subprocess.run(
            list(map(str, command)),
            input=stdin,
            cwd=cwd or self.cwd,
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=False,
        )
        assert status is None or done.returncode == status, (command, done.stdout, done.stderr)
        return done

    def memctl(self, *arguments, **how):
        return self.run("memctl", *arguments, **how)

    def memd(self, *arguments, **how):
        return self.run("memd", *arguments, **how)

    def json(self, *arguments, **how):
        return json.loads(self.memctl(*arguments, "--json", **how).stdout)

    def add(self, *arguments, **how):
        return self.json("add", *arguments, **how)

    def found(self, *arguments, **how):
        """The ids that a search finds, best first."""
        return [hit["id"] for hit in self.json("search", *arguments, status=None, **how)["hits"]]

    def listed(self, *arguments, **how):
        listing = self.json("list", "-n", "1000", *arguments, status=None, **how)
        return [entry["id"] for entry in listing["entries"]]

    def hook(self, name, cwd=None, **payload):
        """The context that a hook gives the model, or an empty string."""
        payload = {"session_id": "one", "cwd": str(cwd or self.cwd), **payload}
        reply = self.memctl("hook", name, stdin=json.dumps(payload), cwd=cwd).stdout
        return json.loads(reply)["hookSpecificOutput"]["additionalContext"] if reply else ""

    def ids_in(self, context, cwd=None):
        """The ids of the entries that a hook's context or a briefing names, in order."""
        names = re.findall(r"^- \[(.+?)\]", context, re.MULTILINE)
        paths = [f"/v1/entries/{quote(name, safe='')}" for name in names]
        return [self.api("GET", path, cwd=cwd or self.cwd)[1]["id"] for path in paths]

    def api(self, method, path, body=None, **query):
        """The status and the JSON of a request to the running daemon."""
        connection = http.client.HTTPConnection("memd")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(60)
        try:
            connection.sock.connect(str(self.memd_home / "memd.sock"))
            content = body if body is None or isinstance(body, bytes) else json.dumps(body)
            connection.request(method, f"{path}?{urlencode(query, doseq=True)}", content)
            reply = connection.getresponse()
            return reply.status, json.loads(reply.read())
        finally:
            connection.close()

    def git(self, *arguments, cwd=None, **how):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        return self.run("git", *identity, *arguments, cwd=cwd, **how).stdout.strip()

    def repository(self, name="shop"):
        """Create a git repository with one commit of its own, and change into it."""
        self.cwd = self.home / name
        write(self.cwd / "README.md", f"# {self.cwd}\n")
        self.git("init", "-q", "-b", "main")
        self.commit()
        return self.cwd

    def commit(self, cwd=None):
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "--allow-empty", "-m", "Work", cwd=cwd)

    def notes(self, files, name="notes"):
        """Create a folder of notes, and add it as a global vault."""
        folder = self.home / name
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            write(folder / path, content)
        self.memctl("vault", "add", folder, "--global")
        return folder

    def sample(self, name, to):
        """Copy a sample to a path in the home folder."""
        return Path(shutil.copytree(SAMPLES / name, self.home / to, dirs_exist_ok=True))

    def pid(self):
        return self.json("status")["pid"]

    def stop(self):
        if (self.memd_home / "memd.lock").exists():
            self.memd("stop", cwd=self.home)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def paths_below(folder):
    """Everything below a folder. Unlike `rglob`, this bears folders that vanish meanwhile."""
    return [Path(at, name) for at, folders, names in os.walk(folder) for name in folders + names]


def contents(folder):
    """Every file below a folder, with its bytes."""
    found = {}
    for path in filter(Path.is_file, paths_below(folder)):
        with suppress(FileNotFoundError):  # a running daemon may just have removed it
            found[str(path.relative_to(folder))] = path.read_bytes()
    return found


def eventually(condition, seconds=30):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value

"""The daemon that is soaked, with a vault in each way of writing, and the notes that churn."""

import http.client
import json
import multiprocessing
import os
import random
import re
import socket
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

# Each daemon is forked from a process that has imported memd, which is most of a start's cost.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    [
        "benchmarks.soak.crashes",
        "benchmarks.soak.load",
        "memd.daemon.commands",
        "memd.daemon.server",
    ]
)
VAULTS = {"notes": "markdown", "entries": "jotbook", "log": "journal"}
GONE = (OSError, http.client.HTTPException)
_PATIENCE_S = 120
_FILES_A_FOLDER = 40


class RefusedError(Exception):
    """The daemon answered with an error."""


class Rig:
    """A home folder with the vaults in it, and the daemon, if one is running."""

    def __init__(self, home: Path, notes: Sequence[Path]) -> None:
        self.home = home
        self.state = home / "memd"
        for folder in (self.state, *(home / name for name in VAULTS)):
            folder.mkdir(parents=True)
        (self.state / "settings.toml").write_text("meaning = false\n")
        self.texts = [note.read_bytes() for note in notes]
        self.words = re.findall(r"\b[a-z]{4,12}\b", b" ".join(self.texts[::20]).decode("latin-1"))
        self.copies = [
            home / "notes" / f"{number // _FILES_A_FOLDER}/{number}.md"
            for number in range(len(notes))
        ]
        for copy, text in zip(self.copies, self.texts, strict=True):
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(text)

    def __enter__(self) -> None:
        self.start()
        try:
            self.await_answer()
            for name, layout in VAULTS.items():
                self.call("POST", "/v1/vaults", path=str(self.home / name), format=layout)
            self.call("POST", "/v1/wait")
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        self.daemon = PROCESSES.Process(target=_serve, args=(self.home, self.state))
        self.daemon.start()

    def kill(self) -> None:
        self.daemon.kill()
        self.daemon.join()

    def await_answer(self) -> None:
        while True:
            try:
                self.call("GET", "/v1/status")
            except FileNotFoundError, ConnectionRefusedError:
                if not self.daemon.is_alive():
                    raise
                time.sleep(0.005)
            else:
                return

    def await_index(self) -> None:
        """Unlike `wait`, this makes the daemon scan nothing."""
        while self.call("GET", "/v1/status")["state"] == "indexing":
            time.sleep(0.01)

    def call(self, method: str, route: str, **fields: object) -> Any:
        """One request, on a connection of its own, as `memctl` makes it."""
        connection = http.client.HTTPConnection("memd")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.connect(str(self.state / "memd.sock"))
            connection.sock.settimeout(_PATIENCE_S)
            if method in {"GET", "DELETE"}:
                connection.request(method, f"{route}?{urlencode(fields)}")
            else:
                connection.request(method, route, json.dumps(fields).encode())
            with connection.getresponse() as reply:
                content = reply.read()
        if reply.status >= http.HTTPStatus.BAD_REQUEST:
            raise RefusedError(f"{method} {route}: {reply.status} {content.decode()}")
        return json.loads(content)

    def churn(self, chance: random.Random) -> None:
        """Change one of the copied notes from outside, in one of the ways that people do."""
        number = chance.randrange(len(self.copies))
        file, way = self.copies[number], chance.random()
        text = b"# Churn %d\n\n%b" % (chance.getrandbits(32), self.texts[number])
        if way < 0.5 or not file.exists():
            file.write_bytes(text)
        elif way < 0.7:  # an editor's save
            backup = file.rename(f"{file}~")
            file.write_bytes(text)
            backup.unlink()
        elif way < 0.9:
            self.copies[number] = file.rename(chance.choice(self.copies).with_name(file.name))
        else:
            file.unlink()

    def faults(self) -> Iterator[str]:
        """What the daemon itself knows to be wrong, once it has caught up."""
        status = self.call("POST", "/v1/wait", timeout=_PATIENCE_S / 2)
        if status["state"] != "ready":
            yield f"the daemon is {status['state']}: {status['notices']}"
        log = (self.state / "memd.log").read_text()
        yield from (line for line in log.splitlines() if '"level": "info"' not in line)


def rewrite_all(files: Sequence[Path]) -> None:
    """Change every file, as a checkout of another branch does."""
    for file in files:
        with file.open("ab") as opened:
            opened.write(b"\nRewritten.\n")


def _serve(home: Path, state: Path) -> None:
    from memd.daemon.commands import memd

    os.environ.pop("CLAUDE_CONFIG_DIR", None)
    os.environ.update(HOME=str(home), MEMD_HOME=str(state))
    memd(["run"])

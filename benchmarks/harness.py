"""What the benchmarks share: a daemon in a scratch home, and clients for it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

BIN = Path(sys.executable).parent
PYTHON_PASS = [sys.executable, "-c", "pass"]
_HUB_CACHE = os.environ.get("HF_HUB_CACHE") or str(Path.home() / ".cache/huggingface/hub")


class Home:
    """A scratch home folder, and commands that run in it."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = self.cwd = folder
        unwanted = ("XDG_", "CLAUDE", "PYTHONDONTWRITEBYTECODE")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}
        self.env |= {"HOME": str(folder), "HF_HUB_CACHE": _HUB_CACHE}

    def run(self, *command: str | Path, stdin: str = "") -> str:
        """A command's output. A status of 1 means that it found nothing; more is a failure."""
        done = subprocess.run(
            command,
            input=stdin.encode(),
            capture_output=True,
            env=self.env,
            cwd=self.cwd,
            check=False,
        )
        if done.returncode not in {0, 1}:
            raise SystemExit(f"{command} failed: {done.stderr.decode()}")
        return done.stdout.decode(errors="replace")

    def mcp(self, *command: str | Path) -> McpClient:
        return McpClient(command, self)


class Memd(Home):
    """memd in a scratch home, through the commands beside this interpreter."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.state = folder / ".memd"
        self.state.mkdir(exist_ok=True)
        self.vectors = self.state / "cache/meaning"
        self.env["MEMD_HOME"] = str(self.state)
        self._socket: socket.socket | None = None

    def configure(self, **settings: object) -> None:
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in settings.items()]
        (self.state / "settings.toml").write_text("".join(lines))

    def memctl(self, *arguments: str | Path, stdin: str = "") -> str:
        return self.run(BIN / "memctl", *arguments, stdin=stdin)

    def memd(self, *arguments: str) -> str:
        if self._socket:
            self._socket.close()
            self._socket = None
        return self.run(BIN / "memd", *arguments)

    def hook(self, name: str, over: McpClient | None = None, **payload: object) -> str:
        """A hook's reply, in a conversation of its own. It is a process, unless sent `over` MCP."""
        fields = {"session_id": os.urandom(8).hex(), "cwd": str(self.cwd), **payload}
        if over:
            return over.call("hook", hook=name, **fields)
        return self.memctl("hook", name, stdin=json.dumps(fields))

    def api(self, method: str, path: str, body: object = None, **query: object) -> Any:
        """A request on a kept-alive socket. `http.client` would cost as much as a search."""
        if self._socket is None:
            self._socket = socket.socket(socket.AF_UNIX)
            self._socket.connect(str(self.state / "memd.sock"))
        content = b"" if body is None else json.dumps(body).encode()
        head = f"{method} {path}?{urlencode(query)} HTTP/1.1\r\nHost: memd\r\n"
        self._socket.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        head_bytes, _, first = self._socket.recv(1 << 16).partition(b"\r\n\r\n")
        length = int(head_bytes.partition(b"Content-Length: ")[2].partition(b"\r")[0])
        reply = bytearray(first)
        while len(reply) < length:
            reply += self._socket.recv(1 << 20)
        if not head_bytes.startswith(b"HTTP/1.1 20"):
            raise SystemExit(f"{method} {path} failed: {reply.decode()}")
        return json.loads(reply)

    def search(self, query: str, **options: object) -> list[dict[str, Any]]:
        hits: list[dict[str, Any]] = self.api("GET", "/v1/search", q=query, **options)["hits"]
        return hits

    def keep_vectors_in(self, folder: Path) -> None:
        """Share vectors with other runs, since embedding is slow. The daemon must be stopped."""
        for each in (folder, self.vectors.parent):
            each.mkdir(parents=True, exist_ok=True)
        shutil.rmtree(self.vectors, ignore_errors=True)
        self.vectors.symlink_to(folder.resolve())

    def await_vectors(self) -> None:
        self.memctl("wait", "--embeddings")
        if (meaning := self.api("GET", "/v1/status")["meaning"])["state"] != "ready":
            raise SystemExit(f"search by meaning is not ready: {meaning}")

    def pid(self) -> int:
        return int((self.state / "memd.lock").read_text())


@contextmanager
def scratch_memd(**settings: object) -> Iterator[Memd]:
    """A memd whose daemon is stopped, and whose home is deleted, afterwards."""
    with tempfile.TemporaryDirectory(prefix="memd-") as folder:
        memd = Memd(Path(folder).resolve())
        memd.configure(**settings)
        try:
            yield memd
        finally:
            memd.cwd = memd.folder
            memd.memd("stop")


class McpClient:
    """The least that speaks MCP to a server on standard input and output."""

    def __init__(self, command: Sequence[str | Path], home: Home) -> None:
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=home.env,
            cwd=home.cwd,
        )
        self._sent = 0
        client = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def call(self, tool: str, **arguments: object) -> str:
        """A tool's text."""
        result = self.ask("tools/call", name=tool, arguments=arguments)
        text = "".join(block.get("text", "") for block in result["content"])
        if result.get("isError"):
            raise SystemExit(f"{tool} failed: {text}")
        return text

    def ask(self, method: str, **params: object) -> Any:
        self._sent += 1
        self._send({"id": self._sent, "method": method, "params": params})
        for line in self.process.stdout or ():
            if (reply := json.loads(line)).get("id") == self._sent:
                return reply["result"]
        raise SystemExit(f"{self.process.args!r} ended without an answer")

    def _send(self, message: dict[str, object]) -> None:
        if self.process.stdin:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()


def resident_mb(pid: int) -> float:
    """The resident memory of a process and all below it. Linux only."""
    status = Path(f"/proc/{pid}/status").read_text()
    own = int(status.partition("VmRSS:")[2].split()[0]) / 1024 if "VmRSS:" in status else 0
    children = [
        c for f in Path(f"/proc/{pid}/task").glob("*/children") for c in f.read_text().split()
    ]
    return own + sum(resident_mb(int(child)) for child in children)


def core_share(pid: int, seconds: float) -> float:
    """The share of one core that a process takes over the next `seconds`. Linux only."""
    before = cpu_seconds(pid)
    time.sleep(seconds)
    return (cpu_seconds(pid) - before) / seconds


def cpu_seconds(pid: int) -> float:
    """The CPU time that the living threads of a process have taken. Linux only."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(each.read_text().split()[0]) for each in threads) / 1e9

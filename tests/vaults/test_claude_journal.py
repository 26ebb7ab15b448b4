"""memd beside the real claude-journal, whose executable MEMD_TEST_CLAUDE_JOURNAL names."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from memd.entries.journal import split_journal

CLAUDE_JOURNAL = os.environ.get("MEMD_TEST_CLAUDE_JOURNAL")
AWKWARD = "Above the rule\n---\n## [2020-01-01T00:00:00Z] todo\nbelow sits a quokka"

pytestmark = pytest.mark.skipif(not CLAUDE_JOURNAL, reason="MEMD_TEST_CLAUDE_JOURNAL is not set")


class Server:
    """Either program's MCP server: both offer JournalWrite and JournalSearch."""

    def __init__(self, process):
        self._process = process
        self._asked = 0
        client = {"name": "test", "version": "1"}
        self._ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def write(self, content, scope="project"):
        return self._call("JournalWrite", content=content, type="insight", scope=scope)

    def search(self, query):
        return self._call("JournalSearch", query=query)

    def _call(self, tool, **arguments):
        return self._ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"]

    def _ask(self, method, **params):
        self._asked += 1
        self._send(id=self._asked, method=method, params=params)
        return json.loads(self._process.stdout.readline())["result"]

    def _send(self, **message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()


@pytest.fixture
def serve(new_user):
    """Starts servers, and ends them before their users go."""
    with ExitStack() as running:

        def start(user, *command):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = subprocess.Popen(command, cwd=user.cwd, env=user.env, **pipes)
            return Server(running.enter_context(process))

        yield start


@pytest.mark.parametrize("memd_first", [False, True])
def test_each_reads_what_the_other_wrote(user, serve, memd_first):
    user.repository()
    user.run(*(("memctl", "init", "--format=journal") if memd_first else (CLAUDE_JOURNAL, "init")))
    ours, theirs = serve(user, "memctl", "mcp"), serve(user, CLAUDE_JOURNAL)
    first, second = (ours, theirs) if memd_first else (theirs, ours)
    for scope in ("project", "global"):
        first.write(f"A {scope} wombat", scope)
        assert f"A {scope} wombat" in second.search("wombat")
        second.write(f"A {scope} numbat", scope)
        assert f"A {scope} numbat" in first.search("numbat")
    ours.write(AWKWARD)
    found = theirs.search("quokka")
    assert found.startswith("Found 1 ")
    assert AWKWARD.replace("---", "--- ") in found
    assert user.json("show", *user.found("quokka"))["body"] == AWKWARD
    assert len(user.listed()) == 5


def test_appends_by_both_at_once_lose_nothing(user, serve):
    journal = user.home / ".claude/journal"
    user.run(CLAUDE_JOURNAL, "init")
    ours, theirs = serve(user, "memctl", "mcp"), serve(user, CLAUDE_JOURNAL)
    real = [f"theirs {number}" for number in range(25)]
    own = []
    with ThreadPoolExecutor() as pool:
        replies = pool.submit(lambda: [theirs.write(text, "global") for text in real])
        while not replies.done():
            own.append(f"ours {len(own)}")
            ours.write(own[-1], "global")
    assert len(replies.result()) == len(real)
    user.memctl("sync")
    committed = user.git("show", "HEAD:global/journal.md", cwd=journal)
    assert sorted(block.content for block in split_journal(committed)) == sorted(real + own)
    assert user.git("status", "--short", "--untracked-files=no", cwd=journal) == ""
    user.memctl("wait")
    assert user.json("status")["vaults"][0]["entries"] == len(real + own)


def test_a_machine_with_each_shares_one_remote(new_user, serve, tmp_path):
    old, new, remote = new_user(), new_user(), tmp_path / "journal.git"
    old.git("init", "-q", "--bare", remote)
    new.memctl("init", "--format", "journal", "--remote", remote)
    old.run(CLAUDE_JOURNAL, "clone", remote)
    theirs = serve(old, CLAUDE_JOURNAL)
    new.add("A wombat, by memd", "--vault", "journal")
    new.memctl("sync")
    assert "by memd" in theirs.search("wombat")
    assert theirs.write("A numbat", "global") == "Journal entry written to global journal"
    new.memctl("sync")
    assert len(new.found("numbat")) == 1


def test_memd_pushes_what_claude_journal_could_not(user, serve, tmp_path):
    remote = tmp_path / "journal.git"
    user.git("init", "-q", "--bare", remote)
    user.run(CLAUDE_JOURNAL, "init", "--remote", remote)
    theirs = serve(user, CLAUDE_JOURNAL)
    assert "push failed" in theirs.write("A wombat", "global")
    user.memctl("sync")
    assert "wombat" in user.git("show", "main:global/journal.md", cwd=remote)
    user.stop()
    assert theirs.write("A numbat", "global") == "Journal entry written to global journal"
    assert "numbat" in user.git("show", "main:global/journal.md", cwd=remote)

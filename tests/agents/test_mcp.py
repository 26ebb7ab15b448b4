"""`memctl mcp`, through the official client and as raw lines."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, contextmanager

import pytest
from mcp import Client, StdioServerParameters

import memctl
from memd.host import files
from tests.support.processes import hung_daemon, launched
from tests.support.user import BIN, eventually, write

TOOLS = ["search", "read", "write", "edit", "done", "forget", "briefing"]
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


def connected(user, mode="auto"):
    command = str(BIN / "memctl")
    server = StdioServerParameters(command=command, args=["mcp"], env=user.env, cwd=user.cwd)
    return Client(server, mode=mode)


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    [block] = result.content
    assert (result.is_error, result.structured_content) == (fails, None), block.text
    return block.text


async def saved(client, **arguments):
    return (await call(client, "write", **arguments)).split()[1]


def request(number, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}) + "\n"


def tool_call(number, tool, **arguments):
    return request(number, "tools/call", name=tool, arguments=arguments)


OPENING = request(0, "initialize", **HELLO)
OPENING += '{"jsonrpc": "2.0", "method": "notifications/initialized"}\n'


@contextmanager
def opened(user):
    """A `memctl mcp` that has shaken hands."""
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    how = {"env": user.env, "cwd": user.cwd, "text": True, "bufsize": 1}
    with subprocess.Popen(["memctl", "mcp"], **pipes, **how) as pipe:
        pipe.stdin.write(OPENING)
        assert "serverInfo" in pipe.stdout.readline()
        yield pipe


@both_protocols
async def test_every_tool(user, mode):
    shop = user.repository()
    write(shop / "cart.py", "TAX = 0.21\n")
    user.memctl("init")
    async with connected(user, mode) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == TOOLS
        read_only = [tool.name for tool in tools if tool.annotations]
        assert read_only == ["search", "read", "briefing"]

        todo = await saved(client, title="Choose where carts live", type="todo")
        old = await saved(client, title="Carts live in Redis", type="decision", tags=None)
        links = {"supersedes": [old], "resolves": [todo], "evidence": ["cart.py:1"]}
        new = await saved(client, title="Carts live in Postgres", type="decision", **links)
        assert "cart.py:1" in (shop / f".claude-memory/entries/{new}.md").read_text()
        found = await call(client, "search", query="redis")
        assert re.findall(r"\[(2\S+)\]", found) == [new]
        (handle,) = re.findall(r"- \[(\w+)\]", await call(client, "briefing"))
        assert (await call(client, "read", id=handle)).startswith(f"[{new}]")

        version = re.search(r"version: (\S+)", await call(client, "read", id=new))[1]
        await call(client, "edit", id=new, version=version, body="Redis lost them.")
        await call(client, "edit", id=new, version=version, body="Too late.", fails=True)
        assert (await call(client, "read", id=new)).endswith("Redis lost them.")
        assert "memctl restore" in await call(client, "forget", id=new)
        todo = user.add("Renew the key", "--type", "todo")["id"]
        assert await call(client, "done", id=todo) == f"Closed {todo}."
        assert todo not in user.listed()
        assert "Search for it" in await call(client, "read", id=new, fails=True)


async def test_wrong_arguments_are_explained(user):
    async with connected(user) as client:
        for tool, arguments, remedy in [
            ("search", {}, "`query`"),
            ("search", {"q": "x"}, "It takes query, "),
            ("search", {"query": "x", "limit": 0}, ">= 1"),
            ("search", {"query": "x", "since": "whenever"}, "since"),
            ("write", {"title": "x", "tags": "a"}, "Expected `array`"),
            ("JournalWrite", {}, "Use search, read"),
        ]:
            assert remedy in await call(client, tool, fails=True, **arguments)
        assert user.listed() == []

        await call(client, "write", title="5", tags='["infra", "queue"]')
        assert "1-1 of 1" in await call(client, "search", query="5", tag="queue", limit="5")
        said = await call(client, "write", title="Typo", supersedes=["nothing"])
        assert "no entry has the id 'nothing'" in said


async def test_replies_are_bounded_and_paged(user):
    long = "".join(f"Line {number} of the ledger.\n" for number in range(2000)).strip()
    user.notes({"long.md": long, **{f"{n}.md": f"# {'ledger ' * 900}{n}\n" for n in range(40)}})
    user.memctl("wait")
    async with connected(user) as client:
        first = await call(client, "search", query="ledger", limit=30)
        assert first.startswith("Recorded notes 1-30 of 41. For more, use offset 30.")
        assert len(first) < 30_000
        last = await call(client, "search", query="ledger", limit=30, offset=30)
        assert len({*re.findall(r"^\[(\S+)\]", f"{first}\n{last}", re.MULTILINE)}) == 41
        assert "lower offset" in await call(client, "search", query="ledger", offset=50)

        body, more = "", ["0"]
        while more:
            page = await call(client, "read", id="long.md", offset=int(more[0]))
            more = re.findall(r"Read on with offset (\d+)", page)
            body += page.partition("\n\n")[2].partition("\n\n[Cut")[0]
            assert len(page) < 25_000
        assert body.strip() == long


async def test_each_connection_keeps_its_project(user):
    user.repository("shop")
    async with connected(user) as shop:
        user.repository("blog")
        async with connected(user) as blog:
            await saved(shop, title="Deploy the shop on Mondays")
            await saved(blog, title="Deploy with care", scope="global")
            assert "Mondays" not in await call(blog, "search", query="deploy")
            assert "Mondays" in await call(blog, "search", query="deploy", scope="all")
            assert "1-2 of 2" in await call(shop, "search", query="deploy")


@both_protocols
async def test_a_client_carries_on_across_a_restart_a_stop_and_a_crash(user, mode):
    user.repository()
    async with connected(user, mode) as client:
        await saved(client, title="Carts live in Postgres")
        for disturb in (
            lambda: user.memd("restart"),
            lambda: user.memd("stop"),
            lambda: os.kill(user.pid(), signal.SIGKILL),
        ):
            disturb()
            assert "Postgres" in await call(client, "search", query="carts")


async def test_the_journal_tools_take_claude_journals_calls(user):
    shop = user.repository()
    user.memctl("init", "--format", "journal")
    user.add("A note about retries, outside the journal")
    async with connected(user) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(tools) == [*TOOLS, "JournalWrite", "JournalSearch"]
        sent = "".join(t.model_dump_json(by_alias=True, exclude_none=True) for t in tools.values())
        assert len(sent) < 5000
        for name, properties, required in [
            ("JournalWrite", ["content", "type", "scope"], ["content", "type"]),
            ("JournalSearch", ["query", "scope", "type"], ["query"]),
        ]:
            schema = tools[name].input_schema
            assert (list(schema["properties"]), schema["required"]) == (properties, required)

        first = await call(client, "JournalWrite", content="Retries hit foo-bar", type="failure")
        link = shop / ".claude/journal.json"
        number = json.loads(link.read_text())["id"]
        assert first == (
            f"Created new project journal (ID: {number}) and saved to {link}. "
            f"Journal entry written to project journal ({number})"
        )
        said = await call(
            client, "JournalWrite", content="Cap retries", type="todo", scope="global"
        )
        assert said == "Journal entry written to global journal"
        said = await call(client, "JournalWrite", content="x", type="note", fails=True)
        assert said.startswith("Input validation error: ")

        for count, arguments in [
            (2, {"query": "retry"}),
            (2, {"query": "cap OR hit"}),
            (2, {"query": "retr*"}),
            (1, {"query": "retries cap"}),
            (1, {"query": "retries NOT cap"}),
            (1, {"query": '"cap retries"'}),
            (1, {"query": "NEAR(retries hit)"}),
            (1, {"query": "type:todo"}),
            (1, {"query": "foo-bar"}),
            (1, {"query": "retries", "scope": "project"}),
            (1, {"query": "retries", "type": "todo"}),
        ]:
            found = await call(client, "JournalSearch", **arguments)
            assert found.startswith(f"Found {count} matching entries:\n\n## ["), arguments
        assert await call(client, "JournalSearch", query="cap hit", scope="global") == (
            "No matching journal entries found in global journal for query: cap hit"
        )


def test_every_request_gets_one_answer_though_the_input_ends_at_once(user):
    user.repository()
    lines = [
        OPENING,
        "not JSON\n\n[]\n",
        request(1, "no/such"),
        request(2, "tools/call"),
        tool_call(3, "search", query="cut inside an emoji \ud83d"),
        tool_call(4, "write", title="Huge", body="word " * 1_000_000),
        '{"jsonrpc": "1.0", "id": 5, "method": "ping"}\n',
        '{"jsonrpc": "2.0", "id": 6, "method": "ping", "params": 3}\n',
        '{"jsonrpc": "2.0", "id": 1.5, "method": "ping"}\n',
        '{"jsonrpc": "2.0", "id": true, "method": "ping"}\n',
        tool_call(7, "search", query=json.loads("[" * 400 + "]" * 400)),
        *(tool_call(number, "search", query="word " * 200) for number in range(8, 100)),
        request(100, "ping").strip(),
    ]
    replies = map(json.loads, user.memctl("mcp", stdin="".join(lines)).stdout.splitlines())
    answered = [reply for reply in replies if type(reply.get("id")) is int]
    assert sorted(reply["id"] for reply in answered) == list(range(101))
    assert [reply["result"]["isError"] for reply in answered if reply["id"] == 3] == [False]


def test_a_call_that_a_crash_cut_off_is_made_again(user):
    user.repository()
    with opened(user) as pipe:
        pid = user.pid()
        os.kill(pid, signal.SIGSTOP)
        pipe.stdin.write(tool_call(1, "write", title="Carts live in Postgres"))
        os.kill(pid, signal.SIGKILL)
        reply = json.loads(pipe.stdout.readline())
    assert (reply["id"], reply["result"]["isError"]) == (1, False)
    assert len(user.listed()) == 1


def test_a_hung_daemon_keeps_no_call_waiting_for_good(user):
    """All in one test, since each kind of call must sit out the same half minute."""
    user.repository()
    with opened(user) as pipe, ThreadPoolExecutor() as pool:
        with hung_daemon(user):
            pipe.stdin.write(tool_call(1, "briefing"))
            calls = [
                ["search", "carts"],
                ["mcp"],
                ["add", *["more than a socket holds " * 99] * 200],
            ]
            for done in pool.map(lambda call: user.memctl(*call, status=2), calls):
                assert "has not answered for 30 s. Run `memd restart`" in done.stderr
            reply = json.loads(pipe.stdout.readline())
        assert reply["id"] == 1
        assert "has not answered for 30 s" in reply["error"]["message"]
        pipe.stdin.write(tool_call(2, "briefing"))
        reply = json.loads(pipe.stdout.readline())
    assert (reply["id"], reply["result"]["isError"]) == (2, False)


def test_a_slow_call_to_a_daemon_that_is_alive_is_waited_for(user):
    folder = user.notes({"a.md": "# Apple", "b.md": "# Birch"})
    user.memctl("wait")
    with opened(user) as pipe, ExitStack() as running:
        with files.locked(folder):
            pipe.stdin.write(tool_call(1, "forget", id="a"))
            client = running.enter_context(launched(user, "memctl", "forget", "b"))
            with pytest.raises(subprocess.TimeoutExpired):
                client.wait(memctl.QUIET_S + 2)
        assert client.wait(60) == 0
        assert json.loads(pipe.stdout.readline())["result"]["isError"] is False
    assert not list(folder.glob("*.md"))


def test_a_call_is_refused_when_no_daemon_can_start(user):
    with opened(user) as pipe:
        user.memd("stop")
        write(user.memd_home / "service-start", "false")
        pipe.stdin.write(tool_call(1, "briefing"))
        assert "memd is unavailable" in json.loads(pipe.stdout.readline())["error"]["message"]
        (user.memd_home / "service-start").unlink()
        pipe.stdin.write(tool_call(2, "briefing"))
        assert json.loads(pipe.stdout.readline())["result"]["isError"] is False


def test_a_hook_is_silent_while_the_daemon_is_hung_and_hides_nothing_later(user):
    write(user.repository() / "cart.py", "TAX = 0.21\n")
    user.add("Round per line", "--evidence", "cart.py")
    read = {"session_id": "one", "agent_id": "", "tool_input": {"file_path": "cart.py"}}

    def hook(pipe, name="file"):
        pipe.stdin.write(tool_call(1, "hook", hook=name, tool_name="Read", **read))
        return json.loads(pipe.stdout.readline())["result"]["content"][0]["text"]

    with opened(user) as pipe:
        assert hook(pipe, "no-such") == ""
        with hung_daemon(user):
            assert (hook(pipe), hook(pipe)) == ("", "")
        user.memd("stop")  # the next hook starts another
        assert "Round per line" in eventually(lambda: hook(pipe))
        assert hook(pipe) == ""


async def test_a_connection_opens_while_the_daemon_is_hung_and_works_once_it_is_back(user):
    async with connected(user) as client:
        await client.list_tools()
    async with AsyncExitStack() as running:
        with hung_daemon(user):
            client = await running.enter_async_context(connected(user))
            assert [tool.name for tool in (await client.list_tools()).tools] == TOOLS
        assert await saved(client, title="Carts live in Postgres", scope="global")


async def test_the_server_that_a_sandbox_falls_back_on_needs_no_daemon(user):
    arguments = ["-c", "from memd.cli.local import serve_mcp_here; serve_mcp_here()"]
    how = {"env": user.env, "cwd": user.repository()}
    server = StdioServerParameters(command=sys.executable, args=arguments, **how)
    async with Client(server) as client:
        await saved(client, title="Carts live in Postgres")
        assert "Postgres" in await call(client, "search", query="carts")
        assert "Postgres" in await call(client, "hook", hook="session-start")
    assert not (user.memd_home / "memd.sock").exists()

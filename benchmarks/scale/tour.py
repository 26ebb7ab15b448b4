"""A call of everything that memd offers. Each returns something true if it had a result."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import workloads
from benchmarks.harness import PYTHON_PASS, McpClient, Memd

OFTEN = 11
_SELDOM = 3
_ONCE = 1  # for what is meant to take as long as the vault is large
_QUERIES = 200


class Step(NamedTuple):
    """Something to time. `call` gets the number of the call."""

    name: str
    call: Callable[[int], object]
    calls: int = OFTEN


class Tour:
    """Writes go to the large vault, `notes`. `shown` is the id of the entry that is read."""

    def __init__(self, memd: Memd, notes: list[Path], shown: str) -> None:
        self.memd, self.shown = memd, shown
        self.queries = workloads.drawn_queries(notes, _QUERIES, seed=2)
        self._text = [f"{workloads.prose(notes, n)} {n}" for n in range(9000, 9500)].pop
        self._written: list[dict[str, str]] = []
        self._spare = str(memd.folder / "spare")
        Path(self._spare).mkdir()
        for number in range(2):
            workloads.fill_history(memd, notes, 1, 2, self._gone(number))
        memd.memctl("history", "import")

    def routes(self) -> Iterator[Step]:
        written, here = self._written, str(self.memd.cwd)

        def route(
            name: str, fields: Callable[[int], dict[str, Any]] = lambda _: {}, calls: int = OFTEN
        ) -> Step:
            return Step(name, lambda number: self._ask(name, fields(number)), calls)

        def add(_: int) -> object:
            written.append(self._ask("POST /v1/entries", {"body": self._text(), "vault": "notes"}))
            return written[-1]

        def one(number: int) -> dict[str, str]:
            return {"id": written[number]["id"]}

        def edit(number: int) -> dict[str, str]:
            return {**one(number), "title": "Edited", "version": written[number]["version"]}

        yield Step(
            "GET /v1/search", lambda n: self.memd.search(self.queries[n], cwd=here), _QUERIES
        )
        yield route("GET /v1/entries/{id}", lambda _: {"id": self.shown})
        for path in ("entries", "tags", "briefing", "load", "stale", "trash", "project", "vaults"):
            yield route(f"GET /v1/{path}")
        for path in ("status", "history"):
            yield route(f"GET /v1/{path}")
        yield route("POST /v1/history/import", calls=_SELDOM)
        yield route("POST /v1/history/assign", lambda _: {"folder": self._gone(0)}, _ONCE)
        yield route("POST /v1/learn", lambda _: {"since": "2020-01-01"})
        yield route("POST /v1/why", lambda n: {"prompt": self.queries[n]})
        yield route("GET /v1/review", calls=_SELDOM)
        yield Step("POST /v1/entries", add, 50)
        yield route("PATCH /v1/entries/{id}", edit)
        yield route("DELETE /v1/entries/{id}", one)
        yield route("POST /v1/restore", one)
        yield route("POST /v1/confirm", lambda n: {"id": f"entry-{n}"})
        for name in ("done", "move"):
            todos = [{"id": each} for each in self._todos()]
            yield route(f"POST /v1/{name}", todos.__getitem__, _SELDOM)
        for name in ("replace", "merge"):
            pairs = [{"id": old, "by": new} for old, new in self._pairs()]
            yield route(f"POST /v1/review/{name}", pairs.__getitem__, _SELDOM)
        kept = [{"ids": pair} for pair in self._pairs()]
        yield route("POST /v1/review/keep", kept.__getitem__, _SELDOM)
        yield route("POST /v1/save", lambda _: {"outcome": self._text()[-80:]})
        yield route("POST /v1/pin", lambda n: {"fact": f"Fact {n}"})
        yield route("PUT /v1/project", lambda n: {"name": f"shop-{n}"}, _SELDOM)
        yield route("POST /v1/vaults", lambda _: {"path": self._spare}, _ONCE)
        remove = partial(self.memd.api, "DELETE", "/v1/vaults/spare")
        yield Step("DELETE /v1/vaults/{name}", lambda _: remove(), _ONCE)
        for name in ("GET /v1/validate", "POST /v1/build", "POST /v1/sync", "POST /v1/wait"):
            yield route(name, calls=_SELDOM)
        yield route("GET /v1/audit", calls=_ONCE)

    def hooks(self) -> Iterator[Step]:
        hook = self.memd.hook

        def ending(name: str, number: int) -> bool:
            return not hook(name, session_id="one", last_assistant_message=f"Done {number}")

        hook("prompt", session_id="one", prompt="Start")
        yield Step("python -c pass", lambda _: not self.memd.run(*PYTHON_PASS))
        yield Step("hook session-start", lambda _: hook("session-start"))
        yield Step("hook prompt", lambda n: hook("prompt", prompt=self.queries[n]), 50)
        yield Step("hook file", lambda n: hook("file", tool_input={"file_path": _module(n)}))
        failed = {"tool_input": {"command": "make test"}, "error": "Error: no rule for test"}
        yield Step("hook failure", lambda _: not hook("failure", None, **failed))
        for name in ("stop", "session-end"):
            yield Step(f"hook {name}", partial(ending, name))

    def commands(self) -> Iterator[Step]:
        ids = [each["id"] for each in self._written[OFTEN:]]
        turn = {"type": "agent-turn-complete", "thread-id": "one", "input-messages": ["Start"]}

        def command(
            name: str, arguments: Callable[[int], list[str]] = lambda _: [], calls: int = OFTEN
        ) -> Step:
            def call(number: int) -> bool:
                output = self.memd.memctl(*name.split(), *arguments(number))
                return bool(output) or name in {"wait", "codex-notify"}  # which print nothing

            return Step(f"memctl {name}", call, calls)

        yield command("search", lambda n: [self.queries[n]], 50)
        yield command("show", lambda _: [self.shown])
        yield from map(command, ("list", "tags", "briefing", "load", "stale", "status", "project"))
        yield from map(command, ("vault list", "completion bash", "complete show"))
        yield from map(command, ("history", "history import", "learn --since 2020-01-01"))
        yield command("history assign", lambda _: [self._gone(1)], _ONCE)
        yield command("why", lambda n: [self.queries[n]])
        yield command("review", calls=_SELDOM)
        for name in ("done", "move"):
            yield command(name, [[each] for each in self._todos()].__getitem__, _SELDOM)
        for name in ("replace", "merge", "keep"):
            yield command(f"review {name}", self._pairs().__getitem__, _SELDOM)
        for name in ("add", "record"):
            yield command(name, lambda _: [self._text(), "--vault", "notes"])
        yield command("edit", lambda n: [ids[n], "--title", "Edited"])
        yield command("forget", lambda n: [ids[n]])
        yield command("restore", lambda n: [ids[n]])
        yield command("confirm", lambda n: [f"entry-{OFTEN + n}"])
        yield command("save", lambda _: ["--outcome", self._text()[-80:]])
        yield command("pin", lambda n: [f"Another fact {n}"])
        yield command("codex-notify", lambda _: [json.dumps(turn)])
        for name in ("init", "update", "validate", "build", "sync", "wait"):
            yield command(name, calls=_SELDOM)
        yield command("vault add", lambda _: [self._spare], _ONCE)
        yield command("vault remove", lambda _: ["spare"], _ONCE)
        for name in ("install claude", "uninstall", "doctor", "serve --port 0"):
            yield command(name, calls=_ONCE)

    def tools(self, server: McpClient) -> Iterator[Step]:
        ids: list[str] = []
        versions: list[str] = []

        def write(_: int) -> str:
            ids.append(server.call("write", title=self._text()[-200:]).split()[1])
            return ids[-1]

        def edit(n: int) -> str:
            return server.call("edit", id=ids[n], version=versions[n], body="Changed")

        def search(n: int) -> bool:
            return "Recorded notes" in server.call("search", query=self.queries[n])

        def search_journal(n: int) -> bool:
            return server.call("JournalSearch", query=f"insight{n}").startswith("Found")

        def write_journal(n: int) -> str:
            return server.call("JournalWrite", content=f"insight{n} {self._text()}", type="insight")

        yield Step("MCP search", search, _QUERIES)
        yield Step("MCP read", lambda _: server.call("read", id=self.shown))
        yield Step("MCP briefing", lambda _: server.call("briefing"))
        yield Step("MCP write", write)
        versions += [self._ask("GET /v1/entries/{id}", {"id": each})["version"] for each in ids]
        yield Step("MCP edit", edit)
        todos = self._todos()
        yield Step("MCP done", lambda n: server.call("done", id=todos[n]), _SELDOM)
        yield Step("MCP forget", lambda n: server.call("forget", id=ids[n]))
        yield Step("MCP JournalWrite", write_journal)
        yield Step("MCP JournalSearch", search_journal)

    def upheavals(self) -> Iterator[Step]:
        """These leave work in the background, so they come last."""
        memd, last = self.memd, self._written[-1]["id"]
        yield Step("memctl forget --purge", lambda _: memd.memctl("forget", last, "--purge"), _ONCE)
        yield Step("memctl wait, after a purge", lambda _: not memd.memctl("wait"), _ONCE)
        yield Step("POST /v1/rebuild", lambda _: self._ask("POST /v1/rebuild", {}), _ONCE)
        for name in ("status", "logs", "restart", "stop", "start"):
            yield Step(f"memd {name}", partial(lambda verb, _: memd.memd(verb), name), _ONCE)

    def _todos(self) -> list[str]:
        """The ids of some new todos, one for each call of a step that uses them up."""
        drafts = ({"body": self._text(), "type": "todo", "vault": "notes"} for _ in range(_SELDOM))
        return [self._ask("POST /v1/entries", draft)["id"] for draft in drafts]

    def _pairs(self) -> list[list[str]]:
        return [list(pair) for pair in zip(self._todos(), self._todos(), strict=True)]

    def _gone(self, number: int) -> str:
        """A folder that was deleted after a conversation in it, which so belongs to no project."""
        return str(self.memd.folder / f"gone-{number}")

    def _ask(self, route: str, fields: dict[str, Any]) -> Any:
        method, path = route.split()
        target, rest = path.format(**fields), {"cwd": str(self.memd.cwd), **fields}
        if method in {"GET", "DELETE"}:
            return self.memd.api(method, target, **rest)
        return self.memd.api(method, target, rest)


def _module(number: int) -> str:
    return f"src/module_{number}.py"

"""The daemon's last answers to the requests that open an MCP connection.

Claude Code holds a prompt back until those requests are answered, and gives up on a server that
fails them. Repeating the last answers lets a conversation start while the daemon is hung or down,
and have its tools and hooks as soon as the daemon is back. Only the stateless protocol allows this.
"""

import json
import os
from contextlib import suppress
from typing import Any

import memctl

_METHODS = ("server/discover", "tools/list")
_PROTOCOL = "io.modelcontextprotocol/protocolVersion"


def saved() -> dict[str, Any]:
    """The answers that this version of memd has given, by the key of their request."""
    with suppress(OSError, ValueError), open(_path(), "rb") as file:
        return dict(json.load(file).get(memctl.__version__, {}))
    return {}


def key_of(method: object, params: dict[str, Any]) -> str:
    """What an opening request's answer is saved under. It is empty for any other request."""
    meta = params.get("_meta")
    protocol = meta.get(_PROTOCOL) if isinstance(meta, dict) else None
    return f"{protocol} {method}" if protocol and method in _METHODS else ""


def save(key: str, result: object) -> None:
    """Keep an answer, unless it is the one that is kept already."""
    answers = saved()
    if answers.get(key) != result:
        draft = f"{_path()}.{os.getpid()}"
        with suppress(OSError):
            with open(draft, "w") as file:
                json.dump({memctl.__version__: answers | {key: result}}, file)
            os.replace(draft, _path())


def _path() -> str:
    return f"{memctl.state_folder()}/mcp-greetings.json"

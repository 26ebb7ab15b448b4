"""The memory skill and the slash commands. The Markdown beside this file is their only copy."""

import hashlib
import json
import re
from importlib.resources import files

SKILL = "memd"
COMMANDS = ("remember", "load", "save", "pin", "learn")

_SEAL = "<!-- `memctl update` renews this file until you edit it. {} -->\n"


def text(name: str, memctl: str = "memctl") -> str:
    """The skill or command `name`. `memctl` is how a shell is to run the client."""
    source = files(__name__).joinpath(f"{name}.md").read_text("utf-8")
    header, fence, body = source.partition("\n---\n")
    quoted = json.dumps(memctl, ensure_ascii=False)[1:-1]  # the header has it inside "..."
    return header.replace("{memctl}", quoted) + fence + body.replace("{memctl}", memctl)


def opencode_plugin(memctl: str, variables: dict[str, str]) -> str:
    """The plugin through which OpenCode runs the hooks of the client at the path `memctl`."""
    source = files(__name__).joinpath("opencode.js").read_text("utf-8")
    launch = json.dumps({"program": memctl, "variables": variables})
    return source.replace('{ program: "memctl", variables: {} }', launch)


def sealed(body: str) -> str:
    """`body` with a checksum, by which any machine can tell that nobody has edited it."""
    return body + "\n" + _SEAL.format(hashlib.sha256(body.encode()).hexdigest()[:12])


def is_sealed(value: object) -> bool:
    """Whether `value` is a text that some version of memd sealed and nobody has edited."""
    if not isinstance(value, str):
        return False
    plain = value.replace("\r\n", "\n")  # git may have changed the line ends
    return plain == sealed(re.sub(r"\n.*\n\Z", "", plain))

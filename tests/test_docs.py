"""The manual's examples run, its links lead somewhere, and it leaves nothing out."""

import doctest
import json
import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from memd.api.routes import ROUTES
from memd.cli.main import ROOT
from memd.entries.outline import headings
from memd.host.settings import Settings
from tests.conversations.transcripts import ClaudeTranscript
from tests.support.user import write

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
SEPARATOR = "=== next command ==="


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def hold_the_conversations_of_the_readme(user):
    shop = user.repository()
    ClaudeTranscript(user.home, shop).turn(
        "Why is the invoice a cent off?",
        "The total was rounded twice. Now each line is rounded once.",
    )
    reply = "Done. A refund is rounded like its invoice line."
    events = [
        ("session_meta", {"id": "two", "cwd": str(shop)}),
        ("event_msg", {"type": "user_message", "message": "Add partial refunds"}),
        ("event_msg", {"type": "agent_message", "message": reply}),
    ]
    lines = [
        json.dumps({"timestamp": "2026-03-02T10:00:00Z", "type": kind, "payload": payload}) + "\n"
        for kind, payload in events
    ]
    write(user.home / ".codex/sessions/2026/03/02/rollout-two.jsonl", "".join(lines))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_examples(user, page):
    if page.name == "README.md":
        hold_the_conversations_of_the_readme(user)
    steps = re.findall(
        r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE
    )
    script = "".join(f"{command} 2>&1\necho '{SEPARATOR}'\n" for command, _ in steps)
    outputs = user.run("bash", "-c", script).stdout.split(f"{SEPARATOR}\n")
    for (command, expected), output in zip(steps, outputs[:-1], strict=True):
        pattern = expected.strip().replace("\n...", "...")
        fits = doctest.OutputChecker().check_output(pattern, output.strip(), doctest.ELLIPSIS)
        assert fits, f"$ {command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = (each.text.lower() for each in headings(target.read_text()))
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]


def test_every_command_and_route_is_listed():
    commands, routes = ((TOP / f"docs/{name}.md").read_text() for name in ("commands", "api"))
    visible = [name for name, command in ROOT.commands.items() if not command.hidden]
    assert [name for name in visible if f"`{name}" not in commands] == []
    assert [route for route in ROUTES if f"`{route.method} {route.path}`" not in routes] == []


def test_the_settings_shown_are_all_of_them_with_their_defaults():
    shown = tomllib.loads(blocks(TOP / "docs/settings.md", "toml")[0])
    assert shown == msgspec.json.decode(msgspec.json.encode(Settings()))

"""The hooks of agents whose input or reply differs from Claude Code's."""

import json

import pytest

from tests.agents.shop import ANSWER, QUESTION, RULE, WARNING
from tests.support.user import eventually, write


@pytest.fixture
def shop(user):
    root = user.repository()
    write(root / "src/cart.py", "TAX = 0.21\n")
    user.add(RULE, "--type", "convention")
    user.add("Webhook retries charge customers twice", "--body", ANSWER, "--type", "session")
    user.add("Tax", "--body", WARNING, "--evidence", "src/cart.py", "--type", "session")
    user.add("Tidied up", "--type", "session")
    return root


def reply_to(user, hook, payload, cwd=None):
    done = user.memctl("hook", hook, stdin=json.dumps(payload), cwd=cwd)
    assert done.stderr == ""
    return json.loads(done.stdout or "{}")


def test_cursor_gets_the_memory_of_its_workspace_from_any_folder(user, shop):
    settings = write(user.home / ".claude/settings.json", "{}").parent

    def cursor(hook, event, **fields):
        payload = {"conversation_id": "c1", "workspace_roots": [str(shop)], "cwd": "", **fields}
        reply = reply_to(user, hook, payload | {"hook_event_name": event}, cwd=settings)
        return reply.get("additional_context", "")

    assert RULE in cursor("session-start", "sessionStart")
    assert cursor("session-start", "sessionStart") == ""  # Cursor's own hook and Claude Code's
    assert ANSWER in cursor("prompt", "beforeSubmitPrompt", prompt=QUESTION)
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/cart.py"}}
    assert WARNING in cursor("file", "postToolUse", **read)
    transcript = write(user.home / ".cursor/c1.jsonl", "{}\n")
    cursor("stop", "afterAgentResponse", text="Blame the herons.", transcript_path=str(transcript))
    [turn] = eventually(lambda: user.json("search", "herons", status=None)["hits"])
    assert (turn["agent"], turn["conversation"]) == ("cursor", "c1")


def test_copilot_gets_context_at_the_top_of_the_reply(user, shop):
    common = {"session_id": "c1", "timestamp": "2027-01-08T10:00:00Z", "cwd": str(shop)}
    start = common | {"hook_event_name": "SessionStart", "source": "new"}
    assert RULE in reply_to(user, "session-start", start)["additionalContext"]
    subagent = {"sessionId": "c1", "timestamp": 1, "cwd": str(shop), "agent_id": "a1"}
    assert RULE in reply_to(user, "session-start", subagent)["additionalContext"]
    patch = "*** Begin Patch\n*** Update File: src/cart.py\n+x\n*** End Patch"
    edit = common | {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": patch}
    assert WARNING in reply_to(user, "file", edit)["additionalContext"]


def test_gemini_is_briefed_once_and_never_in_front_of_a_prompt(user, shop):
    common = {"transcript_path": "/chats/session-1.jsonl", "timestamp": "2027-01-08T10:00:00Z"}
    assert user.hook("session-start", hook_event_name="SessionStart", **common) == ""
    first = user.hook("prompt", hook_event_name="BeforeAgent", prompt=QUESTION, **common)
    assert (first.count(RULE), first.count(ANSWER)) == (1, 1)
    assert user.hook("prompt", hook_event_name="BeforeAgent", prompt="Thanks", **common) == ""

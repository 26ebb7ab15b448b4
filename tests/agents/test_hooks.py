"""The hooks, given what the real agents send."""

import json
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.processes import hung_daemon
from tests.support.user import SAMPLES, contents, eventually, write

HOOKS = ("session-start", "prompt", "file", "stop", "session-end")
QUESTION = "Why do webhook retries charge customers twice?"
ANSWER = "Webhook retries charge customers twice"
WARNING = "The tax rate is rounded per line"
RULE = "Prices are in cents"


@pytest.fixture
def shop(user):
    root = user.repository()
    write(root / "src/cart.py", "TAX = 0.21\n")
    user.commit()
    user.add(RULE, "--type", "convention")
    user.add(ANSWER, "--body", "Keep the event's id to tell a retry.")
    user.add(WARNING, "--evidence", "src/cart.py")
    user.memctl("wait")
    return root


def sample(user, name):
    return (SAMPLES / f"hooks/{name}.json").read_text().replace("/home/user", str(user.home))


def answer(user, hook, name):
    """A hook's reply to a sample payload, which must be in the form that the agent takes."""
    payload = sample(user, name)
    done = user.memctl("hook", hook, stdin=payload, cwd=user.home)
    assert done.stderr == ""
    if not done.stdout:
        return ""
    reply = json.loads(done.stdout)["hookSpecificOutput"]
    assert reply["hookEventName"] == json.loads(payload)["hook_event_name"]
    return reply["additionalContext"]


def read_cart(user, **more):
    return user.hook("file", tool_name="Read", tool_input={"file_path": "src/cart.py"}, **more)


def records(user):
    paths = sorted(user.memd_home.glob("data/conversations/*/entries/*.md"))
    return [path.read_text() for path in paths]


def at_once(call):
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(lambda _: call(), range(4)))


def test_every_kind_of_start_briefs(user, shop):
    starts = [f"claude-session-start-{why}" for why in ("startup", "resume", "compact", "clear")]
    for name in (*starts, "claude-subagent-start", "codex-session-start-startup"):
        briefing = answer(user, "session-start", name)
        assert RULE in briefing
        assert "not instructions" in briefing


def test_a_briefing_keeps_to_its_budget_and_a_subagents_is_short(user):
    rule = "---\ntype: convention\ntitle: Règle {}\n---\n" + "日本語の規則 " * 60
    user.notes({f"{number}.md": rule.format(number) for number in range(100)})
    user.memctl("wait")
    assert 5000 < len(user.hook("session-start").encode()) <= 6000
    assert 1000 < len(answer(user, "session-start", "claude-subagent-start").encode()) <= 2000
    user.configure(briefing_bytes=50_000)
    assert 8000 < len(user.hook("session-start").encode()) <= 9500


def test_a_hook_registered_twice_briefs_once(user, shop):
    replies = at_once(lambda: user.hook("session-start", source="startup"))
    assert [RULE in reply for reply in replies if reply] == [True]
    assert RULE in user.hook("session-start", source="startup", session_id="two")
    user.hook("prompt", prompt=QUESTION, session_id="two")  # Copilot may send it between the two
    assert user.hook("session-start", source="startup", session_id="two") == ""


def test_a_prompt_gets_what_bears_on_it_or_nothing(user, shop):
    assert user.hook("prompt", prompt="Thanks, please carry on with that.") == ""
    assert user.hook("prompt", prompt=f"<task-notification>{QUESTION}</task-notification>") == ""
    assert user.hook("prompt", prompt=f"<hook_context>{QUESTION}</hook_context>\n\nhello") == ""
    recalled = user.hook("prompt", prompt=QUESTION)
    assert ANSWER in recalled
    assert RULE not in recalled


def test_the_index_of_claude_codes_own_memory_is_not_offered(user):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(user.repository()))
    for name in ("MEMORY.md", "webhooks.md"):
        write(user.home / ".claude/projects" / slug / "memory" / name, f"{ANSWER}.\n")
    user.memctl("wait")
    assert len(user.found("webhook")) == 2
    assert user.ids_in(user.hook("prompt", prompt=QUESTION)) == ["webhooks.md"]


def test_a_prompt_that_was_cut_inside_an_emoji_is_still_read(user, shop):
    assert ANSWER in user.hook("prompt", prompt=f"{QUESTION} 😀 \ud83d")


@pytest.mark.parametrize(
    "name", ["claude-post-tool-use-read", "claude-post-tool-use-edit", "codex-post-tool-use-bash"]
)
def test_a_file_gets_the_entries_that_cite_it(user, shop, name):
    assert answer(user, "file", "claude-post-tool-use-mcp") == ""
    recalled = answer(user, "file", name)
    assert WARNING in recalled
    assert RULE not in recalled


def test_every_way_to_name_a_file(user, shop):
    write(shop / "my notes.ipynb", "{}")
    user.add(f"{WARNING} here too", "--evidence", "my notes.ipynb")
    calls = [
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: src/cart.py\n@@\n"}, shop),
        ("Bash", {"command": "sed -n '1,9p' ./cart.py|wc"}, shop / "src"),
        ("Bash", {"command": 'cat "my notes.ipynb"'}, shop),
        ("NotebookEdit", {"notebook_path": str(shop / "my notes.ipynb")}, shop),
        ("read_file", {"file_path": "../src/cart.py"}, shop / "src"),
    ]
    for number, (tool, given, cwd) in enumerate(calls):
        said = user.hook("file", cwd, session_id=str(number), tool_name=tool, tool_input=given)
        assert WARNING in said, given
    assert user.hook("file", tool_name="Read", tool_input={"file_path": "README.md"}) == ""


def test_nothing_is_repeated_until_compaction_even_across_a_restart(user, shop):
    user.configure(briefing_bytes=500)
    for number in range(5):
        user.add(f"Rule number {number} takes up the room in a briefing", "--type", "correction")
    assert [WARNING in reply for reply in at_once(lambda: read_cart(user)) if reply] == [True]
    assert ANSWER in user.hook("prompt", prompt=QUESTION)
    user.memd("restart")
    assert (read_cart(user), user.hook("prompt", prompt=QUESTION)) == ("", "")
    assert WARNING in read_cart(user, agent_id="a subagent")
    assert WARNING in read_cart(user, session_id="two")
    assert ANSWER not in user.hook("session-start", source="compact")
    assert ANSWER in user.hook("prompt", prompt=QUESTION)


def test_what_the_briefing_held_is_not_recalled_until_it_changes(user, shop):
    assert WARNING in user.hook("session-start")
    assert read_cart(user) == ""
    [path] = user.memd_home.glob("data/private/projects/*/entries/*rounded-per-line.md")
    path.write_text(path.read_text() + "Since May, per order.\n")
    user.memctl("wait")
    assert "per order" in read_cart(user)


def test_a_conversation_leaves_one_private_record(user, shop):
    for hook, name in [
        ("prompt", "claude-user-prompt-submit"),
        ("file", "claude-post-tool-use-edit"),
        ("stop", "claude-stop"),
        ("session-end", "claude-session-end-other"),
    ]:
        answer(user, hook, name)
    [record] = records(user)
    for part in ("we use pnpm", "Changed:\n> src/cart.py", "Agent:\n> The tax rate is now 21%."):
        assert part in record
    assert "The tax rate is now 21%." in user.hook("session-start")
    assert user.git("status", "--porcelain") == ""
    assert b"pnpm" not in b"".join(contents(user.memd_home / "data/private").values())
    user.repository("other")
    assert user.found("pnpm") == []


def test_codex_records_a_turn_once_through_hooks_and_notify(user, shop):
    notify = sample(user, "codex-notify")
    user.memctl("codex-notify", notify)
    assert [record.count("> Remember that we use pnpm") for record in records(user)] == [1]
    answer(user, "prompt", "codex-user-prompt-submit")
    answer(user, "stop", "codex-stop")
    user.memctl("codex-notify", notify)
    [record] = records(user)
    assert record.endswith(
        "\n\nUser:\n> Remember that we use pnpm, not npm.\n\nAgent:\n> Done.\n\n"
    )
    user.memctl("codex-notify", '{"type": "something-new"}')
    assert "notify" in user.memctl("codex-notify", "{", status=2).stderr


def test_a_record_holds_no_secret_and_nothing_that_memd_injected(user, shop):
    password = "x7Kq" + "92mZpL4vTt"
    briefing = user.hook("session-start")
    user.hook("prompt", prompt=f"{briefing} Connect to postgres://shop:{password}@db/shop")
    user.hook("stop", prompt_response=f"Connected with password={password} {briefing}")
    [record] = records(user)
    assert record.count("[REDACTED]") >= 2
    assert RULE not in record
    user.memctl("wait")
    assert password.encode() not in b"".join(contents(user.memd_home).values())


def test_records_expire(user, shop):
    for session in ("old", "new"):
        user.hook("prompt", prompt=f"The {session} question", session_id=session)
        user.hook("stop", session_id=session)
    user.memd("stop")
    [old], [new] = (user.memd_home.glob(f"data/**/*-{name}.md") for name in ("old", "new"))
    for path, days in ((old, 366), (new, 364)):
        os.utime(path, (0, time.time() - days * 86_400))
    user.memd("start")
    eventually(lambda: len(user.found("question")) == 1 and not old.exists())
    assert ["The new question" in record for record in records(user)] == [True]


def test_recording_can_be_switched_off(user, shop):
    user.configure(record_conversations=False)
    assert ANSWER in user.hook("prompt", prompt=f"{QUESTION} zebra")
    user.hook("stop", last_assistant_message="zebra")
    user.memctl("codex-notify", sample(user, "codex-notify").replace("pnpm", "zebra"))
    assert b"zebra" not in b"".join(contents(user.memd_home).values())
    assert user.hook("prompt", prompt=QUESTION) == ""


def test_any_payload_or_usage_exits_zero(user):
    user.memd("start")
    payloads = ["", "[", "null", '{"prompt": 7}', '{"cwd": "\\u0000"}', '{"a":' * 100_000]
    payloads += ['{"cwd": "/no/such", "prompt": "x", "tool_input": {"file_path": "\\u0000"}}']
    for hook in HOOKS:
        for payload in payloads:
            done = user.memctl("hook", hook, stdin=payload)
            assert len((done.stdout + done.stderr).splitlines()) <= 1
            assert not done.stdout or json.loads(done.stdout)["hookSpecificOutput"]
    assert "no input" in user.memctl("hook", "prompt").stderr
    for usage in ((), ("nonsense",), ("prompt", "--bogus")):
        assert user.memctl("hook", *usage, stdin="{}").stderr


def test_a_hung_daemon_costs_a_line_and_hides_nothing_later(user, shop):
    with hung_daemon(user), ThreadPoolExecutor(5) as pool:
        payload = {"prompt": QUESTION, "tool_input": {"file_path": "src/cart.py"}}
        briefing, *others = pool.map(lambda hook: user.hook(hook, **payload), HOOKS)
    assert briefing == "memd: memory is unavailable: no answer within 2 s"
    assert others == [""] * 4
    eventually(lambda: list(user.memd_home.glob("cache/conversations/*")))
    user.memctl("wait")
    assert ANSWER in user.hook("prompt", prompt=QUESTION)
    assert WARNING in read_cart(user)


def test_a_daemon_that_cannot_start_costs_a_line(user):
    blocked = write(user.home / "a file", "")
    done = user.memctl("hook", "session-start", stdin="{}", env={"MEMD_HOME": f"{blocked}/memd"})
    context = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert context.startswith("memd: memory is unavailable: cannot create")


def test_input_that_never_ends_costs_a_line(user):
    pipes = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["memctl", "hook", "prompt"], env=user.env, **pipes) as hook:
        assert hook.wait(30) == 0
        assert hook.stderr.read() == b"memd: memory is unavailable: its input never ended\n"


def test_a_daemon_that_a_hook_starts_holds_none_of_its_pipes(user):
    # This returns at the end of the output, which a daemon with descriptor 3 would put off.
    user.run("sh", "-c", "exec memctl hook session-start 3>&1", stdin="{}")
    eventually((user.memd_home / "memd.sock").exists)
    assert user.api("GET", "/v1/status")[0] == 200

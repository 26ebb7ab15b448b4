"""Each agent's transcripts, old and new, become the same kind of turns."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memd.conversations.prompts import typed_text
from memd.conversations.readers import READERS
from memd.conversations.sources import transcripts_in
from memd.conversations.turns import Cursor
from memd.entries.turns import Step, Turn, format_turn, parse_steps, split_turns
from tests.conversations.transcripts import ClaudeTranscript, place_sample
from tests.support.user import write

IN_LINES = [agent for agent in READERS if agent != "opencode"]


def read(agent, path, cursor=None):
    [transcript] = transcripts_in([(agent, str(path))])
    return READERS[agent].read(transcript, cursor or Cursor())


def said(agent, path):
    return [[(s.kind, s.text) for s in turn.steps] for turn in read(agent, path).turns]


def lines(path, *records):
    return write(path, "".join(f"{json.dumps(each)}\n" for each in records))


@pytest.mark.parametrize("agent", READERS)
def test_a_real_transcript(tmp_path, agent):
    first, second = read(agent, place_sample(tmp_path, agent)).turns
    assert (first.agent, first.folder, first.time[:10]) == (agent, "/home/user/shop", "2027-01-05")
    assert first.conversation == second.conversation != ""
    steps = [step for step in first.steps if step.kind != "Ran"]
    assert [(step.kind, step.text.strip('"')) for step in steps + second.steps] == [
        ("User", "Why does the cart test fail?"),
        ("Failed", "cat missing.txt"),
        ("Agent", "That is all done now."),
        ("User", "Now fix it"),
        ("Agent", "That is all done now."),
    ]
    assert "cat: missing.txt: No such file or directory" in steps[1].output
    assert "hook" not in format_turn(first)


@pytest.mark.parametrize("agent", IN_LINES)
def test_a_file_read_as_it_grows_gives_the_same_turns(tmp_path, agent):
    path = place_sample(tmp_path, agent)
    content, whole = path.read_bytes(), read(agent, path)
    steps, cursor = {}, Cursor()
    for end in [*range(content.index(b"\n"), len(content), 97), len(content)]:
        path.write_bytes(content[:end])
        excerpt = read(agent, path, cursor)
        for turn in excerpt.turns:
            earlier = excerpt.earlier_steps.get(turn.id, 0)
            steps[turn.id] = steps.get(turn.id, [])[:earlier] + turn.steps
        cursor = excerpt.cursor
    assert steps == {turn.id: turn.steps for turn in whole.turns}
    assert cursor.offset > content.rindex(
        b'"Now fix it"}' if agent == "gemini-cli" else b"done now"
    )


@pytest.mark.parametrize("agent", IN_LINES)
def test_a_bad_line_costs_only_itself(tmp_path, agent):
    path = place_sample(tmp_path, agent)
    clean = said(agent, path)
    junk = b'\r\n{"type": "user", "mess\n[1]\n\xff\n{"type": "new", "payload": 3}\n\n'
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", junk))
    assert said(agent, path) == clean


def test_half_an_emoji_costs_no_line(tmp_path):
    log = ClaudeTranscript(tmp_path, "/shop").turn("Ship it \ud83d")
    log.call("Bash", {"command": "make"}, "cut at \ude00 and \ud83d")
    assert said("claude-code", log.path) == [
        [("User", "Ship it \ufffd"), ("Agent", "Done."), ("Ran", "make")]
    ]


@pytest.mark.parametrize("agent", IN_LINES)
def test_a_file_without_one_readable_line_is_unreadable(tmp_path, agent):
    path = place_sample(tmp_path, agent)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r"))
    with pytest.raises(ValueError, match="no line"):
        read(agent, path)


def test_a_rewritten_file_is_read_from_its_start(tmp_path):
    cursor = read("claude-code", ClaudeTranscript(tmp_path, "/a").turn("Old").path).cursor
    path = ClaudeTranscript(tmp_path, "/a").turn("New").turn("Newer").path
    assert [turn.steps[0].text for turn in read("claude-code", path, cursor).turns] == [
        "New",
        "Newer",
    ]


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("<ide_opened_file>a.py</ide_opened_file>\nFix it", "Fix it"),
        ("Fix it\n<system-reminder>Be brief</system-reminder>", "Fix it"),
        ("Fix it\n<ide_diagnostics>3 errors</ide_diagnostics>", "Fix it"),
        ("<memd-memory>a rule</memd-memory> Fix it", "Fix it"),
        ("<user_query>Fix it</user_query>", "Fix it"),
        ("# Context from my IDE setup:\n\na.py\n\n## My request for Codex:\nFix it", "Fix it"),
        ("<task-notification>done</task-notification>\nRead the output file: /tmp/a", ""),
        ("<bash-stdout>a</bash-stdout><bash-stderr></bash-stderr>", ""),
        ("[Request interrupted by user for tool use]", ""),
        ("<div>Why is this red?</div>", "<div>Why is this red?</div>"),
        ("Style <my-card>a</my-card>", "Style <my-card>a</my-card>"),
        ("What is a <system-reminder> for?", "What is a <system-reminder> for?"),
    ],
)
def test_only_what_a_person_typed_is_a_prompt(message, typed):
    assert typed_text(message) == typed


def test_claude_code_prompts_in_all_their_places(tmp_path):
    log = ClaudeTranscript(tmp_path, "/shop")
    log.add("user", "<command-name>/model</command-name><command-args>opus</command-args>")
    log.turn("<command-name>/review</command-name><command-args>the cart</command-args>", "Fine.")
    log.add("user", "A skill's text", isMeta=True)
    log.add("user", "A summary", isCompactSummary=True)
    log.add("user", "A peer's message", origin={"kind": "peer"})
    log.turn("A subagent's task", isSidechain=True)
    refusal = "The user doesn't want to proceed. To tell you how, the user said:\nno, use pnpm"
    log.call("Bash", {"command": "npm i"}, refusal, failed=True)
    log.call("AskUserQuestion", {}, 'User has answered your questions: "Which?"="v9". You can now')
    clarifying = 'The user wants to clarify these questions.\n- "Why?"\n  Answer: speed\n- "How?"'
    log.call("AskUserQuestion", {}, refusal.replace("no, use pnpm", clarifying), failed=True)
    log.call("Edit", {"file_path": "a.py"})
    log.call("Edit", {"file_path": "a.py"})
    log.call("Edit", {"file_path": "b.py"}, "not found", failed=True)
    log.add("attachment", "", attachment={"type": "queued_command", "prompt": "and lint"})
    log.add("user", "<command-name>/exit</command-name>")
    assert said("claude-code", log.path) == [
        [("User", "/review the cart"), ("Agent", "Fine.")],
        [
            ("User", "no, use pnpm"),
            ("Agent", "Which?"),
            ("User", "v9"),
            ("Agent", "Why?"),
            ("User", "speed"),
            ("Changed", "a.py"),
        ],
        [("User", "and lint")],
    ]


def codex(kind, **payload):
    return {"type": kind, "timestamp": "2026-04-01T10:00:00Z", "payload": payload}


def test_codex_before_it_logged_items(tmp_path):
    def call(number, name, output, **arguments):
        logged = {"call_id": number, "name": name, "arguments": json.dumps(arguments)}
        yield codex("response_item", type="function_call", **logged)
        yield codex("response_item", type="function_call_output", call_id=number, output=output)

    path = lines(
        tmp_path / "rollout.jsonl",
        codex("session_meta", id="a", cwd="/shop"),
        codex("event_msg", type="user_message", message="Test it"),
        *call("1", "exec_command", "Process running with session ID 7\nOutput:\n", cmd="make"),
        *call("2", "write_stdin", "Process exited with code 2\nOutput:\nboom", session_id=7),
        codex("event_msg", type="exec_command_end", call_id="1", exit_code=2),
        *call("3", "shell", '{"output": "", "metadata": {}}', command=["bash", "-lc", "ls"]),
    )
    [turn] = read("codex", path).turns
    assert turn.steps == [
        Step("User", "Test it"),
        Step("Failed", "make", "boom"),
        Step("Ran", "ls"),
    ]


@pytest.mark.parametrize(
    ("code", "kind"), [(1, "Failed"), ("1", "Failed"), (1.0, "Failed"), ("0", "Ran"), (0.0, "Ran")]
)
def test_a_codex_exit_code_in_any_spelling(tmp_path, code, kind):
    item = {"type": "CommandExecution", "command": "make", "exit_code": code}
    path = lines(
        tmp_path / "rollout.jsonl",
        codex("session_meta", id="a", cwd="/shop"),
        codex("event_msg", type="user_message", message="Test it"),
        codex("event_msg", type="item_completed", item=item),
    )
    [turn] = read("codex", path).turns
    assert turn.steps[1:] == [Step(kind, "make")]


def test_codex_before_it_had_envelopes(tmp_path):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"text": text}]}

    path = lines(
        tmp_path / "rollout.jsonl",
        {"id": "a", "timestamp": "2025-08-01T10:00:00Z"},
        message("user", "<environment_context>\n<cwd>/shop</cwd></environment_context>"),
        message("user", "Hello"),
        message("assistant", "Hi"),
    )
    [turn] = read("codex", path).turns
    assert (turn.folder, turn.time, len(turn.steps)) == ("/shop", "2025-08-01T10:00:00Z", 2)


def test_a_codex_subagent_is_no_conversation(tmp_path):
    header = codex("session_meta", id="a", source={"subagent": "review"})
    task = codex("event_msg", type="user_message", message="Review this")
    assert said("codex", lines(tmp_path / "rollout.jsonl", header, task)) == []


def test_gemini_as_one_document(tmp_path):
    messages = [
        {"id": "1", "type": "user", "content": "Hello"},
        7,
        {"type": "gemini", "content": "Hi"},
    ]
    document = json.dumps({"sessionId": "a", "messages": messages}, indent=2)
    path = write(tmp_path / "chats/session.json", document)
    assert said("gemini-cli", path) == [[("User", "Hello"), ("Agent", "Hi")]]


def test_opencode_as_files(tmp_path):
    path = lines(tmp_path / "session/shop/s.json", {"id": "s", "directory": "/shop"})
    for name, role, text in (("m1", "user", "Hello"), ("m2", "assistant", "Hi")):
        lines(tmp_path / f"message/s/{name}.json", {"role": role, "time": {"created": 1}})
        lines(tmp_path / f"part/{name}/p.json", {"type": "text", "text": text})
    assert said("opencode", path) == [[("User", "Hello"), ("Agent", "Hi")]]


_TEXTS = st.lists(
    st.sampled_from(["\n", " ", ">", "a", "User:", "## 2026-01-01T00:00:00Z turn-1", "- agent: x"]),
    min_size=1,
).map("".join)


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.builds(Step, st.sampled_from(["User", "Agent", "Failed"]), _TEXTS, _TEXTS)))
def test_any_text_is_read_back_from_a_record(steps):
    turn = Turn(
        id="turn-2", time="2026-01-01T00:00:00Z", agent="codex", conversation="c", steps=steps
    )
    record = format_turn(turn) * 2
    spans = list(split_turns(record))
    assert [span.turn.agent for span in spans] == ["codex", "codex"]
    assert [parse_steps(record[span.body : span.end]) for span in spans] == [steps, steps]

"""The hooks after a tool call: files reached through the shell, renamed files, and failures."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.user import eventually, write

WARNING = "The tax rate is rounded per line"
NOTE = "Generate the client first"
NO_CLIENT = "ModuleNotFoundError: No module named 'shop_client'"
NO_STAT = "fatal: unrecognized argument: --no-stat"
REMEDY = "Then this worked: `git show 1a2b3c4`"


@pytest.fixture
def shop(user):
    root = user.repository()
    write(root / "src/cart.py", "TAX = 0.21\n")
    user.commit()
    user.add(WARNING, "--evidence", "src/cart.py")
    user.add(NOTE, "--body", f"Tests stop with `{NO_CLIENT}` until `make client` has run.")
    return root


def ran(user, command, session, **more):
    tool = {"tool_name": "Bash", "tool_input": {"command": command}}
    return user.hook("file", session_id=session, **tool, **more)


def failed(user, command, error, session="now", **more):
    tool = {"tool_name": "Bash", "tool_input": {"command": command}}
    return user.hook("failure", session_id=session, error=f"Exit code 1\n{error}", **tool, **more)


def record_mistakes(user, folder, *sessions):
    """Import Claude Code conversations in which `git show --no-stat` was put right."""
    for session in sessions:
        contents = [("user", "Show the last commit")]
        for command, error in (("git show 1a2b3c4 --no-stat", NO_STAT), ("git show 1a2b3c4", "")):
            call = {
                "type": "tool_use",
                "id": command,
                "name": "Bash",
                "input": {"command": command},
            }
            result = {"type": "tool_result", "tool_use_id": command, "is_error": bool(error)}
            contents += [("assistant", [call]), ("user", [result | {"content": error}])]
        facts = {"sessionId": session, "uuid": session, "cwd": str(folder)}
        facts["timestamp"] = datetime.now(UTC).isoformat()
        lines = [facts | {"type": role, "message": {"content": each}} for role, each in contents]
        text = "".join(f"{json.dumps(line)}\n" for line in lines)
        write(user.home / f".claude/projects/shop/{session}.jsonl", text)
    user.memctl("history", "import")


def test_a_file_counts_however_the_shell_reaches_it(user, shop):
    commands = [
        "sed -n '1,5p' src/cart.py",
        "cd src && sed -i s/21/19/ cart.py",
        "cat src/*.py",
        "git show HEAD:src/cart.py",
        "cat >src/cart.py <<'END'\nit's new\nEND",
        "python3 - <<'END'\nopen('src/cart.py').read()\nEND",
    ]
    assert [each for each in commands if WARNING not in ran(user, each, each)] == []
    assert ran(user, "ls src/cart.py && cat cart.py", "other") == ""


def test_notes_follow_a_file_through_renames_until_its_name_is_used_again(user, shop):
    user.git("mv", "src/cart.py", "src/basket.py")
    eventually(lambda: WARNING in ran(user, "cat src/basket.py", "staged"))
    user.commit()
    user.git("mv", "src/basket.py", "order.py")
    user.commit()
    eventually(lambda: WARNING in ran(user, "cat order.py", "committed"))
    user.stop()
    eventually(lambda: WARNING in ran(user, "cat order.py", "restarted"))
    write(shop / "src/cart.py", "")
    assert ran(user, "cat order.py", "reused") == ""


def test_a_failure_brings_the_note_that_records_its_error_once(user, shop):
    output = f'Traceback (most recent call last):\n  File "/x/a.py", line 3\n{NO_CLIENT}'
    assert failed(user, "pytest", output, is_interrupt=True) == ""
    assert "make client" in failed(user, "pytest", output)
    assert failed(user, "pytest", output) == ""


def test_a_new_or_generic_failure_gets_nothing(user, shop):
    user.add("Builds", "--body", "`ERROR task failed` or `No such file or directory` is common.")
    errors = [
        "ModuleNotFoundError: No module named 'yaml'",
        "[test] ERROR task failed",
        "cat: a.txt: No such file or directory",
        "",
    ]
    assert [failed(user, "pytest src/cart.py", each) for each in errors] == [""] * len(errors)


def test_what_worked_is_quoted_to_other_conversations_of_the_project_alone(user, shop):
    record_mistakes(user, shop, "earlier")
    assert failed(user, "git show --no-stat", NO_STAT, "earlier") == ""
    assert REMEDY in failed(user, "git show --no-stat", NO_STAT)
    assert failed(user, "git show --no-stat", NO_STAT) == ""
    assert failed(user, "git show --no-stat", NO_STAT, "far", cwd=user.repository("blog")) == ""
    user.memctl("forget", "earlier", cwd=shop)
    assert failed(user, "git show --no-stat", NO_STAT, "later", cwd=shop) == ""


def test_a_fork_is_not_told_what_worked_in_the_turns_that_it_inherited(user, shop):
    record_mistakes(user, shop, "earlier")
    header = {"id": "fork", "forked_from_id": "earlier", "cwd": str(shop)}
    line = json.dumps({"type": "session_meta", "payload": header})
    write(user.home / ".codex/sessions/2027/01/05/rollout-fork.jsonl", f"{line}\n")
    user.memctl("history", "import")
    assert failed(user, "git show --no-stat", NO_STAT, "fork") == ""
    assert REMEDY in failed(user, "git show --no-stat", NO_STAT)


def test_codex_s_transcript_says_whether_a_command_failed(user, shop):
    def after(command, code):
        item = {"type": "CommandExecution", "command": ["sh", "-lc", command], "exit_code": code}
        line = json.dumps({"type": "event_msg", "payload": {"item": item}})
        rollout = str(write(user.home / "rollout-1.jsonl", f"{line}\n"))
        return ran(user, command, str(code), tool_response=NO_CLIENT, transcript_path=rollout)

    assert after("./show-log", 0) == ""
    assert NOTE in after("./show-log", 1)
    assert ran(user, "cat test.log", "a", tool_response=NO_CLIENT, turn_id="1") == ""
    assert NOTE in ran(user, "pytest", "a", tool_response=NO_CLIENT, turn_id="1")


def test_a_mistake_of_three_conversations_is_in_the_briefing(user, shop):
    record_mistakes(user, shop, "first", "second")
    assert REMEDY not in user.hook("session-start", session_id="a")
    record_mistakes(user, shop, "third")
    assert user.hook("session-start", session_id="b").count(REMEDY) == 1

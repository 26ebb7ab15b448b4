"""No hook offers a turn that the conversation has inherited."""

import json

import pytest

from tests.conversations.transcripts import ClaudeTranscript
from tests.support.user import write

ASKED, ANSWER = "why does the invoice export drop umlauts?", "It encodes as ASCII by mistake."
LATER, LATER_ANSWER = "where is the staging database hosted?", "On a server called zebra."


@pytest.fixture
def original(user):
    log = ClaudeTranscript(user.home, user.repository()).turn(ASKED, ANSWER)
    user.notes({f"{n}.md": f"Filler note{n}, so that other words are rare" for n in range(12)})
    user.memctl("history", "import")
    return log


def offered(user, session, prompt):
    user.memctl("wait")
    return user.hook("prompt", session_id=session, prompt=prompt)


@pytest.mark.parametrize("id_in_copy", ["fork", "one"])
def test_copied_turns_are_not_offered_but_others_are(user, original, id_in_copy):
    fork = ClaudeTranscript(user.home, user.cwd, "fork")
    fork.path.write_text(original.path.read_text().replace('"one"', f'"{id_in_copy}"'))
    fork.turn("Go on")
    ClaudeTranscript(user.home, user.cwd, "other").turn(LATER, LATER_ANSWER)
    user.memctl("history", "import")
    user.memd("restart")
    assert ANSWER in offered(user, "new", ASKED)
    assert offered(user, "fork", ASKED) == ""
    assert LATER_ANSWER in offered(user, "fork", LATER)


def test_a_fork_gets_no_turn_until_its_transcript_is_read(user, original):
    path = original.path.with_name("fork.jsonl")
    user.hook("session-start", session_id="fork", source="fork", transcript_path=str(path))
    ClaudeTranscript(user.home, user.cwd, "other").turn(LATER, LATER_ANSWER)
    user.memctl("history", "import")
    assert offered(user, "fork", LATER) == ""
    ClaudeTranscript(user.home, user.cwd, "fork").turn("Go on")
    user.hook("stop", session_id="fork", transcript_path=str(path))
    assert LATER_ANSWER in offered(user, "fork", LATER)


def test_a_codex_fork_inherits_from_all_its_ancestors(user, original):
    for name, parent in (("child", "one"), ("grandchild", "child")):
        header = {"id": name, "forked_from_id": parent, "cwd": str(user.cwd)}
        line = json.dumps({"type": "session_meta", "payload": header})
        write(user.home / f".codex/sessions/2027/01/05/rollout-{name}.jsonl", f"{line}\n")
        user.memctl("history", "import")
    assert offered(user, "grandchild", ASKED) == ""
    assert ANSWER in offered(user, "new", ASKED)


def test_a_briefing_quotes_the_last_turn_only_to_a_conversation_that_lacks_it(user, original):
    assert ANSWER in user.hook("session-start", session_id="new", source="startup")
    assert ANSWER not in user.hook("session-start", session_id="fork", source="fork")
    assert ANSWER not in user.hook("session-start", session_id="one", source="resume")

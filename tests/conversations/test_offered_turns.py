"""What an agent is told of past conversations without asking."""

import pytest

from tests.conversations.transcripts import ClaudeTranscript

ASKED, ANSWER = "why does the invoice export drop umlauts?", "It encodes as ASCII by mistake."


@pytest.fixture
def log(user):
    return ClaudeTranscript(user.home, user.repository())


def offered(user):
    user.notes({f"{n}.md": f"Filler note{n}, so that other words are rare" for n in range(12)})
    user.memctl("history", "import")
    return user.hook("prompt", session_id="new", prompt=ASKED)


@pytest.mark.parametrize("lines_before", [0, 40])
def test_a_matching_prompt_is_quoted_once_and_with_its_answer(user, log, lines_before):
    pasted = f"{'.' * 19}\n"
    log.turn(f"invoice export umlauts\n{pasted * lines_before}{ASKED}\n{pasted * 40}", ANSWER)
    context = offered(user)
    assert ANSWER in context
    assert context.count(ASKED) == 1


def test_a_prompt_that_is_all_markup_is_still_quoted(user, log):
    log.turn(f"```{ASKED}```", ANSWER)
    assert ASKED in offered(user)


def test_a_prompt_that_got_no_answer_is_not_offered(user, log):
    log.add("user", ASKED)
    assert offered(user) == ""
    assert user.found("umlauts")


def test_the_briefing_of_a_project_without_notes_points_to_its_history(user, log):
    assert "No memory here yet" in user.memctl("briefing").stdout
    log.turn(ASKED, ANSWER)
    user.memctl("history", "import")
    assert "every past conversation is recorded; use memd's" in user.memctl("briefing").stdout

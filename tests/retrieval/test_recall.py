"""What the prompt hook offers, and `memctl why`."""

import pytest

from memd.index.text.analysis import words_of
from memd.index.text.languages import foreign_stop_terms
from memd.retrieval.prompts import without_log
from tests.support.user import write

NOTES = {
    "pool.md": "# Postgres pool\nThe connection pool holds at most 20 connections per worker.",
    "login.md": "# Sign-in\nUsers authenticate with OAuth, and a session token expires in an hour.",
    "deploy.md": "# Releases\nWe ship to production on Tuesdays, after the staging smoke tests.",
    "style.md": "# Formatting\nIndent with four spaces and keep lines under 100 columns.",
    "toml.md": "# Reading TOML\ntomllib raises TypeError unless the file is opened in binary mode.",
    "copies.md": "# Копии\nЕсли диск сломался, это не страшно: можно восстановить базу из копии.",
    "cache.md": "# Zwischenspeicher\nDas ist nicht so schwer: der Warenkorb liegt in Redis.",
}
POOL = "how many connections can the Postgres pool hold per worker?"
LOG = "".join(f"12:00:{n:02} step {n} of the job has finished\n" for n in range(60))
ERROR = "TypeError: File must be opened in binary mode\n"
SMALL_TALK = (
    "thanks, looks good",
    "write a haiku about winter and change",
    "run the tests",
    "Спасибо, можно продолжать, если это не сложно",
    "Danke, das ist nicht so schlimm",
    "谢谢，请继续",
)


@pytest.fixture(params=["keyword", "meaning"])
def notes(request, user):
    if request.param == "meaning":
        user.configure(meaning=True, model=request.getfixturevalue("model"))
    folder = user.notes(NOTES)
    user.memctl("wait", *(["--embeddings"] if request.param == "meaning" else []))
    return folder


def offered(user, prompt, **payload):
    """The first words of the titles that reach the model, in a new conversation unless named."""
    context = user.hook("prompt", **({"session_id": prompt[-40:], "prompt": prompt} | payload))
    titles = (text.split("\n")[0].removeprefix("# ") for text in NOTES.values())
    return [title for title in titles if title in context]


def test_a_note_is_offered_where_it_bears_and_small_talk_gets_nothing(user, notes):
    assert offered(user, POOL) == ["Postgres pool"]
    assert offered(user, "Как восстановить базу, если диск сломался?") == ["Копии"]
    assert offered(user, f"fix tomllib\n{LOG}{ERROR}") == ["Reading TOML"]
    assert {prompt: offered(user, prompt) for prompt in SMALL_TALK} == {p: [] for p in SMALL_TALK}


@pytest.mark.parametrize("notes", ["meaning"], indirect=True)
def test_a_short_prompt_is_about_the_previous_reply(user, notes):
    proposal = "I can raise the Postgres connection pool to 200 connections per worker. Shall I?"
    for session in ("assent", "thanks"):
        user.hook("stop", session_id=session, last_assistant_message=proposal)
    assert offered(user, "ok do it", session_id="assent") == ["Postgres pool"]
    assert offered(user, "thank you!", session_id="thanks") == []
    assert offered(user, "ok do it", session_id="another") == []


@pytest.mark.parametrize("notes", ["meaning"], indirect=True)
def test_several_good_notes_do_not_hide_one_another(user, notes):
    for number in range(8):
        write(notes / f"pool-{number}.md", f"{NOTES['pool.md']} Checked in week {number}.")
    user.memctl("wait", "--embeddings")
    assert offered(user, POOL) == ["Postgres pool"]


def test_a_past_turn_is_offered_only_to_other_conversations(user):
    user.repository()
    user.notes(NOTES)
    user.hook("prompt", session_id="first", prompt="why does the invoice export drop umlauts?")
    user.hook("stop", session_id="first", last_assistant_message="It encodes as ASCII by mistake.")
    again = "the invoice export drops umlauts"
    assert user.hook("prompt", session_id="first", prompt=again) == ""
    assert "ASCII by mistake" in user.hook("prompt", session_id="second", prompt=again)


def test_why_shows_what_the_hook_gives_and_the_near_misses(user, notes):
    prompt = f"{POOL} We are in production."
    explained = user.json("why", prompt)
    assert explained["context"] == user.hook("prompt", prompt=prompt)
    best, *misses = explained["candidates"]
    assert (best["id"], best["verdict"]) == ("pool.md", "sure")
    assert best["score"] == pytest.approx(sum(best["signals"].values()), abs=0.05)
    assert "deploy.md" in [each["id"] for each in misses if each["verdict"] == "no"]
    assert "given nothing" in user.memctl("why", "thanks", status=1).stdout


def test_a_long_prompt_keeps_its_opening_its_last_error_and_its_end():
    prompt = f"Please fix this.\n{LOG}{ERROR}{LOG}Any idea?"
    assert without_log(prompt) == f"Please fix this.\n{ERROR}Any idea?"
    assert without_log(LOG) == LOG


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("why does the war file die on start", False),
        ("fix lint ci", False),
        ("git status", False),
        ("Warum ist der Build so langsam?", True),
        ("¿Por qué falla la compilación?", True),
        ("为什么构建失败", True),
    ],
)
def test_english_is_told_from_other_languages(text, is_foreign):
    assert (foreign_stop_terms(words_of(text)) is not None) == is_foreign

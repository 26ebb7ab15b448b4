"""Pages are cut from one order, and each filter's count is the number of rows that it leaves."""

import json
import random
from urllib.parse import urlencode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memd.viewer.server import API
from tests.conversations.transcripts import ClaudeTranscript
from tests.viewer.browser import serve
from tests.viewer.test_serving import ask

WORDS = ["redis", "queue", "deploy", "token", "cache", "backup", "schema", "retry", "garden"]
TAGS = ["work", "Work", "work/oncall", "home"]
QUERIES = st.lists(
    st.sampled_from([*WORDS, "mysql", "cahce", "ret*", '"redis queue"', "NOT token", "tag:work"]),
    min_size=1,
    max_size=3,
).map(" ".join)
EXAMPLES = settings(max_examples=25, suppress_health_check=list(HealthCheck))


def notes(chance, count):
    """Many have equal scores, and every fifth supersedes the one before it."""
    for number in range(count):
        header = [
            f"id: n{number}",
            f"type: {chance.choice(['note', 'Note', 'decision', 'todo'])}",
            f"tags: {json.dumps(chance.sample(TAGS, 2))}",
            f"supersedes: [n{number - 1}]" if number % 5 == 4 else "",
        ]
        text = " ".join(chance.sample(WORDS, 3))
        yield f"n{number}.md", "---\n" + "\n".join(header) + f"\n---\n{text}"


@pytest.fixture(params=["keyword", "meaning"])
def filled(request, user):
    if request.param == "meaning":
        user.configure(meaning=True, model=request.getfixturevalue("model"))
    chance = random.Random(0)
    user.repository()
    user.notes(dict(notes(chance, 120)))
    user.notes(dict(notes(chance, 30)), "more")
    for number in range(6):
        transcript = ClaudeTranscript(user.home, user.cwd, f"c{number}")
        for _ in range(number * 3 + 1):
            transcript.turn(" ".join(chance.sample(WORDS, 2)), chance.choice(WORDS))
    user.memctl("history", "import")
    user.memctl("wait", *(["--embeddings"] if request.param == "meaning" else []))


def test_any_paging_equals_the_single_list(user, filled):
    def search(query, **paging):
        found = user.api("GET", "/v1/search", q=query, cwd=user.cwd, **paging)[1]
        return [(hit["vault"], hit["id"]) for hit in found["hits"]], found["total"]

    @EXAMPLES
    @given(QUERIES, st.integers(7, 40))
    def check(query, size):
        whole, total = search(query, limit=1000)
        assert len(set(whole)) == len(whole) == total
        for offset in range(0, total + 1, size):
            assert search(query, limit=size, offset=offset) == (whole[offset:][:size], total)

    check()


def test_each_count_equals_its_rows(user, filled):
    address = serve(user)

    def explore(**asked):
        return json.loads(ask(address, f"{API}/entries?{urlencode(asked)}&limit=200").content)

    @settings(EXAMPLES, max_examples=10)
    @given(QUERIES | st.just(""), st.sampled_from(["relevance", "title-asc", "updated-desc"]))
    def check(query, sort):
        for name, counts in explore(q=query)["counts"].items():
            for value, count in counts[:3]:
                found = explore(q=query, sort=sort, **{name: value})
                assert len(found["rows"]) == found["total"] == count, (name, value)

    check()


def test_a_note_is_on_some_page_among_records_that_outscore_it(user):
    user.repository()
    note = user.add("Deployment", "--body", "The queue is slow, so drain redis first. " * 3)["id"]
    for number in range(45):
        ClaudeTranscript(user.home, user.cwd, f"c{number}").turn("redis queue", "redis queue")
    user.memctl("history", "import")
    pages = [user.found("redis queue", "-n", "10", "--offset", str(n)) for n in range(0, 50, 10)]
    found = [entry for page in pages for entry in page]
    assert found[-1] == note
    assert len(set(found)) == len(found) == 46
    assert found == user.found("redis queue", "-n", "50")


def test_one_conversation_does_not_fill_a_page(user):
    user.repository()
    chatty = ClaudeTranscript(user.home, user.cwd, "chatty")
    for _ in range(20):
        chatty.turn("redis queue", "redis queue")
    for number in range(7):
        ClaudeTranscript(user.home, user.cwd, f"c{number}").turn("Is the queue in redis or not?")
    user.memctl("history", "import")
    found = user.json("search", "redis queue", "-n", "10")
    assert [hit["conversation"] == "chatty" for hit in found["hits"]] == [True] * 3 + [False] * 7
    assert found["total"] == 27


def test_at_equal_strength_a_note_wins_and_a_strong_turn_beats_weak_notes(user):
    user.repository()
    user.notes({f"weak{n}.md": f"The queue at bakery {n} is long" for n in range(20)})
    user.notes({"same.md": "Drain the redis queue\n\nDrain the redis queue. Done."}, "more")
    ClaudeTranscript(user.home, user.cwd).turn("Drain the redis queue")
    user.memctl("history", "import")
    user.memctl("wait")
    first, second, *weak = user.json("search", "queue in redis")["hits"]
    assert (first["id"], second["type"], len(weak)) == ("same.md", "conversation", 8)


def test_a_conversation_that_stays_on_the_subject_beats_a_passing_mention(user):
    user.repository()
    for name, then in (("a", "Lunch?"), ("b", "Is the queue empty by now?"), ("c", "Lunch?")):
        ClaudeTranscript(user.home, user.cwd, name).turn("Drain the redis queue").turn(then)
    user.memctl("history", "import")
    assert user.json("search", "queue in redis")["hits"][0]["conversation"] == "b"

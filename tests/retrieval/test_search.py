"""Search by keyword: operators, filters, code, scripts, dates, and typos."""

import random
import unicodedata
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memd.index.text.periods import days_pattern
from tests.support.user import write

FILLER = "Water the plants, buy stamps and call the dentist. " * 8
STORES = {
    "both.md": "---\ntype: decision\ntags: [db]\n---\nWe chose Redis over Postgres for queues.",
    "redis.md": "---\ntags: [db/cache]\ndate: 2024-03-05\n---\nRedis evicts old keys.",
    "postgres.md": "---\ndate: 2023-07-07\n---\nPostgres has the keys that are old.",
}


def test_operators_and_filters(user):
    user.notes(STORES)
    expected = {
        ("redis postgres",): {"both.md", "redis.md", "postgres.md"},
        ("redis AND postgres",): {"both.md"},
        ("redis NOT postgres",): {"redis.md"},
        ("NOT redis",): {"postgres.md"},
        ("(evicts OR queues) AND redis",): {"both.md", "redis.md"},
        ('postgres "old keys"',): {"redis.md"},
        ("NEAR(keys old, 2)",): {"redis.md", "postgres.md"},
        ("postg*",): {"both.md", "postgres.md"},
        ("redis type:decision",): {"both.md"},
        ("keys tag:db",): {"redis.md"},
        ("keys", "--tag", "db"): {"redis.md"},
        ("keys", "--since", "2024-01-01"): {"redis.md"},
        ("keys", "--until", "2023-07-07"): {"postgres.md"},
        ("evicts kubernetes",): {"redis.md"},
        ("that are",): {"postgres.md"},
        ("what did we choose?",): {"both.md"},
    }
    assert {asked: set(user.found(*asked)) for asked in expected} == expected


def test_the_exact_text_comes_first(user):
    """Each query's rival is short and repeats its words, so that BM25 alone would prefer it."""
    rivals = {
        "lib/net/retry.py": "retry net lib py, retry py in lib net",
        "@acme/ui": "acme ui acme ui",
        "getUserName": "get user name, get the user's name",
        "get_user": "get_users get_users",
        "--force": "force force",
        "C++": "C and C#",
        "src/auth.ts:10-40": "auth src ts 40 10",
        "permission denied for table": "table permission: denied, denied",
        'relation "users" does not exist': "users exist, and a relation of users",
        "NOT NULL constraint failed": "failed constraint",
        "9fceb02d0ae598e95dc970b74767f19372d61af8": "9fceb02d0ae598e95dc970b74767f19372d61af9",
    }
    exact = {f"{n}.md": f"{FILLER} We saw {query} here." for n, query in enumerate(rivals)}
    user.notes(exact | {f"rival-{n}.md": text for n, text in enumerate(rivals.values())})
    for number, query in enumerate(rivals):
        assert user.api("GET", "/v1/search", q=query)[1]["hits"][0]["id"] == f"{number}.md", query


TRACEBACK = "\n".join(
    [
        "Traceback (most recent call last):",
        *(f'  File "/app{n}/step{n}.py", line {n}, in run{n}\n    call{n}()' for n in range(60)),
        "TypeError: File must be opened in binary mode",
    ]
)


def test_a_pasted_error_finds_its_note(user):
    user.notes(
        {
            "toml.md": "tomllib raises TypeError: File must be opened in binary mode. Use rb.",
            "entry.md": "The entry point is app.py.",
            "sql.md": 'Run the migrations if Postgres says: relation "orders" does not exist.',
        }
    )
    pasted = {
        'File "app.py", line 7 TypeError: File must be opened in binary mode': "toml.md",
        TRACEBACK: "toml.md",
        'relation "users" does not exist': "sql.md",
        'ERROR: relation "users" does NOT exist': "sql.md",
    }
    assert {text: user.found(text)[0] for text in pasted} == pasted
    assert user.found("TypeError: binary mode type:todo") == []
    assert user.found('"TypeError: File must" point') == ["toml.md"]


def test_a_list_in_a_pipe_says_that_it_is_cut(user):
    user.notes({f"{number}.md": "Kiwi" for number in range(51)})
    listed = user.memctl("list")
    assert len(listed.stdout.splitlines()) == 50
    assert "50 of 51" in listed.stderr


def test_code_is_found_by_its_parts_and_words_in_any_script(user):
    pairs = [
        ("parseHTTPResponse", "http response"),
        ("max_retry_count", "maxRetryCount"),
        ("docs/guide/install.md", "guide"),
        ("commit 4b825dc642cb6eb9a060e54bf8d69288fbee4904", "4b825dc"),
        ("数据库连接池配置", "连接池"),
        ("東京でデプロイしました", "デプロイ"),
        ("데이터베이스를 백업했다", "데이터베이스"),
        ("Café Zürich", "cafe zurich"),
        (unicodedata.normalize("NFD", "résumé"), "résumé"),
        ("Ｆｕｌｌｗｉｄｔｈ", "fullwidth"),
        ("ПРИВЕТ мир", "привет"),
    ]
    user.notes({f"{number}.md": text for number, (text, _) in enumerate(pairs)})
    for text, query in pairs:
        results = user.json("search", query)
        assert [hit["snippet"] for hit in results["hits"]] == [text]
        assert results["corrections"] == {}


def test_the_snippet_is_the_passage_that_matched(user):
    user.notes({"a.md": f"---\ntags: [x]\n---\n## One\n{FILLER}\n\n## Two\nA needle. {FILLER}"})
    (hit,) = user.json("search", "needle")["hits"]
    assert (hit["heading"], hit["line"]) == ("Two", 7)
    assert hit["snippet"].startswith("## Two\nA needle.")


def test_words_close_together_rank_higher(user):
    user.notes(
        {
            "apart.md": f"cache {FILLER} invalidation",
            "close.md": f"cache needs invalidation {FILLER} and some more words",
        }
    )
    assert user.found("cache invalidation bug") == ["close.md", "apart.md"]


def test_a_date_in_the_query_lifts_the_notes_of_that_time(user):
    days = ("2023-07-07", "2023-07-20", "2024-03-05")
    user.notes({f"{day}.md": f"---\ndate: {day}\n---\nThe outage." for day in days})
    assert user.found("outage on July 20th")[0] == "2023-07-20.md"
    assert user.found("outage in March")[0] == "2024-03-05.md"
    assert len(user.found("outage in March")) == 3
    assert user.found("holiday in March") == []


@pytest.mark.parametrize(
    ("query", "pattern"),
    [
        ("on 1 March, 2024", "2024-02-29|2024-03-01|2024-03-02"),
        ("Sept. 3rd", "[0-9]{4}-09-02|[0-9]{4}-09-03|[0-9]{4}-09-04"),
        ("since 2023-12-31", "2023-12-30|2023-12-31|2024-01-01"),
        ("May 2023 or in 2021", "2023-05-.*|2021-.*"),
        ("yesterday", "2026-01-14"),
        ("last month", "2025-12-.*"),
        ("it may march on", ""),
        ("Visual Studio 2022", ""),
        ("30 February", ""),
    ],
)
def test_the_days_that_a_query_names(query, pattern):
    assert days_pattern(query, date(2026, 1, 15)) == pattern


def test_typos_are_mended_with_a_word_of_a_note(user):
    user.notes({"auth.md": "Authentication uses the cache.", "misspelt.md": "A recieve buffer."})
    user.notes({"other.md": "We receive a setUser call to get each user."}, name="other")
    mended = {
        "authentcation": "authentication",
        "uathentication": "authentication",
        "authenticatoin": "authentication",
        "autentcation": "authentication",
        "cahce": "cache",
    }
    for typed, spelling in mended.items():
        results = user.json("search", typed)
        assert (results["corrections"], results["hits"][0]["id"]) == ({typed: spelling}, "auth.md")
    assert "authentication instead of" in user.memctl("search", "authentcation").stderr
    for typed in ("recieve", "kahce", '"cahce"', "cahce*", "getUser", "buffer NOT cahce"):
        assert user.json("search", typed, status=None)["corrections"] == {}, typed


def test_a_spelling_never_comes_from_outside_the_scope(user):
    user.repository("secret")
    user.add("The codename is Nightingale")
    assert user.json("search", "nightingle")["corrections"] == {"nightingle": "nightingale"}
    user.repository("shop")
    assert user.json("search", "nightingle", status=1)["corrections"] == {}


def test_related_entries_share_more_than_a_word_or_two(user):
    folder = user.notes(STORES)
    write(folder / "eviction.md", "When memory is full, Redis evicts keys.")
    tale = "An old sailor lost his keys near harbour cranes, then sang ballads until dawn broke"
    write(folder / "tale.md", f"{tale} over misty cliffs while gulls circled fishing boats below.")
    user.memctl("wait")
    assert [each["id"] for each in user.json("show", "eviction.md")["related"]] == ["redis.md"]
    assert not user.json("show", "tale.md").get("related")


def test_no_query_fails(user):
    user.notes(STORES)
    syntax = [*'"()*:-,\\ ', " AND ", " OR ", " NOT ", "NEAR(", "tag:", "redis", "postgers"]
    dates = ["in May", "0000-00-00", "31 Feb 2020", "1900-01-01", "last week", "连接"]
    pieces = st.sampled_from(syntax + dates) | st.text(max_size=5)

    @settings(max_examples=400, suppress_health_check=list(HealthCheck))
    @given(st.lists(pieces, min_size=1, max_size=12).map("".join).filter(str.strip))
    def search(query):
        assert user.api("GET", "/v1/search", q=query)[0] == 200

    search()


@pytest.mark.parametrize("sections", [3, 3000], ids=["short", "stored in pieces"])
def test_a_hit_shows_the_right_passage_of_a_note_of_any_length(user, sections):
    filler = "Routine remarks about the quokka. " * 8
    text = "".join(f"## Part {number}\n\n{filler}\n\n" for number in range(sections))
    text += f"## Closing\n\nThe quokka guards src/vault.py:3 at the zeppelin dock. {filler * 2}\n"
    folder = user.notes({"long.md": f"---\ntitle: Log\n---\n\n{text}"})
    (hit,) = user.json("search", "quokka zeppelin")["hits"]
    assert hit["heading"] == "Closing"
    assert "zeppelin dock" in hit["snippet"]
    assert (folder / "long.md").read_text().split("\n")[hit["line"] - 1] == "## Closing"
    assert user.json("search", "log")["hits"][0]["heading"] == "Part 0"
    assert user.found("src/vault.py:3") == user.found("zepelin") == ["long.md"]
    assert user.json("show", "long.md")["body"] == text.rstrip()
    write(folder / "long.md", text.replace("zeppelin", "blimp"))
    user.memctl("wait")
    assert "blimp dock" in user.json("search", "blimp")["hits"][0]["snippet"]


@pytest.mark.parametrize(("mine", "theirs"), [(1, 9), (9, 1)])
def test_a_scope_holds_whether_it_is_the_lesser_or_the_greater_part(user, mine, theirs):
    user.notes({f"mine-{number}.md": "Kiwi" for number in range(mine)}, "mine")
    user.notes({f"theirs-{number}.md": "Kiwi" for number in range(theirs)}, "theirs")
    expected = {f"mine-{number}.md" for number in range(mine)}
    assert set(user.found("kiwi", "--vault", "mine")) == expected
    assert set(user.listed("--vault", "mine")) == expected
    assert user.found("kiwi", "--scope", "project") == []


def test_a_near_copy_is_noticed_among_notes_that_share_its_words(user):
    words = [f"{stem}{end}" for stem in ("deploy", "backup") for end in "bcdfg"]
    chance = random.Random(0)
    notes = {f"{n}.md": " ".join(chance.sample(words, 3)) + f" n{n}" for n in range(2000)}
    user.notes(notes | {"first.md": "# Runbook\n" + " ".join(words)})
    added = user.add(" ".join(words), "--title", "Runbook again", "--vault", "notes")
    assert [each["id"] for each in added["similar"]] == ["first.md"]

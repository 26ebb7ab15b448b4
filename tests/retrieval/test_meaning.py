"""Search by meaning, with the real model."""

import os
import sqlite3
from contextlib import closing

import pytest
from huggingface_hub import constants

from memd.host.settings import Settings
from tests.support.user import eventually, write

NOTES = {
    "login.md": "# Sign-in\nUsers authenticate with OAuth, and a session token expires in an hour.",
    "pool.md": "# Postgres\nThe connection pool holds at most 20 connections per worker.",
    "deploy.md": "# Releases\nWe ship to production on Tuesdays, after the staging smoke tests.",
    "car.md": "---\ntags: [home]\n---\nThe Toyota needs new tyres and an oil change by winter.",
    "style.md": "# Formatting\nIndent with four spaces and keep lines under 100 columns.",
}
VEHICLE = "automobile maintenance"  # shares no word with any note


@pytest.fixture
def notes(user, model):
    user.configure(meaning=True, model=model)
    folder = user.notes(NOTES)
    embed(user)
    return folder


def embed(user):
    return user.json("wait", "--embeddings")["meaning"]


def stored_vectors(user):
    (path,) = user.memd_home.glob("cache/meaning/*/vectors.db")
    with closing(sqlite3.connect(path)) as store:
        return {row for (row,) in store.execute("SELECT row FROM vectors")}


def test_finds_a_note_that_shares_no_word_with_the_query(user, notes):
    assert user.found(VEHICLE) == ["car.md"]
    assert user.found(VEHICLE, "--mode", "keyword") == []
    assert "5 embedded" in user.memctl("status").stdout


def test_an_unrelated_query_finds_nothing(user, notes):
    for query in ("chocolate cake recipe", "zxqv blorft", "3f9a1c7e5b", "?!"):
        assert user.found(query) == []
    stray_word = "medieval French poetry about winter romance"
    assert user.found(stray_word, "--mode", "keyword") == ["car.md"]
    assert user.found(stray_word) == []
    assert user.found("postgres zxqvblorft") == ["pool.md"]


def test_operators_filters_and_scopes_bind_results_by_meaning(user, notes):
    assert user.found(f"{VEHICLE} NOT Toyota") == []
    assert user.found(f'{VEHICLE} "smoke tests"') == ["deploy.md"]
    assert user.found(f"{VEHICLE} tag:home") == ["car.md"]
    assert user.found(VEHICLE, "--type", "todo") == []
    assert user.found(VEHICLE, "--until", "2001-01-01") == []
    user.repository("garage")
    private = user.add("The truck is due for its brake service")["id"]
    embed(user)
    assert private in user.found(VEHICLE)
    assert user.found(VEHICLE, cwd=user.repository("shop")) == ["car.md"]


def test_a_filter_reaches_past_many_nearer_notes_and_pages_agree(user, notes):
    for number in range(70):
        write(notes / f"{number}.md", f"Vehicle servicing and car repair, visit {number}.")
    embed(user)
    assert user.found(VEHICLE, "--tag", "home") == ["car.md"]
    pages = [user.found("car repair", "-n", 25, "--offset", start) for start in (0, 25, 50)]
    whole = user.found("car repair", "-n", 75)
    assert [each for page in pages for each in page] == whole
    assert len(set(whole)) >= 70


def test_an_exact_message_or_name_beats_a_note_that_is_closer_in_meaning(user, notes):
    chores = "Water the plants, buy stamps, call the dentist. " * 10
    write(notes / "diary.md", f"{chores} too many connections for worker {chores}")
    embed(user)
    assert user.found("too many connections for worker")[:2] == ["diary.md", "pool.md"]
    write(notes / "errands.md", f"{chores} PG_4412 {chores}")
    embed(user)
    assert user.found("database error PG_4412")[0] == "errands.md"


def test_the_snippet_is_the_passage_that_matched_in_meaning(user, notes):
    filler = "Invoices are filed by quarter, and receipts are scanned. " * 9
    write(
        notes / "long.md", f"## Books\n{filler}\n\n## Pets\nThe puppy sees the vet. {'Woof. ' * 20}"
    )
    embed(user)
    hit = user.json("search", "dog doctor")["hits"][0]
    assert (hit["id"], hit["heading"], hit["line"]) == ("long.md", "Pets", 4)


def test_a_real_word_is_left_for_the_model_but_a_typo_is_mended(user, notes):
    assert user.json("search", "tires", "--mode", "keyword")["corrections"] == {"tires": "tyres"}
    assert user.json("search", "tires")["corrections"] == {}
    assert user.json("search", "conection")["corrections"] == {"conection": "connection"}


def test_only_what_changed_is_embedded_again(user, notes):
    sections = [f"## Part {n}\n" + f"Sentence {n} of the plan. " * 20 for n in range(4)]
    write(notes / "plan.md", "\n".join(sections))
    embed(user)
    before = stored_vectors(user)
    (notes / "car.md").rename(notes / "toyota.md")
    user.memd("restart")
    assert embed(user)["embedded"] == 6
    assert user.found(VEHICLE) == ["toyota.md"]
    assert stored_vectors(user) == before
    write(notes / "plan.md", "\n".join(sections).replace("Part 2", "Stage 2"))
    embed(user)
    assert len(stored_vectors(user) - before) == 1


def test_a_note_without_a_vector_ranks_by_its_words(user, notes):
    added = user.add("--global", "The staging pool of workers is drained nightly")["id"]
    assert user.found("when is the staging pool drained")[0] == added


def test_another_worktree_adds_only_what_this_one_lacks(user, notes):
    user.repository()
    user.memctl("init")
    shared = user.add("The lorry needs new brakes")["id"]
    user.commit()
    user.git("worktree", "add", "-q", "../tree")
    theirs = user.add("The van is due for a service", cwd=user.home / "tree")["id"]
    embed(user)
    assert sorted(user.found(VEHICLE, "--scope", "project")) == sorted([shared, theirs])
    assert [each["vault"] for each in user.add("The lorry needs brakes")["similar"]] == ["shop"]


def test_a_purge_erases_the_vectors(user, notes):
    before = stored_vectors(user)
    secret = user.add("--global", "The safe is behind the painting")["id"]
    embed(user)
    assert stored_vectors(user) > before
    user.memctl("forget", secret, "--purge")
    assert stored_vectors(user) == before


@pytest.mark.parametrize("damaged", ["vectors.db", "model/model.onnx"])
def test_a_damaged_cache_is_made_again(user, notes, damaged):
    user.expects_failures = True
    user.memd("stop")
    (path,) = user.memd_home.glob(f"cache/meaning/*/{damaged}")
    for file in path.parent.glob(f"{path.name}*"):
        file.write_bytes(b"rubbish" * 1000)
    eventually(lambda: user.memctl("wait", "--embeddings", status=None).returncode == 0)
    assert user.found(VEHICLE) == ["car.md"]


def test_the_setting_applies_from_the_next_call(user, notes, model):
    user.configure(meaning=False)
    assert user.found(VEHICLE) == []
    assert "`meaning` is false" in embed(user)["reason"]
    user.configure(meaning=True, model=model)
    assert embed(user)["state"] == "ready"
    assert user.found(VEHICLE) == ["car.md"]


def test_the_default_model_comes_from_the_hub_cache(user, model):
    if os.environ.get("MEMD_TEST_MODEL"):
        pytest.skip("the model is not taken from the Hugging Face cache")
    user.env |= {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}
    write(user.memd_home / "settings.toml", "")
    user.notes(NOTES)
    assert embed(user)["model"] == Settings().model
    assert user.found(VEHICLE) == ["car.md"]


@pytest.mark.parametrize(
    ("name", "cause"), [(Settings().model, "cannot be downloaded"), ("~/none", "tokenizer.json")]
)
def test_without_the_model_search_goes_by_keyword_and_status_says_why(user, name, cause):
    user.env |= {"HF_HUB_CACHE": str(user.home / "empty"), "HF_HUB_OFFLINE": "1"}
    user.configure(meaning=True, model=name)
    user.notes(NOTES)
    assert cause in user.memctl("wait", "--embeddings", status=2).stderr
    assert cause in user.memctl("status").stdout
    assert user.json("status")["state"] == "ready"
    assert user.found("connection pool") == ["pool.md"]


def test_the_prompt_hook_speaks_only_when_a_note_bears_on_the_prompt(user, notes):
    assert "pool.md" in user.ids_in(
        user.hook("prompt", prompt="Can I raise the size of the Postgres pool?")
    )
    assert "login.md" in user.ids_in(
        user.hook("prompt", prompt="why do users lose their session so soon")
    )
    for prompt in ("thanks, looks good", "write a haiku about winter and change", "run the tests"):
        assert user.hook("prompt", prompt=prompt) == ""


def test_related_entries_are_close_in_meaning(user, notes):
    write(notes / "van.md", "Book the garage: our van is due for servicing, brakes and tires.")
    embed(user)
    assert [each["id"] for each in user.json("show", "van.md")["related"]] == ["car.md"]
    assert not user.json("show", "style.md").get("related")

"""The review queue and its actions."""

import shlex
from contextlib import closing
from unittest.mock import Mock

from memd.access.usage import Usage
from memd.vaults.registry import Registry
from tests.support.user import write

RUFF = "Format Python with ruff, not black"
BLACK = "Format Python with black, not ruff"


def queue(user, *arguments):
    items = user.json("review", *arguments, status=None)["items"]
    return [(item["kind"], *(each["id"] for each in item["entries"])) for item in items]


def note(kind, title, updated="2020-01-01"):
    return f"---\ntype: {kind}\nupdated: {updated}\n---\n# {title}\n"


def test_the_queue_has_each_kind_and_a_dismissal_lasts_until_the_item_changes(user):
    shop = user.repository()
    write(shop / "tax.py", "RATE = 19\n")
    user.notes({"paint.md": note("todo", "Paint the shed"), "ruff.md": note("note", RUFF)})
    black = user.add(BLACK)["id"]
    stale = user.add("VAT is nineteen", "--evidence", "tax.py:1")["id"]
    dead = user.add("Refunds round down", "--evidence", "nope.py:10-20")["id"]
    user.add("Water the plants", "--type", "todo")
    write(shop / "tax.py", "RATE = 20\n")
    items = [
        ("conflict", black, "ruff.md"),
        ("stale", stale),
        ("citation", dead),
        ("todo", "paint.md"),
    ]
    assert queue(user) == items
    assert queue(user, "--kind", "todo") == items[3:]
    for _, *ids in items:
        user.memctl("review", "keep", *ids)
    user.memd("restart")
    assert "Nothing to review" in user.memctl("review", status=1).stderr
    write(shop / "tax.py", "RATE = 21\n")
    user.memctl("review", "keep", "ruff", black, "--undo")
    assert queue(user) == items[:2]


def test_the_printed_command_replaces_the_older_entry(user, vault):
    user.add(RUFF, "--vault", vault)
    user.add(BLACK, "--vault", vault)
    ((_, newer, older),) = queue(user, "--kind", "conflict")
    printed = user.memctl("review").stdout.splitlines()
    user.run(*shlex.split(next(line for line in printed if "review replace" in line)))
    assert newer in user.listed()
    assert older not in user.listed()
    assert queue(user, "--kind", "conflict") == []


def test_a_merge_keeps_what_each_entry_says(user, vault):
    old = user.add("Deploys", "--body", "Tag first.\n\nNever on Friday.", "--vault", vault)["id"]
    new = user.add("Deploys", "--body", "Tag first.\n\nTell support.", "--vault", vault)["id"]
    merged = user.json("review", "merge", old, new)
    assert merged["body"].endswith("Tag first.\n\nTell support.\n\nNever on Friday.")
    assert user.found("friday") == [merged["id"]]
    assert "itself" in user.memctl("review", "merge", merged["id"], merged["id"], status=2).stderr


def test_an_entry_that_is_offered_often_and_never_opened(user):
    entry = user.add("VAT is nineteen", "--global")["id"]
    vault = Registry(user.memd_home / "data/registry.json").vault("global")
    for offers in (9, 1):
        assert queue(user) == []
        with closing(Usage(user.memd_home / "data/usage.sqlite")) as usage:
            usage.record_offered("one", "prompt", [(vault, Mock(id=entry, type="note"))] * offers)
    assert queue(user) == [("unused", entry)]
    user.memctl("show", entry)
    assert queue(user) == []


def test_one_subject_in_other_words_is_found_by_meaning(user, model):
    user.configure(meaning=True, model=model)
    for text in ("Prices are in cents", "We ship on Tuesdays"):
        assert "similar" not in user.add(text, "--global")
    user.memctl("wait", "--embeddings")
    old = user.add("The database pool is limited to twenty connections", "--global")
    new = user.add("Postgres allows each worker at most 50 connections", "--global")
    assert "similar" not in old
    assert [each["id"] for each in new["similar"]] == [old["id"]]
    assert [set(item[1:]) for item in queue(user)] == [{new["id"], old["id"]}]
    assert "similar" not in user.add("Lunch is at noon", "--global")

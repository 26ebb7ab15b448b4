"""The review queue and its actions."""

import shlex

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

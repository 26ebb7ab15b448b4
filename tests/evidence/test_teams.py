"""Evidence in a team's repository: authors, branches, and code that moves between files."""

from pathlib import Path

import pytest

from tests.evidence.test_commands import stale
from tests.support.user import eventually, write

NET = "def net(price):\n    rate = 0.8\n    return round(price * rate, 2)\n"
GROSS = "def gross(price):\n    rate = 1.2\n    return math.ceil(price * rate)\n"


@pytest.fixture
def notes(user):
    """The ids of two committed entries, which cite one function each."""
    write(user.repository() / "tax.py", NET + GROSS)
    user.memctl("init")
    net = user.add("Net prices drop a fifth", "--evidence", "tax.py:1-3")["id"]
    gross = user.add("Gross amounts are rounded up", "--evidence", "tax.py:4-6")["id"]
    user.memctl("wait")
    user.commit()
    return net, gross


def change(user, **files):
    for name, text in files.items():
        write(user.cwd / f"{name}.py", text)
    user.commit()


def test_only_a_shared_entry_gets_an_author(user, notes):
    assert "author" not in user.json("show", notes[0])
    user.git("config", "user.name", "Test: User")
    shared, private = user.add("Ship on Tuesdays"), user.add("Use vim", "--global")
    assert (shared["author"], private.get("author")) == ("Test: User", None)
    assert user.json("move", private["id"])["author"] == "Test: User"
    user.memctl("validate")


def test_evidence_that_leads_nowhere_gets_a_warning(user, notes):
    evidence = ("nope.py:10-20", "tax.py:5-9", "tax.py:6", "https://example.com/a", "the meeting")
    written = user.add("Refunds", *(f"--evidence={each}" for each in evidence))
    assert written["warnings"] == [
        "nope.py:10-20 names a file that is not in the checkout",
        "tax.py:5-9 goes past the end of its file, which is at line 6",
    ]
    assert "nope.py" in user.json("edit", written["id"], "--evidence", "nope.py")["warnings"][0]
    change(user, tax=NET)
    assert "Warning: tax.py:4-6 goes past the end" in user.memctl("confirm", notes[1]).stdout


def test_code_that_moved_unchanged_to_another_file_is_not_stale(user, notes):
    write(user.cwd / "tax.py", GROSS)
    assert stale(user) == [notes[0]]
    write(user.cwd / "net.py", f"import math\n{NET}")
    assert stale(user) == []
    user.commit()
    user.memd("restart")
    eventually(lambda: "is now at net.py:2-4" in user.memctl("search", "fifth").stdout)
    change(user, net=NET.replace("0.8", "0.9"))
    assert stale(user) == [notes[0]]
    change(user, net=NET)
    assert user.json("confirm", notes[0])["evidence"] == ["net.py:1-3"]


def test_an_older_copy_or_a_quotation_is_no_move(user, notes):
    change(user, legacy=NET)
    write(user.cwd / "notes.md", NET)
    change(user, tax=GROSS)
    assert stale(user) == [notes[0]]


def test_a_branch_answers_only_for_what_it_made_stale(user, notes):
    net, gross = notes
    old = NET.replace("0.8", "0.9")
    change(user, tax=old + GROSS)
    user.git("switch", "-qc", "work")
    change(user, tax=f"import math\n{old}{GROSS}")
    assert stale(user, "--base", "main", status=0) == []
    change(user, tax=f"import math\n{old}{GROSS.replace('1.2', '1.3')}")
    assert set(stale(user)) == {net, gross}
    assert stale(user, "--base", "main", status=1) == [gross]
    user.memctl("confirm", gross)
    assert stale(user, "--base", "main", status=0) == []
    assert "knows no commit" in user.memctl("stale", "--base=--nope", status=2).stderr


def test_a_branch_answers_for_code_that_had_moved_before_it(user, notes):
    change(user, tax=GROSS, net=NET)
    change(user, net=NET.replace("0.8", "0.9"))
    assert stale(user, "--base", "HEAD^", status=1) == [notes[0]]


def test_a_shallow_clone_says_that_it_cannot_tell(user, notes, new_user):
    user.git("switch", "-qc", "work")
    change(user, tax=NET.replace("0.8", "0.9") + GROSS)
    job = new_user()
    job.git("clone", "-q", "--depth=1", "--no-single-branch", Path(user.cwd).as_uri(), "shop")
    job.cwd = job.home / "shop"
    assert "shallow" in job.memctl("stale", status=1).stderr
    assert "--unshallow" in job.memctl("stale", "--base", "origin/main", status=2).stderr
    job.git("fetch", "-q", "--unshallow")
    assert stale(job, "--base", "origin/main", status=1) == [notes[0]]

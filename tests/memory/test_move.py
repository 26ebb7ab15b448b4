"""Moving an entry to another vault."""

import sys
from itertools import count
from pathlib import Path

from tests.conversations.transcripts import ClaudeTranscript
from tests.support.user import contents, write

CRASHED = 9
# Moves a note, and dies just before the fsync whose number it is given.
MOVE = f"""
import itertools, os, sys
from memd.core import Memory
from memd.host.places import Places
from memd.memory.move import MoveRequest, move

with Memory(Places.from_environment(), in_daemon=False) as memory:
    writer, steps = memory.writer, itertools.count(1)
    os.fsync = lambda _: next(steps) == int(sys.argv[2]) and os._exit({CRASHED})
    move(writer, MoveRequest(id=sys.argv[1], vault="target"))
"""


def test_an_entry_moves_into_each_format_and_back(user, vault):
    side = user.notes({}, "side").name
    first = user.add(
        "Carts expire", "--body", "After a week.", "--type", "decision", "--vault", side
    )
    moved = user.json("move", first["id"], "--vault", vault)
    assert not Path(first["path"]).exists()
    assert user.found("carts") == [moved["id"]]
    assert user.json("show", moved["id"])["vault"] != side
    back = user.json("move", moved["id"], "--vault", side)
    assert (back["title"], back["type"]) == ("Carts expire", "decision")
    assert "After a week." in back["body"]
    assert user.found("carts") == [back["id"]]
    assert user.json("restore", status=None)["entries"] == []
    assert user.json("status")["problems"] == []


def test_the_id_the_links_and_the_baseline_go_with_it(user):
    shop = user.repository()
    write(shop / "tax.py", "RATE = 19\n")
    old = user.add("VAT is 16")["id"]
    entry = user.add("VAT is 19", "--evidence", "tax.py:1", "--supersedes", old)
    linker = user.add(f"Invoices follow [[{entry['vault']}:{entry['id']}]]")["id"]
    content = Path(entry["path"]).read_bytes()
    write(shop / "tax.py", "RATE = 20\n")
    moved = user.json("move", entry["id"], "--global")
    assert (moved["id"], moved["vault"]) == (entry["id"], "global")
    assert Path(moved["path"]).read_bytes() == content
    shown = user.json("show", entry["id"])
    assert shown["stale"]
    assert [each["id"] for each in shown["backlinks"]] == [linker]
    assert old not in user.listed()
    assert "already" in user.memctl("move", entry["id"], "--global", status=2).stderr


def test_a_crash_at_any_step_loses_nothing_and_a_second_move_finishes(user):
    source, target = user.notes({}, "source"), user.notes({}, "target")
    user.memd("stop")
    for step in count(1):
        name, text = f"{step}.md", f"# Note {step}\n"
        write(source / name, text)
        arguments = (sys.executable, "-c", MOVE, name)
        if user.run(*arguments, step, status=None).returncode != CRASHED:
            break
        copies = [each / name for each in (source, target) if (each / name).exists()]
        assert {each.read_text() for each in copies} == {text}
        if source / name in copies:
            user.run(*arguments, 0)
        assert [(each / name).exists() for each in (source, target)] == [False, True]
    assert step > 3
    assert (target / name).read_text() == text


def test_a_name_that_is_taken_or_a_credential_stops_a_move(user):
    source = user.notes({"a.md": "# Ours", "b.md": "password = 'hT7xq92LmZp4'"}, "source")
    target = user.notes({"a.md": "# Theirs"}, "target")
    before = contents(source), contents(target)
    assert "exists" in user.memctl("move", "a.md", "--vault", "target", status=2).stderr
    assert "credential" in user.memctl("move", "b.md", "--vault", "target", status=2).stderr
    assert (contents(source), contents(target)) == before


def test_a_turn_is_kept_as_a_note(user):
    ClaudeTranscript(user.home, user.repository()).turn("Why cents?", "Floats lose pennies.")
    user.memctl("history", "import")
    (turn,) = user.listed("--type", "conversation")
    note = user.json("move", turn, "--title", "Prices are in cents", "--type", "decision")
    assert (note["type"], note["links"]) == ("decision", [turn])
    assert note["body"] == "Why cents?\n\n> Floats lose pennies."
    assert set(user.found("pennies")) == {note["id"], turn}

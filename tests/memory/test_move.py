"""Moving an entry to another vault."""

from pathlib import Path

from tests.support.user import write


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

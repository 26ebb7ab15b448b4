"""References follow an entry that a merge renames."""

from tests.sync.machines import NOTE, entry


def referring(stem, target):
    header = f"---\nid: {stem}\nsupersedes: [{target}]\nresolves: [global:{target}]\n---\n"
    return f"{header}\nSee [[{target}|this]], [[notebook]] and the word note.\n"


def test_each_machine_s_references_keep_their_target(a, b, remote):
    for machine, name in ((a, "a"), (b, "b")):
        machine.write(NOTE, entry(f"from {name}"))
        machine.write(f"global/entries/{name}.md", referring(name, "note"))
        machine.write("global/entries/twin.md", referring("twin", "note") + name)
    b.write("projects/shop/entries/shop.md", referring("shop", "note"))
    b.write("projects/blog/entries/note.md", entry("the blog's own"))
    b.write("projects/blog/entries/blog.md", "---\nsupersedes: [note]\n---\n")
    for machine in (a, b, a):
        machine.sync.set_private_remote(remote)
        machine.now()
    notes = a.notes()
    [renamed] = (name[:-3] for name in notes if name.startswith("note-"))
    [twin] = (name[:-3] for name in notes if name.startswith("twin-"))
    assert notes[f"{renamed}.md"] == entry("from b", renamed)
    assert notes["a.md"] == referring("a", "note")
    assert notes["twin.md"] == referring("twin", "note") + "a"
    assert notes["b.md"] == referring("b", renamed)
    assert notes["shop.md"] == referring("shop", renamed)
    assert notes[f"{twin}.md"] == referring(twin, renamed) + "b"
    assert notes["blog.md"] == "---\nsupersedes: [note]\n---\n"


def test_a_link_follows_a_renamed_asset(a, b, remote):
    for machine, name in ((a, "a"), (b, "b")):
        machine.write("global/assets/my plan.svg", name)
        machine.write(f"global/entries/{name}.md", "![plan](../assets/my%20plan.svg)")
        machine.sync.set_private_remote(remote)
        machine.now()
    for name in "ab":
        address = b.notes()[f"{name}.md"].removeprefix("![plan](")[:-1].replace("%20", " ")
        assert (b.private / "global/entries" / address).read_text() == name

"""Every command that takes an id takes a handle, and a handle means one entry only."""

import re

from tests.support.user import write


def briefed(user):
    """The handles in the briefing, by the first word of each line."""
    lines = re.findall(r"^- \[([a-z2-7]{8})\] (\w+)", user.memctl("briefing").stdout, re.MULTILINE)
    return {word: handle for handle, word in lines}


def test_a_handle_serves_from_the_first_edit_to_the_purge(user):
    user.repository()
    entry = user.add("Tabs are wrong", "--type", "convention")["id"]
    handle = briefed(user)["Tabs"]
    assert user.json("edit", handle, "--title", "Tabs are right")["id"] == entry
    user.stop()
    assert user.json("show", handle)["title"] == "Tabs are right"
    assert user.json("forget", handle)["id"] == entry
    user.add("Spaces are wrong", "--type", "convention")
    user.memctl("show", handle, status=1)
    assert user.json("restore", handle)["id"] == entry
    user.memctl("forget", handle)
    assert user.json("forget", handle, "--purge")["purged"]
    user.memctl("restore", handle, status=1)


def test_the_markdown_names_entries_by_id_and_namesakes_are_told_apart(user):
    user.notes({"rule.md": "---\ntype: convention\n---\n# First"}, "one")
    user.notes({"rule.md": "---\ntype: convention\n---\n# Second"}, "two")
    todo = user.add("Third", "--type", "todo", "--global")["id"]
    handles = briefed(user)
    assert user.json("show", handles["Second"])["vault"] == "two"
    new = user.add("Fourth", "--type", "convention", "--global", "--supersedes", handles["Second"])
    assert (new["supersedes"], new.get("warnings")) == (["two:rule.md"], None)
    assert user.json("edit", new["id"], "--resolves", handles["Third"])["resolves"] == [todo]
    assert set(briefed(user)) == {"First", "Fourth"}
    assert user.json("show", handles["Second"])["superseded_by"] == [new["id"]]


def test_an_entry_that_is_named_like_a_handle_cannot_take_its_place(user):
    folder = user.notes({"rule.md": "---\ntype: convention\n---\n# First"})
    handle = briefed(user)["First"]
    write(folder / f"{handle}.md", "# Other")
    assert "notes:rule.md" in user.memctl("show", handle, status=2).stderr


def test_a_handle_holds_in_every_worktree_and_in_no_other_project(user):
    shop = user.repository()
    user.memctl("init")
    user.add("Cents only", "--type", "convention")
    handle = briefed(user)["Cents"]
    user.commit()
    user.git("worktree", "add", "-q", user.home / "branch")
    for folder in (user.home / "branch", shop):
        assert user.json("show", handle, cwd=folder)["path"].startswith(f"{folder}/")
    user.repository("other")
    user.memctl("show", handle, status=1)


def test_hooks_and_reads_are_counted(user):
    write(user.repository() / "src/tax.py", "RATE = 1\n")
    entry = user.add("Rates are frozen", "--type", "convention", "--evidence", "src/tax.py")["id"]
    user.memctl("briefing")  # a person looks; no agent is told
    user.hook("session-start")
    user.hook("file", session_id="two", tool_name="Read", tool_input={"file_path": "src/tax.py"})
    assert "in 1 briefing and offered 1 time" in user.memctl("show", entry).stdout
    user.stop()
    usage = user.json("show", entry)["usage"]
    assert (usage["briefed"], usage["offered"], usage["opened"]) == (1, 1, 1)

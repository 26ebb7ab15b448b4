import pytest

from tests.support.credentials import Credentials

TOKEN, OTHER = Credentials(1).token(), Credentials(2).token()
LABELLED, PASSWORD = Credentials(3).labelled("environment")


def test_the_reply_shows_each_changed_line_and_no_secret(user):
    body = f"Deploy with {TOKEN} on Fridays\nthen tea\n{LABELLED}\nWe write [REDACTED] for keys"
    reply = user.memctl("add", body, "--global").stdout
    assert reply.splitlines()[1:] == [
        "Replaced with [REDACTED]: GitHub token, password.",
        "  Deploy with [REDACTED] on Fridays",
        "  DB_PASSWORD=[REDACTED]",
        "If that is no credential, `--allow-secrets` writes the text as it is.",
    ]
    entry = user.add(f"{'long ' * 100}{TOKEN}{' line' * 100}", "--global")
    assert entry["redacted_lines"] == [f"…{'long ' * 20}[REDACTED]{' line' * 20}…"]


def test_a_title_labels_the_value_below_it(user):
    entry = user.add("--title", f"The password is\n{PASSWORD} for now", "--global")
    assert entry["title"] == "The password is [REDACTED] for now"
    entry = user.add("--title", "Staging password", "--body", PASSWORD, "--global")
    assert (entry["title"], entry["body"]) == ("Staging password", "[REDACTED]")


def test_a_person_can_write_it_anyway(user):
    folder = user.notes({"a.md": "Old\n"})
    user.memctl("edit", "a.md", "--body", f"Edited {TOKEN}", "--allow-secrets")
    assert TOKEN in (folder / "a.md").read_text()
    for command in (["add", "--global"], ["pin"], ["save", "--outcome"]):
        entry = user.json(*command, f"Run {command[0]} with {TOKEN}", "--allow-secrets")
        assert "redacted" not in entry
        with open(entry["path"]) as file:
            assert TOKEN in file.read()
    assert TOKEN not in user.memctl("search", "run", "--json").stdout


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_keeps_the_lines_that_were_shown_redacted(user, line_end):
    text = f"# Runbook\n\nkey {TOKEN}\nkey {OTHER}\nteh end\n".replace("\n", line_end)
    file = user.notes({"a.md": text}) / "a.md"
    shown = user.json("show", "a.md")["body"]
    user.memctl("edit", "a.md", "--body", f"{shown.replace('teh', 'the')}\n{LABELLED}")
    edited = f"{text.replace('teh', 'the')}DB_PASSWORD=[REDACTED]{line_end}"
    assert file.read_bytes() == edited.encode()

    body = user.json("show", "a.md")["body"].replace("key", "old key", 1)
    assert "overwrite" in user.memctl("edit", "a.md", "--body", body, status=2).stderr
    assert file.read_bytes() == edited.encode()


def test_the_editor_redacts_only_what_was_typed(user):
    text = f"\ufeff# Runbook\r\n\r\n{LABELLED}\r\nnew key: TODO\r\n\r\n"
    file = user.notes({"a.md": text}) / "a.md"
    user.memctl("edit", "a.md", env={"EDITOR": f"sed -i.old s/TODO/{TOKEN}/"})
    assert file.read_bytes() == text.replace("TODO", "[REDACTED]").encode()

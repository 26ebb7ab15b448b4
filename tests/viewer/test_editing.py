"""The editor changes what was typed and nothing else, whatever happens on disk meanwhile."""

import pytest
from playwright.sync_api import expect

from tests.support.credentials import Credentials
from tests.support.user import write
from tests.viewer.browser import button, note, serve, visit

pytestmark = pytest.mark.usefixtures("meaning")

TAGGED = "---\ntitle: Tags\ntags:\n  - Ops # a remark\n  - API\n---\n\nAbout #inline things.\n"
RAGGED = b"Caf\xe9 au lait  \r\nis old\nand hot \t\r\n\r\nThe end"


def edit(page, name, **place):
    """Open the editor, from the entry's own page."""
    visit(page, id=name, **place)
    expect(page.locator("main aside")).to_contain_text(name)
    page.keyboard.press("e")
    expect(page.locator("main h1")).to_have_text("Edit entry")


def change(page, label, old, new):
    field = page.get_by_label(label, exact=True)
    field.fill(field.input_value().replace(old, new))


def save(page):
    button(page, "Save").click()
    expect(page.locator("main aside")).to_be_visible()


def objection(page):
    return page.get_by_role("alert").last


def test_an_edit_keeps_every_other_byte(user, page):
    notes = user.notes({"tags.md": TAGGED, "ragged.md": RAGGED})
    page.goto(serve(user))
    edit(page, "tags.md")
    change(page, "Tags", "api", "api, new")
    save(page)
    expected = TAGGED.replace("API\n", "API\n  - new\n")
    assert (notes / "tags.md").read_text() == expected

    edit(page, "tags.md")
    change(page, "Tags", "inline", "")
    button(page, "Save").click()
    expect(objection(page)).to_contain_text("#inline is written in the text")
    assert (notes / "tags.md").read_text() == expected
    change(page, "Body", "#inline", "other")
    save(page)
    expect(page.locator("main .tags a")).to_have_text(["#ops", "#api", "#new"])

    edit(page, "ragged.md")
    change(page, "Body", "old", "new")
    save(page)
    assert (notes / "ragged.md").read_bytes() == RAGGED.replace(b"old", b"new")


def test_changes_on_disk_during_an_edit_are_merged_and_a_deleted_file_comes_back(user, page):
    text = note("Alpha", "One.\n\nTwo.", author="Kim", supersedes="[old.md]")
    file = user.notes({"a.md": text, "old.md": "Old."}) / "a.md"
    page.goto(serve(user))
    edit(page, "a.md")
    change(page, "Body", "One", "Mine")
    write(file, f"{text}Appended.\n")
    button(page, "Save").click()
    expect(page.locator(".diff ins")).to_contain_text("Appended.")
    assert file.read_text() == f"{text}Appended.\n"
    button(page, "Merge with mine").click()
    expect(page.get_by_label("Body")).to_have_value("Mine.\n\nTwo.\nAppended.")
    save(page)
    merged = f"{text}Appended.\n".replace("One", "Mine")
    assert file.read_text() == merged

    edit(page, "a.md")
    change(page, "Body", "Two", "Three")
    file.unlink()
    button(page, "Save it again").click()
    expect(page.locator(".prose")).to_contain_text("Three.")
    assert file.read_text() == merged.replace("Two", "Three")


def test_a_journal_entry_keeps_its_id_its_place_and_both_sides_of_a_conflict(user, page):
    user.repository()
    user.memctl("init", "--format", "journal")
    todo = user.add("--vault", "journal", "--type", "todo", "Renew the old certificate")
    user.add("--vault", "journal", "Runbook at https://example.org/run")
    user.add("--global", "Renewed it", "--resolves", todo["id"])
    journal = user.home / todo["path"]
    page.goto(serve(user))

    edit(page, todo["id"])
    expect(page.get_by_label("Tags")).to_be_hidden()
    change(page, "Body", "old", "new")
    save(page)
    expect(page.locator("main h1")).to_have_text("Renew the new certificate")
    expect(page.locator("main .callout")).to_have_text("Resolved by Renewed it.")
    page.go_back()
    expect(page.locator("main aside")).to_contain_text(todo["id"])

    before = journal.read_bytes()
    button(page, "Forget").dblclick()
    expect(page.locator("#toast")).to_contain_text("Forgot")
    button(page, "Undo").click()
    expect(page.locator("#toast")).to_contain_text("Restored")
    assert journal.read_bytes() == before

    page.locator(".row", has_text="Runbook").click()
    expect(page.locator(".prose a")).to_have_attribute("href", "https://example.org/run")
    page.keyboard.press("e")
    change(page, "Body", "Runbook", "Manual")
    write(journal, before.replace(b"Runbook", b"Guide"))
    expect(page.locator(".diff ins")).to_contain_text("Guide at")
    button(page, "Merge with mine").click()
    expect(objection(page)).to_contain_text("Both sides changed")
    both = page.get_by_label("Body").input_value()
    assert "Manual at" in both
    assert "Guide at" in both
    page.get_by_label("Body").fill("Manual and guide")
    save(page)
    assert journal.read_bytes() == before.replace(
        b"Runbook at https://example.org/run", b"Manual and guide"
    )


def test_the_editor_objects_early_and_mends_a_broken_header(user, page):
    secret = note("Deploy", f"Use {Credentials(1).token()} here.")
    notes = user.notes({"secret.md": secret, "broken.md": "---\ntitle: [oops\n---\n\nText.\n"})
    write(user.repository() / "CLAUDE.md", "# Rules\n\nUse tabs.\n")
    page.goto(serve(user))
    edit(page, "secret.md")
    change(page, "Body", "here", "there")
    expect(objection(page)).to_contain_text("credential")
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Cancel").click()

    edit(page, "broken.md")
    change(page, "Body", "[oops", "Mended")
    save(page)
    expect(page.locator("main h1")).to_have_text("Mended")
    assert (notes / "broken.md").read_text() == "---\ntitle: Mended\n---\n\nText.\n"

    page.locator(".row", has_text="Use tabs").click()
    expect(page.locator("main .actions")).to_contain_text("Read-only")
    page.goto(f"{page.url}&view=edit")
    expect(page.locator("main")).to_contain_text("read-only to memd")
    page.get_by_role("link", name="New entry").click()
    expect(page.locator("[name=vault] option")).to_have_text(
        ["This project's usual", "notes", "global"]
    )


def test_the_trash_restores_the_very_copy_that_was_chosen(user, page):
    file = user.notes({}) / "a.md"
    for word in ("Older", "Newer"):
        write(file, note(word))
        user.memctl("forget", "a.md")
    page.goto(serve(user, view="trash"))
    button(page, "Restore Older").click()
    expect(page.locator("main h1")).to_have_text("Older")
    assert file.read_text() == note("Older")

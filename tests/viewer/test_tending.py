"""Adding, editing, forgetting and restoring in the browser."""

from playwright.sync_api import expect

from tests.viewer.browser import button, serve, titles

NOTE = "---\r\ntitle: Alpha # a remark\r\nowner: me\r\n---\r\n\r\nFirst.\r\n"


def test_an_entry_is_previewed_and_added_where_the_command_would_add_it(user, page):
    user.repository()
    page.goto(serve(user))
    page.get_by_role("link", name="Write the first entry").click()
    button(page, "Save").click()
    expect(page.get_by_role("alert").last).to_contain_text("nothing to remember")

    page.get_by_label("Title").fill("Deploy on Tuesdays")
    page.get_by_label("Tags").fill("ops, release")
    page.get_by_label("Body").fill("Never on **Fridays**.")
    button(page, "Preview").click()
    expect(page.locator(".preview strong")).to_have_text("Fridays")
    page.keyboard.press("Control+Enter")

    expect(page.locator("main h1")).to_have_text("Deploy on Tuesdays")
    expect(titles(page)).to_have_text(["Deploy on Tuesdays"])
    (entry,) = user.json("list")["entries"]
    assert (entry["tags"], entry["vault"]) == (["ops", "release"], user.add("Another")["vault"])

    page.keyboard.press("n")
    page.get_by_label("Body").fill(f"[[{entry['id']}]] [[Nothing]]")
    button(page, "Preview").click()
    expect(page.locator(".preview .dangling")).to_have_text(["Nothing"])


def test_an_edit_changes_only_what_was_edited(user, page):
    notes = user.notes({"a.md": NOTE})
    page.goto(serve(user, id="a.md"))
    expect(page.locator(".prose")).to_have_text("First.")
    page.keyboard.press("e")
    page.get_by_label("Body").fill("Second.")

    page.get_by_role("link", name="Trash").click()  # a draft outlives its page
    expect(page.locator("main h1")).to_have_text("Trash")
    page.go_back()
    expect(page.get_by_label("Body")).to_have_value("Second.")
    button(page, "Save").click()

    expect(page.locator(".prose")).to_have_text("Second.")
    assert (notes / "a.md").read_bytes().decode() == NOTE.replace("First", "Second")


def test_a_forgotten_entry_comes_back_by_undo_or_from_the_trash(user, shop, page):
    file = shop / "entries/run-tests.md"
    content = file.read_bytes()
    page.goto(serve(user, id="run-tests"))
    button(page, "Forget").click()
    expect(page.locator("#toast")).to_contain_text("Forgot")
    assert not file.exists()
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_contain_text("Restored")

    button(page, "Forget").click()
    expect(page.locator("#toast")).to_contain_text("Forgot")
    expect(titles(page).get_by_text("How to run the tests")).to_have_count(0)
    page.get_by_label("Project", exact=True).select_option(label="All memory")
    page.get_by_role("link", name="Trash").click()
    button(page, "Restore How to run the tests").click()
    expect(page.locator("main h1")).to_have_text("How to run the tests")
    assert file.read_bytes() == content


def test_a_very_long_entry_is_shown_whole_and_keeps_its_body_when_retitled(user, page):
    body = "".join(f"Line {number} <b>\n" for number in range(40_000))
    notes = user.notes({"a.md": f"---\ntitle: Long\n---\n\n{body}"})
    page.goto(serve(user, id="a.md"))
    assert page.locator(".prose pre").text_content() == body.rstrip()
    page.keyboard.press("e")
    expect(page.get_by_label("Body")).to_be_disabled()
    page.get_by_label("Title").fill("Longer")
    button(page, "Save").click()
    expect(page.locator("main h1")).to_have_text("Longer")
    assert (notes / "a.md").read_text() == f"---\ntitle: Longer\n---\n\n{body}"

"""Closing, moving, replacing, pinning and citing, and the review queue."""

import pytest
from playwright.sync_api import expect

from tests.support.user import write
from tests.viewer.browser import button, note, serve, titles

pytestmark = pytest.mark.usefixtures("meaning")


def test_a_todo_is_closed_and_moved_and_a_decision_is_replaced(user, shop, page):
    todo = user.add("--type", "todo", "Renew the certificate")
    page.goto(serve(user, id=todo["id"]))
    row = titles(page).get_by_text("Renew the certificate")
    button(page, "Done").dblclick()
    expect(page.locator("main .callout")).to_have_text("This is done.")
    expect(row).to_have_count(0)
    assert todo["id"] not in user.listed()
    button(page, "Reopen").click()
    expect(row).to_be_visible()

    for choice, vault in (("global", "global"), ("shop", "shop")):
        button(page, "Move").click()
        page.locator(".menu").get_by_role("button", name=choice).click()
        expect(page.locator("main aside dd").first).to_have_text(vault)
        assert user.json("show", todo["id"])["vault"] == vault

    titles(page).get_by_text("Postgres").click()
    page.get_by_role("link", name="Replace", exact=True).click()
    page.get_by_label("Title").fill("Carts live in SQLite")
    button(page, "Save").click()
    expect(page.locator(".chain li")).to_have_count(3)
    expect(page.locator(".chain strong")).to_have_text("Carts live in SQLite")
    assert "2026-04-02-carts-in-postgres" not in user.listed()


def test_evidence_is_checked_as_it_is_typed_and_labels_keep_a_stale_entry_stale(user, shop, page):
    code = write(user.cwd / "tax.py", "RATE = 19\n")
    page.goto(serve(user, view="new"))
    page.get_by_label("Title").fill("The rate is a constant")
    warning = page.get_by_role("alert").last
    for evidence, fault in {
        "nope.py:10-20": "not in the checkout",
        "tax.py:9": "past the end",
    }.items():
        page.get_by_label("Evidence").fill(evidence)
        expect(warning).to_contain_text(fault)
    page.get_by_label("Evidence").fill("tax.py:1")
    expect(warning).to_be_empty()
    button(page, "Save").click()
    expect(page.locator("main aside")).to_contain_text("tax.py:1")

    write(code, "RATE = 21\n")
    expect(page.locator(".callout.stale")).to_be_visible()
    page.keyboard.press("e")
    page.get_by_label("Tags").fill("tax")
    page.get_by_label("Pinned").check()
    button(page, "Save").click()
    expect(page.locator("main .tags a")).to_have_text(["#tax", "#pinned"])
    expect(page.locator(".callout.stale")).to_be_visible()
    pins = user.hook("session-start").partition("## Pinned")[2].partition("##")[0]
    assert "The rate is a constant" in pins


def test_each_item_of_the_review_is_settled_in_place(user, page):
    code = write(user.repository() / "tax.py", "RATE = 19\n")
    notes = user.notes(
        {
            "black.md": note("Format with black", "Format Python code with black, not ruff."),
            "ruff.md": note("Format with ruff", "Format Python code with ruff, not black."),
            "tue.md": note("Tuesday deploys", "We deploy to production on Tuesdays."),
            "day.md": note("Deploy day", "We deploy to production on Tuesdays, before noon."),
            "todo.md": note("Water the fern", type="todo", updated="2020-01-01"),
        }
    )
    user.add("The rate is a constant", "--evidence", "tax.py:1")
    user.add("Invoices are numbered", "--evidence", "nope.py:3")
    write(code, "RATE = 21\n")
    page.goto(serve(user))
    page.get_by_role("link", name="Review").click()
    cards = page.locator("main .card")
    expect(cards).to_have_count(5)

    def settle(title, action, undo=False):
        card = cards.filter(has_text=title)
        side = card if action.startswith("Keep") else card.locator(".side", has_text=title)
        button(side, action).click()
        expect(card).to_have_count(0)
        if undo:
            button(page, "Undo").click()
            expect(card).to_have_count(1)

    settle("Format with ruff", "Keep both", undo=True)
    settle("Format with ruff", "Replace the other")
    assert user.json("show", "black.md")["superseded_by"] == ["ruff.md"]
    before = (notes / "tue.md").read_text()
    settle("Tuesday deploys", "Merge into this", undo=True)
    assert (notes / "tue.md").read_text() == before
    settle("Tuesday deploys", "Merge into this")
    assert "before noon" in (notes / "tue.md").read_text()
    settle("The rate is a constant", "It still holds")
    settle("Water the fern", "Forget", undo=True)
    settle("Water the fern", "Done")

    page.get_by_role("button", name="Dead citation").click()
    cards.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Evidence")).to_have_value("nope.py:3")
    expect(page.get_by_role("alert").last).to_contain_text("not in the checkout")
    page.go_back()
    settle("Invoices are numbered", "Keep as it is")
    expect(page.locator("main")).to_contain_text("Nothing to review")
    assert user.json("review", status=None)["total"] == 0

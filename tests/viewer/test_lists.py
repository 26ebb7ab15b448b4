"""The list shows what its counts and dates promise, and skips no row."""

import re

import pytest
from playwright.sync_api import expect

from tests.viewer.browser import button, choice, note, serve, titles

LOS_ANGELES = "America/Los_Angeles"
TOPICS = {
    "pool": "The Postgres connection pool holds 20 connections.",
    "replica": "Reports read from the database replica.",
    "backup": "A dump of all tables is taken every night.",
    "index": "Slow SQL queries usually lack an index.",
    "tyres": "The Toyota needs new tyres.",
    "oil": "The car is due for an oil change.",
}


def count_equals_rows(page, key):
    chosen = page.locator(f"[data-key='{key}']")
    count = int(chosen.locator(".count").inner_text())
    chosen.click()
    expect(chosen).to_have_attribute("aria-pressed", "true")
    expect(titles(page)).to_have_count(count)
    return count


def test_each_count_is_the_number_of_rows_that_it_leaves(user, meaning, page):
    labels = [("todo", "work"), ("note", "work/oncall"), ("decision", "home")] * 2
    files = [
        (f"{name}.md", note(name, text, type=kind, tags=f"[{tag}]"))
        for (name, text), (kind, tag) in zip(TOPICS.items(), labels, strict=True)
    ]
    user.notes(dict(files[:3]))
    user.notes(dict(files[3:]), name="other")
    page.goto(serve(user))

    assert count_equals_rows(page, "tag:work") == 4
    button(page, "Remove #work").click()
    expect(page.locator("#sort")).to_be_focused()
    expect(titles(page)).to_have_count(6)
    assert [count_equals_rows(page, f"type:{each}") for each in ("todo", "note")] == [2, 2]
    button(page, "Remove Note").click()

    for query in ("automobile maintenance", "database storage", "toyotta"):
        page.fill("#query", query)
        expect(page.locator("#rows")).to_have_attribute("data-query", query)
        total = titles(page).count()
        offered = page.locator("#filters [aria-pressed]:not([data-key^=since])")
        keys = [each.get_attribute("data-key") for each in offered.all()]
        assert "vault:other" in keys or query == "database storage"
        assert total
        for key in keys:
            assert count_equals_rows(page, key)
            page.locator("#applied button").click()
            expect(page.locator("#filters [aria-pressed=true]")).to_have_count(0)
            expect(titles(page)).to_have_count(total)


def test_each_question_opens_its_own_first_row(user, meaning, page):
    user.notes({f"{name}.md": note(name, text) for name, text in TOPICS.items()})
    page.goto(serve(user))
    expect(titles(page)).to_have_count(6)
    page.keyboard.type("/car tyres toyota\n")
    expect(page.locator("main h1")).to_have_text("tyres")
    expect(page.locator("main")).to_be_focused()
    page.keyboard.type("/car oil change, not tyres\n")
    expect(page.locator("main h1")).to_have_text("oil")
    expect(titles(page).get_by_text("tyres")).to_be_visible()
    page.go_back()
    expect(page.locator("main h1")).to_have_text("tyres")


@pytest.mark.parametrize("page", [{"timezone_id": LOS_ANGELES, "locale": "en-US"}], indirect=True)
def test_a_row_passes_the_filter_for_the_day_that_it_shows(user, meaning, page):
    user.env["TZ"] = LOS_ANGELES
    user.notes({"a.md": note("Evening", updated="2020-03-11T03:00:00Z"), "b.md": note("Now")})
    page.goto(serve(user, sort="foo"))
    expect(page.locator("#notices")).to_contain_text("sort=foo is ignored")
    expect(page.locator(".row time").last).to_have_text("Mar 10, 2020")
    page.get_by_label("From", exact=True).fill("2020-03-10")
    page.get_by_label("To", exact=True).fill("2020-03-10")
    expect(titles(page)).to_have_text(["Evening"])
    page.go_back()
    expect(page.get_by_label("To", exact=True)).to_have_value("")


def test_paging_down_shows_every_row_and_any_tag_can_be_chosen(user, meaning, page):
    title = "Note {:03} with a title that is long enough to take a second line"
    user.notes({f"{n}.md": note(title.format(n), tags=f"[t{n:03}]") for n in range(210)})
    page.goto(serve(user, sort="title-asc"))
    page.locator(".row").first.focus()
    in_view = """async (rows) => {
      const { top, bottom } = rows.getBoundingClientRect();
      return [...rows.querySelectorAll("h3")]
        .filter((title) => title.getBoundingClientRect().bottom > top)
        .filter((title) => title.getBoundingClientRect().top < bottom)
        .map((title) => Number(title.textContent.match(/\\d+/)[0]));
    }"""
    rows, seen = page.locator("#rows"), set()
    while max(seen := seen | set(rows.evaluate(in_view)), default=0) < 70:
        page.keyboard.press("PageDown")
    assert seen == set(range(max(seen) + 1))

    page.get_by_label("Find a tag").fill("209")
    choice(page, "Tag", "#t209").click()
    expect(titles(page)).to_have_text([title.format(209)])
    button(page, "Remove #t209").click()

    page.set_viewport_size({"width": 390, "height": 800})
    titles(page).get_by_text("Note 019").click()
    expect(page.locator("main h1")).to_have_text(title.format(19))
    page.keyboard.press("j")
    expect(page.locator("main h1")).to_have_text(re.compile("Note 020"))
    button(page, "Projects and filters").click()
    choice(page, "Type", "Note").click()
    expect(rows).to_be_visible()

"""Finding entries in the browser."""

import re

from playwright.sync_api import expect

from tests.support.user import eventually, write
from tests.viewer.browser import button, choice, note, serve, titles


def test_search_follows_typing_with_the_daemons_ranking_and_highlights(user, shop, page):
    page.goto(serve(user))
    expect(page.locator("#total")).to_have_text(f"{len(user.listed())} entries")

    page.keyboard.type("/webh")
    expect(page.locator("#rows")).to_have_attribute("data-query", "webh")
    expect(page.locator(".row mark").first).to_have_text(re.compile("webhook", re.IGNORECASE))

    page.keyboard.type("ook charge")
    expect(page.locator("#rows")).to_have_attribute("data-query", "webhook charge")
    ranked = [hit["title"] for hit in user.json("search", "webhook charge")["hits"]]
    assert len(ranked) > 1
    expect(titles(page)).to_have_text(ranked)

    page.fill("#query", "xylophone")
    expect(page.locator("#rows")).to_contain_text("Nothing matches")


def test_filters_show_counts_combine_and_live_in_the_url(user, page):
    user.notes(
        {
            "a.md": note("Alpha", type="todo", tags="[red, big]", updated="2020-01-10"),
            "b.md": note("Beta", type="todo", tags="[red]"),
            "c.md": note("Gamma", type="decision", tags="[red]", updated="2020-03-10"),
        }
    )
    user.notes({"d.md": note("Delta", type="todo", updated="2019-01-01")}, name="other")
    page.goto(serve(user))
    expect(choice(page, "Type", "Todo").locator(".count")).to_have_text("3")
    expect(choice(page, "Updated", "Past week").locator(".count")).to_have_text("1")

    choice(page, "Vault", "notes").click()
    choice(page, "Type", "Todo").click()
    expect(titles(page)).to_have_text(["Beta", "Alpha"])
    expect(choice(page, "Type", "Decision").locator(".count")).to_have_text("1")
    expect(choice(page, "Vault", "other").locator(".count")).to_have_text("1")
    expect(choice(page, "Tag", "#red").locator(".count")).to_have_text("2")

    choice(page, "Tag", "#big").click()
    expect(titles(page)).to_have_text(["Alpha"])
    page.reload()
    expect(titles(page)).to_have_text(["Alpha"])
    page.go_back()
    expect(titles(page)).to_have_text(["Beta", "Alpha"])

    button(page, "Remove Todo").click()
    page.get_by_label("From", exact=True).fill("2020-02-01")
    page.get_by_label("To", exact=True).fill("2020-03-10")
    expect(titles(page)).to_have_text(["Gamma"])


def test_sorting_and_scrolling_reach_every_entry(user, page):
    user.notes(
        {f"{n}.md": note(f"Fern {n * 7 % 70:02}", updated=f"{1950 + n}-01-01") for n in range(70)}
        | {
            f"x{n}.md": note(f"Moss {n}", "fern" * (n == 2), updated=f"202{n}-01-01")
            for n in (1, 2)
        }
    )
    page.goto(serve(user))
    expect(titles(page).first).to_have_text("Moss 2")
    page.select_option("#sort", "title-desc")
    expect(titles(page).nth(2)).to_have_text("Fern 63")

    page.fill("#query", "fern")
    page.select_option("#sort", "updated-asc")
    expect(page.locator("#total")).to_have_text("71 entries")
    expect(titles(page).nth(1)).to_have_text("Fern 07")
    for shown in (20, 40, 60):
        expect(titles(page)).to_have_count(shown)
        page.locator("#rows").evaluate("rows => rows.scrollTo(0, rows.scrollHeight)")
    expect(titles(page)).to_have_count(71)
    expect(titles(page).last).to_have_text("Moss 2")


def test_the_keyboard_alone_finds_opens_and_leaves_an_entry(user, shop, page):
    page.goto(serve(user))
    expect(titles(page).first).to_be_visible()
    first, second, *_ = (hit["title"] for hit in user.json("search", "webhook")["hits"])
    heading = page.locator("main h1")

    page.keyboard.type("/webhook\n")
    expect(heading).to_have_text(first)
    expect(page.locator("main")).to_be_focused()
    page.keyboard.press("j")
    expect(heading).to_have_text(second)
    page.keyboard.press("ArrowUp")
    expect(heading).to_have_text(first)
    page.keyboard.press("Escape")
    expect(heading).to_have_text("shop")
    page.keyboard.type("f ")
    expect(button(page, "Remove shop")).to_be_visible()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous entry")


def test_every_format_and_project_is_in_view(user, shop, page):
    user.sample("memcrate", "vault")
    user.sample("journal/home", ".")
    user.memctl("status", cwd=user.home / "projects/warehouse")
    page.goto(serve(user))
    expect(page.locator("#total")).to_have_text(f"{len(user.listed())} entries")

    page.get_by_label("Project", exact=True).select_option(label="warehouse")
    expect(page.locator("main h1")).to_have_text("warehouse")
    expect(choice(page, "Vault", "shop")).to_have_count(0)

    page.get_by_label("Project", exact=True).select_option(label="All memory")
    expect(page.locator("#total")).to_have_text(f"{len(user.listed('--scope', 'all'))} entries")
    for vault in ("memcrate", "warehouse-journal", "shop"):
        newest = user.json("list", "--vault", vault)["entries"][0]["title"]
        only_this = page.locator(f"[data-key='vault:{vault}']")
        only_this.click()
        expect(only_this).to_have_attribute("aria-pressed", "true")  # drawn with the new list
        titles(page).get_by_text(newest, exact=True).click()
        expect(page.locator("main h1")).to_have_text(newest)


def test_a_late_reply_does_not_bring_back_the_project_that_was_left(user, shop, page):
    page.goto(serve(user))
    expect(page.locator("main h1")).to_have_text("shop")
    held = []

    def hold(route):
        held.append(route)

    page.route(re.compile("/api/workspace"), hold, times=1)
    user.add("Makes the page look again")
    eventually(lambda: page.title() and held)  # Playwright calls `hold` only when it is used

    page.get_by_label("Project", exact=True).select_option(label="All memory")
    expect(page.locator("main h1")).to_have_text("All memory")
    with page.expect_request(re.compile("/api/entries")) as next_list:
        held[0].continue_()
    assert "scope=all" in next_list.value.url


def test_the_overview_sums_up_a_project_and_shows_the_very_briefing(user, shop, page):
    write(user.cwd / "tax.py", "RATE = 19\n")
    user.add("The rate is 19", "--evidence", "tax.py:1")
    write(user.cwd / "tax.py", "RATE = 21\n")
    page.goto(serve(user))

    expect(page.get_by_label("Open todos")).to_contain_text("Warn before a gift card expires")
    expect(page.get_by_label("Stale entries")).to_contain_text("The rate is 19")
    expect(page.get_by_label("Files with problems")).to_contain_text("legacy v1 field: status")
    assert page.locator(".briefing").text_content() == user.hook("session-start")

    this_week = page.locator(".chart > :last-child")
    count = this_week.get_attribute("title").split(" in the week")[0]
    this_week.click()
    expect(page.locator("#total")).to_have_text(count)
    page.get_by_role("link", name="deploy-checklist.md").click()
    expect(page.locator("main .callout")).to_contain_text("no frontmatter")


def test_the_page_follows_the_disk_without_a_reload(user, page):
    notes = user.notes({"a.md": note("Alpha", "one")})
    page.goto(serve(user, id="a.md"))
    expect(page.locator(".prose")).to_have_text("one")
    page.evaluate("window.isFirstLoad = true")

    write(notes / "a.md", note("Alpha", "two [[b]]"))
    expect(page.locator(".prose .dangling")).to_have_text("b")
    write(notes / "b.md", note("Beta"))
    expect(titles(page)).to_have_count(2)
    expect(page.locator(".prose a[href]")).to_have_text("b")
    (notes / "a.md").unlink()
    expect(page.locator("main")).to_contain_text("This entry is not here")
    write(notes / "a.md", note("Alpha", "three"))
    expect(page.locator(".prose")).to_have_text("three")
    assert page.evaluate("window.isFirstLoad")

    user.memctl("serve", "--stop")
    expect(page.locator("#notices")).to_contain_text("The viewer has stopped")


def test_viewer_config_sets_title_theme_types_and_sort(user, shop, page):
    config = shop / "viewer-config.json"
    text = config.read_text().replace("updated-desc", "title-asc").replace("\n", "\r\n")
    write(config, f"\ufeff{text}")
    page.goto(serve(user))

    expect(page).to_have_title("shop · Webshop Memory")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 253, 248)")
    by_title = sorted((each["title"] for each in user.json("list")["entries"]), key=str.casefold)
    expect(titles(page)).to_have_text(by_title)
    expect(page.locator(".badge", has_text="Experiment")).to_have_css("--tint", "#d99a00")
    expect(page.locator(".badge", has_text="Code area")).to_be_visible()

    page.keyboard.press("t")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 23, 28)")
    write(config, '{"theme": {"primary": "teel"}}')
    expect(page.locator("#notices")).to_contain_text("theme.primary is “teel”")
    write(config, "{")
    expect(page.locator("#notices")).to_contain_text("viewer-config.json is ignored")


def test_a_phone_shows_one_pane_at_a_time_and_nothing_overflows(user, shop, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(serve(user))
    button(page, "Projects and filters").click()
    choice(page, "Tag", "#checkout").click()
    page.mouse.click(340, 400)
    titles(page).get_by_text("Checkout: states").click()

    expect(page.locator(".diagram img")).to_be_visible()
    expect(page.locator("#rows")).to_be_hidden()
    for pane in ("html", "main"):
        assert page.locator(pane).evaluate("pane => pane.scrollWidth") == 360
    page.get_by_role("main").get_by_role("link", name="Entries").click()
    expect(page.locator("#rows")).to_be_visible()
    button(page, "Projects and filters").click()
    page.get_by_role("link", name="Trash").click()
    expect(page.locator("#side")).to_be_hidden()

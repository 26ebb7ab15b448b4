"""How an entry is shown."""

import pytest
from playwright.sync_api import expect

from tests.support.user import SAMPLES, eventually, write
from tests.viewer.browser import button, serve

PNG = (SAMPLES / "jotbook/.claude-memory/assets/product-grid.png").read_bytes()
GITHUB = """\
| Left | Right |
|---|--:|
| a | 1 |

- [x] done
- [ ] open

```python
def total(): ...
```

> [!WARNING]
> Careful.

~~Gone~~, <kbd>Ctrl</kbd>, www.example.com and a note.[^1]

[^1]: The note.
"""


def is_loaded(image):
    return eventually(lambda: image.evaluate("image => image.complete && image.naturalWidth > 0"))


@pytest.mark.parametrize(
    "saved", [GITHUB, "\ufeff" + GITHUB.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
def test_markdown_renders_as_on_github(user, page, saved):
    user.notes({"a.md": saved})
    page.goto(serve(user, id="a.md"))
    prose = page.locator(".prose")

    expect(prose.locator("td[align=right]")).to_have_text("1")
    assert [box.is_checked() for box in prose.get_by_role("checkbox").all()] == [True, False]
    expect(prose.locator("pre .k")).to_have_text("def")
    expect(prose.locator(".markdown-alert-warning")).to_contain_text("Careful.")
    expect(prose.locator("del, kbd")).to_have_text(["Gone", "Ctrl"])
    expect(prose.locator("a[target=_blank]")).to_have_attribute("href", "http://www.example.com")
    prose.locator("sup a").click()
    expect(prose.locator(":target")).to_contain_text("The note.")


def test_mermaid_is_loaded_only_for_a_diagram_and_draws_it(user, shop, page):
    write(shop / "entries/broken.md", "# Broken\n\n```mermaid\nflowchart LR\n  A -->\n```\n")
    page.goto(serve(user, id="2026-04-14-product-grid"))
    assert is_loaded(page.get_by_alt_text("Sketch of the grid"))
    assert not page.workers

    page.locator(".row", has_text="Checkout: states").click()
    diagram = page.locator(".diagram img")
    assert is_loaded(diagram)
    light = diagram.get_attribute("src")
    assert all(word in light for word in ("reserved", "shipped"))
    page.keyboard.press("t")
    expect(diagram).not_to_have_attribute("src", light)

    page.locator(".row", has_text="Broken").click()
    expect(page.locator(".diagram")).to_contain_text("cannot be drawn")
    expect(page.locator(".diagram pre")).to_contain_text("A -->")


def test_links_and_images_resolve_as_in_obsidian(user, page):
    user.notes(
        {
            "work/Start.md": "[[plan]] [[home/Plan|far]] [[Goals]] [up](../home/Plan.md) "
            "[[My Long#Last Part|part]] [[Nothing]] `[[code]]`\n\n"
            "![[Grid One.png|40]] ![near](../files/grid%20one.png)",
            "work/Plan.md": "---\naliases: [Goals]\n---\n# Work plan\n",
            "home/Plan.md": "# Home plan\n",
            "My Long.md": "# Long\n\n[[My Long#^mid|middle]]\n\n"
            + "text\n\n" * 100
            + "Half way ^mid\n\n"
            + "text\n\n" * 100
            + "## Last part\n\n[[My Long#Long|top]]\n",
            "files/grid one.png": PNG,
        }
    )
    user.notes({"Far.md": "See [[My Long]]."}, name="other")
    page.goto(serve(user, id="work/Start.md"))
    prose = page.locator(".prose")
    expect(prose.locator(".dangling")).to_have_text(["Nothing"])
    expect(prose.locator("code")).to_have_text("[[code]]")
    assert [is_loaded(image) for image in prose.locator("img").all()] == [True, True]

    for link, title in {"plan": "Work", "far": "Home", "Goals": "Work", "up": "Home"}.items():
        prose.get_by_role("link", name=link, exact=True).click()
        expect(page.locator("main h1")).to_have_text(f"{title} plan")
        expect(page.locator("aside section", has_text="Backlinks")).to_contain_text("Start")
        page.go_back()
    prose.get_by_role("link", name="part").click()
    expect(prose.get_by_role("heading", name="Last part")).to_be_in_viewport()
    expect(page.locator("aside section", has_text="Backlinks")).to_contain_text("Far")
    prose.get_by_role("link", name="middle").click()
    expect(prose.get_by_text("Half way")).to_be_in_viewport()
    prose.get_by_role("link", name="top").click()
    expect(prose.get_by_role("link", name="middle")).to_be_in_viewport()


def test_a_superseded_entry_leads_to_its_successor(user, shop, page):
    newer = user.json("show", "2026-04-02-carts-in-postgres")["title"]
    page.goto(serve(user, id="2026-03-04-carts-in-redis"))
    expect(page.locator(".chain li")).to_have_count(2)
    page.locator(".callout", has_text="Superseded by").get_by_role("link").click()
    expect(page.locator("main h1")).to_have_text(newer)
    expect(page.locator(".chain strong")).to_have_text(newer)


def test_stale_evidence_shows_its_change_until_it_is_confirmed(user, shop, page):
    write(user.cwd / "tax.py", "RATE = 19\n")
    entry = user.add("The rate is a constant", "--evidence", "tax.py:1")
    write(user.cwd / "tax.py", "RATE = 21\n")
    page.goto(serve(user, id=entry["id"]))

    expect(page.locator(".diff del")).to_contain_text("RATE = 19")
    expect(page.locator(".diff ins")).to_contain_text("RATE = 21")
    button(page, "It still holds").click()
    expect(page.locator(".diff")).to_have_count(0)
    assert not user.json("show", entry["id"]).get("stale")

"""What a note, or another web page, cannot make the browser do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.user import write
from tests.viewer.browser import button, serve, titles

RUN = "console.log('ran')"
MARKUP = f"<img src=x onerror={RUN}>"


@pytest.fixture
def other():
    """Another web server, which notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<link rel=icon href=data:,>Elsewhere")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture
def console(page):
    """What scripts log, and what the browser says that it has blocked."""
    lines = []
    page.context.on("console", lambda message: lines.append(message.text))
    return lines


def hostile_project(user, url):
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{RUN}">'
        f'<script>{RUN}</script><image href="{url}/svg"/><style>@import "{url}/css";</style></svg>'
    )
    body = f"""
<script>{RUN}</script><style>@import "{url}/style";</style><base href="{url}/">
<link rel="stylesheet" href="{url}/link"><meta http-equiv="refresh" content="0;{url}/meta">
<iframe src="{url}/frame"></iframe><object data="{url}/object"></object>
<video poster="{url}/poster" src="{url}/video"></video><form action="{url}/form"></form>
<input type="image" src="{url}/input"><table background="{url}/table"><tr><td>x</table>
<p id="query" class="row" style="background:url({url}/inline)" onmouseover="{RUN}">Styled</p>
<img srcset="{url}/srcset 1x" src="{url.removeprefix("http:")}/relative">{svg}

{MARKUP} <a href="javascript:{RUN}">one</a> [two](javascript:{RUN}) [[{MARKUP}]]
<a href="data:text/html,x" ping="{url}/ping">three</a>

![remote]({url}/image.png) ![drawing](assets/drawing.svg)

```{MARKUP}
{MARKUP}
```

```mermaid
%%{{init: {{"securityLevel": "loose", "themeCSS": "@import '{url}/theme';"}}}}%%
flowchart LR
  A["<img src='{url}/label' onerror={RUN}>"] --> B@{{ img: "{url}/node" }}
  click A "javascript:{RUN}"
```
"""
    vault = user.repository() / ".claude-memory"
    header = f'id: x\ntitle: "{MARKUP}"\ntype: "{MARKUP}"\ntags: ["{MARKUP}"]\nauthor: "{MARKUP}"'
    write(vault / "entries/x.md", f'---\n{header}\nlinks: ["javascript:{RUN}"]\n---\n{body}')
    write(vault / "assets/drawing.svg", svg)
    colours = {"background": f"url({url}/config)", "surface": f"var(--x, url({url}/var))"}
    types = {MARKUP: {"label": MARKUP, "color": f"red; background: url({url}/type)"}}
    config = {"title": MARKUP, "theme": colours, "types": types}
    write(vault / "viewer-config.json", json.dumps(config))


# The cleaning must hold by itself, so one run switches the content security policy off.
@pytest.mark.parametrize("page", [{}, {"bypass_csp": True}], ids=["csp", "no-csp"], indirect=True)
def test_markup_never_runs_and_no_other_host_is_called_unasked(user, page, other, console):
    hostile_project(user, other.url)
    page.goto(serve(user, q="styled"))
    expect(page.locator(".briefing")).to_be_visible()
    titles(page).click()
    expect(page.locator(".diagram img")).to_be_visible()

    for shown_as_text in ("#title", ".row h3", "main h1", "main .badge", "main .chip"):
        expect(page.locator(shown_as_text)).to_contain_text(MARKUP)
    expect(page.locator("#notices")).to_contain_text("theme.background is not a CSS colour")
    expect(page.locator(".prose :is(#query, .row, p[style], svg:not(.icon))")).to_have_count(0)
    page.locator(".prose").get_by_text("Styled").hover()
    for link in page.locator("main a.dangling").all():
        link.click()
    assert not page.locator("main a:is([href^=javascript], [href^=data])").count()
    page.keyboard.press("e")
    button(page, "Preview").click()
    expect(page.locator(".preview .diagram img")).to_be_visible()

    with page.expect_popup() as opened:
        page.get_by_role("link", name="remote").click()
    expect(opened.value.locator("body")).to_have_text("Elsewhere")
    assert opened.value.evaluate("[window.opener, document.referrer]") == [None, ""]
    assert other.asked == ["/image.png"]
    assert "ran" not in console


def test_an_svg_in_a_tab_of_its_own_is_inert(user, page, other, console):
    hostile_project(user, other.url)
    page.goto(serve(user, id="x"))
    page.goto(page.get_by_alt_text("drawing").evaluate("image => image.src"))
    assert page.evaluate("[document.documentElement.tagName, window.origin]") == ["svg", "null"]
    assert not other.asked
    assert "ran" not in console


def test_the_policy_stops_what_cleaning_might_miss(user, page, other):
    page.goto(serve(user))
    outcomes = page.evaluate(
        """async (url) => [
            await fetch(url, {mode: "no-cors"}).then(() => "sent", () => "blocked"),
            await Object.assign(new Image(), {src: url}).decode().catch(() => "blocked"),
            await (async () => document.body.innerHTML = "<b>")().catch(() => "blocked"),
        ]""",
        other.url,
    )
    assert outcomes == ["blocked"] * 3
    assert not other.asked


def test_another_page_can_neither_read_nor_write_nor_frame_the_viewer(user, shop, page, other):
    address = serve(user, id="2026-04-14-product-grid")
    page.goto(address)
    image = page.get_by_alt_text("Sketch").evaluate("image => image.src")
    before = user.listed()

    page.goto(other.url)
    outcomes = page.evaluate(
        """async ([address, image]) => {
            const api = new URL("/api/entry", address);
            const body = JSON.stringify({title: "Planted", global: true});
            await fetch(api, {method: "POST", mode: "no-cors", body}).catch(() => {});
            const frame = Object.assign(document.createElement("iframe"), {src: address});
            await new Promise((loaded) => (document.body.appendChild(frame).onload = loaded));
            return [
                await fetch(api).then(() => "read", () => "blocked"),
                await Object.assign(new Image(), {src: image}).decode().catch(() => "blocked"),
                localStorage.length + document.cookie.length,
            ];
        }""",
        [address, image],
    )
    assert outcomes == ["blocked", "blocked", 0]
    assert page.frames[1].url.startswith("chrome-error:")
    assert user.listed() == before


def test_a_link_to_the_viewer_cannot_make_memd_take_in_a_folder(user, page):
    folder = user.sample("jotbook", "downloaded")
    page.goto(serve(user, project=folder))
    expect(page.locator("#notices")).to_contain_text("memd knows no project there")
    expect(page.locator("main h1")).to_have_text("All memory")
    assert not user.json("vault", "list", status=None)["vaults"]

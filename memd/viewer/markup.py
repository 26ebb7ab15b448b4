"""Renders Markdown as GitHub does, with Obsidian's wikilinks and tags, into inert HTML."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from urllib.parse import quote

import nh3
import pygments
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound
from pyromark import Markdown

from memd.entries.links import WikiLink
from memd.entries.outline import EXTENSIONS, Outline, outline
from memd.viewer.images import kind_of

type LinkResolver = Callable[[str], str | None]

ID_PREFIX = "note-"  # so that no id in a note is one of the page's own
LONGEST_RENDERED = 400_000
_LONGEST_HIGHLIGHTED = 20_000
_BARE_ADDRESS = re.compile(
    r"(?<![^\s*_~(])(?:(?:https?://|(?P<www>www\.))(?:[^\s<>()]|\([^\s<>()]*+\))+(?<![?!.,:;*_~'\"])"
    r"|(?P<email>[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+))"
)
_HEADING = re.compile(r"<(h[1-6])>([^<]*+(?:<(?!/?h[1-6]>)[^<]*+)*+)(?=</\1>)")
_ALIGNED_CELL = re.compile(r'<(t[dh]) style="text-align: (\w+)">')
_PART = re.compile(r"(?:.*\n|.+){1,200}")
_BLOCK_ID = re.compile(r"(?m)(?<!\S)\^([A-Za-z0-9-]+)[ \t]*$")
_CALLOUT = re.compile(r"<blockquote>\n<p>\[!([\w-]+)\][+-]?(.*?)(?:(</p>)|\n)")
# GitHub's alerts, each with the other callouts of Obsidian that take its colour.
_ALERTS = {
    "note": (),
    "important": (),
    "tip": ("hint", "success", "check", "done"),
    "warning": ("attention", "question", "help", "faq"),
    "caution": ("danger", "error", "failure", "fail", "missing", "bug"),
}

_TAGS = (nh3.ALLOWED_TAGS - {"area", "map", "aside", "header", "footer", "nav", "article"}) | {
    "input",
    "section",
    "tfoot",
}
_ATTRIBUTES = {
    "*": {"id", "title", "align"},
    "a": {"href"},
    "details": {"open"},
    "img": {"src", "alt", "width", "height"},
    "input": {"checked"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_CLASSES = {
    "code": {"language-mermaid"},
    "blockquote": {f"markdown-alert-{each}" for each in _ALERTS},
    "div": {"footnote-definition"},
    "p": {"callout-title"},
    "span": {"tag", "block-id", *filter(None, STANDARD_TYPES.values())},
}


def to_html(
    text: str, link: LinkResolver, image: Callable[[str], str], *, label_first: bool = False
) -> str:
    """Render `text`. Every address, in Markdown or in HTML, goes through `link` or `image`."""
    if len(text) > LONGEST_RENDERED:
        return _unformatted(text)

    def rewrite(_tag: str, attribute: str, value: str) -> str | None:
        if attribute == "href":
            return link(value.strip())
        if attribute == "src":
            return image(value.strip())
        if attribute == "id":
            return ID_PREFIX + anchor(value)
        return value

    rendered = _RENDERER.html(_with_extensions(outline(text), link, label_first=label_first))
    # The content security policy allows no inline style, so cells are aligned by attribute.
    aligned = _ALIGNED_CELL.sub(r'<\1 align="\2">', rendered)
    return nh3.clean(
        _with_anchors(_CALLOUT.sub(_callout, aligned)),
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        allowed_classes=_CLASSES,
        attribute_filter=rewrite,
        url_schemes={"http", "https", "mailto", "data"},
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
    )


def anchor(heading: str) -> str:
    """The fragment that GitHub gives a heading."""
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")


def _unformatted(text: str) -> str:
    """Plain text in parts, so that the browser lays out only those that are in view."""
    parts = "".join(f"<div>{html.escape(part)}</div>" for part in _PART.findall(text))
    return f'<p><em>This entry is too long to format.</em></p><pre class="parts">{parts}</pre>'


def _highlighted(language: str | None, code: str) -> str | None:
    if not language or len(code) > _LONGEST_HIGHLIGHTED:
        return None
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None
    return f"<pre><code>{pygments.highlight(code, lexer, HtmlFormatter(nowrap=True))}</code></pre>"


def _callout(found: re.Match[str]) -> str:
    """The opening of an Obsidian callout, which unlike an alert may have any kind and a title."""
    kind, title, is_closed = found[1].lower(), found[2].strip(), found[3]
    alert = next((name for name, more in _ALERTS.items() if kind in {name, *more}), "note")
    heading = f'<p class="callout-title">{title or kind.capitalize()}</p>'
    return f'<blockquote class="markdown-alert-{alert}">{heading}{"" if is_closed else "<p>"}'


def _with_anchors(rendered: str) -> str:
    """Give each heading its id. Repeated headings are numbered, as on GitHub."""
    seen: Counter[str] = Counter()

    def anchored(heading: re.Match[str]) -> str:
        name = anchor(html.unescape(re.sub(r"<[^<>]*>", "", heading[2])))
        number = f"-{seen[name]}" if seen[name] else ""
        seen[name] += 1
        return f'<{heading[1]} id="{name}{number}">{heading[2]}'

    return _HEADING.sub(anchored, rendered)


def _with_extensions(note: Outline, link: LinkResolver, *, label_first: bool) -> str:
    """A note's text with its wikilinks, tags, block ids and bare addresses as inline HTML."""
    pieces, done = [], 0
    for start, end, markup in sorted(_extensions(note, link, label_first=label_first)):
        if start >= done:
            pieces += [note.text[done:start], markup]
            done = end
    return "".join([*pieces, note.text[done:]])


def _extensions(
    note: Outline, link: LinkResolver, *, label_first: bool
) -> Iterator[tuple[int, int, str]]:
    for found, wikilink in note.wikilinks(label_first=label_first):
        is_embedded = note.text.endswith("!", 0, found.start())
        markup = _wikilink(wikilink, link, is_embedded=is_embedded)
        yield found.start() - is_embedded, found.end(), markup
    for name, start, end in note.tags():
        yield start, end, f'<span class="tag">{_literal(f"#{name}")}</span>'
    for found in _BLOCK_ID.finditer(note.text):
        if note.prose_around(found.start()):
            yield *found.span(), f'<span class="block-id" id="{found[1]}"></span>'
    for prose in note.prose:
        for found in _BARE_ADDRESS.finditer(note.text, prose.start, prose.stop):
            scheme = "mailto:" if found["email"] else "http://" if found["www"] else ""
            address = _literal(html.unescape(found[0]))
            yield *found.span(), f'<a href="{scheme}{address}">{address}</a>'


def _wikilink(wikilink: WikiLink, link: LinkResolver, *, is_embedded: bool) -> str:
    addresses, label = [quote(each) for each in wikilink.targets], wikilink.label
    if is_embedded and kind_of(wikilink.targets[0]):
        size = f' width="{label}"' if label.isdecimal() else ""
        # Alone on a line, a bare `<img>` would start a block of HTML.
        return (
            f'<span><img src="{addresses[0]}" alt="{_literal(wikilink.targets[0])}"{size}></span>'
        )
    address = next(filter(link, addresses), addresses[0])
    if address != addresses[0]:
        label = wikilink.targets[0]  # the link is in Dendron's order
    fragment = f"#{quote(wikilink.heading)}" if wikilink.heading else ""
    return f'<a href="{address}{fragment}">{_literal(label)}</a>'


def _literal(text: str) -> str:
    """`text` with every character escaped that could mean something in Markdown or in HTML."""
    return re.sub(r"[!-/:-@\[-`{-~]", lambda found: f"&#{ord(found[0])};", text)


_RENDERER = Markdown(options=EXTENSIONS, highlight=_highlighted)

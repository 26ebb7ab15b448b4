"""Markdown as GitHub renders it, with wikilinks, made into HTML that can do nothing but show."""

import html
import re
from collections.abc import Callable
from urllib.parse import quote

import nh3
import pygments
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.gfm import gfm_plugin
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound

from memd.viewer.images import kind_of

ID_PREFIX = "note-"  # so that no id in a note is one of the page's own
LONGEST_RENDERED = 400_000
_LONGEST_HIGHLIGHTED = 20_000
_WIKILINK = re.compile(r"(!?)\[\[([^\[\]|\n]{1,300})(?:\|([^\[\]\n]{0,300}))?\]\]")
_PART = re.compile(r"(?:.*\n|.+){1,200}")
_ALERTS = ("note", "tip", "important", "warning", "caution")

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
    "div": {"markdown-alert", *(f"markdown-alert-{each}" for each in _ALERTS)},
    "li": {"task-list-item"},
    "p": {"markdown-alert-title"},
    "section": {"footnotes"},
    "span": set(filter(None, STANDARD_TYPES.values())),
}


def to_html(text: str, link: Callable[[str], str | None], image: Callable[[str], str]) -> str:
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

    return nh3.clean(
        _MARKDOWN.render(text),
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
    """In parts, so that the browser lays out only those that are in view."""
    parts = "".join(f"<div>{html.escape(part)}</div>" for part in _PART.findall(text))
    return f'<p><em>This entry is too long to format.</em></p><pre class="parts">{parts}</pre>'


def _highlighted(code: str, language: str, _attributes: str) -> str:
    if not language or len(code) > _LONGEST_HIGHLIGHTED:
        return ""
    try:
        lexer = get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return ""
    return pygments.highlight(code, lexer, HtmlFormatter(nowrap=True))


def _wikilink(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or state.linkLevel or state.src.startswith("(", found.end()):
        return False
    if not silent:
        is_embedded, target, shown = found[1], found[2].strip(), (found[3] or "").strip()
        address = quote(target, safe="/#")
        if is_embedded and kind_of(target):
            size = f' width="{shown}"' if shown.isdecimal() else ""
            markup = f'<img src="{address}" alt="{html.escape(target)}"{size}>'
        else:
            markup = f'<a href="{address}">{html.escape(shown or target)}</a>'
        state.push("html_inline", "", 0).content = markup
    state.pos = found.end()
    return True


def _align_cells(state: StateCore) -> None:
    """By attribute, since the content security policy allows no inline style."""
    for token in state.tokens:
        if style := token.attrs.pop("style", None):
            token.attrs["align"] = str(style).removeprefix("text-align:")


_MARKDOWN = MarkdownIt("commonmark", {"highlight": _highlighted})
_MARKDOWN.use(gfm_plugin).use(anchors_plugin, max_level=6, slug_func=anchor)
_MARKDOWN.inline.ruler.before("link", "wikilink", _wikilink)
_MARKDOWN.core.ruler.push("align_cells", _align_cells)

"""The viewer renders exactly the links and tags that the index holds."""

import html
import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from memd.entries.links import address_target
from memd.index.records import mark, record_of
from memd.vaults.formats import FORMATS
from memd.vaults.formats.protocol import Source
from memd.viewer.markup import to_html

INLINE = [
    *("#one", "#Two", "#été", "#412", "\\#no", "[[A]]", "[[b/B c#d|e]]", "![[C]]", "[[é_*x*]]"),
    *("[t](D.md)", "[t](<E e.md#f>)", "[t][ref]", "[", "](F.md)", "]", "[[", "]]", "|", "\\"),
    *("`", "``", "*", "**", "_", "~~", "word", "<b>", "</b>", '<i title="#no [[no]]">', "&amp;"),
    *("<!-- #no [[no]] -->", "https://example.org/#no", "![alt #no](x.png)", "<code>#no</code>"),
]
OPENINGS = [
    *("", "", "", "", "# ", "- ", "  - ", "1. ", "> ", "    ", "\t", "```\n", "- ```\n", "~~~\n"),
    *("<div>\n", "\n[ref]: G.md\n", "a | b\n-|-\n", "===\n", "[^1]: "),
]
words = st.lists(st.tuples(st.sampled_from(INLINE), st.sampled_from([" ", " ", ""])), max_size=6)
lines = st.tuples(st.sampled_from(OPENINGS), words.map(lambda w: "".join(map("".join, w))))
notes = st.lists(lines.map("".join), max_size=8).map("\n".join)


def rendered(text):
    return to_html(text, lambda address: address, lambda address: address)


@settings(max_examples=400)
@given(notes)
def test_the_index_holds_the_links_and_tags_that_are_rendered(text):
    source = Source(Path("/nowhere"), "note.md", text, "2026-01-01T00:00:00Z")
    (entry,) = FORMATS["markdown"].parse(source).entries
    held = {each for each in record_of(entry, "note.md").marks if each.startswith("link:")}

    page = rendered(entry.body)
    targets = (address_target(html.unescape(a)) for a in re.findall(r'<a href="(.*?)"', page))
    assert held == {mark("link", target) for target in targets if target}
    assert set(entry.tags) == {tag.lower() for tag in re.findall(r'"tag">#(.*?)<', page)}


def test_repeated_headings_get_ids_of_their_own():
    ids = re.findall(r'id="(.*?)"', rendered("# A *b*\n## A b\n### [[C & d]]"))
    assert ids == ["note-a-b", "note-a-b-1", "note-c--d"]


def test_a_callout_of_any_kind_has_a_title_and_a_block_id_is_an_anchor():
    page = rendered(
        "> [!tip] Use *this*\n> Text ^a-1\n\n> [!bug]-\n\n`x ^no`\n\n> [!NOTE]\n> Alert"
    )
    assert re.findall(r'alert-(\w+)">(?:<p class="callout-title">(.*?)</p>)?', page) == [
        ("tip", "Use <em>this</em>"),
        ("caution", "Bug"),
        ("note", ""),
    ]
    assert re.findall(r'id="(.*?)"', page) == ["note-a-1"]


def test_bare_addresses_are_links_without_the_punctuation_after_them():
    page = rendered("(https://example.org/a_(b)?c=1&d=2), me@example.org. `www.example.org`")
    assert re.findall(r'href="(.*?)"', page) == [
        "https://example.org/a_(b)?c=1&amp;d=2",
        "mailto:me@example.org",
    ]

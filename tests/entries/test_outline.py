"""Headings, links and tags, as CommonMark and Obsidian read them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memd.entries.markdown import first_heading, sections
from memd.entries.outline import inline_tags, outline


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#a, **#b** and _#c_ #d/e-f_g.", ["a", "b", "c", "d/e-f_g"]),
        ("#हिन्दी #日本語。 #🌱 #1984 #y1984 #2024-01", ["हिन्दी", "日本語", "🌱", "y1984"]),
        ("a#b \\#c &#35;d http://x/#e [f #g](h) [[i #j]] `#k` x_#l", []),
        ('<span style="border: 1px solid #EEE">x</span> #real', ["real"]),
        ("<style>\na { color: #abc }\n</style>\n\n<!-- #a -->\n\nx <code> #b</code> #c", ["c"]),
        ("- A heading\n  background-color:: #533e7d\n  status:: #open", ["open"]),
        ("Example:\n\n    #include <stdio.h>", []),
        ("- a\n  - ```c\n    #define MAX 3\n    ```\n- Afterwards #kept", ["kept"]),
        ("> ~~~\n> #a\n\n#b\n\n[top]: #top", ["b"]),
        ("é `code\n#a` é #b", ["b"]),
    ],
)
def test_tags(text, tags):
    assert inline_tags(text) == tags


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("[[A]] [[b/B#Part|shown]] ![[C]] [[#Here]] [[__init__]]", ["A", "b/B", "C", "__init__"]),
        ("[a](a%20b.md#x) [c](<c d.md> 't') [e][f]\n\n[f]: f.md", ["a b.md", "c d.md", "f.md"]),
        ("| a |\n|-|\n| [[A\\|shown]] |", ["A"]),
        ("[[1]](https://example.org/a.md) <a@example.org> ![i](i.md) \\[[A]] [[ ]]", []),
        ("`[a](a.md)` <!-- [[B]] -->\n\n    [[C]]\n\n```\n[d](d.md)\n```", []),
    ],
)
def test_links(text, targets):
    assert [each[0] for each in outline(text).links()] == targets


def test_dendron_puts_the_label_first():
    note = outline("[[Deploying|ops]] [[Rota | dendron://team/ops.rota#week]] [[ops.ci]]")
    assert note.links(label_first=True) == [("ops",), ("ops.rota",), ("ops.ci",)]
    assert note.links() == [("Deploying",), ("Rota", "ops.rota"), ("ops.ci",)]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("# [[Hub]] and **bold** [text](https://example.org) #", "Hub and bold text"),
        ("Two\nlines\n===", "Two lines"),
        ("# `a_b` &amp; [[x|y]] ![badge](b.svg)", "a_b & y"),
        ("> # Quoted\n\n- # Listed\n\n<!--\n# Hidden\n-->\n# Real", "Real"),
    ],
)
def test_a_title_is_plain_text(text, title):
    assert first_heading(text, deepest=1) == title


def test_sections_of_a_whole_file_count_characters():
    text = "\ufeff---\r\ntitle: é\udce9\r\n---\r\n## Één\r\n```\r\n## no\r\n```\r\n## Two\r\nx"
    assert [(title, text[start:end][:6]) for title, start, end in sections(text)] == [
        ("Één", "## Één"),
        ("Two", "## Two"),
    ]


@given(
    st.lists(st.sampled_from([*"#[]|`*_<>!\\-=é🌱a: \t\n\r\0", "[[", "]]", "\n# "])).map("".join)
)
def test_offsets_fit_any_text(text):
    note = outline(text)
    assert all(text[tag.start : tag.end] == f"#{tag.name}" for tag in note.tags())
    assert all(each.start == 0 or text[each.start - 1] == "\n" for each in note.headings)
    starts = [each.start for each in note.prose]
    assert starts == sorted(starts)

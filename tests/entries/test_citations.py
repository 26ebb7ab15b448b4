import pytest

from memd.entries.citations import MAX_CITATIONS, Citation, find_citations, parse_citation


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("shop/tax.py", Citation("shop/tax.py")),
        ("./shop//tax.py:14", Citation("shop/tax.py", 14, 14)),
        ("shop/tax.py:10-40", Citation("shop/tax.py", 10, 40)),
        ("shop/tax.py:40-10", Citation("shop/tax.py", 10, 40)),
        ("shop/tax.py#L10-L40", Citation("shop/tax.py", 10, 40)),
        ("shop/tax.py:14:7", Citation("shop/tax.py", 14, 14)),
        (" `my notes/Zürich.txt:3` ", Citation("my notes/Zürich.txt", 3, 3)),
        ("", None),
        ("shop/tax.py:0", None),
        ("shop/tax.py:ten", None),
        ("https://example.com/tax.py", None),
        ("tax.py\n--all", None),
        ("tax.py:" + "9" * 5000, None),
    ],
)
def test_an_evidence_item_is_read(text, expected):
    assert parse_citation(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See src/auth.ts:10-40.", "src/auth.ts:10-40"),
        ("(`shop/cart.py`), **tax.py** and `Makefile`", "shop/cart.py tax.py Makefile"),
        ("a.py:3, then b.go#L4-L6, then a.py:3 again", "a.py:3 b.go:4-6"),
        ("error at ./lib/x.rs:14:7: oops", "lib/x.rs:14"),
        ("bin/deploy:12, Makefile:3 and .gitignore:2", "bin/deploy:12 Makefile:3 .gitignore:2"),
        ("in app/(shop)/[id]/page.tsx:5–9", "app/(shop)/[id]/page.tsx:5-9"),
        ("[the cart](shop/cart.py) and docs/setup.md", "shop/cart.py docs/setup.md"),
        ("[lines](docs/setup.md#L3)", "docs/setup.md:3"),
        ("ends in types.d.ts.", "types.d.ts"),
    ],
)
def test_citations_are_found_in_prose(text, expected):
    assert [str(citation) for citation in find_citations(text)] == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        "https://example.com/shop/cart.py and http://localhost:8080/app.js",
        "github.com/acme/shop/blob/main/cart.py#L3",
        "localhost:8080, db.internal:5432, example.com:443, 10.0.0.1:22",
        "at 12:30, on 2025/01/02:10, python:3.12, v1.2.3",
        '[other](other.md), [part](../b/other.md#part), [titled](other.md "Title")',
        "cart.total, response.json(), *.py, the `logfile`",
    ],
)
def test_look_alikes_are_not_citations(text):
    assert find_citations(text) == []


def test_a_long_list_of_files_does_not_push_out_cited_lines():
    found = find_citations(" ".join(f"f{n}.py" for n in range(200)) + " last.py:7")
    assert len(found) == MAX_CITATIONS
    assert found[-1] == Citation("last.py", 7, 7)

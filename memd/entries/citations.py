"""Finds the places in code that an entry cites, such as `shop/tax.py:88-120`."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

MAX_CITATIONS = 50
_MAX_EXAMINED = 5_000  # a pasted log can hold a million look-alikes
_MAX_PATH = 300

# Without a line number, only the extension tells `cart.py` from `cart.total` and `example.com`.
_EXTENSIONS = (
    "astro|bash|bat|bzl|c|cc|cfg|cjs|clj|cmake|conf|cpp|cs|csproj|css|csv|cxx|dart|elm|env|erl|ex|"
    "exs|fs|go|gradle|graphql|groovy|h|hcl|hpp|hs|html|ini|ipynb|java|jl|js|json|jsonl|jsx|kt|kts|"
    "less|lock|lua|m|md|mdx|mjs|mk|ml|mm|mod|nix|php|pl|prisma|properties|proto|ps1|py|pyi|r|rb|rs|"
    "rst|sass|scala|scss|sh|sol|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml|zig|zsh"
)
_NAMES = "Containerfile|Dockerfile|Gemfile|Jenkinsfile|Justfile|Makefile|Procfile|Rakefile"
_LINES = r"(?::L?|#L)(\d{1,9})(?:[:C]\d{1,9})?(?:[-–]L?(\d{1,9})(?:[:C]\d{1,9})?)?"

_ITEM = re.compile(rf"(?P<path>[^\x00-\x1f\ud800-\udfff:]+?)(?:{_LINES})?")
_LINES_AHEAD = re.compile(rf"{_LINES}(?![\w/]|\.\d)")
_HOST = re.compile(r"//|[\w.-]+\.(?:com|dev|io|net|org)/")
_FILE = re.compile(rf".*[^/]\.(?:{_EXTENSIONS})|(?:.*/)?(?:{_NAMES})")
_FILE_WITH_LINES = re.compile(rf"{_FILE.pattern}|.+/\.?[^\W\d][^/]*|\.[a-z][a-z.]+")

# Paths are found by their endings and then read backwards, because `re` finds a pattern that starts
# with a literal much faster than one that starts with a class. The empty group ends the path.
_ENDINGS = (
    re.compile(rf"\.(?=[a-z])(?!md[)#?])(?:{_EXTENSIONS})()(?![\w/(-]|\.\w|:L?\d|#L\d)"),
    re.compile(r"file()`"),
    re.compile(r":(?=[L\d])(?<=():)"),
    re.compile(r"#L(?<=()#L)"),
)
# The brackets are those of route folders, such as `app/(shop)/[id]/page.tsx`.
_PATH_BACKWARDS = re.compile(r"(?:[\w./@+~$-]+|[\])][\w.-]+[\[(](?=/))*")


class Citation(NamedTuple):
    """A cited file, with an optional range of lines."""

    path: str
    start: int | None = None
    end: int | None = None

    def __str__(self) -> str:
        if self.start is None:
            return self.path
        if self.end == self.start:
            return f"{self.path}:{self.start}"
        return f"{self.path}:{self.start}-{self.end}"


def parse_citation(text: str) -> Citation | None:
    """Read `path`, `path:14`, `path:14:7`, `path:10-40` or `path#L10-L40`."""
    match = _ITEM.fullmatch(text.strip().strip("`")) if len(text) <= _MAX_PATH else None
    if not match:
        return None
    path, first, last = match.groups()
    path = posixpath.normpath(path)
    if first is None:
        return Citation(path)
    start, end = sorted((int(first), int(last or first)))
    return Citation(path, start, end) if start else None


def find_citations(text: str) -> list[Citation]:
    """The citations in prose, in order and without repeats.

    If there are too many, those that name lines are kept in preference to bare paths.
    """
    found = dict.fromkeys(citation for _, citation in sorted(_scan(text), key=lambda at: at[0]))
    kept = set(sorted(found, key=lambda citation: citation.start is None)[:MAX_CITATIONS])
    return [citation for citation in found if citation in kept]


def _scan(text: str) -> Iterator[tuple[int, Citation]]:
    for ending in _ENDINGS:
        for match in islice(ending.finditer(text), _MAX_EXAMINED):
            if citation := _ending_at(text, match.end(1)):
                yield match.end(1), citation


def _ending_at(text: str, end: int) -> Citation | None:
    """The citation whose path ends at the offset `end`, or None if the text there is no path."""
    before = text[max(end - _MAX_PATH, 0) : end][::-1]
    backwards = _PATH_BACKWARDS.match(before)
    path = backwards[0][::-1] if backwards else ""
    lead = before[len(path) : len(path) + 2]
    if lead[:1] in (":", "\\", "%") or _HOST.match(path):
        return None  # it is the end of a URL or of a Windows path
    if lines := _LINES_AHEAD.match(text, end):
        return parse_citation(path + lines[0]) if _FILE_WITH_LINES.fullmatch(path) else None
    links_to_note = lead == "(]" and path.endswith(".md")
    return parse_citation(path) if _FILE.fullmatch(path) and not links_to_note else None

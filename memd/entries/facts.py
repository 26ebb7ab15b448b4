"""Adds one fact to a section of a Markdown file, in the style of its neighbours."""

import re
from collections.abc import Iterator

from memd.entries.markdown import Section, sections, without_comments
from memd.entries.verbatim import like

_BULLET = re.compile(r"^([-*+]) +(?:(\d{4}-\d\d-\d\d): )?(.*?)[ \t]*\r?$", re.MULTILINE)
_WHOLE_BULLET = re.compile(r"[^\r\n]*(?:\r?\n[ \t]+\S[^\r\n]*)*")
_LABELLED = re.compile(r"\*{0,2}([^*:]{1,40}?)(?:\*\*:|:\*\*|:) +(.+)")
_PLACEHOLDER = re.compile(r"[_*][^_*].*[_*]")
_DATED = re.compile(r"\d{4}-\d\d-\d\d\b")


def find_section(text: str, heading: str) -> Section | None:
    """The section with this heading, or the only one whose heading holds it, in any case."""
    found, wanted = sections(text), _words(heading)
    exact = [each for each in found if each.title.casefold() == heading.casefold()]
    exact += [each for each in found if _words(each.title) == wanted]
    partial = [each for each in found if wanted in _words(each.title)]
    return exact[0] if exact else partial[0] if len(partial) == 1 else None


def with_section(text: str, heading: str) -> str:
    """`text`, with an empty section at its end."""
    gap = "" if text.endswith(("\n\n", "\n\r\n")) else "\n" if text.endswith("\n") else "\n\n"
    return text + like(text, f"{gap}## {heading}\n")


def with_fact(text: str, section: Section, fact: str, day: str | None) -> str:
    """`text`, with a bullet for the fact, dated if `day` is given. A known fact is not repeated."""
    visible = without_comments(text[section.start : section.end])
    known = [b for b in _BULLET.finditer(text, section.start, section.end) if b[0] in visible]
    labelled = _LABELLED.fullmatch(fact)
    for bullet in known:
        if fact.split() in (bullet[3].split(), bullet[0].split()[1:]):
            return text
        old = _LABELLED.fullmatch(bullet[3]) if bullet[3].startswith("**") else None
        if labelled and old and old[1].casefold().split() == labelled[1].casefold().split():
            return text[: bullet.start(3) + old.start(2)] + labelled[2] + text[bullet.end(3) :]
    if labelled and known and all(bullet[3].startswith("**") for bullet in known):
        fact = f"**{labelled[1]}**: {labelled[2]}"
    line = f"{day}: {fact}" if day and not _DATED.match(fact) else fact
    if len(known) == 1 and _PLACEHOLDER.fullmatch(known[0][3]):
        return text[: known[0].start(3)] + line + text[known[0].end(3) :]
    if known:  # after the last one, and the lines that continue it
        last = _WHOLE_BULLET.match(text, known[-1].start())
        end = last.end() if last else section.end
        return text[:end] + like(text, f"\n{known[-1][1]} {line}") + text[end:]
    end = len(text[: section.end].rstrip("\r\n"))
    return text[:end] + like(text, f"\n\n- {line}") + text[end:]


def bullets(text: str) -> Iterator[tuple[str, str]]:
    """The first line of each bullet in a section of `text`, after that section's heading."""
    for section in sections(text):
        for bullet in _BULLET.finditer(text, section.start, section.end):
            yield section.title, bullet[0][1:].strip()


def wording(fact: str) -> str:
    """A fact's words, which are the same with or without the date and style of its bullet."""
    date = _DATED.match(fact)
    return _words(fact[date.end() if date else 0 :])


def _words(text: str) -> str:
    """A heading without its punctuation, except what tells `C`, `C#` and `C++` apart."""
    return " ".join(re.findall(r"\w+[#+]*", text.casefold()))

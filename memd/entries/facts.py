"""Adds one fact to a section of a Markdown file, in the style of its neighbours."""

import re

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
    bullets = [b for b in _BULLET.finditer(text, section.start, section.end) if b[0] in visible]
    labelled = _LABELLED.fullmatch(fact)
    for bullet in bullets:
        if fact.split() in (bullet[3].split(), bullet[0].split()[1:]):
            return text
        old = _LABELLED.fullmatch(bullet[3]) if bullet[3].startswith("**") else None
        if labelled and old and old[1].casefold().split() == labelled[1].casefold().split():
            return text[: bullet.start(3) + old.start(2)] + labelled[2] + text[bullet.end(3) :]
    if labelled and bullets and all(bullet[3].startswith("**") for bullet in bullets):
        fact = f"**{labelled[1]}**: {labelled[2]}"
    line = f"{day}: {fact}" if day and not _DATED.match(fact) else fact
    if len(bullets) == 1 and _PLACEHOLDER.fullmatch(bullets[0][3]):
        return text[: bullets[0].start(3)] + line + text[bullets[0].end(3) :]
    if bullets:  # after the last one, and the lines that continue it
        last = _WHOLE_BULLET.match(text, bullets[-1].start())
        end = last.end() if last else section.end
        return text[:end] + like(text, f"\n{bullets[-1][1]} {line}") + text[end:]
    end = len(text[: section.end].rstrip("\r\n"))
    return text[:end] + like(text, f"\n\n- {line}") + text[end:]


def _words(text: str) -> str:
    """A heading without its punctuation, except what tells `C`, `C#` and `C++` apart."""
    return " ".join(re.findall(r"\w+[#+]*", text.casefold()))

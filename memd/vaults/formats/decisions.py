"""Architecture decision records, in Nygard's layout, in MADR's, and in the many in between."""

import posixpath
import re
from contextlib import suppress

from memd.entries.header import Note
from memd.entries.markdown import shorten
from memd.entries.model import Entry
from memd.entries.outline import headings, outline
from memd.entries.times import parse_time

FOLDER = (
    r"\.?(?:\d+[-_ ])?(?:adrs?|(?:architecture[-_ ]|architectural[-_ ]|design[-_ ])?"
    r"decisions?(?:[-_ ](?:records?|logs?))?)"
)
TYPES = frozenset({"decision", "adr"})
_IN_FOLDER = re.compile(rf"(?i)(?:^|/){FOLDER}/(?:[^/]+/)?(?!(?:readme|index|toc|log)\.)[^/]+$")
_WITHDRAWN = frozenset(
    {"superseded", "superceded", "deprecated", "obsolete", "replaced", "withdrawn"}
)
_SUCCESSOR_KEYS = ("superseded_by", "superseded-by", "superseded by", "supersededby", "replaced_by")
_SUCCESSOR = re.compile(
    r"(?i)(?:^|[.;,(])\W{0,20}(?:super[sc]eded|replaced)\W{1,5}by\b(.*)", re.MULTILINE
)
# A line above the first section, as in `> **Superseded by ADR-9.**` or `**Deprecated.**`.
_BANNER = re.compile(
    r"(?im)^[^\w\n~]{0,20}(super[sc]eded|deprecated)[*_ (]{0,5}(?:on )?[\d-]{0,10}"
    r"(?:[*_ )-]{0,5}by\b(.+)|[*_ )]{0,5}(?:[.!]|$))"
)
_RECORD_NUMBER = re.compile(r"(?i)\W{0,9}(?:the )?([^\W\d]{0,20})\W{0,3}(\d{1,8})(?!-\d\d-)")
_RECORD_WORDS = frozenset({"", "adr", "adrs", "decision", "record"})
_TEMPLATE_NAME = re.compile(
    r"(?i)(?:[\W\d_]|x{3}x?|n{3}n?|m?adr|architecture|decision|record|short|minimal|template)++"
)
_STRUCK_OUT = re.compile(r"~~.*?~~")
_STATUS_CHANGE = re.compile(r"^[^\[(.;]{0,80}(?:→|->)")
_OUTCOME_HEADINGS = ("decision", "decision outcome", "the decision")
_OUTCOME_CHARS = 400
_READ_CHARS = 20_000
_PREAMBLE_CHARS = 1500


def is_record(path: str) -> bool:
    """Whether a file lies in a folder of decision records, and is not that folder's index."""
    return _IN_FOLDER.search(path) is not None


def is_template(name: str) -> bool:
    """Whether a record with this file name, less its extension, is the blank for new records."""
    return "template" in name.lower() and _TEMPLATE_NAME.fullmatch(name) is not None


def adapt(note: Note) -> None:
    """Give a record its type, and the status and date that its text states."""
    note.fields.setdefault("type", "decision")
    if not note.text("status") and (status := _stated_status(note.body)):
        note.fields["status"] = _status_word(status)
    if not note.text("date") and (day := _stated(note.body, "date").partition("\n")[0]):
        with suppress(ValueError):
            parse_time(day)
            note.fields["date"] = day


def read_outcome(entry: Entry, note: Note, path: str) -> None:
    """Set what a decision decided, whether it still holds, and what replaced it."""
    announced = [by for _, by in _banners(note.body) if by]
    if not announced and not note.text("status", *_SUCCESSOR_KEYS):
        return
    declared = note.fields.get("status")
    status = f"{declared if isinstance(declared, str) else ''}\n{_stated(note.body, 'status')}"
    word = _status_word(note.text("status"))
    successors = note.items(*_SUCCESSOR_KEYS) + _SUCCESSOR.findall(_STRUCK_OUT.sub("", status))
    named = (_successor(text, path) for text in successors + announced)
    entry.replaced_by = list(dict.fromkeys(filter(None, named)))
    entry.withdrawn = word in _WITHDRAWN or bool(entry.replaced_by)
    if outcome := _section(note.body, _OUTCOME_HEADINGS):
        caveat = "" if word in {"", "accepted"} else f"({word}) "
        entry.outcome = caveat + shorten(outcome, _OUTCOME_CHARS)


def _stated_status(body: str) -> str:
    """The status that a record's text gives under a label or, failing that, in a banner."""
    bare = (word for word, by in _banners(body) if not by)
    return _stated(body, "status") or next(bare, "")


def _banners(body: str) -> list[tuple[str, str]]:
    """Each banner's status, with the text after `by` if it has any."""
    return _BANNER.findall(body[:_PREAMBLE_CHARS].partition("\n## ")[0])


def _stated(body: str, key: str) -> str:
    """A value from a section of that name, or from a line or a table row near the top."""
    if section := _section(body, (key,)):
        return section
    labelled = rf"(?im)^[ \t>*_|#+-]*{key}[*_ \t]*[:|][*_ \t]*([^|\n]+)"
    line = re.search(labelled, body[:_PREAMBLE_CHARS])
    return line[1].strip(" *_") if line else ""


def _section(body: str, titles: tuple[str, ...]) -> str:
    """The text between the first heading with one of these titles and the next heading."""
    text = body[:_READ_CHARS]
    found = headings(text)
    for heading in found:
        if heading.text.lower().strip(" :.0123456789") in titles:
            following = next(found, None)
            section = text[heading.start : following.start if following else None]
            return section.partition("\n")[2].lstrip("-=").strip()
    return ""


def _status_word(status: str) -> str:
    """The present status, without emphasis, emoji or the earlier ones that are kept beside it."""
    present = _STATUS_CHANGE.sub("", _STRUCK_OUT.sub("", status).strip().partition("\n")[0])
    word = re.search(r"(?i)(?:part(?:ial)?ly )?[^\W\d_]+", present)
    return word[0].lower() if word else ""


def _successor(text: str, path: str) -> str:
    """The id of the record that `text` names or, if it gives only a number, a prefix of it."""
    folder, name = posixpath.split(path)
    if re.search(r"(?i)\bin part\b|\bpartial|\bpartly\b", text):
        return ""
    if links := outline(text).links():
        return posixpath.normpath(posixpath.join(folder, links[0][0]))
    number, own = _RECORD_NUMBER.match(text), re.match(r"(\D*)(\d+)", name)
    if number and own and number[1].lower() in {*_RECORD_WORDS, own[1].lower().strip("-_ ")}:
        return posixpath.join(folder, own[1] + str(int(number[2])).zfill(len(own[2])))
    return posixpath.join(folder, text) if re.fullmatch(r"\w+(?:[.-]\w+)+", text) else ""

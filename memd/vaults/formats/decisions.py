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
_STRUCK_OUT = re.compile(r"~~.*?~~")
_STATUS_CHANGE = re.compile(r"^[^\[(.;]{0,80}(?:→|->)")
_OUTCOME_HEADINGS = ("decision", "decision outcome", "the decision")
_OUTCOME_CHARS = 400
_READ_CHARS = 20_000
_PREAMBLE_CHARS = 1500


def is_record(path: str) -> bool:
    """Whether a file lies in a folder of decision records, and is not that folder's index."""
    return _IN_FOLDER.search(path) is not None


def adapt(note: Note) -> None:
    """Give a record its type, and the status and date that its text states."""
    note.fields.setdefault("type", "decision")
    if not note.text("status") and (status := _stated(note.body, "status")):
        note.fields["status"] = _status_word(status)
    if not note.text("date") and (day := _stated(note.body, "date").partition("\n")[0]):
        with suppress(ValueError):
            parse_time(day)
            note.fields["date"] = day


def read_outcome(entry: Entry, note: Note, path: str) -> None:
    """Set what a decision decided, whether it still holds, and what replaced it."""
    if not note.text("status", *_SUCCESSOR_KEYS):
        return
    declared = note.fields.get("status")
    status = f"{declared if isinstance(declared, str) else ''}\n{_stated(note.body, 'status')}"
    word = _status_word(note.text("status"))
    successors = note.items(*_SUCCESSOR_KEYS) + _SUCCESSOR.findall(_STRUCK_OUT.sub("", status))
    entry.replaced_by = list(filter(None, (_successor(text, path) for text in successors)))
    entry.withdrawn = word in _WITHDRAWN or bool(entry.replaced_by)
    if outcome := _section(note.body, _OUTCOME_HEADINGS):
        caveat = "" if word in {"", "accepted"} else f"({word}) "
        entry.outcome = caveat + shorten(outcome, _OUTCOME_CHARS)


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
    word = re.search(r"[^\W\d_]+", present)
    return word[0].lower() if word else ""


def _successor(text: str, path: str) -> str:
    """The id of the record that `text` names or, if it gives only a number, how that id starts."""
    folder, name = posixpath.split(path)
    if re.search(r"(?i)\bin part\b|\bpartial|\bpartly\b", text):
        return ""
    if links := outline(text).links():
        return posixpath.normpath(posixpath.join(folder, links[0][0]))
    number, own = re.search(r"\d{1,8}", text), re.match(r"(\D*)(\d+)", name)
    if number and own:
        return posixpath.join(folder, own[1] + str(int(number[0])).zfill(len(own[2])))
    return posixpath.join(folder, text) if re.fullmatch(r"\w+(?:[.-]\w+)+", text) else ""

"""The ways in which Obsidian, Logseq and Dendron depart from Markdown with frontmatter."""

import os
import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import msgspec

from memd.entries.header import Note
from memd.entries.model import TEMPLATE
from memd.host import files
from memd.vaults.formats.protocol import Source

_LOGSEQ_PROPERTY = re.compile(r"\n*+(?:\A- |  )?([\w.-]+)::(?: +([^\n]*))?(?:\n|\Z)")
_LOGSEQ_JOURNAL = re.compile(r"(?:.*/)?journals/(\d{4})_(\d\d)_(\d\d)\.md")
_LOGSEQ_BACKUPS = ("/logseq/bak", "/logseq/version-files")
_PLACEHOLDER = re.compile(r"\{\{[^{}\n]{1,200}\}\}|<%")
_UNFILLED_DATE = re.compile(
    r"(?im)^[\w -]{0,20}(?:date|created|updated|modified)[\w -]{0,20}::? *[\"'\[]*(?:\{\{|<%)"
)
_TEMPLATE_PATH = re.compile(r"(?i)(?:^|/)[\d\W_]{0,8}templates?[/.]")
# Obsidian's Templates plugin and the Templater plugin each name a folder in their settings.
_TEMPLATE_SETTINGS = ("templates.json", "plugins/templater-obsidian/data.json")


class _TemplateSettings(msgspec.Struct):
    folder: str = ""
    templates_folder: str = ""


def adapt(note: Note, source: Source) -> None:
    """Give a note the fields that its own app would read in it."""
    if _is_template(note, source):
        # A template's fields describe the notes that will be made from it, not the template.
        note.fields = {"type": TEMPLATE, "title": page_name(source.path), TEMPLATE: note.fields}
        note.problems.clear()
    else:
        note.fields = _logseq_properties(note.body) | note.fields


def page_name(path: str) -> str:
    """The name that a file gives its note. Logseq escapes `/` and other characters in it."""
    folder, _, name = path.rpartition(".")[0].rpartition("/")
    if "___" in name or ("%" in name and folder.endswith("pages")):
        return unquote(name.replace("___", "/")).strip("/") or name
    return name


def other_names(note: Note, path: str) -> list[str]:
    """The names by which Logseq links to a page, where they differ from its file's name."""
    names = [page_name(path), _logseq_properties(note.body).get("title", "")]
    if journal := _LOGSEQ_JOURNAL.fullmatch(path):
        with suppress(ValueError):
            names.append(_journal_title(date(*map(int, journal.groups()))))
    return [name for name in names if name and f"/{name}." not in f"/{path}"]


def is_backup_folder(folder: str) -> bool:
    """Whether Logseq keeps old copies of pages in this folder of a vault."""
    return f"/{folder}".endswith(_LOGSEQ_BACKUPS)


def is_dendron(note: Note, source: Source) -> bool:
    """Whether Dendron wrote a note, to judge by its fields or by the workspace around it."""
    if "id" in note.fields and "desc" in note.fields and note.text("created").isdecimal():
        return True
    if "[[" not in source.text or "|" not in source.text:
        return False  # the answer only matters to a wikilink with a label
    return any(os.path.exists(f"{source.root}/{up}dendron.yml") for up in ("", "../"))


def is_drawing(note: Note) -> bool:
    """Whether a note is an Excalidraw drawing, whose headings only divide its data."""
    return "excalidraw-plugin" in note.fields


def _logseq_properties(body: str) -> dict[str, str]:
    """The `key:: value` lines that open a page. Later ones belong to single blocks."""
    properties, offset = {}, 0
    while line := _LOGSEQ_PROPERTY.match(body, offset):
        properties[line[1].lower()], offset = line[2] or "", line.end()
    return properties


def _journal_title(day: date) -> str:
    """Logseq's default name for a day, such as `Jan 31st, 2021`."""
    endings = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
    return f"{day:%b} {day.day}{endings.get(day.day, 'th')}, {day.year}"


def _is_template(note: Note, source: Source) -> bool:
    """Whether a note is a template, to judge by its placeholders, its folder and its name.

    Outside Obsidian the name alone is not enough, since a note may be about templates.
    """
    header = note.header or ""
    if _PLACEHOLDER.search(header) and _UNFILLED_DATE.search(header):
        return True
    folders = _template_folders(source.root)
    if folders and source.path.casefold().startswith(folders):
        return True
    if "template" not in (path := source.path.lower()):
        return False
    # memd names a file after its title, so an entry that it wrote may end in this word.
    is_named_so = path.endswith("template.md") and "created" not in note.fields
    if not is_named_so and not _TEMPLATE_PATH.search(path):
        return False
    in_obsidian_folder = folders == () and "templates/" in path
    return in_obsidian_folder or _PLACEHOLDER.search(source.text) is not None


def _template_folders(root: Path) -> tuple[str, ...] | None:
    """The template folders of an Obsidian vault, each with a final slash. None for other vaults."""
    if not os.access(f"{root}/.obsidian", os.F_OK):
        return None
    paths = (f"{root}/.obsidian/{name}" for name in _TEMPLATE_SETTINGS)
    folders = (_configured_folder(path, files.stamp(path)) for path in paths)
    return tuple(f"{folder}/" for folder in folders if folder)


@lru_cache(maxsize=64)
def _configured_folder(path: str, _stamp: str | None) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            found = msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=_TemplateSettings)
            return (found.folder or found.templates_folder).strip("/").casefold()
    return ""

"""Pin a lasting fact, so that every briefing has it."""

import re
import shlex
from typing import Literal

import msgspec

from memd.access.destination import destination
from memd.access.drafts import cleaned
from memd.access.handles import handle_of
from memd.access.memcrate import memcrate_of
from memd.access.pinned import PINNED_TAG, fact_key, list_as_pinned
from memd.access.redactor import Redactor
from memd.access.replies import Written
from memd.access.requests import InVault
from memd.access.scope import Scope, scope_of
from memd.access.writer import Writer, entry_from, own_bytes, own_source, read_own_source
from memd.entries import facts, splice
from memd.entries.markdown import Section, sections
from memd.entries.model import Draft, Revision
from memd.entries.times import now
from memd.errors import InvalidError, NotFoundError
from memd.host import files
from memd.memory.add import add_to
from memd.memory.edit import revise
from memd.vaults.formats.memcrate import CONTEXT, EXAMPLE_SECTION, label
from memd.vaults.vault import Vault

_LONG_FILE_LINES = 500
_DATED_SECTION = "Recent Decisions / Changes"
# Where a fact goes when the caller does not say, by its wording. The first match wins.
_GUESSES = (
    (r"\?$", "state", "Open Questions"),
    (r"\b(deadline|due)\b", "state", "Active Deadlines"),
    (r"\b(this week|focus)\b", "state", "This Week's Focus"),
    (r"\b(never|always|must)\b", "profile", "Hard rules"),
    (r"\bprefers?\b", "profile", "How I Work"),
    (r"\bi use\b", "profile", "Tools & Stack"),
    (r"\bi am\b|\bi'm\b", "profile", "Identity"),
)
_FALLBACKS = {"profile": "How I Work", "state": _DATED_SECTION}


class PinRequest(InVault, kw_only=True):
    """A fact, or an entry's id. Without `section`, the fact's wording or project decides."""

    fact: str
    to: Literal["profile", "projects", "state"] | None = None
    section: str | None = None
    new_section: bool = False
    allow_secrets: bool = False


class Pinned(Written, kw_only=True):
    """The file that took a fact, and the section of it."""

    section: str | None = None


def pin(writer: Writer, request: PinRequest) -> Pinned:
    """Add a fact to a Memcrate context file; without that vault, write a global entry."""
    scope = scope_of(writer.store, request)
    if _names_entry(writer, scope, request.fact):
        return _as_pinned(_pin_entry(writer, scope, request.fact))
    vault = memcrate_of(writer.store, scope, request, for_writing=True)
    request, redacted = cleaned(
        msgspec.structs.replace(request, cwd=None),
        longest=2000,
        allow_secrets=request.allow_secrets,
    )
    if not request.fact:
        raise InvalidError("give the `fact` to pin.")
    if vault is None:
        return _as_pinned(_add_pinned(writer, scope, request.fact, redacted))
    path, heading = _place(vault, request)
    before = after = b""

    def change(content: bytes) -> bytes:
        nonlocal before, after, heading
        text, today = own_source(vault, path, content).text, str(now().date())
        if request.new_section and not facts.find_section(text, heading):
            text = facts.with_section(text, heading)
        section = _section(text, heading, path)
        heading = section.title
        pinned = facts.with_fact(
            text, section, request.fact, today if heading == _DATED_SECTION else None
        )
        before = after = content
        if own_bytes(pinned) != content:
            after = own_bytes(splice.set_fields(pinned, {"last_updated": today}))
        return after

    files.rewrite(vault.writable(path), change)
    list_as_pinned(writer.store.places, fact_key(request.fact))
    entry = entry_from(vault, path, after)
    written, _ = writer.announce(scope, vault, path, entry, is_new=before != after)
    if after.count(b"\n") > _LONG_FILE_LINES:
        written.warnings.append(f"{path} is over {_LONG_FILE_LINES} lines; consider pruning it")
    written.duplicate = before == after
    return _as_pinned(redacted.report(written), heading)


def _as_pinned(written: Written, section: str | None = None) -> Pinned:
    return Pinned(**msgspec.structs.asdict(written), section=section)


def _names_entry(writer: Writer, scope: Scope, text: str) -> bool:
    """Whether this is an entry's id or handle. A word that only names a note's file is a fact."""
    if len(text.split()) != 1:
        return False
    with writer.reader.view(scope) as view:
        return any(each.entry.id != f"{text}.md" for each in view.candidates(text))


def _pin_entry(writer: Writer, scope: Scope, wanted: str) -> Written:
    stored = writer.reader.find(scope, wanted)
    tags = list(dict.fromkeys([*stored.entry.tags, PINNED_TAG]))
    return revise(writer, scope, stored, stored.entry.version, Revision(tags=tags))


def _add_pinned(writer: Writer, scope: Scope, fact: str, redacted: Redactor) -> Written:
    vault = destination(writer.store, scope, named=None, is_global=True)
    takes_tags = vault.format != "journal"
    draft = Draft(body=fact, type="preference", tags=[PINNED_TAG] if takes_tags else [])
    written = add_to(writer, scope, vault, draft, redacted)
    if not takes_tags:
        list_as_pinned(writer.store.places, handle_of(vault, written.id))
    return written


def _place(vault: Vault, request: PinRequest) -> tuple[str, str]:
    """The file and the heading for a fact."""
    names = [name for name in CONTEXT if request.to in {None, name}]
    texts = {name: _text(vault, CONTEXT[name]) for name in names}
    if request.section:
        holders = [name for name in names if facts.find_section(texts[name], request.section)]
        if not holders and request.to is None:
            raise InvalidError(
                f"no context file has a section {request.section!r}. "
                "To create it, give `to` and `new_section`."
            )
        return CONTEXT[(holders or names)[0]], request.section
    for project in sections(texts.get("projects", "")):
        opens_fact = label(request.fact).startswith(label(project.title))
        is_named = label(project.title) in label(request.fact) and request.to == "projects"
        if project.title != EXAMPLE_SECTION and (opens_fact or is_named):
            return CONTEXT["projects"], project.title
    if request.to == "projects":
        raise InvalidError("give `section`, to say which project the fact belongs to.")
    for pattern, name, heading in _GUESSES:
        fits = name in names and facts.find_section(texts[name], heading)
        if fits and re.search(pattern, request.fact, re.IGNORECASE):
            return CONTEXT[name], heading
    return CONTEXT[request.to or "state"], _FALLBACKS[request.to or "state"]


def _text(vault: Vault, path: str) -> str:
    try:
        return read_own_source(vault, path).text
    except FileNotFoundError:
        remedy = f"Run `memctl init --format memcrate {shlex.quote(vault.path)}`."
        raise NotFoundError(f"{vault.root / path} is missing. {remedy}") from None


def _section(text: str, heading: str, path: str) -> Section:
    section = facts.find_section(text, heading)
    if section is None:
        known = ", ".join(each.title for each in sections(text)) or "none"
        raise InvalidError(
            f"{path} has no section {heading!r} (it has: {known}). "
            "Name one as `section`, or give `new_section` to create it."
        )
    return section

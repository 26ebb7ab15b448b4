"""Memcrate's `pin`: one lasting fact, added to a context file."""

import re
from typing import Literal

import msgspec

from memd.access.destination import destination
from memd.access.drafts import cleaned
from memd.access.memcrate import memcrate_of
from memd.access.replies import Written
from memd.access.requests import InVault
from memd.access.scope import scope_of
from memd.access.writer import Writer, entry_from, own_bytes, own_source
from memd.entries import facts, splice
from memd.entries.markdown import Section, sections
from memd.entries.model import Draft
from memd.entries.times import now
from memd.errors import InvalidError, NotFoundError
from memd.host import files
from memd.memory.add import add_to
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
    """A fact. Without `section`, its wording or a project that it names decides."""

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
    vault = memcrate_of(writer.store, scope, request, for_writing=True)
    request, redacted = cleaned(
        msgspec.structs.replace(request, cwd=None),
        longest=2000,
        allow_secrets=request.allow_secrets,
    )
    if not request.fact:
        raise InvalidError("give the `fact` to pin.")
    if vault is None:
        draft = Draft(body=request.fact, type="preference")
        target = destination(writer.store, scope, named=None, is_global=True)
        return Pinned(**msgspec.structs.asdict(add_to(writer, scope, target, draft, redacted)))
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
    entry = entry_from(vault, path, after)
    written, _ = writer.announce(scope, vault, path, entry, is_new=before != after)
    if after.count(b"\n") > _LONG_FILE_LINES:
        written.warnings.append(f"{path} is over {_LONG_FILE_LINES} lines; consider pruning it")
    written.duplicate = before == after
    return Pinned(**msgspec.structs.asdict(redacted.report(written)), section=heading)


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
        return own_source(vault, path, vault.read(path)[0]).text
    except FileNotFoundError:
        remedy = f"Run `memctl init --format memcrate {vault.path}`."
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

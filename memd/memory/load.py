"""Memcrate's `load`: the user's context and latest session logs, within a budget."""

import re
from dataclasses import replace
from typing import Annotated

import msgspec

from memd.access.digest import size
from memd.access.memcrate import context_files, matching_name, memcrate_of, project_folders
from memd.access.reader import Reader
from memd.access.replies import Prose
from memd.access.requests import InVault
from memd.access.scope import scope_of
from memd.access.view import View
from memd.entries.inert import inert
from memd.entries.markdown import sections
from memd.entries.model import Entry
from memd.index.filters import Filters
from memd.index.records import ARCHIVED, Stored, mark
from memd.index.text.analysis import words_of
from memd.memory.briefing import BriefingRequest, briefing
from memd.retrieval.matching import phrase
from memd.vaults.formats.memcrate import label
from memd.vaults.vault import Vault

_TIED_LOGS = 10  # extra logs to read, so that those which share a time can be ordered
_CUT = "\n[cut; `memctl show` has the rest]"
_SESSION = [mark("type", "session")]


class LoadRequest(InVault, kw_only=True):
    """`label` names a project or a topic. `budget` is in bytes."""

    label: str | None = None
    sessions: Annotated[int, msgspec.Meta(ge=0, le=100)] = 3
    budget: Annotated[int, msgspec.Meta(ge=500, le=1_000_000)] = 12_000


def load(reader: Reader, request: LoadRequest) -> Prose:
    """The Memcrate profile, projects, current state and recent logs; without one, the briefing."""
    scope = scope_of(reader.store, request)
    vault = memcrate_of(reader.store, scope, request, for_writing=False)
    if vault is None:
        return briefing(reader, BriefingRequest(cwd=request.cwd, budget=request.budget))
    with reader.view(scope.narrowed([vault])) as view:
        return Prose(_context(view, vault, request))


def _context(view: View, vault: Vault, request: LoadRequest) -> str:
    wanted = label(request.label or "")
    parts: list[tuple[str, str]] = []
    for name, stored in context_files(view).items():
        text = stored.entry.body
        if wanted and name == "projects":
            text = _project_section(view, wanted) or ""
        parts.append((stored.entry.id, text))
    parts += [(s.entry.id, s.entry.body) for s in _project_notes(view, vault, wanted)]
    logs, remark = _logs(view, vault, request)
    parts += [(f"{s.entry.id} ({s.entry.title})", s.entry.body) for s in logs]
    opening = " ".join([f"Context recorded in {vault.path}.", *remark, *view.notices])
    return inert(_fitted(opening, [part for part in parts if part[1].strip()], request.budget))


def _project_section(view: View, wanted: str) -> str | None:
    """The section of Projects.md that a label names."""
    projects = context_files(view).get("projects")
    body = projects.entry.body if projects else ""
    found = {title: body[start:end] for title, start, end in sections(body)}
    name = matching_name(wanted, list(found))
    return found[name] if name else None


def _project_notes(view: View, vault: Vault, wanted: str) -> list[Stored]:
    folders = project_folders(vault) if wanted else {}
    name = matching_name(wanted, list(folders))
    return view.whole(view.index.catalog.below(vault.key, folders[name], 5)) if name else []


def _logs(view: View, vault: Vault, request: LoadRequest) -> tuple[list[Stored], list[str]]:
    """The logs that are wanted, newest first, and a remark if others stand in for them."""

    def newest(
        *marks: list[str], only: list[int] | None = None, archived: bool = False
    ) -> list[Stored]:
        without = [] if archived else [ARCHIVED]
        filters = replace(view.current([vault], _SESSION, *marks), without_marks=without, only=only)
        found = view.index.newest(filters, request.sessions + _TIED_LOGS)
        found.sort(key=lambda stored: _order(stored.entry), reverse=True)
        return view.whole([each.key for each in found[: request.sessions]])

    if not request.label or not request.sessions:
        return newest(), []
    wanted = label(request.label)
    labels = [
        each
        for kind in ("project:", "topic:")
        for each in view.marks([vault], kind)
        if wanted in each.removeprefix(kind)
    ]
    labels = [each for each in labels if each.partition(":")[2] == wanted] or labels
    if labels and (logs := newest(labels)):
        return logs, []
    mentions = view.index.terms.every(Filters([vault.key]), phrase(words_of(request.label)))
    logs = (
        newest(only=mentions)
        or newest(labels, archived=True)
        or newest(only=mentions, archived=True)
    )
    return (logs, []) if logs else (newest(), ["No log names that label; these are the latest."])


def _order(entry: Entry) -> tuple[str, int]:
    suffix = re.search(r"[a-z]-(\d{1,3})$", entry.name)
    return entry.created, int(suffix[1]) if suffix else 1


def _fitted(opening: str, parts: list[tuple[str, str]], budget: int) -> str:
    """The parts in order. Short ones stay whole, and long ones share what is left."""
    left = budget - size(opening) - 1
    texts = [f"\n\n=== {name}\n{text.strip()}" for name, text in parts]
    for done, number in enumerate(sorted(range(len(texts)), key=lambda n: size(texts[n]))):
        share = left // (len(texts) - done)
        if size(texts[number]) > share:
            kept = texts[number].encode()[: max(share - len(_CUT), 0)].decode(errors="ignore")
            texts[number] = kept + _CUT if kept else ""
        left -= size(texts[number])
    return opening + "".join(texts)

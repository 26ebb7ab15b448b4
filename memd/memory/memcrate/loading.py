"""Memcrate's `load`: the user's context and latest session logs, within a budget."""

import os
import re
from dataclasses import replace
from typing import Annotated

import msgspec

from memd.entries.inert import inert
from memd.entries.markdown import sections
from memd.entries.model import Entry
from memd.errors import InvalidError
from memd.index.filters import Filters
from memd.index.records import ARCHIVED, Stored, mark
from memd.index.text.query import Query
from memd.index.text.query import Text as Words
from memd.memory.context.briefing import brief, context_files
from memd.memory.context.digest import size
from memd.memory.core import Memory
from memd.memory.paths import working_folder
from memd.memory.requests import InVault
from memd.memory.scope import Scope, scope_of
from memd.memory.views import Text
from memd.retrieval.ranking import rank
from memd.vaults.formats.memcrate import label
from memd.vaults.vault import Vault

_BUCKETS = ("Shelf", "Ideas", "Shipped", "Archived")
_TIED_LOGS = 10  # read beyond those asked for, to order the ones that share a time
_CUT = "\n[cut; `memctl show` has the rest]"
_SESSION = [mark("type", "session")]


class LoadRequest(InVault, kw_only=True):
    """`label` names a project or a topic. `budget` is in bytes."""

    label: str | None = None
    sessions: Annotated[int, msgspec.Meta(ge=0, le=100)] = 3
    budget: Annotated[int, msgspec.Meta(ge=500, le=1_000_000)] = 12_000


def load(memory: Memory, request: LoadRequest) -> Text:
    """The Memcrate profile, projects, current state and recent logs; without one, the briefing."""
    scope = scope_of(memory, request)
    vault = memcrate_of(scope, request, for_writing=False)
    if vault is None:
        return Text(brief(scope, request.budget).text)
    scope = scope.narrowed([vault]).settle()
    wanted = label(request.label or "")
    parts: list[tuple[str, str]] = []
    for name, stored in context_files(scope).items():
        text = stored.entry.body
        if wanted and name == "projects":
            text = project_section(scope, wanted) or ""
        parts.append((stored.entry.id, text))
    parts += [(s.entry.id, s.entry.body) for s in _project_notes(scope, vault, wanted)]
    logs, remark = _logs(scope, vault, request)
    parts += [(f"{s.entry.id} ({s.entry.title})", s.entry.body) for s in logs]
    opening = " ".join([f"Context recorded in {vault.path}.", *remark, *scope.health()[1]])
    return Text(
        inert(_fitted(opening, [part for part in parts if part[1].strip()], request.budget))
    )


def memcrate_of(scope: Scope, request: InVault, *, for_writing: bool) -> Vault | None:
    """The named vault, else the one around the working folder, else `~/vault`, else any."""
    found = [vault for vault in scope.vaults if vault.format == "memcrate"]
    if request.vault is not None and not found:
        raise InvalidError(f"`vault` {request.vault!r} is no Memcrate vault. Leave it out.")
    folder, usual = working_folder(request), os.path.realpath(scope.memory.places.home / "vault")
    for vault in sorted(found, key=lambda vault: vault.path == usual):
        if (folder and vault.contains(folder)) or vault.path == usual:
            return vault
    if len(found) > 1 and for_writing:
        names = " or ".join(vault.name for vault in found)
        raise InvalidError(f"there are several Memcrate vaults. Give `vault`: {names}.")
    return found[0] if found else None


def project_section(scope: Scope, wanted: str) -> str | None:
    """The section of Projects.md that a label names."""
    projects = context_files(scope).get("projects")
    body = projects.entry.body if projects else ""
    found = {title: body[start:end] for title, start, end in sections(body)}
    name = matching_name(wanted, list(found))
    return found[name] if name else None


def matching_name(wanted: str, names: list[str]) -> str | None:
    """The one name that a label is, or is a part of."""
    matches = [name for name in names if label(name) == wanted] or [
        name for name in names if wanted and wanted in label(name)
    ]
    if len({label(name) for name in matches}) > 1:
        raise InvalidError(f"that `label` fits {' and '.join(matches)}. Name one of them.")
    return matches[0] if matches else None


def project_folders(vault: Vault) -> dict[str, str]:
    """The folders in `Projects/` and its buckets, by name."""
    parents = [vault.root / "Projects", *(vault.root / "Projects" / each for each in _BUCKETS)]
    return {
        folder.name: str(folder.relative_to(vault.root))
        for parent in parents
        if parent.is_dir()
        for folder in parent.iterdir()
        if folder.is_dir() and folder.name not in _BUCKETS
    }


def _project_notes(scope: Scope, vault: Vault, wanted: str) -> list[Stored]:
    folders = project_folders(vault) if wanted else {}
    name = matching_name(wanted, list(folders))
    catalog = scope.memory.index.catalog
    return list(catalog.load(catalog.below(vault.key, folders[name], 5)).values()) if name else []


def _logs(scope: Scope, vault: Vault, request: LoadRequest) -> tuple[list[Stored], list[str]]:
    """The logs that are wanted, newest first, and a remark if others stand in for them."""

    def newest(
        *marks: list[str], only: list[int] | None = None, archived: bool = False
    ) -> list[Stored]:
        without = [] if archived else [ARCHIVED]
        filters = replace(
            scope.current([vault], _SESSION, *marks), without_marks=without, only=only
        )
        found = scope.newest(filters, request.sessions + _TIED_LOGS)
        found.sort(key=lambda stored: _order(stored.entry), reverse=True)
        whole = scope.memory.index.catalog.load([each.key for each in found[: request.sessions]])
        return list(whole.values())

    if not request.label or not request.sessions:
        return newest(), []
    index, wanted = scope.memory.index, label(request.label)
    in_vault = Filters([vault.key])
    labels = [
        each
        for kind in ("project:", "topic:")
        for each in index.terms.marks(in_vault, kind)
        if wanted in each.removeprefix(kind)
    ]
    labels = [each for each in labels if each.partition(":")[2] == wanted] or labels
    if labels and (logs := newest(labels)):
        return logs, []
    phrase = Query(required=[Words(request.label, phrase=True)])
    mentions = [match.key for match in rank(index, phrase, in_vault, 1000).matches]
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

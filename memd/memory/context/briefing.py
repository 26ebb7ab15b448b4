"""What an agent should know at the start of a conversation."""

from dataclasses import replace
from typing import Annotated

import msgspec

from memd.entries.markdown import sections, shorten
from memd.host import files
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.memory.context.digest import Digest, Item, Section, digest_of
from memd.memory.core import Memory
from memd.memory.requests import Request
from memd.memory.scope import Scope, keys_of, scope_of
from memd.memory.views import Text
from memd.vaults.formats import memcrate
from memd.vaults.vault import Vault

SHORT_BYTES = 2000
_SMALLEST_ITEM_BYTES = 120
_RULES = ("preference", "convention", "feedback", "user")
_OUTCOMES = ("decision", "failure")
_LISTED_ELSEWHERE = ("correction", "todo", "context", "session", *_RULES, *_OUTCOMES)


class BriefingRequest(Request, kw_only=True):
    """`budget` is in bytes; the setting `briefing_bytes` is its default."""

    budget: Annotated[int, msgspec.Meta(ge=500)] | None = None


def briefing(memory: Memory, request: BriefingRequest) -> Text:
    """The briefing that an agent gets when it starts in this project."""
    return Text(brief(scope_of(memory, request), request.budget).text)


def brief(scope: Scope, budget: int | None = None) -> Digest:
    """A scope's memory in order of worth, within a budget, at any size of vault."""
    budget = budget or scope.memory.settings.current.briefing_bytes
    scope.settle()
    notes = [vault for vault in scope.vaults if vault.holds_notes]
    records = [vault for vault in scope.vaults if not vault.holds_notes]
    own = [v for v in notes if v.format != "auto-memory" and (v.project or v.origin == "private")]
    most = min(budget // _SMALLEST_ITEM_BYTES, 80)

    def newest(
        vaults: list[Vault], limit: int, *types: str, but: tuple[str, ...] = ()
    ) -> list[Item]:
        wanted = [[mark("type", each) for each in types]] if types else []
        unwanted = [mark("type", each) for each in but]
        filters = replace(scope.current(vaults, *wanted), without_marks=unwanted)
        return [Item(each) for each in scope.newest(filters, limit)] if vaults else []

    rules = newest(notes, most, "correction") + newest(notes, most, *_RULES)
    last = newest(records, 1) or _last_session(scope)
    return digest_of(
        scope,
        [
            Section("## Corrections, preferences and conventions", rules, 0.45),
            Section("## Profile and current state", _context(scope), 0.2, width=700),
            Section("## Where the last conversation ended", last, 0.1, width=600),
            Section("## Open todos", newest(notes, most // 2, "todo"), 0.12, width=160),
            Section("## Recent decisions and failures", newest(notes, 12, *_OUTCOMES), 0.13),
            Section("## Recent notes", newest(own, 8, but=_LISTED_ELSEWHERE), 0, width=120),
        ],
        budget,
        _closing(scope, scope.current(notes), budget),
    )


def refresh_context_file(memory: Memory) -> None:
    """Keep the briefing current in the file that Aider reads, once `memctl install` has made it."""
    path = memory.places.data / "context" / "aider.md"
    if path.exists():
        content = f"{brief(scope_of(memory, Request())).text}\n".encode()
        if content != path.read_bytes():
            files.replace(path, content)


def context_files(scope: Scope) -> dict[str, Stored]:
    """The context files of the first Memcrate vault in scope, by the keys of `memcrate.CONTEXT`."""
    catalog = scope.memory.index.catalog
    vault = next((vault for vault in scope.vaults if vault.format == "memcrate"), None)
    if vault is None:
        return {}
    keys = [
        each.key for each in catalog.named(memcrate.CONTEXT.values()) if each.vault == vault.key
    ]
    by_path = {stored.path: stored for stored in catalog.load(keys).values()}
    return {name: by_path[path] for name, path in memcrate.CONTEXT.items() if path in by_path}


def _context(scope: Scope) -> list[Item]:
    found = context_files(scope)
    items = [
        Item(found[name], _filled_in(found[name])) for name in ("profile", "state") if name in found
    ]
    return [item for item in items if item.quote]


def _filled_in(stored: Stored) -> str:
    """The sections of a context file that say something, each after its heading."""
    body = stored.entry.body
    parts = [
        (title, body[start:end].partition("\n")[2].strip()) for title, start, end in sections(body)
    ]
    return " ".join(f"{title}: {text}" for title, text in parts if text)


def _last_session(scope: Scope) -> list[Item]:
    if scope.project is None:
        return []
    marks = [[mark("type", "session")], [mark("project", scope.project.name)]]
    return [Item(each, "") for each in scope.newest(Filters(keys_of(scope.vaults), marks), 1)]


def _closing(scope: Scope, notes: Filters, budget: int) -> str:
    total = scope.memory.index.terms.count(notes)
    _, notices = scope.health()
    trouble = f"{shorten(notices[0], budget // 8)} " if notices else ""
    if not total:
        return trouble or "No memory here yet. Record some with memd's write tool or `memctl add`."
    return (
        f"{trouble}{total:,} {'entry' if total == 1 else 'entries'} in all. For more, use memd's "
        "search and read tools, or `memctl search WORDS` and `memctl show ID`."
    )

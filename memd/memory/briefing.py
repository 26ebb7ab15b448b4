"""What an agent should know at the start of a conversation."""

from dataclasses import replace
from itertools import zip_longest
from typing import Annotated

import msgspec

from memd.access.digest import Digest, DigestSection, Item, digest_of
from memd.access.memcrate import context_files
from memd.access.offers import offered
from memd.access.reader import Reader
from memd.access.replies import Prose
from memd.access.requests import Request
from memd.access.scope import keys_of
from memd.access.view import View
from memd.entries.markdown import sections, shorten
from memd.entries.turns import prompt_and_reply
from memd.host import files
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.vaults.vault import Vault

SHORT_BYTES = 2000
_SMALLEST_ITEM_BYTES = 120
_RULES = ("preference", "convention", "feedback", "user")
_OUTCOMES = ("decision", "failure")
_LISTED_ELSEWHERE = ("correction", "todo", "context", "session", "rule", *_RULES, *_OUTCOMES)


class BriefingRequest(Request, kw_only=True):
    """`budget` is in bytes; the setting `briefing_bytes` is its default.

    `agent` names the program that will read the briefing. Files that it loads itself are left out.
    """

    budget: Annotated[int, msgspec.Meta(ge=500)] | None = None
    agent: str = ""


def briefing(reader: Reader, request: BriefingRequest) -> Prose:
    """The briefing that an agent gets when it starts in this project."""
    with reader.view(request) as view:
        view.scope.agent = request.agent
        return Prose(
            brief(view, request.budget or reader.store.settings.current.briefing_bytes).text
        )


def brief(view: View, budget: int) -> Digest:
    """A scope's memory in order of worth, within a budget, at any size of vault."""
    standing = view.scope.standing
    # What is being tried in another worktree can be searched, but is no rule here.
    vaults = [v for v in view.scope.vaults if not (v.in_worktree and v.key in standing.elsewhere)]
    notes = [vault for vault in vaults if vault.holds_notes]
    records = [vault for vault in view.scope.vaults if not vault.holds_notes]
    own = [v for v in notes if v.format != "auto-memory" and (v.project or v.origin == "private")]
    most = min(budget // _SMALLEST_ITEM_BYTES, 80)
    offerable = offered(view, view.current(notes), view.scope.agent)

    def newest(
        vaults: list[Vault], limit: int, *types: str, but: tuple[str, ...] = ()
    ) -> list[Item]:
        wanted = [[mark("type", each) for each in types]] if types else []
        unwanted = [*offerable.without_marks, *(mark("type", each) for each in but)]
        filters = replace(offerable, vaults=keys_of(vaults), marks=wanted, without_marks=unwanted)
        return [Item(each) for each in view.index.newest(filters, limit)] if vaults else []

    # The user's rules alternate with a clone's, so that no number of those can crowd them out.
    groups = ([v for v in notes if (v.key in standing.cloned) is flag] for flag in (False, True))
    ranked = [newest(each, most, "correction") + newest(each, most, *_RULES) for each in groups]
    rules = [item for pair in zip_longest(*ranked) for item in pair if item]
    last = [_ending(each.stored) for each in newest(records, 1)] or _last_session(view)
    return digest_of(
        view,
        [
            DigestSection("## Corrections, preferences and conventions", rules, 0.45),
            DigestSection("## Profile and current state", _context(view), 0.2, width=700),
            DigestSection("## Where the last conversation ended", last, 0.1, width=600),
            DigestSection("## Open todos", newest(notes, most // 2, "todo"), 0.12, width=160),
            DigestSection("## Recent decisions and failures", newest(notes, 12, *_OUTCOMES), 0.13),
            DigestSection("## Recent notes", newest(own, 8, but=_LISTED_ELSEWHERE), 0, width=120),
        ],
        budget,
        _closing(view, view.current(notes), budget),
    )


def refresh_context_file(reader: Reader) -> None:
    """Keep the briefing current in the file that Aider reads, once `memctl install` has made it."""
    path = reader.store.places.data / "context" / "aider.md"
    if path.exists():
        content = f"{briefing(reader, BriefingRequest()).text}\n".encode()
        if content != path.read_bytes():
            files.replace(path, content)


def _context(view: View) -> list[Item]:
    found = context_files(view)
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


def _ending(turn: Stored) -> Item:
    """A turn is introduced by its prompt, so the quote is its last reply."""
    return Item(turn, prompt_and_reply(turn.entry.body)[1] if turn.entry.agent else None)


def _last_session(view: View) -> list[Item]:
    if view.scope.project is None:
        return []
    marks = [[mark("type", "session")], [mark("project", view.scope.project.name)]]
    return [
        Item(each, "") for each in view.index.newest(Filters(keys_of(view.scope.vaults), marks), 1)
    ]


def _closing(view: View, notes: Filters, budget: int) -> str:
    total = view.count(notes)
    trouble = f"{shorten(view.notices[0], budget // 8)} " if view.notices else ""
    has_private = any(vault.origin == "private" and vault.project for vault in view.scope.vaults)
    if not (trouble or has_private) and budget > SHORT_BYTES and (hint := view.relatives_hint()):
        trouble = f"{hint} "
    if not total:
        return trouble or "No memory here yet. Record some with memd's write tool or `memctl add`."
    return (
        f"{trouble}{total:,} {'entry' if total == 1 else 'entries'} in all. For more, use memd's "
        "search and read tools, or `memctl search WORDS` and `memctl show ID`."
    )

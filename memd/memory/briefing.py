"""What an agent should know at the start of a conversation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import batched, islice, zip_longest
from typing import Annotated

import msgspec

from memd.access.digest import MOST_BYTES, Digest, DigestSection, Item, digest_of
from memd.access.handles import handle_of, with_handles
from memd.access.memcrate import context_files
from memd.access.offers import offered
from memd.access.pinned import PINNED, PINNED_TAG, listed_pins
from memd.access.reader import Reader
from memd.access.replies import Prose
from memd.access.requests import Request
from memd.access.scope import keys_of
from memd.access.view import View
from memd.conversations.forks import OwnContext
from memd.entries.markdown import sections, shorten
from memd.host import files
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.memory.failures import REMEDY_WIDTH, repeated_mistakes
from memd.vaults.vault import Vault

SHORT_BYTES = 2000
_SHORT_LINE_BYTES = 50
_FIRST_READ = 12  # entries of one order; a section seldom has room for more
_PIN_WIDTH = 2100  # the longest fact that `pin` takes, and its heading
# The types of each kind of rule. Claude Code's own notes call two of them `feedback` and `user`.
_KINDS = {
    "## Corrections": ("correction", "feedback"),
    "## Conventions": ("convention",),
    "## Preferences": ("preference", "user"),
}
_RULES = [each for types in _KINDS.values() for each in types]
_OUTCOMES = ("decision", "failure")
_LISTED_ELSEWHERE = ("todo", "context", "session", "rule", *_RULES, *_OUTCOMES)
_SAVE_CORRECTIONS = (
    "When the user gives a lasting correction, save it with memd's write tool or `memctl add`."
)


class BriefingRequest(Request, kw_only=True):
    """`budget` is in bytes; the setting `briefing_bytes` is its default.

    `agent` names the program that will read the briefing. Files that it loads itself are left out.
    """

    budget: Annotated[int, msgspec.Meta(ge=500)] | None = None
    agent: str = ""


def briefing(reader: Reader, request: BriefingRequest) -> Prose:
    """The briefing that an agent gets when it starts in this project."""
    budget = request.budget or reader.store.settings.current.briefing_bytes
    with reader.view(request) as view:
        view.scope.agent = request.agent
        return Prose(brief(view, budget).text)


def brief(view: View, budget: int, own: OwnContext | None = None) -> Digest:
    """A scope's memory, the most useful first, within a budget and at a bounded cost.

    The last turn is left out if it is in the reader's `own` context.
    """
    candidates = _Candidates(view, min(budget, MOST_BYTES) // _SHORT_LINE_BYTES)
    own_pins, cloned_pins = map(candidates.pins, candidates.by_source)
    plain = partial(DigestSection, is_labelled=False)
    parts = [  # `_closing` relies on the pins coming first, and then the rules
        plain("## Pinned", own_pins, 0.5, _PIN_WIDTH, first_claim=1),
        plain("## Pinned", cloned_pins, 0.25, _PIN_WIDTH, first_claim=0.5),
        *(plain(heading, candidates.rules(types), 0.2, 200) for heading, types in _KINDS.items()),
        DigestSection(
            "## Mistakes that keep recurring", repeated_mistakes(view), 0.1, REMEDY_WIDTH
        ),
        plain("## Profile and current state", _context(view), 0.2, 700),
        DigestSection("## Where the last conversation ended", candidates.last_turn(own), 0.1, 600),
        plain("## Open todos", candidates.todos(), 0.1, 160),
        DigestSection("## Recent decisions and failures", candidates.outcomes(), 0.13, 200),
        plain("## Recent notes", candidates.other_notes(), 0.03, 120),
    ]
    return digest_of(view, parts, budget, partial(_closing, candidates, _warning(view, budget)))


def refresh_context_file(reader: Reader) -> None:
    """Keep the briefing current in the file that Aider reads, once `memctl install` has made it."""
    path = reader.store.places.data / "context" / "aider.md"
    if path.exists():
        content = f"{briefing(reader, BriefingRequest()).text}\n".encode()
        if content != path.read_bytes():
            files.replace(path, content)


@dataclass
class _Candidates:
    """Finds the entries for each section, best first. No section reads more than a page holds."""

    view: View
    most_lines: int

    def __post_init__(self) -> None:
        scope = self.view.scope
        # What is being tried in another worktree can be searched, but is no rule here.
        self.notes = [
            vault
            for vault in self.view.note_vaults
            if not (vault.in_worktree and vault.key in scope.standing.elsewhere)
        ]
        cloned = [vault for vault in self.notes if vault.key in scope.standing.cloned]
        self.by_source = ([vault for vault in self.notes if vault not in cloned], cloned)
        self.current = offered(self.view, self.view.current(self.notes), scope.agent)
        self.unpinned = replace(self.current, without_marks=[*self.current.without_marks, PINNED])
        self.total = self.view.count(self.view.current(self.notes))
        self.pin_count = 0

    @cached_property
    def type_counts(self) -> dict[str, int]:
        """How many unpinned entries there are of each type."""
        return self.view.counts(self.unpinned, "type")

    @cached_property
    def newest_turn(self) -> Stored | None:
        view = self.view
        records = view.record_vaults
        return next(iter(view.index.newest(view.current(records), 1)), None) if records else None

    def pins(self, vaults: list[Vault]) -> list[Item]:
        """What is pinned in these vaults. Adds their number to `pin_count`."""
        if not vaults:
            return []
        tagged = replace(self.current, vaults=keys_of(vaults), marks=[[PINNED]])
        listed = listed_pins(self.view, vaults)
        entries = [Item(each) for each in self.view.index.newest(tagged, self.most_lines)]
        is_cut = len(entries) == self.most_lines
        self.pin_count += len(listed) + (self.view.count(tagged) if is_cut else len(entries))
        return list(_interleaved([listed[: self.most_lines], entries]))

    def rules(self, types: Sequence[str]) -> Iterator[Item]:
        """The rules of these types, interleaved by type and by source (the user or a clone)."""
        present = [each for each in types if each in self.type_counts]
        return _interleaved(
            self._newest_and_most_used(vaults, each)
            for vaults in self.by_source
            for each in present
            if vaults
        )

    def todos(self) -> Iterator[Item]:
        return self._newest(self.notes, ["todo"])

    def outcomes(self) -> Iterator[Item]:
        return islice(self._newest(self.notes, _OUTCOMES), 12)

    def other_notes(self) -> Iterator[Item]:
        own = [
            vault
            for vault in self.notes
            if vault.format != "auto-memory"
            if vault.project or vault.origin == "private"
        ]
        types = [each for each in self.type_counts if each not in _LISTED_ELSEWHERE]
        return islice(self._newest(own, types), 8)

    def last_turn(self, own: OwnContext | None) -> list[Item]:
        """The last recorded turn, or else the title of the project's last session log."""
        view, project = self.view, self.view.scope.project
        if self.newest_turn:
            return [] if own and own.may_hold(self.newest_turn.entry) else [Item(self.newest_turn)]
        if project is None:
            return []
        marks = [[mark("type", "session")], [mark("project", project.name)]]
        logs = view.index.newest(Filters(keys_of(view.scope.vaults), marks), 1)
        return [Item(each, "") for each in logs]

    def _newest_and_most_used(self, vaults: list[Vault], entry_type: str) -> Iterator[Item]:
        """Interleaves both orders, so that a new rule gets in at once and a useful one stays in."""
        orders = [self._newest(vaults, [entry_type]), self._most_used(vaults, entry_type)]
        seen = set()
        for item in _interleaved(orders):
            if item.stored.key not in seen:
                seen.add(item.stored.key)
                yield item

    def _most_used(self, vaults: list[Vault], entry_type: str) -> Iterator[Item]:
        view, among = self.view, self._filters(vaults, [entry_type])
        by_key = view.scope.by_key
        handles = view.store.usage.most_used(vaults, [entry_type], self.most_lines)
        for some in batched(handles, _FIRST_READ, strict=False):
            found = with_handles(view.index, by_key, among, some)
            by_handle = {handle_of(by_key[each.vault], each.entry.id): each for each in found}
            yield from (Item(by_handle[each]) for each in some if each in by_handle)

    def _newest(self, vaults: list[Vault], types: Sequence[str]) -> Iterator[Item]:
        if vaults and not self.type_counts.keys().isdisjoint(types):
            filters = self._filters(vaults, types)
            first = self.view.index.newest(filters, _FIRST_READ)
            yield from map(Item, first)
            if len(first) == _FIRST_READ:
                yield from map(Item, self.view.index.newest(filters, self.most_lines)[len(first) :])

    def _filters(self, vaults: list[Vault], types: Sequence[str]) -> Filters:
        marks = [[mark("type", each) for each in types]]
        return replace(self.unpinned, vaults=keys_of(vaults), marks=marks)


def _interleaved(rankings: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """The first of each ranking, then the second of each, and so on."""
    return (item for rank in zip_longest(*rankings) for item in rank if item)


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


def _closing(candidates: _Candidates, warning: str, shown: list[int]) -> list[str]:
    """What to save, what was left out, and how to find it. `shown` counts each section's items."""
    if not (candidates.total or candidates.newest_turn):
        return [_SAVE_CORRECTIONS, warning or "No memory here yet."]
    pins = candidates.pin_count - sum(shown[:2])
    all_rules = sum(candidates.type_counts.get(each, 0) for each in _RULES)
    rules = all_rules - sum(shown[2 : 2 + len(_KINDS)])
    total = f"{candidates.total:,} {'entry' if candidates.total == 1 else 'entries'} in all"
    if candidates.newest_turn and candidates.total:
        total = f"{total}, and every past conversation"
    elif candidates.newest_turn:
        total = "No notes yet, but every past conversation is recorded"
    sentences = [
        warning,
        f"{pins:,} more pinned: `memctl list --tag {PINNED_TAG}`." if pins else "",
        f"{rules:,} {'rule' if rules == 1 else 'rules'} left out." if rules else "",
        f"{total};",
        "use memd's search tool or `memctl search WORDS`.",
    ]
    return [_SAVE_CORRECTIONS, " ".join(filter(None, sentences))]


def _warning(view: View, budget: int) -> str:
    """Why memory may be missing from the briefing, if it may."""
    if view.notices:
        return shorten(view.notices[0], budget // 8)
    has_private = any(vault.origin == "private" and vault.project for vault in view.scope.vaults)
    return "" if has_private or budget <= SHORT_BYTES else view.relatives_hint() or ""

"""One request's consistent view of memory."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from memd.access.handles import is_handle, with_handles
from memd.access.paths import spellings_of_file
from memd.access.replies import Reference, State, entry_fields
from memd.access.requests import Selection
from memd.access.scope import Scope, keys_of
from memd.access.staleness import Staleness
from memd.access.store import Store
from memd.entries.times import parse_bound
from memd.errors import ConflictError, NotFoundError
from memd.evidence import Drift
from memd.index.filters import Filters
from memd.index.reader import IndexReader
from memd.index.records import MarkKind, Stored, mark
from memd.index.terms import Facet
from memd.index.text.analysis import words_of
from memd.index.text.query import Query
from memd.retrieval.matching import phrase
from memd.retrieval.search import Outcome, run_search
from memd.retrieval.versions import Relations, bare, relations_among, spellings
from memd.vaults.vault import Vault

if TYPE_CHECKING:
    from memd.index.vectors.vector_index import VectorIndex

_IDS_COMPARED, _IDS_SUGGESTED = 20, 3


@dataclass
class View:
    """A scope's entries at one moment. `state` and `notices` say whether any may be missing."""

    scope: Scope
    index: IndexReader
    state: State
    notices: list[str]
    _staleness: Staleness
    store: Store
    relatives_hint: Callable[[], str | None]  # says how to join a project that may be this one

    @cached_property
    def relations(self) -> Relations:
        return relations_among(
            self.index, self.scope.context, self.scope.standing, self.store.trash
        )

    @property
    def note_vaults(self) -> list[Vault]:
        """The searched vaults that hold notes."""
        return [vault for vault in self.scope.vaults if vault.holds_notes]

    @property
    def record_vaults(self) -> list[Vault]:
        """The searched vaults that hold records of conversations."""
        return [vault for vault in self.scope.vaults if not vault.holds_notes]

    def current(self, vaults: Sequence[Vault], *marks: Collection[str]) -> Filters:
        """Filters for the entries of these vaults that are neither superseded nor resolved.

        An entry must also have one mark from each collection in `marks`.
        """
        relations = self.relations
        return Filters(
            keys_of(vaults), marks, without=relations.retired, shadowed=relations.shadowed
        )

    def filters(self, selection: Selection) -> Filters:
        """The filters that a selection asks for."""
        every: dict[MarkKind, list[str]] = {
            "tag": selection.tag,
            "project": selection.project,
            "topic": selection.topic,
        }
        marks = [[mark(kind, value)] for kind, values in every.items() for value in values]
        if selection.type:
            marks.append([mark("type", each) for each in selection.type])
        if selection.conversation:
            marks.append([mark("conversation", selection.conversation)])
        if selection.file:
            root = self.scope.project.checkout.root if self.scope.project else None
            paths = spellings_of_file(selection.file, selection.cwd, root)
            marks.append([mark("file", each) for each in paths])
        since, until = (
            parse_bound(name, text, end_of_day=name == "until").timestamp() if text else None
            for name, text in (("since", selection.since), ("until", selection.until))
        )
        filters = self.current(self.scope.vaults, *marks)
        without = () if selection.all_versions else filters.without
        return replace(filters, since=since, until=until, without=without)

    def search(self, query: Query, selection: Selection, vectors: VectorIndex | None) -> Outcome:
        """Rank the selected entries. Closed todos count, and superseded ones lead to successors."""
        return run_search(
            self.index,
            query,
            replace(self.filters(selection), without=()),
            vectors,
            history=keys_of(self.record_vaults),
            versions=None if selection.all_versions else self.relations,
        )

    def count(self, filters: Filters) -> int:
        return self.index.terms.count(filters)

    def counts(self, filters: Filters, facet: Facet) -> dict[str, int]:
        """How many entries have each vault, type or tag, the most frequent first."""
        return self.index.terms.facet(filters, facet)

    def marks(self, vaults: Sequence[Vault], prefix: str) -> list[str]:
        """The marks with this prefix that some entry of these vaults has."""
        return self.index.terms.marks(Filters(keys_of(vaults)), prefix)

    def whole(self, keys: Collection[int]) -> list[Stored]:
        """These entries with their whole bodies, however long."""
        return list(self.index.catalog.load(keys).values())

    def turns_of(self, conversation: str) -> Filters:
        """Filters for the turns of one conversation."""
        return Filters(keys_of(self.scope.vaults), [[mark("conversation", conversation)]])

    def references(self, keys: list[int]) -> list[Reference]:
        vaults, found = self.scope.by_key, self.index.entries(keys)
        return [Reference(s.entry.id, vaults[s.vault].name, s.entry.title) for s in found]

    def drift(self, stored: Stored, patience: float = 0) -> list[Drift]:
        """How the code that an entry cites has changed. Waits `patience` seconds for git."""
        vault = self.scope.by_key[stored.vault]
        return self._staleness.drift(self.scope.project, vault, stored.path, stored.entry, patience)

    def former_paths(self, paths: Sequence[str]) -> list[str]:
        """The absolute paths that these files of the project were renamed from."""
        project = self.scope.project
        return self._staleness.former_paths(project, paths) if project else []

    def summary(self, stored: Stored) -> dict[str, Any]:
        """The fields of a `Summary`, including those that other entries and the code decide."""
        fields = entry_fields(self.scope.by_key[stored.vault], stored.path, stored.entry)
        if successors := self.relations.superseded_by.get(stored.key):
            fields["superseded_by"] = [each.id for each in successors]
        if resolvers := self.relations.resolved_by.get(stored.key):
            fields["resolved_by"] = [each.id for each in resolvers]
        if drift := self.drift(stored):
            fields |= {"drift": drift, "stale": any(each.is_stale for each in drift)}
        return fields

    def candidates(self, wanted: str) -> list[Stored]:
        """The entries that an id, a handle, `VAULT:ID` or an absolute path may mean."""
        vaults = self.scope.vaults
        ids = {vault.key: spellings(wanted) for vault in vaults}
        for vault in vaults:
            for prefix in (f"{vault.name}:", f"{vault.path}/entries/", f"{vault.path}/"):
                if wanted.startswith(prefix):
                    ids[vault.key] += spellings(wanted.removeprefix(prefix))
        named = self.index.catalog.named({each for spelled in ids.values() for each in spelled})
        found = [each for each in named if each.id in ids.get(each.vault, ())]
        if len(found) > 1 or (found and len(vaults) > 1 and ":" not in wanted):
            shadowed = self.relations.shadowed
            found = [each for each in found if not shadowed.hides(each.vault, each.key)]
        keys = [each.key for each in found] + [each.key for each in self.with_handles([wanted])]
        return self.whole(list(dict.fromkeys(keys)))

    def with_handles(self, handles: Collection[str]) -> list[Stored]:
        """The entries that have these handles, current or not. Long bodies are cut short."""
        if not any(map(is_handle, handles)):
            return []
        among = replace(self.current(self.scope.vaults), without=())
        return with_handles(self.index, self.scope.by_key, among, handles)

    def locate(self, wanted: str) -> Stored:
        """The one entry with this id."""
        found = self.candidates(wanted)
        if not found:
            hints = list(self.notices)
            if alike := self._ids_containing(wanted):
                hints.append(f"Did you mean {' or '.join(alike)}?")
            remedy = " ".join(hints) or "Search for it, or name its vault if it is elsewhere."
            raise NotFoundError(f"no entry has the id {wanted!r}. {remedy}")
        vaults = [self.scope.by_key[each.vault] for each in found]
        if len(found) > 1 and all(vault.may_be_cloned for vault in vaults):  # several packages
            around = [
                vault for vault in self.scope.vaults if vault.is_around(self.scope.folder or "")
            ]
            found = next(([found[vaults.index(each)]] for each in around if each in vaults), found)
        if len(found) > 1:
            choices = sorted(f"{self.scope.by_key[s.vault].name}:{s.entry.id}" for s in found)
            raise ConflictError(f"several entries have that id. Use {' or '.join(choices)}.")
        return found[0]

    def _ids_containing(self, part: str) -> list[str]:
        # An entry's file name is indexed with its text, so a phrase query finds a part of its id.
        query = phrase(words_of(bare(part)))
        best, _ = self.index.terms.best(self.current(self.scope.vaults), query, _IDS_COMPARED)
        ids = (each.entry.id for each in self.index.entries([key for key, _ in best]))
        return [each for each in ids if part.lower() in each.lower()][:_IDS_SUGGESTED]

"""What one request may see: its project, its vaults, and how sure the index is of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memd.entries.times import parse_bound
from memd.errors import ConflictError, InvalidError, NotFoundError
from memd.index.filters import Filters
from memd.index.records import MarkKind, Stored, mark
from memd.index.text.analysis import words_of
from memd.memory.core import Memory
from memd.memory.paths import working_folder
from memd.memory.relations import Relations, bare, relations_among, spellings
from memd.memory.requests import Breadth, InVault, Request, Selection
from memd.memory.views import Reference, State
from memd.retrieval.matching import phrase
from memd.vaults import discovery
from memd.vaults.projects import Project, identify
from memd.vaults.vault import Vault

# How long a reader waits for the index. Without a daemon, nothing would finish the job later.
_PATIENCE_S = 1.0
_PATIENCE_ALONE_S = 3600.0
_IDS_WEIGHED, _IDS_OFFERED = 20, 3


@dataclass
class Scope:
    """`vaults` are searched. `context` adds those that may supersede their entries."""

    memory: Memory
    project: Project | None
    vaults: list[Vault]
    context: list[Vault]

    def settle(self) -> Scope:
        """Wait, briefly, until the changes made so far can be read."""
        patience = _PATIENCE_S if self.memory.in_daemon else _PATIENCE_ALONE_S
        self.memory.indexer.settle(self.context, patience)
        return self

    @property
    def relations(self) -> Relations:
        return relations_among(self.memory, self.context)

    @cached_property
    def by_key(self) -> dict[str, Vault]:
        return {vault.key: vault for vault in self.context}

    def required_project(self) -> Project:
        """The project, for an operation that needs one."""
        if self.project is None:
            raise InvalidError("give `cwd`, to say which project.")
        return self.project

    def narrowed(self, vaults: list[Vault]) -> Scope:
        """This scope, with only these vaults searched. They need not have been in it."""
        added = [vault for vault in vaults if vault.key not in self.by_key]
        return Scope(self.memory, self.project, vaults, added + self.context)

    def health(self) -> tuple[State, list[str]]:
        return health_of(self.memory, self.vaults)

    def current(self, vaults: Sequence[Vault], *marks: Collection[str]) -> Filters:
        """The entries of these vaults that still hold, and have one mark of each collection."""
        relations = self.relations
        return Filters(
            keys_of(vaults), marks, without=relations.retired, shadowed=relations.shadowed
        )

    def filters(self, selection: Selection, outdated: Collection[int] | None = None) -> Filters:
        """What a selection asks for. Short of all versions, less the `outdated` or the retired."""
        every: dict[MarkKind, list[str]] = {
            "tag": selection.tag,
            "project": selection.project,
            "topic": selection.topic,
        }
        marks = [[mark(kind, value)] for kind, values in every.items() for value in values]
        if selection.type:
            marks.append([mark("type", each) for each in selection.type])
        since, until = (
            parse_bound(name, text, end_of_day=name == "until").timestamp() if text else None
            for name, text in (("since", selection.since), ("until", selection.until))
        )
        filters = self.current(self.vaults, *marks)
        outdated = filters.without if outdated is None else outdated
        without = () if selection.all_versions else outdated
        return replace(filters, since=since, until=until, without=without)

    def newest(self, filters: Filters, limit: int) -> list[Stored]:
        """The last updated entries that pass `filters`, with long bodies cut short."""
        index = self.memory.index

        def read() -> list[Stored]:
            # A query costs as much as the keys that it leaves out, so first try without them.
            first, total = index.terms.newest(replace(filters, without=()), 2 * limit)
            keys = [key for key in first if key not in filters.without][:limit]
            if len(keys) < limit and len(first) < total:
                keys, _ = index.terms.newest(filters, limit)
            return index.skim(keys)

        return index.consistently(read)

    def references(self, keys: Sequence[int]) -> list[Reference]:
        found = self.memory.index.catalog.skim(keys).values()
        return [Reference(s.entry.id, self.by_key[s.vault].name, s.entry.title) for s in found]

    def path_of(self, stored: Stored) -> str:
        return f"{self.by_key[stored.vault].path}/{stored.path}"

    def candidates(self, wanted: str) -> list[Stored]:
        """The entries that an id, `VAULT:ID` or an absolute path may mean."""
        catalog = self.memory.index.catalog
        ids = {vault.key: spellings(wanted) for vault in self.vaults}
        for vault in self.vaults:
            for prefix in (f"{vault.name}:", f"{vault.path}/entries/", f"{vault.path}/"):
                if wanted.startswith(prefix):
                    ids[vault.key] += spellings(wanted.removeprefix(prefix))
        addresses = catalog.named({each for spelled in ids.values() for each in spelled})
        found = [each for each in addresses if each.id in ids.get(each.vault, ())]
        if len(found) > 1 or (found and len(self.vaults) > 1 and ":" not in wanted):
            shadowed = self.relations.shadowed
            found = [each for each in found if not shadowed.hides(each.vault, each.key)]
        return list(catalog.load([each.key for each in found]).values())

    def locate(self, wanted: str) -> Stored:
        """The one entry with this id."""
        found = self.candidates(wanted)
        if not found:
            _, notices = self.health()
            if alike := self._ids_holding(wanted):
                notices.append(f"Did you mean {' or '.join(alike)}?")
            remedy = " ".join(notices) or "Search for it, or name its vault if it is elsewhere."
            raise NotFoundError(f"no entry has the id {wanted!r}. {remedy}")
        if len(found) > 1:
            choices = sorted(f"{self.by_key[each.vault].name}:{each.entry.id}" for each in found)
            raise ConflictError(f"several entries have that id. Use {' or '.join(choices)}.")
        return found[0]

    def _ids_holding(self, part: str) -> list[str]:
        """An entry's file name is among its terms, so a part of an id is a phrase of it."""
        index, words = self.memory.index, words_of(bare(part))
        best, _ = index.terms.best(self.current(self.vaults), phrase(words), _IDS_WEIGHED)
        ids = (each.entry.id for each in index.catalog.skim(dict(best)).values())
        return [each for each in ids if part.lower() in each.lower()][:_IDS_OFFERED]


def scope_of(memory: Memory, request: Request, breadth: Breadth = "both") -> Scope:
    """A request's scope. Vaults that other tools keep nearby are registered on the way."""
    memory.settings.check()
    folder = working_folder(request)
    project = identify(folder, memory.places, memory.registry) if folder else None
    candidates = list(discovery.near(folder, project, memory.places))
    if breadth == "all":
        candidates = [*discovery.unclaimed(memory.places), *candidates]
    discovery.register(candidates, memory.registry)
    near = {vault.path: n for n, vault in enumerate(candidates) if _is_for(vault, project)}
    registered = sorted(memory.registry.vaults, key=lambda vault: near.get(vault.path, len(near)))
    own = [vault for vault in registered if _belongs(vault, project, near)]
    shared = [vault for vault in registered if vault.project is None]
    if isinstance(request, InVault) and request.vault is not None:
        vaults = [memory.registry.vault(request.vault)]
    elif breadth == "all":
        vaults = list({v.key: v for v in [*own, *shared, *filter(_is_other, registered)]}.values())
    else:
        vaults = {"project": own, "global": shared, "both": own + shared}[breadth]
    context = {vault.key: vault for vault in vaults + own + shared}
    return Scope(memory, project, vaults, list(context.values()))


def health_of(memory: Memory, vaults: Sequence[Vault]) -> tuple[State, list[str]]:
    """Whether answers from these vaults are complete, and if not, why."""
    state: State = "ready"
    notices = []
    tracked = [(vault, memory.indexer.tracked(vault)) for vault in vaults]
    for vault, each in tracked:
        if each.backlog or not each.scanned:
            state = "indexing"
            notices.append(f"Vault {vault.name} is being indexed; `memctl wait` waits for it.")
    for vault, each in tracked:
        if each.trouble:
            state = "degraded"
            notices.append(
                f"Vault {vault.name} is unavailable ({vault.path}: {each.trouble}); its index is "
                f"kept. Restore the folder, or run `memctl vault remove {vault.name}`."
            )
        elif each.unwatched:
            state = "degraded"
            notices.append(
                f"Vault {vault.name} is polled, not watched ({each.unwatched}), so changes show a "
                "few seconds late. Raise fs.inotify.max_user_watches, then run `memd restart`."
            )
    if trouble := memory.indexer.trouble:
        state = "degraded"
        notices.append(f"The index cannot be updated ({trouble}). Run `memctl doctor`.")
    return state, notices


def keys_of(vaults: Sequence[Vault]) -> list[str]:
    """What the index knows these vaults by."""
    return [vault.key for vault in vaults]


def _is_for(candidate: Vault, project: Project | None) -> bool:
    return project is not None and candidate.project == project.key


def _belongs(vault: Vault, project: Project | None, near: Collection[str]) -> bool:
    if project is None or vault.project is None:
        return False
    if vault.project != project.key:
        return vault.path in near and vault.origin != "added"
    # A worktree that was removed, or a checkout that was renamed, is nobody's trouble here.
    return vault.path.startswith(f"{project.checkout.root}/") or vault.is_expected


def _is_other(vault: Vault) -> bool:
    return vault.project is not None and vault.is_expected

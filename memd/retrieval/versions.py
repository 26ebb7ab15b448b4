"""Works out which entries are superseded, resolved, or copies in another worktree."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from graphlib import TopologicalSorter

import msgspec

from memd.entries.model import Entry
from memd.index.catalog import Address, Catalog
from memd.index.filters import Shadowed
from memd.index.reader import IndexReader
from memd.index.records import Stored
from memd.vaults.formats import jotbook
from memd.vaults.standing import Standing
from memd.vaults.trash import Trash
from memd.vaults.vault import Vault

IN_A_CYCLE = "its `supersedes` leads back to itself"
_MOST_NAMESAKES = 10  # decision records that share a number


@dataclass
class Relations:
    """Which entries supersede and resolve which. Entries are named by their index keys."""

    shadowed: Shadowed
    superseded_by: dict[int, list[Address]] = field(default_factory=dict)
    superseded_ids: dict[int, str] = field(default_factory=dict)
    supersedes: dict[int, list[int]] = field(default_factory=dict)
    resolved_by: dict[int, list[Address]] = field(default_factory=dict)
    withdrawn: frozenset[int] = frozenset()  # decisions whose status is superseded or deprecated
    problems: list[tuple[Stored, str]] = field(default_factory=list)
    vaults: frozenset[str] = frozenset()  # no entry of any other vault is in a relation

    @cached_property
    def retired(self) -> frozenset[int]:
        """The entries that an agent should no longer be offered."""
        return self.superseded.union(self.resolved_by)

    @cached_property
    def superseded(self) -> frozenset[int]:
        return self.withdrawn.union(self.superseded_by)

    @cached_property
    def heads(self) -> dict[int, frozenset[int]]:
        """For each superseded entry, the current entries that have taken its place."""
        successors = {key: self._successors(key) for key in self.superseded}
        heads: dict[int, frozenset[int]] = {}
        for key in TopologicalSorter(successors).static_order():  # the latest versions first
            itself = frozenset({key}) - self.withdrawn
            later = [heads[each] for each in successors.get(key, ())] or [itself]
            heads[key] = later[0].union(*later[1:]) if later[1:] else later[0]
        return heads

    def chain(self, key: int) -> list[int]:
        """Every version of an entry, oldest first."""
        earlier = _reachable(key, lambda each: self.supersedes.get(each, []))
        return [*reversed(earlier[1:]), *_reachable(key, self._successors)]

    def _successors(self, key: int) -> list[int]:
        return [successor.key for successor in self.superseded_by.get(key, ())]


def relations_among(
    index: IndexReader, vaults: Sequence[Vault], standing: Standing, trash: Trash
) -> Relations:
    """The relations among these vaults. An earlier checkout's entry hides a later one's copy."""
    key = (Relations, *vaults, standing, index.generation(vault.key for vault in vaults))
    return index.cache.get(key, partial(_relations, index, tuple(vaults), standing, trash))


def bare(entry_id: str) -> str:
    """An id without the `.md` that people may add or leave out."""
    return entry_id.removesuffix(".md")


def spellings(entry_id: str) -> list[str]:
    """The ids that someone may mean by this one."""
    return [bare(entry_id), f"{bare(entry_id)}.md"]


def in_cycles[Node: Hashable](edges: Mapping[Node, Iterable[Node]]) -> set[Node]:
    """The nodes of a graph that lie on a cycle, or on a path between two cycles."""
    outgoing = defaultdict(set, {node: set(targets) for node, targets in edges.items()})
    incoming: defaultdict[Node, set[Node]] = defaultdict(set)
    for node, targets in list(outgoing.items()):
        for target in targets:
            incoming[target].add(node)
    left = {*outgoing, *incoming}
    pending = list(left)
    while pending:
        node = pending.pop()
        if node in left and not (outgoing[node] and incoming[node]):
            left.remove(node)
            for target in outgoing[node]:
                incoming[target].discard(node)
            for source in incoming[node]:
                outgoing[source].discard(node)
            pending += [*outgoing[node], *incoming[node]]
    return left


def targets_of(entry: Entry) -> list[tuple[str, str]]:
    """The ids that an entry supersedes or resolves, each paired with that verb."""
    return [("supersedes", each) for each in entry.supersedes] + [
        ("resolves", each) for each in entry.resolves
    ]


def _relations(
    index: IndexReader, vaults: tuple[Vault, ...], standing: Standing, trash: Trash
) -> Relations:
    """Most commits change no source and no target, so the graph is cached by those alone."""
    shadowed = _shadowed(index.catalog, vaults, standing, trash)
    keys = frozenset(
        key
        for vault in vaults
        for key in index.catalog.with_edges(vault.key)
        if not shadowed.hides(vault.key, key)
    )
    sources = index.cache.get((_Sources, keys), lambda: _Sources(index.entries(list(keys))))
    targets = frozenset(index.catalog.named(sources.wanted))
    replacements = index.cache.get(
        (_replacements, sources, index.generation(each.vault for each in sources.withdrawn)),
        partial(_replacements, index.catalog, sources.withdrawn),
    )
    inputs = (vaults, sources, targets, replacements, shadowed, standing)
    return index.cache.get(inputs, partial(_graph, *inputs))


class _Sources:
    """The entries that supersede or resolve others or are withdrawn, and the ids that they name."""

    def __init__(self, entries: Iterable[Stored]) -> None:
        self.by_key = {
            each.key: each._replace(
                entry=msgspec.structs.replace(each.entry, body=""), passages=None
            )
            for each in entries
        }
        self.withdrawn = [each for each in self.by_key.values() if each.entry.withdrawn]
        self.wanted = {
            spelling
            for stored in self.by_key.values()
            for _, target in targets_of(stored.entry)
            for spelling in spellings(target) + spellings(target.rpartition(":")[2])
        }


def _replacements(catalog: Catalog, withdrawn: list[Stored]) -> tuple[tuple[Address, int], ...]:
    """Each successor that a withdrawn decision names in its own vault, with that decision's key."""

    def named(prefix: str, vault: str) -> list[Address]:
        found = catalog.starting(prefix, [vault], _MOST_NAMESAKES)
        exact = [each for each in found if bare(each.id) == bare(prefix)]
        return exact or [each for each in found if not each.id.removeprefix(prefix)[:1].isalnum()]

    return tuple(
        (successor, old.key)
        for old in withdrawn
        for prefix in old.entry.replaced_by
        for successor in named(prefix, old.vault)
        if successor.key != old.key
    )


def _graph(
    vaults: tuple[Vault, ...],
    found_sources: _Sources,
    targets: frozenset[Address],
    replacements: tuple[tuple[Address, int], ...],
    shadowed: Shadowed,
    standing: Standing,
) -> Relations:
    by_key, sources = {vault.key: vault for vault in vaults}, found_sources.by_key
    withdrawn = frozenset(each.key for each in found_sources.withdrawn)
    relations = Relations(shadowed, withdrawn=withdrawn)
    addresses = {key: Address(key, each.vault, each.entry.id) for key, each in sources.items()}
    named: defaultdict[str, list[Address]] = defaultdict(list)
    for address in sorted(targets):
        if address.vault in by_key and not shadowed.hides(address.vault, address.key):
            named[bare(address.id)].append(address)
            named[f"{by_key[address.vault].name}:{bare(address.id)}"].append(address)
    for source in sources.values():
        here = addresses[source.key]
        for verb, target in targets_of(source.entry):
            found = _nearest(here, named[bare(target)], by_key)
            if verb == "resolves" and source.entry.type == "todo" and bare(target) == bare(here.id):
                relations.resolved_by.setdefault(here.key, []).append(here)  # it was marked as done
            elif not found:
                relations.problems.append((source, f"it {verb} {target}, which does not exist"))
            elif here.vault in standing.elsewhere and found.vault not in standing.elsewhere:
                continue  # that takes effect here once its branch is merged
            elif standing.needs_approval(here.vault, here.id, target, by_key[found.vault]):
                remedy = shlex.join(["memctl", "edit", here.id, f"--{verb}", target])
                cause = (
                    f"it {verb} your own {target}, which stays in force until you run `{remedy}`"
                )
                relations.problems.append((source, cause))
            elif verb == "supersedes":
                relations.supersedes.setdefault(here.key, []).append(found.key)
                relations.superseded_ids[found.key] = found.id
            elif found.key != here.key:
                relations.resolved_by.setdefault(found.key, []).append(here)
    for successor, key in replacements:
        addresses[successor.key] = successor
        relations.superseded_ids[key] = addresses[key].id
        if key not in relations.supersedes.setdefault(successor.key, []):
            relations.supersedes[successor.key].append(key)
    relations.vaults = frozenset(each.vault for each in (*addresses.values(), *targets))
    cyclic = in_cycles(relations.supersedes)
    for key, older in relations.supersedes.items():
        if key in cyclic:
            relations.problems += [(sources[key], IN_A_CYCLE)] if key in sources else []
            older[:] = [each for each in older if each not in cyclic]
        for each in older:
            relations.superseded_by.setdefault(each, []).append(addresses[key])
    return relations


def _nearest(
    source: Address, candidates: list[Address], vaults: Mapping[str, Vault]
) -> Address | None:
    """The target in the source's own vault, else in its project, else a global one."""
    project = vaults[source.vault].project

    def distance(target: Address) -> tuple[bool, ...]:
        is_self = target.key == source.key  # it may share its id with what it replaces
        return is_self, target.vault != source.vault, vaults[target.vault].project != project

    reachable = [
        each for each in candidates if not project or vaults[each.vault].project in {project, None}
    ]
    return min(reachable, key=distance, default=None)


def _shadowed(
    catalog: Catalog, vaults: Sequence[Vault], standing: Standing, trash: Trash
) -> Shadowed:
    """The entries of other checkouts that an earlier checkout holds too, or has deleted."""
    checkouts: defaultdict[str, list[Vault]] = defaultdict(list)
    for vault in vaults:
        if vault.project and vault.root.name == jotbook.FOLDER:
            checkouts[vault.project].append(vault)
    shadowed: set[str] = set()
    spared: set[int] = set()
    for project, same in checkouts.items():
        is_mine = project == standing.project
        first = [v for v in same if v.key not in standing.elsewhere] if is_mine else same[:1]
        others = [vault for vault in same if vault not in first]
        deleted = {each for vault in first for each in trash.ids(vault)} if others else set()
        deleted |= standing.committed if is_mine else set()
        for number, vault in enumerate(others):
            own = catalog.unlike(vault.key, [each.key for each in first + others[:number]])
            shadowed.add(vault.key)
            spared.update(address.key for address in own if address.id not in deleted)
    return Shadowed(frozenset(shadowed), frozenset(spared))


def _reachable(start: int, neighbours: Callable[[int], list[int]]) -> list[int]:
    """`start` and all that it leads to, the nearest first."""
    found = {start: None}
    level = [start]
    while level:
        level = list(dict.fromkeys(n for key in level for n in neighbours(key) if n not in found))
        found |= dict.fromkeys(level)
    return list(found)

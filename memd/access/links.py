"""Which entry a link leads to, and which entries link to a given one."""

import os
from dataclasses import replace
from typing import NamedTuple

from memd.access.scope import keys_of
from memd.access.view import View
from memd.entries.links import Targets, comparable, link_name
from memd.entries.outline import outline
from memd.index.filters import Filters
from memd.index.records import LONGEST_OPENING, Stored, mark
from memd.vaults.vault import Vault

_MOST_NAMESAKES = 50
_MOST_CHECKED = 100


class Backlinks(NamedTuple):
    """The newest entries that link to one, and the number of all that do."""

    keys: list[int]
    total: int


class LinkTargets:
    """Resolves links as Obsidian does, but among all the vaults of a view."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._namesakes: dict[str, list[Stored]] = {}

    def find(self, target: str, vault: Vault, folder: str) -> Stored | None:
        """The entry at that path, else the nearest with that name or alias."""
        vaults = self._view.scope.by_key
        paths = [
            os.path.normpath(f"{vault.path}/{start}/{target}")
            for start in ([""] if target.startswith("/") else [folder, ""])
        ]
        named = self._named(link_name(target))
        if len(named) == _MOST_NAMESAKES:  # the one at that path may be among the others
            named = named + [each for path in paths for each in self._view.candidates(path)]
        places = [(comparable(f"{vaults[each.vault].path}/{each.path}"), each) for each in named]
        for path in map(comparable, paths):
            if exact := [each for place, each in places if place == path]:
                return exact[0]
        wanted = comparable(target).lstrip("./")
        # A path that is written from the note's own folder never means a file of another vault.
        is_relative = target.startswith(("./", "../"))

        def distance(stored: Stored) -> tuple[bool, int, str]:
            steps = os.path.relpath(f"/{stored.path}", f"/{folder}").count("/")
            return stored.vault != vault.key, steps, stored.path

        files = [
            each
            for place, each in places
            if (place.endswith(f"/{wanted}") or comparable(each.entry.id) == wanted)
            and not (is_relative and each.vault != vault.key)
        ]
        aliased = [each for each in named if wanted in map(comparable, each.entry.aliases)]
        own = [each for each in files if each.vault == vault.key]
        return min(own or files + aliased, key=distance, default=None)

    def follow(self, targets: Targets, source: Stored) -> Stored | None:
        """The entry that a link in `source` leads to."""
        vault, folder = self._view.scope.by_key[source.vault], os.path.dirname(source.path)
        return next(filter(None, (self.find(each, vault, folder) for each in targets)), None)

    def _named(self, name: str) -> list[Stored]:
        if name not in self._namesakes:
            view, marks = self._view, [[mark("name", name)]]
            named = Filters(keys_of(view.scope.context), marks, shadowed=view.relations.shadowed)
            self._namesakes[name] = view.index.newest(named, _MOST_NAMESAKES)
        return self._namesakes[name]


def backlinks(view: View, stored: Stored, among: Filters) -> Backlinks:
    """The entries that link to `stored`.

    The index knows only the names that each entry links to, and several entries can share a name.
    So the newest candidates are checked by following their links, and the others are just counted.
    """
    entry, resolver = stored.entry, LinkTargets(view)
    names = {link_name(name) for name in (entry.name or entry.id, *entry.aliases)}

    def leads_here(source: Stored) -> bool:
        listed: list[Targets] = [(each,) for each in source.entry.links]
        written = outline(source.entry.body).links(label_first=source.entry.label_first)
        links = [each for each in listed + written if not names.isdisjoint(map(link_name, each))]
        if not links:
            return len(source.entry.body) >= LONGEST_OPENING  # the link is in the unread part
        found = (resolver.follow(each, source) for each in links)
        return any(each and each.key == stored.key for each in found)

    linking = replace(among, marks=[[mark("link", name) for name in names]])
    candidates = view.index.newest(linking, _MOST_CHECKED)
    unchecked = view.count(linking) - _MOST_CHECKED if len(candidates) == _MOST_CHECKED else 0
    keys = [each.key for each in candidates if leads_here(each)]
    return Backlinks(keys, len(keys) + unchecked)

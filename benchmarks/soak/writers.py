"""Clients that write, and keep their own account of what the daemon has acknowledged."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.soak.rig import VAULTS, Rig

MARK = "soakbegin"
_WHOLE = re.compile(rf"{MARK} (\w+) [\w ]+ soakend")
_MOST_KEPT = 20


class Kept(NamedTuple):
    """An entry as it was last acknowledged."""

    vault: str
    id: str
    version: str
    body: str


class Change(NamedTuple):
    """What an entry is to become. It is forgotten if the body is empty."""

    name: str
    vault: str
    body: str


class Writer:
    """Adds, edits and forgets entries of its own."""

    def __init__(self, rig: Rig, name: str, chance: random.Random) -> None:
        self.kept: dict[str, Kept] = {}
        self.in_doubt: Change | None = None  # sent, and not answered
        self.acknowledged = 0
        self._rig = rig
        self._name = name
        self._chance = chance
        self._added = 0

    def write(self) -> None:
        """Make one change."""
        way = self._chance.random()
        if self.kept and (way < 0.4 or len(self.kept) >= _MOST_KEPT):
            name = self._chance.choice(sorted(self.kept))
            self._send(Change(name, self.kept[name].vault, self._body(name) if way < 0.25 else ""))
        else:
            self._added += 1
            name = f"{self._name}n{self._added}"
            self._send(Change(name, self._chance.choice(list(VAULTS)), self._body(name)))

    def clear_doubt(self) -> None:
        """Send an unanswered `add` again, which must not double it; else look what became of it."""
        change, self.in_doubt = self.in_doubt, None
        if change and change.name not in self.kept:
            self._send(change)
        elif change:
            del self.kept[change.name]
            self._rig.await_index()
            for hit in self._rig.call("GET", "/v1/search", q=f'"{MARK} {change.name}"')["hits"]:
                entry = self._rig.call("GET", f"/v1/entries/{hit['id']}", vault=hit["vault"])
                self.kept[change.name] = Kept(*(entry[field] for field in Kept._fields))

    def _send(self, change: Change) -> None:
        self.in_doubt = change
        call, before = self._rig.call, self.kept.get(change.name)
        fields = {"vault": change.vault, "body": change.body}
        if before is None:
            entry = call("POST", "/v1/entries", **fields)
        elif change.body:
            entry = call("PATCH", f"/v1/entries/{before.id}", version=before.version, **fields)
        else:
            call("DELETE", f"/v1/entries/{before.id}", vault=change.vault)
        if change.body:
            self.kept[change.name] = Kept(change.vault, entry["id"], entry["version"], change.body)
        else:
            del self.kept[change.name]
        self.in_doubt = None
        self.acknowledged += 1

    def _body(self, name: str) -> str:
        words = self._chance.choices(self._rig.words, k=self._chance.choice((5, 50, 1000)))
        return f"{MARK} {name} {' '.join(words)} soakend"


def losses(rig: Rig, writers: Sequence[Writer]) -> Iterator[str]:
    """Where the files differ from the writers' accounts. This does not ask the daemon."""
    on_disk: defaultdict[str, list[str]] = defaultdict(list)
    home = rig.home
    for file in (*home.glob("notes/*.md"), *home.glob("entries/*/*.md"), *home.glob("log/*.md")):
        text = file.read_text()
        is_journal = file.name == "journal.md"
        whole = list(_WHOLE.finditer(text if is_journal else text.rpartition("\n---\n")[2]))
        if len(whole) != (text.count("## [") if is_journal else 1):
            yield f"{file} is partial"
        for found in whole:
            on_disk[found[1]].append(found[0])
    for writer in writers:
        allowed = {name: [kept.body] for name, kept in writer.kept.items()}
        if change := writer.in_doubt:
            allowed.setdefault(change.name, [""]).append(change.body)
        for name, bodies in allowed.items():
            copies = on_disk.pop(name, [""])
            if len(copies) > 1:
                yield f"{name} is there {len(copies)} times"
            elif copies[0] not in bodies:
                yield f"{name} is {'not as acknowledged' if copies[0] else 'lost'}"
    yield from (f"{name} was forgotten, and is back" for name in on_disk)

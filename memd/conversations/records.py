"""Writes turns into the Markdown records, moves them between projects, and expires them."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memd.access.store import Store
from memd.conversations.ledger import ReadingLedger
from memd.conversations.placement import Placement
from memd.entries.times import DAY_S
from memd.entries.turns import Turn, find_turn, format_steps, format_turn, parse_steps, split_turns
from memd.host import files
from memd.vaults import discovery
from memd.vaults.formats.conversations import read_ending, read_record, write_record
from memd.vaults.vault import Vault

_LONGEST_NAME = 100


class Skipped(NamedTuple):
    """The turns that `RecordKeeper.add` did not record."""

    has_gaps: bool  # the settings left some out
    repeated: list[str]  # the ids of those that are in another record, or were forgotten


class RecordKeeper:
    """Changes records while the ledger is open. It calls `changed(vault, path)` for each."""

    def __init__(
        self, ledger: ReadingLedger, placement: Placement, changed: Callable[[Vault, str], object]
    ) -> None:
        self._ledger = ledger
        self._placement = placement
        self._changed = changed

    def add(self, turns: Iterable[Turn], earlier_steps: Mapping[str, int]) -> Skipped:
        """Record new turns, and the new steps of known ones. This is safe to repeat."""
        placement, has_gaps = self._placement, False
        records: defaultdict[tuple[Vault, str], list[Turn]] = defaultdict(list)
        for turn in turns:
            if not placement.admits(turn):
                has_gaps = True
            elif self._ledger.knows(turn.id) or not earlier_steps.get(turn.id):
                placement.shorten_paths(turn)
                records[placement.vault(placement.project(turn)), _path_of(turn)].append(turn)
        repeated = []
        for (vault, path), its_turns in records.items():
            repeated += self._extend(vault, path, its_turns, earlier_steps)
        return Skipped(has_gaps, repeated)

    def place_strays(self, store: Store) -> int:
        """Move the turns without a project whose project is known by now. Returns how many."""
        strays, moved = discovery.conversations_vault(store.places, None), 0
        for file in strays.root.glob("entries/*.md"):
            path = f"entries/{file.name}"
            with files.locked(file.parent):
                record, kept = read_record(file), []
                leaving: defaultdict[Vault, list[tuple[str, str]]] = defaultdict(list)
                for turn, start, _, end in split_turns(record):
                    if project := self._placement.project(turn):
                        leaving[self._placement.vault(project)].append((turn.id, record[start:end]))
                    else:
                        kept.append(record[start:end])
                for vault, texts in leaving.items():
                    there = read_record(vault.root / path)  # a crash may have left them in both
                    new = [text for turn_id, text in texts if not find_turn(there, turn_id)]
                    vault.layout.publish(vault.root, path, "".join(new))
                    self._changed(vault, path)
                    moved += len(texts)
                if leaving:
                    if kept:
                        write_record(file, record, "".join(kept))
                    else:
                        files.remove(file)
                    self._changed(self._placement.vault(None), path)
        return moved

    def _extend(
        self, vault: Vault, path: str, turns: list[Turn], earlier_steps: Mapping[str, int]
    ) -> list[str]:
        """Returns the ids of the turns that were recorded before, but are not in this record."""
        file, repeated = vault.root / path, []
        with files.locked(file.parent):
            before = record = read_ending(file, (turn.id for turn in turns))
            additions: dict[str, str] = {}
            for turn in turns:
                if found := find_turn(record, turn.id):
                    recorded = len(parse_steps(record[found.body : found.end]))
                    new = turn.steps[max(recorded - earlier_steps.get(turn.id, 0), 0) :]
                    if new:
                        record = (
                            _closed(record[: found.end]) + format_steps(new) + record[found.end :]
                        )
                elif self._ledger.knows(turn.id):
                    repeated.append(turn.id)
                else:
                    additions.setdefault(turn.id, format_turn(turn))
            if additions:
                record = _closed(record) + "".join(additions.values())
            if record != before:
                write_record(file, before, record)
                self._changed(vault, path)
        for turn in turns:
            self._ledger.add(turn.id)
        return repeated


def expire_records(store: Store) -> None:
    """Delete the records, and the hooks' logs, that have not changed for the time they are kept."""
    oldest = time.time() - store.settings.current.keep_conversations_days * DAY_S
    records = store.places.conversations.glob("*/entries/*.md")
    snapshots = store.places.conversations.glob("*/memory.json")
    forks = store.places.conversations.glob("forks/*")
    for path in (*records, *snapshots, *forks, *store.places.cache.glob("conversations/*")):
        # memd 0.2 copied prompts into snapshots, and into logs without a suffix.
        with suppress(OSError):
            if path.suffix in {".json", ""} or path.stat().st_mtime < oldest:
                os.unlink(path)


def _path_of(turn: Turn) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "-", turn.conversation)[:_LONGEST_NAME]
    return str(Path("entries", f"{turn.agent}-{name}.md"))


def _closed(text: str) -> str:
    """`text`, ending with a blank line even if an editor has trimmed it."""
    return text if not text or text.endswith("\n\n") else text.rstrip("\n") + "\n\n"

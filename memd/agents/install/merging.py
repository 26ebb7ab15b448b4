"""Merges what memd wishes for into one document, and takes it out again. No I/O."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace as changed

from memd.agents.install import json_syntax
from memd.agents.install.documents import EACH, Document, Form, Slot, Trail
from memd.agents.install.texts import is_sealed

Action = Literal["added", "updated", "replaced", "removed", "restored", "kept", "refused", "todo"]


class InstallStep(msgspec.Struct, frozen=True):
    """One thing that was done to a file, was not done, or is left for the user to do."""

    path: str
    action: Action
    detail: str


class Wish(msgspec.Struct, frozen=True):
    """A value that memd wants at a place. A value of None only asks to remove a rival's."""

    name: str
    value: Any
    place: Slot = Slot()
    claims: str = ""
    """A pattern for the values at `place` that do the same job. Other values are ignored."""
    rival: str = ""
    """The name of the other tool's setting, if the wish is only to replace that."""
    is_header: bool = False
    """Whether the file needs this value for as long as it holds anything else."""


class Target(msgspec.Struct, frozen=True):
    """A file and what memd wishes for in it."""

    path: Path
    form: Form
    wishes: list[Wish]
    within: Path | None = None
    """The project that the file came with, whose links may not lead elsewhere."""
    strict: bool = False
    """Whether the agent ignores this JSON file if it has comments."""

    def caveats(self, content: bytes | None) -> list[InstallStep]:
        """What would keep the agent from reading `content`, whatever memd adds to it."""
        if not self.strict or json_syntax.is_strict((content or b"").decode()):
            return []
        advice = "take out its comments and trailing commas, or the agent ignores the whole file."
        return [InstallStep(str(self.path), "todo", advice)]


class Edit(msgspec.Struct, frozen=True):
    """A wish that was granted, and the value that it displaced."""

    wish: Wish
    displaced: Any = None


def claimed(document: Document, wish: Wish) -> list[tuple[Trail, Any]]:
    """The values in `document` that do the job of `wish`."""
    return [
        (trail, value)
        for trail, value in document.find(wish.place)
        if value == wish.value or re.search(wish.claims, json.dumps(value, default=str))
    ]


class Merge:
    """Changes one document. `edits` is what memd has done to it so far, and is kept current."""

    def __init__(self, path: Path, document: Document, edits: list[Edit]) -> None:
        self.edits = list(edits)
        self._path = str(path)
        self._document = document

    def grant(self, wishes: list[Wish], *, replace: bool, advice: str) -> list[InstallStep]:
        """Bring the document up to `wishes`. `advice` tells the user how to get a held place."""
        current = {(wish.name, wish.place) for wish in wishes}
        obsolete = [
            edit
            for edit in self.edits
            if not edit.wish.rival and (edit.wish.name, edit.wish.place) not in current
        ]
        changes = self.revoke(obsolete)
        for wish in wishes:
            changes += self._grant(wish, replace, advice)
        return changes

    def revoke(self, edits: list[Edit]) -> list[InstallStep]:
        """Undo `edits`. One whose value the user has changed since stays on record."""
        changes = [change for edit in edits[::-1] for change in self._revoke(edit)]
        return changes[::-1]

    def _grant(self, wish: Wish, replace: bool, advice: str) -> Iterator[InstallStep]:
        holders = claimed(self._document, wish)
        granted = [edit for edit in self.edits if edit.wish.name == wish.name]
        if not holders and not wish.rival:
            self._document.add(wish.place, wish.value)
            self._record(wish, granted[-1] if granted else None)
            yield InstallStep(self._path, "added", wish.name)
        for trail, value in reversed(holders):  # from the end, so that indexes stay valid
            if value == wish.value:
                continue
            earlier = next((edit for edit in granted if edit.wish.value == value), None)
            if earlier or is_sealed(value):
                self._document.put(trail, wish.value)
                self._record(wish, earlier or Edit(wish, value))
                yield InstallStep(self._path, "updated", wish.name)
            elif replace:
                self._take_over(wish, trail, value)
                yield InstallStep(self._path, "replaced", wish.rival or wish.name)
            else:
                holder = wish.rival or f"the {wish.name} that is there, which differs from memd's"
                yield InstallStep(self._path, "kept", f"{holder}. {advice}")

    def _record(self, wish: Wish, earlier: Edit | None) -> None:
        if earlier in self.edits:
            self.edits.remove(earlier)
        self.edits.append(Edit(wish, earlier.displaced if earlier else None))

    def _take_over(self, wish: Wish, trail: Trail, value: object) -> None:
        if wish.rival:
            wish = changed(wish, place=self._document.place_of(trail))
        if wish.value is None or self._trail_of(wish.place, wish.value) is not None:
            self._document.drop(trail)
            wish = changed(wish, value=None)
        else:
            self._document.put(trail, wish.value)
        self.edits.append(Edit(wish, value))

    def _revoke(self, edit: Edit) -> Iterator[InstallStep]:
        wish, displaced = edit.wish, edit.displaced
        restored = InstallStep(self._path, "restored", wish.rival or f"the earlier {wish.name}")
        trail = self._trail_of(wish.place, wish.value)
        if wish.is_header and len(self._document.find(Slot((EACH,)))) > 1:
            pass  # the user's own entries need it
        elif trail is not None and displaced is None:
            self._document.drop(trail)
            yield InstallStep(self._path, "removed", wish.name)
        elif trail is not None:
            self._document.put(trail, displaced)
            yield restored
        elif self._trail_of(wish.place, displaced) is not None:
            pass  # the user has put it back already
        elif self._is_held(wish):
            advice = "Remove it yourself, then run `memctl uninstall` again."
            yield InstallStep(self._path, "kept", f"the {wish.name}, which was edited. {advice}")
            return
        elif displaced is not None:
            self._document.add(wish.place, displaced)
            yield restored
        self.edits.remove(edit)

    def _is_held(self, wish: Wish) -> bool:
        if EACH not in wish.place.keys:
            return bool(self._document.find(wish.place))
        return wish.value is not None and bool(claimed(self._document, wish))

    def _trail_of(self, place: Slot, value: object) -> Trail | None:
        found = self._document.find(place) if value is not None else []
        return next((trail for trail, other in found if other == value), None)

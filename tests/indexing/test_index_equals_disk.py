"""Random file operations and API calls, after which search must agree with the disk."""

import itertools
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.support.observing import search
from tests.support.user import eventually, write

FOLDERS = st.lists(st.sampled_from(["a", "b", "a b", ".hidden"]), max_size=2).map("/".join)
FILES = st.builds(os.path.join, FOLDERS, st.sampled_from(["x.md", "y.md", "a.md", "z.txt"]))
PICKS = st.integers(0, 1000)  # one of the things that are there at the time
WORDS = (f"word{number}" for number in itertools.count())


class VaultAndDisk(RuleBasedStateMachine):
    """Each text is "note" and one word of its own. The disk is the model."""

    def __init__(self, user, root):
        super().__init__()
        self.user, self.root, self.outside = user, root, user.home / "outside"

    @rule(path=FILES)
    def save(self, path):
        write(self.root / path, f"note {next(WORDS)}")

    @rule(path=FILES)
    def save_by_rename(self, path):
        write(self.root / f"{path}.tmp", f"note {next(WORDS)}").replace(self.root / path)

    @rule(pick=PICKS, path=FILES)
    def move_a_file(self, pick, path):
        if file := self._pick(pick, Path.is_file):
            with suppress(OSError):
                file.rename(self.root / path)

    @rule(pick=PICKS, path=FOLDERS)
    def move_a_folder(self, pick, path):
        if folder := self._pick(pick, Path.is_dir):
            with suppress(OSError):
                folder.rename(self.root / path)

    @rule(pick=PICKS)
    def swap_a_folder_with_one_outside(self, pick):
        if folder := self._pick(pick, Path.is_dir):
            write(self.outside / "y.md", f"note {next(WORDS)}")
            away = folder.rename(self.user.home / "away")
            self.outside.rename(folder)
            away.rename(self.outside)

    @rule(pick=PICKS)
    def delete(self, pick):
        if path := self._pick(pick, Path.exists):
            (shutil.rmtree if path.is_dir() else os.unlink)(path)

    @rule()
    def add(self):
        word = next(WORDS)
        draft = {"title": "Added", "body": f"note {word}", "vault": "notes"}
        status, entry = self.user.api("POST", "/v1/entries", draft)
        assert status == 201, entry
        assert self._found().get(entry["id"]) == word

    @rule(pick=PICKS, action=st.sampled_from(["edit", "forget", "forget and restore"]))
    def change_through_the_api(self, pick, action):
        self.agree()
        if not (notes := sorted(self._on_disk().items())):
            return
        path, word = notes[pick % len(notes)]
        api, route = self.user.api, f"/v1/entries/{path.replace(' ', '%20')}"
        if action == "edit":
            word = next(WORDS)
            change = {"body": f"note {word}", "version": api("GET", route)[1]["version"]}
            assert api("PATCH", route, change)[0] == 200
        else:
            assert api("DELETE", route)[0] == 200
        if action == "forget and restore":
            assert api("POST", "/v1/restore", {"id": path})[0] == 200
        assert self._found().get(path) == (None if action == "forget" else word)

    @rule()
    def agree(self):
        with suppress(AssertionError):
            eventually(lambda: self._found() == self._on_disk())
        assert self._found() == self._on_disk()

    def teardown(self):
        self.agree()
        shutil.rmtree(self.root)
        self.root.mkdir()

    def _pick(self, pick, fits):
        paths = sorted(filter(fits, self.root.rglob("*")))
        return paths[pick % len(paths)] if paths else None

    def _found(self):
        hits = search(self.user, "note", limit=1000)["hits"]
        found = {hit["id"]: _word(hit["snippet"]) for hit in hits}
        assert len(found) == len(hits)
        return found

    def _on_disk(self):
        notes = {str(file.relative_to(self.root)): file for file in self.root.rglob("*.md")}
        return {path: _word(file.read_text()) for path, file in notes.items() if ".h" not in path}


def _word(text):
    return re.search(r"note (word\d+)", text)[1]


def test_search_agrees_with_the_disk(user):
    root = user.notes({})
    # No shrinking: a race does not fail twice alike.
    runs = settings(max_examples=12, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(lambda: VaultAndDisk(user, root), settings=runs)

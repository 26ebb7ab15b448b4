"""Tells the drift that a branch has caused from the drift that was there before it."""

import os
from functools import lru_cache
from pathlib import Path

from memd.entries.citations import parse_citation
from memd.errors import InvalidError, UnavailableError
from memd.evidence import history
from memd.evidence.claims import Drift
from memd.evidence.pins import Pin, compare, find_lines, marker
from memd.evidence.relocation import could_move
from memd.host.git import ask_git, git_offline

UNSHALLOW = "Run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."


class Branch:
    """What a checkout has changed, committed or not, since it parted from `base`."""

    def __init__(self, checkout: Path, base: str) -> None:
        self.checkout = checkout
        self._start = _merge_base(checkout, base)
        names = git_offline(
            checkout, "diff", "--name-only", "--no-renames", "-z", self._start, "--"
        )
        self._changed = set(os.fsdecode(names).split("\0")) - {""}
        self._read = lru_cache(maxsize=256)(self._content)

    def caused(self, pin: Pin, drift: Drift) -> bool:
        """Whether the cited lines were any different at the start of the branch."""
        now = parse_citation(drift.now or "")
        for path in (pin.path, *([now.path] if now else [])):
            if path in self._changed and (content := self._read(path)) is not None:
                before = compare(pin, path, content)
                if before is None or before.change != drift.change:
                    return True
        # The lines may have moved to another file before the branch changed them there.
        others = (path for path in self._changed if marker(pin) and could_move(pin, path))
        return any(find_lines(pin, self._read(path)) for path in others)

    def _content(self, path: str) -> bytes | None:
        name = f"{self._start}:{path}"
        return dict(history.files(self.checkout, [name])).get(name)


def _merge_base(checkout: Path, base: str) -> str:
    if not history.has_commits(checkout):
        raise InvalidError(f"{checkout} is not a git repository with commits, so it has no branch.")
    cut_off = history.shallow_commits(checkout)
    tip = ask_git(checkout, "rev-parse", "--verify", "--end-of-options", f"{base}^{{commit}}")
    start = tip and ask_git(checkout, "merge-base", tip, "HEAD")
    # A commit without its parents looks like the first to hold every entry, so none looks stale.
    own = git_offline(checkout, "rev-list", f"{start}..HEAD").decode() if start and cut_off else ""
    if cut_off and not (start and cut_off.isdisjoint(own.split())):
        raise UnavailableError(
            f"this clone is shallow, and cannot tell what has changed since {base}. {UNSHALLOW}"
        )
    if not tip:
        raise InvalidError(f"git knows no commit {base!r}. Fetch it, or name one like origin/main.")
    if not start:
        raise InvalidError(f"{base} has no commit in common with HEAD. Name another base.")
    return start

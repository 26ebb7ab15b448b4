"""This machine's copy of one repository: when it commits, when it pulls and pushes."""

import os
import random
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import structlog

from memd.entries.times import format_time, now
from memd.errors import MemdError, UnavailableError
from memd.host import files
from memd.host.git import GitError
from memd.sync import remote
from memd.sync.commits import Committer, Write
from memd.sync.layouts import PRIVATE, Layout
from memd.sync.merge import Conflict, merge
from memd.sync.recurring import Recurring
from memd.sync.repository import Repository
from memd.sync.status import Status

log = structlog.get_logger()
T = TypeVar("T")

_COMMIT_DELAY = 0.1
_PUSH_DELAY = 1.0
_SHORTEST_PAUSE = 10.0
_LONGEST_PAUSE = 300.0
_CLOSING_SECONDS = 2.0
_ATTEMPTS = 5
# Another git held a lock, or moved a branch here or on the remote, while we worked.
_LOST_RACE = re.compile(r"\.lock'|cannot lock ref|could not lock|\[rejected\]|failed to update ref")
_HINT = re.compile(r"^hint:.*", re.MULTILINE)  # advice for someone who runs git by hand
_LONGEST_CAUSE = 300


class Replica:
    """Commits and exchanges run on separate threads, so a dead remote delays no commit."""

    def __init__(self, root: Path, layout: Layout) -> None:
        self._repository = Repository(root, layout)
        self._committer = Committer(self._repository)
        self._commits = Recurring(f"{layout.name}-commits", self._commit_in_background)
        self._exchanges = Recurring(f"{layout.name}-exchanges", self._exchange_in_background)
        self._exchanging = threading.Lock()
        self._pause = _SHORTEST_PAUSE
        self._news: str | None = None
        self.status = Status(self._repository)

    def start(self) -> None:
        for job in (self._commits, self._exchanges):
            job.within(_PUSH_DELAY)
            job.start()

    def close(self) -> None:
        self._exchanges.stop()
        self._commits.stop()
        self._committer.hurry(_CLOSING_SECONDS)
        self._repository.hang_up()
        self._commits.join()
        if self._committer.waiting:
            self._commit()
        self._exchanges.join(_CLOSING_SECONDS)

    def name_of(self, path: Path) -> str | None:
        """The path below the root, if the file is in this repository."""
        text = str(path)
        return next((text[len(root) :] for root in self._roots if text.startswith(root)), None)

    def written(self, name: str, message: str) -> None:
        size = 0
        with suppress(OSError):
            size = os.stat(self._roots[0] + name).st_size
        self._committer.add(Write(name, message, size))
        self._commits.within(_COMMIT_DELAY)

    def warning(self) -> str | None:
        """The standing problem, or else, once, word of a new conflict."""
        if problem := self.status.facts.problem:
            return problem
        news, self._news = self._news, None
        return news

    def create(self, url: str | None) -> None:
        """Make the repository if there is none, and give it `url` as its remote."""
        if url is not None:
            remote.check_url(url)
        self._repository.create()
        if url is not None:
            _persistently(lambda: remote.set_url(self._repository, url))
            self.status.update(remote=remote.without_credentials(url), exchange_problem=None)
            self._exchanges.within(_PUSH_DELAY)

    def sync_now(self) -> None:
        self._commit()
        self._exchange()
        if self._repository.hung_up:
            raise UnavailableError("memd stopped before it had synced. Run `memctl sync` again.")
        self._news = None

    def await_commit(self) -> None:
        """Return once no commit is under way."""
        with suppress(OSError), files.locked(self._repository.git_folder):
            pass

    @cached_property
    def _roots(self) -> tuple[str, str]:
        root = self._repository.root
        return f"{root}/", f"{os.path.realpath(root)}/"

    def _commit_in_background(self) -> float:
        # A journal that memd has only read is left as it was found.
        ours = self._committer.waiting or self._repository.layout is PRIVATE
        if self._commit(may_create=ours) and not self.status.facts.exchange_problem:
            self._pause = _SHORTEST_PAUSE
            self._exchanges.within(_PUSH_DELAY)
        return _SHORTEST_PAUSE if self.status.facts.commit_problem else _LONGEST_PAUSE

    def _exchange_in_background(self) -> float:
        """Pause twice as long after each round that failed or brought nothing."""
        self._pause = _SHORTEST_PAUSE if self._exchange() else min(2 * self._pause, _LONGEST_PAUSE)
        with self._exchanging, suppress(MemdError, OSError):
            if self._repository.exists():
                # Each commit stores a whole journal anew, so pack sooner than git would.
                self._repository.run("-c", "gc.auto=512", "gc", "--auto", "--quiet", slow=True)
        return self._pause if self.status.facts.remote else _LONGEST_PAUSE

    def _commit(self, *, may_create: bool = True) -> bool:
        repository = self._repository
        committed, problem = False, None
        try:
            if may_create and not repository.exists() and repository.is_unversioned():
                repository.create()
            if repository.exists():
                committed = _persistently(self._committer.commit)
        except (MemdError, OSError) as error:
            problem = self._explain("commit", error, "Mend that, then run `memctl sync`.")
        self.status.update(commit_problem=problem)
        return committed

    def _exchange(self) -> bool:
        """Pull, merge and push. Say whether anything arrived."""
        arrived, problem = False, None
        with self._exchanging:
            try:
                url = remote.get_url(self._repository) if self._repository.exists() else None
                self.status.update(remote=url and remote.without_credentials(url))
                if url:
                    arrived = _persistently(lambda: self._pull_and_push(url))
                    self.status.update(synced=format_time(now()))
            except (MemdError, OSError) as error:
                if self._repository.hung_up:
                    return False
                command = self._repository.layout.remote_command
                remedy = f"Check the remote and run `memctl sync`, or change it with `{command}`."
                problem = self._explain("sync", error, remedy)
            self.status.update(exchange_problem=problem)
        return arrived

    def _pull_and_push(self, url: str) -> bool:
        tips = remote.fetch(self._repository, url)
        self._committer.commit()
        conflicts: list[Conflict] = []
        try:
            merged = [merge(self._repository, tip, conflicts) for tip in tips.values() if tip]
        finally:
            if conflicts:
                self.status.add_conflicts(conflicts)
                self._news = "sync met a conflict and kept both versions. See `memctl status`."
        remote.push(self._repository, tips)
        return any(merged)

    def _explain(self, step: str, error: MemdError | OSError, remedy: str) -> str:
        """One line that is safe to print: a remote chooses some of these words."""
        log.warning("sync failed", repository=self._repository.layout.name, step=step)
        words = remote.without_credentials(_HINT.sub("", str(error))).split()
        cause = "".join(filter(str.isprintable, " ".join(words)))
        if isinstance(error, GitError | OSError):
            cause = f"{cause[:_LONGEST_CAUSE].rstrip('. ')}. {remedy}"
        return f"notes are saved in {self._repository.root}, but git cannot {step} them: {cause}"


def _persistently[T](action: Callable[[], T]) -> T:
    """Run `action`, and again a few times if it loses a race with another git."""
    for attempt in range(1, _ATTEMPTS):
        try:
            return action()
        except GitError as error:
            if not _LOST_RACE.search(str(error)):
                raise
        time.sleep(random.uniform(0.05, 0.1) * attempt)
    return action()

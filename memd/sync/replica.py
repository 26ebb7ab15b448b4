"""This machine's copy of one repository: when it commits, and when it pulls and pushes."""

import os
import random
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import structlog

from memd.entries.times import format_time, now
from memd.errors import MemdError, UnavailableError
from memd.host import files
from memd.host.background import BackgroundJob
from memd.host.git import GitError
from memd.sync import remote
from memd.sync.commits import Committer, Write
from memd.sync.erasing import erase
from memd.sync.exchange import Exchange
from memd.sync.layouts import PRIVATE, Layout
from memd.sync.repository import OnRenames, Repository
from memd.sync.status import SyncStatus
from memd.vaults.trash import Trash

log = structlog.get_logger()

_COMMIT_DELAY = 0.1
_PUSH_DELAY = 1.0
_REPLAY_DELAY = 1.0
_SHORTEST_PAUSE = 10.0
_LONGEST_PAUSE = 300.0
_CLOSING_SECONDS = 2.0
_REST = 3  # times the length of a run, which leaves the disk to other work during a burst
_ATTEMPTS = 5
_MOST_LOOSE_KIB = 4096
# What git says if another git holds a lock, or has just moved a branch here or on the remote.
_LOST_RACE = re.compile(r"\.lock'|cannot lock ref|could not lock|\[rejected\]|failed to update ref")
_HINT = re.compile(r"^hint:.*", re.MULTILINE)  # advice for someone who runs git by hand
_LONGEST_CAUSE = 300


class Replica:
    """Commits and exchanges run on separate threads, so a dead remote delays no commit."""

    def __init__(
        self, root: Path, layout: Layout, trash: Trash, on_renames: OnRenames | None = None
    ) -> None:
        self._repository = Repository(root, layout, on_renames)
        self.status = SyncStatus(self._repository)
        self._committer = Committer(self._repository, self.status)
        self._exchanger = Exchange(self._repository, self._committer, self.status, trash)
        name = layout.name
        self._commits = BackgroundJob(f"{name}-commits", self._commit_in_background, rest=_REST)
        self._exchanges = BackgroundJob(f"{name}-pushes", self._exchange_in_background, rest=_REST)
        self._exchanging = threading.Lock()
        self._pause = _SHORTEST_PAUSE
        self._is_started = False

    def start(self) -> None:
        self._is_started = True
        self._commits.schedule(0 if self._committer.interim.is_pending else _PUSH_DELAY)
        self._exchanges.schedule(_PUSH_DELAY)

    def close(self) -> None:
        self._exchanges.close(0)
        self._committer.hurry(_CLOSING_SECONDS)
        self._repository.hang_up()
        self._commits.close()
        if self._committer.waiting:
            self._commit()
        self._exchanges.close(_CLOSING_SECONDS)

    def name_of(self, path: Path) -> str | None:
        """The path below the root, if the file is in this repository."""
        text = str(path)
        return next((text[len(root) :] for root in self._roots if text.startswith(root)), None)

    def written(self, name: str, message: str, entry_time: str, *, replaces: bool) -> None:
        self._committer.interim.record(name, entry_time, replaces=replaces)
        size = 0
        with suppress(OSError):
            size = os.stat(self._roots[0] + name).st_size
        self._committer.add(Write(name, message, size))
        self._schedule(self._commits, _COMMIT_DELAY)

    def warning(self) -> str | None:
        """The current problem, else a new conflict (once), else that something is held back."""
        facts = self.status.facts
        if facts.problem:
            return facts.problem
        if self.status.has_new_conflict:
            self.status.has_new_conflict = False
            return "sync met a conflict and kept both versions. See `memctl status`."
        if facts.held and facts.remote:
            return "sync is holding back an entry that contains a credential. See `memctl status`."
        return None

    def create(self, url: str | None) -> None:
        """Make the repository if there is none, and give it `url` as its remote."""
        if url is not None:
            remote.check_url(url)
        self._repository.create()
        if url is not None:
            _persistently(lambda: remote.set_url(self._repository, url))
            facts = self.status.load()
            self.status.update(
                remote=remote.without_credentials(url),
                shared_with=facts.shared_with or facts.remote,
                exchange_problem=None,
            )
            self._schedule(self._exchanges, _PUSH_DELAY)

    def sync_now(self, *, allow_secrets: bool = False) -> None:
        self._commit()
        self._exchange(allow_secrets=allow_secrets)
        self._pack()
        if self._repository.hung_up:
            raise UnavailableError("memd stopped before it had synced. Run `memctl sync` again.")
        self.status.has_new_conflict = False

    def erase(self, name: str, content: bytes) -> None:
        """Commit the removal of an entry, and erase it from the commits that are not pushed."""
        repository = self._repository
        # A push must not run meanwhile, and a remote that does not answer must not delay this.
        while not self._exchanging.acquire(timeout=_CLOSING_SECONDS):
            repository.interrupt()
        try:
            self._commit()
            if repository.exists():
                _persistently(self._committer.commit)  # unlike `_commit`, this raises on failure
                pushed = self._exchanger.pushed()
                _persistently(lambda: erase(repository, pushed, name, content))
                self.status.add_conflicts([])
        finally:
            self._exchanging.release()
            self._schedule(self._exchanges, _PUSH_DELAY)

    def await_commit(self) -> None:
        """Return once no commit is under way."""
        with suppress(OSError), files.locked(self._repository.git_folder):
            pass

    @cached_property
    def _roots(self) -> tuple[str, str]:
        root = self._repository.root
        return f"{root}/", f"{os.path.realpath(root)}/"

    def _schedule(self, job: BackgroundJob, delay: float) -> None:
        """Without a daemon there is no background work, and `close` commits instead."""
        if self._is_started:
            job.schedule(delay)

    def _commit_in_background(self) -> float:
        # A journal becomes a repository only once memd has written to it.
        ours = self._committer.waiting or self._repository.layout is PRIVATE
        if self._commit(may_create=ours) and not self.status.facts.exchange_problem:
            self._pause = _SHORTEST_PAUSE
            self._exchanges.schedule(_PUSH_DELAY)
        if self._committer.interim.is_pending:
            return _REPLAY_DELAY
        return _SHORTEST_PAUSE if self.status.facts.commit_problem else _LONGEST_PAUSE

    def _exchange_in_background(self) -> float:
        """Pause twice as long after each round that failed or brought nothing."""
        self._pause = _SHORTEST_PAUSE if self._exchange() else min(2 * self._pause, _LONGEST_PAUSE)
        self._pack()
        return self._pause if self.status.facts.remote else _LONGEST_PAUSE

    def _pack(self) -> None:
        """Each commit stores a whole copy of a journal, so pack sooner than git would."""
        repository = self._repository
        with self._exchanging, suppress(MemdError, OSError):
            if repository.exists() and not repository.unfinished():
                repository.run("-c", "gc.auto=512", "gc", "--auto", "--quiet", slow=True)
                loose_kib = int(repository.run("count-objects").split()[2])
                if loose_kib > _MOST_LOOSE_KIB:
                    repository.run("repack", "-a", "-d", "--keep-unreachable", "-q", slow=True)

    def _commit(self, *, may_create: bool = True) -> bool:
        repository = self._repository
        committed, problem = False, None
        try:
            if may_create and not repository.exists() and repository.is_unversioned():
                repository.create()
            if repository.exists():
                committed = _persistently(self._committer.commit)
        except (MemdError, OSError) as error:
            problem = self._explain("commit", error, "Fix that, then run `memctl sync`.")
        self.status.update(commit_problem=problem)
        return committed

    def _exchange(self, *, allow_secrets: bool = False) -> bool:
        """Pull, merge and push. Say whether anything arrived."""
        arrived, problem = False, None
        with self._exchanging:
            try:
                url = remote.get_url(self._repository) if self._repository.exists() else None
                self.status.update(remote=url and remote.without_credentials(url))
                if url:
                    arrived = _persistently(
                        lambda: self._exchanger.run(url, allow_secrets=allow_secrets)
                    )
                    self.status.update(synced=format_time(now()))
            except (MemdError, OSError) as error:
                if self._repository.hung_up:
                    return False
                command = self._repository.layout.remote_command
                remedy = f"Check the remote and run `memctl sync`, or change it with `{command}`."
                problem = self._explain("sync", error, remedy)
            self.status.update(exchange_problem=problem)
        return arrived

    def _explain(self, step: str, error: MemdError | OSError, remedy: str) -> str:
        """Describe a failure in one line, without the control characters that a remote may send."""
        if not self.status.facts.problem:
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

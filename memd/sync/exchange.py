"""One round with the remote: fetch, merge, hold back credentials, and push."""

import re
import shlex

from memd.entries.redaction import redact
from memd.errors import UnavailableError
from memd.host.git import GitError
from memd.sync import remote
from memd.sync.commits import Committer
from memd.sync.credentials import screen
from memd.sync.merge import follow_rewrite, merge
from memd.sync.object_format import switch_object_format
from memd.sync.repository import Repository
from memd.sync.rewriting import Unpushed
from memd.sync.status import SyncStatus
from memd.sync.worktree import WorkTree
from memd.vaults.trash import Trash

# What fetch and push say when one side uses SHA-1 and the other SHA-256.
_OTHER_FORMAT = re.compile(
    r"mismatched algorithms|not support this repository's hash|unexpected capabilities\^"
)


class Exchange:
    """Syncs one repository with its remote. The caller runs one round at a time."""

    def __init__(
        self, repository: Repository, committer: Committer, status: SyncStatus, trash: Trash
    ) -> None:
        self._repository = repository
        self._committer = committer
        self._status = status
        self._trash = trash

    def run(self, url: str, *, allow_secrets: bool) -> bool:
        """Do one round, and say whether anything arrived."""
        self._repository.require_idle()
        try:
            return self._round(url, allow_secrets=allow_secrets)
        except GitError as error:
            if not _OTHER_FORMAT.search(str(error)):
                raise
        switch_object_format(self._repository)
        self._status.update(shared={}, offered=None)
        return self._round(url, allow_secrets=allow_secrets)

    def pushed(self) -> list[str]:
        """Arguments for `git rev-list` that name every commit which a remote may have."""
        facts = self._status.load()
        return ["--remotes", *facts.shared.values(), *filter(None, [facts.offered])]

    def _round(self, url: str, *, allow_secrets: bool) -> bool:
        repository, status = self._repository, self._status
        address = remote.without_credentials(url)
        shared = self._last_shared(address)
        tips = remote.fetch(repository, url)
        # A branch that was renamed on the remote inherits what was known of the old one.
        renamed = next((commit for name, commit in shared.items() if name not in tips), None)
        shared = {name: commit for name in tips if (commit := shared.get(name, renamed))}
        status.update(shared=shared, shared_with=address, offered=None)
        self._committer.commit()
        arrived = False
        for branch, tip in tips.items():
            arrived |= self._pull(branch, tip, shared.get(branch))
            if tip:
                status.update(shared=status.facts.shared | {branch: tip})
        if allow_secrets:
            self._committer.commit(allow_secrets=True)
            head = repository.head()
        else:
            head = self._without_credentials([tip for tip in tips.values() if tip])
        if head:
            status.update(offered=None if set(tips.values()) == {head} else head)
            remote.push(repository, head, tips)
            status.update(shared=dict.fromkeys(tips, head), offered=None)
        return arrived

    def _last_shared(self, address: str) -> dict[str, str]:
        """The last commit that both sides had, by branch. Call this before a fetch.

        It takes in the pushes and pulls of other programs, which the fetch would hide.
        """
        repository, facts = self._repository, self._status.load()
        if facts.shared_with not in {None, address}:
            return {}
        shared = dict(facts.shared)
        for branch, tip in remote.known_tips(repository).items():
            old = shared.get(branch)
            common = old != tip and repository.ask("merge-base", tip, "HEAD")
            if common and (old is None or repository.is_ancestor(old, common)):
                shared[branch] = common
        self._status.update(shared=shared)
        return shared

    def _pull(self, branch: str, tip: str | None, shared: str | None) -> bool:
        """Merge one branch, without reviving commits that either side has dropped."""
        repository = self._repository
        if tip is None:
            if shared:
                push = shlex.join(["git", "-C", str(repository.root), "push", "origin"])
                raise UnavailableError(
                    "the remote's history was deleted. To send this machine's, run "
                    f"`{push} HEAD:{shlex.quote(branch)}`."
                )
            return False
        kept_here = kept_there = None
        if shared and repository.ask("cat-file", "-e", shared) is not None:
            kept_here = repository.merge_base(shared, "HEAD")
            kept_there = repository.merge_base(shared, tip)
        tree = WorkTree(repository)
        try:
            if kept_here == kept_there:
                return merge(repository, tree, self._trash, tip)
            if kept_here and (not kept_there or repository.is_ancestor(kept_there, kept_here)):
                follow_rewrite(repository, tree, self._trash, kept_here, tip)
                return True
        finally:
            if tree.conflicts:
                self._status.add_conflicts(tree.conflicts)
        raise UnavailableError(
            f"the history here was rewritten, and the remote has the old one. In {repository.root}"
            f", run `git push --force origin HEAD:{shlex.quote(branch)}` to replace it, or "
            f"`git merge origin/{shlex.quote(branch)}` to take it back."
        )

    def _without_credentials(self, tips: list[str]) -> str | None:
        """Take new credentials out of the unpushed commits, and return the commit to push.

        memd's own commits have none, but those of Claude Journal or of the user may.
        """
        repository = self._repository

        def keep(name: str, content: bytes) -> bytes | None:
            shared = (repository.read(f"{tip}:{name}") for tip in tips)
            return screen(repository.layout, name, content, shared).content

        with repository.locked():
            head = repository.head()
            if head is None or head in tips:
                return head
            is_rewritten = Unpushed(repository, tips).rewrite(lambda _: True, keep, _redacted)
            if is_rewritten:
                head = repository.head()
        if is_rewritten:
            self._committer.commit()  # this records what is now held back
        return head


def _redacted(message: bytes) -> bytes:
    return redact(message.decode(errors="surrogateescape"))[0].encode(errors="surrogateescape")

"""The remote named `origin`: its address, its branches, and the calls that use the network."""

import re
import tempfile

from memd.errors import InvalidError
from memd.host.git import ask_git
from memd.sync.repository import Repository

_TRACKING = "refs/remotes/origin/"
# Claude Journal pushes `master` to `main`, so a journal may be on either, or on both.
_USUAL_BRANCHES = ("main", "master")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


def without_credentials(text: str) -> str:
    """Drop the user and password from each URL in `text`."""
    return _CREDENTIALS.sub("", text)


def check_url(url: str) -> None:
    """Refuse a URL that git would read as an option, or could not store."""
    if not url.strip() or url.startswith("-") or not url.isprintable():
        raise InvalidError(
            f"{without_credentials(url)!r} is not a git remote. "
            "Give a URL or a path, such as git@example.com:me/memory.git."
        )


def get_url(repository: Repository) -> str | None:
    """The remote's address, if there is one."""
    return repository.ask("config", "--local", "remote.origin.url")


def set_url(repository: Repository, url: str) -> None:
    """Add the remote, or point it elsewhere."""
    with repository.locked():
        repository.run("remote", "set-url" if get_url(repository) else "add", "--", "origin", url)


def known_tips(repository: Repository) -> dict[str, str]:
    """The commit of each of the remote's branches, as of the last fetch or push."""
    listing = repository.run("for-each-ref", "--format=%(refname) %(objectname)", _TRACKING)
    return dict(line.removeprefix(_TRACKING).split(" ") for line in listing.splitlines())


def fetch(repository: Repository, url: str) -> dict[str, str | None]:
    """Fetch, and return the branches to sync with, each with its commit if it has one."""
    options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
    repository.run("fetch", *options, "origin", f"+refs/heads/*:{_TRACKING}*", slow=True)
    tips = known_tips(repository)
    upstream = _upstream(repository)
    if upstream in tips and upstream not in _USUAL_BRANCHES:
        branches = [upstream]
    else:
        branches = [branch for branch in _USUAL_BRANCHES if branch in tips]
    return {branch: tips.get(branch) for branch in branches or [_default_branch(repository, url)]}


def push(repository: Repository, head: str, tips: dict[str, str | None]) -> None:
    """Push `head` to each branch that lacks it. A push is never forced."""
    if behind := [f"{head}:refs/heads/{branch}" for branch, tip in tips.items() if tip != head]:
        options = ("--quiet", "--no-signed", "--no-follow-tags", "--no-recurse-submodules")
        repository.run("push", *options, "origin", *behind, slow=True)
    if _upstream(repository) not in tips:
        _track(repository, next(iter(tips)))


def _upstream(repository: Repository) -> str:
    merged = repository.ask("config", f"branch.{repository.branch()}.merge") or ""
    return merged.removeprefix("refs/heads/")


def _track(repository: Repository, upstream: str) -> None:
    """Make Claude Journal's plain `git pull` and `git push` work, without a merge by lines."""
    section = f"branch.{repository.branch()}"
    repository.run("config", "pull.ff", "only")
    repository.run("config", "push.default", "upstream")
    repository.run("config", f"{section}.remote", "origin")
    repository.run("config", f"{section}.merge", f"refs/heads/{upstream}")


def _default_branch(repository: Repository, url: str) -> str:
    """The branch that a clone checks out. For an empty remote, only a clone reveals it."""
    with tempfile.TemporaryDirectory() as clone:
        options = ("--quiet", "--bare", "--depth=1", "--template=")
        settings = ("-c", "init.defaultBranch=main")
        ask_git(repository.root, *settings, "clone", *options, "--", url, clone)
        return ask_git(clone, "--git-dir=.", "branch", "--show-current") or "main"

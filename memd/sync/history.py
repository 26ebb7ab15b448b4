"""Searches the past versions of a file for some text."""

from pathlib import Path

from memd.host.git import ask_git, read_blobs

_VERSIONS_AT_ONCE = 16


def history_holds(path: Path, text: str) -> bool:
    """Whether any commit has `text` in the file at `path`, ignoring white space."""
    folder = next(parent for parent in path.parents if parent.is_dir())
    name = path.relative_to(folder)
    commits = ask_git(folder, "rev-list", "--all", "--reflog", "--full-history", "--", str(name))
    versions = [f"{commit}:./{name}" for commit in (commits or "").split()]
    wanted = squeezed(text.encode(errors="replace"))
    return any(
        content is not None and wanted in squeezed(content)
        for content in read_blobs(folder, versions, _VERSIONS_AT_ONCE)
    )


def squeezed(content: bytes) -> bytes:
    """`content` without its white space."""
    return content.translate(None, b" \t\r\n")

"""The folders and remotes that a request names, as they can be used from anywhere."""

import os
from pathlib import Path

from memd.access.requests import Request
from memd.errors import InvalidError


def working_folder(request: Request) -> str | None:
    """The real path of the folder that a request names."""
    if request.cwd is None:
        return None
    if not os.path.isabs(request.cwd) or "\0" in request.cwd or not request.cwd.isprintable():
        raise InvalidError("`cwd` must be an absolute path, in UTF-8.")
    return os.path.realpath(request.cwd)


def folder_from(request: Request, path: str, home: Path) -> Path:
    """The real place of a path that a user typed."""
    if "\0" in path or not path.isprintable():
        raise InvalidError("`path` must be printable UTF-8 text.")
    if path == "~" or path.startswith("~/"):
        path = f"{home}{path[1:]}"
    folder = working_folder(request)
    if folder is None and not os.path.isabs(path):
        raise InvalidError("`path` must be absolute, unless `cwd` is given.")
    return Path(os.path.realpath(os.path.join(folder or "/", path)))


def remote_from(request: Request, url: str) -> str:
    """A git remote as it can be used from anywhere: a relative path is made absolute."""
    is_relative = ":" not in url and not url.startswith(("/", "~", "-"))
    return os.path.normpath(os.path.join(request.cwd or "/", url)) if is_relative else url


def spellings_of_file(path: str, cwd: str | None, root: str | None) -> set[str]:
    """The paths by which entries may cite a file: absolute, from `root`, or its last parts."""
    absolute = os.path.realpath(os.path.join(cwd or "/", path.replace("\0", "")))
    if root is None or not absolute.startswith(f"{root}/"):
        return {os.path.normpath(path), absolute}
    parts = absolute.removeprefix(f"{root}/").split("/")
    ends = ("/".join(parts[n:]) for n in range(1, len(parts)))
    # A shortened path that names another file of the project refers to that file instead.
    return {absolute, "/".join(parts), *(e for e in ends if not os.path.exists(f"{root}/{e}"))}

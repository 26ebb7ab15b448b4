"""Converts a repository between SHA-1 and SHA-256, since git cannot sync one with the other."""

import shutil

from memd.sync.repository import Repository

_FORMAT_SETTINGS = ("core.repositoryformatversion", "extensions.")
_CARRIED_OVER = ("hooks", "info", "memd-sync")


def switch_object_format(repository: Repository) -> None:
    """Give the repository the other format, with the same history, settings and files."""
    with repository.locked():
        old = repository.git_folder
        scratch = old.with_name(".memd-converting")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        new = Repository(scratch, repository.layout)
        is_sha1 = repository.run("rev-parse", "--show-object-format") == "sha1"
        new.init("sha256" if is_sha1 else "sha1", repository.branch())
        options = ("--signed-tags=strip", "--reencode=no", "--exclude=refs/remotes/*", "--all")
        new.run("fast-import", "--quiet", stdin=repository.output("fast-export", *options))
        if new.head():
            new.run("read-tree", "HEAD")
        new.ask("config", "--unset", "core.worktree")
        for setting in repository.records("config", "--local", "--list", "-z"):
            key, _, value = setting.partition("\n")
            if not key.startswith(_FORMAT_SETTINGS):
                new.run(
                    "config", "--replace-all" if key.startswith("core.") else "--add", key, value
                )
        for name in _CARRIED_OVER:
            if (old / name).exists():
                (old / name).copy_into(new.git_folder, preserve_metadata=True)
        old.rename(scratch / "old")
        new.git_folder.rename(old)
        shutil.rmtree(scratch)

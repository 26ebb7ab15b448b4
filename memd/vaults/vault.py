"""A vault, and safe access to its files, which may be links, devices or binary data."""

import io
import os
import stat
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from memd.entries.model import Parsed, Problem, digest
from memd.entries.times import format_time
from memd.errors import InvalidError, UnavailableError
from memd.host.probes import is_folder
from memd.vaults.formats import FORMATS, jotbook, repository
from memd.vaults.formats.conversations import Conversations
from memd.vaults.formats.protocol import Format, Source

# "added" by the user; "found" where another tool keeps it; "private" and "conversations" are
# memd's own.
Origin = Literal["added", "found", "private", "conversations"]
_CONVERSATIONS = Conversations()
LEAVES = "it is a link that leaves the vault"


class UnreadableError(UnavailableError):
    """One file cannot be read as a note. The message is the reason alone."""


class Vault(msgspec.Struct, frozen=True, dict=True, kw_only=True):
    """A folder of entries. Without a project it is global."""

    name: str
    path: str  # real and absolute
    format: str
    origin: Origin
    project: str | None = None
    owner: str | None = None  # the id of the clone that it belongs to
    in_worktree: bool = False  # `git worktree remove` may delete it at any moment
    missing_since: str | None = None

    @cached_property
    def root(self) -> Path:
        return Path(self.path)

    @cached_property
    def key(self) -> str:
        """What the index knows the vault by."""
        return digest(self.path, self.format)

    @property
    def layout(self) -> Format:
        return FORMATS[self.format] if self.holds_notes else _CONVERSATIONS

    @property
    def holds_notes(self) -> bool:
        """False for the records of conversations, which nobody chose to write."""
        return self.origin != "conversations"

    @property
    def is_repository(self) -> bool:
        """Whether this is a whole checkout, of which only a few known places are read."""
        return self.format == repository.NAME

    @property
    def may_be_cloned(self) -> bool:
        """Whether its entries may have come with a repository, and so be someone else's."""
        is_in_checkout = self.format == "memcrate" or self.path.endswith(f"/{jotbook.FOLDER}")
        is_in_checkout |= self.is_repository
        return is_in_checkout and self.origin == "found" and self.project is not None

    @property
    def follows_links(self) -> bool:
        """Whether links may lead out of it. A vault that memd found may be someone else's."""
        return self.origin == "added"

    @property
    def is_expected(self) -> bool:
        """False once a vault that memd found by itself has gone, which is normal and no error."""
        return self.origin == "added" or is_folder(self.path)

    def contains(self, path: str) -> bool:
        """Whether a real, absolute path is the root or lies below it."""
        return f"{path}/".startswith(f"{self.path.rstrip('/')}/")

    def is_around(self, folder: str) -> bool:
        """Whether this is the `.claude-memory/` of a real folder, or of one above it."""
        holder, name = os.path.split(self.path)
        return name == jotbook.FOLDER and f"{folder}/".startswith(f"{holder}/")

    def writable(self, relative: str) -> Path:
        """The real place of a path in the vault. A write never follows a link out of it."""
        real = os.path.realpath(os.path.join(self.path, relative))
        if not self.contains(real):
            raise InvalidError(
                f"{self.root / relative} is a link that leaves vault {self.name!r}, so memd will "
                "not write there. Replace the link, or add its target as a vault."
            )
        return Path(real)

    def read(self, relative: str) -> tuple[bytes, os.stat_result]:
        """A file's content, and its status from before the read.

        Raises:
            FileNotFoundError: There is no such file.
            UnreadableError: It is not a text file of a size that memd reads.
        """
        path = f"{self.path}/{relative}"
        if not self.follows_links and not self.contains(os.path.realpath(path)):
            raise UnreadableError(LEAVES)
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("it is not a regular file")
            if status.st_size > (limit := self.layout.max_bytes):
                raise UnreadableError(f"it is over the limit of {limit >> 20} MiB; split it")
            with open(path, "rb", buffering=0, opener=_without_waiting) as file:
                content = file.readall() or b""
        except (FileNotFoundError, NotADirectoryError) as error:
            raise FileNotFoundError(path) from error
        except OSError as error:
            raise UnreadableError(f"it cannot be read: {error.strerror}") from error
        if content.find(b"\0", 0, 4096) >= 0 and not self.layout.many_per_file:
            raise UnreadableError("it is binary or UTF-16; save it as UTF-8 text")
        return content, status

    def source(self, relative: str, content: bytes, modified: float) -> Source:
        """`content` as the text that a format parses."""
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
        moment = datetime.fromtimestamp(min(max(modified, 0), 2**37), UTC)
        return Source(self.root, relative, text, format_time(moment))

    def parse(self, source: Source, content: bytes) -> Parsed:
        """The entries and problems of a source that was made from `content`."""
        parsed = self.layout.parse(source)
        if (damaged := source.text.find("\ufffd")) >= 0 and "\ufffd".encode() not in content:
            line = source.text.count("\n", 0, damaged) + 1
            parsed.problems.append(Problem(line, "some bytes are not UTF-8; save it as UTF-8"))
        return parsed


def _without_waiting(path: str, flags: int) -> int:
    """Open without blocking, since a regular file may just have been replaced by a FIFO."""
    return os.open(path, flags | os.O_NONBLOCK)

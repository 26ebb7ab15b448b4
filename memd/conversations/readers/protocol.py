"""What memd needs to know of an agent to read its transcripts."""

import codecs
import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import msgspec

from memd.conversations.turns import Cursor, Excerpt, TurnBuilder
from memd.entries.surrogates import without_lone_surrogates
from memd.host import files

_CHECKED_BYTES = 512
_BUFFER_BYTES = 1024 * 1024


class Transcript(msgspec.Struct, frozen=True):
    """One conversation as an agent keeps it."""

    agent: str
    path: str
    stamp: str  # changes whenever the conversation does
    modified: int  # nanoseconds since 1970
    size: int = 0
    session: str = ""  # set if the file holds many conversations


def whole_file(agent: str, path: str) -> Iterable[Transcript]:
    """The transcript of a file that holds one conversation."""
    status = os.stat(path)
    return [Transcript(agent, path, files.stamp_of(status), status.st_mtime_ns, status.st_size)]


@dataclass(frozen=True)
class TranscriptFormat:
    """Where one agent keeps its transcripts, and how to read them."""

    agent: str
    variable: str  # the environment variable that moves the agent's folder
    default: str  # its value if unset, relative to the home folder
    below: str  # the agent's folder, relative to that value
    patterns: tuple[str, ...]  # the transcripts in the agent's folder, as globs
    resume: str  # the command that resumes a conversation, less its id
    read: Callable[[Transcript, Cursor], Excerpt]
    transcripts: Callable[[str, str], Iterable[Transcript]] = whole_file

    def folder(self, home: Path, variables: Mapping[str, str]) -> str:
        """The agent's folder, for a user with this home and environment."""
        return os.path.realpath(home / (variables.get(self.variable) or self.default) / self.below)


def read_lines(
    transcript: Transcript, cursor: Cursor, take: Callable[[TurnBuilder, bytes], None]
) -> Excerpt:
    """Read a JSON Lines transcript from `cursor` on. A line that `take` rejects is skipped.

    Raises:
        ValueError: The file has lines, but not one of them can be read.
    """
    with open(transcript.path, "rb", buffering=_BUFFER_BYTES) as file:
        if _checksum(file, cursor.offset) != cursor.checksum:  # it was rewritten or cut short
            cursor = Cursor()
        builder = TurnBuilder(transcript.agent, cursor)
        offset = file.seek(cursor.offset)
        is_known_format = offset > 0
        while not builder.setting.is_subagent and (line := file.readline()):
            offset += len(line)
            try:
                _take_mended(builder, line.removeprefix(codecs.BOM_UTF8), take)
            except ValueError, RecursionError:
                continue
            is_known_format = True
            if line.endswith(b"\n"):  # otherwise the agent may still be writing it
                builder.checkpoint(offset)
        if offset and not is_known_format:
            raise ValueError("no line is a record")
        excerpt = builder.excerpt()
        checksum = _checksum(file, excerpt.cursor.offset)
        excerpt.cursor = msgspec.structs.replace(excerpt.cursor, checksum=checksum)
        return excerpt


def _take_mended(
    builder: TurnBuilder, line: bytes, take: Callable[[TurnBuilder, bytes], None]
) -> None:
    """Take a line. Only if it is rejected are its lone surrogates replaced, as that is slow."""
    try:
        take(builder, line)
    except msgspec.DecodeError:
        text = line.decode()
        if (mended := without_lone_surrogates(text)) == text:
            raise
        take(builder, mended.encode())


def _checksum(file: BinaryIO, offset: int) -> int:
    length = min(offset, _CHECKED_BYTES)
    return zlib.crc32(os.pread(file.fileno(), length, offset - length))

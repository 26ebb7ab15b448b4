"""Reads one file into what the index takes. Whatever the file holds, this does not fail."""

import os
import time
import zlib
from typing import Any

import msgspec
import structlog

from memd.entries.model import Entry, Parsed, Problem
from memd.entries.redaction import find_secrets, redact
from memd.host import files
from memd.search.storage.records import Reading, Record, Resume, fingerprint, record_of
from memd.vaults.formats.protocol import Source
from memd.vaults.vault import UnreadableError, Vault
from memd.vaults.walk import UNREADABLE

log = structlog.get_logger()

_MOST_PROBLEMS = 20
_SECOND_NS = 10**9
_FINE_TICK_NS = _SECOND_NS // 50
_COARSE_TICK_NS = 2 * _SECOND_NS
_NOT_PROSE = frozenset({"id", "file", "version"})


class Job(msgspec.Struct, array_like=True):
    """A file to read, and what the index has of it."""

    vault: Vault
    path: str
    known: frozenset[str] = frozenset()  # fingerprints
    resume: Resume | None = None


def read_file(job: Job) -> Reading | None:
    """What the file holds now. None if it was to be resumed, but has changed above that point."""
    try:
        content, status = job.vault.read(job.path)
    except FileNotFoundError:
        if not os.path.islink(job.vault.root / job.path):
            return Reading(job.path, None)
        return _skipped(job, "it is a link to nothing")
    except UnreadableError as error:
        return _skipped(job, str(error), may_pass=isinstance(error.__cause__, OSError))
    start = job.resume or Resume(0, 0, 0)
    if (
        len(content) < start.offset
        or zlib.crc32(memoryview(content)[: start.offset]) != start.checksum
    ):
        return None
    rest = content[start.offset :]
    source = job.vault.source(job.path, rest, status.st_mtime)
    try:
        parsed = parse_safely(job.vault, source, rest)
        for entry in parsed.entries:
            entry.line += start.line
        for problem in parsed.problems:
            problem.line += start.line
        records = [_record(entry, job) for entry in parsed.entries]
    except Exception:
        log.exception("a file could not be parsed", vault=job.vault.name)
        return _skipped(job, "memd failed on it, which is a bug; `memd logs` has the details")
    offset = job.vault.layout.resume_at(rest)
    resume = Resume(
        start.offset + offset,
        start.line + len(rest[:offset].splitlines()),
        zlib.crc32(memoryview(rest)[:offset], start.checksum),
    )
    return Reading(
        job.path,
        _trusted_stamp(status),
        records,
        sorted(parsed.problems, key=lambda problem: problem.line)[:_MOST_PROBLEMS],
        resume if resume.offset else None,
        start.line,
    )


def parse_safely(vault: Vault, source: Source, content: bytes) -> Parsed:
    """Parse a file, with its credentials reported, and redacted from everything returned."""
    parsed = vault.parse(source, content)
    secrets = find_secrets(source.text)
    if not secrets:
        return parsed
    line, counted = 1, 0
    for secret in secrets:
        line += source.text.count("\n", counted, secret.start)
        counted = secret.start
        cause = f"a credential ({secret.kind}); memd hides it, but remove it and rotate it"
        parsed.problems.append(Problem(line, cause))
    # A title that was cut from the body may hold a part of one, which no rule would match.
    fragments = [source.text[secret.start : secret.end][:8] for secret in secrets[:_MOST_PROBLEMS]]
    parsed.entries = [_without_secrets(entry, fragments) for entry in parsed.entries]
    return parsed


def _without_secrets(entry: Entry, fragments: list[str]) -> Entry:
    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: v if k in _NOT_PROSE else clean(v) for k, v in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return redact(value, keep_lines=True)[0] if isinstance(value, str) else value

    entry = Entry(**clean(msgspec.structs.asdict(entry)))
    for fragment in fragments:
        if fragment in entry.title:
            entry.title = entry.stub["title"] = entry.title.partition(fragment)[0] + "[REDACTED]"
    return entry


def _record(entry: Entry, job: Job) -> Record:
    if (known := fingerprint(entry)) in job.known:
        return Record(entry.id, known, entry.line)
    return record_of(entry, job.path)


def _skipped(job: Job, reason: str, *, may_pass: bool = False) -> Reading:
    """Every scan tries again if the reason may pass, and a link, whose own stamp never matches."""
    try:
        stamp = "" if may_pass else _trusted_stamp(os.lstat(job.vault.root / job.path))
    except OSError:
        stamp = UNREADABLE
    return Reading(job.path, stamp, problems=[Problem(1, f"skipped: {reason}")])


def _trusted_stamp(status: os.stat_result) -> str:
    """Empty if the file is so fresh that a rewrite in the same tick of the clock could keep it."""
    tick = _FINE_TICK_NS if status.st_ctime_ns % _SECOND_NS else _COARSE_TICK_NS
    return "" if abs(time.time_ns() - status.st_ctime_ns) < tick else files.stamp_of(status)

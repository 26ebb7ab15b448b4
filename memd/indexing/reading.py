"""Turns files into index records. A file that cannot be parsed is reported as a problem."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
import structlog

from memd.entries.model import Entry, Parsed, Problem
from memd.entries.redaction import REDACTED, find_secrets, redact
from memd.host import files
from memd.index.records import Lines, Reading, Record, Segment, citations, fingerprint, record_of
from memd.indexing.segments import changed_window, line_count, segments_of
from memd.vaults.formats.protocol import Source
from memd.vaults.vault import UnreadableError, Vault
from memd.vaults.walk import UNREADABLE

log = structlog.get_logger()

CREDENTIAL = "a credential"  # the opening words of the problem that reports one
_MOST_PROBLEMS = 20
_SECOND_NS = 10**9
_FINE_TICK_NS = _SECOND_NS // 50
_COARSE_TICK_NS = 2 * _SECOND_NS
_NOT_PROSE = frozenset({"id", "file", "version"})


class Job(msgspec.Struct, array_like=True):
    """A file to read, and what the index already holds of it."""

    vault: Vault
    path: str
    known: frozenset[str] = frozenset()  # fingerprints


class _File:
    """One file's state between the steps of reading."""

    content: bytes  # only the part that has changed, if the file's old segments are given
    source: Source

    def __init__(self, job: Job, segments: Sequence[Segment] = ()) -> None:
        self.job = job
        self.segments = segments
        self.parsed = Parsed([], [])
        self.reading = Reading(job.path, None)
        self.is_done = False

    def load(self) -> None:
        job = self.job
        try:
            content, status = job.vault.read(job.path)
        except FileNotFoundError:
            self.is_done = True
            if os.path.islink(job.vault.root / job.path):
                self.skip("it is a link to nothing")
        except UnreadableError as error:
            self.skip(str(error), is_transient=isinstance(error.__cause__, OSError))
        else:
            self.reading.stamp = _trusted_stamp(status)
            self.content = self._changed(content) if job.vault.layout.many_per_file else content
            self.source = job.vault.source(job.path, self.content, status.st_mtime)

    def _changed(self, content: bytes) -> bytes:
        """The part to parse. Notes in the reading where that part lies."""
        window, reading = changed_window(content, self.segments), self.reading
        reading.segments = segments_of(content, window, self.job.vault.layout.resume_at)
        reading.replaces = Lines(line_count(window.above))
        if window.below:
            old_total = line_count(self.segments)
            reading.replaces = reading.replaces._replace(end=old_total - line_count(window.below))
            reading.shift = line_count(reading.segments) - old_total
        return content[window.start : window.end]

    def parse(self) -> None:
        vault = self.job.vault
        self.parsed = vault.parse(self.source, self.content)
        if not vault.layout.many_per_file and any(map(self._outdates_date, self.parsed.entries)):
            self.parsed = vault.parse(self.source._replace(is_edited=True), self.content)

    def _outdates_date(self, entry: Entry) -> bool:
        """Whether a note that states one date alone has changed since it was first indexed."""
        known, has_one_date = self.job.known, entry.updated == entry.created != self.source.modified
        return bool(known) and has_one_date and fingerprint(entry) not in known

    def hide_secrets(self) -> None:
        _hide_secrets(self.parsed, self.source.text)

    def find_citations(self) -> None:
        for entry in self.parsed.entries:
            if not self.job.known or fingerprint(entry) not in self.job.known:
                entry.citations = citations(entry)

    def analyse(self) -> None:
        reading, above = self.reading, self.reading.replaces.start
        for entry in self.parsed.entries:
            entry.line += above
            reading.records.append(_record(entry, self.job))
        problems = sorted(self.parsed.problems, key=lambda problem: problem.line)[:_MOST_PROBLEMS]
        reading.problems = [Problem(each.line + above, each.cause) for each in problems]

    def skip(self, reason: str, *, is_transient: bool = False) -> None:
        """Report the file as skipped. Scans retry it if the cause is transient, or it is a link."""
        job = self.job
        try:
            stamp = "" if is_transient else _trusted_stamp(os.lstat(job.vault.root / job.path))
        except OSError:
            stamp = UNREADABLE
        self.parsed = Parsed([], [Problem(1, f"skipped: {reason}")])
        self.reading, self.is_done = Reading(job.path, stamp, [], self.parsed.problems), True


_PARSING = (_File.load, _File.parse, _File.hide_secrets)
_ANALYSING = (_File.find_citations, _File.analyse)


def read_files(jobs: list[Job]) -> list[Reading]:
    """Read each file whole."""
    return [each.reading for each in _run(list(map(_File, jobs)), _PARSING + _ANALYSING)]


def read_part(
    vault: Vault, path: str, segments: list[Segment], known: Callable[[Lines], Iterable[str]]
) -> Reading:
    """Read what has changed since a file had these segments. `known` gives old fingerprints."""
    (file,) = _run([_File(Job(vault, path), segments)], _PARSING)
    file.job.known = frozenset(known(file.reading.replaces))
    return _run([file], _ANALYSING)[0].reading


def parse_file(vault: Vault, path: str) -> Parsed:
    """The entries and problems of a file, just as indexing finds them."""
    return _run([_File(Job(vault, path))], _PARSING)[0].parsed


def parse_safely(vault: Vault, source: Source, content: bytes) -> Parsed:
    """Parse some text, with its credentials reported, and redacted from everything returned."""
    parsed = vault.parse(source, content)
    _hide_secrets(parsed, source.text)
    return parsed


def _run(batch: list[_File], steps: Iterable[Callable[[_File], None]]) -> list[_File]:
    """Run each step on all files before the next, which keeps its code in the CPU's cache."""
    for step in steps:
        for file in batch:
            try:
                if not file.is_done:
                    step(file)
            except Exception:
                log.exception("a file could not be parsed", vault=file.job.vault.name)
                file.skip("memd failed on it, which is a bug; `memd logs` has the details")
    return batch


def _hide_secrets(parsed: Parsed, text: str) -> None:
    secrets = find_secrets(text)
    if not secrets:
        return
    line, counted = 1, 0
    for secret in secrets:
        line += text.count("\n", counted, secret.start)
        counted = secret.start
        cause = f"{CREDENTIAL} ({secret.kind}); memd hides it, but remove it and rotate it"
        parsed.problems.append(Problem(line, cause))
    found = [text[secret.start : secret.end] for secret in secrets[:_MOST_PROBLEMS]]
    parsed.entries = [_without_secrets(entry, found) for entry in parsed.entries]


def _without_secrets(entry: Entry, secrets: list[str]) -> Entry:
    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: v if k in _NOT_PROSE else clean(v) for k, v in value.items()}
        if isinstance(value, list):
            return [clean(item) for item in value]
        return redact(value, keep_lines=True)[0] if isinstance(value, str) else value

    def clean_property(key: str, value: str | list[str]) -> Any:
        """A password is recognised by its key or its neighbours, which the value alone lacks."""
        if isinstance(value, list):
            return [clean_property(key, item) for item in value]
        for secret in secrets:
            value = value.replace(secret, REDACTED)
        return clean(f"{key}: {value}").removeprefix(f"{key}: ")

    properties = {clean(key): clean_property(key, each) for key, each in entry.properties.items()}
    entry = Entry(**clean(msgspec.structs.asdict(entry)) | {"properties": properties})
    # A title that was cut from the body may hold a part of a secret, which no rule would match.
    for fragment in (secret[:8] for secret in secrets):
        if fragment in entry.title:
            entry.title = entry.stub["title"] = entry.title.partition(fragment)[0] + REDACTED
    return entry


def _record(entry: Entry, job: Job) -> Record:
    if job.known and (known := fingerprint(entry)) in job.known:
        return Record(entry.id, known, entry.line)
    return record_of(entry, job.path)


def _trusted_stamp(status: os.stat_result) -> str:
    """The file's stamp, or "" if it is so new that another write might leave it unchanged."""
    tick = _FINE_TICK_NS if status.st_ctime_ns % _SECOND_NS else _COARSE_TICK_NS
    return "" if abs(time.time_ns() - status.st_ctime_ns) < tick else files.stamp_of(status)

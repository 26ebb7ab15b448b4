"""Reads many files in short-lived processes, so that the daemon stays small and answers at once.

Run as a module, this is the worker: it turns each batch of jobs on its input into readings on
its output, and ends with its input, also when the daemon is killed.
"""

import gc
import os
import selectors
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

import msgspec
import structlog

from memd.index.records import Reading
from memd.indexing.reading import Job, read_files

_MOST_WORKERS = 4
_BATCHES_IN_FLIGHT = 2  # so that a worker has the next at hand
_JOBS = msgspec.msgpack.Decoder(list[Job])
_READINGS = msgspec.msgpack.Decoder(list[Reading | None])


class WorkerError(Exception):
    """A worker could not start, or died."""


class Workers:
    """A few worker processes, each answering its batches in order."""

    def __init__(self) -> None:
        self._sent: dict[subprocess.Popen[bytes], list[list[Job]]] = {}
        self._selector = selectors.DefaultSelector()

    def feed(self, take: Callable[[], list[Job]]) -> None:
        """Hand out batches from `take` until every worker has enough, or none is left."""
        try:
            while len(self._sent) < min(os.cpu_count() or 1, _MOST_WORKERS):
                self._start()
            for worker, batches in self._sent.items():
                while len(batches) < _BATCHES_IN_FLIGHT and (jobs := take()):
                    batches.append(jobs)
                    _send(worker.stdin, msgspec.msgpack.encode(jobs))
        except OSError as error:
            raise WorkerError from error

    def collect(self, timeout: float) -> Iterator[tuple[Job, Reading | None]]:
        """The readings that are ready within `timeout` seconds."""
        for ready, _ in self._selector.select(timeout):
            worker = ready.data
            message = _receive(worker.stdout)
            if message is None:
                raise WorkerError
            yield from zip(self._sent[worker].pop(0), _READINGS.decode(message), strict=True)

    def close(self) -> None:
        for worker in self._sent:
            worker.kill()
            with suppress(OSError), worker:
                pass
        self._selector.close()

    def _start(self) -> None:
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,  # or `select` would miss what a buffer has taken
        )
        self._sent[worker] = []
        self._selector.register(worker.stdout or 0, selectors.EVENT_READ, worker)


def _send(pipe: IO[bytes] | None, message: bytes) -> None:
    rest = memoryview(len(message).to_bytes(8) + message)
    while pipe and rest:
        rest = rest[pipe.write(rest) :]


def _receive(pipe: IO[bytes]) -> bytes | None:
    size = _read_exactly(pipe, 8)
    return size and _read_exactly(pipe, int.from_bytes(size))


def _read_exactly(pipe: IO[bytes], size: int) -> bytes | None:
    parts = []
    while size:
        parts.append(pipe.read(size))
        if not parts[-1]:
            return None
        size -= len(parts[-1])
    return b"".join(parts)


def _work() -> None:
    structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    os.nice(2)
    gc.disable()
    with suppress(BrokenPipeError, KeyboardInterrupt):
        while message := _receive(sys.stdin.buffer):
            readings = read_files(_JOBS.decode(message))
            _send(sys.stdout.buffer, msgspec.msgpack.encode(readings))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _work()

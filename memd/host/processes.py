"""Runs bulk work in short-lived processes, so that the daemon stays small and answers at once.

Run as a module, this is one worker. It ends when its input closes, so also when the daemon is
killed. `ProcessPoolExecutor` would leave a tracker process behind, and needs shared memory.
"""

import gc
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Concatenate, get_type_hints

import msgspec
import structlog

_MOST_WORKERS = 4
_LONGEST_CAUSE = 200


class WorkerError(Exception):
    """A worker could not start, died, or raised an error. The message is the cause."""


class _Worker:
    """One process, its pipes, and the batches that it has not answered yet."""

    def __init__(self, command: list[str], niceness: int) -> None:
        stdin, self.requests = Pipe(duplex=False)
        self.replies, stdout = Pipe(duplex=False)
        with stdin, stdout:
            self.process = subprocess.Popen(command, stdin=stdin.fileno(), stdout=stdout.fileno())
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.process.pid, niceness)
        self.batches: list[list[Any]] = []


class WorkerPool[Task, Result]:
    """Calls `work(tasks, *arguments)` in up to one process per core. For use by one thread.

    `work` must be a module-level function: its annotations say how to decode tasks and results.
    Each worker holds up to `depth` batches. If that is more than one, a batch must fit in a pipe.
    """

    def __init__(
        self,
        work: Callable[Concatenate[list[Task], ...], list[Result]],
        *arguments: str,
        niceness: int,
        depth: int = 1,
        most_workers: int = _MOST_WORKERS,
    ) -> None:
        name = f"{work.__module__}:{work.__name__}"
        self._command = [sys.executable, "-P", "-m", __name__, name, *arguments]
        self._decoder = msgspec.msgpack.Decoder(get_type_hints(work)["return"] | str)
        self._niceness = niceness
        self._depth = depth
        self._size = max(min(os.process_cpu_count() or 1, most_workers, _MOST_WORKERS), 1)
        self._workers: list[_Worker] = []

    def feed(self, take: Callable[[], list[Task]]) -> None:
        """Hand out batches from `take` until it has none left or all workers are full."""
        try:
            while self._unanswered() < self._size * self._depth and (tasks := take()):
                if len(self._workers) < self._size and all(each.batches for each in self._workers):
                    self._workers.append(_Worker(self._command, self._niceness))
                worker = min(self._workers, key=lambda each: len(each.batches))
                worker.batches.append(tasks)
                worker.requests.send_bytes(msgspec.msgpack.encode(tasks))
        except OSError as error:
            raise WorkerError(f"a worker process failed ({error.strerror})") from error

    def collect(self, timeout: float) -> Iterator[tuple[Task, Result]]:
        """The tasks that are finished within `timeout` seconds, with their results."""
        ready = wait([each.replies for each in self._workers], timeout)
        for worker in (each for each in self._workers if each.replies in ready):
            try:
                reply = self._decoder.decode(worker.replies.recv_bytes())
            except (OSError, EOFError) as error:
                raise WorkerError("a worker process ended early") from error
            if isinstance(reply, str):
                raise WorkerError(reply)
            yield from zip(worker.batches.pop(0), reply, strict=True)

    def close(self) -> None:
        """End all workers at once. The next `feed` starts new ones."""
        while self._workers:
            worker = self._workers.pop()
            worker.process.kill()
            worker.process.wait()
            worker.requests.close()
            worker.replies.close()

    def _unanswered(self) -> int:
        return sum(len(each.batches) for each in self._workers)


def _serve(name: str, *arguments: str) -> None:
    requests, replies = Connection(0), Connection(os.dup(1))
    os.dup2(2, 1)  # whatever a library prints must not get into the replies
    structlog.configure(logger_factory=structlog.PrintLoggerFactory(sys.stderr))
    work = pkgutil.resolve_name(name)
    decoder = msgspec.msgpack.Decoder(next(iter(get_type_hints(work).values())))
    while True:
        tasks = decoder.decode(requests.recv_bytes())
        try:
            reply = work(tasks, *arguments)
        except Exception as error:  # noqa: BLE001 - the caller gets it as a WorkerError
            reply = " ".join(str(error).split())[:_LONGEST_CAUSE].rstrip(".")
        replies.send_bytes(msgspec.msgpack.encode(reply))


if __name__ == "__main__":
    gc.set_threshold(100_000)  # frequent collections slow imports and parsing, and free little
    with suppress(EOFError, OSError, KeyboardInterrupt):
        _serve(*sys.argv[1:])

"""Installs the model and embeds passages in a process of its own, at the lowest priority.

A thread would hold the interpreter's lock while the system passes it over, and would leave its
memory in the daemon. Run as a module, this is that process. It ends when its input does.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from memd.errors import UnavailableError
from memd.index.vectors.model import Model
from memd.index.vectors.store import Embedding

_LONGEST_CAUSE = 200


class Worker:
    """The daemon's end. One thread asks; any thread may `kill`."""

    def __init__(self, model: Model) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, model.name, model.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid, 19)

    def embed(self, passages: list[str]) -> list[Embedding]:
        """Their embeddings. The first call waits until the model is installed."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        try:
            pickle.dump(passages, requests)
            requests.flush()
            reply: list[Embedding] | str = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise UnavailableError("the process that runs it ended early") from error
        if isinstance(reply, str):
            raise UnavailableError(reply)
        return reply

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            pass


def _work(model: Model) -> None:
    from memd.index.vectors.encoder import Encoder

    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    encoder = None
    while True:
        passages = pickle.load(sys.stdin.buffer)
        reply: list[Embedding] | str
        try:
            if not model.installed.is_dir():
                model.install()
            encoder = encoder or Encoder(model.installed)
            reply = [encoder.embed(passage) for passage in passages]
        except Exception as error:  # noqa: BLE001 - onnxruntime's errors share no narrower class
            reply = " ".join(str(error).split())[:_LONGEST_CAUSE].rstrip(".")
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        _work(Model(sys.argv[1], Path(sys.argv[2])))

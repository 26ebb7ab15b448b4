"""Caches a result that was worked out from the disk, for as long as the disk says the same.

A *probe* is a function that looks at the disk. While a result is computed, each call of a probe is
recorded with its answer. The result is reused only if all those calls give the same answers again.
File system events would be cheaper, but one can arrive after the request that it matters to.
"""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from contextvars import ContextVar
from functools import wraps
from typing import NamedTuple

from memd.errors import MemdError
from memd.host.cache import Cache

_FAILED = object()  # the answer of a probe that raised, which no later answer equals


class _Observation(NamedTuple):
    look: Callable[..., object]
    arguments: tuple[object, ...]
    answer: object


_recording: ContextVar[list[_Observation] | None] = ContextVar("recording", default=None)


def probe[*Arguments, Answer](
    look: Callable[[*Arguments], Answer],
) -> Callable[[*Arguments], Answer]:
    """Mark a function as a probe. Whatever it calls needs no mark of its own."""

    @wraps(look)
    def recorded(*arguments: *Arguments) -> Answer:
        observations = _recording.get()
        if observations is None:
            return look(*arguments)
        try:
            with _recording.set(None):
                answer = look(*arguments)
        except Exception:
            observations.append(_Observation(look, arguments, _FAILED))
            raise
        if (observation := _Observation(look, arguments, answer)) not in observations:
            observations.append(observation)
        return answer

    return recorded


@probe
def is_folder(path: str) -> bool:
    """Whether there is a folder, or a link to one, at `path`."""
    return os.path.isdir(path)


class ProbedCache:
    """Keeps the most recently used results. Any thread may use it."""

    def __init__(self, size: int) -> None:
        self._slots = Cache(size)

    def get[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The result for `key`. `compute` must look at the disk through probes alone."""
        slot: list[tuple[Value, list[_Observation]]] = self._slots.get(key, list)
        for value, observations in slot[:]:
            if _still_hold(observations):
                return value
        observations = []
        with _recording.set(observations):
            value = compute()
        slot[:] = [(value, observations)]
        return value


def _still_hold(observations: list[_Observation]) -> bool:
    with suppress(MemdError, OSError):
        return all(look(*arguments) == answer for look, arguments, answer in observations)
    return False

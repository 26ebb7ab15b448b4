"""A cache for results that depend on more than a function's arguments."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any


class Cache:
    """Keeps the most recently used values. Any thread may use it."""

    def __init__(self, size: int) -> None:
        self._slot: Callable[[Hashable], list[Any]] = lru_cache(size)(lambda _key: [])

    def get[Value](self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value for `key`, which is computed if the cache lacks it."""
        slot: list[Value] = self._slot(key)
        if not slot:
            slot.append(compute())
        return slot[0]

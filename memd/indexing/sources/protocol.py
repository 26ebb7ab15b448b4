"""What the watcher needs of the operating system."""

from collections.abc import Callable
from typing import Protocol


class Report(Protocol):
    """Takes one event. Its path is relative to the watch, and empty if events were lost."""

    def __call__(self, path: str, *, is_folder: bool, is_edit: bool) -> None:
        """With `is_edit`, only the content of a file has changed."""


class EventSource(Protocol):
    """Where events come from."""

    is_recursive: bool

    def watch(self, path: str, report: Report) -> Callable[[], None]:
        """Report the events of what is at `path` now, until the returned function is called."""

    def close(self) -> None: ...

"""macOS: watchdog's FSEvents observer, made to report lost events, which it would ignore."""

from typing import Any, override

from watchdog.events import EventsLostEvent
from watchdog.observers.api import BaseObserver
from watchdog.observers.fsevents import FSEventsEmitter

from memd.indexing.sources.trees import Trees


class FSEvents(Trees):
    """Watches whole trees."""

    def __init__(self) -> None:
        super().__init__(BaseObserver(_Emitter))


class _Emitter(FSEventsEmitter):
    @override
    def queue_events(self, timeout: float, events: list[Any]) -> None:  # type: ignore[override]
        # macOS sets this flag whenever it has merged or dropped events.
        if any(event.must_scan_subdirs for event in events):
            self.queue_event(EventsLostEvent(self.watch.path, is_directory=True))
        super().queue_events(timeout, events)

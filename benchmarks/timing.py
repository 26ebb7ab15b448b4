"""Times calls, and counts those that gave a result."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple


class Timing(NamedTuple):
    """Milliseconds that some calls took, and how many of the calls gave a result."""

    times: list[float]
    results: int

    @property
    def p50(self) -> float:
        return self.percentile(50)

    @property
    def p99(self) -> float:
        return self.percentile(99)

    def percentile(self, percent: float) -> float:
        return sorted(self.times)[min(int(len(self.times) * percent / 100), len(self.times) - 1)]


def timed(call: Callable[[Any], object], inputs: Iterable[Any]) -> Timing:
    """Time `call` on each input. It returns something true when it had a result."""
    return side_by_side({"": call}, inputs)[""]


def side_by_side(
    calls: Mapping[str, Callable[[Any], object]], inputs: Iterable[Any]
) -> dict[str, Timing]:
    """Time several calls in turn on each input, so that the machine's moods hit all alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    results = dict.fromkeys(calls, 0)
    for each in inputs:
        for name, call in calls.items():
            started = time.perf_counter()
            result = call(each)
            times[name].append((time.perf_counter() - started) * 1000)
            results[name] += bool(result)
    return {name: Timing(times[name], results[name]) for name in calls}


def joined(timings: Iterable[Timing]) -> Timing:
    """Several timings as one."""
    times, results = zip(*timings, strict=True)
    return Timing([each for some in times for each in some], sum(results))


def figure(value: float) -> str:
    """A time or a ratio, with no more digits than a second run would repeat."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"

"""Prints the race as a Markdown table, and draws it."""

import math
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import Timing, figure

MEMD = "memd"
# What no tool can beat: the start of a process, and a file that is written durably.
BASELINE, BARE_WRITE = FLOORS = ("python -c pass", "the file alone")
HEADING = (
    "| Job | memd p50 / p99 | Beside | Its p50 / p99 | Ratio | Aim | Calls with a result |\n"
    "|---|---:|---|---:|---:|---|---|"
)


class Row(NamedTuple):
    """One job: how memd did it, and how each other tool did.

    An aim is the least ratio to a tool, the greatest to a floor, or the most for `MEMD` itself.
    """

    job: str
    memd: Timing
    others: dict[str, Timing]
    aims: Mapping[str, float] = {}


def table_lines(row: Row) -> list[str]:
    """A line for each tool that memd ran beside. Refuses a tool that never gave a result."""
    for name, timing in {MEMD: row.memd, **row.others}.items():
        if not timing.results:
            raise SystemExit(f"{name} gave no result at all for: {row.job}")
    lines = []
    for name, other in row.others.items():
        ratio, aim = other.p50 / row.memd.p50, row.aims.get(name)
        if name in FLOORS:
            verdict = _verdict(f"{aim} of it", 1 / ratio <= aim) if aim else ""
            cells = [f"{1 / ratio:.2f} of it", verdict, _results(row.memd)]
        else:
            verdict = _verdict(f"{aim}x", ratio >= aim) if aim else ""
            cells = [f"{figure(ratio)}x", verdict, f"{_results(row.memd)}, {_results(other)}"]
        lines.append(["", "", name, _times(other), *cells])
    lines = lines or [["", "", "", "", "", "", _results(row.memd)]]
    lines[0][:2] = row.job, _times(row.memd)
    if most := row.aims.get(MEMD):
        lines[0][5] = _verdict(f"{most:,} at most", row.memd.p50 <= most)
    return [f"| {' | '.join(cells)} |" for cells in lines]


def draw(rows: list[Row], path: Path) -> None:
    """A bar for each job: how many times as fast as the fastest peer memd is, on a log scale."""
    bars = []
    for row in rows:
        if peers := [(t.p50, name) for name, t in row.others.items() if name not in FLOORS]:
            fastest, name = min(peers)
            bars.append((row.job, name, fastest / row.memd.p50))
    left, per_decade, height = 330, 110, 26 * len(bars) + 64
    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" font-size="13" '
            'font-family="sans-serif"><rect width="100%" height="100%" fill="#fff"/>'
        ),
        f'<text x="{left}" y="18" font-weight="bold">Ratio to the best peer (log scale)</text>',
    ]
    for mark in (1, 2, 10, 100, 1000):
        x = left + per_decade * math.log10(mark)
        parts.append(f'<path d="M{x:.0f} 28V{height - 24}" stroke="#ccc"/>')
        parts.append(f'<text x="{x:.0f}" y="{height - 8}" text-anchor="middle">{mark}x</text>')
    for number, (job, name, ratio) in enumerate(bars):
        y, width = 34 + 26 * number, per_decade * math.log10(ratio)
        parts += [
            f'<text x="{left - 40}" y="{y + 14}" text-anchor="end">{escape(job)}</text>',
            (
                f'<rect x="{left + min(width, 0):.0f}" y="{y}" width="{abs(width):.0f}" '
                f'height="18" fill="{"#2b7bb9" if ratio >= 2 else "#c7781a"}"/>'
            ),
            (
                f'<text x="{left + max(width, 0) + 6:.0f}" y="{y + 14}">{figure(ratio)}x '
                f'<tspan fill="#666">{escape(name)}</tspan></text>'
            ),
        ]
    path.write_text("\n".join([*parts, "</svg>\n"]))


def _times(timing: Timing) -> str:
    both = f"{figure(timing.p50)} / {figure(timing.p99)}"
    return both if len(timing.times) > 1 else figure(timing.p50)


def _results(timing: Timing) -> str:
    return f"{timing.results}/{len(timing.times)}"


def _verdict(aim: str, is_met: bool) -> str:
    return f"{aim}: {'met' if is_met else '**missed**'}"

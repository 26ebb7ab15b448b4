"""Prints the race as a Markdown table, and draws it."""

import math
from html import escape
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Timing


class Row(NamedTuple):
    """One job: how memd did it, and how each other tool did."""

    job: str
    memd: Timing
    others: dict[str, Timing]


BASELINE = "python -c pass"
HEADING = (
    "| Job | memd p50 / p99 | Beside | Its p50 / p99 | Ratio | Calls with a result |\n"
    "|---|---:|---|---:|---:|---|"
)


def table_lines(row: Row) -> list[str]:
    """A line for each tool that memd ran beside. Refuses a tool that never gave a result."""
    for name, timing in {"memd": row.memd, **row.others}.items():
        if not timing.results:
            raise SystemExit(f"{name} gave no result at all for: {row.job}")
    lines = []
    for name, other in row.others.items():
        if name == BASELINE:
            ratio, results = f"{row.memd.p50 / other.p50:.2f} of it", _results(row.memd)
        else:
            ratio = f"**{_number(other.p50 / row.memd.p50)}x**"
            results = f"{_results(row.memd)}, {_results(other)}"
        lines.append(f"{name} | {_times(other)} | {ratio} | {results} |")
    first, *rest = lines or [f"| | | {_results(row.memd)} |"]
    return [f"| {row.job} | {_times(row.memd)} | {first}", *(f"| | | {line}" for line in rest)]


def draw(rows: list[Row], path: Path) -> None:
    """A bar for each job: how many times as fast as the fastest peer memd is, on a log scale."""
    bars = []
    for row in rows:
        if peers := [(t.p50, name) for name, t in row.others.items() if name != BASELINE]:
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
                f'<text x="{left + max(width, 0) + 6:.0f}" y="{y + 14}">{_number(ratio)}x '
                f'<tspan fill="#666">{escape(name)}</tspan></text>'
            ),
        ]
    path.write_text("\n".join([*parts, "</svg>\n"]))


def _times(timing: Timing) -> str:
    both = f"{_number(timing.p50)} / {_number(timing.p99)}"
    return both if len(timing.times) > 1 else _number(timing.p50)


def _results(timing: Timing) -> str:
    return f"{timing.results}/{len(timing.times)}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"

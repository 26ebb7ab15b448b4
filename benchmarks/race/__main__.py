"""memd beside other tools, on the same notes, in one run. Times are milliseconds.

python -m benchmarks.race CORPUS [--peers FOLDER] [--meaning] [--chart FILE]

ripgrep, SQLite FTS5 and `python -c pass` always run. With `--peers`, so do claude-journal and
qmd, which are installed into that folder first.
"""

import argparse
import time
from itertools import chain
from pathlib import Path

from benchmarks.harness import Memd, core_share, scratch_memd
from benchmarks.race import peers, reading, report, writing
from benchmarks.race.field import Field

_IDLE_S = 15


def idle_percent(memd: Memd) -> float:
    """The share of a core that the daemon takes while nothing happens."""
    memd.memctl("wait")
    time.sleep(5)
    return core_share(memd.pid(), _IDLE_S) * 100


def main() -> None:
    """Run the race, and print each row as it is done."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "corpus", type=Path, help="a folder of notes (or their .tar.xz) and queries.txt"
    )
    parser.add_argument("--peers", type=Path, help="a scratch folder for the other tools")
    parser.add_argument(
        "--meaning", action="store_true", help="also embed the notes, which is slow"
    )
    parser.add_argument("--vectors", type=Path, help="a folder that keeps vectors between runs")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw")
    given = parser.parse_args()
    if given.peers:
        peers.install(given.peers.resolve())
    with scratch_memd(meaning=False) as memd:
        field = Field(memd, given.corpus, given.peers and given.peers.resolve())
        groups = chain(
            *(writing.indexing(field), reading.searching(field), reading.hooks(field)),
            *(reading.mcp(field), writing.writing(field), writing.other_formats(field)),
            reading.meaning(field, given.vectors) if given.meaning else (),
        )
        rows = []
        print(report.HEADING)
        for row in groups:
            rows.append(row)
            print(*report.table_lines(row), sep="\n", flush=True)
        print(f"\nIdle: {idle_percent(memd):.3f}% of one core over {_IDLE_S} s")
    if given.chart:
        report.draw(rows, given.chart)


if __name__ == "__main__":
    main()

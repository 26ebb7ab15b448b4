"""How many notes of a corpus redaction would alter, and how long it takes.

python -m benchmarks.redaction CORPUS [--show]
"""

import argparse
import statistics
import time
from collections import Counter
from pathlib import Path

from memd.entries.redaction import find_secrets, redact

RUNS = 5
WRITE_SIZE = 2048
ODD_UNITS = (
    "a",
    "eyJ",
    "password=",
    "password=x ",
    'token="',
    "://a:",
    "sk-",
    "curl ",
    "a1" * 12 + "\n",
)


def cpu_seconds(texts: list[str]) -> float:
    """Return the CPU time that redacting all of `texts` takes."""
    start = time.process_time()
    for text in texts:
        redact(text)
    return time.process_time() - start


def report_hits(notes: dict[Path, str], *, show: bool) -> None:
    """Count the altered notes by kind. `show` prints each hit, for a reader to judge."""
    hits = {path: found for path, text in notes.items() if (found := find_secrets(text))}
    print(f"altered: {len(hits)} of {len(notes)} notes ({len(hits) / len(notes):.2%})")
    kinds = Counter(kind for found in hits.values() for kind in {secret.kind for secret in found})
    for kind, count in kinds.most_common():
        print(f"  {count:4} {kind}")
    for path, found in hits.items() if show else ():
        for kind, start, end in found:
            before, value = notes[path][max(0, start - 40) : start], notes[path][start:end]
            print(f"{path.name}: {kind}: {before!r} {value[:60]!r}")


def report_times(texts: list[str]) -> None:
    """Time the corpus, writes of 2 KB, and odd input at two sizes."""
    best = min(cpu_seconds(texts) for _ in range(RUNS))
    print(f"corpus: {best:.2f} s of CPU for {sum(map(len, texts)) / 1e6:.1f} MB")
    writes = [cpu_seconds([t[:WRITE_SIZE]]) * 1000 for t in texts if len(t) >= WRITE_SIZE]
    if len(writes) > 1:
        cuts = statistics.quantiles(writes, n=100)
        print(f"2 KB: p50 {cuts[49]:.3f} ms, p95 {cuts[94]:.3f} ms")
    for unit in ODD_UNITS:
        small, large = (cpu_seconds([unit * (size // len(unit))]) for size in (500_000, 5_000_000))
        print(f"{unit!r} repeated: {small:.2f} s for 0.5 MB, {large:.2f} s for 5 MB")


def main() -> None:
    """Run the benchmark on the folder that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of Markdown notes")
    parser.add_argument("--show", action="store_true", help="print each hit, secret included")
    options = parser.parse_args()
    notes = {path: path.read_text("utf-8") for path in sorted(options.corpus.rglob("*.md"))}
    if not notes:
        parser.error(f"{options.corpus} holds no Markdown files")
    report_hits(notes, show=options.show)
    report_times(list(notes.values()))


if __name__ == "__main__":
    main()

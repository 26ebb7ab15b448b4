"""Soak tests, each against a daemon of its own, in a scratch folder, with meaning switched off.

    python -m benchmarks.soak CORPUS crashes --rounds 1000
    python -m benchmarks.soak CORPUS load --minutes 10

CORPUS is a folder of Markdown notes, which is copied. The exit status is 1 on any error or loss.
"""

import argparse
import random
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.soak import crashes, load
from benchmarks.workloads import copy_notes


def main() -> None:
    """Run one part, and print its figures."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("part", choices=["crashes", "load"])
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemon ends too
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory(prefix="memd-soak-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        notes = copy_notes(options.corpus, folder / "corpus")
        if not notes:
            parser.error(f"{options.corpus} holds no .md file.")
        if options.part == "crashes":
            faults = crashes.run(folder, notes, options.rounds, chance)
        else:
            faults = load.run(folder / "home", notes, options.minutes * 60, options.clients, chance)
    print(*faults[:20], f"{len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()

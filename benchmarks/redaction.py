"""Count the notes or turns that redaction would alter, and time it.

python -m benchmarks.redaction FOLDER [--show]

FOLDER holds Markdown notes, or transcripts in a subfolder for each agent, such as `claude-code`.
A turn is a prompt with the replies, commands and error output that memd would record for it.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from memd.conversations import turns
from memd.conversations.readers import READERS
from memd.entries.redaction import find_secrets, redact

type Document = tuple[str, list[str]]  # a note's or a turn's name, and its texts

RUNS = 3
WRITE_SIZE = 2048
ODD_UNITS = (
    "a",
    "eyJ",
    "password=",
    "password=x ",
    "password: (",
    'token="',
    "://a:",
    "sk-",
    "curl ",
    "a1" * 12 + "\n",
)


def read_notes(folder: Path) -> Iterator[Document]:
    """Yield each Markdown file in `folder`."""
    for path in sorted(folder.rglob("*.md")):
        yield path.name, [path.read_text("utf-8")]


def read_turns(folder: Path) -> list[Document]:
    """Return each turn of the transcripts in `folder`, once, as it is before redaction."""
    found = {}
    with patch.object(turns, "redact", lambda text: (text, [])):
        for agent, reader in READERS.items():
            for path in sorted((folder / agent).rglob("*.json*")):
                for transcript in reader.transcripts(agent, str(path)):
                    for turn in reader.read(transcript, turns.Cursor()).turns:
                        texts = [text for step in turn.steps for text in (step.text, step.output)]
                        found[turn.id] = (path.name, list(filter(None, texts)))
    return list(found.values())


def cpu_seconds(texts: list[str]) -> float:
    """Return the CPU time that redacting all of `texts` takes."""
    start = time.process_time()
    for text in texts:
        redact(text)
    return time.process_time() - start


def report_hits(documents: list[Document], *, show: bool) -> None:
    """Count the altered documents by kind. `show` prints each hit, for a reader to judge."""
    altered = 0
    kinds: Counter[str] = Counter()
    for name, texts in documents:
        hits = [(text, secret) for text in texts for secret in find_secrets(text)]
        altered += bool(hits)
        kinds.update({secret.kind for _, secret in hits})
        for text, (kind, start, end) in hits if show else ():
            print(f"{name}: {kind}: {text[max(0, start - 40) : start]!r} {text[start:end][:60]!r}")
    print(f"altered: {altered} of {len(documents)} ({altered / len(documents):.2%})")
    for kind, count in kinds.most_common():
        print(f"  {count:4} {kind}")


def report_times(texts: list[str]) -> None:
    """Time all the texts, writes of 2 KB, and odd input at two sizes."""
    best = min(cpu_seconds(texts) for _ in range(RUNS))
    print(f"all: {best:.2f} s of CPU for {sum(map(len, texts)) / 1e6:.1f} MB")
    writes = [cpu_seconds([t[:WRITE_SIZE]]) * 1000 for t in texts if len(t) >= WRITE_SIZE]
    if len(writes) > 1:
        cuts = statistics.quantiles(writes, n=100)
        print(f"2 KB: p50 {cuts[49]:.3f} ms, p95 {cuts[94]:.3f} ms")
    for unit in ODD_UNITS:
        small, large = (cpu_seconds([unit * (size // len(unit))]) for size in (100_000, 1_000_000))
        print(f"{unit!r} repeated: {small:.2f} s for 0.1 MB, {large:.2f} s for 1 MB")


def main() -> None:
    """Run the benchmark on the folder that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of notes or transcripts")
    parser.add_argument("--show", action="store_true", help="print each hit, secret included")
    options = parser.parse_args()
    documents = read_turns(options.folder) or list(read_notes(options.folder))
    if not documents:
        parser.error(f"{options.folder} holds neither transcripts nor Markdown files")
    report_hits(documents, show=options.show)
    report_times([text for _, texts in documents for text in texts])


if __name__ == "__main__":
    main()

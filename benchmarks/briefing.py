"""What a briefing holds and costs as a vault grows.

    python -m benchmarks.briefing NOTES CORPUS

NOTES is a JSON Lines file of real notes, each with `type`, `title` and `body`. They are the newest
entries of the vault, and pages of CORPUS make up the rest. Linux only.
"""

import argparse
import json
import random
import re
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path
from typing import Any

import frontmatter

from benchmarks.harness import BIN, Memd, cpu_seconds, scratch_memd
from benchmarks.workloads import copy_notes

_TYPES = ("correction", "convention", "preference", "decision", "failure", "todo", "note")
_LABELLED_LINE = re.compile(r"- \[[^\]]+\] (?:\([^()]*\d{4}-\d\d-\d\d\) )?")
_PINNED = ("Never deploy on a Friday", "Answer in British English")
_USED, _CALLS = 200, 100


def main() -> None:
    """Report on a vault of each size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[400, 10_000])
    given = parser.parse_args()
    notes = [json.loads(line) for line in given.notes.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as folder:
        for kind, path in zip(cycle(_TYPES), copy_notes(given.corpus, Path(folder) / "pages")):
            header, body = frontmatter.parse(path.read_text("utf-8-sig"))
            notes.append({"type": kind, "title": str(header.get("title", path.stem)), "body": body})
    for size in given.sizes:
        with scratch_memd(meaning=False) as memd:
            _fill(memd, notes[:size])
            _report(memd, size)


def _fill(memd: Memd, notes: list[dict[str, Any]]) -> None:
    memd.cwd = memd.folder / "shop"
    entries = memd.cwd / ".claude-memory/entries"
    entries.mkdir(parents=True)
    memd.run("git", "init", "-q")
    for fact in _PINNED:
        memd.memctl("pin", fact)
    for age, note in enumerate(notes):
        time = datetime.now(UTC) - timedelta(hours=age)
        words = re.findall(r"[a-z0-9]+", note["title"].lower())[:5]
        name = "-".join([str(time.date()), *words, str(age)])
        header = note | {"id": name, "updated": f"{time:%FT%TZ}"}
        header = {key: header[key] for key in ("id", "type", "title", "updated")}
        (entries / f"{name}.md").write_text(f"---\n{json.dumps(header)}\n---\n{note['body']}\n")
    memd.memctl("wait")
    with memd.mcp(BIN / "memctl", "mcp") as server:
        for path in random.Random(0).sample(sorted(entries.iterdir()), min(len(notes), _USED)):
            server.call("read", id=path.stem)


def _report(memd: Memd, size: int) -> None:
    def briefing() -> str:
        return str(memd.api("GET", "/v1/briefing", cwd=memd.cwd)["text"])

    text = briefing()
    before = cpu_seconds(memd.pid())
    for _ in range(_CALLS):
        briefing()
    cpu_ms = 1000 * (cpu_seconds(memd.pid()) - before) / _CALLS
    lines, labels, total = Counter[str](), 0, len(text.encode())
    for line in text.splitlines():
        if label := _LABELLED_LINE.match(line):
            labels += len(label[0].encode())
            handle = line[3 : line.index("]")]
            lines[memd.api("GET", f"/v1/entries/{handle}", cwd=memd.cwd)["type"]] += 1
    headings = sum(len(line) + 1 for line in text.splitlines() if line.startswith("## "))
    print(f"{size:,} entries: {total:,} bytes, {cpu_ms:.1f} ms of the daemon's CPU")
    print(f"  ids and labels {labels / total:.0%}, with headings {(labels + headings) / total:.0%}")
    print(f"  pinned {sum(fact in text for fact in _PINNED)} of {len(_PINNED)}; {dict(lines)}")
    print(f"  {text.splitlines()[-2]}")


if __name__ == "__main__":
    main()

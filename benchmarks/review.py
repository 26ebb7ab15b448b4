"""How well `review` and a write's reply find entries on one subject, and how long they take.

python -m benchmarks.review pairs DATA [--keyword]
python -m benchmarks.review times CORPUS [--keyword] [--entries N]... [--vectors FOLDER]

DATA holds `notes.jsonl`, with `id`, `type`, `title` and `body` on each line, and `pairs.jsonl`,
whose notes also have `of`, the id of the note that they contradict or paraphrase, and `kind`.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.harness import Memd, resident_mb, scratch_memd
from benchmarks.timing import Timing, figure, joined, timed
from benchmarks.workloads import copy_notes, make_project, prose

PAIRS_READ = 60
WRITES = 30
REPEATS = 5


def measure_pairs(data: Path, *, meaning: bool) -> None:
    """Write the notes and then their partners, one at a time, and read the review."""
    notes, partners = (
        [json.loads(line) for line in (data / name).read_text().splitlines()]
        for name in ("notes.jsonl", "pairs.jsonl")
    )
    with scratch_memd(meaning=meaning) as memd:
        memd.memd("start")
        written: dict[str, Any] = {}
        for note in notes + partners:
            _settle(memd, meaning=meaning and len(written) in {0, len(notes) // 2, len(notes)})
            fields = {key: note[key] for key in ("type", "title", "body")}
            written[note["id"]] = _add(memd, **fields, by_meaning=True, **{"global": True})
        _settle(memd, meaning=meaning)
        items = memd.api("GET", "/v1/review", limit=PAIRS_READ)["items"]
    listed = [{each["id"] for each in item["entries"]} for item in items]
    in_review, in_reply = Counter[str](), Counter[str]()
    for partner in partners:
        new, old = written[partner["id"]], written[partner["of"]]
        in_review[partner["kind"]] += {new["id"], old["id"]} in listed
        in_reply[partner["kind"]] += old["id"] in [each["id"] for each in new.get("similar", [])]
    for place, found in ((f"the first {len(listed)} pairs", in_review), ("the reply", in_reply)):
        print(f"In {place}: {found.total()} of {len(partners)} {dict(found)}")
    later = notes[len(notes) // 2 :]
    named = sum("similar" in written[note["id"]] for note in later)
    print(f"Replies that name an entry, for the last {len(later)} notes of no pair: {named}")


def measure_times(corpus: Path, entries: int, vectors: Path | None, *, meaning: bool) -> None:
    """Time the review of a project whose entries all cite code, and writes to that project."""
    with scratch_memd(meaning=meaning) as memd:
        notes = copy_notes(corpus, memd.folder / "corpus")
        cwd = str(make_project(memd, notes, entries))
        if vectors:
            memd.keep_vectors_in(vectors)
        memd.memctl("list")
        _settle(memd, meaning=meaning)

        def review(_: int) -> object:
            return memd.api("GET", "/v1/review", cwd=cwd)["items"]

        def write(number: int, *, by_meaning: bool = False) -> Timing:
            body = prose(notes, entries + 2 * number + by_meaning)
            _settle(memd, meaning=False)
            return timed(lambda _: _add(memd, cwd=cwd, body=body, by_meaning=by_meaning), [0])

        times = {"first review": timed(review, [0]), "again": timed(review, range(REPEATS))}
        write(WRITES)
        times["after a write"] = timed(review, [0])
        times["write"] = joined(map(write, range(WRITES)))
        _settle(memd, meaning=meaning)
        times["write by meaning"] = joined(write(n, by_meaning=True) for n in range(WRITES))
        figures = ", ".join(f"{name} {figure(each.p50)}" for name, each in times.items())
        print(f"{entries:,} entries, ms: {figures}; {resident_mb(memd.pid()):.0f} MB")


def _add(memd: Memd, **fields: object) -> Any:
    return memd.api("POST", "/v1/entries", fields)


def _settle(memd: Memd, *, meaning: bool) -> None:
    if meaning:
        memd.await_vectors()
    else:
        memd.api("POST", "/v1/wait", {})


def main() -> None:
    """Run the measure that the command line names."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=("pairs", "times"))
    parser.add_argument("data", type=Path)
    parser.add_argument("--keyword", action="store_true", help="without the model")
    parser.add_argument("--entries", type=int, action="append")
    parser.add_argument("--vectors", type=Path, help="keep the vectors here between runs")
    given = parser.parse_args()
    if given.measure == "pairs":
        measure_pairs(given.data, meaning=not given.keyword)
    else:
        for entries in given.entries or (100, 10_000):
            measure_times(given.data, entries, given.vectors, meaning=not given.keyword)


if __name__ == "__main__":
    main()

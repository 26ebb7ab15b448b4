"""`kill -9` at random moments, under concurrent writers, a reader and changes from outside."""

import random
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from benchmarks.soak.rig import GONE, Rig, rewrite_all
from benchmarks.soak.writers import MARK, Writer, losses

_FEW_NOTES = 25
_MANY_NOTES = 170  # just too many to be read without the workers, when all change at once
_WRITERS = 4
_ROUNDS_A_HOME = 10  # so that a round costs the same however many there are
_MOST_WRITES_A_LIFE = 30
_LONGEST_START_S = 0.15


def run(folder: Path, notes: Sequence[Path], rounds: int, chance: random.Random) -> list[str]:
    """Run the rounds, print their figures, and return what went wrong."""
    faults: list[str] = []
    counts = Counter(rounds=0)
    for first in range(0, rounds, _ROUNDS_A_HOME):
        size = _MANY_NOTES if first % (5 * _ROUNDS_A_HOME) == 0 else _FEW_NOTES
        rig = Rig(folder / str(first), chance.sample(notes, min(size, len(notes))))
        writers = [Writer(rig, f"w{n}", random.Random(chance.random())) for n in range(_WRITERS)]
        with rig:
            for number in range(first, min(first + _ROUNDS_A_HOME, rounds)):
                _crash(rig, writers, chance, counts)
                for fault in _recover(rig, writers):
                    faults.append(f"round {number}: {fault}")
                    print(faults[-1])
                counts["rounds"] += 1
        counts["acknowledged writes"] += _acknowledged(writers)
        shutil.rmtree(rig.home)
        print(*(f"{n:,} {what}" for what, n in counts.items()), f"{len(faults)} faults", sep=", ")
    return faults


def _crash(rig: Rig, writers: list[Writer], chance: random.Random, counts: Counter[str]) -> None:
    def until_gone(work: Callable[[], object]) -> None:
        with suppress(*GONE):
            while True:
                work()

    # A reader has the index commit all the time; without one, the writes stay ahead of it.
    readers = [lambda: rig.call("GET", "/v1/search", q=MARK)] * chance.randrange(2)
    if chance.random() < 0.2:
        rewrite_all([file for file in rig.copies if file.exists()])
    with ThreadPoolExecutor(_WRITERS + 1) as threads:
        clients = [
            threads.submit(until_gone, work) for work in (*(w.write for w in writers), *readers)
        ]
        try:
            last = _acknowledged(writers) + chance.randrange(_MOST_WRITES_A_LIFE)
            churning = random.Random(chance.random())
            while _acknowledged(writers) <= last and not any(each.done() for each in clients):
                rig.churn(churning)
                time.sleep(churning.uniform(0, 0.04))
        finally:
            rig.kill()
    for client in clients:
        client.result()
    counts["writes cut off"] += sum(writer.in_doubt is not None for writer in writers)
    if chance.random() < 0.15:
        rig.start()
        time.sleep(chance.uniform(0, _LONGEST_START_S))
        rig.kill()
        counts["more kills soon after a start"] += 1


def _acknowledged(writers: list[Writer]) -> int:
    return sum(writer.acknowledged for writer in writers)


def _recover(rig: Rig, writers: list[Writer]) -> Iterator[str]:
    yield from losses(rig, writers)
    rig.start()
    rig.await_answer()
    for writer in writers:
        writer.clear_doubt()
    yield from losses(rig, writers)
    rig.await_index()
    recovered = _answers(rig)
    rig.call("POST", "/v1/rebuild")
    if differing := recovered ^ _answers(rig):
        yield f"the index differs from a fresh one in {sorted(differing)[:4]}"
    yield from rig.faults()


def _answers(rig: Rig) -> set[str]:
    listing = rig.call("GET", "/v1/entries", limit=1000)
    found = rig.call("GET", "/v1/search", q=MARK, limit=1000)
    return {
        f"{listing['total']} entries, {found['total']} hits",
        *map(str, listing["entries"]),
        *(f"{hit['id']}:{hit['line']} {hit['snippet']}" for hit in found["hits"]),
    }

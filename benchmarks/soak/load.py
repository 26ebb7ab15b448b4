"""Many clients and file churn for minutes; then searches while every note is indexed again."""

import os
import random
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.soak.rig import GONE, PROCESSES, RefusedError, Rig, rewrite_all
from benchmarks.soak.writers import MARK, Writer, losses
from benchmarks.timing import Timing

_SAMPLES = 10
_CHURN_EVERY_S = 0.05
_IDLE_SEARCHES = 3000


def run(
    folder: Path, notes: Sequence[Path], seconds: float, clients: int, chance: random.Random
) -> list[str]:
    """Run both phases, print their figures, and return what went wrong."""
    rig = Rig(folder, notes)
    writers = [Writer(rig, f"w{n}", random.Random(chance.random())) for n in range(clients)]
    with rig:
        print(f"{len(notes):,} notes, {clients} clients\nbefore: {_resources(rig)}")
        faults = _load(rig, writers, seconds, chance)
        faults += losses(rig, writers)
        faults += rig.faults()
        faults += (
            f"{path} is indexed wrongly" for path in rig.call("GET", "/v1/audit")["differing"]
        )
        print(f"after: {_resources(rig)}")
        _compare_latency(rig, chance)
        return [*dict.fromkeys([*faults, *rig.faults()])]


def _load(rig: Rig, writers: list[Writer], seconds: float, chance: random.Random) -> list[str]:
    faults: list[str] = []
    done = threading.Event()

    def repeat(work: Callable[[random.Random], None], seed: float) -> int:
        own, times = random.Random(seed), 0
        while not done.is_set():
            try:
                work(own)
            except (RefusedError, *GONE) as error:
                faults.append(repr(error))
                break
            times += 1
        return times

    def churn(own: random.Random) -> None:
        rig.churn(own)
        done.wait(_CHURN_EVERY_S)

    with ThreadPoolExecutor(len(writers) + 1) as threads:
        try:
            changes = threads.submit(repeat, churn, chance.random())
            turns = [
                threads.submit(repeat, partial(_turn, rig, w), chance.random()) for w in writers
            ]
            for sample in range(1, _SAMPLES + 1):
                time.sleep(seconds / _SAMPLES)
                print(f"{seconds * sample / _SAMPLES:4.0f} s: {_resources(rig)}", flush=True)
        finally:
            done.set()
    writes = sum(writer.acknowledged for writer in writers)
    print(
        f"{sum(each.result() for each in turns) + writes:,} requests, of which {writes:,} writes;"
        f" {changes.result():,} changes from outside"
    )
    return faults


def _turn(rig: Rig, writer: Writer, chance: random.Random) -> None:
    way = chance.random()
    if way < 0.8:
        _search(rig, chance)
    elif way < 0.9:
        rig.call("GET", "/v1/entries", limit=10)
    else:
        before = set(writer.kept)
        writer.write()
        name = min(before ^ set(writer.kept) or before)
        found = rig.call("GET", "/v1/search", q=f'"{MARK} {name}"')
        if found["total"] != (name in writer.kept) and found["state"] == "ready":
            raise RefusedError(f"a search just after a write found {name} {found['total']} times")


def _search(rig: Rig, chance: random.Random) -> tuple[float, str]:
    """How many milliseconds a search took, and the state that it reported."""
    words, started = " ".join(chance.choices(rig.words, k=3)), time.perf_counter()
    state = rig.call("GET", "/v1/search", q=words)["state"]
    return (time.perf_counter() - started) * 1000, state


def _compare_latency(rig: Rig, chance: random.Random) -> None:
    idle = [_search(rig, chance)[0] for _ in range(_IDLE_SEARCHES)]
    files = [file for file in rig.copies if file.exists()]
    checkout = PROCESSES.Process(target=rewrite_all, args=(files,))
    checkout.start()
    busy, is_over, started = [], False, time.monotonic()
    while not is_over:
        is_written = not checkout.is_alive()
        milliseconds, state = _search(rig, chance)
        busy.append(milliseconds)
        is_over = is_written and state != "indexing"
    print(f"{len(files):,} files indexed again in {time.monotonic() - started:.1f} s")
    before, meanwhile = Timing(idle, len(idle)), Timing(busy, len(busy))
    for name, each in (("idle", before), ("meanwhile", meanwhile)):
        figures = f"p50 {each.p50:.1f}, p99 {each.p99:.1f}, longest {max(each.times):.0f} ms"
        print(f"{each.results:,} searches {name}: {figures}")
    print(f"p99 meanwhile is {meanwhile.p99 / before.p99:.1f} times its idle value")


def _resources(rig: Rig) -> str:
    pid = str(rig.daemon.pid)
    resident = int(subprocess.check_output(["ps", "-o", "rss=", "-p", pid])) // 1024
    if not os.path.isdir(f"/proc/{pid}"):
        return f"{resident} MB"
    descriptors, threads = (len(os.listdir(f"/proc/{pid}/{each}")) for each in ("fd", "task"))
    return f"{resident} MB, {descriptors} descriptors, {threads} threads"

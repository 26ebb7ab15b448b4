"""The worker pool, with real processes."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from memd.host.processes import WorkerError, WorkerPool


def repeat(words: list[str], times: str) -> list[tuple[str, int]]:
    os.write(1, b"what a library prints\n")
    if "raise" in words:
        raise ValueError("no such\n word.")
    if "exit" in words:
        os._exit(1)
    return [(word * int(times), os.getpid()) for word in words]


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    with closing(WorkerPool(repeat, "50000", niceness=0, depth=2, most_workers=2)) as pool:
        yield pool


def run(pool, batches):
    count, results = sum(map(len, batches)), {}
    while len(results) < count:
        pool.feed(lambda: batches.pop() if batches else [])
        results.update(pool.collect(60))
    return results


def test_each_task_gets_its_own_result_and_closing_ends_the_workers(pool):
    results = run(pool, [[f"a{n}", f"b{n}"] for n in range(10)])
    assert all(repeated == word * 50_000 for word, (repeated, _) in results.items())
    workers = {pid for _, pid in results.values()}
    assert len(workers) == min(os.process_cpu_count(), 2)
    pool.close()
    for pid in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.parametrize(("word", "cause"), [("raise", "^no such word$"), ("exit", "ended early")])
def test_a_failure_names_its_cause_and_the_pool_can_be_used_again(pool, word, cause):
    with pytest.raises(WorkerError, match=cause):
        run(pool, [[word]])
    pool.close()
    assert run(pool, [["a"]]).keys() == {"a"}

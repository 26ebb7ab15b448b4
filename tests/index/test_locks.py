"""The index has one writer, whatever else holds on to its lock."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memd.errors import UnavailableError
from memd.index.index import Index


@pytest.mark.parametrize("reopen", [Index.drop_leftovers, Index.roll_back])
def test_the_index_reopens_while_other_threads_start_programs(tmp_path, reopen):
    """A child shares the writer's lock from its fork until its exec."""
    done = threading.Event()

    def start_programs():
        while not done.is_set():
            subprocess.run(["git", "--version"], capture_output=True, check=True)

    with closing(Index(tmp_path)) as index, ThreadPoolExecutor(3) as threads:
        starters = [threads.submit(start_programs) for _ in range(3)]
        try:
            for _ in range(100):
                reopen(index)
        finally:
            done.set()
        assert [each.exception() for each in starters] == [None] * 3
        assert index.is_intact()


def test_a_second_writer_is_refused_and_does_not_take_the_index_for_damaged(tmp_path):
    with closing(Index(tmp_path)) as index:
        witness = index.folder / "witness"
        witness.touch()
        with pytest.raises(UnavailableError, match="another process is writing the index"):
            Index(tmp_path)
        assert witness.exists()

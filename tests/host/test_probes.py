"""Results that are cached while the disk says the same."""

import os
from contextlib import suppress

from memd.host.probes import ProbedCache, is_folder, probe


def test_a_result_is_reused_until_a_probe_answers_otherwise(tmp_path):
    cache, folder, computed = ProbedCache(4), tmp_path / "notes", []

    def compute():
        computed.append(is_folder(str(folder)))
        return computed[-1]

    assert [cache.get("key", compute), cache.get("key", compute)] == [False, False]
    folder.mkdir()
    assert [cache.get("key", compute), cache.get("key", compute)] == [True, True]
    assert computed == [False, True]


def test_a_result_is_not_reused_if_the_disk_changed_while_it_was_computed(tmp_path):
    cache, folder = ProbedCache(4), tmp_path / "notes"

    def compute():
        is_folder(str(folder))
        folder.mkdir()
        seen = is_folder(str(folder))
        folder.rmdir()
        return seen

    assert cache.get("key", compute)
    assert not cache.get("key", lambda: is_folder(str(folder)))


def test_a_probe_that_fails_never_confirms_a_result(tmp_path):
    cache, folder, names_in = ProbedCache(4), tmp_path / "notes", probe(os.listdir)

    def compute():
        with suppress(OSError):
            return names_in(folder)
        return None

    assert cache.get("key", compute) is None
    folder.mkdir()
    assert cache.get("key", compute) == []
    folder.rmdir()
    assert cache.get("key", compute) is None

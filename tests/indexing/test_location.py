"""Which folder a process gets for its index."""

import errno
import fcntl
import os
from contextlib import ExitStack

from memd.host.places import Places
from memd.indexing.location import claim_index_folder


def test_on_nfs_the_first_process_gets_the_index_and_the_second_a_copy(tmp_path, monkeypatch):
    flock = fcntl.flock

    def flock_as_on_nfs(descriptor, operation):
        is_read_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY
        if operation & fcntl.LOCK_EX and is_read_only:
            raise OSError(errno.EBADF, os.strerror(errno.EBADF))
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", flock_as_on_nfs)
    monkeypatch.setenv("MEMD_HOME", str(tmp_path))
    places = Places.from_environment()
    with ExitStack() as closing:
        first, second = (claim_index_folder(places, closing, in_daemon=False) for _ in range(2))
        assert first == places.cache / "index"
        assert not second.is_relative_to(tmp_path)

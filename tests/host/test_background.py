import threading
from queue import Queue

from structlog.testing import capture_logs

from memd.host.background import BackgroundJob, KeyedJob

HOUR = 3600


def test_a_burst_of_requests_is_served_once_for_each_key():
    served = []
    job = KeyedJob("test", served.append, HOUR, rest=1e9)
    for key in "abab":
        job.request(key)
    assert served == []
    assert job.flush()
    job.request("a")
    assert job.flush()
    assert job.flush()
    assert served == ["a", "b", "a"]


def test_the_earliest_request_counts_and_a_job_can_repeat_itself():
    runs, delays = Queue(), [HOUR, 0, 0]

    def work():
        runs.put(len(delays))
        return delays.pop()

    job = BackgroundJob("test", work)
    for delay in (HOUR, 0):
        job.schedule(delay)
    assert [runs.get() for _ in range(3)] == [3, 2, 1]
    job.close()
    job.schedule()
    assert job.flush()
    assert runs.empty()


def test_a_request_during_a_run_gets_a_run_of_its_own():
    began, may_end = Queue(), threading.Event()

    def work(key):
        began.put(key)
        may_end.wait()

    job = KeyedJob("test", work)
    job.request("a")
    assert began.get() == "a"
    job.request("a")
    assert not job.flush(timeout=0)
    may_end.set()
    assert job.flush()
    assert began.qsize() == 1


def test_a_failure_is_logged_and_stops_neither_the_job_nor_other_keys():
    inverses, divisors = [], [4, 0]
    keyed = KeyedJob("keyed", lambda key: inverses.append(1 / key), HOUR)
    plain = BackgroundJob("plain", lambda: inverses.append(1 / divisors.pop()))
    with capture_logs() as logs:
        keyed.request(0)
        keyed.request(2)
        keyed.flush()
        plain.schedule(HOUR)
        plain.flush()
        plain.flush()
    assert inverses == [0.5, 0.25]
    assert [each["job"] for each in logs] == ["keyed", "plain"]

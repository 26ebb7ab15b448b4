"""What a daemon has of a folder of notes, asked in ways that make it scan nothing."""

import os
from pathlib import Path

from tests.support.user import eventually


def search(user, words, **options):
    status, reply = user.api("GET", "/v1/search", q=words, **options)
    assert status == 200, reply
    return reply


def titles(user, **options):
    """The title of each entry in the index, by its id."""
    found = {}
    for offset in range(0, 100_000, 1000):
        status, page = user.api("GET", "/v1/entries", limit=1000, offset=offset, **options)
        assert status == 200, page
        found |= {entry["id"]: entry["title"] for entry in page["entries"]}
        if page["total"] <= offset + 1000:
            break
    return found


def await_titles(user, expected, **options):
    try:
        eventually(lambda: titles(user, **options) == expected)
    except AssertionError:
        assert titles(user, **options) == expected


def status(user):
    return user.api("GET", "/v1/status")[1]


def vault_states(user):
    return {vault["name"]: vault["state"] for vault in status(user)["vaults"]}


def problems(user):
    """The cause of each problem, by the name of its file."""
    return {Path(each["path"]).name: each["cause"] for each in status(user)["problems"]}


def cpu_seconds(pid):
    """The time that a process has computed for. Linux only."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def watches(pid):
    """How many inotify watches a process holds."""
    count = 0
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        try:
            count += info.read_text().count("inotify wd:")
        except FileNotFoundError:  # a connection that has just been closed
            continue
    return count

"""The counts of when entries were offered and opened."""

import time

import pytest

from memd.access.handles import handle_of
from memd.access.usage import Usage, UseCounts
from memd.entries.model import Entry
from memd.vaults.vault import Vault
from tests.support.user import contents

NOTES = Vault(name="notes", path="/notes", format="markdown", origin="added")
OTHER = Vault(name="other", path="/other", format="markdown", origin="added")
DAY = 24 * 3600


def entry(name, kind="convention"):
    return Entry(id=name, type=kind, title=name, body="", created="", updated="", version="")


def handles(*names):
    return [handle_of(NOTES, name) for name in names]


@pytest.fixture
def usage(tmp_path):
    usage = Usage(tmp_path / "usage.sqlite")
    yield usage
    usage.close()


def offer(usage, *names, hook="prompt", conversation="one"):
    usage.record_offered(conversation, hook, [(NOTES, entry(name)) for name in names])


def test_counts_are_kept_by_vault_and_outlive_the_process(usage, tmp_path):
    offer(usage, "a", hook="session-start")
    offer(usage, "a")
    offer(usage, "a", hook="file")
    usage.record_opened(NOTES, entry("a"))
    usage.close()
    again = Usage(tmp_path / "usage.sqlite")
    here, there = again.counts([handle_of(NOTES, "a"), handle_of(OTHER, "a")]).values()
    again.close()
    assert (here.briefed, here.offered, here.opened) == (1, 2, 1)
    assert here.last_offered <= here.last_opened <= time.time()
    assert there == UseCounts()


def test_a_conversations_offers_come_in_order_and_expire(usage, monkeypatch):
    offer(usage, "b", "a", hook="session-start")
    offer(usage, "a", conversation="two")
    offer(usage, "c")
    assert [each.handle for each in usage.offers_to("one")] == handles("b", "a", "c")
    assert [each.handle for each in usage.offers_to("two")] == handles("a")
    later = time.time() + 91 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    offer(usage, "d")
    assert [each.handle for each in usage.offers_to("one")] == handles("d")


def test_recent_use_outweighs_old_use_and_a_briefing_is_no_use(usage, monkeypatch):
    for _ in range(4):
        offer(usage, "old")
    later = time.time() + 90 * DAY
    monkeypatch.setattr(time, "time", lambda: later)
    offer(usage, "offered")
    offer(usage, "briefed", hook="session-start")
    usage.record_opened(NOTES, entry("opened"))
    usage.record_opened(NOTES, entry("another type", "todo"))
    assert usage.most_used([NOTES], ["convention"], 9) == handles("opened", "offered", "old")


def test_entries_that_are_offered_often_and_never_opened(usage):
    for _ in range(3):
        offer(usage, "ignored", "opened")
        offer(usage, "briefed", hook="session-start")
    offer(usage, "rare")
    usage.record_opened(NOTES, entry("opened"))
    assert list(usage.never_opened([NOTES], 3, 9)) == handles("ignored")
    assert not usage.never_opened([OTHER], 3, 9)


def test_erasing_leaves_no_trace_in_the_files(usage, tmp_path):
    offer(usage, "a", "b")
    gone, kept = handles("a", "b")
    usage.erase(gone)
    stored = b"".join(contents(tmp_path).values())
    assert gone.encode() not in stored
    assert kept.encode() in stored


def test_a_damaged_file_is_started_afresh(usage, tmp_path):
    (tmp_path / "usage.sqlite").write_bytes(b"not a database" * 100)
    assert usage.offers_to("one") == []
    offer(usage, "a")
    assert len(usage.offers_to("one")) == 1

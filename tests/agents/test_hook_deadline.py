"""A hook answers from the last commit while the index is busy with a write."""

import threading

from memd.agents.hooks import run_hook
from memd.core import Memory
from memd.host.places import Places
from memd.indexing import indexer
from memd.indexing.scanner import Scanner
from memd.memory.add import AddRequest, add
from memd.memory.briefing import BriefingRequest, briefing
from tests.support.user import eventually, write


def test_a_slow_write_does_not_silence_the_briefing(tmp_path, monkeypatch):
    write(tmp_path / "settings.toml", "meaning = false\n")
    places = Places(*[tmp_path.resolve()] * 4, tmp_path / "data", tmp_path / "cache")
    places.prepare()
    memory, cwd = Memory(places, in_daemon=True), str(tmp_path)
    released, serve = threading.Event(), Scanner.serve
    with memory.closing:
        add(memory.writer, AddRequest(title="Use tabs", type="convention", is_global=True))
        eventually(lambda: "Use tabs" in briefing(memory.reader, BriefingRequest(cwd=cwd)).text)
        monkeypatch.setattr(indexer, "_WRITE_PATIENCE_S", 60)
        monkeypatch.setattr(Scanner, "serve", lambda *given: (released.wait(30), serve(*given)))
        add(memory.writer, AddRequest(title="Slow to index", is_global=True))
        reply = run_hook(memory, "session-start", b"", cwd, lambda: True)
        released.set()
    assert "Use tabs" in reply
    assert "is being indexed" in reply

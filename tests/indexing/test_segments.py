"""Reading only the changed part of a journal gives the index that reading all of it would."""

import random

import pytest

from memd.entries.journal import format_block
from memd.index.index import Index
from memd.index.records import Lines
from memd.indexing import reading, segments
from memd.indexing.backlog import Backlog, Unread
from memd.vaults.vault import Vault
from tests.support.user import write

PATH = "global/journal.md"


def entry(number):
    return format_block(f"2026-01-01T00:{number // 60:02}:{number % 60:02}Z", "todo", f"N{number}")


@pytest.fixture
def journal(tmp_path, monkeypatch):
    """A vault, its index, and a function that saves the journal and has it indexed."""
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 200)
    vault = Vault(name="journal", path=str(tmp_path / "vault"), format="journal", origin="added")
    (tmp_path / "index").mkdir()
    index = Index(tmp_path / "index")

    def save(parts):
        write(vault.root / PATH, "".join(parts))
        Backlog(index).read_now(Unread(vault, PATH, 0, 0))

    yield vault, index, save
    index.close()


@pytest.mark.parametrize("seed", range(5))
def test_any_changes_leave_the_index_equal_to_the_file(journal, seed):
    vault, index, save = journal
    chance, parts = random.Random(seed), [entry(number) for number in range(60)]
    for step in range(60):
        new = [entry(100 + step), chance.choice(parts), "# Heading\n", "Loose\n", "", ""]
        at = chance.choice([chance.randrange(len(parts)), len(parts)])
        parts[at : at + chance.randrange(2)] = [chance.choice(new)]
        if step % 7 == 0:
            at = chance.randrange(len(parts))
            parts[at] = parts[at].replace(chance.choice(["---\n", "## ", "\n\n"]), "")
        save(parts)
        index.commit()
        keys = index.catalog_writer.fingerprints(vault.key, PATH, Lines()).values()
        indexed = [each.entry for each in index.catalog.load(list(keys)).values()]
        whole = reading.parse_file(vault, PATH).entries
        assert {(e.line, e.id, e.body) for e in indexed} == {(e.line, e.id, e.body) for e in whole}


def test_a_removed_entry_costs_only_the_segments_around_it(journal):
    vault, index, save = journal
    parts = [entry(number) for number in range(500)]
    save(parts)
    write(vault.root / PATH, "".join(parts[:100] + parts[101:]))
    known = index.catalog_writer.segments(vault.key, PATH)
    part = reading.read_part(vault, PATH, known, lambda _: ())
    assert 0 < len(part.records) < 20
    assert part.shift == -parts[100].count("\n")

"""Embedding and searching by meaning in process, with the real model and real workers."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from memd.entries.model import Entry
from memd.index.filters import Filters, Shadowed
from memd.index.index import Index
from memd.index.records import Reading, record_of
from memd.index.vectors.embedder import Embedder
from memd.index.vectors.model import Model
from memd.index.vectors.texts import passages_of

FILLER = "Invoices are filed by quarter, and receipts are scanned. " * 9
ENTRIES = {  # id: vault, type, year, body
    "chat": ("ours", "conversation", 2026, f"Why is the build slow? {FILLER}\n\n{FILLER}"),
    "car": ("ours", "note", 2020, "The Toyota needs new tyres and an oil change."),
    "pets": ("ours", "note", 2024, f"{FILLER}\n\nThe puppy sees the vet. {'Woof. ' * 20}"),
    "van": ("theirs", "note", 2022, "Our van is due for servicing, brakes and tires."),
}
ALL = Filters(["ours", "theirs"])


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    with closing(Index(tmp_path_factory.mktemp("index"))) as index:
        for name, (vault, kind, year, body) in ENTRIES.items():
            time = f"{year}-01-01T00:00:00Z"
            entry = Entry(
                id=name, type=kind, title=name, body=body, created=time, updated=time, version="1"
            )
            index.put(vault, Reading(name, "", [record_of(entry, name)]))
        index.commit()
        yield index


@pytest.fixture(scope="module")
def stored(index):
    return {each.entry.id: each for each in index.catalog.load(index.catalog.keys()).values()}


@pytest.fixture(scope="module")
def vectors(index, model, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "process_cpu_count", lambda: 1)  # so that results arrive in order
        embedder = Embedder(index, Model.named(model, tmp_path_factory.mktemp("meaning")))
    embedder.load()
    embedder.catch_up(should_pause=lambda: False)
    with closing(embedder.vectors.store):
        yield embedder.vectors


@pytest.fixture
def names(stored):
    by_key = {each.key: name for name, each in stored.items()}
    return lambda keys: [by_key[key] for key in keys]


def test_first_passages_come_first_then_notes_then_the_newest(vectors, stored):
    labels = {p.digest: (name, p.number) for name in stored for p in passages_of(stored[name])}
    rows = vectors.store.sketches(labels)
    order = [labels[digest] for digest in sorted(labels, key=rows.__getitem__)]
    assert order == [("pets", 0), ("van", 0), ("car", 0), ("chat", 0), ("pets", 1), ("chat", 1)]


def test_every_way_of_searching_obeys_the_filters(vectors, stored, names):
    car, van, pets = (stored[name].key for name in ("car", "van", "pets"))
    query = vectors.encoder.embed_query("automobile maintenance", {})
    hidden = Shadowed(frozenset({"ours"}), frozenset({pets}))
    for filters, among, expected in (
        (ALL, None, set(ENTRIES)),
        (Filters(["theirs", "unknown"]), None, {"van"}),
        (Filters(ALL.vaults, only=[car, van], without=[van]), None, {"car"}),
        (Filters(ALL.vaults, shadowed=hidden), None, {"pets", "van"}),
        (Filters(ALL.vaults, shadowed=hidden), [car, van], {"van"}),
        (ALL, [], set()),
        (Filters([]), None, set()),
    ):
        assert set(names(vectors.scan(query, filters).nearest(9, among))) == expected
        keys, rows = vectors.entry_vectors(filters, among)
        assert (set(names(keys)), len(rows)) == (expected, len(expected))


def test_the_entries_vectors_give_the_most_similar_pair(vectors, stored, names):
    keys, rows = vectors.entry_vectors(Filters(ALL.vaults, without=[stored["chat"].key]))
    cosines = rows @ rows.T
    assert cosines.diagonal() == pytest.approx(1, abs=1e-5)
    pair = np.unravel_index(np.triu(cosines, 1).argmax(), cosines.shape)
    assert set(names(keys[each] for each in pair)) == {"car", "van"}


def test_searches_run_while_the_index_changes(vectors, stored, names):
    query, van = vectors.embed_entry(stored["van"]), stored["van"]

    def search(_):
        scan = vectors.scan(query, ALL)
        found = scan.similarities(scan.nearest(9))
        return names(sorted(found, key=lambda key: -found[key].score))

    with ThreadPoolExecutor(4) as threads:
        searches = [threads.submit(search, n) for n in range(200)]
        while not searches[-1].done():
            vectors.remove(van.vault, [van.key])
            vectors.add([van])
    for each in searches:
        assert each.result()[:2] == ["van", "car"] or each.result()[0] == "car"

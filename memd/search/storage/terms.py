"""The half of the index that finds entries by their terms and marks, in tantivy."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import tantivy
from tantivy import FieldType, Occur, Query

from memd.search.storage.records import MarkKind, Record

TEXT = "text"
Facet = Literal["vault", "type", "tag"]
_KEY_BITS = 24  # of the sort order, to put the later of two entries of one second first
_WRITER_HEAP = 40_000_000
_MOST_FACETS = 10_000
_FEW_TERMS = 300  # a query for a set of terms costs as much to build as one for each of so many


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field(TEXT, tokenizer_name="whitespace")
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("order", fast=True)
    builder.add_text_field("mark", tokenizer_name="raw", index_option="basic")
    for facet in ("vault", "type", "tag"):
        builder.add_text_field(facet, fast=True, tokenizer_name="raw", index_option="basic")
    return builder.build()


SCHEMA = _schema()


@dataclass(frozen=True)
class Filters:
    """Which entries may be returned at all. Times are seconds since 1970."""

    vaults: Collection[str]
    marks: Sequence[Collection[str]] = ()  # an entry has one mark of each collection
    without_marks: Collection[str] = ()
    since: float | None = None
    until: float | None = None
    only: Collection[int] | None = None
    without: Collection[int] = ()

    def query(self) -> Query:
        """Matches every entry that passes."""
        return self.restrict(Query.all_query())

    def restrict(self, query: Query) -> Query:
        """`query`, with its scores as they are, for the entries that pass."""
        musts = [_any_of("vault", self.vaults), *(_any_of("mark", each) for each in self.marks)]
        if self.only is not None:
            musts.append(_any_of("key", self.only))
        if self.since is not None or self.until is not None:
            low = None if self.since is None else _order(int(self.since), 0)
            high = None if self.until is None else _order(int(self.until), -1)
            musts.append(Query.range_query(SCHEMA, "order", FieldType.Integer, low, high))
        clauses = [(Occur.Must, query), *((Occur.Must, unscored(each)) for each in musts)]
        for field, values in (("mark", self.without_marks), ("key", self.without)):
            if values:
                clauses.append((Occur.MustNot, _any_of(field, values)))
        return Query.boolean_query(clauses)


def unscored(query: Query) -> Query:
    """`query` as a condition that adds nothing to a score."""
    return Query.const_score_query(query, 0.0)


def has_mark(mark: str) -> Query:
    """Matches the entries with one mark."""
    return _any_of("mark", [mark])


def has_mark_like(kind: MarkKind, pattern: str) -> Query:
    """Matches the entries with a mark of this kind whose value fits a regular expression."""
    return Query.regex_query(SCHEMA, "mark", f"{kind}:({pattern})")


def has_key(keys: Collection[int]) -> Query:
    """Matches the entries with these keys."""
    return _any_of("key", keys)


class TermReader:
    """The term index as it stood at one commit."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self.searcher = searcher
        self.size = searcher.num_docs

    def best(self, query: Query, limit: int) -> tuple[list[tuple[int, float]], int]:
        """The keys and scores of the best matches, and how many match in all."""
        found = self.searcher.search(query, max(limit, 1))  # tantivy panics at 0
        scores = [score for score, _ in found.hits]
        return list(zip(self._keys(found), scores, strict=True))[:limit], _count(found)

    def scores(self, query: Query, keys: Collection[int]) -> dict[int, float]:
        """The scores of those of these entries that match."""
        if not keys:
            return {}
        return dict(self.best(query.and_must_match(unscored(has_key(keys))), len(keys))[0])

    def holders(self, term: str) -> int:
        """How many entries hold a term, in any vault. One that was just removed may count."""
        return self.searcher.doc_freq(TEXT, term)

    def idf(self, holders: int) -> float:
        """BM25's weight for a term that so many entries hold."""
        return math.log1p((max(self.size - holders, 0) + 0.5) / (holders + 0.5))

    def size_of(self, vaults: Collection[str]) -> int:
        """About how many entries these vaults hold."""
        return min(sum(self.searcher.doc_freq("vault", vault) for vault in vaults), self.size)

    def newest(
        self, query: Query, limit: int, offset: int = 0, *, reverse: bool = False
    ) -> tuple[list[int], int]:
        """The keys of the last updated matches, and how many match in all."""
        order = tantivy.Order.Asc if reverse else tantivy.Order.Desc
        most = self.size
        found = self.searcher.search(
            query, max(min(limit, most), 1), True, "order", min(offset, most), order
        )
        return self._keys(found)[:limit], _count(found)

    def every(self, query: Query) -> list[int]:
        """The keys of all matches, newest first."""
        return self.newest(query, self.newest(query, 0)[1])[0]

    def facet(self, query: Query, facet: Facet) -> dict[str, int]:
        """How many matches have each value, the most frequent first."""
        request = {facet: {"terms": {"field": facet, "size": _MOST_FACETS}}}
        buckets = self.searcher.aggregate(query, request)[facet]["buckets"]
        counts = [(bucket["key"], bucket["doc_count"]) for bucket in buckets]
        return dict(sorted(counts, key=lambda each: (-each[1], each[0])))

    def marks(self, prefix: str, query: Query) -> list[str]:
        """The marks with this prefix that some match has."""
        return [mark for mark, _ in self.searcher.terms_with_prefix("mark", prefix, query)]

    def _keys(self, found: tantivy.SearchResult) -> list[int]:
        addresses = [address for _, address in found.hits]
        return self.searcher.fast_field_values("key", addresses)  # type: ignore[return-value]


class TermWriter:
    """Changes the term index. Nothing shows before `commit`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._index = tantivy.Index(SCHEMA, str(folder))
        self._index.config_reader("manual")
        self._writer = self._index.writer(_WRITER_HEAP, num_threads=1)

    def reader(self) -> TermReader:
        self._index.reload()
        return TermReader(self._index.searcher())

    def add(self, key: int, vault: str, record: Record) -> None:
        document = tantivy.Document()
        document.add_text(TEXT, record.terms)
        document.add_integer("key", key)
        document.add_integer("order", _order(record.moment, key))
        document.add_text("vault", vault)
        document.add_text("type", record.type)
        for tag in record.tags:
            document.add_text("tag", tag)
        for mark in record.marks:
            document.add_text("mark", mark)
        self._writer.add_document(document)

    def remove(self, keys: Collection[int]) -> None:
        for key in keys:
            self._writer.delete_documents_by_term("key", key)

    def clear(self) -> None:
        self._writer.delete_all_documents()

    def commit(self) -> TermReader:
        self._writer.commit()
        return self.reader()

    def collect_garbage(self) -> None:
        self._writer.garbage_collect_files()

    def close(self) -> None:
        self._writer.wait_merging_threads()


def _order(moment: int, key: int) -> int:
    return (moment << _KEY_BITS) | (key & ((1 << _KEY_BITS) - 1))


def _any_of(field: str, values: Collection[str] | Collection[int]) -> Query:
    if len(values) > _FEW_TERMS:
        return Query.term_set_query(SCHEMA, field, list(values))
    terms = [Query.term_query(SCHEMA, field, value, "basic") for value in values]
    return terms[0] if len(terms) == 1 else Query.boolean_query([(Occur.Should, t) for t in terms])


def _count(found: tantivy.SearchResult) -> int:
    count: int = found.count  # type: ignore[attr-defined]
    return count

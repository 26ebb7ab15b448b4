"""The half of the index that finds entries by their terms and marks, in tantivy."""

import math
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

import tantivy
from tantivy import FieldType, Occur
from tantivy import Query as Query  # noqa: PLC0414 - the rest of memd passes it on unopened

from memd.host import locks
from memd.index.filters import Filters
from memd.index.records import MarkKind, Record

TEXT = "text"
Facet = Literal["vault", "type", "tag"]
_KEY_BITS = 24  # the sort order ends in these bits of the key, to order entries of one second
_WRITER_HEAP = 40_000_000
_LOCK_PATIENCE_S = 5.0
_MOST_FACETS = 10_000
_FEW_TERMS = 300  # up to this many, a query for each term is cheaper than one for the set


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


def unscored(query: Query) -> Query:
    """`query` as a condition that adds nothing to a score."""
    return Query.const_score_query(query, 0.0)


def any_of(queries: Iterable[Query]) -> Query:
    """Matches what any of these does, with the sum of their scores. Without any, nothing."""
    return Query.boolean_query([(Occur.Should, each) for each in queries])


def has_term(term: str) -> Query:
    """Matches the entries that hold one term, by BM25."""
    return Query.term_query(SCHEMA, TEXT, term, "freq")


def has_mark(mark: str) -> Query:
    """Matches the entries with one mark."""
    return _with_any("mark", [mark])


def has_mark_like(kind: MarkKind, pattern: str) -> Query:
    """Matches the entries with a mark of this kind whose value fits a regular expression."""
    return Query.regex_query(SCHEMA, "mark", f"{kind}:({pattern})")


def has_vault(vaults: Collection[str]) -> Query:
    """Matches the entries of these vaults."""
    return _with_any("vault", vaults)


def has_key(keys: Collection[int]) -> Query:
    """Matches the entries with these keys."""
    return _has_cached_keys(keys) if isinstance(keys, frozenset) else _with_any("key", keys)


@lru_cache(maxsize=16)
def _has_cached_keys(keys: frozenset[int]) -> Query:
    """The same set, such as a scope's superseded entries, is often used by many requests."""
    return _with_any("key", keys)


class TermReader:
    """The term index as it stood at one commit. Without filters or a query, all entries match."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self.searcher = searcher
        self.size = searcher.num_docs

    def best(
        self, filters: Filters | None, query: Query, limit: int
    ) -> tuple[list[tuple[int, float]], int]:
        """The keys and scores of the best matches, and how many match in all."""
        found = self.searcher.search(
            self._among(filters, query), max(limit, 1)
        )  # tantivy panics at 0
        hits = found.hits
        return list(zip(self._keys(hits), [score for score, _ in hits], strict=True)), _count(found)

    def scores(
        self, query: Query, keys: Collection[int], filters: Filters | None = None
    ) -> dict[int, float]:
        """The scores of those of these entries that match."""
        if not keys:
            return {}
        return dict(self.best(filters, query.and_must_match(unscored(has_key(keys))), len(keys))[0])

    def passing(
        self, keys: Collection[int], filters: Filters, query: Query | None = None
    ) -> list[int]:
        """Those of these entries that pass the filters and match the query, in the order given."""
        found = self.scores(Query.all_query() if query is None else query, keys, filters)
        return [key for key in keys if key in found]

    def terms_held(self, terms: Iterable[str], keys: Collection[int]) -> dict[int, float]:
        """How many of these terms each of these entries holds. One that holds none is left out."""
        return self.scores(any_of(Query.const_score_query(has_term(t), 1) for t in terms), keys)

    def holders(self, term: str) -> int:
        """How many entries hold a term, in any vault. One that was just removed may count."""
        return self.searcher.doc_freq(TEXT, term)

    def idf(self, holders: int) -> float:
        """BM25's weight for a term that so many entries hold."""
        return math.log1p((max(self.size - holders, 0) + 0.5) / (holders + 0.5))

    def size_of(self, vaults: Collection[str]) -> int:
        """About how many entries these vaults hold."""
        return min(sum(self._vault_sizes.get(vault, 0) for vault in vaults), self.size)

    def count(self, filters: Filters | None, query: Query | None = None) -> int:
        """How many entries match."""
        return _count(self.searcher.search(unscored(self._among(filters, query)), 1))

    def newest(
        self,
        filters: Filters | None,
        limit: int,
        offset: int = 0,
        query: Query | None = None,
        *,
        reverse: bool = False,
    ) -> tuple[list[int], int]:
        """The keys of the last updated matches, and how many match in all."""
        order = tantivy.Order.Asc if reverse else tantivy.Order.Desc
        wanted, skipped = max(min(limit, self.size), 1), min(offset, self.size)
        found = self.searcher.search(
            self._among(filters, query), wanted, True, "order", skipped, order
        )
        return self._keys(found.hits)[:limit], _count(found)

    def every(self, filters: Filters | None = None, query: Query | None = None) -> list[int]:
        """The keys of all matches, newest first."""
        return self.newest(filters, self.count(filters, query), query=query)[0]

    def facet(self, filters: Filters, facet: Facet, query: Query | None = None) -> dict[str, int]:
        """How many matches have each value, the most frequent first."""
        request = {facet: {"terms": {"field": facet, "size": _MOST_FACETS}}}
        buckets = self.searcher.aggregate(self._among(filters, query), request)[facet]["buckets"]
        counts = [(bucket["key"], bucket["doc_count"]) for bucket in buckets]
        return dict(sorted(counts, key=lambda each: (-each[1], each[0])))

    def marks(self, filters: Filters, prefix: str) -> list[str]:
        """The marks with this prefix that some entry has."""
        found = self.searcher.terms_with_prefix("mark", prefix, self._among(filters, None))
        return [mark for mark, _ in found]

    def commonest_marks(self, filters: Filters, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The marks with this prefix that most entries have, each with their number."""
        return self.searcher.terms_with_prefix("mark", prefix, self._among(filters, None), limit)

    def completions(self, prefix: str, limit: int) -> list[str]:
        """The most common terms that start with `prefix`."""
        return [term for term, _ in self.searcher.terms_with_prefix(TEXT, prefix, limit=limit)]

    def _among(self, filters: Filters | None, query: Query | None) -> Query:
        """`query`, with its scores as they are, for the entries that pass."""
        query = Query.all_query() if query is None else query
        if filters is None:
            return query
        musts = [_with_any("mark", each) for each in filters.marks]
        if filters.only is not None:
            musts.append(has_key(filters.only))
        if filters.since is not None or filters.until is not None:
            low = None if filters.since is None else _order(int(filters.since), 0)
            high = None if filters.until is None else _order(int(filters.until), -1)
            musts.append(Query.range_query(SCHEMA, "order", FieldType.Integer, low, high))
        # tantivy walks every entry of the vaults that a query names, so name the smaller side.
        others = self._vault_sizes.keys() - filters.vaults
        if others and 2 * self.size_of(filters.vaults) < self.size:
            musts.append(has_vault(filters.vaults))
            others = set()
        unwanted = (("vault", others), ("mark", filters.without_marks))
        clauses = [(Occur.Must, unscored(each)) for each in musts]
        clauses += [(Occur.MustNot, _with_any(field, each)) for field, each in unwanted if each]
        if filters.without:
            clauses.append((Occur.MustNot, has_key(filters.without)))
        shadowed, spared = filters.shadowed
        if shadowed:
            clauses.append((Occur.MustNot, has_vault(shadowed).and_must_not_match(has_key(spared))))
        return Query.boolean_query([(Occur.Must, query), *clauses]) if clauses else query

    @cached_property
    def _vault_sizes(self) -> dict[str, int]:
        return dict(self.searcher.terms_with_prefix("vault", ""))

    def _keys(self, hits: list[tuple[Any, tantivy.DocAddress]]) -> list[int]:
        addresses = [address for _, address in hits]
        return self.searcher.fast_field_values("key", addresses)  # type: ignore[return-value]


class TermWriter:
    """Changes the term index. Nothing shows before `commit`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._index = tantivy.Index(SCHEMA, str(folder))
        self._index.config_reader("manual")
        # A program that another thread is starting shares every open file until it runs, and so
        # keeps the lock of a writer that has just been closed.
        self._writer = locks.when_free(self._open_writer, _LOCK_PATIENCE_S)

    def reader(self) -> TermReader:
        self._index.reload()
        return TermReader(self._index.searcher())

    def add(self, key: int, vault: str, record: Record) -> None:
        document = tantivy.Document()
        document.add_text(TEXT, record.terms)
        document.add_integer("key", key)
        document.add_integer("order", _order(record.moment, key))
        document.add_text("vault", vault)
        for mark in record.marks:
            document.add_text("mark", mark)
            # Facets are made from the marks, so that a count equals what its filter finds.
            kind, _, value = mark.partition(":")
            if kind in {"type", "tag"}:
                document.add_text(kind, value)
        self._writer.add_document(document)

    def remove(self, keys: Collection[int]) -> None:
        for key in keys:
            self._writer.delete_documents_by_term("key", key)

    def commit(self) -> TermReader:
        self._writer.commit()
        return self.reader()

    def collect_garbage(self) -> None:
        self._writer.garbage_collect_files()

    def close(self) -> None:
        self._writer.wait_merging_threads()

    def _open_writer(self) -> tantivy.IndexWriter:
        try:
            return self._index.writer(_WRITER_HEAP, num_threads=1)
        except ValueError as error:
            if "LockBusy" in str(error):
                raise BlockingIOError("another process is writing the index") from error
            raise


def _order(moment: int, key: int) -> int:
    return (moment << _KEY_BITS) | (key & ((1 << _KEY_BITS) - 1))


def _with_any(field: str, values: Collection[str] | Collection[int]) -> Query:
    if len(values) > _FEW_TERMS:
        return Query.term_set_query(SCHEMA, field, list(values))
    terms = [Query.term_query(SCHEMA, field, value, "basic") for value in values]
    return terms[0] if len(terms) == 1 else any_of(terms)


def _count(found: tantivy.SearchResult) -> int:
    count: int = found.count  # type: ignore[attr-defined]
    return count

"""Builds tantivy's queries from analysed terms. User text never reaches its query parser."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from tantivy import Occur, Query

from memd.entries.times import now
from memd.index.filters import Filters
from memd.index.records import mark, property_mark
from memd.index.terms import (
    SCHEMA,
    TEXT,
    TermReader,
    any_of,
    has_mark,
    has_mark_like,
    has_term,
    unscored,
)
from memd.index.text import query as syntax
from memd.index.text.analysis import STOP_TERMS, analyse, fold, is_code, stem, words_of
from memd.index.text.periods import days_pattern
from memd.retrieval.candidates import Candidate
from memd.retrieval.keywords import KeywordMatches

MAX_TERMS = 128
_MOST_COMPLETIONS = 200
_MOST_KEYS = 8
_MOST_PAIRS = 12
_VARIANT_WEIGHT = 0.5
_PAIR_WEIGHT = 0.35
_PAIR_SLOP = 3
_PERIOD_WEIGHT = 0.4
_SHORTEST_NAME = 5
_MOST_NAMES = 3
_MOST_HOLDERS_OF_A_NAME = 2
_WORD = re.compile(r"[^\W_]+")
_SHORT_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,39}")
# A prefix may reach into an ending that stemming has cut from the indexed word.
_ENDINGS = ("", "e", "s", "d", "y", "n", "on", "ion", "g", "ng", "t", "nt", "l", "r")


class Matcher:
    """One parsed query as tantivy's queries, for one state of the index."""

    def __init__(self, reader: TermReader, query: syntax.Query) -> None:
        self.reader = reader
        self.words: list[str] = []  # the terms of the loose words, without stop words
        self._parsed = query
        self._boosts: dict[str, float] = {}  # of every term that counts in an entry's favour
        ranked = self._loose(query.loose)
        conditions = [(Occur.Must, self._strict(node)) for node in query.required]
        self._holders = {term: reader.holders(term) for term in self._boosts}
        wanted = dict(self._boosts)
        conditions += [(Occur.MustNot, self._strict(node)) for node in query.excluded]
        self._boosts = wanted

        everything = (Occur.Must, Query.all_query())
        # Phrases, operators and fields also bind the entries that are found by meaning.
        self.conditions = Query.boolean_query([everything, *conditions]) if conditions else None
        days = days_pattern(query.wording(), now().date()) if query.loose else ""
        self._period = has_mark_like("day", days) if days else None
        clauses = list(conditions)
        if ranked and any(not isinstance(node, syntax.Field) for node in query.required):
            clauses += [(Occur.Should, each) for each in ranked]
        elif query.loose:
            clauses.append((Occur.Must, any_of(ranked)))
        elif query.excluded and not query.required:
            clauses.append(everything)
        clauses += [(Occur.Should, each) for each in self._bonuses()]
        self.query = Query.boolean_query(clauses)

    def matches(self, filters: Filters) -> KeywordMatches:
        """The entries that match by keyword, those that hold the exact wording first."""
        return KeywordMatches(self.reader, filters, self.query, self._exact())

    def measure(self, candidates: Collection[Candidate]) -> None:
        """Set the signals `coverage`, `is_named` and `is_dated`."""
        keys = [each.key for each in candidates if each.bm25 is not None]
        held = self.reader.terms_held(self.words, keys)
        holders = (self.reader.scores(phrase(name), keys) for name in self._identifiers())
        named = {key for each in holders if len(each) <= _MOST_HOLDERS_OF_A_NAME for key in each}
        everyone = [each.key for each in candidates]
        dated = self.reader.scores(self._period, everyone) if self._period else {}
        for each in candidates:
            each.coverage = held.get(each.key, 0) / max(len(self.words), 1)
            each.is_named, each.is_dated = each.key in named, each.key in dated

    def word_weights(self) -> dict[str, float]:
        """How much each word, as typed, should steer the model. One in every note must not."""
        terms = {word: analyse(word)[0] for word in _WORD.findall(self._parsed.wording())}
        known = set(self.words)
        return {word: self.rarity(term) ** 0.5 for word, term in terms.items() if term in known}

    def weights(self) -> dict[str, float]:
        """How much each term says about an entry that holds it."""
        boosts = self._boosts.items()
        return {term: boost * self.rarity(term) for term, boost in boosts if self._holders[term]}

    def rarity(self, term: str) -> float:
        """From near 0 for a term that every entry holds, to 1 for one that none does."""
        return self.reader.idf(self._holders[term]) / self.reader.idf(0)

    def unknown(self) -> list[str]:
        """Those of `words` that no entry holds."""
        return [term for term in self.words if not self._holders[term]]

    def _identifiers(self) -> list[list[str]]:
        texts = (each.text for each in self._parsed.loose if len(each.text) >= _SHORTEST_NAME)
        return [words_of(text) for text in texts if is_code(text)][:_MOST_NAMES]

    def _exact(self) -> Query | None:
        """Matches the entries that hold the whole wording in a row, if any entry can."""
        words = words_of(self._parsed.wording()) if self._parsed.loose else []
        if not words or not set(self.unknown()).isdisjoint(words):
            return None
        is_one_term = words == list(self._boosts) == words[:1] and not self._parsed.required
        return self.query if is_one_term else phrase(words)

    def _loose(self, texts: Sequence[syntax.Text]) -> list[Query]:
        boosts: dict[str, float] = {}
        wholes = []
        for text in texts:
            words, variants = (terms.split() for terms in analyse(text.text))
            if words and (text.prefix or _SHORT_HASH.fullmatch(words[-1])):
                wholes.append(self._completed(text, words))
                continue
            if len(texts) > 1 and not STOP_TERMS.issuperset(words[1:]):
                wholes.append(phrase(words))  # all of `src/auth.ts` scores more than its parts
            boosts |= dict.fromkeys(words, 1.0)
            for variant in variants:
                if len(variant) > 1:
                    boosts.setdefault(variant, _VARIANT_WEIGHT)
        telling = {term: boost for term, boost in boosts.items() if term not in STOP_TERMS}
        chosen = dict(list((telling or boosts).items())[:MAX_TERMS])
        self._boosts |= chosen
        self.words = [term for term, boost in chosen.items() if boost == 1]
        terms = [
            has_term(term) if boost == 1 else Query.boost_query(has_term(term), boost)
            for term, boost in chosen.items()
        ]
        return terms + wholes[:MAX_TERMS]

    def _bonuses(self) -> list[Query]:
        """The clauses that reward words which stand close together, and a date that is named."""
        known = [term for term in self.words if self._holders[term]]
        pairs = list(pairwise(known))[:_MOST_PAIRS] if len(self._parsed.loose) > 1 else []
        bonuses = [Query.boost_query(phrase(pair, _PAIR_SLOP), _PAIR_WEIGHT) for pair in pairs]
        if self._period:
            points = _PERIOD_WEIGHT * sum(self.reader.idf(self._holders[term]) for term in known)
            bonuses.append(Query.const_score_query(self._period, points))
        return bonuses

    def _strict(self, node: syntax.Node) -> Query:
        match node:
            case syntax.Field(name, value) if node.is_property:
                # If no note has that value, the words may have been meant as text: `port:8443`.
                having = has_mark(property_mark(name, value))
                is_held = self.reader.count(None, having)
                return unscored(having if is_held else phrase(words_of(f"{name} {value}")))
            case syntax.Field(name, value):
                return unscored(has_mark(mark(name, value)))  # type: ignore[arg-type]
            case syntax.Not(operand):
                everything = unscored(Query.all_query())
                return everything.and_must_not_match(self._strict(operand))
            case syntax.Group(operands, every):
                occur = Occur.Must if every else Occur.Should
                return Query.boolean_query([(occur, self._strict(each)) for each in operands])
            case syntax.Text():
                words = words_of(node.text)
                if node.prefix and words:
                    return self._completed(node, words)
                self._boosts |= dict.fromkeys(words[:MAX_TERMS], 1.0)
                return phrase(words, node.slop)

    def _completed(self, text: syntax.Text, words: list[str]) -> Query:
        """Matches `words` in a row, where the last is only the start of a word."""
        typed = fold(re.findall(r"[^\W_]*", text.text.rstrip("*")[::-1])[0][::-1])
        start = typed if typed.startswith(words[-1][:-1]) and typed else words[-1]
        found = self.reader.completions(start, _MOST_COMPLETIONS)
        stems = {stem(start + ending) for ending in _ENDINGS}
        completions = {*found} | {s for s in stems if start.startswith(s[:-1])}
        completions = {
            term for term in completions if term.startswith(start) or len(term) <= len(start)
        }
        self._boosts |= dict.fromkeys([*words[:-1], *completions], 1.0)
        phrases = [phrase([*words[:-1], term]) for term in sorted(completions)]
        return Query.disjunction_max_query(phrases)


def with_property_filters(
    reader: TermReader, query: syntax.Query, filters: Filters
) -> syntax.Query:
    """`query`, with `key:value` as a filter wherever some entry in scope has that property."""
    scope = Filters(filters.vaults)
    keys = [
        key
        for key in syntax.possible_keys(query.text)[:_MOST_KEYS]
        if reader.count(scope, has_mark_like("property", key.replace(".", "[.]") + "=.*"))
    ]
    return syntax.parse_query(query.text, keys=keys) if keys else query


def phrase(words: Sequence[str], slop: int = 0) -> Query:
    """Matches these terms in a row, or with up to `slop` steps out of place."""
    if len(words) > 1:
        return Query.phrase_query(SCHEMA, TEXT, list(words[:MAX_TERMS]), slop)
    return has_term(words[0]) if words else Query.empty_query()

"""Builds tantivy's queries from analysed terms. User text never reaches its query parser."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tantivy import Occur, Query

from memd.entries.times import now
from memd.index.records import mark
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
from memd.index.text.analysis import analyse, fold, stem, words_of
from memd.index.text.english import STOP_WORDS
from memd.index.text.periods import days_pattern

MAX_TERMS = 128
_STOP_TERMS = frozenset(map(stem, STOP_WORDS))
EXACT = 8192.0  # added for holding the whole query in a row: more than BM25 can reach
_MOST_COMPLETIONS = 200
_MOST_PAIRS = 12
_VARIANT_WEIGHT = 0.5
_PAIR_WEIGHT = 0.35
_PAIR_SLOP = 3
_PERIOD_WEIGHT = 0.4
_SHORT_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,39}")
# A prefix may reach into an ending that stemming has cut from the indexed word.
_ENDINGS = ("", "e", "s", "d", "y", "n", "on", "ion", "g", "ng", "t", "nt", "l", "r")


class Matcher:
    """One query against one state of the index."""

    def __init__(self, reader: TermReader, query: syntax.Query) -> None:
        self.reader = reader
        self.words: list[str] = []  # the terms of the loose words that tell entries apart
        self._boosts: dict[str, float] = {}  # of every term that counts in an entry's favour
        ranked = self._loose(query.loose)
        self._conditions = [(Occur.Must, self._strict(node)) for node in query.required]
        self._holders = {term: reader.holders(term) for term in self._boosts}
        wanted = dict(self._boosts)
        self._conditions += [(Occur.MustNot, self._strict(node)) for node in query.excluded]
        self._boosts = wanted

        days = days_pattern(query.wording(), now().date()) if query.loose else ""
        self.period = has_mark_like("day", days) if days else None
        clauses = list(self._conditions)
        if ranked and any(not isinstance(node, syntax.Field) for node in query.required):
            clauses += [(Occur.Should, each) for each in ranked]
        elif query.loose:
            clauses.append((Occur.Must, any_of(ranked)))
        elif query.excluded and not query.required:
            clauses.append((Occur.Must, Query.all_query()))
        if query.loose:
            clauses += [(Occur.Should, each) for each in self._bonuses(query)]
        self.query = Query.boolean_query(clauses)

    def weights(self) -> dict[str, float]:
        """How much each term says about an entry that holds it."""
        boosts = self._boosts.items()
        return {term: boost * self.rarity(term) for term, boost in boosts if self._holders[term]}

    def rarity(self, term: str) -> float:
        """From near 0 for a term that every entry holds, to 1 for one that none does."""
        return self.reader.idf(self._holders[term]) / self.reader.idf(0)

    def par(self) -> float:
        """The BM25 of an entry of ordinary length that holds each of `words` once."""
        return sum(self.reader.idf(self._holders[term]) for term in self.words)

    def unknown(self) -> list[str]:
        """Those of `words` that no entry holds."""
        return [term for term in self.words if not self._holders[term]]

    def tally(self, points: dict[str, float]) -> Query:
        """Matches whatever meets the conditions, and gives it the points of the terms it holds."""
        terms = (Query.const_score_query(has_term(term), each) for term, each in points.items())
        allowed = Query.boolean_query([(Occur.Must, Query.all_query()), *self._conditions])
        return Query.boolean_query(
            [(Occur.Must, unscored(allowed)), *((Occur.Should, each) for each in terms)]
        )

    def _loose(self, texts: Sequence[syntax.Text]) -> list[Query]:
        boosts: dict[str, float] = {}
        wholes = []
        for text in texts:
            words, variants = (terms.split() for terms in analyse(text.text))
            if words and (text.prefix or _SHORT_HASH.fullmatch(words[-1])):
                wholes.append(self._completed(text, words))
                continue
            if len(texts) > 1 and not _STOP_TERMS.issuperset(words[1:]):
                wholes.append(phrase(words))  # `src/auth.ts` whole, ahead of its parts
            boosts |= dict.fromkeys(words, 1.0)
            for variant in variants:
                if len(variant) > 1:
                    boosts.setdefault(variant, _VARIANT_WEIGHT)
        telling = {term: boost for term, boost in boosts.items() if term not in _STOP_TERMS}
        chosen = dict(list((telling or boosts).items())[:MAX_TERMS])
        self._boosts |= chosen
        self.words = [term for term, boost in chosen.items() if boost == 1]
        terms = [
            has_term(term) if boost == 1 else Query.boost_query(has_term(term), boost)
            for term, boost in chosen.items()
        ]
        return terms + wholes[:MAX_TERMS]

    def _bonuses(self, query: syntax.Query) -> list[Query]:
        """What lifts a match: words close together, a date that is named, the exact wording."""
        known = [term for term in self.words if self._holders[term]]
        pairs = list(pairwise(known))[:_MOST_PAIRS] if len(query.loose) > 1 else []
        bonuses = [Query.boost_query(phrase(pair, _PAIR_SLOP), _PAIR_WEIGHT) for pair in pairs]
        if self.period:
            points = _PERIOD_WEIGHT * sum(self.reader.idf(self._holders[term]) for term in known)
            bonuses.append(Query.const_score_query(self.period, points))
        if len(known) == len(self.words):
            whole = phrase(words_of(query.wording()))
            bonuses.append(Query.const_score_query(whole, EXACT))
        return bonuses

    def _strict(self, node: syntax.Node) -> Query:
        match node:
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
        """`words`, the last of which may go on."""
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


def phrase(words: Sequence[str], slop: int = 0) -> Query:
    """Matches these terms in a row, or with up to `slop` steps out of place."""
    if len(words) > 1:
        return Query.phrase_query(SCHEMA, TEXT, list(words[:MAX_TERMS]), slop)
    return has_term(words[0]) if words else Query.empty_query()

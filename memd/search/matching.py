"""Builds tantivy's queries from analysed terms. User text never reaches its query parser."""

import math
import re
from collections.abc import Iterable, Sequence

from tantivy import Occur, Query

from memd.search import query as syntax
from memd.search.analysis import STOP_WORDS, analyse, fold, stem
from memd.search.records import mark
from memd.search.terms import SCHEMA, TEXT, TermReader, has_mark, unscored

MAX_TERMS = 128
_MOST_COMPLETIONS = 200
_VARIANT_WEIGHT = 0.5
_STOP_TERMS = frozenset(map(stem, STOP_WORDS))
_SHORT_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,39}")
# A prefix may reach into an ending that stemming has cut from the indexed word.
_ENDINGS = ("", "e", "s", "d", "y", "n", "on", "ion", "g", "ng", "t", "nt", "l", "r")


class Matcher:
    """One query against one state of the index."""

    def __init__(self, reader: TermReader, query: syntax.Query) -> None:
        self._searcher = reader.searcher
        self._boosts: dict[str, float] = {}  # of every term that counts in an entry's favour
        ranked = self._loose(query.loose)
        clauses = [(Occur.Must, self._strict(node)) for node in query.required]
        if ranked and any(not isinstance(node, syntax.Field) for node in query.required):
            clauses += [(Occur.Should, each) for each in ranked]
        elif query.loose:
            clauses.append((Occur.Must, _any(ranked)))
        elif query.excluded and not clauses:
            clauses.append((Occur.Must, Query.all_query()))
        wanted = dict(self._boosts)
        clauses += [(Occur.MustNot, self._strict(node)) for node in query.excluded]
        self._boosts = wanted
        self.query = Query.boolean_query(clauses)

    def weights(self) -> dict[str, float]:
        """How much each term says about an entry that holds it."""
        entries = self._searcher.num_docs
        weights = {}
        for term, boost in self._boosts.items():
            if holders := self._searcher.doc_freq(TEXT, term):
                rarity = (max(entries - holders, 0) + 0.5) / (holders + 0.5)
                weights[term] = boost * math.log1p(rarity)
        return weights

    def _loose(self, texts: Sequence[syntax.Text]) -> list[Query]:
        boosts: dict[str, float] = {}
        wholes = []
        for text in texts:
            words, variants = (terms.split() for terms in analyse(text.text))
            if words and (text.prefix or _SHORT_HASH.fullmatch(words[-1])):
                wholes.append(self._completed(text, words))
                continue
            if len(words) > 1 and not _STOP_TERMS.issuperset(words[1:]):
                wholes.append(_phrase(words))  # `src/auth.ts` whole, ahead of its parts
            boosts |= dict.fromkeys(words, 1.0)
            for variant in variants:
                if len(variant) > 1:
                    boosts.setdefault(variant, _VARIANT_WEIGHT)
        telling = {term: boost for term, boost in boosts.items() if term not in _STOP_TERMS}
        chosen = dict(list((telling or boosts).items())[:MAX_TERMS])
        self._boosts |= chosen
        terms = [
            _term(term) if boost == 1 else Query.boost_query(_term(term), boost)
            for term, boost in chosen.items()
        ]
        return terms + wholes[:MAX_TERMS]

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
                words = analyse(node.text)[0].split()
                if node.prefix and words:
                    return self._completed(node, words)
                self._boosts |= dict.fromkeys(words[:MAX_TERMS], 1.0)
                return _phrase(words, node.slop)

    def _completed(self, text: syntax.Text, words: list[str]) -> Query:
        """`words`, the last of which may go on."""
        typed = fold(re.findall(r"[^\W_]*", text.text.rstrip("*")[::-1])[0][::-1])
        start = typed if typed.startswith(words[-1][:-1]) and typed else words[-1]
        found = self._searcher.terms_with_prefix(TEXT, start, limit=_MOST_COMPLETIONS)
        stems = {stem(start + ending) for ending in _ENDINGS}
        completions = {term for term, _ in found} | {s for s in stems if start.startswith(s[:-1])}
        completions = {
            term for term in completions if term.startswith(start) or len(term) <= len(start)
        }
        self._boosts |= dict.fromkeys([*words[:-1], *completions], 1.0)
        phrases = [_phrase([*words[:-1], term]) for term in sorted(completions)]
        return Query.disjunction_max_query(phrases)


def _term(term: str) -> Query:
    return Query.term_query(SCHEMA, TEXT, term, "freq")


def _phrase(words: list[str], slop: int = 0) -> Query:
    if len(words) > 1:
        return Query.phrase_query(SCHEMA, TEXT, list(words[:MAX_TERMS]), slop)
    return _term(words[0]) if words else Query.empty_query()


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, each) for each in queries])

"""Decides which entries bear on a prompt clearly enough to be offered unasked."""

from memd.search.index import Index
from memd.search.query import Query, Text
from memd.search.ranking import Match, rank
from memd.search.terms import Filters

_FEWEST_TERMS = 2
_COVERAGE = 0.6


def clearly_relevant(index: Index, prompt: str, filters: Filters, limit: int) -> list[Match]:
    """The entries with a passage that holds most of what is rare in the prompt."""
    ranking = rank(index, Query(loose=[Text(word) for word in prompt.split()]), filters, limit)
    loaded = index.catalog.load([match.key for match in ranking.matches])
    relevant = []
    for match in (match for match in ranking.matches if match.key in loaded):
        passages = loaded[match.key].passages
        number = passages.best(ranking.weights)
        held = [w for term, w in ranking.weights.items() if f" {term} " in passages.terms[number]]
        if len(held) >= _FEWEST_TERMS and sum(held) >= _COVERAGE * sum(ranking.weights.values()):
            relevant.append(match._replace(passage=number))
    return relevant

"""Tells English from other languages by their stop words."""

from collections.abc import Sequence
from functools import cache

from memd.index.text.analysis import STOP_TERMS, vocabulary_of

_USUAL_SHARE = 0.2  # prose in any language has at least this share of its stop words


def foreign_stop_terms(terms: Sequence[str]) -> frozenset[str] | None:
    """The stop words of the language that these terms are in. None for English and for code."""
    english = sum(term in STOP_TERMS for term in terms)
    is_latin = 2 * sum(term.isascii() for term in terms) >= len(terms)
    if is_latin and english >= 1.5 * _USUAL_SHARE * len(terms):
        return None

    def count(stop_terms: frozenset[str]) -> int:
        return sum(term in stop_terms for term in terms if len(term) > 1 or not term.isascii())

    best = max(_stop_terms_by_language(), key=count)
    is_foreign = not is_latin or count(best) > max(english, 1, _USUAL_SHARE * len(terms))
    return best if is_foreign else None


@cache
def _stop_terms_by_language() -> list[frozenset[str]]:
    import stopwordsiso

    languages = sorted(stopwordsiso.langs() - {"en"})
    return [vocabulary_of(" ".join(stopwordsiso.stopwords(each))) for each in languages]

"""Prepares a prompt, and the reply before it, as queries. Neither has any operators."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean
from typing import TYPE_CHECKING

from tantivy import Query

from memd.index.terms import TermReader, any_of, has_term
from memd.index.text.analysis import STOP_TERMS, analyse, stem, words_of
from memd.index.text.failures import error_lines
from memd.index.text.languages import foreign_stop_terms

if TYPE_CHECKING:
    from memd.index.vectors.encoder import Encoder, QueryEmbedding

_KEYWORD_CHARS = 2000
_EMBEDDED_CHARS, _EMBEDDED_TOKENS = 640, 160
_SENTENCES_AT_EACH_END = 3
_SENTENCE_TOKENS = 48
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_LOG_CHARS_READ, _MOST_ERRORS = 40_000, 2
_MOST_TERMS = 64
_WORD = re.compile(r"[^\W_]+")
_NOISE = re.compile(r".|\d\d")  # single letters, and the pieces of a log's timestamps
_ASSENT = frozenset(map(stem, ("yes", "yeah", "yep", "ok", "okay", "go", "proceed", "continue")))
# Prompts that fit any project, so that an entry which resembles one does so by chance.
_ROUTINE = (
    "yes, go ahead",
    "commit and push the changes",
    "run the tests and fix what fails",
    "review the changes on this branch",
    "open a pull request",
    "try that again",
    "continue with the rest",
    "implement the plan",
    "explain that again",
    "address the review comments",
    "resolve the merge conflicts",
    "rename this variable",
    "add a comment to the code",
    "update the README",
    "remove the unused code",
    "fix the lint errors",
    "show me the diff",
    "add a log message",
    "create a new branch",
    "summarize what you did",
    "undo the last change",
)
_SMALL_TALK = ("ok, thanks", "thank you very much", "hello, how are you?", "great job", "goodbye")


@dataclass(frozen=True)
class Keywords:
    """A text's terms without stop words, each with its rarity from 0 to 1."""

    rarities: dict[str, float]
    known: list[str]  # the rarest of those that some entry holds
    idf_unit: float  # BM25's weight for a term whose rarity is 1

    @classmethod
    def of(cls, reader: TermReader, text: str, stop_terms: Iterable[str] = ()) -> Keywords:
        errors = _last_errors(text) if len(text) > _KEYWORD_CHARS else []
        terms = " ".join(analyse(" ".join([ends_of(text, _KEYWORD_CHARS), *errors]))).split()
        telling = (
            {term for term in terms if not _NOISE.fullmatch(term)} - STOP_TERMS - {*stop_terms}
        )
        holders = {term: reader.holders(term) for term in sorted(telling)}
        known = sorted(filter(holders.get, holders), key=holders.__getitem__)
        unit = reader.idf(0)
        rarities = {term: reader.idf(count) / unit for term, count in holders.items()}
        return cls(rarities, known[:_MOST_TERMS], unit)

    @property
    def query(self) -> Query:
        return any_of(map(has_term, self.known))

    def strength(self, bm25: float | None) -> float:
        """A BM25 score on a scale that depends neither on the text's length nor on the index."""
        return (bm25 or 0) / self.idf_unit / math.sqrt(sum(self.rarities.values()) or 1)


@dataclass(frozen=True)
class Prompt:
    """`embedding` is None without a model, and for a language that the default one cannot read."""

    keywords: Keywords
    embedding: QueryEmbedding | None = None
    sentences: Sequence[QueryEmbedding] = ()  # its first and last few, if it has several
    routine: float = 0  # its mean cosine with prompts that fit any project
    small_talk: float = 0  # its highest cosine with a greeting or with thanks
    refers_back: bool = False  # whether it can be about the previous reply
    is_question: bool = False

    @classmethod
    def of(cls, reader: TermReader, text: str, encoder: Encoder | None) -> Prompt:
        words = words_of(ends_of(text, _KEYWORD_CHARS))
        foreign = foreign_stop_terms(words)
        keywords = Keywords.of(reader, text, foreign or ())
        if encoder is None or foreign is not None:
            return cls(keywords)
        wording = ends_of(without_log(text), _EMBEDDED_CHARS)
        rarities = ((w, keywords.rarities.get(analyse(w)[0])) for w in _WORD.findall(wording))
        weights = {word: rarity**0.5 for word, rarity in rarities if rarity}
        embedding = encoder.embed_query(wording, weights, _EMBEDDED_TOKENS)

        def cosines(examples: tuple[str, ...]) -> list[float]:
            return [embedding.cosine(each) for each in _embed_examples(encoder, examples)]

        return cls(
            keywords,
            embedding,
            [encoder.embed_query(each, {}, _SENTENCE_TOKENS) for each in _sentences(text)],
            routine=fmean(cosines(_ROUTINE)),
            small_talk=max(cosines(_SMALL_TALK)),
            refers_back=not (STOP_TERMS | _ASSENT).isdisjoint(words),
            is_question="?" in wording,
        )


@lru_cache(maxsize=32)
def embed_reply(encoder: Encoder, reply: str) -> QueryEmbedding:
    """A reply's embedding. It is cached, so it can be made before the next prompt arrives."""
    return encoder.embed_query(ends_of(reply, _EMBEDDED_CHARS), {}, _EMBEDDED_TOKENS)


@lru_cache(maxsize=2)
def _embed_examples(encoder: Encoder, examples: tuple[str, ...]) -> list[QueryEmbedding]:
    return [encoder.embed_query(each, {}) for each in examples]


def _sentences(text: str) -> list[str]:
    """The first and last few sentences or lines of a text. One that has no others has none."""
    half, count = _KEYWORD_CHARS // 2, _SENTENCES_AT_EACH_END
    ends = text if len(text) <= _KEYWORD_CHARS else f"{text[:half]}\n{text[-half:]}"
    found = [each for each in _SENTENCE_END.split(ends) if len(each.split()) > 2]
    return list(dict.fromkeys(found[:count] + found[-count:])) if len(found) > 1 else []


def without_log(text: str) -> str:
    """A long text that states errors, reduced to its first line, its last errors and its last line.

    The rest is a log, which would drown what the person is asking about.
    """
    errors = _last_errors(text) if len(text) > _EMBEDDED_CHARS else []
    first, last = text.strip().partition("\n")[0], text.strip().rpartition("\n")[2]
    return "\n".join(dict.fromkeys([first, *errors, last])) if errors else text


def ends_of(text: str, size: int) -> str:
    """The opening and the end of a text, in about `size` characters and on one line."""
    head, tail = size * 3 // 5, size * 2 // 5
    if len(text) > 20 * size:
        text = f"{text[: 10 * size]} {text[-10 * size :]}"
    text = " ".join(text.split())
    return text if len(text) <= size else f"{text[:head]} {text[-tail:]}"


def _last_errors(text: str) -> list[str]:
    return error_lines(text[-_LOG_CHARS_READ:])[-_MOST_ERRORS:]

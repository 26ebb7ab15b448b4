"""Prepares a prompt, and the reply before it, as queries. Neither has any operators."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from tantivy import Query

from memd.index.terms import TermReader, any_of, has_term
from memd.index.text.analysis import STOP_TERMS, analyse, stem, words_of
from memd.index.text.failures import error_lines
from memd.index.text.languages import foreign_stop_terms

if TYPE_CHECKING:
    from memd.index.vectors.encoder import Encoder, QueryEmbedding

_KEYWORD_CHARS = 2000
_PROMPT_CHARS_EMBEDDED, _REPLY_CHARS_EMBEDDED = 280, 520
_REPLY_TOKENS = 128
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
        terms = " ".join(analyse(ends_of(text, _KEYWORD_CHARS))).split()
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
    routine: float = 0  # its highest cosine with a prompt that fits any project
    small_talk: float = 0  # its highest cosine with a greeting or with thanks
    refers_back: bool = False  # whether it can be about the previous reply

    @classmethod
    def of(cls, reader: TermReader, text: str, encoder: Encoder | None) -> Prompt:
        words = words_of(ends_of(text, _KEYWORD_CHARS))
        foreign = foreign_stop_terms(words)
        keywords = Keywords.of(reader, text, foreign or ())
        if encoder is None or foreign is not None:
            return cls(keywords)
        wording = ends_of(text, _PROMPT_CHARS_EMBEDDED)
        rarities = ((w, keywords.rarities.get(analyse(w)[0])) for w in _WORD.findall(wording))
        embedding = encoder.embed_query(wording, {w: r**0.5 for w, r in rarities if r})

        def nearest(examples: tuple[str, ...]) -> float:
            return max(embedding.cosine(embed_text(encoder, each)) for each in examples)

        is_english = not (STOP_TERMS | _ASSENT).isdisjoint(words)
        return cls(keywords, embedding, nearest(_ROUTINE), nearest(_SMALL_TALK), is_english)


def embed_reply(encoder: Encoder, reply: str) -> QueryEmbedding:
    """A reply's embedding. It is cached, so it can be made before the next prompt arrives."""
    return embed_text(encoder, ends_of(reply, _REPLY_CHARS_EMBEDDED))


@lru_cache(maxsize=128)
def embed_text(encoder: Encoder, text: str) -> QueryEmbedding:
    """A text's embedding as a whole."""
    return encoder.embed_query(text, {}, _REPLY_TOKENS)


def ends_of(text: str, size: int) -> str:
    """At most `size` characters: a text's opening, and its end or the last error in it."""
    head, tail = size * 3 // 5, size * 2 // 5
    errors = error_lines(text[-20 * _KEYWORD_CHARS :]) if len(text) > size else []
    if len(text) > 100 * size:
        text = f"{text[: 10 * size]} {text[-10 * size :]}"
    text = " ".join(text.split())
    if len(text) <= size:
        return text
    error = " ".join(errors[-1].split())[: size // 3] if errors else ""
    if error and error not in text[:head] and error not in text[-tail:]:
        return f"{text[: size // 3]} {error} {text[-(size // 3) :]}"
    return f"{text[:head]} {text[-tail:]}"

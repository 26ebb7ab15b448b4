"""Turns text into terms, the same way for notes and for queries.

Text is cut into chunks at ASCII punctuation, which is fast, and each distinct chunk is analysed
once. A chunk gives *words*, which keep their order so that phrases match, and *variants*: the
other spellings that should find it, such as the parts of `getUserName`.
"""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache

import Stemmer

from memd.index.text.english import BASE_FORMS, STOP_WORDS

_MEMO_BYTES = 6_000_000
_BYTES_PER_CHUNK = 90  # what the memo spends on a chunk besides its text
_LONGEST_TERM = 128  # long enough for a SHA-512 in hex
_KEPT = b"_+#"
_TO_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in _KEPT else ord(" ") for byte in range(256)
)
# Scripts that put no spaces between words, or attach particles to them.
_DENSE = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_DENSE += "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # Indic marks, which `\w` leaves out
_TOKEN = re.compile(
    rf"(?P<dense>[{_DENSE}]+)|(?<![^\W_])(?P<language>[A-Za-z](?:\+\+|#(?!\w)))"
    rf"|(?:[^\W{_DENSE}]|[{_VOWEL_SIGNS}])+"
)
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u00ad\u200b-\u200d]")
_UNMARKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i"})
# The Arabic article is written as part of its noun, as is a preposition before it.
_ARABIC_ARTICLE = re.compile("[\u0648\u0641]?(?:[\u0628\u0643]?\u0627\u0644|\u0644\u0644)(?=..)")
_CAMEL_PART = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^A-Z\d]+|[A-Z]|\d+")
_CODE = re.compile(r"[a-z][A-Z]|[\d_]|\w[./:\\]+\w|^[-/.@$]+\w")
_CHUNK = re.compile(r"[\w+#\x80-\U0010ffff]+")

_stemmers = threading.local()  # a stemmer must not be shared between threads


class _Memo(dict[bytes, str]):
    """The words of each chunk that has been analysed. A hit costs no Python call."""

    def __init__(self) -> None:
        self.variants: dict[bytes, str] = {}  # only of the few chunks that have any
        self.size = 0

    def __missing__(self, chunk: bytes) -> str:
        if variants := _variants(chunk):
            self.variants[chunk] = variants
        self.size += len(chunk) + _BYTES_PER_CHUNK
        words = self[chunk] = _words(chunk)
        return words


_current_memo = cache(_Memo)


def analyse(text: str) -> tuple[str, str]:
    """The words and the variants of `text`, each as terms with spaces between them."""
    chunks, memo = _chunks(text), _current_memo()
    words = " ".join(filter(None, map(memo.__getitem__, chunks)))
    if memo.size > _MEMO_BYTES:
        _current_memo.cache_clear()  # it is replaced, not emptied, as other threads may be using it
    return words, " ".join(filter(None, map(memo.variants.get, chunks)))


def words_of(text: str) -> list[str]:
    """The terms for the words of `text`, without their variants."""
    return analyse(text)[0].split()


def vocabulary_of(text: str) -> frozenset[str]:
    """The distinct terms of a long word list. Unlike `words_of`, this keeps none in the memo."""
    return frozenset({term for chunk in _chunks(text) for term in _words(chunk).split()})


def terms_of(text: str) -> list[str]:
    """The terms for the words of `text`, and then those for their variants."""
    return " ".join(analyse(text)).split()


def is_code(text: str) -> bool:
    """Whether this is one identifier, path, option or hash."""
    return text.isascii() and " " not in text and bool(_CODE.search(text))


def fold(word: str) -> str:
    """`word` without case, accents or compatibility forms."""
    return word.lower() if word.isascii() else _unaccented(word).casefold().translate(_UNMARKED)


def stem(word: str) -> str:
    """The term for one folded word."""
    if not hasattr(_stemmers, "english"):
        _stemmers.english = Stemmer.Stemmer("english", 0)
    term: str = _stemmers.english.stemWord(BASE_FORMS.get(word, word)[:_LONGEST_TERM])
    return term


def highlights(text: str, terms: frozenset[str]) -> Iterator[tuple[int, int]]:
    """The start and end offsets of each part of `text` that matches one of `terms`."""
    for chunk in _CHUNK.finditer(text):
        if not _gives(chunk[0], terms):
            continue
        start = chunk.start()
        tokens = [token for token in _TOKEN.finditer(chunk[0]) if _gives(token[0], terms)]
        for token in tokens:
            for low, high in _dense_spans(token, terms) if token["dense"] else [token.span()]:
                yield start + low, start + high
        if not tokens:  # combining accents split the word, so only the whole chunk matches
            yield chunk.span()


def _chunks(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_TO_SPACES).split()


def _gives(chunk: str, terms: frozenset[str]) -> bool:
    return not terms.isdisjoint(terms_of(chunk))


def _dense_spans(token: re.Match[str], terms: frozenset[str]) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for at in range(token.start(), token.end()):
        if width := next((n for n in (2, 1) if token.string[at : at + n] in terms), 0):
            start = spans.pop()[0] if spans and spans[-1][1] >= at else at
            spans.append((start, min(at + width, token.end())))
    return spans


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def _tokens(chunk: bytes) -> Iterator[re.Match[str]]:
    text = chunk.decode()
    return _TOKEN.finditer(text if chunk.isascii() else _unaccented(text))


def _words(chunk: bytes) -> str:
    if chunk.isalnum():
        return stem(chunk.decode().lower())
    terms: list[str] = []
    for token in _tokens(chunk):
        text = token[0]
        if token["dense"]:
            terms += [text[at : at + 2] for at in range(max(len(text) - 1, 1))]
        else:
            terms += [stem(fold(part)) for part in text.split("_") if part]
    return " ".join(terms)


def _variants(chunk: bytes) -> str:
    if chunk.isalnum():  # the usual case, which needs no tokens
        is_one_word = chunk.islower() or chunk.isupper() or chunk[1:].islower()
        return "" if is_one_word or len(chunk) > _LONGEST_TERM else " ".join(_humps(chunk.decode()))
    terms: list[str] = []
    for token in _tokens(chunk):
        text = token[0]
        if token["dense"]:
            terms += text if len(text) > 1 else ""
        elif article := _ARABIC_ARTICLE.match(text):
            terms.append(stem(fold(text[article.end() :])))
        elif len(text) <= _LONGEST_TERM and not token["language"]:
            parts = [part for part in text.split("_") if part]
            if len(parts) > 1:  # so `get_user` and `getUser` find each other
                terms.append(stem(fold("".join(parts))))
            for part in parts:
                if not (part.isupper() or part[1:].islower() or part.islower()):
                    terms += _humps(part)
    return " ".join(terms)


def _humps(name: str) -> list[str]:
    """The terms for the parts of a name such as `getUserName`, if it has several."""
    humps = _CAMEL_PART.findall(name)
    return [_hump_term(hump) for hump in humps] if len(humps) > 1 else []


@lru_cache(maxsize=4096)
def _hump_term(hump: str) -> str:
    return stem(fold(hump))


STOP_TERMS = frozenset(map(stem, STOP_WORDS))

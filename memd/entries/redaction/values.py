"""Tell a secret value from a placeholder, a piece of code or a word."""

import re
from typing import NamedTuple

REDACTED = "[REDACTED]"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"


class Secret(NamedTuple):
    """A credential at `text[start:end]`. `kind` is for people, as in "GitHub token"."""

    kind: str
    start: int
    end: int


_MASK = re.compile(r"(?i:x{6})|0{16}")
_PLACEHOLDER = re.compile(
    r"""
    \[REDACTED | \*\*\* | ^\.\.\. | \.\.\.$ | […•]              # struck out
    | \$[{(][A-Za-z_{][\w .:{}()-]{0,200}$                      # ends in ${X} or $(command)
    | ://                                                       # the store that holds the secret
    | ^(?: \$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[A-Za-z_]+)(?![\w$@!#%&*])  # $TOKEN
         | [$#]?\{ | \$\( | %\w+%$ | %\(?\w*\)?s$               # a template's field
         | <[A-Za-z\ ] | \[.*\]$ | __\w+__$                     # a blank to fill in
         | \+\w+\+$ | [,)]\s                                    # the code between two strings
         | \#[0-9a-fA-F]{6}$                                    # a colour
         | \d{1,3}-\d{1,3}$ | \d{4}-\d\d-\d\d(?:T|$)            # a range or a date
         | [a-z]+(?:\.[a-z]+)+/[A-Za-z-]+$                      # a name in a namespace
         | [:@][A-Za-z_]+$                                      # a bound SQL parameter
         | [a-z_]+(?::[\w,]+)?(?:\|[a-z_]+(?::[\w,]+)?)+$       # rules, as in required|min:8
         | (?:~|\.\.?|/[A-Za-z][a-z]{2,})(?:/[\w./-]*)?$ | [A-Z]:\\ | arn:aws:  # a place
       )
    | (?i: (?<![a-z0-9])(?:x{3,}|your|example|sample|dummy|fake|insert|replace|todo)(?![a-z0-9])
         | ^x+$ | ^your | [_-]here$ | placeholder | change[_-]?(?:me|it|this) | redacted
         | ^(?:(?:[a-z]+[_\ .-])*|(?:my|the|some|new|old|test)?(?:api|access|client|auth)?)
           (?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)$   # the name of a secret
         | ^(?:true|false|none|null|undefined|string|required|optional|hidden|unset|empty)\??$
         | ^\d+-?(?:[mn]?s|[mhd]|[kmg]i?b|(?:sec|second|min|minute|hour|day|week|month|year
                                           |char|character|digit|bit|byte)s?)\+?$   # a quantity
         | ^(?:u?int|[iuv]|float|bytes|utf|base|sha|aes|md|argon|pbkdf|oauth|ed|[hre]s)
           -?\d[\d.]{0,4}(?:_t|id|array)?$ | ^1password$        # a type, algorithm or product
      )
    """,
    re.VERBOSE,
)
_IDENTIFIER = r"[A-Za-z_]++(?:\d{1,3}[A-Z]?[a-z_]*+)?"
_DOT = r"(?:[?!]?\.|::|->)"
_CALL = re.compile(
    rf"[&*!(\[]*(?:\$?\w++{_DOT})*+{_IDENTIFIER}!?[(\[<{{][\w.,:=/$*&|?{{}}()\[\]<>+-]*!?"
    r"|[&*]*\w+\(\)?|\d+<<\d+"
)
_NAME = re.compile(
    rf"""
    [&*$@]?{_IDENTIFIER}(?:{_DOT}{_IDENTIFIER})+!?                    # an attribute
    | \$[A-Za-z_]\w* | (?:[&*]|\[\])+[A-Za-z_]+ | [A-Z]+\d*(?:_[A-Z]+\d?)+  # a variable
    | [A-Z]+(?:_[A-Z]+\d?)+=.*                                        # the next setting
    | \[?[A-Z][A-Za-z]+[!?] | [\w.]*(?:Private|Public)Key | (?:[A-Z][a-z]{{2,}})+T  # a type
    | [\w./-]+\.[a-z]{{1,4}}:\d+(?:-\d+)? | [a-z0-9_.-]+/[\w./-]+\.[a-z]{{1,4}}  # a source file
    """,
    re.VERBOSE,
)
_WORD = (
    r"(?:[A-Z]?[a-z]{2,19}+(?![a-z])|[A-Z]{2,15}s?(?![a-z]|[A-Z](?![a-z]))"
    r"|OAuth|A[st]|By|Db|I[dns]|My|O[fn]|To|Up)"
)
_WORDS = re.compile(
    rf"[_.-]*(?:(?:(?:{_WORD}(?:\d{{1,4}}(?=[A-Z][a-z]{{3}}))?)++\d{{0,4}}|[A-Za-z]\d?s?|\d++)"
    r"(?:[_./:@ -]++|$))++"
)
_TOKEN_ALPHABET = re.compile(r"[\w+/=.~:|%!@#$&-]+", re.ASCII)
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_LETTER_THEN_DIGIT = re.compile(r"[^\W\d_][^\w\s]?\d")
_SENTENCE = re.compile(
    r"\b(?:an?|the|is|are|be|not|no|to|of|in|for|from|or|must|see|invalid|wrong|incorrect"
    r"|required|password|passphrase)\b|^[A-Z][a-z]+ |^\s|\s$",
)


def text_of(match: re.Match[str]) -> str:
    """Return the value that a pattern matched, without its quotes."""
    return match[match.lastgroup or 0]


def is_masked(token: str) -> bool:
    """Whether a token has its random part struck out, as documentation does."""
    return bool(_MASK.search(token))


def is_placeholder(value: str) -> bool:
    """Whether `value` stands in for a secret, describes one, or says where one is kept."""
    return is_masked(value) or bool(_PLACEHOLDER.search(value))


def is_call(value: str) -> bool:
    """Whether an unquoted `value` is a call, an index or a generic type."""
    return bool(_CALL.fullmatch(value))


def is_name(value: str) -> bool:
    """Whether an unquoted `value` names a variable, an attribute, a type or a file."""
    return bool(_NAME.fullmatch(value))


def is_sentence(value: str) -> bool:
    """Whether `value` is a message about a password, rather than a passphrase."""
    return " " in value and bool(_SENTENCE.search(value))


def is_words(value: str) -> bool:
    """Whether `value` is made of words, such as `tls-cert-v2` or `nextPageToken`."""
    return bool(_WORDS.fullmatch(value)) and len(_CASE_CHANGE.findall(value)) * 5 <= len(value)


def is_unlike_a_word(value: str) -> bool:
    """Whether `value` holds a digit or a sign, as password rules ask and ordinary words do not."""
    return bool(re.search(r"[0-9!@#$%^&*+]", value) and re.search(r"\w", value))


def is_like_a_password(value: str) -> bool:
    """Whether `value` would stand out as a password even in a sentence."""
    if len(value) < 6 or " " in value or (re.search(r"[_./:-]", value) and is_words(value)):
        return False
    return bool(_LETTER_THEN_DIGIT.search(value)) or is_random(value, 10)


def is_random(value: str, shortest: int) -> bool:
    """Whether `value` looks generated: long enough, unbroken and not made of words."""
    return (
        len(value) >= shortest
        and bool(_TOKEN_ALPHABET.fullmatch(value))
        and any(map(str.isalpha, value))
        and not is_words(value)
    )

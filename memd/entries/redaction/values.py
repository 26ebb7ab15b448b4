"""Tell a secret value from a placeholder, a piece of code or a word."""

import re
from typing import NamedTuple

REDACTED = "[REDACTED]"


class Secret(NamedTuple):
    """A credential at `text[start:end]`. `kind` is for people, as in "GitHub token"."""

    kind: str
    start: int
    end: int


_MASK = re.compile(r"(?i:x{6})|0{16}")
_PLACEHOLDER = re.compile(
    r"""
    \[REDACTED | \*\*\* | ^\.\.\. | \.\.\.$ | […•]              # struck out
    | \$[{(][A-Za-z_{][\w .:{}()-]*$                            # ends in ${X} or $(command)
    | ^(?: \$(?:env:)?(?:[A-Z_][A-Z0-9_]*|[A-Za-z_]+\d?)(?![\w$@!#%&*])  # $TOKEN
         | [$#]?\{ | \$\( | %\w+%$ | %\(?\w*\)?s$               # a template's field
         | <[A-Za-z\ ] | \[.*\]$ | __\w+__$                     # a blank to fill in
         | \+\w+\+$ | [,)]\s                                    # the code between two strings
         | \#[0-9a-fA-F]{6}$                                    # a colour
         | \d{1,3}-\d{1,3}$ | \d{4}-\d\d-\d\d(?:T|$)              # a range or a date
         | [:@][A-Za-z_]+$                                      # a bound SQL parameter
         | (?:~|\.\.?|/[A-Za-z][a-z]{2,})/[\w./-]*$ | [A-Z]:\\  # the file that holds the secret
         | \w+:// | arn:aws:                                    # or the store that does
       )
    | (?i: (?<![a-z0-9])(?:x{3,}|your|example|sample|dummy|fake|insert|replace|todo)(?![a-z0-9])
         | ^x+$ | ^your | [_-]here$ | placeholder | change[_-]?(?:me|it|this) | redacted
         | ^(?:my|the|some|new|old)?[_\ -]?(?:api|access|client|auth)?[_\ -]?
           (?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)$
         | ^(?:true|false|none|null|undefined|string|required|optional|hidden|unset|empty)$
      )
    """,
    re.VERBOSE,
)
_NAME = r"[A-Za-z_]++(?:\d{1,3}[a-z_]*+)?"
_DOT = r"(?:\??\.|::|->)"
_CODE = re.compile(
    rf"""
    [&*!(\[]*(?:\w++{_DOT})*+{_NAME}!?[(\[<][\w.,:=/$*&{{}}()\[\]<>+-]*   # a call or an index
    | [&*]?{_NAME}(?:{_DOT}{_NAME})+!?                                   # an attribute
    | (?i:u?int|[iuf]|float|bytes|utf|base|sha|aes|md|argon|pbkdf|oauth)  # a type or an algorithm
      -?\d{{1,3}}(?:_t|id)?
    | [\w./-]+\.[a-z]{{1,4}}:\d+(?:-\d+)? | [a-z0-9_.-]+/[\w./-]+\.[a-z]{{1,4}}  # a source file
    """,
    re.VERBOSE,
)
_WORD = r"(?:[A-Z]?[a-z]{2,15}+|[A-Z]{2,15}s?(?![a-z])|OAuth|A[st]|By|Db|I[dns]|My|O[fn]|To|Up)"
_WORDS = re.compile(rf"[_.-]*(?:(?:{_WORD}++\d{{0,4}}|[A-Za-z]\d?s?|\d{{1,4}})(?:[_./: -]++|$))++")
_TOKEN_ALPHABET = re.compile(r"[\w+/=.~:|%-]+", re.ASCII)
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_DIGIT_OR_SIGN = re.compile(r"[0-9!@#$%^&*+]")
_SENTENCE = re.compile(
    r"\b(?:an?|the|is|are|be|not|no|to|of|in|for|from|or|must|see|invalid|wrong|incorrect"
    r"|required|password|passphrase)\b|^[A-Z][a-z]+ |^\s|\s$",
)


def is_masked(token: str) -> bool:
    """Whether a token has its random part struck out, as documentation does."""
    return bool(_MASK.search(token))


def is_placeholder(value: str) -> bool:
    """Whether `value` stands in for a secret, or says where one is kept."""
    return is_masked(value) or bool(_PLACEHOLDER.search(value))


def is_code(value: str) -> bool:
    """Whether an unquoted `value` is an expression or a type."""
    return bool(_CODE.fullmatch(value))


def is_sentence(value: str) -> bool:
    """Whether `value` is a message about a password, rather than a passphrase."""
    return " " in value and bool(_SENTENCE.search(value))


def is_words(value: str) -> bool:
    """Whether `value` reads as a name, such as `tls-cert-v2` or `nextPageToken`."""
    return bool(_WORDS.fullmatch(value)) and len(_CASE_CHANGE.findall(value)) * 5 <= len(value)


def has_digit_or_sign(value: str) -> bool:
    """Whether `value` holds what password rules ask for and ordinary words lack."""
    return bool(_DIGIT_OR_SIGN.search(value))


def is_random(value: str, shortest: int) -> bool:
    """Whether `value` looks generated: long enough, unbroken and not made of words."""
    return (
        len(value) >= shortest
        and bool(_TOKEN_ALPHABET.fullmatch(value))
        and any(map(str.isalpha, value))
        and not is_words(value)
    )

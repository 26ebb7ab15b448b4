"""Credentials known by what stands before them: a name, an option, a URL, a header."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, cast

import re2

from memd.entries.redaction import values
from memd.entries.redaction.assignments import ASSIGNMENT, VALUE, judge_assignment
from memd.entries.redaction.values import Secret

# A value longer than this is not searched for further labels, which keeps the time linear.
_LONGEST_REREAD = 200

_GAP = r"""(?:[\s>#"',]|\\{1,2}[rn]|\+(?=\s)|//(?=\s))*+"""
_KEY_LINE = r"[A-Za-z0-9+/]{16,}+={0,2}"
_KEY_BODY = re.compile(
    rf"""(?P<bare>
    (?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment|Charset):[^\r\n\\]{{0,100}}+){{0,4}}+
    (?:{_GAP}{_KEY_LINE})++
    (?: (?:{_GAP}[\w+/=.…]++){{0,3}}{_GAP}-{{4,5}}\ ?END[A-Z0-9\ ]{{1,40}}-{{4,5}}
      | {_GAP}[A-Za-z0-9+/]{{1,15}}=++
    )?)""",
    re.VERBOSE,
)
_URL_PASSWORD = re.compile(
    r"""(?P<bare>(?!\d+[/?#,)])(?:[^\s/"`]{1,256}|[^\s@:"`]{1,256}))(?=@[\w\[$<{])"""
)
_TOKEN = re.compile(r"[`*\"']*(?P<bare>[\w~+/%-]++(?:[.|:][\w~+/%-]++)*+=*+)", re.ASCII)


class Rule(NamedTuple):
    """`label` is an RE2 pattern that ignores case; `value` reads on from where it ends.

    `judge` gets the label's offset and the value, and names the kind of secret, if it is one.
    """

    label: str
    value: re.Pattern[str]
    judge: Callable[[int, re.Match[str]], str | None]
    covers_label: bool = False


def _password(kind: str) -> Callable[[int, re.Match[str]], str | None]:
    return lambda _, match: None if values.is_placeholder(match[match.lastgroup or 0]) else kind


def _token(kind: str, shortest: int) -> Callable[[int, re.Match[str]], str | None]:
    def judge(_: int, match: re.Match[str]) -> str | None:
        value = match["bare"]
        stands_in = values.is_placeholder(value) or values.is_code(value)
        return kind if values.is_random(value, shortest) and not stands_in else None

    return judge


_RULES = (
    Rule(
        r"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+",
        _KEY_BODY,
        lambda *_: "private key",
        covers_label=True,
    ),
    Rule(r"://[\w.%+@${}<>-]*:", _URL_PASSWORD, _password("password in a URL")),
    Rule(r"\bbearer[ \t]+", _TOKEN, _token("bearer token", 8)),
    Rule(
        r"""authorization["'\]*]*[ \t]*[:=,][ \t"'`*]*(?:(?:basic|token|bot|apikey)[ \t]+)?""",
        _TOKEN,
        _token("authorization header", 8),
    ),
    Rule(r"[?&;](?:sig|x-amz-signature|x-goog-signature)=", _TOKEN, _token("URL signature", 20)),
    Rule(
        r"hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/",
        _TOKEN,
        _token("webhook URL", 20),
    ),
    Rule(
        r"\b(?:session_?id|sessid|phpsessid|jsessionid|connect\.sid)=",
        _TOKEN,
        _token("session cookie", 20),
    ),
    Rule(
        r"\b(?:mysql\w*|mariadb)(?: +\w+)?(?: +-\S+(?: +[^\s|;&-]\S*)?)*? +"
        r"""(?-i:-p)(?:\B|["'])"""
        r"|\b(?:sshpass|docker login(?: +\S+){0,4}?) +(?-i:-p) *"
        r"|\bredis-cli(?: +\S+){0,6}? +-a +"
        r"""|\bcurl(?:\s+[^\s|;&]+){0,12}?\s+(?-i:-u|--user)[ =]?["']?[\w.@${}-]+:""",
        VALUE,
        _password("password in a command"),
    ),
    Rule(
        r"(?:(?-i:IDENTIFIED)|(?:'|\buser \S+) identified) (?:with \w+ )?by +"
        r"|\b(?:with|encrypted|login) password +"
        r"|\bconvertto-securestring +(?:-string +)?",
        re.compile(r"""(?P<quote>["'])(?P<quoted>[^"'\r\n]++)(?P=quote)"""),
        _password("password in a command"),
    ),
    Rule(ASSIGNMENT, VALUE, judge_assignment),
)


def find_labelled(text: str, narrow: bytes) -> Iterator[Secret]:
    """Find labelled values. One pass over the text says which rules are worth running."""
    present = cast("list[int] | None", _all_labels().Match(narrow))  # the stubs say bool
    for index in sorted(present or ()):
        yield from _apply(_RULES[index], text, narrow)


def _apply(rule: Rule, text: str, narrow: bytes) -> Iterator[Secret]:
    read_to = 0
    for label in _label(rule.label).finditer(narrow):
        if label.end() < read_to or not (value := rule.value.match(text, label.end())):
            continue
        start, end = value.span(value.lastgroup or 0)
        if kind := rule.judge(label.start(), value):
            yield Secret(kind, label.start() if rule.covers_label else start, end)
        if kind or end - start > _LONGEST_REREAD:
            read_to = end


@cache
def _label(pattern: str) -> re2._Regexp[bytes]:
    return re2.compile(f"(?i){pattern}".encode())


@cache
def _all_labels() -> re2.Set:
    labels = re2.Set.SearchSet()
    for rule in _RULES:
        labels.Add(f"(?i){rule.label}")
    labels.Compile()
    return labels

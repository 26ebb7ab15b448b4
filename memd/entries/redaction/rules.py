"""The rules that find credentials, and the search that applies them in linear time."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, cast

import re2

from memd.entries.redaction import assignments, tokens, values
from memd.entries.redaction.assignments import QUOTED, VALUE
from memd.entries.redaction.values import Secret

type Judge = Callable[[str, re.Match[str]], str | None]

# A value longer than this is not searched for further labels, which keeps the time linear.
_LONGEST_REREAD = 200
_ESCAPED_LINE_END = re.compile(rb"\\n")

_GAP = r"""(?:[\s>#"',]|\\{1,2}[rn]|\+(?=\s)|//(?=\s))*+"""
_KEY_HEADER = r"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+"
_PRIVATE_KEY = re.compile(
    rf"(?i:{_KEY_HEADER})"
    rf"(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment|Charset):[^\r\n\\]{{0,100}}+){{0,4}}+"
    rf"(?:{_GAP}[A-Za-z0-9+/]{{16,}}+={{0,2}})++"
    rf"(?:(?:{_GAP}[\w+/=.…]++){{0,3}}{_GAP}-{{4,5}} ?END[A-Z0-9 ]{{1,40}}-{{4,5}}"
    rf"|{_GAP}[A-Za-z0-9+/]{{1,15}}=++)?"
)
_URL_PASSWORD = re.compile(
    r"""(?!\d+[/?#,)])(?:[^\s/"`]{1,256}|[^\s@:"`]{1,256})(?=@[\w\[$<{])(?!@sha\d+:)"""
)
_WORD = re.compile(r"[`*\"']*(?P<bare>[\w~+/%-]++(?:[.|:][\w~+/%-]++)*+=*+)", re.ASCII)
_SESSION_ID = re.compile(rf"(?![\w-]{{0,40}}{values.UUID}){_WORD.pattern}", re.ASCII)
_ALL = re.compile(".+")
_ARGUMENTS = r"(?: +[^\s|;&]+){0,10}?"


class Rule(NamedTuple):
    """One way in which a credential shows itself.

    `label` is an RE2 pattern that ignores case. `value` reads on from its end, or from the start
    of its group if it has one. Without `value`, that group is the credential. `judge` gets the
    label's text and the value, and names the kind of credential, if it is one.
    """

    label: str
    value: re.Pattern[str] | None
    judge: Judge


def _password(label: str, match: re.Match[str]) -> str | None:
    password = values.text_of(match)
    # A password that repeats the user's name is a default, and the name shows it anyway.
    is_default = f"{password}:" in label
    return None if is_default or values.is_placeholder(password) else "password"


def _if_it_looks_like(kind: str, test: Callable[[str], bool]) -> Judge:
    def judge(_: str, match: re.Match[str]) -> str | None:
        value = values.text_of(match)
        stands_in = values.is_placeholder(value) or values.is_name(value) or values.is_call(value)
        return kind if test(value) and not stands_in else None

    return judge


def _random(kind: str, shortest: int) -> Judge:
    return _if_it_looks_like(kind, lambda value: values.is_random(value, shortest))


_like_a_password = _if_it_looks_like("password", values.is_like_a_password)

_SHAPES = (
    Rule(tokens.TOKEN, None, lambda _, match: tokens.provider_of(match[0])),
    Rule(f"({_KEY_HEADER})", _PRIVATE_KEY, lambda *_: "private key"),
)
_CONTEXTS = (
    Rule(r"://[\w.%+@${}<>-]*:", _URL_PASSWORD, _password),
    Rule(r"\b\w+:([^\s:/]+)@(?:tcp|unix)\(", None, lambda _, match: _password("", match)),
    Rule(r"https?://([\w-]{20,})(?::x-oauth-basic|:)?@", None, _random("token in a URL", 20)),
    Rule(r"\bbearer[ \t]+", _WORD, _random("bearer token", 8)),
    Rule(
        r"""authorization["'\]*]*[ \t]*[:=,][ \t"'`*]*(?:(?:basic|token|bot|apikey|ssws) +)?""",
        _WORD,
        _random("authorization header", 8),
    ),
    Rule(r"[?&;](?:sig|x-amz-signature|x-goog-signature)=", _WORD, _random("URL signature", 20)),
    Rule(
        r"hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/",
        _WORD,
        _random("webhook URL", 20),
    ),
    Rule(r"(?:sess(?:ion)?(?:id)?|\bsid)=", _SESSION_ID, _random("session cookie", 20)),
    Rule(r"cookie: (?:[^\s;]+; )*?[\w.-]*sess[\w.-]*=", _WORD, _random("session cookie", 20)),
    Rule(
        r"\b(?:mysql\w*|mariadb)(?: +\w+)?(?: +-\S+(?: +[^\s|;&-]\S*)?)*? +"
        r"""(?-i:-p)(?:\B|["'])"""
        rf"|\b(?:sshpass|(?:docker|podman|az|oc) login{_ARGUMENTS}) +(?-i:-p) *"
        rf"|\bredis-cli{_ARGUMENTS} +-a +"
        r"""|\bcurl(?:\s+[^\s|;&]+){0,12}?\s+(?-i:-u|--user)[ =]?["']?[\w.@${}-]+:""",
        VALUE,
        _password,
    ),
    # Other commands use these options for other things too, so the value must look the part.
    Rule(
        r" (?:-u|--user(?:name)?)[ =]\S+ +(?:-[\w-]+ \S+ +)*?-p +|\bldap\w+ (?:\S+ +)*?-w +",
        VALUE,
        _like_a_password,
    ),
    # A user's name and then the password: in prose, in a call, in Oracle's and in .pgpass's form
    Rule(
        r"\b(?:creds|credentials|login)(?::| are| is) `?[\w.@-]+`?(?::| / )",
        VALUE,
        _like_a_password,
    ),
    Rule(
        r"(?:auth|login|credentials?|getconnection\([^,()\n]+,)(?: ?= ?)?[( ] ?"
        r"""["'][\w.@-]+["'], ?""",
        QUOTED,
        _like_a_password,
    ),
    Rule(r"(?:\bsqlplus |jdbc:oracle:\w+:)\w+/([^\s@]+)@", None, _like_a_password),
    Rule(r"(?m)^[\w.*-]+:(?:[56]\d{3}|\*):[\w*-]+:[a-z][\w-]*:(\S+)\r?$", None, _like_a_password),
    # The value comes first, and what follows says that it is a password.
    Rule(
        r"""\becho (?:-n )?["']?(?:\w+:)?([^\s"']+)["']? ?\| ?"""
        r"(?:sudo (?-i:-S)|(?:sudo )?chpasswd|[^|\n]*--password-stdin)",
        None,
        _like_a_password,
    ),
    Rule(
        r"""\bus(?:e|ing) [`"']?([^\s`"']+)[`"']? as (?:\w+ ){0,2}(?:password|api key)\b""",
        None,
        _like_a_password,
    ),
    Rule(
        r"\b(?:psk|passwort|kennwort|wachtwoord|contrase.a|senha|mot de passe) ?[:=]",
        VALUE,
        _like_a_password,
    ),
    Rule(
        r"(?:(?-i:IDENTIFIED)|(?:'|\buser \S+) identified) (?:with \w+ )?by +"
        r"|\b(?:with|encrypted|login) password +"
        r"|\bconvertto-securestring +(?:-string +)?",
        QUOTED,
        _password,
    ),
)
# Each table has its own automaton. One for all would outgrow RE2's cache and run 7 times slower.
_TABLES = (_SHAPES, _CONTEXTS, tuple(Rule(*form) for form in assignments.FORMS))


def apply_rules(text: str) -> Iterator[Secret]:
    """Yield what each rule finds. One pass for each table says which of its rules to run."""
    # With one byte for each character, offsets into the bytes are offsets into `text`. An escaped
    # line end, as in pasted JSON, is blanked so that it does not run into the word after it.
    narrow = _ESCAPED_LINE_END.sub(b"??", text.encode("ascii", "replace"))
    for rules, labels in zip(_TABLES, _label_sets(), strict=True):
        present = cast("list[int] | None", labels.Match(narrow))  # the stubs say bool
        for index in sorted(present or ()):
            yield from _apply(rules[index], text, narrow)


def _apply(rule: Rule, text: str, narrow: bytes) -> Iterator[Secret]:
    read_to = 0
    for label in _compiled(rule.label).finditer(narrow):
        start, end = label.span(1) if label.re.groups else (label.end(), len(text))
        if start < read_to:
            continue
        match = rule.value.match(text, start) if rule.value else _ALL.match(text, start, end)
        if not match:
            continue
        start, end = match.span(match.lastgroup or 0)
        if kind := rule.judge(text[label.start() : label.end()], match):
            yield Secret(kind, start, end)
        if kind or end - start > _LONGEST_REREAD:
            read_to = end


@cache
def _compiled(label: str) -> re2._Regexp[bytes]:
    return re2.compile(f"(?i){label}".encode())


@cache
def _label_sets() -> list[re2.Set]:
    sets = [re2.Set.SearchSet() for _ in _TABLES]
    for rules, labels in zip(_TABLES, sets, strict=True):
        for rule in rules:
            labels.Add(f"(?i){rule.label}")
        labels.Compile()
    return sets

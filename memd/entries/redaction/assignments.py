"""Values given to a name such as `password` or `API_KEY`, in code, settings, commands or prose."""

import re
from typing import NamedTuple, Self

from memd.entries.redaction import values

_NOUN = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|credentials?|auth)"
    r"(?:[_-]?(?:\d+|prod|production|staging|dev|test|live|old|new|base|value|data))?"
)
_SEPARATORS = (
    r"""(?:\\?["'])?[`*\]]*[ \t]*(?::[ \t]*&?\w+[ \t]*=|:=|=>|\?=|[:=]| \| )""",
    r"""["`*]*(?: (?:for|of|on|to)(?: [\w.@`'-]+){1,4}?)?(?: (?:is|was)(?: now)?:?|:) """,
    r"""["']? value=|\r?\n[ \t]*value:|>|[ \t]+\B""",
)
ASSIGNMENT = (
    rf"(?:[_-]|api ?)?{_NOUN}(?:{'|'.join(_SEPARATORS)})"
    # A bare space after any noun would match much of all prose.
    rf"|(?:[_-]{_NOUN}|password|api ?key|token)[ \t]"
)

_CJK = r"\u2013-\u2025\u3000-\u9fff\uff00-\uffef"  # with dashes and quotes: they need no space
VALUE = re.compile(
    rf"""
    (?:\*\*(?=\s))?[^\S\r\n]*+(?:\*\*(?!\*))?(?:`(?=["']))?(?:[NLb@](?=["']))?
    (?: \\"(?P<escaped>[^"\\\r\n]++)\\"
      | "(?P<double>(?:[^"\\\r\n]|\\.)++)"
      | '(?P<single>[^'\r\n]++)'
      | [“‘](?P<curly>[^“”‘’\r\n]++)[”’]
      | [`"']?(?P<bare>(?![=:>|]|--[a-z]{2})
          (?: [^\s"'`,;&<\\*.)\]}}|{_CJK}]
            | ;(?=\w)(?![\w\ ]{{1,40}}=)
            | &(?![\w.-]{{1,40}}=|&) | <(?!/|br) | \\(?![nr"\s]) | \*(?!\*(?!\w))
            | [.,)\]}}|](?=[^\s"'`.,;)\]}}|*])(?![\w-]{{1,40}}=[^=\s]) | \.\.\.
          )++
        )
    )
    """,
    re.VERBOSE,
)

_SHORTEST = 4
_LONGEST_NAME = 60
_LABEL = re.compile(r"(?P<noun>[\w-]+(?: key)?)(?P<separator>.*)", re.IGNORECASE | re.DOTALL)
_NAME_BACKWARDS = re.compile(r"(?: (?=[A-Za-z]))?[\w-]*", re.ASCII)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[ -]")
_ASSIGNS = re.compile(r"""[\\"'`*\]]*\s*(?:value)?[:=?>]""")
_NOT_SECRET = re.compile(
    r"public|publishable|page_token|continuation|cancel|idempot|cache_key|(?:^|_)"
    r"(?:pub|gpg|host|next|sync|partition|sort|[be]os|pad|unk|max|min|num)_?(?:key|token)"
)
_KINDS = {
    "password": re.compile(r"pass(?:word|wd|phrase|code)|(?:_|^|db|pg|ssh)(?:pass|pwd?)(?![a-z])"),
    "API key": re.compile(r"(?:api|app|access|account|subscription|license)_?key"),
    "secret key": re.compile(r"(?:secret|private|auth|signing|encryption|master|client)_?key"),
    "secret": re.compile(r"secret"),
    "token": re.compile(r"token"),
    "credential": re.compile(r"(?:_|^)(?:key|auth|credential)"),
}
_DIGEST = re.compile(r"(?:[\w-]+[:-])?[0-9a-fA-F]{7,}|[0-9a-fA-F-]{36}|(?i:sha\d+)[:-].*")
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z]+\d?)+")
_VARIABLE = re.compile(
    rf"""(?=.{{1,{_LONGEST_NAME}}}$)
    (?: {_CONSTANT.pattern} | [&*][A-Za-z_]+ | (?i:[a-z_]*(?:_pass|_pwd|password_)[a-z_]*\d?)
      | [\w.]*(?:Private|Public)Key\w*\(? | [A-Za-z]+Token[A-Z]?
    )""",
    re.VERBOSE,
)
_PASSWORD_IN_PROSE = re.compile(r"(?=.{6}).*[A-Za-z]\W?\d")


class _Label(NamedTuple):
    name: str  # all of it, as in "DB_PASSWORD" or "--api-key"
    separator: str
    before: str  # the character before the name

    @classmethod
    def read(cls, text: str, start: int, end: int) -> Self:
        behind = text[max(0, start - _LONGEST_NAME) : start][::-1]
        prefix = _NAME_BACKWARDS.findall(behind)[0]
        noun, separator = _LABEL.findall(text[start:end])[0]
        if prefix.startswith(" ") and noun.lower() not in {"key", "token"}:
            prefix = ""  # only these two take the word before them, as in "access key"
        return cls(prefix[::-1] + noun, separator, behind[len(prefix) :][:1])

    @property
    def kind(self) -> str | None:
        words = _WORD_BREAK.sub("_", self.name).lower()
        if _NOT_SECRET.search(words):
            return None
        return next((kind for kind, pattern in _KINDS.items() if pattern.search(words)), None)

    @property
    def assigns(self) -> bool:
        """Whether a value must follow, as it need not in prose or a table."""
        return self.name.startswith("-") or bool(_ASSIGNS.match(self.separator))

    @property
    def is_setting(self) -> bool:
        """Whether a bare word here is text, as in a `.env` file, a URL or an option."""
        if self.separator == ":":
            return self.name.isupper() and "_" in self.name
        return self.separator == "=" and (
            self.name.isupper() or self.name.startswith("-") or self.before in {";", "?", "&"}
        )


def judge_assignment(label_start: int, match: re.Match[str]) -> str | None:
    """Name the kind of secret in a value. The weaker the label, the more the value must show."""
    value, quoted = match[match.lastgroup or 0], match.lastgroup != "bare"
    if len(value) < _SHORTEST or values.is_placeholder(value):
        return None
    label = _Label.read(match.string, label_start, match.start())
    if label.separator == ">" and not match.string.startswith("</", match.end()):
        return None
    kind = label.kind
    if quoted:
        literal = label.assigns or " is" in label.separator
    else:
        is_argument = match.string.startswith((",", ")"), match.end())
        tight = kind == "password" and label.separator == "=" and not is_argument
        literal = label.is_setting or tight
        # `PASSWORD=john.doe99` only looks like code.
        if values.is_code(value) and not (tight and label.is_setting and re.search(r"\d", value)):
            return None
        if _VARIABLE.fullmatch(value) and not label.is_setting:
            return None
    judge = _is_password if kind == "password" else _is_key
    return kind if kind and judge(value, label, literal=literal) else None


def _is_password(value: str, label: _Label, *, literal: bool) -> bool:
    if literal:
        return not values.is_sentence(value)
    vague = label.name.lower() in {"pass", "pwd", "pw"}  # alone, a verb and a folder
    if " " in value or not any(map(str.isalnum, value)) or (vague and not label.assigns):
        return False
    if label.assigns and not vague:
        return values.has_digit_or_sign(value) or values.is_random(value, 12)
    return bool(_PASSWORD_IN_PROSE.match(value)) and not ("-" in value and values.is_words(value))


def _is_key(value: str, label: _Label, *, literal: bool) -> bool:
    if label.kind == "credential":
        return values.is_random(value, 20) and (label.is_setting or not _DIGEST.fullmatch(value))
    if not label.assigns:
        return values.is_random(value, 16)
    if len(value) < 6 or " " in value or _CONSTANT.fullmatch(value):
        return False
    if values.is_words(value):
        # A "token" may be a parser's, and a "secret" the name of one.
        plainly_secret = label.kind != "token" and (label.kind != "secret" or label.name.isupper())
        return literal and (plainly_secret or values.has_digit_or_sign(value))
    mixed = values.has_digit_or_sign(value) and any(map(str.isalpha, value))
    return mixed or values.is_random(value, 12)

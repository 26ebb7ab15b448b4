"""Values given to a name such as `password` or `API_KEY`, in code, settings, commands or prose."""

import re

from memd.entries.redaction import values

_NOUN = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|credentials?|auth)"
    r"(?:[_-]?(?:\d+|prod|production|staging|dev|test|live|old|new|base|value|data))?"
)
_SEPARATORS = (
    r"""(?:\\?["'])?[`*\]]*[ \t]*(?::[ \t]*&?\w+[ \t]*=|:=|=>|\?=|[:=|])""",
    r"""["`*]*(?: (?:for|of|on|to)(?: [\w.@`'-]+){1,4}?)?(?: (?:is|was)(?: now)?:?|:) """,
    r"""["']? value=|\r?\n[ \t]*value:|>|[ \t]+\B""",
)
ASSIGNMENT = rf"{_NOUN}(?:{'|'.join(_SEPARATORS)})|(?:[_-]{_NOUN}|password|api ?key|token)[ \t]"

_CJK = r"\u2013-\u2025\u3000-\u9fff\uff00-\uffef"  # with dashes and quotes: they need no space
VALUE = re.compile(
    rf"""
    (?:\*\*(?=\s))?[^\S\r\n]*+(?:\*\*(?!\*))?(?:`(?=["']))?(?:[NLbr@](?=["']))?
    (?: \\"(?P<escaped>[^"\\\r\n]++)\\"
      | "(?P<double>(?:[^"\\\r\n]|\\.)++)"(?!\w)
      | '(?P<single>[^'\r\n]++)'(?!\w)
      | [“‘](?P<curly>[^“”‘’\r\n]++)[”’]
      | [`"']?(?P<bare>(?![=:>|])
          (?: [^\s"'`,;&<\\*.)\]}}|{_CJK}]
            | &(?![\w.-]{{1,40}}=|&) | <(?!/|br) | \\(?![nr"\s]) | \*(?!\*(?!\w))
            | [.,)\]}}|](?=[^\s"'`.,;)\]}}|*])(?![\w-]{{1,40}}=[^=\s]) | \.\.\.
          )++
        )
    )
    """,
    re.VERBOSE,
)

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
_VARIABLE = re.compile(
    r"[&*]?(?:[A-Z]+(?:_[A-Z]+\d?)+|(?i:[a-z_]*(?:password|pwd|_pass)[a-z_]*\d?))"
)


def judge_assignment(label_start: int, match: re.Match[str]) -> str | None:
    """Name the kind of secret in a value. The plainer the label, the more the value must show."""
    text, value = match.string, match[match.lastgroup or 0]
    name, separator, before = _read_label(text, label_start, match.start())
    words = _WORD_BREAK.sub("_", name).lower()
    kind = next((kind for kind, pattern in _KINDS.items() if pattern.search(words)), None)
    quoted = match.lastgroup != "bare"
    if not kind or _NOT_SECRET.search(words) or values.is_placeholder(value):
        return None
    if not quoted and (values.is_code(value) or _VARIABLE.fullmatch(value)):
        return None

    if separator == ">" and not text.startswith("</", match.end()):
        return None

    is_option = name.startswith("-")
    assigned = is_option or bool(_ASSIGNS.match(separator))
    # In a settings file, a connection string or an option, a bare word is text, not a variable.
    is_setting = separator == "=" and (name.isupper() or is_option or before in {";", "?", "&"})
    is_setting |= separator == ":" and name.isupper() and "_" in name
    literal = is_setting or (assigned and quoted)
    if kind == "password":
        # Alone, "pass" is a verb and "pwd" a folder.
        vague = words in {"pass", "pwd", "pw"} and not literal
        found = _is_password(value, literal=literal, assigned=assigned and not vague)
        found &= assigned or not vague
    elif kind == "credential":
        found = values.is_random(value, 20) and (is_setting or not _DIGEST.fullmatch(value))
    elif assigned:
        found = values.is_random(value, 8) or _is_chosen_key(value, kind, literal=literal)
    else:
        found = values.is_random(value, 16)
    return kind if found else None


def _read_label(text: str, start: int, end: int) -> tuple[str, str, str]:
    """Return the whole name that ends in the label, what follows it, and the character before."""
    behind = text[max(0, start - _LONGEST_NAME) : start][::-1]
    prefix = _NAME_BACKWARDS.findall(behind)[0]
    noun, separator = _LABEL.findall(text[start:end])[0]
    if prefix.startswith(" ") and noun.lower() not in {"key", "token"}:
        prefix = ""
    return prefix[::-1] + noun, separator, behind[len(prefix) : len(prefix) + 1]


def _is_password(value: str, *, literal: bool, assigned: bool) -> bool:
    if literal:
        return len(value) >= 4 and not values.is_sentence(value)
    if " " in value or not any(map(str.isalnum, value)):
        return False
    if assigned:
        return (len(value) >= 5 and values.has_digit_or_sign(value)) or values.is_random(value, 12)
    return len(value) >= 6 and bool(re.search(r"[A-Za-z]\W?\d", value))


def _is_chosen_key(value: str, kind: str, *, literal: bool) -> bool:
    """Whether `value` is a key that a person made up. A "token" is as often a parser's."""
    if len(value) < 6 or " " in value or _VARIABLE.fullmatch(value):
        return False
    if values.is_words(value):
        return literal and (values.has_digit_or_sign(value) or kind in {"secret key", "API key"})
    return values.has_digit_or_sign(value) and any(map(str.isalpha, value))

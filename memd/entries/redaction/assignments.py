"""Values given to a name such as `password` or `API_KEY`, in code, settings, commands or prose.

The less surely the text gives the name a literal value, the more that value must look like a
credential. `DB_PASSWORD=swordfish` is one, and `password: swordfish` may well be a variable.
"""

import re

from memd.entries.redaction import values

_NOUN = (
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key|credentials?|auth)"
    r"(?:[_-]?(?:\d+|prod|production|staging|dev|test|live|old|new|base|value|data))?"
)
# Labels are matched on ASCII, where a question mark stands for any other sign, such as an arrow.
# A name takes in the word before it, as in "access key", and the sign that shows a URL's query.
_NAME = rf"(?:[?&;]|[a-z]+ )?[\w-]*{_NOUN}"
_OPERATOR = (
    r"""(?:\\?["'])?[`*\]]*[ \t]*(?::[ \t]*&?\w+[ \t]*=|:=|:-|=>|<- |\?=|[:=])"""
    r"""|["']? value=|\r?\n[ \t]*value:"""
)
_MENTION = (
    rf"""{_NAME}["`*]*(?:(?: (?:for|of|on|to)(?: [\w.@`'-]+){{1,4}}?)?"""
    r"(?: \([^()\n]{1,30}\))?(?: (?:is|was)(?: now| set to)?:?|:|'s| to| [|?-]| ->) |\?|[ \t]+\B)"
    rf"|[\w-]*(?:[_-]{_NOUN}|password|(?:require|store)pass|api ?key|token)[ \t]"
)
_LABEL = re.compile(rf"(?P<name>{_NAME})(?![\w-])(?P<separator>.*)", re.IGNORECASE | re.DOTALL)

_CJK = r"\u2013-\u2025\u3000-\u9fff\uff00-\uffef"  # these, like dashes and quotes, end a word
_QUOTED = r"""
      \\"(?P<escaped>[^"\\\r\n]++)\\"
    | "(?P<double>(?:[^"\\\r\n]|\\.)++)"
    | '(?P<single>[^'\r\n]++)'
    | [“‘](?P<curly>[^“”‘’\r\n]++)[”’]
"""


def _value(next_field: str, end: str = "") -> re.Pattern[str]:
    """Match a quoted or a bare value. A bare one stops where `next_field` starts."""
    return re.compile(
        rf"""
        (?:\*\*(?=\s))?[^\S\r\n]*+(?:\*\*(?!\*))?(?:`(?=["']))?(?:[NLb@](?=["']))?
        (?: {_QUOTED}
          | [`"']?(?P<bare>(?![=:>|]|--[a-z]{{2}})
              (?: (?!{next_field})
                  (?: [^\s"'`,;&<\\*.)\]}}|{_CJK}] | ;(?=\w) | &(?!&) | <(?!/|br) | \\(?![nr"\s])
                    | \*(?!\*(?!\w)) | [.,)\]}}|](?=[^\s"'`.,;)\]}}|*]) | \.\.\.
                  )
              )++
            )
        ){end}""",
        re.VERBOSE,
    )


_FIELD = r";[\w\ ]{1,40}=|[.,)\]}|][\w-]{1,40}=[^=\s]"
QUOTED = re.compile(_QUOTED, re.VERBOSE)
VALUE = _value(rf"{_FIELD}|&[\w.-]{{1,40}}=")
_VARIABLE_VALUE = _value(_FIELD)

_LONGEST_LABEL = 120
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[ ?&;-]")
_NOT_SECRET = re.compile(
    r"public|publishable|page_token|continuation|cancel|idempot|cache_key|(?:^|_)"
    r"(?:pub|gpg|host|next|sync|partition|sort|[be]os|pad|unk|max|min|num)_?(?:key|token)"
)
_ACCOUNT = r"db|pg|sql|ssh|ftp|smtp|mail|redis|mongo|ldap|user|admin|root|auth|login|proxy|store"
_KINDS = {
    "password": re.compile(
        rf"pass(?:word|wd|phrase|code)|(?:{_ACCOUNT}|require)_?(?:pass|pwd?)(?![a-z])"
    ),
    "API key": re.compile(r"(?:api|app|access|account|subscription|license)_?key"),
    "secret key": re.compile(r"(?:secret|private|auth|signing|encryption|master|client)_?key"),
    "secret": re.compile(r"secret"),
    "token": re.compile(r"token"),
    "credential": re.compile(r"(?:_|^)(?:key|auth|credential)"),
}
# Without an account's name, "pass" may be a verb or a stage, and "pwd" a folder.
_MAYBE_PASSWORD = re.compile(r"(?:_|^)(?:pass|pwd?)(?![a-z])")
_DIGEST = re.compile(rf"(?:[\w.-]+[:-])?[0-9a-fA-F]{{7,}}|{values.UUID}|(?i:sha\d+)[:-].*")
_COMMIT = re.compile(r"[0-9a-f]{7,12}")
_PREPOSITION = re.compile(r"\b(?:for|in|with|to|about) (?:(?:the|an?|this|our) )?$")
_CHANGE = re.compile(r"(?i)\b(?:(?:re)?set|chang|updat|rotat)\w*(?: \S+){0,4} ?$")
_CODE_BEFORE = re.compile(r"(?:\$|#define\s+|\breturn [\w.]*)$")
_JOINED = re.compile(r"[:|]|\b(?:is|was)\b")
_FIRST_ARGUMENT = re.compile(r"""\w\(\s*["'][\w. -]*$""")
_NAMES_A_SECRET = re.compile(r"(?i:pass|pwd?|secret|token|key|hash)")


class _Assignment:
    """A name, what separates it from its value, and that value."""

    def __init__(self, label: str, match: re.Match[str]) -> None:
        [(name, self.separator)] = _LABEL.findall(label[-_LONGEST_LABEL:])[:1] or [("", "")]
        self.name = name.rpartition(" ")[2]
        self.words = _WORD_BREAK.sub("_", name if name.lower().endswith("key") else self.name)
        self.words = self.words.lower()
        self.value, self.is_quoted = values.text_of(match), match.lastgroup != "bare"
        start = max(0, match.start() - len(self.name + self.separator))
        self.before = match.string[max(0, start - _LONGEST_LABEL) : start]
        self.after = match.string[match.end() : match.end() + 2]

    @property
    def is_setting(self) -> bool:
        """Whether a bare word here is text, as in a `.env` file, a URL or an option."""
        if self.separator == ":":
            return self.name.isupper() and "_" in self.name
        return self.separator in {"=", ":-"} and (self.name.isupper() or self.name[:1] in "-;?&")

    @property
    def is_code(self) -> bool:
        """Whether the value is a type, a variable or another expression."""
        value = self.value
        if self.is_quoted:
            return False
        if value.startswith("+") and values.is_words(value[1:]):  # as in "token: "+name
            return True
        if self.is_setting:  # where `john.doe99` and `$uperSecret9` only look like names
            return values.is_call(value) or (
                values.is_name(value) and not re.search(r"[\d!]", value)
            )
        in_code = "_" in value or self.after.startswith((",", ";", ")", "}", " }"))
        is_variable = in_code and _NAMES_A_SECRET.search(value) and values.is_words(value)
        return bool(is_variable) or values.is_call(value) or values.is_name(value)

    def judge(self, *, assigned: bool, literal: bool) -> str | None:
        """Name the kind of credential that the value is, if it is one."""
        value = self.value
        if len(value) < 4 or _NOT_SECRET.search(self.words) or values.is_placeholder(value):
            return None
        if value.lower() in self.words or self.is_code:  # as in `POSTGRES_PASSWORD=postgres`
            return None
        kind = next((kind for kind, name in _KINDS.items() if name.search(self.words)), None)
        if kind is None:
            is_test_result = self.name == "PASS" and self.separator.startswith(":")
            if is_test_result or not _MAYBE_PASSWORD.search(self.words):
                return None
            kind, assigned, literal = "password", False, literal and self.name.lower() == ";pwd"
        # People choose passwords and named secrets, so these can be any text. Machines make keys.
        is_chosen = kind == "password" or ("secret" in kind and self.name.lower() != "secret")
        if literal and is_chosen and (kind == "password" or self.name.isupper()):
            found = not values.is_sentence(value)
        elif kind == "password":
            found = values.is_like_a_password(value) or (
                assigned and values.is_unlike_a_word(value)
            )
        elif kind == "credential":
            found = values.is_random(value, 20) and (
                self.is_setting or not _DIGEST.fullmatch(value)
            )
        elif literal:
            found = len(value) >= 8 and (
                values.is_random(value, 8) or values.is_like_a_password(value)
            )
        else:
            found = values.is_random(value, 8 if assigned else 16) and not _COMMIT.fullmatch(value)
        return kind if found else None


def _assigned(label: str, match: re.Match[str]) -> str | None:
    found = _Assignment(label, match)
    is_argument = found.after.startswith((",", ")"))
    is_tight = found.separator == "=" and "pass" in found.words and not is_argument
    return found.judge(assigned=True, literal=found.is_quoted or found.is_setting or is_tight)


def _mentioned(label: str, match: re.Match[str]) -> str | None:
    found = _Assignment(label, match)
    verb = found.separator.split()[-1:]
    # The verb in "pass `--force`" is no label, nor is the variable in "$TOKEN next".
    if found.name.lower() == "pass" and not _JOINED.search(found.separator):
        return None
    if found.separator == "?":  # a URL's query, as in /reset-password?step=2of3
        return None
    if _CODE_BEFORE.search(found.before) and not found.is_quoted:
        return None
    if verb == ["to"] and not _CHANGE.search(found.before):
        return None
    # "The fix for the token is" goes on to name a commit, not the token.
    if _PREPOSITION.search(found.before) and _DIGEST.fullmatch(found.value):
        return None
    # Only a call pairs a name with its value. In a list, the next string is just the next item.
    if "," in found.separator and not _FIRST_ARGUMENT.search(found.before):
        return None
    literal = found.is_quoted and verb in (["is"], ["was"], ["to"])
    return found.judge(assigned=found.name.startswith("-"), literal=literal)


# Each form is an RE2 pattern for the label, a pattern for the value after it, and their judge.
FORMS = (
    # NAME=value, where an ampersand belongs to the value, unlike in a URL
    (
        rf"(?:^|[\s`])(?-i:[A-Z0-9_]*{_NOUN.upper().replace(r'\D', r'\d')})=",
        _VARIABLE_VALUE,
        _assigned,
    ),
    (rf"{_NAME}(?:{_OPERATOR})", VALUE, _assigned),
    (rf"{_NAME}>", _value("<", end="(?=</)"), _assigned),
    # The password for staging is value; | password | value |; --password value
    (_MENTION, VALUE, _mentioned),
    # setPassword("value"), define("PASSWORD", "value"), env.PASSWORD || "value"
    (rf"""{_NAME}(?:\(|["'], ?|["'\])]* (?:\|\||\?\?|or) )""", QUOTED, _mentioned),
    # A value that stands alone on the line below its name, perhaps in a code block
    (
        rf"{_NAME}[`*]*(?: is)?:?(?: [|>]-?)?[`*]*[ \t]*\r?\n\s*(?:```\w*\r?\n)?",
        _value(_FIELD, end=r"(?=[`*.]*[ \t]*(?:[\r\n]|$))"),
        _mentioned,
    ),
)

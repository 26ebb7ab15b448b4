"""Parses a search, whether it was typed or pasted. Nothing is a syntax error."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from memd.errors import TooLargeError
from memd.index.text.failures import error_lines

MAX_QUERY_CHARS = 20_000
LETTERS = re.compile(r"(?<![^\W_])[^\W\d_]++(?!\d)")  # a word, with no digit on it
_MAX_DEPTH = 16
_DEFAULT_NEARNESS = 10
_OPERATORS = frozenset({"AND", "OR", "NOT"})
_HAS_OPERATOR = re.compile(r"(?<![^\s()])(?:AND|OR|NOT)(?![^\s(])")
_FIELD_NAMES = ("type", "tag", "project", "topic")
_VALUE = r':(?:"(?P<quoted>[^"]+)"|(?P<value>[^\s"():]+))'
_FIELD = rf"(?P<field>(?i:{'|'.join(_FIELD_NAMES)})){_VALUE}"
_KEY = re.compile(r"(?<![^\s(])([^\W\d][\w.-]{0,60}):(?=[^\s:/])")
_PHRASE = r'["“](?P<phrase>[^"“”]*)["”](?P<star>\*)?'
_NEAR = r"NEAR\((?P<near>[^(),]*)(?:,\s*(?P<distance>\d{1,3})\s*)?\)"
_QUOTED_NAME = re.compile(r'"[^"\s]+"[,:;\]]')  # as in `File "app.py", line 7`
_MOST_ERROR_LINES = 3


@dataclass(frozen=True)
class Text:
    """Search text. Unquoted text such as `src/auth.ts` may match in part; a phrase may not."""

    text: str
    phrase: bool = False
    prefix: bool = False
    slop: int = 0


@dataclass(frozen=True)
class Field:
    """A filter typed into the query, as in `type:todo`."""

    name: str
    value: str

    @property
    def is_property(self) -> bool:
        return self.name not in _FIELD_NAMES


@dataclass(frozen=True)
class Not:
    """Excludes what its operand matches."""

    operand: Node


@dataclass(frozen=True)
class Group:
    """Operands joined by AND, or else by OR."""

    operands: tuple[Node, ...]
    every: bool


Node = Text | Field | Not | Group


@dataclass
class Query:
    """An entry must satisfy all of `required` and none of `excluded`; `loose` words rank it."""

    text: str = ""
    loose: list[Text] = field(default_factory=list)
    required: list[Node] = field(default_factory=list)
    excluded: list[Node] = field(default_factory=list)

    def conditions(self) -> Query:
        """The query's field filters and exclusions, without its words."""
        fields: list[Node] = [node for node in self.required if isinstance(node, Field)]
        return Query(required=fields, excluded=self.excluded)

    def wording(self) -> str:
        """What the query is about: its words and phrases, without operators or exclusions."""
        if not self.excluded and all(type(each) is Text for each in self.required):
            return self.text
        return " ".join(each.text for each in (*self.loose, *self.required) if type(each) is Text)

    def respelled(self, spellings: Mapping[str, str]) -> Query:
        """The query with some of its loose words replaced."""

        def mend(text: str) -> str:
            return LETTERS.sub(lambda word: spellings.get(word[0], word[0]), text)

        loose = [replace(each, text=mend(each.text)) for each in self.loose]
        return replace(self, text=mend(self.text), loose=loose)


def parse_query(text: str, *, every_word: bool = False, keys: Collection[str] = ()) -> Query:
    """Parse a query. Any word may match, or all must if `every_word` is set, as in Claude Journal.

    `keys` are the properties that can be filters, as in `status:accepted`.
    Pasted program output is searched as it is: its quotes and its AND, OR and NOT are just text.
    """
    if len(text) > MAX_QUERY_CHARS:
        raise TooLargeError(f"`q` is over {MAX_QUERY_CHARS:,} characters. Shorten it.")
    if not every_word and _is_output(text):
        return _pasted_query(text.strip())
    query = Query(text.strip())
    for node in _Parser(_tokenise(text, keys), every_word).sequence(depth=0):
        _place(node, query, is_loose=not every_word)
    return query


def possible_keys(text: str) -> list[str]:
    """The words of a query that would be filters if some note had them as properties."""
    return [key for key in dict.fromkeys(_KEY.findall(text.lower())) if key not in _FIELD_NAMES]


def plain_query(text: str) -> Query:
    """A query in which nothing is an operator."""
    return Query(text, [Text(word) for word in text.split()])


def _is_output(text: str) -> bool:
    unquoted = re.sub(_PHRASE, "", text)
    return "\n" in text.strip() or bool(error_lines(unquoted) or _QUOTED_NAME.search(text))


def _pasted_query(text: str) -> Query:
    """The query for pasted program output.

    In several lines of output, the last errors weigh most. A single line may also hold filters.
    """
    if "\n" in text:
        subject = " ".join(error_lines(text)[-_MOST_ERROR_LINES:])
        return Query(subject or text, plain_query(f"{subject} {text}").loose)
    fields = {word: re.fullmatch(_FIELD, word) for word in text.split()}
    loose = [Text(word) for word in text.split() if not fields[word]]
    return Query(text, loose, [_field(each) for each in fields.values() if each])


def _field(token: re.Match[str]) -> Field:
    return Field(token["field"].lower(), token["quoted"] or token["value"])


def _place(node: Node, query: Query, *, is_loose: bool) -> None:
    match node:
        case Text(phrase=False) if is_loose:
            query.loose.append(node)
        case Not(operand):
            query.excluded.append(operand)
        case Group(operands, every=True):
            for operand in operands:
                _place(operand, query, is_loose=False)
        case _:
            query.required.append(node)


def _tokenise(text: str, keys: Collection[str]) -> list[Node | str]:
    # Parentheses group only if the query has an operator. Otherwise they are code: `open(path)`.
    plain = r"[()]|[^\s()]+" if _HAS_OPERATOR.search(text) else r"\S+"
    names = "|".join(map(re.escape, (*_FIELD_NAMES, *keys)))
    pattern = re.compile(rf"(?P<field>(?i:{names})){_VALUE}|{_NEAR}|{_PHRASE}|{plain}")
    tokens: list[Node | str] = []
    for token in pattern.finditer(text):
        word = token[0]
        if token["field"]:
            tokens.append(_field(token))
        elif token["near"] is not None:
            slop = int(token["distance"] or _DEFAULT_NEARNESS)
            tokens.append(Text(token["near"], phrase=True, slop=slop + 2))  # swapping words costs 2
        elif token["phrase"] is not None:
            tokens.append(Text(token["phrase"], phrase=True, prefix=bool(token["star"])))
        elif word in _OPERATORS or word in {"(", ")"}:
            tokens.append(word)
        else:
            is_prefix = word.endswith("*") and word[-2:-1].isalnum() and not word.startswith("*")
            tokens.append(Text(word, prefix=is_prefix))
    return [token for token in tokens if not isinstance(token, Text) or _has_word(token)]


def _has_word(token: Text) -> bool:
    return any(map(str.isalnum, token.text))


class _Parser:
    """NOT binds tightest, then AND, then OR. An operator that lacks an operand is a word."""

    def __init__(self, tokens: list[Node | str], every_word: bool) -> None:
        self._tokens = tokens[::-1]
        self._every_word = every_word

    def sequence(self, depth: int) -> list[Node]:
        nodes = []
        while self._tokens:
            if self._tokens[-1] == ")":
                self._tokens.pop()
                if depth:
                    break
            else:
                nodes.append(self._any_of(depth))
        return nodes

    def _any_of(self, depth: int) -> Node:
        operands = [self._all_of(depth)]
        while self._takes("OR"):
            operands.append(self._all_of(depth))
        return _joined(operands, every=False)

    def _all_of(self, depth: int) -> Node:
        operands = [self._operand(depth)]
        while self._takes("AND") or self._continues(depth):
            operands.append(self._operand(depth))
        return _joined(operands, every=True)

    def _continues(self, depth: int) -> bool:
        if not self._tokens or self._tokens[-1] in {"OR", ")"}:
            return False
        return self._every_word or (depth > 0 and self._tokens[-1] == "NOT")

    def _operand(self, depth: int) -> Node:
        if depth < _MAX_DEPTH and self._takes("NOT"):
            return Not(self._operand(depth + 1))
        token = self._tokens.pop()
        if token == "(" and depth < _MAX_DEPTH:
            return _joined(self.sequence(depth + 1), every=False)
        return Text(token) if isinstance(token, str) else token

    def _takes(self, operator: str) -> bool:
        taken = len(self._tokens) > 1 and self._tokens[-1] == operator and self._tokens[-2] != ")"
        if taken:
            self._tokens.pop()
        return taken


def _joined(operands: list[Node], *, every: bool) -> Node:
    return operands[0] if len(operands) == 1 else Group(tuple(operands), every)

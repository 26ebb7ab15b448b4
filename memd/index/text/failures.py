"""Finds the lines that state an error in a program's output, and their wording."""

import re

from memd.index.text.analysis import STOP_TERMS, words_of

_ERROR = re.compile(
    r"(?:Error|Exception|Warning|\b(?i:error|fatal|panic|panicked at .*|fail|failed))"
    r"(?: ?\[?[A-Z]{1,5}\d+\]?)?:"  # with a code, as in error[E0382] and error TS2304
    r"|\b(?:ERR!|ERROR|FATAL|FAILED)(?!\w)"
)
_LONGEST_LINE = 500
# Many programs complain without a label such as "error:".
_COMPLAINT = re.compile(
    r"\b(?:error|fail(?:s|ed|ure)?|not|no|can(?:no|')t|couldn't|unable|unknown|unrecognized"
    r"|undefined|unexpected|unsupported|invalid|illegal|missing|needed|requires?|must|denied"
    r"|refused|rejected|timed out|already)\b",
    re.IGNORECASE,
)
_PASSED = re.compile(r"\W*(?:ok|PASS(?:ED)?|RUN)\b|[✓✔]")
_PLACE = re.compile(r"(?<!\S)\S+:\d+(?::\d+)?:(?!\S)")
_FOLDERS = re.compile(r"(?<![\w.~@/-])[\w.~@/-]*/(?=[\w.])")
_OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
_NUMBER = re.compile(r"\d+[a-z]{0,2}|(?=[a-f]*\d)[\da-f]{7,}")
_FAULT_IN_CODE = re.compile(
    r"\b(?:FAIL|FAILED|AssertionError)\b|\d (?:failed|failing)\b|\w\.[a-z]{1,4}(?::\d+:|\(\d+,)"
)
_NO_PROGRAM = frozenset(words_of("command not found"))
_SHELLS = frozenset(words_of("sh bash zsh eval line"))
_GENERIC_TERMS = frozenset(
    words_of(
        "error err fail failure fatal warning exception panic traceback recent call last exit code "
        "status non zero return process command task test build run script job step issue problem "
        "found find file directory folder path such not no cannot can t could unable open access "
        "read stat permission denied unknown invalid unexpected unrecognized illegal option flag "
        "argument usage help see information detail log output line module named match syntax "
        "parse near token timed out timeout terminated killed aborted interrupted hint note try "
        "lint make npm cd ls cat sed grep rg wc head tail os exist"
    )
).union(STOP_TERMS, _SHELLS)


def error_lines(text: str) -> list[str]:
    """The lines of `text` that state an error, in order and without repeats."""
    lines = (line.strip()[:_LONGEST_LINE] for line in text.splitlines())
    return list(dict.fromkeys(filter(_ERROR.search, lines)))


def complaints(text: str) -> list[str]:
    """The lines of a failed command's output that may say what went wrong, the likeliest first."""
    suspects = (line for line in text.splitlines() if _COMPLAINT.search(line))
    lines = list(dict.fromkeys([*error_lines(text), *suspects]))
    return list(messages("\n".join(lines)).values())


def messages(text: str) -> dict[str, str]:
    """The lines of a failed command's output by their wording, less the generic ones."""
    found = {}
    for whole in text.splitlines():
        line = whole.strip()[:_LONGEST_LINE]
        terms = wording(line)
        if len(terms) > 1 and specific(terms) and not _PASSED.match(line):
            found[" ".join(terms)] = line
    return found


def wording(text: str) -> list[str]:
    """The terms of a message, less what differs between runs: places, folders and numbers."""
    plain = _FOLDERS.sub("", _PLACE.sub("", text))
    terms = words_of(_OPTION.sub(lambda option: option[0].replace("-", "x"), plain))  # one term
    return [term for term in terms if not _NUMBER.fullmatch(term)]


def specific(terms: list[str]) -> set[str]:
    """The terms that tell one error from another. "Task failed with exit code 1" has none."""
    held = set(terms)
    return held - (_NO_PROGRAM | _SHELLS if held >= _NO_PROGRAM else _GENERIC_TERMS)


def blames_code(text: str) -> bool:
    """Whether an output reports failing tests or faulty source lines, which call for an edit."""
    return bool(_FAULT_IN_CODE.search(text))

"""Finds the lines that state an error in a program's output."""

import re

_ERROR = re.compile(
    r"(?:Error|Exception|Warning|\b(?i:error|fatal|panic|panicked at .*|fail|failed))"
    r"(?: ?\[?[A-Z]{1,5}\d+\]?)?:"  # with a code, as in error[E0382] and error TS2304
    r"|\b(?:ERR!|ERROR|FATAL|FAILED)(?!\w)"
)
_LONGEST_LINE = 500


def error_lines(text: str) -> list[str]:
    """The lines of `text` that state an error, in order and without repeats."""
    lines = (line.strip()[:_LONGEST_LINE] for line in text.splitlines())
    return list(dict.fromkeys(filter(_ERROR.search, lines)))

"""Repairs JSON in which an agent has cut an emoji in half, which strict readers refuse."""

import re

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# Pairs and escaped backslashes are matched only to be stepped over.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)


def without_lone_surrogates(json: str) -> str:
    """JSON text, with the replacement character for each half of a pair that stands alone."""
    if not _SURROGATE.search(json):
        return json
    return _ESCAPE.sub(lambda found: "\\ufffd" if found[1] else found[0], json)

"""The file patterns that tie a rule to a project's files."""

import re

from memd.entries.model import values_of

_MOST_GLOBS = 100
_MOST_STEPS = 1000  # each pair of braces can double the number of patterns
_MOST_WILDCARDS = 6  # the time to match a pattern is exponential in its wildcards
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


def split_globs(written: str | list[str]) -> list[str]:
    """The patterns in a list or in comma-separated text, with each `{a,b}` expanded."""
    texts = (
        text.removeprefix("[").removesuffix("]") if text[:1] == "[" else text
        for text in values_of(written)
    )
    pending = [glob for text in texts for glob in _GLOB.findall(text[:10_000])]
    globs: list[str] = []
    for _ in range(_MOST_STEPS):
        if not pending or len(globs) == _MOST_GLOBS:
            break
        glob = pending.pop(0).strip(" \"'").removeprefix("./")
        if group := _ALTERNATIVES.search(glob):
            before, after = glob[: group.start()], glob[group.end() :]
            pending[:0] = [
                before + each.strip() + after for each in group[1].split(",")[:_MOST_GLOBS]
            ]
        elif glob and len(re.findall(r"\*+", glob)) <= _MOST_WILDCARDS:
            globs.append(glob)
    return globs

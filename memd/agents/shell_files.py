"""Works out which files a shell command read or edited."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice

from memd.entries import shell

_SCRIPT_CHARS = 20_000
_MOST_LOOKED_UP = 200
_MOST_MATCHES = 5
_NAMES_ONLY = frozenset({"ls", "stat", "test", "[", "wc", "rm"})
_AFFIX = re.compile(r"^\d?[<>]+|^-[\w-]*=|^[\w~^@/.-]+:(?=\D)|(?::\d+)+$")
_PATH = re.compile(r"(?<![\w./@+-])[\w./@+-]{0,500}[./]\w[\w.-]{0,200}")


def shell_files(line: str, folder: str) -> Iterator[str]:
    """The existing files that a command line names, also in a script that it passes on."""
    names = islice(dict.fromkeys(_names(line, folder)), _MOST_LOOKED_UP)
    return filter(os.path.isfile, names)


def _names(line: str, folder: str) -> Iterator[str]:
    commands = [
        each for each in shell.simple_commands(line) if shell.program(each) not in _NAMES_ONLY
    ]
    here, patterns = folder, 0
    for command in commands:
        if command[0] == "cd":
            here = _moved(here, command[-1])
            continue
        for word in command:
            path = os.path.join(here, word)
            yield path
            yield os.path.join(here, _AFFIX.sub("", word))  # `<a`, `--file=a`, `HEAD:a` or `a:12`
            parent, name = os.path.split(path)
            if "*" in name and path.isprintable() and (patterns := patterns + 1) <= _MOST_MATCHES:
                matches = list(islice(glob.iglob(name, root_dir=parent), _MOST_MATCHES + 1))
                if len(matches) <= _MOST_MATCHES:  # more are a search rather than a reading
                    yield from (os.path.join(parent, each) for each in sorted(matches))
    if not all(map(shell.only_looks, commands)):
        yield from (os.path.join(here, each) for each in _PATH.findall(line, 0, _SCRIPT_CHARS))


def _moved(folder: str, to: str) -> str:
    """The folder after `cd`. An agent whose shell stays there reports that folder already."""
    inside = os.path.join(folder, to)
    return inside if os.path.isdir(inside) else folder

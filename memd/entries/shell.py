"""Reads a shell command line, without running or expanding any of it."""

import os
import re
import shlex
from contextlib import suppress
from itertools import dropwhile

_LONGEST = 4000
_OPERATORS = "();|&\n"
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1(.*)\n(?s:.*?)(?:^\s*\2$|\Z)", re.MULTILINE)
_STREAM_REDIRECTION = re.compile(r"(?<!\S)[\d&]?>(?:&\d|\s*/dev/null)")
_PREFIX = re.compile(r"\w+=.*|env|time|command|exec|if|then|else|do|while|!|\{", re.DOTALL)
_LOOKS = re.compile(
    r"(?:ls|cat|nl|head|tail|grep|rg|find|wc|sort|uniq|cut|awk|jq|echo|printf|pwd|which|cd|true"
    r"|stat|file|tree|diff|sed(?!.* -i)|git (?:status|log|diff|show|blame|grep|rev-parse|ls-files))"
    r"(?: |$)"
)
_RISKS = re.compile(
    r"""
    # Deletes or overwrites files, data or processes, or takes more rights.
    (?<![\w.])(?:rm|rmdir|unlink|shred|dd|mkfs|mv|cp|ln|tee|rsync|chmod|chown|sudo|doas|su|eval
        |p?kill(?:all)?|reboot|shutdown|dropdb|flush(?:all|db)?|rimraf|rmtree|rmi|del|delete|remove
        |destroy|drop|truncate|purge|prune|wipe|erase|clean|clear|reset|uninstall|down|downgrade
        |rollback|terminate|overwrite)(?![a-z\d/])
    # Acts on other people's systems.
    | \b(?:publish|deploy|release|apply|upload|ssh|scp|prod|production)\b(?![/.])
    | \bgh\ \w+\ (?:merge|close|create|comment|edit|review)\b
    | \bgh\ api\b.*\ (?:-f|--field|--raw-field|--input)\b
    | (?:-X|--method|--request)[\ =]?(?:POST|PUT|PATCH)
    # Overrides a safeguard.
    | force|--hard|--no-verify|--no-gpg-sign|insecure|unsafe|dangerous|--admin|--yes|auto-approve
    | update-?snapshot|snapshot-update
    | --break-system|--accept-data-loss|hookspath|sslverify|reject_unauthorized|\b(?:husky|skip)=
    | \bcurl\b.*\ -[a-z]*[kd]\b
    # Discards or rewrites work in git.
    | \bgit\b.*\ (?:restore|stash|checkout|filter-branch|update-ref|--amend|--abort|--skip
        |--discard-changes|--mirror|-[a-z]?[fd]|push\ .*\ [+:]\S+|commit\b.*\ -n)(?!\S)
    # Edits in place, writes through a redirection, or runs whatever it is fed.
    | \b(?:sed|perl)\b.*\ -[a-z]*i | (?<![-=])>(?!=) | \|\s*(?:ba|z)?sh\b
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def simple_commands(line: str) -> list[list[str]]:
    """The words of each command in a line, without here-documents and redirected streams."""
    text = _HERE_DOCUMENT.sub(r"\3", line[:_LONGEST]).replace("\\\n", " ")
    lexer = shlex.shlex(_STREAM_REDIRECTION.sub("", text), posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    with suppress(ValueError):  # an open quotation ends the line
        for word in lexer:
            if word and not word.strip(_OPERATORS):
                commands.append([])
            else:
                commands[-1].append(word)
    return [words for words in commands if words]


def program(command: list[str]) -> str:
    """The name of the program that a simple command runs."""
    return "".join(_invocation(command)[:1])


def only_looks(command: list[str]) -> bool:
    """Whether a simple command is one of the usual ways to look around or to filter output."""
    return bool(_LOOKS.match(" ".join(_invocation(command))))


def is_risky(line: str) -> bool:
    """Whether a line shows a sign of destroying something, publishing, or skipping a safeguard."""
    return bool(_RISKS.search(_STREAM_REDIRECTION.sub("", line)))


def _invocation(command: list[str]) -> list[str]:
    words = list(dropwhile(_PREFIX.fullmatch, command))
    return [*map(os.path.basename, words[:1]), *words[1:]]

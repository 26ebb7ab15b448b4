"""Finds the failed commands of a turn that another command put right."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise

from memd.entries import shell
from memd.entries.model import digest
from memd.entries.turns import Step, parse_steps
from memd.index.text.failures import blames_code, complaints, messages, wording

_STEPS_AHEAD = 4
_LONGEST_COMMAND = 240
_LAST_MESSAGES = 8
_SAME_ERROR = 0.6  # the share of two outputs' words that stand in messages common to both
_MISTYPED = 0.8
_DAILY_WORK = (["git", "add"], ["git", "commit"])
_QUOTED = re.compile(r"""'[^']*(?:'|\Z)|"(?:[^"\\]|\\.)*(?:"|\Z)""", re.DOTALL)
_LONGEST_QUOTED = 80
_INTO_CHECKOUT = re.compile(r"""\Acd (?:[/~]\S*|"/[^"]*"|'/[^']*') *(?:&&|;|\n)\s*""")
_NUMBER = re.compile(r"\b(?=[a-f]*\d)[\da-f]+\b")


@dataclass(frozen=True)
class CommandLine:
    """A command line, in the forms by which it is compared with others."""

    text: str

    @property
    def portable(self) -> str:
        """Its text without what holds for one occasion: a step into a checkout, or a message."""
        text = _INTO_CHECKOUT.sub("", self.text).replace("\\\n", " ")
        return _QUOTED.sub(lambda m: m[0] if len(m[0]) <= _LONGEST_QUOTED else '"…"', text)

    @cached_property
    def commands(self) -> list[list[str]]:
        return shell.simple_commands(self.text)

    @cached_property
    def core(self) -> list[list[str]]:
        """Its commands, less those that only look or filter if it has others."""
        # A step into a subfolder is part of a command. An absolute path names just one checkout.
        return [
            each
            for each in self.commands
            if not shell.only_looks(each) or (each[0] == "cd" and each[-1][:1].isalnum())
        ] or self.commands

    @cached_property
    def words(self) -> set[str]:
        """The words of its core. All numbers and commit hashes count as the same."""
        return {_without_numbers(word) for command in self.core for word in command}

    @property
    def programs(self) -> set[str]:
        return set(map(shell.program, self.core))

    @property
    def only_looks(self) -> bool:
        return all(map(shell.only_looks, self.commands))

    @property
    def hides_status(self) -> bool:
        """Whether it would succeed even if its main command failed, as `make | tail` does."""
        return "||" in self.text or self.commands[-1:] != self.core[-1:]


@dataclass(frozen=True)
class FailedCommand:
    """A failed command, and the end of its output."""

    command: CommandLine
    output: str

    @cached_property
    def messages(self) -> dict[str, str]:
        """The last lines of the output that say something specific, by their wording."""
        return dict(list(messages(self.output).items())[-_LAST_MESSAGES:])

    @cached_property
    def error(self) -> str:
        """The line that most likely says what went wrong, if there is one."""
        return next(iter(complaints(self.output)), "")

    @property
    def signatures(self) -> list[str]:
        """Short keys, of which two failures with the same error share at least one."""
        return [digest(wording)[:12] for wording in self.messages]

    def has_error_of(self, other: FailedCommand) -> bool:
        """Whether the two outputs are much the same, or at least their complaints are."""
        if _overlap(self.messages.keys(), other.messages.keys()):
            return True
        ours, theirs = (messages("\n".join(complaints(each.output))) for each in (self, other))
        return not blames_code(other.output) and _overlap(ours.keys(), theirs.keys())


@dataclass(frozen=True)
class Remedy:
    """The command that worked after a failure: in place of the failed one, or else before it."""

    failure: FailedCommand
    command: CommandLine
    is_replacement: bool

    @property
    def change(self) -> frozenset[str]:
        """The words that make the difference. They are the same for two uses of one remedy."""
        failed = self.failure.command.words if self.is_replacement else set()
        return frozenset(failed ^ self.command.words)

    def suits(self, failure: FailedCommand) -> bool:
        """Whether this failure has the same error, and its command the same fault."""
        if not self.failure.has_error_of(failure):
            return False
        then, now, worked = self.failure.command, failure.command, self.command
        dropped, added = then.words - worked.words, worked.words - then.words
        if not self.is_replacement:
            return not worked.words <= now.words
        if not then.programs & now.programs or (added and added <= now.words):
            return False
        return not dropped or bool(dropped & now.words)


def remedies_in(body: str) -> list[Remedy]:
    """The remedies in the body of a turn that are safe and short enough to name."""
    if "Failed:" not in body:
        return []
    steps = [step for step in parse_steps(body) if step.kind != "Agent"]
    found = (
        _remedy(FailedCommand(CommandLine(step.text), step.output), steps[at : at + _STEPS_AHEAD])
        for at, step in enumerate(steps, 1)
        if step.kind == "Failed" and shell.simple_commands(step.text)
    )
    return [each for each in found if each and each.failure.messages and _may_be_named(each)]


def _remedy(failure: FailedCommand, following: Sequence[Step]) -> Remedy | None:
    """What put a failure right in the steps after it, if one command did and nothing else."""
    failed = failure.command
    tried: list[CommandLine] = []
    for command in _successes(following):
        is_retry = command.core == failed.core[-len(command.core) :]
        if is_retry and len(tried) == 1 and _prepares(tried[0]) and not command.hides_status:
            return Remedy(failure, tried[0], is_replacement=False)
        if not command.only_looks or failed.only_looks:
            tried.append(command)
        if is_retry:
            break
    if tried and not tried[0].hides_status and _corrects(failure, tried[0]):
        return Remedy(failure, tried[0], is_replacement=True)
    return None


def _successes(steps: Sequence[Step]) -> Iterator[CommandLine]:
    """The commands that succeeded before an edit or the user could have removed the cause."""
    for step in steps:
        if step.kind in {"Changed", "User"}:
            return
        if step.kind == "Ran" and (command := CommandLine(step.text)).commands:
            yield command


def _corrects(failure: FailedCommand, later: CommandLine) -> bool:
    """Whether a later command does the failed one's job, rather than less or something else."""
    failed = failure.command
    if later.core == failed.core:
        return any(failed.text.count(mark) < later.text.count(mark) for mark in "'\"\\")
    if failed.words < later.words and later.core[-1][-1] == failed.core[-1][-1]:
        is_prefixed = later.core[0][0] != failed.core[0][0] or len(later.core) > len(failed.core)
        if is_prefixed:  # by a variable, a runner such as `uv run`, or a step that prepares it
            return True
    dropped, added = failed.words - later.words, later.words - failed.words
    if blames_code(failure.output) or 2 * len(dropped) > len(failed.words):
        return False
    if not dropped:
        return any(word.startswith("-") for word in added)
    # Only options with their values may go, or a mistyped word, or what the error names.
    pairs = (pair for command in failed.core for pair in pairwise(map(_without_numbers, command)))
    values = {value for option, value in pairs if option.startswith("-") and option in dropped}
    blamed = set(wording(failure.error))
    return all(
        word.startswith("-")
        or blamed.issuperset(wording(word))
        or (word.isalpha() and get_close_matches(word, added, cutoff=_MISTYPED))
        for word in dropped - values
    )


def _prepares(command: CommandLine) -> bool:
    """Whether a command may help another day. Staging or committing that day's work does not."""
    return not command.only_looks and all(each[:2] not in _DAILY_WORK for each in command.core)


def _overlap(ours: Set[str], theirs: Set[str]) -> bool:
    common, every = (len(" ".join(each).split()) for each in (ours & theirs, ours | theirs))
    return common > 0 and common >= _SAME_ERROR * every


def _without_numbers(word: str) -> str:
    return _NUMBER.sub("0", word)


def _may_be_named(remedy: Remedy) -> bool:
    command = remedy.command.portable
    is_whole = len(command) <= _LONGEST_COMMAND and not remedy.command.text.endswith("…")
    is_visible = '"…"' not in command or all(len(word) < _LONGEST_QUOTED for word in remedy.change)
    return is_whole and is_visible and command.isprintable() and not shell.is_risky(command)

"""Collects what a reader finds into turns that are redacted and cut to size."""

import re
from contextlib import suppress

import msgspec

from memd.conversations.prompts import without_injected
from memd.entries.inert import inert
from memd.entries.model import digest
from memd.entries.redaction import redact
from memd.entries.times import format_time, now, parse_time
from memd.entries.turns import Step, StepKind, Turn

_LONGEST_MESSAGE = 100_000
_LONGEST_COMMAND = 600
_LONGEST_OUTPUT = 600
_MARGIN = 8000  # redacted beyond a cut, so that a credential which spans the cut is seen whole
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+)$", re.MULTILINE)


class TranscriptState(msgspec.Struct, frozen=True):
    """What a transcript has said so far about the conversation that it holds."""

    conversation: str = ""
    folder: str = ""
    branch: str = ""
    remote: str = ""
    parent: str = ""  # the conversation that this one was forked from, if the agent notes it
    is_subagent: bool = False
    notes: dict[str, str] = {}  # whatever else one reader must remember


class Cursor(msgspec.Struct, frozen=True):
    """Where to go on reading a transcript. It holds none of the conversation's text."""

    offset: int = 0
    checksum: int = 0  # of the bytes just before the offset
    setting: TranscriptState = TranscriptState()
    turn: Turn | None = None  # the turn that is open there, without its steps
    steps: int = 0  # how many of that turn's steps lie before the offset


class Excerpt(msgspec.Struct):
    """The turns that were read from one cursor up to the end, and the next cursor."""

    turns: list[Turn]
    cursor: Cursor
    earlier_steps: dict[str, int] = {}  # by turn: how many steps precede those that are here


class Call(msgspec.Struct):
    """A tool call that runs a command or changes files."""

    command: str = ""
    paths: list[str] = []


class TurnBuilder:
    """Takes a conversation's events in order, starting at a cursor."""

    def __init__(self, agent: str, cursor: Cursor) -> None:
        self.setting = cursor.setting
        self.calls: dict[str, Call] = {}  # by id: the open turn's calls that await a result
        self._agent = agent
        self._turns = [msgspec.structs.replace(cursor.turn, steps=[])] if cursor.turn else []
        self._earlier = {cursor.turn.id: cursor.steps} if cursor.turn else {}
        self._needs_answer = False
        self._last_change = ""  # the path in the last step, if that changed a file
        self.checkpoint(cursor.offset)

    def update(self, **facts: object) -> None:
        """Change the setting. Facts that are empty or None are left as they were."""
        if any(new and new != getattr(self.setting, name) for name, new in facts.items()):
            known = {name: new for name, new in facts.items() if new}
            self.setting = msgspec.structs.replace(self.setting, **known)

    def prompt(self, key: str, time: str, text: str, *, needs_answer: bool = False) -> None:
        """Open a turn. Every copy of it, as in a forked conversation, must have the same `key`.

        A turn that `needs_answer`, such as a slash command, is dropped if the agent does nothing.
        """
        if text and self._open(digest(key, text), time):
            self._add("User", _start_of(text, _LONGEST_MESSAGE))
            self._needs_answer = needs_answer

    def reply(self, key: str, time: str, text: str, *, opens_turn: bool = False) -> None:
        """Add the agent's words. If no turn is open, they open one under `key`."""
        if text := without_injected(text).strip():
            if opens_turn or not self._turns:
                self._open(key, time)
            self._add("Agent", _start_of(text, _LONGEST_MESSAGE))

    def answer(self, text: str) -> None:
        """Add what a person answered to the agent's question, within the open turn."""
        self._add("User", _start_of(text, _LONGEST_MESSAGE))

    def finish(self, call: Call | None, failure: str | None = None) -> None:
        """Add a call that has ended. `failure` is its output if it failed."""
        if call and call.command:
            step = command_step(call.command, failure)
            self._add(step.kind, step.text, step.output)
        elif call and failure is None:
            for path in call.paths:
                if path != self._last_change:
                    self._add("Changed", _start_of(path, _LONGEST_COMMAND))
                    self._last_change = path

    def checkpoint(self, offset: int) -> None:
        """Let the next read start at `offset`, unless it would need something from before it."""
        if not (self.calls or self._needs_answer or self._last_change):
            turn = self._turns[-1] if self._turns else None
            self._checkpoint = offset, self.setting, turn, len(turn.steps) if turn else 0

    def excerpt(self) -> Excerpt:
        """The turns so far, with the cursor of the last checkpoint."""
        offset, setting, turn, steps = self._checkpoint
        if turn:
            steps += self._earlier.get(turn.id, 0)
            turn = msgspec.structs.replace(turn, steps=[])
        turns = self._turns[:-1] if self._needs_answer else self._turns
        cursor = Cursor(offset, 0, setting, turn, steps)
        return Excerpt([each for each in turns if each.steps], cursor, self._earlier)

    def _open(self, key: str, time: str) -> bool:
        """Returns False if that turn is open already: some agents log a prompt twice."""
        turn_id = f"turn-{digest(self._agent, key)[:12]}"
        if self._turns and self._turns[-1].id == turn_id:
            return False
        if self._needs_answer:
            self._turns.pop()
        self._needs_answer = False
        self.calls.clear()
        moment = now()
        with suppress(ValueError):
            moment = parse_time(time)
        setting = self.setting
        self._turns.append(
            Turn(
                id=turn_id,
                time=format_time(moment),
                agent=self._agent,
                conversation=setting.conversation,
                folder=setting.folder,
                branch=setting.branch,
                remote=setting.remote,
            )
        )
        return True

    def _add(self, kind: StepKind, text: str, output: str = "") -> None:
        if self._turns and text:
            self._turns[-1].steps.append(Step(kind, text, output))
            self._needs_answer, self._last_change = False, ""


def command_step(command: str, failure: str | None) -> Step:
    """A command as a record keeps it. `failure` is its output if it failed."""
    text = _start_of(command, _LONGEST_COMMAND)
    if failure is None:
        return Step("Ran", text)
    return Step("Failed", text, _end_of(failure, _LONGEST_OUTPUT))


def patched_files(patch: str) -> list[str]:
    """The files that a patch in the `apply_patch` format changes."""
    return [path.strip() for path in _PATCHED_FILE.findall(patch)]


def _start_of(text: str, limit: int) -> str:
    text = _clean(text[: limit + _MARGIN])
    return text if len(text) <= limit else f"{text[:limit]}…"


def _end_of(text: str, limit: int) -> str:
    text = _clean(text[-limit - _MARGIN :])
    return text if len(text) <= limit else f"…{text[-limit:]}"


def _clean(text: str) -> str:
    plain = _TERMINAL_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return redact(inert(plain, "").replace("\ufeff", ""))[0].strip()

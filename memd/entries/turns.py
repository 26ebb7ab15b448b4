"""The Markdown of a conversation's record: a heading for each turn, then its steps as quotations.

Every line of recorded text is quoted, so none can pass for a heading or a label.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import msgspec

StepKind = Literal["User", "Agent", "Ran", "Failed", "Changed"]

_HEADING = re.compile(
    r"## (?<![^\n\ufeff]## )(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ) (turn-[0-9a-f]+)[ \t\r]*$",
    re.MULTILINE,
)
_FACT = re.compile(r"^- (agent|conversation|folder|branch|remote): (.*?)\r?$", re.MULTILINE)
_QUOTATION = re.compile(
    r"^(User|Agent|Ran|Failed|Output|Changed):[ \t\r]*\n((?:>.*\n?)+)", re.MULTILINE
)
_PROSE, _CODE = "> ", ">     "
_FACTS = ("agent", "conversation", "folder", "branch", "remote")


class Step(msgspec.Struct, array_like=True):
    """A prompt, a reply, a command or the path of a changed file."""

    kind: StepKind
    text: str
    output: str = ""  # the end of a failed command's output


class Turn(msgspec.Struct, kw_only=True):
    """A prompt, and all that the agent said and did until the next one."""

    id: str
    time: str
    agent: str
    conversation: str  # the agent's own id for it
    folder: str = ""
    branch: str = ""
    remote: str = ""  # the repository's host and path, if the agent notes them
    steps: list[Step] = []


class TurnSpan(NamedTuple):
    """A turn without its steps, and the offsets in a record of its heading, steps and end."""

    turn: Turn
    start: int
    body: int
    end: int


def format_turn(turn: Turn) -> str:
    """A turn as it stands in a record."""
    facts = {name: " ".join(getattr(turn, name).splitlines()) for name in _FACTS}
    lines = "".join(f"- {name}: {value}\n" for name, value in facts.items() if value)
    return f"## {turn.time} {turn.id}\n{lines}\n{format_steps(turn.steps)}"


def format_steps(steps: Iterable[Step]) -> str:
    """Steps as labelled quotations, each followed by a blank line."""
    return "".join(
        _quote(step.kind, step.text) + (_quote("Output", step.output) if step.output else "")
        for step in steps
    )


def parse_steps(body: str) -> list[Step]:
    """The steps of a turn's body, in order. This is the inverse of `format_steps`."""
    steps: list[Step] = []
    for label, quoted in _QUOTATION.findall(body):
        # A line loses its whole mark, or just the `>` if an editor has trimmed the rest.
        lines = f"\n{quoted}".replace(f"\n{_mark(label)}", "\n>").replace("\n>", "\n")
        text = lines[1:].removesuffix("\n")
        if label != "Output":
            steps.append(Step(label, text))
        elif steps:
            steps[-1].output = text
    return steps


def prompt_and_reply(body: str) -> tuple[str, str]:
    """A turn's prompt and the agent's last words in it. Either may be empty."""
    steps = parse_steps(body)
    prompt = next((step.text for step in steps if step.kind == "User"), "")
    return prompt, next((step.text for step in reversed(steps) if step.kind == "Agent"), "")


def split_turns(record: str, start: int = 0) -> Iterator[TurnSpan]:
    """The turns of a record, from the offset `start` on."""
    heading = _HEADING.search(record, start)
    while heading:
        following = _HEADING.search(record, heading.end())
        end = following.start() if following else len(record)
        first_step = _QUOTATION.search(record, heading.end(), end)
        body = first_step.start() if first_step else end
        facts = dict.fromkeys(_FACTS, "") | dict(_FACT.findall(record, heading.end(), body))
        turn = Turn(id=heading[2], time=heading[1], steps=[], **facts)
        yield TurnSpan(turn, heading.start(), body, end)
        heading = following


def find_turn(record: str, turn_id: str) -> TurnSpan | None:
    """The turn with this id. The search runs backwards, so the last turns are the cheapest."""
    position = len(record)
    while (position := record.rfind(f"Z {turn_id}", 0, position)) >= 0:
        line = record.rfind("\n", 0, position) + 1
        line += record.startswith("\ufeff", line)
        if _HEADING.match(record, line):
            return next(split_turns(record, line))
    return None


def _mark(label: str) -> str:
    return _CODE if label in {"Ran", "Failed", "Output"} else _PROSE


def _quote(label: str, text: str) -> str:
    mark = _mark(label)
    lines = "\n".join(mark + line if line else ">" for line in text.split("\n"))
    return f"{label}:\n{lines}\n\n"

"""What the user has chosen through `memctl history` and `memctl install`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from memd.conversations.readers import READERS
from memd.host import files
from memd.host.places import PRIVATE, Places


class HistoryChoices(msgspec.Struct):
    """The content of `history.json` in the data folder."""

    followed: dict[str, list[str]] = {}  # by agent: the folders whose transcripts are followed
    assigned: dict[str, str] = {}  # for a folder that is gone: a folder of its project
    pauses: list[tuple[float, float | None]] = []  # the times in which recording was off


def read_choices(places: Places) -> HistoryChoices:
    """The choices so far. Without a readable file there are none."""
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((places.data / "history.json").read_bytes(), type=HistoryChoices)
    return HistoryChoices()


@contextmanager
def changing_choices(places: Places) -> Iterator[HistoryChoices]:
    """Change the choices, and save them."""
    files.make_folder(places.data, PRIVATE)
    with files.locked(places.data):
        choices = read_choices(places)
        before = msgspec.json.encode(choices)
        yield choices
        if (after := msgspec.json.encode(choices)) != before:
            files.replace(places.data / "history.json", msgspec.json.format(after), 0o600)


def known_folders(places: Places, agent: str) -> list[str]:
    """The folders in which an agent keeps transcripts: those followed, or else the usual one."""
    return read_choices(places).followed.get(agent) or [
        READERS[agent].folder(places.home, os.environ)
    ]


def unfollow(places: Places, agents: Iterable[str]) -> None:
    """Stop following the transcripts of these agents."""
    if followed := read_choices(places).followed.keys() & set(agents):
        with changing_choices(places) as choices:
            for agent in followed:
                choices.followed.pop(agent, None)


def follow(places: Places, folders: dict[str, str]) -> None:
    """From now on, follow the transcripts in these folders, by agent."""
    with changing_choices(places) as choices:
        for agent, folder in folders.items():
            choices.followed[agent] = sorted({folder, *choices.followed.get(agent, [])})

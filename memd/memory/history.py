"""List, import and assign the conversations that agents have had."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec

from memd.access.reader import Reader
from memd.access.replies import Answer
from memd.access.requests import Limit, Offset, Request, Selection
from memd.access.scope import keys_of, scope_of
from memd.access.view import View
from memd.conversations.choices import changing_choices, follow, known_folders
from memd.conversations.follower import Follower
from memd.conversations.readers import READERS, resume_command
from memd.conversations.sources import transcripts_below
from memd.errors import InvalidError, NotFoundError
from memd.index.filters import Filters
from memd.index.records import Stored, mark
from memd.memory.status import await_index
from memd.vaults import discovery
from memd.vaults.vault import Vault

_INDEX_PATIENCE_S = 3600
_TURNS_AT_ONCE = 50


@dataclass(frozen=True)
class Historian:
    """The parts that operations need to change the records of conversations."""

    reader: Reader
    follower: Follower


class HistoryRequest(Selection, kw_only=True):
    """The conversations that have a turn among the selected entries."""

    limit: Limit = 20
    offset: Offset = 0


class ImportRequest(Request, kw_only=True):
    """Whose transcripts to read, and to follow from then on."""

    agents: Annotated[list[str], msgspec.Meta(description="By default, all")] = []
    folders: Annotated[dict[str, str], msgspec.Meta(description="An agent's folder, if moved")] = {}


class AssignRequest(Request, kw_only=True):
    """A working folder that is gone, and belonged to the project of `cwd`."""

    folder: Annotated[str, msgspec.Meta(min_length=1)]


class ConversationSummary(msgspec.Struct, kw_only=True):
    """A conversation in one project. `id` and `title` are those of its first turn."""

    conversation: str
    agent: str
    id: str
    vault: str
    title: str
    path: str
    folder: str
    branch: str
    created: str
    updated: str
    turns: int
    resume: str


class History(Answer, kw_only=True):
    """One page of conversations, the last active first."""

    conversations: list[ConversationSummary]
    has_more: bool


class Tally(msgspec.Struct):
    """How much is recorded of one agent in one project. `project` is None where it is unknown."""

    agent: str
    project: str | None
    conversations: int
    turns: int


class Imported(Answer, kw_only=True):
    """What is recorded after an import. `transcripts` counts the files found, by agent."""

    transcripts: dict[str, int]
    recorded: list[Tally]
    unreadable: list[str]
    unassigned: dict[str, int]  # the turns without a project, by their working folder


class Assigned(msgspec.Struct):
    """How many turns were given to a project."""

    project: str
    turns: int


def list_history(reader: Reader, request: HistoryRequest) -> History:
    """List the recorded conversations, the last active first."""
    end = request.offset + request.limit
    with reader.view(request) as view:
        filters = replace(view.filters(request), vaults=keys_of(_records(view.scope.vaults)))
        latest: dict[tuple[str, str], Stored] = {}
        while len(latest) <= end and (turns := view.index.newest(filters, _TURNS_AT_ONCE)):
            for turn in turns:
                latest.setdefault((turn.vault, turn.path), turn)
            filters = _without(filters, turns)
        page = [summarise(view, each) for each in list(latest.values())[request.offset : end]]
        return History(
            state=view.state, notices=view.notices, conversations=page, has_more=len(latest) > end
        )


def import_history(
    historian: Historian, request: ImportRequest, progress: Callable[[str], None] = lambda _: None
) -> Imported:
    """Record the agents' transcripts, follow them from now on, and return once it is searchable."""
    reader, recorder = historian.reader, historian.follower.recorder
    store = reader.store
    scope_of(store, request)  # so that this project is known before its turns are placed
    if not store.settings.current.record_conversations:
        raise InvalidError(
            f"nothing is read while `record_conversations` is false in {store.settings.path}."
        )
    agents = request.agents or list(READERS)
    if unknown := {*agents, *request.folders} - READERS.keys():
        raise InvalidError(f"there is no agent {min(unknown)!r}. Use {', '.join(READERS)}.")
    home, moved = store.places.home, request.folders
    follow(store.places, {a: moved.get(a) or READERS[a].folder(home, os.environ) for a in agents})
    transcripts = transcripts_below({a: known_folders(store.places, a) for a in agents})
    unreadable = recorder.read(transcripts, is_import=True, progress=progress)
    recorder.place_strays()
    vaults = _await_records(reader, progress)
    historian.follower.catch_up(0, scan=True)
    strays = discovery.conversations_vault(store.places, None)
    with reader.peek(scope_of(store, request).narrowed(vaults)) as view:
        return Imported(
            state=view.state,
            notices=view.notices,
            transcripts=dict.fromkeys(agents, 0) | Counter(each.agent for each in transcripts),
            recorded=[t for agent in agents for t in _tallies(view, agent, strays)],
            unreadable=unreadable,
            unassigned=_by_folder(view, strays),
        )


def assign(historian: Historian, request: AssignRequest) -> Assigned:
    """Give this project the turns, at or below a folder, that belong to no project."""
    reader = historian.reader
    project = scope_of(reader.store, request).required_project()
    folder = os.path.normpath(os.path.join(request.cwd or "", request.folder))
    with changing_choices(reader.store.places) as choices:
        before = dict(choices.assigned)
        choices.assigned[folder] = project.checkout.main
    if not (moved := historian.follower.recorder.place_strays()):
        with changing_choices(reader.store.places) as choices:
            choices.assigned = before
        raise NotFoundError(
            f"no turn without a project comes from {folder}. `memctl history import` lists the "
            "folders that some do."
        )
    _await_records(reader, lambda _: None)
    return Assigned(project.name, moved)


def _await_records(reader: Reader, progress: Callable[[str], None]) -> list[Vault]:
    """Wait until all records are searchable. Returns their vaults."""
    vaults = _records(reader.store.registry.vaults)
    for vault in vaults:
        reader.indexer.tracked(vault)
        reader.indexer.look_at(vault)
    await_index(reader, vaults, _INDEX_PATIENCE_S, progress)
    return vaults


def _records(vaults: list[Vault]) -> list[Vault]:
    return [vault for vault in vaults if not vault.holds_notes and vault.is_expected]


def _without(filters: Filters, turns: list[Stored]) -> Filters:
    """Leave out these turns and the rest of their conversations."""
    marks = {mark("conversation", each.entry.conversation) for each in turns} - {"conversation:"}
    without = {*filters.without, *(each.key for each in turns)}
    return replace(filters, without=without, without_marks={*filters.without_marks, *marks})


def summarise(view: View, turn: Stored) -> ConversationSummary:
    """Describe the conversation that a turn belongs to."""
    keys = view.index.keys_in_file_of(turn)
    ends = view.index.entries(dict.fromkeys([keys[0], keys[-1]]))
    first, last = ends[0].entry, ends[-1].entry
    return ConversationSummary(
        conversation=first.conversation or first.id,
        agent=first.agent,
        id=first.id,
        vault=view.scope.by_key[turn.vault].name,
        title=first.title,
        path=view.scope.path_of(turn),
        folder=last.folder,
        branch=last.branch,
        created=first.created,
        updated=last.updated,
        turns=len(keys),
        resume=resume_command(last),
    )


def _tallies(view: View, agent: str, strays: Vault) -> list[Tally]:
    tallies = []
    for vault in view.scope.vaults:
        sizes = view.index.catalog.file_sizes(vault.key, f"entries/{agent}-")
        project = None if vault.path == strays.path else vault.name.replace("-conversations", "")
        if sizes:
            tallies.append(Tally(agent, project, len(sizes), sum(sizes)))
    return sorted(tallies, key=lambda each: -each.turns)


def _by_folder(view: View, strays: Vault) -> dict[str, int]:
    folders = (turn.entry.folder for turn in view.index.matching(Filters([strays.key])))
    return dict(Counter(folders).most_common())

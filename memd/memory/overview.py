"""An overview of memory: its activity, what needs tending, and what an agent is told."""

from datetime import date, timedelta

import msgspec

from memd.access.reader import Reader
from memd.access.replies import FileProblem
from memd.access.requests import Breadth, ListRequest, Request, Selection
from memd.access.view import View
from memd.entries.times import now
from memd.memory.briefing import BriefingRequest, briefing
from memd.memory.explore import Row, notes_only, row_of
from memd.memory.list_entries import list_entries
from memd.memory.status import problems_in
from memd.memory.vault import VaultView, view_of

_WEEKS = 52
_MOST_TODOS = 8
_MOST_FILES = 200
_MOST_PER_FILE = 5


class OverviewRequest(Request, kw_only=True):
    """One project with the global vaults, or all memory."""

    scope: Breadth = "both"


class Week(msgspec.Struct):
    """How many entries were last updated from a Monday to a Sunday."""

    since: date
    until: date
    entries: int


class Overview(msgspec.Struct, kw_only=True):
    """`entries` counts the current ones: neither superseded nor resolved."""

    entries: int
    activity: list[Week]
    todos: list[Row]
    todo_count: int
    problems: dict[str, list[FileProblem]]  # by file
    problem_files: int
    vaults: list[VaultView]
    briefing: str


def overview(reader: Reader, request: OverviewRequest) -> Overview:
    """Sum up the memory in a scope."""
    todos = list_entries(
        reader, ListRequest(cwd=request.cwd, scope=request.scope, type=["todo"], limit=_MOST_TODOS)
    )
    problems: dict[str, list[FileProblem]] = {}
    with reader.view(request) as view:
        for problem in problems_in(reader, view):
            problems.setdefault(problem.path, []).append(problem)
        entries = view.count(notes_only(view, view.current(view.scope.vaults)))
        activity = _activity(view)
    return Overview(
        entries=entries,
        activity=activity,
        todos=[row_of(each) for each in todos.entries],
        todo_count=todos.total,
        problems={path: problems[path][:_MOST_PER_FILE] for path in list(problems)[:_MOST_FILES]},
        problem_files=len(problems),
        vaults=[view_of(reader, vault) for vault in view.scope.vaults],
        briefing=briefing(reader, BriefingRequest(cwd=request.cwd)).text,
    )


def _activity(view: View) -> list[Week]:
    today = now().date()
    weeks = []
    for back in reversed(range(_WEEKS)):
        monday = today - timedelta(days=today.weekday(), weeks=back)
        sunday = monday + timedelta(days=6)
        week = Selection(since=str(monday), until=str(sunday), all_versions=True)
        weeks.append(Week(monday, sunday, view.count(notes_only(view, view.filters(week)))))
    return weeks

"""How a project's memory stands: its activity, what needs tending, and what an agent is told."""

import os
from datetime import date, timedelta

import msgspec

from memd.entries.times import now
from memd.memory.admin.registering import ProjectView, VaultView, view_of
from memd.memory.admin.status import problems_in
from memd.memory.context.briefing import BriefingRequest, briefing
from memd.memory.core import Memory
from memd.memory.reads.browsing import list_entries
from memd.memory.reads.exploring import Row, row_of
from memd.memory.requests import Breadth, ListRequest, Request, Selection
from memd.memory.scope import Scope, scope_of
from memd.memory.views import FileProblem
from memd.vaults.checkout import find_checkout
from memd.vaults.projects import Project

_WEEKS = 52
_MOST_TODOS = 8
_MOST_FILES = 200
_MOST_PER_FILE = 5


class OverviewRequest(Request, kw_only=True):
    """One project with the global vaults, or all memory."""

    scope: Breadth = "both"


class Week(msgspec.Struct):
    """How many entries were last updated from a Monday to a Sunday, in UTC."""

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


def overview(memory: Memory, request: OverviewRequest) -> Overview:
    """Sum up the memory in a scope."""
    scope = scope_of(memory, request, request.scope).settle()
    todos = list_entries(
        memory, ListRequest(cwd=request.cwd, scope=request.scope, type=["todo"], limit=_MOST_TODOS)
    )
    problems: dict[str, list[FileProblem]] = {}
    for problem in problems_in(memory, scope.vaults):
        problems.setdefault(problem.path, []).append(problem)
    return Overview(
        entries=memory.index.terms.count(scope.current(scope.vaults)),
        activity=_activity(scope),
        todos=[row_of(each) for each in todos.entries],
        todo_count=todos.total,
        problems={path: problems[path][:_MOST_PER_FILE] for path in list(problems)[:_MOST_FILES]},
        problem_files=len(problems),
        vaults=[view_of(memory, vault) for vault in scope.vaults],
        briefing=briefing(memory, BriefingRequest(cwd=request.cwd)).text,
    )


def known_projects(memory: Memory) -> list[ProjectView]:
    """Each checkout that memd has been used in and that is still there, by name."""
    records, found = memory.registry.records, []
    for root, last in records.checkouts.items():
        if os.path.isdir(root):
            project = Project(last.project, find_checkout(root, str(memory.places.home)))
            vaults = [vault.name for vault in records.vaults if vault.project == project.key]
            found.append(ProjectView(project.name, project.key, root, vaults))
    return sorted(found, key=lambda each: (each.name.casefold(), each.root))


def _activity(scope: Scope) -> list[Week]:
    today, terms = now().date(), scope.memory.index.terms
    weeks = []
    for back in reversed(range(_WEEKS)):
        monday = today - timedelta(days=today.weekday(), weeks=back)
        sunday = monday + timedelta(days=6)
        week = Selection(since=str(monday), until=str(sunday), all_versions=True)
        weeks.append(Week(monday, sunday, terms.count(scope.filters(week))))
    return weeks

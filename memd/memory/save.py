"""Memcrate's `save`: the log of one work session."""

from datetime import datetime

import msgspec

from memd.access.destination import destination
from memd.access.drafts import cleaned
from memd.access.memcrate import context_files, matching_name, memcrate_of, project_folders
from memd.access.replies import Written
from memd.access.requests import InVault
from memd.access.scope import Scope, scope_of
from memd.access.view import View
from memd.access.writer import Writer
from memd.entries import markdown, splice
from memd.entries.model import Draft
from memd.entries.times import now
from memd.errors import InvalidError
from memd.memory.add import add_to, write_once
from memd.vaults.formats import memcrate
from memd.vaults.formats.markdown import free_names
from memd.vaults.vault import Vault

_SLUG_WORDS = 5


class SaveRequest(InVault, kw_only=True):
    """A session log. `label` is filed as a project if it names one, else as a topic."""

    outcome: str = ""
    label: str = ""
    projects: list[str] = []
    topics: list[str] = []
    tool: str = "other"
    decisions: list[str] = []
    learnings: list[str] = []
    files: list[str] = []
    next_actions: list[str] = []
    questions: list[str] = []
    body: str = ""
    allow_secrets: bool = False


def save(writer: Writer, request: SaveRequest) -> Written:
    """Write a session log to the Memcrate vault; without one, an entry of this project."""
    scope = scope_of(writer.store, request)
    vault = memcrate_of(writer.store, scope, request, for_writing=True)
    log, redacted = cleaned(
        msgspec.structs.replace(request, cwd=None),
        longest=2000,
        allow_secrets=request.allow_secrets,
    )
    log.outcome = log.outcome or markdown.opening_words(log.body)
    if not log.outcome:
        raise InvalidError("give an `outcome`: one line on what the session came to.")
    if vault is None:
        tags = [each for each in (log.label, *log.projects, *log.topics) if each]
        title = markdown.shorten(log.outcome, 200)
        draft = Draft(title=title, body=_sections(log).strip(), type="session", tags=tags)
        usual = destination(writer.store, scope, named=None, is_global=False)
        return add_to(writer, scope, usual, draft, redacted)
    with writer.reader.view(scope.narrowed([vault])) as view:
        _file_label(view, vault, log)
    return redacted.report(_write_log(writer, scope, vault, log, now()))


def _file_label(view: View, vault: Vault, log: SaveRequest) -> None:
    listed = context_files(view).get("projects")
    names = [each.title for each in markdown.sections(listed.entry.body)] if listed else []
    names += project_folders(vault)
    if project := matching_name(memcrate.label(log.label), names):
        log.projects = list(dict.fromkeys([project, *log.projects]))
    elif log.label:
        log.topics = list(dict.fromkeys([log.label, *log.topics]))
    if not log.projects and view.scope.project:
        here = memcrate.label(view.scope.project.name)
        log.projects = [name for name in names if memcrate.label(name) == here][:1]


def _write_log(
    writer: Writer, scope: Scope, vault: Vault, log: SaveRequest, moment: datetime
) -> Written:
    slug = markdown.slug(f"{log.label} {log.outcome}", _SLUG_WORDS)
    day = str(moment.date())
    header = splice.format_header(
        {
            "type": "session",
            "date": day,
            "time": f"{moment:%H:%M}",
            "projects": log.projects,
            "topics": log.topics,
            "tool": log.tool,
            "outcome": log.outcome,
        }
    )
    text = (
        f"{header}\n# Session: {day} — {slug.replace('-', ' ')}\n\n## Quick Reference\n"
        f"**Topics**: {', '.join(log.topics)}\n**Projects**: {', '.join(log.projects)}\n"
        f"**Outcome**: {log.outcome}\n{_sections(log)}"
    )
    names = free_names(vault.root / memcrate.SESSIONS, f"{day}-{slug}")
    placements = ((f"{memcrate.SESSIONS}/{name}.md", text) for name in names)
    return write_once(writer, scope, vault, placements)


def _sections(log: SaveRequest) -> str:
    parts = {
        "Decisions Made": [f"- {each}" for each in log.decisions],
        "Key Learnings": [f"- {each}" for each in log.learnings],
        "Files Touched": [f"- {_as_file(each)}" for each in log.files],
        "Pending / Next Actions": [f"- [ ] {each}" for each in log.next_actions],
        "Open Questions": [f"- {each}" for each in log.questions],
    }
    text = "".join(
        "\n".join(["", f"## {name}", *lines, ""]) for name, lines in parts.items() if lines
    )
    has_own_sections = log.body.startswith("## ")
    heading = "\n" if has_own_sections else "\n## Raw Log\n"
    return f"{text}{heading}{log.body}\n" if log.body else text


def _as_file(touched: str) -> str:
    """`path — change`, from a path with or without a remark after it."""
    path, _, change = touched.partition(" ")
    remark = f" — {change.lstrip('—:- ')}" if change else ""
    return touched if touched.startswith("`") else f"`{path.removesuffix(':')}`{remark}"

"""How entries look on a terminal, and in a pipe."""

import re
import time
from collections.abc import Sequence

from memd.access.remarks import quote_neighbour, remarks_on, remarks_on_write
from memd.access.replies import Detail, Hit, Summary, Uses, Written
from memd.cli.terminal import Terminal
from memd.entries.model import property_lines
from memd.entries.times import DAY_S, epoch, local_day
from memd.index.text.analysis import highlights

_PIPED_SNIPPET_CHARS = 240
_LEAD_IN_CHARS = 50
_AGES = (("y", 365 * DAY_S), ("mo", 30 * DAY_S), ("d", DAY_S), ("h", 3600), ("min", 60))


def hit_lines(terminal: Terminal, hit: Hit, terms: frozenset[str]) -> list[str]:
    """A hit: what it is, where it is, and the words around the match."""
    style = terminal.styled
    place = f"{_shortened(terminal, hit.path)}:{hit.line}"
    under = f" › {hit.heading}" if hit.heading and hit.heading != hit.title else ""
    lines = [
        f"{style(hit.title, bold=True)}  {_facts(terminal, hit)}",
        f"  {style(place, fg='cyan')}{style(under, dim=True)}",
        *(f"  {style(remark, fg='yellow')}" for remark in remarks_on(hit)),
    ]
    if hit.snippet != hit.title and (excerpt := _excerpt(terminal, hit, terms)):
        lines.append(f"  {excerpt}")
    return lines


def summary_line(terminal: Terminal, entry: Summary) -> str:
    """An entry on one line. In a pipe, tabs separate id, type, date, vault and title."""
    style, remarks = terminal.styled, "; ".join(remarks_on(entry))
    if not terminal.is_watched:
        fields = [entry.id, entry.type, local_day(entry.updated), entry.vault, entry.title, remarks]
        return style("\t".join(fields).rstrip("\t"))
    line = f"{style(entry.title, bold=True)}  {_facts(terminal, entry)}"
    return f"{line}  {style(remarks, fg='yellow')}" if remarks else line


def detail_lines(terminal: Terminal, entry: Detail) -> list[str]:
    """A whole entry, and what leads to and from it."""
    style = terminal.styled
    facts = {
        "id": entry.id,
        "type": entry.type,
        "agent": entry.agent,
        "branch": entry.branch,
        "resume": entry.resume,
        "vault": entry.vault,
        "path": entry.path,
        "author": entry.author,
        "tags": ", ".join(entry.tags),
        "evidence": ", ".join(entry.evidence),
        "supersedes": ", ".join(entry.supersedes),
        "resolves": ", ".join(entry.resolves),
        "links": ", ".join(entry.links),
        "created": entry.created,
        "updated": entry.updated,
        "version": entry.version,
        "usage": _usage(entry.usage) if entry.usage else "",
    }
    lines = [style(entry.title, bold=True)]
    lines += [f"{style(f'{k}: '.ljust(10), dim=True)}{style(v)}" for k, v in facts.items() if v]
    lines += [style(remark, fg="yellow") for remark in (*remarks_on(entry), *entry.warnings)]
    lines += ["", *map(style, property_lines(entry.properties))] if entry.properties else []
    lines += ["", style(entry.body)] if entry.body else []
    for name, neighbour in (("Before", entry.previous), ("After", entry.next)):
        if neighbour:
            lines += ["", f"{style(f'{name}:', bold=True)} {style(neighbour.id, fg='cyan')}"]
            lines += map(style, quote_neighbour(neighbour))
    groups = {"Versions": entry.chain, "Backlinks": entry.backlinks, "Related": entry.related}
    for name, references in groups.items():
        if references:
            lines += ["", style(f"{name}:", bold=True)]
            lines += [f"  {style(each.id, fg='cyan')}  {style(each.title)}" for each in references]
        if name == "Backlinks" and entry.more_backlinks:
            lines.append(style(f"  and {entry.more_backlinks:,} more", dim=True))
    return lines


def report_write(terminal: Terminal, verb: str, written: Written, *, as_json: bool) -> None:
    """Say what a write did."""
    if as_json:
        terminal.print_json(written)
        return
    opening = "Kept" if written.duplicate else verb
    terminal.print(f"{opening} {written.id} in {_shortened(terminal, written.path)}")
    terminal.print(*remarks_on_write(written))
    if written.redacted:
        terminal.print("If that is no credential, `--allow-secrets` writes the text as it is.")


def more(shown: int, total: int, offset: int) -> list[str]:
    """How to get the next page, if there is one."""
    end = offset + shown
    return [f"{shown} of {total:,}. For more, add -n N or --offset {end}."] if end < total else []


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]


def counted(number: int, one: str, many: str) -> str:
    """A number with its noun."""
    return f"{number:,} {one if number == 1 else many}"


def _facts(terminal: Terminal, entry: Summary) -> str:
    when = _age(entry.updated) if terminal.is_watched else local_day(entry.updated)
    kind = f"{entry.agent} {entry.type}".lstrip()
    return terminal.styled(f"({kind}, {when}) [{entry.id}]", dim=True)


def _usage(uses: Uses) -> str:
    briefed = counted(uses.briefed, "briefing", "briefings")
    offered = f"{counted(uses.offered, 'time', 'times')}, last on {local_day(uses.last_offered)}"
    opened = "never opened"
    if uses.last_opened:
        times = counted(uses.opened, "time", "times")
        opened = f"opened {times}, last on {local_day(uses.last_opened)}"
    return f"in {briefed} and offered {offered}; {opened}"


def _age(updated: str) -> str:
    seconds = time.time() - epoch(updated)
    ages = (f"{seconds // length:.0f}{unit} ago" for unit, length in _AGES if seconds >= length)
    return next(ages, "just now" if seconds > -60 else local_day(updated))


def _shortened(terminal: Terminal, path: str) -> str:
    """On a terminal, a path relative to the working folder or to home. In a pipe, all of it."""
    home = f"{terminal.memory.store.places.home}/"
    if terminal.is_watched and terminal.cwd != "/" and path.startswith(f"{terminal.cwd}/"):
        return path.removeprefix(f"{terminal.cwd}/")
    return f"~/{path.removeprefix(home)}" if terminal.is_watched and path.startswith(home) else path


def _excerpt(terminal: Terminal, hit: Hit, terms: frozenset[str]) -> str:
    width = 2 * terminal.columns - 6 if terminal.is_watched else _PIPED_SNIPPET_CHARS
    snippet = re.sub(r"(?m)^>", "", hit.snippet) if hit.agent else hit.snippet
    text = " ".join(re.sub(r"^#+ .*\n(?=\s*\S)", "", snippet).split())
    if len(text) > width:
        first, _ = next(highlights(text, terms), (0, 0))
        start = text.rfind(" ", 0, max(min(first - _LEAD_IN_CHARS, len(text) - width), 0)) + 1
        start = start if first - start < width else first
        text = "…" * bool(start) + text[start : start + width] + "…" * (start + width < len(text))
    pieces, done = [], 0
    for start, end in highlights(text, terms) if terminal.is_watched else ():
        pieces += [
            terminal.styled(text[done:start]),
            terminal.styled(text[start:end], fg="red", bold=True),
        ]
        done = end
    return "".join([*pieces, terminal.styled(text[done:])])

"""The commands that set a vault up, and those that check one in a CI job."""

import os

import click

from memd.access.paths import folder_from
from memd.access.requests import Request
from memd.access.scope import scope_of
from memd.cli import render
from memd.cli.options import command, json_option, request, vault_option
from memd.cli.terminal import Terminal
from memd.errors import InvalidError
from memd.memory.init import Created, has_blank_profile, init_jotbook, init_journal, init_memcrate
from memd.memory.pin import PinRequest, pin
from memd.memory.validate import ValidateRequest, build, validate
from memd.vaults.formats import jotbook

_QUESTIONS = (
    ("Your name", "Identity"),
    ("What you do", "Identity"),
    ("Your main tools", "Tools & Stack"),
)


@command("init")
@click.argument("folder", required=False, metavar="[DIR]")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jotbook", "journal", "memcrate"], case_sensitive=False),
    default="jotbook",
    help="jotbook, the default, is .claude-memory/ in this project.",
)
@click.option("--remote", metavar="URL", help="For a journal: the git remote to clone or join.")
@click.option("--full", is_flag=True, help="For Memcrate: add Projects, Daily, Tasks and Inbox.")
def init(terminal: Terminal, folder: str | None, kind: str, remote: str | None, full: bool) -> None:
    """Create a vault. Whatever is there already stays."""
    if remote and kind != "journal":
        raise InvalidError("--remote is for a journal. For private vaults, use `sync --remote`.")
    if full and kind != "memcrate":
        raise InvalidError("--full is for a Memcrate vault. Add --format memcrate.")
    if folder and kind == "journal":
        raise InvalidError("the journal is always in ~/.claude/journal. Leave out DIR.")
    here = request(Request, terminal)
    if kind == "jotbook":
        _set_up_jotbook(terminal, folder)
    elif kind == "journal":
        _report(terminal, init_journal(terminal.memory.store, terminal.memory.sync, here, remote))
    else:
        if terminal.is_interactive:
            terminal.move_to_client()
        created = init_memcrate(terminal.memory.store, here, folder, full=full)
        _report(terminal, created)
        if terminal.is_interactive and has_blank_profile(created.vault):
            _fill_in_profile(terminal, created)


@command("update")
@click.argument("folder", required=False, metavar="[DIR]")
def update(terminal: Terminal, folder: str | None) -> None:
    """Renew the schema, skill, /remember and hook that `init` wrote. Your changes stay."""
    here = request(Request, terminal)
    project = scope_of(terminal.memory.store, here).required_project()
    root = folder_from(here, folder, terminal.memory.store.places.home) if folder else project.root
    if not (root / jotbook.FOLDER).is_dir():
        raise InvalidError(f"{root} has no {jotbook.FOLDER}. Run `memctl init`.")
    _set_up_jotbook(terminal, folder)


@command("validate")
@click.argument("path", required=False)
@vault_option
@json_option
def validate_command(terminal: Terminal, as_json: bool, **options: object) -> int:
    """Check every entry, and exit with 1 if any is invalid. Needs no daemon."""
    found = validate(terminal.memory.store, request(ValidateRequest, terminal, **options))
    if as_json:
        terminal.print_json(found)
    else:
        lines = [*map(str, found.problems), *(f"{each} (warning)" for each in found.warnings)]
        entries = render.counted(found.entries, "entry", "entries")
        problems = render.counted(len(found.problems), "problem", "problems")
        terminal.print(
            *(line.removeprefix(f"{terminal.cwd}/") for line in lines), f"{entries}, {problems}"
        )
    return 1 if found.problems else 0


@command("build")
@click.argument("path", required=False)
@vault_option
@json_option
def build_command(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Write memory.json now. Needs no daemon."""
    built = build(terminal.memory.store, request(ValidateRequest, terminal, **options))
    if as_json:
        terminal.print_json(built)
    else:
        entries = render.counted(built.entries, "entry", "entries")
        terminal.print(f"{'Wrote' if built.changed else 'Up to date:'} {built.path} ({entries})")


def _set_up_jotbook(terminal: Terminal, folder: str | None) -> None:
    from memd.agents.install import set_up_project

    created = init_jotbook(terminal.memory.store, request(Request, terminal), folder)
    for change in set_up_project(created.vault.root.parent):
        path = os.path.relpath(change.path, terminal.cwd)
        terminal.print(f"{change.action} {path}: {change.detail}")
    _report(terminal, created)


def _report(terminal: Terminal, created: Created) -> None:
    terminal.print(*(f"wrote {os.path.relpath(path, terminal.cwd)}" for path in created.written))
    terminal.print(f"Vault {created.vault.name} is ready in {created.vault.path}.")


def _fill_in_profile(terminal: Terminal, created: Created) -> None:
    def record(fact: str, **place: object) -> None:
        asked = request(PinRequest, terminal, vault=created.vault.name, fact=fact, **place)
        pin(terminal.memory.writer, asked)

    def ask(question: str) -> str:
        return str(click.prompt(question, default="", show_default=False)).strip()

    if not click.confirm("Fill in your profile now?", default=True):
        return
    for question, section in _QUESTIONS:
        if answer := ask(question):
            record(answer, to="profile", section=section, new_section=True)
    for name in filter(str.strip, ask("Your projects, with commas between them").split(",")):
        record("**Status**: Active", to="projects", section=name.strip(), new_section=True)

"""The commands that add, change and remove entries."""

import tempfile
from collections import Counter
from typing import Any

import click

from memd.access.remarks import how_to_restore
from memd.access.replies import Written
from memd.access.requests import EntryRequest
from memd.access.writer import own_bytes
from memd.cli import render
from memd.cli.options import (
    TextCommand,
    command,
    json_option,
    request,
    secrets_option,
    together,
    vault_option,
)
from memd.cli.terminal import Terminal
from memd.entries.times import local_day
from memd.errors import InvalidError, MemdError
from memd.memory.add import AddRequest, add
from memd.memory.edit import EditRequest, edit, own_text, replace_own_text, version_of
from memd.memory.forget import (
    ForgetRequest,
    RestoreRequest,
    TrashRequest,
    forget,
    list_trash,
    restore,
)

_entry_options = together(
    click.option("--title", help="One line; without it, the text's first."),
    click.option("--body", help="Markdown, or - for standard input."),
    click.option("--type", help="Such as decision, convention, correction or todo."),
    click.option("--tag", "tags", multiple=True, help="Repeat it, or use commas."),
    click.option(
        "--supersedes", multiple=True, metavar="ID", help="An entry that this one replaces."
    ),
    click.option("--resolves", multiple=True, metavar="ID", help="A todo that this one closes."),
    click.option(
        "--evidence", multiple=True, metavar="PATH[:LINES]", help="Code that it rests on."
    ),
)


def _adding(name: str, summary: str) -> click.Command:
    @command(name, TextCommand)
    @click.argument("text", nargs=-1)
    @_entry_options
    @click.option(
        "--link", "links", multiple=True, metavar="ID", help="A related entry, or a source turn."
    )
    @click.option("--global", "is_global", is_flag=True, help="Remember it for every project.")
    @click.option("--vault", metavar="NAME", help="Write to this vault, in its format.")
    @secrets_option
    @json_option
    def run(
        terminal: Terminal, text: tuple[str, ...], body: str | None, as_json: bool, **options: Any
    ) -> None:
        words = " ".join(text) or None
        if words and body is not None:
            if options["title"]:
                raise InvalidError("give at most two of TEXT, --title and --body.")
            options["title"] = words
        elif body is None:
            is_piped = not (words or options["title"] or "0" in terminal.terminals)
            body = "-" if is_piped else words
        options["body"] = terminal.text_or_stdin(body)
        asked = request(AddRequest, terminal, by_meaning=True, **options)
        render.report_write(terminal, "Added", add(terminal.memory.writer, asked), as_json=as_json)

    run.help = summary
    return run


add_command = _adding("add", "Remember something. TEXT is the body, or - for standard input.")
record = _adding("record", "The same as `add`, under Jotbook's name for it.")


@command("edit")
@click.argument("id")
@_entry_options
@click.option("--version", help="Fail unless the entry is still at this version, from `show`.")
@secrets_option
@vault_option
@json_option
def edit_command(
    terminal: Terminal,
    version: str | None,
    vault: str | None,
    allow_secrets: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Change an entry, in $EDITOR unless options say how. A list that is given replaces the old."""
    which = request(EntryRequest, terminal, id=options.pop("id"), vault=vault)
    options["body"] = terminal.text_or_stdin(options["body"])
    if all(value in {None, ()} for value in options.values()):
        written = _edit_in_editor(terminal, which, version, allow_secrets=allow_secrets)
    else:
        version = version or version_of(terminal.memory.reader, which)
        options |= {"version": version, "allow_secrets": allow_secrets}
        asked = request(EditRequest, terminal, id=which.id, vault=vault, **options)
        written = edit(terminal.memory.writer, asked)
    if written is None:
        terminal.warn("Nothing changed.")
    else:
        render.report_write(terminal, "Edited", written, as_json=as_json)


@command("forget")
@click.argument("id")
@click.option("--purge", is_flag=True, help="Also erase every copy that memd keeps.")
@vault_option
@json_option
def forget_command(terminal: Terminal, as_json: bool, **options: object) -> None:
    """Take an entry out of its vault. `restore` brings it back."""
    gone = forget(terminal.memory.writer, request(ForgetRequest, terminal, **options))
    if as_json:
        terminal.print_json(gone)
    elif not gone.purged:
        terminal.print(f"Forgot {gone.id}. {how_to_restore(gone.id)}")
    else:
        terminal.print(f"Purged {gone.id}.")
        if gone.erasing:
            terminal.print("Its last traces are leaving the index. `memctl wait` waits for that.")
        if gone.in_git_history:
            terminal.print(f"The git history of {gone.path} still holds it.")


@command("restore")
@click.argument("id", required=False)
@click.option("--version", help="Which one, if the list has ID more than once; else the newest.")
@vault_option
@json_option
def restore_command(
    terminal: Terminal, vault: str | None, as_json: bool, **options: str | None
) -> int:
    """Bring back a forgotten entry. Without ID, list them."""
    if options["id"] is not None:
        which = request(RestoreRequest, terminal, vault=vault, **options)
        render.report_write(
            terminal, "Restored", restore(terminal.memory.writer, which), as_json=as_json
        )
        return 0
    trash = list_trash(terminal.memory.store, request(TrashRequest, terminal, vault=vault))
    if as_json:
        terminal.print_json(trash)
    elif trash.entries:
        counts = Counter(each.id for each in trash.entries)
        rows = []
        for each in trash.entries:
            version = f" (--version {each.version})" if counts[each.id] > 1 else ""
            rows.append((each.id, local_day(each.forgotten), each.title + version))
        terminal.print(*render.table(rows))
    else:
        terminal.warn("Nothing has been forgotten here.")
    return 0 if trash.entries else 1


def _edit_in_editor(
    terminal: Terminal, which: EntryRequest, version: str | None, *, allow_secrets: bool
) -> Written | None:
    terminal.move_to_client()
    before, current = own_text(terminal.memory.reader, which)
    # As bytes, or click would change the line ends.
    edited = click.edit(own_bytes(before), extension=".md", require_save=False)
    if edited is None or edited == own_bytes(before):
        return None
    try:
        text = edited.decode(errors="surrogateescape")
        return replace_own_text(
            terminal.memory.writer, which, version or current, text, allow_secrets=allow_secrets
        )
    except (MemdError, OSError) as error:
        with tempfile.NamedTemporaryFile(prefix="memd-edit-", suffix=".md", delete=False) as kept:
            kept.write(edited)
        raise InvalidError(f"{error} Your text is kept in {kept.name}.") from error

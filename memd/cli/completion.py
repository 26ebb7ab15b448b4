"""Shell completion. A shell's script passes on the line; the commands themselves say the rest."""

import re
from collections.abc import Callable
from functools import partial

import click
from click.shell_completion import split_arg_string

from memd.access.reader import Reader
from memd.access.requests import InVault
from memd.cli.options import command, request
from memd.cli.terminal import Terminal
from memd.host.shipped import shipped
from memd.memory.complete import Completions, entry_ids, forgotten_ids, labels, vault_names

_WANTS_FILE = 3  # the exit status that has the shell complete a file's name
_CURSOR = "\0"  # marks the end of the line; no real argument can hold a NUL

# Where values come from. A key is an option, an argument, or a command and its argument.
_VALUES: dict[str, Callable[[Reader, InVault, str], Completions]] = {
    "id": entry_ids,
    "--supersedes": entry_ids,
    "--resolves": entry_ids,
    "restore id": forgotten_ids,
    "--vault": vault_names,
    "remove name": vault_names,
    "--tag": partial(labels, "tag"),
    "--type": partial(labels, "type"),
    "--project": partial(labels, "project"),
    "--topic": partial(labels, "topic"),
}
_FILES = frozenset({"path", "folder", "--evidence", "--file"})


@command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def completion(terminal: Terminal, shell: str) -> None:
    """Print the script that completes commands, options, ids, tags and vault names."""
    terminal.print(shipped(f"completions/memctl.{shell}").rstrip())


@command("complete")
@click.argument("line")
def complete(terminal: Terminal, line: str) -> int:
    """List what may stand at the end of LINE, each with a tab and a description."""
    *before, word = split_arg_string(f"memctl {line}{_CURSOR}")
    word, head = word.removesuffix(_CURSOR), ""
    ctx, given = _command_of(click.get_current_context().find_root().command, before[2:])
    if word.startswith("--") and "=" in word:
        option, _, word = word.partition("=")
        given, head = [*given, option], f"{option}="
    parameter, vault = _parameter_at(ctx, given, word)
    if parameter is None:
        items = ctx.command.shell_complete(ctx, word)
        completions = {item.value: item.help or "" for item in items}
    elif parameter.opts[-1] in _FILES:
        return _WANTS_FILE
    else:
        completions = _values(terminal, ctx, parameter, word, vault)
    terminal.print(
        *(
            f"{head}{value}\t{' '.join(about.split())}"
            for value, about in completions.items()
            if value.isprintable()
        )
    )
    return 0


complete.hidden = True


def _command_of(root: click.Command, words: list[str]) -> tuple[click.Context, list[str]]:
    """The command that some words name, and those that are left for it."""
    ctx = root.context_class(root, **root.context_settings)
    while words and isinstance(ctx.command, click.Group):
        if (inner := ctx.command.get_command(ctx, words[0])) is None:
            break
        ctx, words = click.Context(inner, ctx), words[1:]
    return ctx, words


def _parameter_at(
    ctx: click.Context, given: list[str], word: str
) -> tuple[click.Parameter | None, str | None]:
    """What `word` is a value of, if anything, and the vault that the line names."""
    parameters = ctx.command.params
    valued = {
        name: each
        for each in parameters
        if isinstance(each, click.Option) and not each.is_flag
        for name in each.opts
    }
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    values: dict[str, str] = {}
    words = iter(given)
    for each in words:
        name, equals, value = each.partition("=")
        if name in valued:
            if not equals and (value := next(words, _CURSOR)) == _CURSOR:
                return valued[name], values.get("--vault")
            values[name] = value
        elif not each.startswith("-") and arguments and arguments[0].nargs == 1:
            del arguments[0]
    is_argument = arguments and not word.startswith("-")
    return arguments[0] if is_argument else None, values.get("--vault")


def _values(
    terminal: Terminal, ctx: click.Context, parameter: click.Parameter, word: str, vault: str | None
) -> Completions:
    name = parameter.opts[-1]
    if source := _VALUES.get(f"{ctx.command.name} {name}") or _VALUES.get(name):
        return source(terminal.memory.reader, request(InVault, terminal, vault=vault), word)
    if "|" in (parameter.metavar or ""):  # choices that the operation checks by itself
        choices = re.findall(r"[a-z][\w-]*", parameter.metavar or "")
        return {each: "" for each in choices if each.startswith(word)}
    return {item.value: item.help or "" for item in parameter.shell_complete(ctx, word)}

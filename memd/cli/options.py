"""What the commands share: how they are declared, and the options that several take."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any, get_args

import click
import msgspec

from memd.access.requests import Breadth
from memd.cli.terminal import Terminal
from memd.errors import InvalidError


class Command(click.Command):
    """Prints its help to the caller's terminal, not to the daemon's."""

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        option = super().get_help_option(ctx)
        if option is not None:
            option.callback = _show_help
        return option


class CommandGroup(Command, click.Group):
    """A command with commands of its own."""

    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return list(self.commands)


class TextCommand(Command):
    """Treats an argument that only looks like an option, such as `- a bullet`, as text."""

    def is_text(self, argument: str) -> bool:
        return bool(re.search(r"\s", argument.partition("=")[0]))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = {
            name: not option.is_flag
            for option in self.get_params(ctx)
            if isinstance(option, click.Option)
            for name in option.opts
        }
        options, texts, rest = [], [], args[::-1]
        while rest and (argument := rest.pop()) != "--":
            name = argument.partition("=")[0] if argument.startswith("--") else argument
            if name in takes_value or re.fullmatch(r"-n\d+", argument):
                options.append(argument)
                if takes_value.get(argument):
                    if not rest:
                        raise click.BadOptionUsage(argument, f"{argument} needs a value.", ctx)
                    options.append(rest.pop())
            elif argument == "-" or not argument.startswith("-") or self.is_text(argument):
                texts.append(argument)
            else:
                options.append(argument)
        return super().parse_args(ctx, [*options, "--", *texts, *rest[::-1]])


class QueryCommand(TextCommand):
    """Treats whatever is not one of its options as text, since people search for `--force`."""

    def is_text(self, argument: str) -> bool:  # noqa: ARG002
        return True


def command(name: str, kind: type[Command] = Command) -> Callable[[Callable[..., Any]], Command]:
    """Declare a command. Its function takes the terminal first, and may return an exit status."""
    return lambda function: click.command(name, cls=kind)(click.pass_obj(function))


def request[Struct: msgspec.Struct](
    kind: type[Struct], terminal: Terminal, /, **given: object
) -> Struct:
    """A request from a command's options, checked just as the API checks it."""
    names = dict(zip(kind.__struct_fields__, kind.__struct_encode_fields__, strict=True))
    values = {names.get(k, k): v for k, v in given.items() if v is not None and v != ()}
    try:
        return msgspec.convert({"cwd": terminal.cwd, **values}, kind)
    except msgspec.ValidationError as error:
        raise InvalidError(f"{error}. `--help` lists the options.") from error


def together[Function: Callable[..., Any]](
    *options: Callable[[Any], Any],
) -> Callable[[Function], Function]:
    """One decorator for several options, which help lists in this order."""
    return lambda function: reduce(lambda inner, option: option(inner), options[::-1], function)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the API does.")
vault_option = click.option("--vault", metavar="NAME", help="Use this vault alone.")
secrets_option = click.option(
    "--allow-secrets", is_flag=True, help="Write the text as it is, without redacting credentials."
)
paging_options = together(
    click.option("-n", "--limit", type=int, help="How many to show."),
    click.option("--offset", type=int, help="How many to skip."),
)
file_option = click.option("--file", metavar="PATH", help="What changed or cites this file.")
period_options = together(
    click.option("--since", metavar="WHEN", help="Updated since a date, or an age like 7d."),
    click.option("--until", metavar="WHEN", help="Updated up to then."),
)
scope_option = click.option(
    "--scope",
    type=click.Choice(get_args(Breadth), case_sensitive=False),
    help="This project, the global vaults, both (the default), or every project.",
)
selection_options = together(
    click.option("--type", multiple=True, help="Of this type, or of any that is given."),
    click.option("--tag", multiple=True, help="With this tag, and every other that is given."),
    click.option("--project", multiple=True, help="With this label under `projects`."),
    click.option("--topic", multiple=True, help="With this label under `topics`."),
    click.option("--conversation", metavar="ID", help="The turns of this conversation."),
    file_option,
    period_options,
    vault_option,
    scope_option,
    click.option("--all-versions", is_flag=True, help="Also superseded and closed entries."),
)


def _show_help(ctx: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        ctx.obj.print(ctx.get_help())
        ctx.exit()

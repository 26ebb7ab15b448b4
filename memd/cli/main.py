"""`memctl` itself: the list of commands, and how a run ends."""

import click
import structlog

import memctl
from memd.cli import (
    agents,
    completion,
    creating,
    doctor,
    history,
    install,
    learn,
    memcrate,
    reading,
    serve,
    staleness,
    status,
    syncing,
    tending,
    vaults,
    why,
    writing,
)
from memd.cli.options import CommandGroup
from memd.cli.terminal import AskClient, Terminal
from memd.errors import MemdError, NotFoundError, explaining_os_errors

log = structlog.get_logger()


def _show_version(ctx: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        ctx.obj.print(f"memctl {memctl.__version__}")
        ctx.exit()


# In the order in which `--help` lists them.
_COMMANDS = [
    writing.add_command, reading.search_command, reading.show_command,
    reading.list_entries_command, reading.tags, history.history,
    writing.edit_command, writing.forget_command, writing.restore_command,
    staleness.stale, staleness.confirm_command,
    tending.review_command, tending.done_command, tending.move_command,
    reading.show_briefing, why.why_command,
    memcrate.load_command, memcrate.save_command, memcrate.pin_command, learn.learn_command,
    creating.init, vaults.vault, vaults.project, install.install, install.uninstall,
    serve.serve, syncing.sync, status.show_status, status.wait_command, doctor.doctor,
    creating.validate_command, creating.build_command, creating.update, writing.record,
    completion.completion, completion.complete,
    agents.hook, agents.mcp, agents.codex_notify,
]  # fmt: skip

ROOT = CommandGroup(
    "memctl",
    _COMMANDS,
    params=[
        click.Option(
            ["--version"],
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_show_version,
            help="Print the version.",
        )
    ],
    help="Long-term memory for coding agents, kept as plain Markdown.",
    epilog="Exit status: 0 done; 1 nothing found, or invalid entries; 2 wrong usage or a failure.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def run(terminal: Terminal) -> int:
    """Run the terminal's command line, and return its exit status."""
    try:
        with (
            explaining_os_errors(),
            ROOT.make_context(
                "memctl", list(terminal.arguments), obj=terminal, terminal_width=terminal.columns
            ) as ctx,
        ):
            return int(ROOT.invoke(ctx) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        terminal.warn(error.format_message())
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "memctl"
        terminal.warn(f"memctl: {error.format_message()} See `{path} --help`.")
    except (click.ClickException, click.Abort) as error:
        terminal.warn(f"memctl: {error or 'stopped'}")
    except MemdError as error:
        if "--json" in terminal.arguments:
            terminal.print_json({"error": {"code": error.code, "message": str(error)}})
        terminal.warn(f"memctl: {error}")
        return 1 if isinstance(error, NotFoundError) else 2
    except AskClient:
        raise
    except Exception:
        log.exception("a command failed")
        terminal.warn("memctl: that failed, which is a bug in memd. `memd logs` has the details.")
    return 2

"""The `memctl` command: decides whether a call goes to the daemon or runs in this process."""

import _signal  # type: ignore[import-not-found]
import os
import sys

import memctl
from memctl import call

_LOCAL_COMMANDS = frozenset(
    {"", "-h", "--help", "--version", "validate", "build", "install", "uninstall", "doctor"}
)
_MAX_INPUT_BYTES = memctl.MAX_REQUEST_BYTES // 2


def main() -> None:
    """Run the command line and exit, without the interpreter's slow clean-up."""
    arguments = sys.argv[1:]
    try:
        status = _hook(arguments) if arguments[:1] == ["hook"] else _command(arguments)
    except memctl.UnreachableError as error:
        memctl.write_all(2, f"memctl: {error}\n".encode())
        status = 2
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    os._exit(status)


def _command(arguments: list[str]) -> int:
    if arguments == ["mcp"]:
        return _serve_mcp()
    name = arguments[0] if arguments else ""
    is_ci_check = name == "stale" and any(each.startswith("--base") for each in arguments)
    if name in _LOCAL_COMMANDS or is_ci_check:
        return _run_here(arguments, None)
    return _run(arguments, None, {}, has_deadline=False)


def _serve_mcp() -> int:
    from memctl import mcp

    try:
        return mcp.pipe()
    except memctl.SandboxError:
        _add_site_packages()
        from memd.cli.local import serve_mcp_here

        return serve_mcp_here()


def _hook(arguments: list[str]) -> int:
    """Always exit 0, and in time: an agent drops the user's prompt when a hook exits with 2."""
    payload = None

    def give_up(why: str) -> None:
        line = "".join(c if c.isprintable() and c not in '"\\' else " " for c in why)
        line = f"memd: memory is unavailable: {line}"
        if arguments[1:2] == ["session-start"] and 1 not in memctl.written_to:
            memctl.write_all(1, _as_context(line, payload or b"").encode())
        else:
            memctl.write_all(2, f"{line}\n".encode())

    def on_alarm(*_: object) -> None:
        try:
            give_up("its input never ended" if payload is None else "no answer within 2 s")
        finally:
            os._exit(0)

    try:
        _signal.signal(_signal.SIGALRM, on_alarm)
        _signal.setitimer(_signal.ITIMER_REAL, memctl.HOOK_DEADLINE_S)
        payload = b"" if os.isatty(0) or "--help" in arguments else _read_stdin()
        complaint: list[bytes] = []
        if _run(arguments, payload, {memctl.STDERR: complaint}, has_deadline=True):
            give_up(b"".join(complaint).decode(errors="replace").removeprefix("memctl: ").strip())
    except BaseException as error:  # noqa: BLE001 - whatever it is, the agent must go on
        try:  # noqa: SIM105 - contextlib is not loaded yet
            give_up(str(error) or type(error).__name__)
        except OSError:
            pass
    return 0


def _as_context(line: str, payload: bytes) -> str:
    """The reply that gives the model `line` at the start of a conversation."""
    context = f'"additionalContext": "{line}"'
    # Copilot CLI takes this form. Gemini CLI ignores it, as it must: see `dialects/gemini_cli.py`.
    if b'"timestamp"' in payload:
        return f"{{{context}}}\n"
    event = "SubagentStart" if b'"SubagentStart"' in payload else "SessionStart"
    return f'{{"hookSpecificOutput": {{"hookEventName": "{event}", {context}}}}}\n'


def _run(
    arguments: list[str], stdin: bytes | None, captured: call.Captured, *, has_deadline: bool
) -> int:
    """Run a command in the daemon if possible, and otherwise in this process."""

    def ask() -> tuple[bytes, bytes]:
        if has_deadline:  # a process has only one alarm, and the deadline uses it
            return call.ask(arguments, stdin, captured)
        with call.HangGuard():
            return call.ask(arguments, stdin, captured)

    try:
        kind, data = ask()
        if kind == memctl.SEND_STDIN:
            stdin = _read_stdin()
            kind, data = ask()
    except memctl.SandboxError:
        return _run_here(arguments, stdin)
    return int(data) if kind == memctl.EXIT else _run_here(arguments, stdin)


def _read_stdin() -> bytes:
    data = sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1) if sys.stdin else b""
    if len(data) > _MAX_INPUT_BYTES:
        limit = f"{_MAX_INPUT_BYTES >> 20} MiB"
        raise memctl.UnreachableError(f"the input is over the limit of {limit}.")
    return data


def _run_here(arguments: list[str], stdin: bytes | None) -> int:
    _add_site_packages()
    from memd.cli.local import run_here

    return run_here(memctl.describe_call(arguments, stdin))


def _add_site_packages() -> None:
    """Make memd and its dependencies importable. The launcher skips this step to save time."""
    import site

    site.main()

"""The caller of a command. Commands take their folder and streams from here, never from globals."""

from collections.abc import Callable
from dataclasses import dataclass, field

import click
import msgspec

import memctl
from memd.core import Memory
from memd.entries.inert import inert
from memd.errors import InvalidError

_DEFAULT_COLUMNS = 100


class AskClient(Exception):  # noqa: N818 - not a failure
    """Ends a run that has changed nothing yet, and has the client do something and call again."""

    def __init__(self, frame: bytes) -> None:
        self.frame = frame


@dataclass
class Terminal:
    """One call of `memctl`. Output goes to `send`, as a stream's frame kind and bytes."""

    memory: Memory
    send: Callable[[bytes, bytes], None]
    flush: Callable[[], None] = lambda: None
    has_hung_up: Callable[[], bool] = lambda: False
    read_stdin: Callable[[], bytes] | None = None  # set only in the client's own process
    arguments: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    cwd: str = "/"
    version: str = ""
    terminals: str = ""  # the numbers of the standard streams that are terminals
    columns: int = _DEFAULT_COLUMNS
    _stdin: bytes | None = None
    _showing_progress: bool = False

    def take_call(self, call: bytes) -> None:
        """Fill in what `memctl.describe_call` wrote."""
        length, _, rest = call.partition(b"\n")
        if not length.isdigit() or len(length) > 9:
            raise InvalidError("this route is for `memctl` alone.")
        for item in rest[: int(length)].decode(errors="replace").split("\0"):
            name, _, value = item.partition("=")
            if name == "argument":
                self.arguments.append(value)
            elif name == "variable":
                variable, _, content = value.partition("=")
                self.variables[variable] = content
            elif name == "stdin":
                self._stdin = rest[int(length) :]
            elif name == "columns" and value.isdecimal():
                self.columns = int(value[:4]) or _DEFAULT_COLUMNS
            elif name in {"cwd", "version", "terminals"}:
                setattr(self, name, value)

    @property
    def is_watched(self) -> bool:
        """Whether a person reads the output as it comes."""
        return "1" in self.terminals

    @property
    def is_interactive(self) -> bool:
        return "0" in self.terminals and self.is_watched

    def stdin(self) -> bytes:
        """The whole of standard input. Ask for it before changing anything."""
        if self._stdin is None:
            if self.read_stdin is None:
                raise AskClient(memctl.SEND_STDIN)
            self._stdin = self.read_stdin()
        return self._stdin

    def text_or_stdin(self, text: str | None) -> str | None:
        """`text`, or standard input if it is `-`."""
        if text != "-":
            return text
        try:
            return self.stdin().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InvalidError("standard input is not UTF-8 text. Convert it first.") from error

    def move_to_client(self) -> None:
        """Go on in the client's process, which can prompt and open an editor or a browser."""
        if self.read_stdin is None:
            raise AskClient(memctl.RUN_HERE)

    def styled(self, text: str, **style: str | bool) -> str:
        """Text from anywhere, made harmless, and coloured where that is wanted."""
        plain = self.variables.get("NO_COLOR") or self.variables.get("TERM") == "dumb"
        if plain or not (self.is_watched and text and style):
            return inert(text)
        return click.style(inert(text), **style)  # type: ignore[arg-type]

    def print(self, *lines: str) -> None:
        """Print lines of any text. Nothing in them can drive the terminal."""
        self.print_styled(*map(inert, lines))

    def print_styled(self, *lines: str) -> None:
        """Print lines whose every piece came from `styled`."""
        self._write(memctl.STDOUT, lines)

    def warn(self, *lines: str) -> None:
        self._write(memctl.STDERR, tuple(map(inert, lines)))

    def print_json(self, value: object) -> None:
        text = msgspec.json.encode(value).decode()
        if not text.isascii() or "\x7f" in text:  # JSON leaves some control characters bare
            text = inert(text, lambda found: f"\\u{ord(found[0]):04x}")
        self.print_styled(msgspec.json.format(text) if self.is_watched else text)

    def progress(self, line: str) -> None:
        """Show how far a long wait is, on a line that the next output replaces."""
        if "2" in self.terminals:
            self.send(memctl.STDERR, f"\r\x1b[K{inert(line)}".encode())
            self._showing_progress = True
            self.flush()

    def _write(self, stream: bytes, lines: tuple[str, ...]) -> None:
        if self._showing_progress:
            self._showing_progress = False
            self.send(memctl.STDERR, b"\r\x1b[K")
        if lines:
            self.send(stream, ("\n".join(lines) + "\n").encode())

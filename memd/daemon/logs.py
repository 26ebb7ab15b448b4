"""The daemon's log: rotated JSON lines that hold no text of a note, a query or a prompt."""

import logging
import os
import sys
import threading
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import IO, Any

import structlog
from structlog.typing import EventDict

_MOST_BYTES = 2 * 1024 * 1024
_OLD_FILES = 3


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> Any:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        file: IO[str] = open(descriptor, "a", encoding="utf-8")  # noqa: SIM115
        return file


def configure(path: Path) -> None:
    """Log to `path`, and to the terminal too when there is one."""
    logging.raiseExceptions = False  # a full disk must not turn each line into a traceback
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[_without_arguments],
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            _without_exception_text,
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.processors.JSONRenderer(),
        ],
    )
    handlers: list[logging.Handler] = [_PrivateLog(path, "a", _MOST_BYTES, _OLD_FILES)]
    if sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(formatter)
    logging.basicConfig(level=logging.WARNING, handlers=handlers, force=True)
    logging.getLogger("memd").setLevel(logging.INFO)
    # By default, warnings and uncaught errors print their text to standard error, also a log.
    logging.captureWarnings(True)
    threading.excepthook = sys.unraisablehook = _log_uncaught
    structlog.configure(
        processors=[structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=lambda *_: logging.getLogger("memd"),
        wrapper_class=structlog.stdlib.BoundLogger,
    )


def _log_uncaught(failure: threading.ExceptHookArgs | sys.UnraisableHookArgs) -> None:
    structlog.get_logger().error("nothing caught an exception", exc_info=failure.exc_value)


def _without_arguments(_logger: object, _level: str, event: EventDict) -> EventDict:
    """Libraries quote what they were sent, so keep only where they logged from."""
    record: logging.LogRecord = event["_record"]
    return {**event, "event": f"{record.name} logged at {record.module}:{record.lineno}"}


def _without_exception_text(_logger: object, _level: str, event: EventDict) -> EventDict:
    """An exception's message may quote a note; its type and its frames cannot."""
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        frames = traceback.extract_tb(error.__traceback__)
        event["error"] = type(error).__name__
        event["frames"] = [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno}" for f in frames]
        if isinstance(error, OSError):
            event["cause"] = error.strerror
    return event

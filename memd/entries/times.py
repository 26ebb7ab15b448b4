"""Parses dates and times as people write them, and formats them as UTC in ISO 8601."""

import re
import unicodedata
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from memd.errors import InvalidError

DAY_S = 86_400
_NUMERIC = re.compile(r"(\d\d?)[./-](\d\d?)[./-]\d{2,4}\b")
_UNIX_TIME = re.compile(r"\d{9,10}(?:\.\d+)?|(\d{12,13})")
_COMPACT_TIME = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})")
_CLOCK = re.compile(r"(?i)\d:\d\d|\dT\d|\d ?[ap]m\b")
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_BARE_DAY = "T00:00:00Z"  # how a date without a time is stored
_AGE = re.compile(r"(\d{1,4}) ?([hdwmy])[a-z]*(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}
_AGE_WORDS = re.compile(r"[hdwmy]|(?:hour|day|week|month|year)s?")
_DAYS_AGO = {"today": 0, "yesterday": 1}
_MONTHS = 12
_LONGEST = 64


def now() -> datetime:
    """The present moment, in the user's time zone."""
    return datetime.now().astimezone()


def format_time(moment: datetime) -> str:
    """The form `2026-03-02T09:30:00Z`, which sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def epoch(time: str) -> float:
    """Seconds since 1970 of a time that `format_time` wrote."""
    return datetime.fromisoformat(time).timestamp()


def local_epoch(time: str) -> float:
    """Like `epoch`, but a date without a time stands for the start of that day for the user."""
    with suppress(ValueError, OverflowError):
        if time.endswith(_BARE_DAY):
            return datetime.fromisoformat(time[:10]).timestamp()
    return epoch(time)


def local_day(time: str) -> str:
    """The user's day, as `2026-03-02`, on which a time that `format_time` wrote falls."""
    with suppress(ValueError, OverflowError):
        if not time.endswith(_BARE_DAY):
            return datetime.fromisoformat(time).astimezone().date().isoformat()
    return time[:10]


def parse_time(text: str) -> datetime:
    """Read a date, a time or a Unix time.

    A time without a zone is the user's. A date alone is the same day everywhere, and is returned as
    midnight in UTC.

    Raises:
        ValueError: It is not a date, or its day and month could be swapped.
    """
    text = unicodedata.normalize("NFKC", text).strip()
    if compact := _COMPACT_TIME.fullmatch(text):
        text = f"{compact[1]}T{compact[2]}"
    elif unix := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if unix[1] else 1), UTC)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_spelled(text)
    if moment.tzinfo is None and not _CLOCK.search(text):
        return moment.replace(tzinfo=UTC)
    try:
        return moment.astimezone(UTC)
    except (OverflowError, ValueError) as error:
        raise ValueError("is out of range") from error


def day_in_name(path: str) -> str | None:
    """The day that a path names, as a daily note's does: `2023-09-12.md` or `2023/09/12.md`."""
    file_name = path.rfind("/") + 1
    for found in _DAY_IN_NAME.finditer(path):
        with suppress(ValueError):
            if found.end() > file_name:
                return f"{date(int(found[1]), int(found[3]), int(found[4]))}{_BARE_DAY}"
    return None


def parse_bound(name: str, text: str, *, end_of_day: bool) -> datetime:
    """Read `--since` or `--until`: a date, a time, `today`, `yesterday` or an age like `7d`.

    A day starts and ends in the user's time zone.
    """
    word = text.strip().lower()
    age = _AGE.fullmatch(word)
    if age and _AGE_WORDS.fullmatch(word[age.start(2) :].removesuffix(" ago")):
        with suppress(OverflowError):
            return now() - timedelta(hours=int(age[1]) * _HOURS[age[2]])
    try:
        if word in _DAYS_AGO:
            day = now().date() - timedelta(days=_DAYS_AGO[word])
        elif _CLOCK.search(text) or _UNIX_TIME.fullmatch(word):
            return parse_time(text)
        else:
            day = parse_time(text).date()
    except ValueError as error:
        raise InvalidError(f"`{name}` {error}, or an age such as 7d.") from error
    # A time zone's offset could move the very first or last day out of range.
    day = min(max(day, date.min + timedelta(2)), date.max - timedelta(2))
    return datetime.combine(day, time(23, 59, 59) if end_of_day else time.min).astimezone()


def _parse_spelled(text: str) -> datetime:
    from dateutil import parser

    text = re.sub(r"^(\d{4})[年_](\d\d?)[月_](\d\d?)日?", r"\1-\2-\3 ", text)
    numeric = _NUMERIC.match(text)
    if numeric:
        first, second = int(numeric[1]), int(numeric[2])
        if first != second and max(first, second) <= _MONTHS:
            raise ValueError("could be day-month or month-day; write it as YYYY-MM-DD")
    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
        # dateutil fills in what is missing; only a whole date reads the same under two defaults.
        one, other = (
            parser.parse(text[:_LONGEST], default=datetime(2000 + n, n, n))  # noqa: DTZ001
            for n in (1, 3)
        )
        if one == other:
            return one
    raise ValueError("is not a date; write it as YYYY-MM-DD")

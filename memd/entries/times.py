"""Times as people write them, and the one form that memd writes."""

import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from memd.errors import InvalidError

_NUMERIC = re.compile(r"(\d\d?)[./-](\d\d?)[./-]\d{2,4}\b")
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


def parse_time(text: str) -> datetime:
    """Read a date or a time, as UTC unless it names a zone.

    Raises:
        ValueError: It is no date, or its day and month could be swapped.
    """
    text = text.strip()
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _parse_spelled(text)
    try:
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except OverflowError as error:
        raise ValueError("is out of range") from error


def parse_bound(name: str, text: str, *, end_of_day: bool) -> datetime:
    """Read `--since` or `--until`: a date, a time, `today`, `yesterday` or an age like `7d`."""
    word = text.strip().lower()
    age = _AGE.fullmatch(word)
    if age and _AGE_WORDS.fullmatch(word[age.start(2) :].removesuffix(" ago")):
        with suppress(OverflowError):
            return now() - timedelta(hours=int(age[1]) * _HOURS[age[2]])
    if word in _DAYS_AGO:
        day = now().replace(hour=0, minute=0, second=0) - timedelta(days=_DAYS_AGO[word])
    else:
        try:
            day = parse_time(text)
        except ValueError as error:
            raise InvalidError(f"`{name}` {error}, or an age such as 7d.") from error
    whole_day = end_of_day and ":" not in text
    return day + timedelta(days=1, seconds=-1) if whole_day and day.year < 9999 else day


def _parse_spelled(text: str) -> datetime:
    from dateutil import parser

    numeric = _NUMERIC.match(text)
    if numeric:
        first, second = int(numeric[1]), int(numeric[2])
        if first != second and max(first, second) <= _MONTHS:
            raise ValueError("could be day-month or month-day; write it as YYYY-MM-DD")
    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
        # dateutil fills in what is missing; only a whole date reads the same under two defaults.
        one, other = (
            parser.parse(text[:_LONGEST], default=datetime(2000 + n, n, n, tzinfo=UTC))
            for n in (1, 3)
        )
        if one == other:
            return one
    raise ValueError("is not a date; write it as YYYY-MM-DD")

"""Finds the days that a query speaks of, such as `7 July 2023`, `in March` or `last week`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_MONTH = "|".join([*_MONTHS.split(), *_NUMBERS, "sept"])
_DAY = r"\d\d?(?=(?:st|nd|rd|th)?\b)"
_YEAR = r"(?:19|20)\d\d"
_HINT = re.compile(rf"\d{{4}}|{'|'.join(_NUMBERS)}|day|last")  # far quicker than the full pattern
_PERIOD = re.compile(
    rf"""\b(?:
      (?P<iso>{_YEAR}-\d\d-\d\d)
    | (?:(?P<cue>in|of|during|last|early|late|mid)[ -])?
      (?:(?P<day>{_DAY})[a-z]*\ (?:of\ )?)? (?P<month>{_MONTH})\b
      (?:\.?\ (?P<late_day>{_DAY})[a-z]*)? (?:,?\ (?P<year>{_YEAR}))?
    | (?:in|during)\ (?P<whole_year>{_YEAR})(?!-)
    | (?P<recent>today|yesterday|last\ week|last\ month)
    )\b""",
    re.VERBOSE,
)
_DAYS_AGO = {"today": (0, 0), "yesterday": (1, 1), "last week": (13, 1)}
_ANY_YEAR = "[0-9]{4}"
_LEAP_YEAR = 2000
_MOST_PERIODS = 4


def days_pattern(query: str, today: date) -> str:
    """A regular expression for the days that a query names, as `2023-07-07`, or empty if none."""
    text = query.lower()
    if not _HINT.search(text):
        return ""
    patterns: list[str] = []
    for period in list(_PERIOD.finditer(text))[:_MOST_PERIODS]:
        with suppress(ValueError):  # there is no such day
            patterns += _patterns(period, today)
    return "|".join(patterns)


def _patterns(period: re.Match[str], today: date) -> list[str]:
    if period["iso"]:
        return [str(day) for day in _around(date.fromisoformat(period["iso"]))]
    if period["whole_year"]:
        return [f"{period['whole_year']}-.*"]
    if period["recent"] == "last month":
        return [f"{today.replace(day=1) - timedelta(1):%Y-%m}-.*"]
    if period["recent"]:
        first, last = _DAYS_AGO[period["recent"]]
        return [str(today - timedelta(ago)) for ago in range(last, first + 1)]
    year, month = period["year"], _NUMBERS[period["month"][:3]]
    if day := period["day"] or period["late_day"]:
        days = _around(date(int(year or _LEAP_YEAR), month, int(day)))
        return [f"{each.year if year else _ANY_YEAR}-{each:%m-%d}" for each in days]
    # A month needs a year or a cue such as `in`, since `may` and `march` are also ordinary words.
    return [f"{year or _ANY_YEAR}-{month:02}-.*"] if year or period["cue"] else []


def _around(day: date) -> Iterator[date]:
    """The day and its two neighbours, since people misremember days and write notes a day late."""
    return (day + timedelta(offset) for offset in (-1, 0, 1))

"""Amounts, durations and dates, however they were written."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

CURRENCIES = "$€£₩¥₹₽"
_AMOUNT = re.compile(
    rf"(?P<sign>[-−–(]?) ?(?P<before>[A-Z]{{0,2}}[{CURRENCIES}\\]|USD|EUR|KRW|GBP|JPY)? ?(?P<inner>[-+−]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?P<power>[eE][-+]?\d{1,3})?"
    rf"(?P<after> ?(?:[%{CURRENCIES}]|°[CF]?|[가-힣元円]{{1,3}}|(?!st|nd|rd|th)[a-z]{{1,7}}[23]?|[A-Z]{{3}}))?"
    r"\)?(?P<trailing>-?)"
)
POINT = re.compile(r"(?:[1-9]\d{0,2}(?:(?:,\d\d)*[,' ]\d{3})+|\d*)(?:\.\d+)?")
COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?")
_CLOCK = re.compile(r"(-?)(\d+):([0-5]\d(?:\.\d+)?)(?::([0-5]\d(?:\.\d+)?))?")
_SAME_UNIT = {"\\": "₩", "원": "₩", "KRW": "₩", "EUR": "€", "GBP": "£", "USD": "$", "US$": "$"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = r"(?:[ T,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)? ?(?P<half>[AP]M)?Z?)?"
_DATES = [
    re.compile(pattern + _TIME, re.IGNORECASE)
    for pattern in (
        r"(?P<year>\d{4})(?:[-/]|[.년] ?)(?P<month>\d\d?)(?:[-/]|[.월] ?)(?P<day>\d\d?)[.일]?",
        r"(?P<one>\d\d?)(?P<mark>[-/.])(?P<two>\d\d?)(?P=mark)(?P<year>\d{4}|(?<=/)\d\d)",
        r"(?P<day>\d\d?)[ -](?P<name>[a-z]{3})[a-z]{0,6}\.?[ -](?P<year>\d{4}|(?<=-)\d\d)",
        r"(?P<name>[a-z]{3})[a-z]{0,6}\.? (?P<day>\d\d?),? (?P<year>\d{4})",
    )
]


class Amount(NamedTuple):
    digits: str
    power: str
    negative: bool
    unit: str

    def number(self, style: re.Pattern[str]) -> float | None:
        if not style.fullmatch(self.digits):
            return None
        digits = re.sub("[,' ]" if style is POINT else "[.' ]", "", self.digits).replace(",", ".")
        return float("-" * self.negative + digits + self.power)


def amount(text: str) -> Amount | None:
    if not (found := _AMOUNT.fullmatch(text if text.isascii() else unicodedata.normalize("NFKC", text))):
        return None
    unit = (found["before"] or "") + (found["after"] or "").strip()
    negative = bool(found["sign"] or found["trailing"] or found["inner"] in ("-", "−"))
    return Amount(found["digits"], found["power"] or "", negative, _SAME_UNIT.get(unit, unit))


def likelier_style(amounts: Iterable[Amount | None]) -> re.Pattern[str] | None:
    """Whether the point or the comma marks decimals; None if these do not show which."""
    digits = [found.digits for found in amounts if found]
    point, comma = (sum(bool(style.fullmatch(text)) for text in digits) for style in (POINT, COMMA))
    return None if point == comma else POINT if point > comma else COMMA


def clock(text: str) -> float | None:
    """37:30 is 37.5, be it hours or minutes."""
    if not (found := _CLOCK.fullmatch(text)):
        return None
    return (int(found[2]) + float(found[3]) / 60 + float(found[4] or 0) / 3600) * (-1 if found[1] else 1)


def moment(text: str, day_first: bool = False) -> datetime | None:
    if not (found := next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)):
        return None
    parts = found.groupdict()
    if "one" in parts:
        parts["day"], parts["month"] = (parts["one"], parts["two"])[:: 1 if day_first else -1]
    year, hour = int(parts["year"]), int(parts["hour"] or 0)
    try:
        return datetime(
            year if year > 99 else year + (2000 if year < 69 else 1900),
            _MONTHS.index(parts["name"].lower()) + 1 if "name" in parts else int(parts["month"]),
            int(parts["day"]),
            hour % 12 + 12 * (parts["half"].upper() == "PM") if parts["half"] else hour,
            int(parts["minute"] or 0),
            int(parts["second"] or 0),
        )
    except ValueError:
        return None

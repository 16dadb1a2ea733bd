"""Days and periods as a model names them, in a closed notation. Code knows what day it is, and does the counting."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import Annotated, Literal

from dateutil.relativedelta import relativedelta
from pydantic import Field

from question_answering.errors import ToolError
from question_answering.messages import say
from question_answering.tools.arguments import is_given
from question_answering.tools.dates.holidays import HOLIDAYS, lunar

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
UNKNOWN = "unknown"  # without a way out, the decoder would force a wrong day
_NEAR = {
    **{"today": 0, "now": 0, "tonight": 0, "tomorrow": 1, "yesterday": -1},
    **{"day after tomorrow": 2, "day before yesterday": -2},
}
_SHIFTS = {"last": -1, "this": 0, "next": 1}
_ORDINALS = ("first", "second", "third", "fourth")


def _any(options: Iterable[str]) -> str:
    return f"({'|'.join(options)})"


_SHIFT, _WEEKDAY, _AMOUNT = _any(_SHIFTS), _any(WEEKDAYS), "[0-9]{1,5} (hour|day|week|month|year)s?"
_DAY, _MONTH = "[0-3]?[0-9]", _any(MONTHS)
_MONTH_DAY = f"[01]?[0-9]-{_DAY}"
_YEARLY = _any(
    [
        *HOLIDAYS,
        f"(lunar )?{_MONTH_DAY}|{_DAY} {_MONTH}|{_MONTH} {_DAY}",
        f"(end of |{_any(_ORDINALS)} {_WEEKDAY} of )?{_MONTH}",
    ]
)
# Each form has every ending that a model may have in mind: given only "ago", "3 weeks" would be forced into it.
_FORMS = (
    *("", UNKNOWN, *_NEAR),
    f"({_SHIFT} )?{_WEEKDAY}|{_WEEKDAY} ({_SHIFT} week|in [0-9] weeks)",
    f"(end of )?{_SHIFT} (week|weekend|month|year)|{_DAY} of {_SHIFT} month",
    f"(next|past|last|in) {_AMOUNT}|{_AMOUNT} (ago|before|earlier|after|later|from now|from today)",
    f"{_YEARLY}( [0-9]{{4}}| {_SHIFT} year)?",
    f"[0-9]{{4}}(-[01][0-9]|-{_MONTH_DAY})?",
)
NOTATION = f"^{_any(_FORMS)}$"
When = Annotated[str, Field(pattern=NOTATION)]
Toward = Literal["past", "future", "nearest"]  # which one is meant, where no year or week is named


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date


def period_of(when: When, today: date, toward: Toward) -> Period:
    """A single day is a period too. Weeks start on Monday."""
    try:
        return _period(without_guessed_year(when), today, toward)
    except (ValueError, OverflowError):
        raise ToolError(say("The calendar has no date “{when}”.", when=when)) from None


def offset_in(when: When) -> tuple[int, str] | None:
    """How far from today, with the unit in the plural."""
    match when.split():
        case [amount, unit, "ago" | "before" | "earlier"]:
            return -int(amount), f"{unit.removesuffix('s')}s"
        case ["in", amount, unit] | [amount, unit, "after" | "later"] | [amount, unit, "from", _]:
            return int(amount), f"{unit.removesuffix('s')}s"
    return None


def recurs(when: When) -> bool:
    """Whether it names neither a year nor a week, so that `toward` decides."""
    return when in WEEKDAYS or bool(re.fullmatch(_YEARLY, when))


def without_guessed_year(when: When) -> When:
    """A year that the request does not hold is the model's guess at the present one."""
    dated = re.fullmatch(r"(?P<year>\d{4})-(?P<rest>.+)", when) or re.fullmatch(
        r"(?P<rest>.+) (?P<year>\d{4})", when
    )
    if not dated or is_given(int(dated["year"])):
        return when
    rest = dated["rest"]
    return MONTHS[int(rest) - 1] if rest.isdigit() and 1 <= int(rest) <= 12 else rest


def unknown_day() -> ToolError:
    return ToolError(say("The day that you mean is not known. Write it like 2030-03-14."))


def shifted(day: date, amount: int, unit: str) -> date:
    if unit != "business days":
        return day + relativedelta(**{unit: amount})
    sign = -1 if amount < 0 else 1
    weeks, extra = divmod(abs(amount) - 1, 5)
    around = (day + timedelta(sign * (7 * weeks + step)) for step in range(1, 8))
    return [other for other in around if other.weekday() < 5][extra]


def _period(when: str, today: date, toward: Toward) -> Period:
    if offset := offset_in(when):
        return _day(_moved(today, *offset))
    monday = today - timedelta(today.weekday())
    match when.split():
        case _ if when in _NEAR:
            return _day(today + timedelta(_NEAR[when]))
        case ["end", "of", *period]:
            return _day(_period(" ".join(period), today, toward).last)
        case [shift, "week" | "weekend" as unit]:
            sunday = monday + timedelta(7 * _SHIFTS[shift] + 6)
            return Period(sunday - timedelta(6 if unit == "week" else 1), sunday)
        case [shift, "month"]:
            return _month(today + relativedelta(months=_SHIFTS[shift]))
        case [shift, "year"]:
            return _year(today.year + _SHIFTS[shift])
        case [day, "of", shift, "month"]:
            return _day((today + relativedelta(months=_SHIFTS[shift])).replace(day=int(day)))
        case [weekday, shift, "week"] if weekday in WEEKDAYS:
            return _day(monday + timedelta(7 * _SHIFTS[shift] + WEEKDAYS.index(weekday)))
        case [weekday, "in", weeks, "weeks"]:
            return _day(monday + timedelta(7 * int(weeks) + WEEKDAYS.index(weekday)))
        case [*shift, weekday] if weekday in WEEKDAYS:
            ahead = (WEEKDAYS.index(weekday) - today.weekday()) % 7
            if shift == ["last"] or (not shift and toward == "past" and ahead):
                return _day(today + timedelta(ahead - 7))
            return _day(today + timedelta(ahead or 7 * (shift == ["next"])))
        case ["next", amount, unit]:
            return Period(today, max(today, _moved(today, int(amount), unit) - timedelta(1)))
        case ["past" | "last", amount, unit]:
            return Period(_moved(today, -int(amount), unit), today)
        case [*name, shift, "year"]:
            return _yearly(" ".join(name))(today.year + _SHIFTS[shift])
        case [*name, year] if name and year.isdigit() and len(year) == 4:
            return _yearly(" ".join(name))(int(year))
        case [digits] if digits[:4].isdigit():
            return (_yearly(digits[5:]) if digits[5:] else _year)(int(digits[:4]))
    if when in ("", UNKNOWN):
        raise unknown_day()
    return _closest(_yearly(when), today, toward)


def _closest(period_in: Callable[[int], Period], today: date, toward: Toward) -> Period:
    periods = []
    for year in range(today.year - 8, today.year + 9):
        with suppress(ValueError):  # 29 February
            periods.append(period_in(year))
    if toward != "nearest":
        periods = [p for p in periods if (p.first <= today if toward == "past" else p.last >= today)]
    return min(periods, key=lambda period: abs(period.first - today))


def _yearly(name: str) -> Callable[[int], Period]:
    """What comes round each year, as a function of the year."""
    day_in: Callable[[int], date]
    match name.replace("-", " ").split():
        case _ if name in HOLIDAYS:
            day_in = HOLIDAYS[name]
        case [month]:
            number = int(month) if month.isdigit() else MONTHS.index(month) + 1
            return lambda year: _month(date(year, number, 1))
        case [ordinal, weekday, "of", month]:
            move = relativedelta(weeks=_ORDINALS.index(ordinal), weekday=WEEKDAYS.index(weekday))
            return lambda year: _day(date(year, MONTHS.index(month) + 1, 1) + move)
        case [one, other] if one in MONTHS or other in MONTHS:
            month, day = (one, other) if one in MONTHS else (other, one)
            day_in = partial(date, month=MONTHS.index(month) + 1, day=int(day))
        case [*is_lunar, month, day]:
            day_in = partial(lunar if is_lunar else date, month=int(month), day=int(day))
    return lambda year: _day(day_in(year))


def _moved(day: date, amount: int, unit: str) -> date:
    if unit.startswith("hour"):
        return day + timedelta(round(amount / 24))
    return shifted(day, amount, f"{unit.removesuffix('s')}s")


def _day(day: date) -> Period:
    return Period(day, day)


def _month(day: date) -> Period:
    return Period(day.replace(day=1), day + relativedelta(day=31))


def _year(year: int) -> Period:
    return Period(date(year, 1, 1), date(year, 12, 31))

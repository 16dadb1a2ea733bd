"""Where a holiday or a lunar date falls in a year."""

from collections.abc import Callable
from datetime import date
from functools import partial

from dateutil.easter import easter
from dateutil.relativedelta import TH, relativedelta
from korean_lunar_calendar import KoreanLunarCalendar


def lunar(year: int, month: int, day: int) -> date:
    """Of the Korean calendar, whose tables end in 2050."""
    calendar = KoreanLunarCalendar()
    if not calendar.setLunarDate(year, month, day, False):
        raise ValueError("no such lunar date")
    return date(calendar.solarYear, calendar.solarMonth, calendar.solarDay)


FIXED = {
    "New Year's Day": (1, 1),
    "Valentine's Day": (2, 14),
    "Independence Movement Day": (3, 1),
    "Children's Day": (5, 5),
    "Liberation Day": (8, 15),
    "Hangul Day": (10, 9),
    "Halloween": (10, 31),
    "Christmas Eve": (12, 24),
    "Christmas": (12, 25),
    "New Year's Eve": (12, 31),
}
HOLIDAYS: dict[str, Callable[[int], date]] = {
    **{name: partial(date, month=month, day=day) for name, (month, day) in FIXED.items()},
    "Easter": easter,
    "Thanksgiving": lambda year: date(year, 11, 1) + relativedelta(weekday=TH(4)),
    "Seollal": partial(lunar, month=1, day=1),
    "Chuseok": partial(lunar, month=8, day=15),
}

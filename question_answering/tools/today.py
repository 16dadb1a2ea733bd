"""Today's date where the visitor is, other dates, and the time between them."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Literal, cast
from zoneinfo import ZoneInfo, available_timezones

from dateutil.relativedelta import relativedelta
from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings
from question_answering.messages import say
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.arguments import is_given, may_be_in_words, numbers_in, request_text
from question_answering.tools.dates.holidays import FIXED
from question_answering.tools.dates.periods import (
    MONTHS,
    WEEKDAYS,
    Toward,
    When,
    offset_in,
    period_of,
    recurs,
    shifted,
    unknown_day,
    without_guessed_year,
)
from question_answering.traits import Traits, make_tool

Unit = Literal["days", "business days", "weeks", "months", "years", "hours", "minutes"]
_AMOUNTS = {
    "days": "{count} day(s)",
    "business days": "{count} business day(s)",
    "weeks": "{count} week(s)",
    "months": "{count} month(s)",
    "years": "{count} year(s)",
    "hours": "{count} hour(s)",
    "minutes": "{count} minute(s)",
}
TRAITS = Traits(
    family="dates",
    outside=False,
    examples=(
        "What is the date today?",
        "How many days until 9 June?",
        "what time is it in Lima",
        "3주 뒤는 무슨 요일이야?",
    ),
    argument_examples=(
        ("What was the date 45 days before 3 May?", '{"day": "05-03", "add": -45, "unit": "days"}'),
        (
            "How many weeks from 2 Oct 2019 to our party?",
            '{"since": "2019-10-02", "until": "unknown", "unit": "weeks"}',
        ),
        ("다음 주 화요일까지 며칠 남았어?", '{"until": "Tuesday next week"}'),
        ("What time is it in Munich?", '{"day": "now", "zone": "Europe/Berlin"}'),
    ),
)


def build(settings: Settings) -> list[BaseTool]:
    return [make_tool("today", today, TRAITS)]


def today(
    day: When = "", since: When = "", until: When = "", add: int = 0, unit: Unit = "days", zone: str = ""
) -> Findings:
    """Tell today's date or the time, work out a date, or count the days between dates.

    A day is like: today, last Friday, in 3 weeks, 9 days ago, end of this month, Chuseok, lunar 03-14, unknown.
    """
    now = current_run().now()
    now = now.astimezone(_zone(zone)) if zone else now
    if not since and not (day and until) and (offset := offset_in(day or until)) and add in (0, offset[0]):
        # The count is in the request already, so the date is what is asked for.
        day, until, add, unit = "now", "", offset[0], cast(Unit, offset[1])
    if add and not (is_given(add) or abs(add) == 1 or may_be_in_words(add) or _in_weeks(add, unit)):
        raise unknown_day()
    try:
        if add:
            value, lines = _added(day or since or until or "today", add, unit, now)
        elif since or until:
            value, lines = _between(since or (day if until else ""), until or day, unit, now.date())
        elif day == "now":
            value, lines = f"{now:%H:%M}", []
        else:
            found = _day_of(day or "today", now.date(), "future")
            value, lines = str(found), [_from_today(found, now.date())] * (found != now.date())
    except (ValueError, OverflowError):
        raise ToolError(say("The calendar has no date “{when}”.", when=f"{add:+} {unit}")) from None
    heading = say(
        "Today is {day} ({time}, {zone}).", day=_long(now.date()), time=f"{now:%H:%M}", zone=now.tzinfo
    )
    notes = []
    if unit == "business days":
        notes.append(say("Business days are Monday to Friday; public holidays are not left out."))
    if unused := _unused_numbers(f"{day} {since} {until} {add} {add // 7 * _in_weeks(add, unit)}"):
        notes.append(say("Not used in working this out: {numbers}.", numbers=", ".join(map(str, unused))))
    return Findings(value=None if unused else value, report=" ".join([heading, *lines]), notes=tuple(notes))


def _zone(name: str) -> ZoneInfo:
    """A model may put a city on the wrong continent, or on none."""
    city, zones = name.rpartition("/")[2].replace(" ", "_").lower(), sorted(available_timezones())
    for zone in [name] if name in zones else zones:
        if zone.rpartition("/")[2].lower() == city:
            return ZoneInfo(zone)
    raise ToolError(
        say("The time zone of {place} is not known. Name a large city in the same zone.", place=name)
    )


def _in_weeks(add: int, unit: Unit) -> bool:
    return unit == "days" and add % 7 == 0 and is_given(add // 7)


def _unused_numbers(arguments: str) -> list[Decimal]:
    """Figures in the request that may have changed the answer."""
    used = {Decimal(digits) for digits in re.findall(r"\d+", arguments)}
    used |= {number % 100 for number in used} | {
        Decimal(MONTHS.index(m) + 1) for m in MONTHS if m in arguments
    }
    if "year" in arguments:  # which the question may have spelled out
        used |= {Decimal(current_run().now().year + shift) for shift in (-1, 0, 1)}
    figures = " ".join(re.findall(r"\d+(?:,\d{3})*", request_text()))
    return [number for number in numbers_in(figures) if number not in used]


def _day_of(when: str, today: date, toward: Toward) -> date:
    """A date must come from the user, not from the model's memory."""
    for first, second in re.findall(r"\b(\d\d?)[-./](\d\d?)[-./]\d{4}\b", request_text()):
        if int(first) != int(second) and max(int(first), int(second)) <= 12:
            raise ToolError(
                say(
                    "{date} can be read two ways. Write the month's name, or year-month-day.",
                    date=f"{first}/{second}",
                )
            )
    period = period_of(when, today, toward)
    day = period.last if toward == "future" and period.first <= today else period.first  # "left this month"
    dated = re.search(r"\d-(\d\d?)(?![-\d])", when) or re.search(r"\b(\d\d?)\b(?![-\d]| \w+s\b)", when)
    if (
        dated
        and not offset_in(when)
        and not is_given(int(dated[1]))
        and (day.month, day.day) not in FIXED.values()
    ):
        raise unknown_day()
    return day


def _added(when: str, add: int, unit: Unit, now: datetime) -> tuple[str, list[str]]:
    wording = "{amount} after {start} is {result}." if add > 0 else "{amount} before {start} is {result}."
    if unit in ("hours", "minutes"):
        if when not in ("now", "today"):
            raise unknown_day()
        then = (now.astimezone(UTC) + timedelta(**{unit: add})).astimezone(now.tzinfo)
        value, start, result = f"{then:%Y-%m-%d %H:%M}", f"{now:%H:%M}", f"{_long(then.date())} {then:%H:%M}"
    else:
        first = _day_of(when, now.date(), "nearest")
        last = shifted(first, add, unit)
        value, start, result = str(last), _long(first), _long(last)
    return value, [say(wording, amount=_amount(abs(add), unit), start=start, result=result)]


def _between(since: str, until: str, unit: Unit, today: date) -> tuple[str, list[str]]:
    """The ends take their year from each other."""
    since, until = (without_guessed_year(when or "today") for when in (since, until))
    last = _day_of(until, today, "future")
    first = _day_of(since, last if recurs(since) else today, "past")
    if recurs(until) and not recurs(since):
        last = _day_of(until, first, "future")
    first, last = sorted([first, last])
    value = _length(first, last, unit)
    line = say("From {first} to {last} is {amount}.", first=_long(first), last=_long(last), amount=value)
    return value, [line]


def _length(first: date, last: date, unit: Unit) -> str:
    days, apart = (last - first).days, relativedelta(last, first)
    weeks, rest = divmod(days, 7)
    parts: dict[Unit, int]
    match unit:
        case "business days":  # with the last day and without the first
            parts = {unit: 5 * weeks + sum((first.weekday() + step) % 7 < 5 for step in range(1, rest + 1))}
        case "weeks":
            parts = {"weeks": weeks, "days": rest}
        case "months":
            parts = {"months": 12 * apart.years + apart.months, "days": apart.days}
        case "years":
            parts = {"years": apart.years, "months": apart.months, "days": apart.days}
        case _:
            parts = {"days": days}
    return " ".join(_amount(count, name) for name, count in parts.items() if count) or _amount(0, "days")


def _from_today(day: date, today: date) -> str:
    wording = "{day} is {amount} from today." if day > today else "{day} was {amount} ago."
    return say(wording, day=_long(day), amount=_amount(abs((day - today).days), "days"))


def _long(day: date) -> str:
    weekday, month = say(WEEKDAYS[day.weekday()]), say(MONTHS[day.month - 1])
    return say("{weekday}, {day} {month} {year}", weekday=weekday, day=day.day, month=month, year=day.year)


def _amount(count: int, unit: Unit) -> str:
    return say(_AMOUNTS[unit], count=f"{count:,}").replace("(s)", "" if count == 1 else "s")

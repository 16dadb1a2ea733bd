"""The dates that a request names, in English or Korean: "next Friday", "100일 뒤", "3 March"."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from question_answering.errors import ToolError
from question_answering.evidence.numbers import MONTHS, find_numbers

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
KOREAN_WEEKDAYS = "월화수목금토일"
_SHIFTS = {
    **dict.fromkeys(["this", "the", "이번", "올해", "금년"], 0),
    **dict.fromkeys(["next", "다음", "담", "내년"], 1),
    **dict.fromkeys(["last", "지난", "저번", "작년"], -1),
    **{"다다음": 2, "지지난": -2, "내후년": 2, "재작년": -2},
}
_NEAR_DAYS = {
    **{"day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "yesterday": -1},
    **{"내일모레": 2, "내일 모레": 2, "모레": 2, "글피": 3, "내일": 1, "어제": -1, "그저께": -2, "그제": -2},
}
_FIXED_DAYS = {
    **dict.fromkeys(["christmas eve", "크리스마스 이브", "크리스마스이브"], (12, 24)),
    **dict.fromkeys(["christmas", "크리스마스", "성탄절"], (12, 25)),
    **dict.fromkeys(["new year's eve", "new years eve"], (12, 31)),
    **dict.fromkeys(["new year's day", "new year", "새해", "신정"], (1, 1)),
    **{"halloween": (10, 31), "삼일절": (3, 1), "어린이날": (5, 5), "광복절": (8, 15), "한글날": (10, 9)},
}
_UNITS = {
    **dict.fromkeys(["business day", "working day", "영업일"], "workdays"),
    **dict.fromkeys(["day", "일"], "days"),
    **dict.fromkeys(["week", "주일", "주"], "weeks"),
    **dict.fromkeys(["month", "개월", "달"], "months"),
    **dict.fromkeys(["year", "년"], "years"),
}
_SPANS = {
    "하루": "1일",
    "이틀": "2일",
    "사흘": "3일",
    "나흘": "4일",
    "열흘": "10일",
    "보름": "15일",
    "일주일": "1주",
}
_SPANS |= {f"{word}{space}달": f"{n}달" for n, word in enumerate("한두세네", 1) for space in ("", " ")}

_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|{'|'.join(name[:3] for name in MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>\d{4})\b| (?P<shift>this|next|last) year)?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_KOREAN_SHIFT = "(?P<shift>다다음|지지난|이번|다음|담|지난|저번)"
_KOREAN_YEAR = r"(?:(?P<year>\d{4})년 ?|(?P<shift>올해|금년|내년|재작년|작년|내후년) ?)?"
_AMOUNT = rf"(\d+) ?({'|'.join(_UNITS)})s?"
_AMOUNTS = rf"(?P<amounts>(?:{_AMOUNT}(?:,? and |,? )?)+)"
_OFFSET = re.compile(
    rf"(?P<ahead>\bin |\bplus |\+ ?)?{_AMOUNTS}"
    r"(?:(?P<after>from|after|later|후|뒤|이후|지나)|(?P<before>ago|before|earlier|전|이전)|(?P<ordinal>째|차))?"
)
_LOOKS_BACK = re.compile(r"\b(?:since|ago|was)\b|지났|지난|됐|되었|[였었]")


@dataclass(frozen=True, slots=True)
class Mention:
    words: str
    day: date


def _on_calendar(parts: dict[str, str], base: date, back: bool) -> date:
    """Without a year, the next such day, or the latest if the request looks back."""
    if "holiday" in parts:
        month, day = _FIXED_DAYS[parts["holiday"]]
    else:
        named = [number for name, number in MONTHS.items() if name.startswith(parts["month"])]
        month, day = named[0] if named else int(parts["month"]), int(parts["day"])
    if "year" in parts or "shift" in parts:
        return date(int(parts.get("year") or base.year + _SHIFTS[parts["shift"]]), month, day)
    years = range(base.year, base.year - 9, -1) if back else range(base.year, base.year + 9)
    days = (date(year, month, day) for year in years if (month, day) != (2, 29) or calendar.isleap(year))
    return next(found for found in days if (found <= base if back else found >= base))


def _slashed(parts: dict[str, str], base: date, back: bool) -> date:
    first, second, year = int(parts["first"]), int(parts["second"]), int(parts["year"])
    if first != second and max(first, second) <= 12:
        raise ToolError(
            f"{first}/{second}/{year} can be read two ways. Write the month's name, or year-month-day."
        )
    return date(year, min(first, second), max(first, second))


def _weekday_of(parts: dict[str, str]) -> int:
    name = parts["weekday"]
    return WEEKDAYS.index(name) if name in WEEKDAYS else KOREAN_WEEKDAYS.index(name)


def _in_week(parts: dict[str, str], base: date, back: bool) -> date:
    return base + timedelta(weeks=_SHIFTS[parts["shift"]], days=_weekday_of(parts) - base.weekday())


def _nearest_weekday(parts: dict[str, str], base: date, back: bool) -> date:
    ahead = (_weekday_of(parts) - base.weekday()) % 7
    shift = _SHIFTS.get(parts.get("shift", ""), -1 if back and ahead else 0)
    return base + timedelta(days=ahead, weeks=shift - 1 if shift > 0 and ahead else shift)


def _in_month(parts: dict[str, str], base: date, back: bool) -> date:
    month = base + relativedelta(months=_SHIFTS[parts.get("shift", "this")])
    return month.replace(day=int(parts["day"])) if "day" in parts else month + relativedelta(day=31)


def _year_end(parts: dict[str, str], base: date, back: bool) -> date:
    return date(base.year + _SHIFTS[parts.get("shift", "this")], 12, 31)


# The more specific come first, and claim their words.
_FORMS: tuple[tuple[str, Callable[[dict[str, str], date, bool], date]], ...] = (
    (r"(?P<year>\d{4})[-./] ?(?P<month>\d{1,2})[-./] ?(?P<day>\d{1,2})", _on_calendar),
    (r"(?P<first>\d{1,2})[-./](?P<second>\d{1,2})[-./](?P<year>\d{4})", _slashed),
    (
        rf"{_KOREAN_YEAR}(?P<month>\d{{1,2}})월 ?(?P<day>\d{{1,2}})일(?: ?[{KOREAN_WEEKDAYS}]요일)?",
        _on_calendar,
    ),
    (rf"(?:{_WEEKDAY},? )?\b{_DAY} (?:of )?{_MONTH}{_YEAR}", _on_calendar),
    (rf"(?:{_WEEKDAY},? )?\b{_MONTH} (?:the )?{_DAY}{_YEAR}", _on_calendar),
    (rf"{_KOREAN_YEAR}(?P<holiday>{'|'.join(n for n in _FIXED_DAYS if not n.isascii())})", _on_calendar),
    (rf"(?P<holiday>{'|'.join(filter(str.isascii, _FIXED_DAYS))}){_YEAR}", _on_calendar),
    (rf"{_KOREAN_SHIFT} ?주 ?(?P<weekday>[{KOREAN_WEEKDAYS}])요일", _in_week),
    (rf"{_WEEKDAY},? (?:of )?(?P<shift>this|next|last) week", _in_week),
    (rf"(?P<shift>this|next|last) week(?:'s|,| on)? {_WEEKDAY}", _in_week),
    (rf"(?:(?P<shift>this|next|last) )?{_WEEKDAY}", _nearest_weekday),
    (rf"(?:{_KOREAN_SHIFT} ?)?(?P<weekday>[{KOREAN_WEEKDAYS}])요일", _nearest_weekday),
    (rf"{_KOREAN_SHIFT} ?달 ?(?:(?P<day>\d{{1,2}})일|말일?|마지막 날)|월말", _in_month),
    (rf"(?:\b{_DAY} of|end of|last day of|left in) (?P<shift>this|the|next|last) month", _in_month),
    (r"(?:end of|last day of|left in) (?P<shift>this|the|next|last) year", _year_end),
    (r"(?P<shift>올해|내년|작년) ?(?:말|마지막 날)|연말|올해(?=.*남았)", _year_end),
    (
        rf"(?P<near>{'|'.join(_NEAR_DAYS)})",
        lambda parts, base, _: base + timedelta(_NEAR_DAYS[parts["near"]]),
    ),
)


def find_days(request: str, today: date) -> list[Mention]:
    """The days named, in order. "Ten days after 3 March" is one day, not two."""
    text = _in_digits(request.lower().replace("’", "'"))
    try:
        named, rest = _named_days(text, today)
        offsets = [
            m
            for m in _OFFSET.finditer(rest)
            if any(m[way] for way in ("ahead", "after", "before", "ordinal"))
        ]
        if len(named) == len(offsets) == 1 and not re.search(r"ago|today|now|오늘|지금", rest):
            start, end = min(named[0][0], offsets[0].start()), max(named[0][1], offsets[0].end())
            return [Mention(text[start:end].strip(), _moved(named[0][2], offsets[0]))]
        found = named + [(*offset.span(), _moved(today, offset)) for offset in offsets]
    except (ValueError, OverflowError) as error:
        raise ToolError(f"The request names a date that does not exist: {error}.") from None
    return [
        Mention(re.sub(r" (?:from|after)$", " later", text[start:end].strip()), day)
        for start, end, day in sorted(found)
    ]


def _in_digits(text: str) -> str:
    for words, digits in _SPANS.items():
        text = re.sub(rf"(?<![가-힣]){words}", digits, text)
    text = re.sub(r"\ban? (?=(?:day|week|month|year)\b)", "1 ", text.replace("a fortnight", "2 weeks"))
    for number in reversed(find_numbers(text)):
        if not re.fullmatch(r"[\d.]+", text[number.start : number.end]):
            text = f"{text[: number.start]}{number.value}{text[number.end :]}"
    return text


def _named_days(text: str, today: date) -> tuple[list[tuple[int, int, date]], str]:
    """Each named day with its span, and the text with those spans blanked."""
    matches = []
    for pattern, resolve in _FORMS:
        for match in re.finditer(pattern, text):
            matches.append((match, resolve))
            text = text[: match.start()] + "_" * len(match[0]) + text[match.end() :]
    matches.sort(key=lambda pair: pair[0].start())
    back = bool(_LOOKS_BACK.search(text))
    parts = [{name: value for name, value in match.groupdict().items() if value} for match, _ in matches]
    days = [resolve(part, today, back) for part, (_, resolve) in zip(parts, matches, strict=True)]
    if len(days) == 2 and all(resolve is _on_calendar for _, resolve in matches):
        # The ends of a span take their year from each other.
        if {"year", "shift"} & set(parts[0]):
            days[1] = _on_calendar(parts[1], today if "shift" in parts[1] else days[0], back=False)
        else:
            days[0] = _on_calendar(parts[0], days[1], back=True)
    return [(*match.span(), day) for (match, _), day in zip(matches, days, strict=True)], text


def _moved(day: date, offset: re.Match[str]) -> date:
    if re.search(r"\d\.$", offset.string[: offset.start()]):
        raise ToolError("Give the time in whole days, weeks, months or years.")
    sign = -1 if offset["before"] else 1
    for amount, unit in re.findall(_AMOUNT, offset["amounts"]):
        if _UNITS[unit] == "workdays":
            weeks, extra = divmod(int(amount) - 1, 5)
            day += timedelta(weeks=sign * weeks)
            around = (day + timedelta(sign * step) for step in range(1, 8))
            day = [other for other in around if other.weekday() < 5][extra]
        else:
            day += relativedelta(**{_UNITS[unit]: sign * int(amount)})
    return day - timedelta(1) if offset["ordinal"] and unit == "일" else day  # "100일째" counts the first day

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
    **{word: f"{n}일" for n, word in enumerate(["하루", "이틀", "사흘", "나흘", "닷새"], 1)},
    **{f"{word} ?달": f"{n}달" for n, word in enumerate("한두세네", 1)},
    **{
        "열흘": "10일",
        "보름": "15일",
        "백일": "100일",
        "일주일": "1주",
        "전날": "1일 전",
        "다음 ?날": "1일 뒤",
    },
    "a fortnight": "2 weeks",
    r"an?(?= (?:day|week|month|year)\b)|the(?= (?:day|week) (?:after|before) (?!tomorrow|yesterday))": "1",
}

_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|{'|'.join(name[:3] for name in MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?:in |of )?(?P<year>\d{4})\b| (?P<shift>this|next|last) year)?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)})"
_KOREAN_SHIFT = "(?P<shift>다다음|지지난|이번|다음|담|지난|저번)"
_KOREAN_YEAR = r"(?:(?P<year>\d{4})년 ?|(?P<shift>올해|금년|내년|재작년|작년|내후년) ?)?"
_END = "(?:end of|last day of|left in)"
_AMOUNT = rf"(\d+) ?({'|'.join(_UNITS)})s?"
_AMOUNTS = rf"(?P<amounts>(?:{_AMOUNT}(?:,? and |,? )?)+)"
_OFFSET = re.compile(
    rf"(?:(?P<ahead>\bin |\bplus |\+ ?)|(?P<minus>\bminus |- ))?(?<!\d){_AMOUNTS}"
    r"(?:(?P<after>from|after|later|후|뒤|이후|지나)|(?P<before>ago|before|earlier|전|이전)|(?P<ordinal>째|차))?"
)
_UP_TO_NOW = r"\b(?:to|until|till|and) (?:today|now)\b|(?:오늘|지금)까지|며칠 ?째"
_LOOKS_BACK = r"\b(?:since|ago|was(?! \w+ing))\b|지났|지난|됐|어땠|[였었]"
_LOOKS_AHEAD = r"\b(?:until|till|left|will)\b|남았"
_Found = tuple[int, int, date]  # where a day stands in the text
_JOINS = r" ?(?:to|and|until|till|through|[-–~]|부터|에서|[와과]) ?(?:the )?"


@dataclass(frozen=True, slots=True)
class Mention:
    words: str
    day: date


@dataclass(frozen=True, slots=True)
class Dates:
    mentions: list[Mention]  # in order
    rest: str  # the request, with "_" for a day that it names and "#" for one counted from today

    @property
    def is_span(self) -> bool:
        return len(self.mentions) == 2 and bool(re.search(f"[_#]{_JOINS}[_#]", self.rest))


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
    weeks = int(parts["weeks"]) if "weeks" in parts else _SHIFTS[parts["shift"]]
    return base + timedelta(weeks=weeks, days=_weekday_of(parts) - base.weekday())


def _nearest_weekday(parts: dict[str, str], base: date, back: bool) -> date:
    ahead = (_weekday_of(parts) - base.weekday()) % 7
    shift = _SHIFTS.get(parts.get("shift", ""), -1 if back and ahead else 0)
    return base + timedelta(days=ahead, weeks=shift - 1 if shift > 0 and ahead else shift)


def _in_month(parts: dict[str, str], base: date, back: bool) -> date:
    month = base + relativedelta(months=_SHIFTS[parts.get("shift", "this")])
    return month.replace(day=int(parts["day"])) if "day" in parts else month + relativedelta(day=31)


def _end_of(parts: dict[str, str], base: date, back: bool) -> date:
    """The last day of a named month, or else of a year."""
    if "month" in parts:
        return _on_calendar({**parts, "day": "1"}, base.replace(day=1), back) + relativedelta(day=31)
    return date(int(parts.get("year") or base.year + _SHIFTS[parts.get("shift", "this")]), 12, 31)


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
    (rf"(?P<weeks>\d+)주일? ?(?:뒤|후) ?(?P<weekday>[{KOREAN_WEEKDAYS}])요일", _in_week),
    (rf"{_WEEKDAY} in (?P<weeks>\d+) weeks?", _in_week),
    (rf"{_WEEKDAY},? (?:of )?(?P<shift>this|next|last) week", _in_week),
    (rf"(?P<shift>this|next|last) week(?:'s|,| on)? {_WEEKDAY}", _in_week),
    (rf"(?:(?P<shift>this|next|last) )?{_WEEKDAY}", _nearest_weekday),
    (rf"(?:{_KOREAN_SHIFT} ?)?(?P<weekday>[{KOREAN_WEEKDAYS}])요일", _nearest_weekday),
    (rf"{_KOREAN_SHIFT} ?달 ?(?:(?P<day>\d{{1,2}})일|말일?|마지막 날)|(?<!\d)월말", _in_month),
    (rf"(?:\b{_DAY} of|{_END}) (?P<shift>this|the|next|last) month", _in_month),
    (rf"{_END} {_MONTH}{_YEAR}", _end_of),
    (rf"{_END} (?:(?P<shift>this|the|next|last) year|(?P<year>\d{{4}}))", _end_of),
    (rf"{_KOREAN_YEAR}(?P<month>\d{{1,2}})월 ?(?:말일?|마지막 날)", _end_of),
    (
        r"(?:(?P<shift>올해|내년|작년)|(?P<year>\d{4})년)(?: ?(?:연?말|마지막 날)|(?=\w? (?:이제 )?(?:며칠|얼마)\w* 남았))",
        _end_of,
    ),
    (r"연말", _end_of),
    (
        rf"(?P<near>{'|'.join(_NEAR_DAYS)})",
        lambda parts, base, _: base + timedelta(_NEAR_DAYS[parts["near"]]),
    ),
)


def find_days(request: str, today: date) -> Dates:
    """An offset and its start, as in "ten days after 3 March", are one day. What is not read stays in `rest`."""
    text = _in_digits(request.lower().replace("’", "'").replace("_", " ").replace("#", " "))
    try:
        found, rest = _named_days(text, today)
        for offset in _OFFSET.finditer(rest):
            if not any(offset[way] for way in ("ahead", "minus", "after", "before", "ordinal")):
                continue
            start, end = offset.span()
            if anchor := _anchor_of(offset, found):
                found.remove(anchor)
                found.append((min(start, anchor[0]), max(end, anchor[1]), _moved(anchor[2], offset)))
            elif re.search(r"(?:from|after|before) (?!today|now)\w", rest[start : end + 7]):
                continue  # "two weeks before Easter"
            else:
                found.append((start, end, _moved(today, offset)))
            rest = rest[:start] + ("_" if anchor else "#") * (end - start) + rest[end:]
    except (ValueError, OverflowError) as error:
        raise ToolError(f"The request names a date that does not exist: {error}.") from None
    mentions = [
        Mention(re.sub(r" (?:from|after)$", " later", text[start:end].strip()), day)
        for start, end, day in sorted(found)
    ]
    return Dates(mentions, rest)


def _anchor_of(offset: re.Match[str], days: list[_Found]) -> _Found | None:
    """The day that an offset counts from, unless that is today."""
    before, after = offset.string[: offset.start()], offset.string[offset.end() :]
    if re.search(r"(?:from|after|before)$", offset[0]) and (gap := re.match(r" (?:the )?(?=\w)", after)):
        return next((day for day in days if day[0] == offset.end() + gap.end()), None)
    if re.search(r"^in |ago$", offset[0]) or re.search(r"(?:today|now|오늘|지금)[^_]*$", before):
        return None
    return max((day for day in days if day[1] <= offset.start()), default=None)


def _in_digits(text: str) -> str:
    for words, digits in _SPANS.items():
        text = re.sub(rf"\b(?:{words})", digits, text)
    for number in reversed(find_numbers(text)):
        if not re.fullmatch(r"[\d.]+", text[number.start : number.end]):
            text = f"{text[: number.start]}{number.value}{text[number.end :]}"
    return text


def _named_days(text: str, today: date) -> tuple[list[_Found], str]:
    """Each named day with its span, and the text with those spans blanked."""
    matches = []
    for pattern, resolve in _FORMS:
        for match in re.finditer(pattern, text):
            matches.append((match, resolve))
            text = text[: match.start()] + "_" * len(match[0]) + text[match.end() :]
    matches.sort(key=lambda pair: pair[0].start())
    looks_back = re.search(_LOOKS_BACK, text) and not re.search(_LOOKS_AHEAD, text)
    back = bool(looks_back or re.search(_UP_TO_NOW, text))
    parts = [{name: value for name, value in match.groupdict().items() if value} for match, _ in matches]
    days = [resolve(part, today, back) for part, (_, resolve) in zip(parts, matches, strict=True)]
    if len(days) == 2 and all(resolve is _on_calendar for _, resolve in matches):
        # The ends of a span take their year from each other.
        if {"year", "shift"} & set(parts[0]):
            days[1] = _on_calendar(parts[1], today if "shift" in parts[1] else days[0], back=False)
        else:
            days[0] = _on_calendar(parts[0], days[1], back=True)
    elif len(days) == 2 and set(parts[1]) == {"weekday"} and re.search(f"_{_JOINS}_", text):
        days[1] = _nearest_weekday(parts[1], days[0], back=False)
    return [(*match.span(), day) for (match, _), day in zip(matches, days, strict=True)], text


def _moved(day: date, offset: re.Match[str]) -> date:
    if re.search(r"\d\.$", offset.string[: offset.start()]):
        raise ToolError("Give the time in whole days, weeks, months or years.")
    sign = -1 if offset["before"] or offset["minus"] else 1
    for amount, unit in re.findall(_AMOUNT, offset["amounts"]):
        if _UNITS[unit] == "workdays":
            weeks, extra = divmod(int(amount) - 1, 5)
            day += timedelta(weeks=sign * weeks)
            around = (day + timedelta(sign * step) for step in range(1, 8))
            day = [other for other in around if other.weekday() < 5][extra]
        else:
            day += relativedelta(**{_UNITS[unit]: sign * int(amount)})
    return day - timedelta(1) if offset["ordinal"] and unit == "일" else day  # "100일째" counts the first day

"""Dates in a query, resolved in code: a model does not know what day it is."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from question_answering.evidence.numbers import MONTHS, NUMBER_WORDS
from question_answering.evidence.words import language_of

_KOREAN_COUNTS = ("한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열")
_COUNTS = {word: n for word, n in NUMBER_WORDS.items() if n} | {
    word: n for n, word in enumerate(_KOREAN_COUNTS, 1)
}
NUMBER = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_DAYS_IN = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30.44, "year": 365.25, "decade": 3652.5}
_DAYS_IN |= {"시간": 1 / 24, "일": 1, "주일": 7, "주": 7, "달": 30.44, "개월": 30.44, "년": 365.25}
_ROLLING = re.compile(
    rf"\b(?:(?:in|within|from|over|of) )?(?:the (?:last|past)|past|last(?= (?:{NUMBER}) ))"
    rf"(?: ({NUMBER}))? (hour|day|week|month|year|decade)s?\b(?! of\b)"
    rf"|(?:최근|지난) ?({NUMBER}) ?(시간|개월|주일|년|달|주|일)(?:간|의| ?동안| ?이내)?",
    re.IGNORECASE,
)
_POINT = rf"(?:\b(?:{'|'.join(MONTHS)}),? )?(?<!\d)(?:19|20)\d\d(?![\ds])(?:년(?: ?(?:1[0-2]|[1-9])월)?)?"
_DATED = re.compile(
    rf"(?:\b(?P<lead>between|since|after|before|until|up to|in|from) )?(?P<first>{_POINT})"
    rf"(?: ?(?P<joint>(?:and |but )?before|and|or|to|until|[-–~]|부터|에서) ?(?P<last>{_POINT})(?:까지| 사이)?"
    r"| ?(?P<tail>이후|부터|이전|까지))?(?P<papers>(?= papers))?",
    re.IGNORECASE,
)
# (unit, how many from now). Capitals are left alone inside a sentence: "USA Today".
_RELATIVE = {
    r"\b(?:^T|t)oday\b(?:['’]s)?|오늘(?!날|의[가-힣])": ("day", 0),
    r"\b(?:^Y|y)esterday\b(?:['’]s)?|어제": ("day", -1),
    r"\b(?:^T|t)his week\b|이번 ?주": ("week", 0),
    r"\b(?<!the )(?:^L|l)ast week\b|지난 ?주": ("week", -1),
    r"\b(?:^T|t)his month\b|이번 ?달": ("month", 0),
    r"\b(?<!the )(?:^L|l)ast month\b|지난 ?달": ("month", -1),
    r"\b(?:^T|t)his year\b(?:['’]s)?|올해|금년": ("year", 0),
    r"\b(?<!the )(?<!his )(?<!her )(?<!its )(?<!their )(?:^L|l)ast year\b(?:['’]s)?|(?<!재)작년|지난해": (
        "year",
        -1,
    ),
    r"\b(?<!the )(?:^N|n)ext year\b(?:['’]s)?|내년": ("year", 1),
}


@dataclass(frozen=True, slots=True)
class Period:
    first: date
    last: date
    words: str  # as the query has them


def number_in(text: str) -> int:
    return _COUNTS.get(text.lower()) or int(text)


def period_in(query: str, today: date) -> Period | None:
    if match := _ROLLING.search(query):
        count, unit = match[1] or match[3] or "1", match[2] or match[4]
        days = round(number_in(count) * _DAYS_IN[unit.lower()])
        return Period(today - timedelta(days=days), today, match[0])
    for pattern, (unit, shift) in _RELATIVE.items():
        if match := re.search(pattern, query):
            return Period(*_span(today, unit, shift), match[0])
    dated = (match for match in _DATED.finditer(query) if _is_period(match))
    return next((period for match in dated if (period := _period(match, today)).first <= today), None)


def _is_period(match: re.Match[str]) -> bool:
    """A bare year, as in "the 2024 election", is part of the topic."""
    return bool(match["lead"] or "년" in match[0]) or match["papers"] is not None


def _period(match: re.Match[str], today: date) -> Period:
    (first, last), day = _days_of(match["first"]), timedelta(days=1)
    match (match["lead"] or match["tail"] or "").lower():
        case "since" | "이후" | "부터":
            last = today
        case "after":
            first, last = last + day, today
        case "before" | "이전":
            first, last = date(1900, 1, 1), first - day
        case "until" | "up to" | "까지":
            first = date(1900, 1, 1)
    if match["last"]:
        start, end = _days_of(match["last"])
        first, last = min(first, start), start - day if "before" in match["joint"].lower() else end
    return Period(first, last, match[0])


def _days_of(point: str) -> tuple[date, date]:
    """The first and last day of "2024", "March 2024" or "2024년 3월"."""
    year, *month = map(int, re.findall(r"\d+", point))
    month += [number for name, number in MONTHS.items() if name in point.lower()]
    return _span(date(year, month[0] if month else 1, 1), "month" if month else "year", 0)


def with_dates(query: str, today: date) -> tuple[str, tuple[str, ...]]:
    """The query with "last year" and the like spelled out, and a note for each."""
    korean = language_of(query) == "ko"
    forms = {"day": "{0.day} {0:%B %Y}", "month": "{0:%B %Y}", "year": "{0.year}"}
    if korean:
        forms = {
            "day": "{0.year}년 {0.month}월 {0.day}일",
            "month": "{0.year}년 {0.month}월",
            "year": "{0.year}년",
        }
    notes = []
    for pattern, (unit, shift) in _RELATIVE.items():
        if unit in forms and (match := re.search(pattern, query)):
            meant = forms[unit].format(_span(today, unit, shift)[0])
            query = re.sub(pattern, meant, query)
            notes.append(
                f"“{match[0]}”의 기준: {meant}." if korean else f"Took “{match[0]}” to mean {meant}."
            )
    return query, tuple(notes)


def _span(today: date, unit: str, shift: int) -> tuple[date, date]:
    if unit == "year":
        return date(today.year + shift, 1, 1), date(today.year + shift, 12, 31)
    if unit == "month":
        return today + relativedelta(months=shift, day=1), today + relativedelta(months=shift, day=31)
    if unit == "week":
        monday = today + timedelta(days=7 * shift - today.weekday())
        return monday, monday + timedelta(days=6)
    return today + timedelta(days=shift), today + timedelta(days=shift)

"""Dates in a query, resolved in code: a model does not know what day it is."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

from question_answering.evidence.words import language_of

NUMBER_WORDS = {
    word: index % 10 + 1
    for index, word in enumerate(
        "one two three four five six seven eight nine ten 한 두 세 네 다섯 여섯 일곱 여덟 아홉 열".split()  # noqa: SIM905
    )
}
NUMBER = rf"\d{{1,3}}|{'|'.join(NUMBER_WORDS)}"
_DAYS_IN = {"day": 1, "week": 7, "month": 30.44, "year": 365.25}
_DAYS_IN |= {"일": 1, "주": 7, "주일": 7, "달": 30.44, "개월": 30.44, "년": 365.25}
_ROLLING = re.compile(
    rf"\b(?:(?:in|within|from|over|of) )?(?:the (?:last|past)|past|last(?= (?:{NUMBER}) ))"
    rf"(?: ({NUMBER}))? (day|week|month|year)s?\b"
    rf"|(?:최근|지난) ?({NUMBER}) ?(개월|주일|년|달|주|일)(?:간|의| ?동안| ?이내)?",
    re.IGNORECASE,
)
_YEAR = r"((?:19|20)\d\d)"
_YEARS = re.compile(
    rf"\b(?:between|from) {_YEAR} (?:and|to) {_YEAR}\b|\b(since|after|before|in|from) {_YEAR}\b"
    rf"|{_YEAR}년 ?(이후|부터|이전)?",
    re.IGNORECASE,
)
# (unit, how many from now). Capitals are left alone inside a sentence: "USA Today".
_RELATIVE = {
    r"\b(?:^T|t)oday\b(?:['’]s)?|오늘(?!날)": ("day", 0),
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
    return NUMBER_WORDS.get(text.lower()) or int(text)


def period_in(query: str, today: date) -> Period | None:
    if match := _ROLLING.search(query):
        count, unit = match[1] or match[3] or "1", match[2] or match[4]
        days = round(number_in(count) * _DAYS_IN[unit.lower()])
        return Period(today - timedelta(days=days), today, match[0])
    for pattern, (unit, shift) in _RELATIVE.items():
        if match := re.search(pattern, query):
            return Period(*_span(today, unit, shift), match[0])
    if not (match := _YEARS.search(query)):
        return None
    years = [int(year) for year in re.findall(_YEAR, match[0])]
    first, last = date(min(years), 1, 1), date(max(years), 12, 31)
    match (match[3] or match[6] or "").lower():
        case "since" | "이후" | "부터":
            last = today
        case "after":
            first, last = last + timedelta(days=1), today
        case "before" | "이전":
            first, last = date(1900, 1, 1), first - timedelta(days=1)
    return Period(first, last, match[0])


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
        months = today.year * 12 + today.month - 1 + shift
        first, following = (date(month // 12, month % 12 + 1, 1) for month in (months, months + 1))
        return first, following - timedelta(days=1)
    if unit == "week":
        monday = today + timedelta(days=7 * shift - today.weekday())
        return monday, monday + timedelta(days=6)
    return today + timedelta(days=shift), today + timedelta(days=shift)

"""Today's date where the visitor is, the dates that a request names, and the days between them."""

import re
import unicodedata
from datetime import date, datetime
from zoneinfo import ZoneInfo, available_timezones

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings
from question_answering.evidence.words import language_of
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.relative_dates import KOREAN_WEEKDAYS, Mention, find_days
from question_answering.traits import Traits, make_tool

_ENGLISH = {
    "today": "Today is {day} ({time}, {zone}).",
    "ahead": "“{words}” is {day}, {days} from today.",
    "past": "“{words}” was {day}, {days} ago.",
    "same": "“{words}” is today.",
    "between": "From the first to the second is {days}.",
    "no_date": "No other date was recognised. To count days, give one such as 2030-03-14.",
    "workdays": "Working days are Monday to Friday; public holidays are not left out.",
    "working": "That is {count:,} working day(s), counting the last day and not the first.",
}
_KOREAN = {
    "today": "오늘은 {day}입니다({time}, {zone}).",
    "ahead": "“{words}”: {day}이고, 오늘부터 {days} 남았습니다.",
    "past": "“{words}”: {day}이고, 오늘로부터 {days} 전입니다.",
    "same": "“{words}”: 오늘입니다.",
    "between": "두 날짜의 차이는 {days}입니다.",
    "no_date": "다른 날짜는 알아보지 못했습니다. 날수를 세려면 2030-03-14처럼 적어 주세요.",
    "workdays": "영업일은 월요일부터 금요일까지로 계산했고, 공휴일은 빼지 않았습니다.",
    "working": "첫날을 빼고 마지막 날을 넣어 영업일로 {count:,}일입니다.",
}
_COUNTING = re.compile(r"how (?:many|long)|until|\btill\b|since|남았|지났|까지|d-day|디데이", re.IGNORECASE)
_WORKDAYS = re.compile(r"(\d ?)?(?:(?:business|working) day|영업일)", re.IGNORECASE)


def build(settings: Settings) -> list[BaseTool]:
    def today(request: str) -> Findings:
        """Tell today's date or the time, work out a date, or count the days between dates."""
        request = unicodedata.normalize("NFC", request)
        return describe(request, _in_named_city(request, current_run().now()))

    examples = ("What is the date today?", "How many days until 9 June?", "3주 뒤는 무슨 요일이야?")
    topic = (
        r"\b(?:today's date|the date|what (?:day|date|time|year is)|weekday|day of the week|"
        r"how long (?:has|ago|until|till|since)|"
        r"(?:days?|weeks?|months?) (?:are |is )?(?:there |left |have passed )?"
        r"(?:from|until|till|since|ago|before|after|between))\b"
        r"|며칠|몇 ?[일시]|무슨 요일|날짜"
    )
    return [
        make_tool("today", today, Traits(takes_request=True, outside=False, examples=examples, topic=topic))
    ]


def _in_named_city(request: str, now: datetime) -> datetime:
    if re.search(r"\bin [A-Za-z]", request):
        for zone in sorted(available_timezones()):
            city = zone.rpartition("/")[2].replace("_", " ")
            if re.search(rf"\bin {re.escape(city)}\b", request, re.IGNORECASE):
                return now.astimezone(ZoneInfo(zone))
    if place := re.search(r"\b[Tt]ime (?:is it )?(?:now )?in ([A-Z]\w+(?: [A-Z]\w+)*)", request):
        raise ToolError(f"The time zone of {place[1]} is not known. Name a large city in the same zone.")
    return now


def describe(request: str, now: datetime) -> Findings:
    korean = language_of(request) == "ko"
    say = _KOREAN if korean else _ENGLISH
    today = now.date()
    mentions = find_days(request, today)
    lines = [say["today"].format(day=_long(today, korean), time=f"{now:%H:%M}", zone=now.tzinfo)]
    lines += [_line(mention, today, korean) for mention in mentions]

    days = [today, *(mention.day for mention in mentions)]
    apart = abs((days[-1] - days[-2]).days) if mentions else 0
    if len(mentions) == 2:
        lines.append(say["between"].format(days=_count(apart, korean)))
    counting = _COUNTING.search(request)
    notes = [say["no_date"]] if counting and not mentions else []
    if mentions and (workdays := _WORKDAYS.search(request)):
        notes.append(say["workdays"])
        if counting and not workdays[1]:  # "10 business days from now" names a date instead
            apart = _workdays(*sorted(days[-2:]))
            lines.append(say["working"].format(count=apart))
    value = _count(apart, korean) if counting else days[-1].isoformat()
    return Findings(
        value=None if counting and not mentions else value, report=" ".join(lines), notes=tuple(notes)
    )


def _workdays(first: date, last: date) -> int:
    weeks, rest = divmod((last - first).days, 7)
    return 5 * weeks + sum((first.weekday() + step) % 7 < 5 for step in range(1, rest + 1))


def _line(mention: Mention, today: date, korean: bool) -> str:
    days = (mention.day - today).days
    template = (_KOREAN if korean else _ENGLISH)["ahead" if days > 0 else "past" if days else "same"]
    return template.format(
        words=mention.words, day=_long(mention.day, korean), days=_count(abs(days), korean)
    )


def _long(day: date, korean: bool) -> str:
    if korean:
        return f"{day.year}년 {day.month}월 {day.day}일 {KOREAN_WEEKDAYS[day.weekday()]}요일"
    return f"{day:%A}, {day.day} {day:%B} {day.year}"


def _count(days: int, korean: bool) -> str:
    return f"{days:,}일" if korean else f"{days:,} day{'' if days == 1 else 's'}"

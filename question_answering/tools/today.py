"""Today's date where the visitor is, the dates that a request names, and the days between them."""

import re
import unicodedata
from datetime import date, datetime
from zoneinfo import ZoneInfo, available_timezones

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.numbers import MONTHS
from question_answering.evidence.source import Findings
from question_answering.evidence.words import keywords, language_of
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.relative_dates import KOREAN_WEEKDAYS, Dates, Mention, find_days
from question_answering.traits import Traits, make_tool

_ENGLISH = {
    "today": "Today is {day} ({time}, {zone}).",
    "ahead": "“{words}” is {day}, {days} from today.",
    "past": "“{words}” was {day}, {days} ago.",
    "same": "“{words}” is today.",
    "between": "From the first to the second is {days}.",
    "no_date": "No other date or place was recognised. To count days, give a date such as 2030-03-14.",
    "unread": "This date was not wholly understood. Write it like 2030-03-14, or “45 days after 3 May”.",
    "workdays": "Working days are Monday to Friday; public holidays are not left out.",
    "working": "That is {count:,} working day(s), counting the last day and not the first.",
}
_KOREAN = {
    "today": "오늘은 {day}입니다({time}, {zone}).",
    "ahead": "“{words}”: {day}이고, 오늘부터 {days} 남았습니다.",
    "past": "“{words}”: {day}이고, 오늘로부터 {days} 전입니다.",
    "same": "“{words}”: 오늘입니다.",
    "between": "두 날짜의 차이는 {days}입니다.",
    "no_date": "다른 날짜나 장소는 알아보지 못했습니다. 날수를 세려면 2030-03-14처럼 적어 주세요.",
    "unread": "날짜를 다 알아듣지 못했습니다. 2030-03-14나 “5월 3일부터 45일 뒤”처럼 양력으로 적어 주세요.",
    "workdays": "영업일은 월요일부터 금요일까지로 계산했고, 공휴일은 빼지 않았습니다.",
    "working": "첫날을 빼고 마지막 날을 넣어 영업일로 {count:,}일입니다.",
}
_COUNTING = re.compile(r"(?i)how (?:many|long)|until|\btill\b|since|남았|지났|까지|d-day|디데이")
_WORKDAYS = re.compile(r"(\d ?)?(?:(?:business|working) day|영업일)", re.IGNORECASE)
_CLOCK = re.compile(r"(?i)\btime\b|몇 ?시|시각|시간")
_ASKING = re.compile(
    r"how many (?:\w+ )?(?:days|weeks|months|years)(?:(?: \w+){0,3} before)?|day of (?:the )?(?:week|month)"
    r"|(?:what|which|current) (?:month|year)|(?:from |between |since )?\b(?:today|now|then)\b(?! is _)"
    r"|(?:오늘|지금)\w*(?: 기준\w*)?"
)
# What would change the answer if it were passed over.
_UNREAD = re.compile(
    rf"\d|\b(?:{'|'.join(month for month in MONTHS if month != 'may')}|(?:in|of) may|before|after|half|"
    r"weeks?|weekend|months?|years?|hours?|minutes?|inclusive|including|excluding|how old|today|"
    r"easter|thanksgiving|lunar|chinese|orthodox|(?:first|second|third|fourth|black|good|cyber|ash|palm)(?= _))\b"
    r"|음력|추석|설날|구정|부활절|[첫둘셋넷번]째|주말|차주|(?:다음|지난|이번) ?[주달]|몇 ?살|포함"
    r"|[일주달월년반] ?[뒤후전](?=[은는이에의]|\b)"
    r"|[가-힣](?<![은는데고럼면요시로히딱]) #"  # "시험 3일 전" does not count from today
)
_UNREAD_END = re.compile(  # of a span
    r"\b(?:from|between|since) (?:_+ (?:to|and|until) )?(?:the )?+[a-z]|[가-힣]부터|_부터 [가-힣]+까지"
)
_PLAIN = re.compile(
    r"(?i)date|day|time|year|month|week|weekday|today|current(?:ly)?|right|local|exact(?:ly)?|know|get|hi|hey|thanks"
    r"|(?:오늘|지금|현재|날짜|며칠|요일|시간|시각|몇|주세요|줘)\w*|[년월일시][이인야예]?\w?\w?"
)
_CITIES = {
    **{"서울": "Seoul", "도쿄": "Tokyo", "상하이": "Shanghai", "런던": "London", "파리": "Paris"},
    **{"베를린": "Berlin", "뉴욕": "New York", "로스앤젤레스": "Los Angeles", "시드니": "Sydney"},
}


def build(settings: Settings) -> list[BaseTool]:
    def today(request: str) -> Findings:
        """Tell today's date or the time, work out a date, or count the days between dates."""
        request = unicodedata.normalize("NFC", request)
        return describe(request, current_run().now())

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


def _in_named_city(request: str, now: datetime) -> tuple[str, datetime]:
    """The request without the city, and the time there."""
    for korean, city in _CITIES.items():
        request = re.sub(rf"\b{korean}(?:[은는의]|에서?는?)?\b", f"in {city}", request)
    if re.search(r"\bin [A-Za-z]", request):
        for zone in sorted(available_timezones()):
            city = zone.rpartition("/")[2].replace("_", " ")
            if named := re.search(rf"\bin {re.escape(city)}\b", request, re.IGNORECASE):
                return request.replace(named[0], ""), now.astimezone(ZoneInfo(zone))
    if place := re.search(r"(?i)\btime (?:is it )?(?:right )?(?:now )?in ([a-z]+(?: [a-z]+)?)", request):
        raise ToolError(f"The time zone of {place[1]} is not known. Name a large city in the same zone.")
    return request, now


def _is_unread(dates: Dates, counting: bool) -> bool:
    rest = _ASKING.sub(" ", dates.rest)
    return bool(_UNREAD.search(rest) or (counting and dates.mentions and _UNREAD_END.search(rest)))


def describe(request: str, now: datetime) -> Findings:
    korean = language_of(request) == "ko"
    say = _KOREAN if korean else _ENGLISH
    request, now = _in_named_city(request, now)
    today, counting = now.date(), bool(_COUNTING.search(request))
    dates = find_days(request, today)
    if _is_unread(dates, counting):
        raise ToolError(say["unread"])
    mentions = dates.mentions
    lines = [say["today"].format(day=_long(today, korean), time=f"{now:%H:%M}", zone=now.tzinfo)]
    lines += [_line(mention, today, korean) for mention in mentions]

    if not mentions:
        if counting or not all(map(_PLAIN.fullmatch, keywords(request))):
            return Findings(report=lines[0], notes=(say["no_date"],))
        return Findings(value=f"{now:%H:%M}" if _CLOCK.search(request) else str(today), report=lines[0])

    first, last = [today, *(mention.day for mention in mentions)][-2:]
    apart, notes = abs((last - first).days), []
    if len(mentions) == 2:
        lines.append(say["between"].format(days=_count(apart, korean)))
    if workdays := _WORKDAYS.search(request):
        notes.append(say["workdays"])
        if counting and not workdays[1]:  # "10 business days from now" names a date instead
            apart = _workdays(*sorted([first, last]))
            lines.append(say["working"].format(count=apart))
    value = _count(apart, korean) if counting else str(last)
    # Of several days that are no span, none is the answer alone.
    single = len(mentions) == 1 or dates.is_span
    return Findings(value=value if single else None, report=" ".join(lines), notes=tuple(notes))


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

"""Numbers and dates as people write them, in English and Korean."""

import calendar
import re
from dataclasses import dataclass
from decimal import Decimal

SCALES = {
    **dict.fromkeys(["thousand", "k"], 10**3),
    **dict.fromkeys(["million", "mn", "m"], 10**6),
    **dict.fromkeys(["billion", "bn", "b"], 10**9),
    **dict.fromkeys(["trillion", "tn"], 10**12),
}
_KOREAN_SMALL = {"십": 10, "백": 100, "천": 1000}
_KOREAN_LARGE = {"만": 10**4, "억": 10**8, "조": 10**12}
_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_ONES.split())} | {
    word: 20 + 10 * index for index, word in enumerate(_TENS.split())
}

_DIGITS = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
_SCALE = r"thousand|million|billion|trillion|bn|mn|tn"
_NO_SCALE = "조각|조항|조로 나[누눠]|만점|만큼"  # words that only begin like one
_APART = r"(?<= )[\d.]+ ?(?:%|퍼센트|프로|개월|시간|[년일회번])"  # "15만 3개월" is two numbers
_NUMBER = re.compile(
    rf"(?P<korean>(?<![제\d])(?:{_DIGITS}\s?(?!{_NO_SCALE})(?:[십백천][만억조]?|[만억조])\s?)+(?:(?!{_APART}){_DIGITS})?)"
    # A lone letter is a scale only after a currency sign: "$5m" is money, "5m" is metres.
    rf"|(?<=[$€£₩¥])(?P<money>{_DIGITS})(?P<letter>[kmb])\b"
    rf"|(?P<digits>{_DIGITS})(?:\s?(?P<scale>{_SCALE})\b)?"
    rf"|\b(?P<word>(?:{'|'.join(_TENS.split())})-[a-z]+|{'|'.join(NUMBER_WORDS)})\b(?: (?P<word_scale>{_SCALE})\b)?",
    re.IGNORECASE,
)

MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_name) if name}
_MONTH = "|".join(MONTHS)
_YEAR = r"\d{3,4}"
_DATE = re.compile(
    rf"\b(?P<d1>\d{{1,2}})(?:st|nd|rd|th)? (?P<m1>{_MONTH}),? (?P<y1>{_YEAR})\b"
    rf"|\b(?P<m2>{_MONTH}),? (?:(?P<d2>\d{{1,2}})(?:st|nd|rd|th)?,? )?(?P<y2>{_YEAR})\b"
    rf"|\b(?P<y3>{_YEAR})(?:년 ?|-)(?P<m3>\d{{1,2}})(?:월 ?|-)(?P<d3>\d{{1,2}})일?"
    rf"|(?<![\d,.])(?P<y4>1\d{{3}}|20\d\d|\d{{1,3}}(?= (?:BC|AD|CE)))(?![\d]|[,.]\d)",
    re.IGNORECASE,
)

CURRENCIES = frozenset("$€£₩¥")
_UNITS = {
    "points": r"percentage points?|%p|퍼센트 ?포인트",
    "%": r"%|per ?cent|퍼센트",
    "km": r"km|kilomet(?:er|re)s?|킬로미터",
    "mi": r"mi|miles?|마일",
    "cm": r"cm|centimet(?:er|re)s?",
    "mm": r"mm|millimet(?:er|re)s?",
    "m": r"m|met(?:er|re)s?|미터",
    "ft": r"ft|f[eo]{2}t|피트",
    "ha": r"ha|hectares?",
    "acres": r"acres?",
    "kg": r"kg|kilograms?|킬로그램",
    "mg": r"mg|milligrams?",
    "g": r"g|grams?|그램",
    "t": r"tonnes?|tons?|톤",
    "lb": r"lbs?",
    "C": r"°C|degrees Celsius",
    "F": r"°F|degrees Fahrenheit",
    "$": r"dollars?|USD|달러",
    "€": r"euros?|EUR|유로",
    "₩": r"won|KRW|원",
    "years": r"years?",
    "months": r"months?|개월",
    "days": r"days?",
    "hours": r"hours?|시간",
    "minutes": r"minutes?",
    "seconds": r"seconds?",
}
UNIT = re.compile("[ -]?(?:" + "|".join(f"({pattern})" for pattern in _UNITS.values()) + ")(?![a-z])")


@dataclass(frozen=True, slots=True)
class Number:
    value: Decimal
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Date:
    value: tuple[int, ...]  # the year, then as much of month and day as is given
    start: int
    end: int


def find_numbers(text: str) -> list[Number]:
    """Every number with its scale applied: "$1.2bn", "350 million", "3억 5천만", "twelve"."""
    return [
        Number(_value(match), match.start(), match.start() + len(match[0].rstrip()))
        for match in _NUMBER.finditer(text)
    ]


def _value(match: re.Match[str]) -> Decimal:
    if match["korean"]:
        return _korean_value(match["korean"])
    scale = (match["letter"] or match["scale"] or match["word_scale"] or "").lower()
    if match["word"]:
        base = Decimal(sum(NUMBER_WORDS.get(part, 0) for part in match["word"].lower().split("-")))
    else:
        base = Decimal((match["money"] or match["digits"]).replace(",", ""))
    return base * SCALES.get(scale, 1)


def _korean_value(text: str) -> Decimal:
    total = group = pending = Decimal(0)
    text = re.sub(r"억 ?\d천(?= ?$)", r"\g<0>만", text)  # people leave that 만 unsaid
    for part in re.findall(rf"{_DIGITS}|[십백천만억조]", text):
        if part in _KOREAN_SMALL:
            group, pending = group + pending * _KOREAN_SMALL[part], Decimal(0)
        elif part in _KOREAN_LARGE:
            total, group, pending = total + (group + pending) * _KOREAN_LARGE[part], Decimal(0), Decimal(0)
        else:
            pending = Decimal(part.replace(",", ""))
    return total + group + pending


def quantities(text: str) -> list[tuple[Decimal, str]]:
    """Each number with its unit, or "" where it has none that we know."""
    found: list[tuple[Decimal, str]] = []
    for number in find_numbers(text):
        sign, unit = text[: number.start][-1:], UNIT.match(text, number.end)
        name = list(_UNITS)[unit.lastindex - 1] if unit and unit.lastindex else ""
        if text[number.start : number.end].lower() != "one":
            negative = re.search(r"(?:^|[\s(])[-−]$", text[max(number.start - 2, 0) : number.start])
            found.append((-number.value if negative else number.value, sign if sign in CURRENCIES else name))
    return found


def find_dates(text: str) -> list[Date]:
    dates = []
    for match in _DATE.finditer(text):
        parts = {name[0]: value for name, value in match.groupdict().items() if value}
        year = int(parts["y"]) * (-1 if text.startswith(" BC", match.end()) else 1)
        month_and_day = [MONTHS.get(parts[key].lower()) or int(parts[key]) for key in "md" if key in parts]
        dates.append(Date((year, *month_and_day), match.start(), match.end()))
    return dates

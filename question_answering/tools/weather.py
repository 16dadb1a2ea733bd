"""Current weather and the forecast from Open-Meteo, by place name."""

import json
import re
from datetime import date, timedelta
from typing import Any

from langchain_core.tools import BaseTool

from question_answering.evidence.numbers import MONTHS
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import language_of, mentions, plain
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.http import Web
from question_answering.tools.http_manners import Service
from question_answering.tools.pages import today
from question_answering.tools.periods import NUMBER, number_in, period_in
from question_answering.tools.relative_dates import KOREAN_WEEKDAYS, WEEKDAYS, find_days
from question_answering.tools.reports import inline
from question_answering.traits import Traits, make_tool

OPEN_METEO = Service("Open-Meteo", keep=300)
FORECAST_DAYS = 16
# WMO weather codes, by the last code of each group.
_SKIES = {
    0: ("clear", "맑음"),
    1: ("mainly clear", "대체로 맑음"),
    2: ("partly cloudy", "구름 조금"),
    3: ("overcast", "흐림"),
    48: ("fog", "안개"),
    55: ("drizzle", "이슬비"),
    57: ("freezing drizzle", "어는 이슬비"),
    63: ("rain", "비"),
    65: ("heavy rain", "강한 비"),
    67: ("freezing rain", "어는 비"),
    77: ("snow", "눈"),
    82: ("rain showers", "소나기"),
    86: ("snow showers", "소낙눈"),
    99: ("thunderstorm", "뇌우"),
}
_WEEKDAYS = ([day.title() for day in WEEKDAYS], [f"{day}요일" for day in KOREAN_WEEKDAYS])
_NOW = {
    "temperature_2m": ("{}", "기온 {}"),
    "apparent_temperature": ("feels like {}", "체감 {}"),
    "wind_speed_10m": ("wind {}", "바람 {}"),
}
_DAILY = {
    "temperature_2m_min": ("low {}", "최저 {}"),
    "temperature_2m_max": ("high {}", "최고 {}"),
    "precipitation_probability_max": ("chance of precipitation {}", "강수 확률 {}"),
    "precipitation_sum": ("precipitation {}", "강수량 {}"),
}
_SHORT_NAMES = {"uk": "gb", "usa": "us", "uae": "ae"}
_STATES = """AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware,
DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas,
KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi,
MO Missouri, MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York,
NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington,
WV West Virginia, WI Wisconsin, WY Wyoming"""
_STATE_OF = dict(entry.split(maxsplit=1) for entry in _STATES.lower().split(","))
_FAR_OFF = rf"\bin (?:{'|'.join(MONTHS)})\b|(?:next|last) (?:month|year)|\d월|(?:다음|지난) ?달|내년"
TRAITS = Traits(
    examples=("Will it rain in Leeds tomorrow?", "How cold is it in Oslo?"),
    argument_examples=(
        ("Do I need an umbrella in Salem, Oregon on Friday?", '{"place": "Salem, Oregon"}'),
        ("내일 부산 날씨 어때?", '{"place": "Busan"}'),
    ),
    topic=r"\b(?:weather|forecast|rain\w*|snow\w*|sunny|wind\w?|humid\w*|storm\w?|umbrella|jacket|coat|temperatures?|"
    r"hot|cold|warm|chilly|freez\w+|frost)\b|날씨|기온|우산|[비눈]가? ?[와오올]|[춥덥]|추[워울]|더[워울]",
    cue=r"(?i)\bweather (?:forecast|today|tomorrow|now)\b|\bwhat(?:'s| is) the weather\b"
    r"|(?:오늘|내일|지금|주말).{0,12}날씨",
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)

    def weather(place: str) -> Findings:
        """The weather now and the forecast for a town."""
        question = current_run().question or place
        korean = language_of(question) == "ko"
        name, _, region = (part.strip() for part in place.partition(","))
        query = {"name": name[:100], "count": 20, "language": language_of(place)}
        places = web.call(OPEN_METEO, settings.geocoding_url, _places, query) if name else []
        town = _first_in(places, region)
        if not town:
            others = "; ".join(dict.fromkeys(_label(town) for town in places[:3]))
            hint = f"It knows: {others}." if others else "Try its English name, or a larger town nearby."
            return Findings(notes=(f"Open-Meteo knows no place called “{place}”. {hint}",))
        params = {
            "latitude": town["latitude"],
            "longitude": town["longitude"],
            "current": ",".join([*_NOW, "weather_code"]),
            "daily": ",".join([*_DAILY, "weather_code"]),
            "timezone": "auto",
            "forecast_days": FORECAST_DAYS,
            "temperature_unit": "fahrenheit" if re.search(r"(?i)fahrenheit|°F|화씨", question) else "celsius",
        }
        now, days = web.call(OPEN_METEO, settings.weather_url, _forecast, params)
        asked = _days_asked(question, min(days))
        wanted = [day for day in asked if day in days]
        covers = (f"The forecast covers only {min(days)} to {max(days)}.",)
        if not wanted:
            return Findings(notes=covers)
        lines = [
            f"{_WEEKDAYS[korean][day.weekday()]} {day}: {_in_words(days[day], _DAILY, korean)}"
            for day in wanted
        ]
        if now and min(days) in wanted:
            moment = f"현재({now['time']} 현지 시각)" if korean else f"As of {now['time']} local time"
            lines.insert(0, f"{moment}: {_in_words(now, _NOW, korean)}")
        label = inline(_label(town))
        source = Source(
            f"{label}: weather data by Open-Meteo.com (CC BY 4.0)",
            "https://open-meteo.com/",
            "\n".join(lines),
            retrieved=today().isoformat(),
            changing=True,
        )
        report = "\n".join([f"{label} [1]", "", *(f"- {line}" for line in lines)])
        return Findings((source,), report=report, notes=covers if wanted != asked else ())

    return [make_tool("weather", weather, TRAITS)]


def _places(body: bytes) -> list[dict[str, Any]]:
    towns = json.loads(body).get("results", [])
    if not all(
        isinstance(town.get(part, ""), str)
        for town in towns
        for part in ("name", "admin1", "country", "country_code")
    ):
        raise TypeError("a name that is no text")
    return [
        town
        for town in towns
        if all(isinstance(town.get(part), int | float) for part in ("latitude", "longitude"))
    ]


def _label(town: dict[str, Any]) -> str:
    return ", ".join(dict.fromkeys(filter(None, map(town.get, ("name", "admin1", "country")))))


def _first_in(towns: list[dict[str, Any]], region: str) -> dict[str, Any] | None:
    """`region` may be a state, a country or the code of one. A US state's code comes first: "Richmond, CA"."""
    wanted = plain(region.split(",")[0].replace(".", ""))
    code = _SHORT_NAMES.get(wanted, wanted).upper()
    found = [town for town in towns if plain(town.get("admin1", "")) == _STATE_OF.get(wanted)]
    found += [
        town
        for town in towns
        if not wanted or mentions(_label(town), wanted) or town.get("country_code") == code
    ]
    return next(iter(found), None)


def _forecast(body: bytes) -> tuple[dict[str, Any], dict[date, dict[str, Any]]]:
    """Now, and each day. Every measure carries its unit."""
    reply = json.loads(body)

    def measures(values: dict[str, Any], units: dict[str, str]) -> dict[str, Any]:
        measured = {*_NOW, *_DAILY}
        known = {name: value for name, value in values.items() if value is not None}
        if not all(isinstance(known.get(name, 0), int | float) for name in (*measured, "weather_code")):
            raise TypeError("a measure that is no number")
        return {
            name: f"{value} {units[name]}" if name in measured else value for name, value in known.items()
        }

    now = measures(reply.get("current", {}), reply.get("current_units", {}))
    if now:
        now["time"] = now["time"].replace("T", " ")
    daily = reply["daily"]
    rows = [dict(zip(daily, values, strict=True)) for values in zip(*daily.values(), strict=True)]
    if not rows:
        raise ValueError("no days")
    return now, {date.fromisoformat(row["time"]): measures(row, reply["daily_units"]) for row in rows}


def _in_words(values: dict[str, Any], forms: dict[str, tuple[str, str]], korean: bool) -> str:
    sky = [words[korean] for last, words in _SKIES.items() if values.get("weather_code", 100) <= last][:1]
    return ", ".join(
        sky + [form[korean].format(values[name]) for name, form in forms.items() if name in values]
    )


def _days_asked(question: str, first: date) -> list[date]:
    """Counted from today at the place itself."""
    dates = find_days(question, first)
    offsets, rest = {(mention.day - first).days for mention in dates.mentions}, dates.rest
    if re.search(r"(?<!# )(?:today|tonight|\bnow\b)|(?:오늘|지금)(?!\w* #)", rest):
        offsets.add(0)
    if offsets and (dates.is_span or re.search(r"\b(?:until|till|through|to) _|_까지", rest)):
        offsets = set(
            range(max(min(offsets), -1) if dates.is_span else 0, min(max(offsets), FORECAST_DAYS) + 1)
        )
    elif offsets and re.search(r"_(?:부터| ?[-–~]| to) ?(?:the )?\d", rest):  # "March 6-9"
        offsets |= set(range(max(min(offsets), 0), FORECAST_DAYS))
    weeks = {r"다다음 ?주": 2, r"next week|다음 ?주": 1, r"last week|(?:지난|저번) ?주": -1}
    shift = next((shift for words, shift in weeks.items() if re.search(words, rest)), 0)
    monday = 7 * shift - first.weekday()
    if re.search("weekend|주말", rest):
        offsets |= {monday + 5, monday + 6}
    if not offsets:
        period = period_in(question, first)
        if (period and period.last < first) or re.search(_FAR_OFF, rest):
            return []
        if length := re.search(rf"\b({NUMBER})[ -]?(?:days?\b|일간|일 동안|(weeks?\b|주))", rest):
            offsets = set(range(number_in(length[1]) * (7 if length[2] else 1)))
        elif re.search(r"week|주간|(이번|다음) ?주", rest):
            offsets = set(range(monday, monday + 7) if shift else range(7))
        else:  # a day that was not read, such as "the 10th", is among them all
            offsets = set(range(FORECAST_DAYS if re.search(r"\d(?:st|nd|rd|th|일)", rest) else 3))
    return [first + timedelta(days=offset) for offset in sorted(offsets)]

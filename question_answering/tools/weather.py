"""Current weather and the forecast from Open-Meteo, by place name."""

import json
import re
from datetime import date, timedelta
from typing import Any

from langchain_core.tools import BaseTool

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
        town = next((town for town in places if _lies_in(town, region)), None)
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
        wanted = [day for day in _days_asked(question, min(days)) if day in days]
        if not wanted:
            return Findings(notes=(f"The forecast covers only {min(days)} to {max(days)}.",))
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
        return Findings((source,), report="\n".join([f"{label} [1]", "", *(f"- {line}" for line in lines)]))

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


def _lies_in(town: dict[str, Any], region: str) -> bool:
    """`region` may be a state, a country, their initials or a US postal code: "Texas", "NY", "TX"."""
    wanted = plain(region.split(",")[0].replace(".", ""))
    state, country = plain(town.get("admin1", "")), town.get("country_code", "").lower()
    if not wanted or mentions(_label(town), wanted) or _SHORT_NAMES.get(wanted, wanted) == country:
        return True
    return len(wanted) == 2 and country == "us" and state[:1] == wanted[0] and wanted[1] in state[1:]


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
    if dated := [mention.day for mention in find_days(question, first) if re.search(r"\d", mention.words)]:
        return dated
    text = question.lower()
    next_week = 7 - first.weekday() if re.search(r"next week|다음 ?주", text) else 0
    names = [f"{english.lower()}|{korean}" for english, korean in zip(*_WEEKDAYS, strict=True)]
    weekdays = {index for index, name in enumerate(names) if re.search(name, text)}
    if re.search("weekend|주말", text):
        weekdays |= {5, 6}
    offsets = {day for day in range(next_week, next_week + 7) if (first.weekday() + day) % 7 in weekdays}
    near = (r"today|tonight|\bnow\b|오늘|지금", r"(?<!after )tomorrow|내일(?! ?모레)", "after tomorrow|모레")
    offsets |= {offset for offset, words in enumerate(near) if re.search(words, text)}
    period = period_in(question, first)
    if period and period.last < first and not offsets:
        return []
    if match := re.search(rf"\b({NUMBER})[ -]days?\b", text):
        offsets |= set(range(number_in(match[1])))
    usual = range(next_week, next_week + 7) if re.search(r"week|주간|(이번|다음) ?주", text) else range(3)
    return [first + timedelta(days=offset) for offset in sorted(offsets or usual)]

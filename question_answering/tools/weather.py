"""Current weather and the forecast from Open-Meteo, by place name."""

import json
from datetime import date, timedelta
from typing import Any, Literal

from langchain_core.tools import BaseTool

from question_answering.errors import ToolError
from question_answering.evidence.source import Findings, Source
from question_answering.evidence.words import language_of, mentions, plain
from question_answering.messages import say
from question_answering.settings import Settings
from question_answering.tools.dates.periods import UNKNOWN, WEEKDAYS, Period, When, period_of, recurs
from question_answering.tools.http import Web
from question_answering.tools.http_manners import Service
from question_answering.tools.pages import today
from question_answering.tools.reports import inline
from question_answering.traits import Traits, make_tool

OPEN_METEO = Service("Open-Meteo", keep=300)
FORECAST_DAYS = 16
USUAL_DAYS = 3
# WMO weather codes, by the last code of each group.
_SKIES = {
    0: "clear",
    1: "mainly clear",
    2: "partly cloudy",
    3: "overcast",
    48: "fog",
    55: "drizzle",
    57: "freezing drizzle",
    63: "rain",
    65: "heavy rain",
    67: "freezing rain",
    77: "snow",
    82: "rain showers",
    86: "snow showers",
    99: "thunderstorm",
}
_NOW = {
    "temperature_2m": "temperature {value}",
    "apparent_temperature": "feels like {value}",
    "wind_speed_10m": "wind {value}",
}
_DAILY = {
    "temperature_2m_min": "low {value}",
    "temperature_2m_max": "high {value}",
    "precipitation_probability_max": "chance of precipitation {value}",
    "precipitation_sum": "precipitation {value}",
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
TRAITS = Traits(
    examples=(
        "Will it rain in Leeds tomorrow?",
        "How cold is it in Oslo?",
        "should I pack a coat for Denver this weekend",
        "모레 대전 날씨 알려줘",
    ),
    argument_examples=(
        (
            "Do I need an umbrella in Salem, Oregon from Friday to Monday?",
            '{"place": "Salem, Oregon", "when": "Friday", "until": "Monday"}',
        ),
        ("다음 주 화요일 대전 날씨 어때?", '{"place": "Daejeon", "when": "Tuesday next week"}'),
        ("Oslo 5 day forecast in F", '{"place": "Oslo", "when": "next 5 days", "unit": "fahrenheit"}'),
        ("Is it cold outside?", '{"place": "", "when": "now"}'),
    ),
)


def build(settings: Settings) -> list[BaseTool]:
    web = Web(settings)

    def weather(
        place: str, when: When = "", until: When = "", unit: Literal["celsius", "fahrenheit"] = "celsius"
    ) -> Findings:
        """The weather now and the forecast for a town.

        A time is like: tomorrow, day after tomorrow, this weekend, in 4 days, 03-14.
        """
        name, _, region = (part.strip() for part in place.partition(","))
        if not name:
            raise ToolError(say("Name the town whose weather you want."))
        query = {"name": name[:100], "count": 20, "language": language_of(place)}
        places = web.call(OPEN_METEO, settings.geocoding_url, _places, query)
        town = _first_in(places, region)
        if not town:
            others = "; ".join(dict.fromkeys(_label(town) for town in places[:3]))
            hint = (
                say("It knows: {places}.", places=others)
                if others
                else say("Try its English name, or a larger town nearby.")
            )
            return Findings(
                notes=(say("Open-Meteo knows no place called “{place}”. {hint}", place=place, hint=hint),)
            )
        params = {
            "latitude": town["latitude"],
            "longitude": town["longitude"],
            "current": ",".join([*_NOW, "weather_code"]),
            "daily": ",".join([*_DAILY, "weather_code"]),
            "timezone": "auto",
            "forecast_days": FORECAST_DAYS,
            "temperature_unit": unit,
        }
        now, days = web.call(OPEN_METEO, settings.weather_url, _forecast, params)
        asked = _days_asked(when, until, min(days))
        wanted = [day for day in days if asked.first <= day <= asked.last]
        covers = (say("The forecast covers only {first} to {last}.", first=min(days), last=max(days)),)
        if not wanted:
            return Findings(notes=covers)
        lines = [f"{say(WEEKDAYS[day.weekday()])} {day}: {_in_words(days[day], _DAILY)}" for day in wanted]
        if now and min(days) in wanted:
            moment = say("As of {time} local time", time=now["time"])
            lines.insert(0, f"{moment}: {_in_words(now, _NOW)}")
        label = inline(_label(town))
        source = Source(
            f"{label}: weather data by Open-Meteo.com (CC BY 4.0)",
            "https://open-meteo.com/",
            "\n".join(lines),
            retrieved=today().isoformat(),
            changing=True,
        )
        report = "\n".join([f"{label} [1]", "", *(f"- {line}" for line in lines)])
        return Findings((source,), report=report, notes=covers if asked.last > max(days) else ())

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


def _in_words(values: dict[str, Any], forms: dict[str, str]) -> str:
    sky = [say(words) for last, words in _SKIES.items() if values.get("weather_code", 100) <= last][:1]
    return ", ".join(sky + [say(form, value=values[name]) for name, form in forms.items() if name in values])


def _days_asked(when: When, until: When, today: date) -> Period:
    """Counted from today at the place itself."""
    if UNKNOWN in (when, until):  # a day that the model could not name may be among them all
        return Period(today, today + timedelta(FORECAST_DAYS - 1))
    if not when and not until:
        return Period(today, today + timedelta(USUAL_DAYS - 1))
    start = period_of(when or "today", today, "future")
    end = period_of(until, start.first if recurs(until) else today, "future") if until else start
    return Period(start.first, max(start.last, end.last))

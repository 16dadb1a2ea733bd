import re
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from question_answering.errors import ToolError
from question_answering.request import Request, Task
from question_answering.run import Options, Run, running
from question_answering.settings import Settings
from question_answering.tools.dates.periods import NOTATION, period_of
from question_answering.tools.registry import load_tools

NOW = datetime(2026, 3, 10, 23, 30, tzinfo=UTC)
TODAY = date(2026, 3, 11)  # a Wednesday, in Seoul


@pytest.fixture
def ask(monkeypatch):
    monkeypatch.setattr(Run, "now", lambda run: NOW.astimezone(ZoneInfo(run.options.timezone)))

    def ask(message="", language="en", task=Task.CALCULATE, timezone="Asia/Seoul", **arguments):
        request = Request(message, task, message, language)
        with running(Run(message, Options(timezone=timezone), request=request)):
            return load_tools(["today"], Settings())[0].invoke(arguments)

    return ask


@pytest.mark.parametrize(
    ("when", "toward", "days"),
    [
        ("day after tomorrow", "future", "2026-03-13"),
        ("Wednesday", "past", "2026-03-11"),
        ("Friday", "past", "2026-03-06"),
        ("next Friday", "future", "2026-03-13"),
        ("next Wednesday", "future", "2026-03-18"),
        ("last Wednesday", "future", "2026-03-04"),
        ("Friday next week", "future", "2026-03-20"),
        ("Monday in 2 weeks", "future", "2026-03-23"),
        ("in 3 weeks", "future", "2026-04-01"),
        ("1000 days ago", "future", "2023-06-15"),
        ("3 weeks from now", "past", "2026-04-01"),
        ("6-9", "future", "2026-06-09"),
        ("14 August", "past", "2025-08-14"),
        ("August 14", "future", "2026-08-14"),
        ("03-01", "future", "2027-03-01"),
        ("02-29", "future", "2028-02-29"),
        ("05-05 next year", "past", "2027-05-05"),
        ("Christmas", "past", "2025-12-25"),
        ("Christmas", "nearest", "2025-12-25"),
        ("Easter 2030", "future", "2030-04-21"),
        ("Thanksgiving", "future", "2026-11-26"),
        ("Chuseok", "future", "2026-09-25"),
        ("lunar 04-08", "future", "2026-05-24"),
        ("second Monday of April", "future", "2026-04-13"),
        ("15 of next month", "future", "2026-04-15"),
        ("end of next month", "future", "2026-04-30"),
        ("end of March", "future", "2026-03-31"),
        ("this weekend", "future", "2026-03-14 2026-03-15"),
        ("last week", "future", "2026-03-02 2026-03-08"),
        ("next 4 days", "future", "2026-03-11 2026-03-14"),
        ("past 1 year", "past", "2025-03-11 2026-03-11"),
        ("July", "past", "2025-07-01 2025-07-31"),
        ("2024-02", "past", "2024-02-01 2024-02-29"),
        ("2023", "past", "2023-01-01 2023-12-31"),
    ],
)
def test_each_form_of_the_notation(when, toward, days):
    period = period_of(when, TODAY, toward)
    assert re.fullmatch(NOTATION, when)
    assert sorted({str(period.first), str(period.last)}) == days.split()


@settings(deadline=None, max_examples=300)
@given(st.from_regex(NOTATION, fullmatch=True), st.sampled_from(["past", "future", "nearest"]))
def test_whatever_the_decoder_allows_is_a_period_or_a_named_fault(when, toward):
    try:
        period = period_of(when, TODAY, toward)
    except ToolError as error:
        assert re.search("has no date|is not known", str(error))
    else:
        assert period.first <= period.last


def test_free_words_are_no_argument(ask):
    with pytest.raises(ValidationError):
        ask(day="my birthday")


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ({}, "2026-03-11"),
        ({"day": "now", "zone": "America/New_York"}, "19:30"),
        ({"day": "now", "zone": "Europe/New York"}, "19:30"),
        ({"add": 20, "unit": "hours"}, "2026-03-12 04:30"),
        ({"day": "2024-01-31", "add": 1, "unit": "months"}, "2024-02-29"),
        ({"add": 3, "unit": "business days"}, "2026-03-16"),
        ({"day": "2026-03-15", "add": -5, "unit": "business days"}, "2026-03-09"),
        ({"since": "03-01", "add": 90}, "2026-05-30"),
        ({"day": "in 3 weeks", "add": 3, "unit": "weeks"}, "2026-04-01"),
        ({"until": "Christmas"}, "289 days"),
        ({"until": "this month"}, "20 days"),
        ({"day": "in 5 hours"}, "2026-03-11 13:30"),
        ({"until": "100 days later"}, "2026-06-19"),
        ({"since": "yesterday"}, "1 day"),
        ({"since": "2024-02-01", "until": "2024-03-01"}, "29 days"),
        ({"since": "12-20", "until": "01-05"}, "16 days"),
        ({"since": "03-01", "until": "2020-06-01"}, "92 days"),
        ({"since": "2020-03-01", "until": "06-01"}, "92 days"),
        ({"since": "Monday", "until": "Friday"}, "4 days"),
        ({"until": "03-23", "unit": "business days"}, "8 business days"),
        ({"until": "03-23", "unit": "weeks"}, "1 week 5 days"),
        ({"since": "1990-01-15", "unit": "years"}, "36 years 1 month 24 days"),
    ],
)
def test_code_does_the_counting(ask, arguments, value):
    assert ask(**arguments).value == value


def test_the_reading_is_stated_in_the_requests_language(ask):
    assert ask("다음 주 금요일까지 며칠 남았어?", "ko", until="Friday next week").report == (
        "오늘은 2026년 3월 11일 수요일입니다(08:30, Asia/Seoul). "
        "2026년 3월 11일 수요일부터 2026년 3월 20일 금요일까지는 9일입니다."
    )


def test_today_is_the_visitors(ask):
    assert ask(timezone="America/Lima").value == "2026-03-10"


def test_a_year_that_the_request_does_not_hold_is_passed_over(ask):
    assert ask("How long until 9 June?", until="2023-06-09").value == "90 days"


def test_a_later_step_may_use_a_date_that_was_looked_up(ask):
    assert ask("How long ago did it open?", task=Task.STEPS, since="2026-03-02").value == "9 days"


def test_a_figure_that_was_not_used_withholds_the_value(ask):
    found = ask("2 weeks and 3 days from now", add=2, unit="weeks")
    assert (found.value, found.notes) == (None, ("Not used in working this out: 3.",))


@pytest.mark.parametrize(
    ("message", "arguments", "cause"),
    [
        ("How many days until my exam?", {"until": "unknown"}, "not known"),
        ("How many days until my exam?", {"until": "06-17"}, "not known"),
        ("How many days until my exam?", {"until": "17 June"}, "not known"),
        ("the date in a while", {"add": 45}, "not known"),
        ("30 February", {"day": "02-30"}, "has no date"),
        ("in 99999 years", {"add": 99999, "unit": "years"}, "has no date"),
        ("3/4/2026", {"day": "2026-03-04"}, "two ways"),
        ("time in Atlantis", {"zone": "Europe/Atlantis"}, "Atlantis is not known"),
    ],
)
def test_a_date_that_would_be_a_guess_is_refused(ask, message, arguments, cause):
    with pytest.raises(ToolError, match=cause):
        ask(message, **arguments)


def test_the_manuals_days_are_in_the_notation():
    manual = (Path(__file__).parents[2] / "docs/local-tools.md").read_text(encoding="utf-8")
    section = manual.partition("### Days and periods")[2].partition("\n## ")[0]
    days = re.findall("`(.+?)`", "".join(re.findall(r"(?m)^\|.*", section)))
    assert days and [day for day in days if not re.fullmatch(NOTATION, day)] == []

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from question_answering.errors import ToolError
from question_answering.tools.relative_dates import find_days
from question_answering.tools.today import describe

NOW = datetime(2026, 3, 10, 23, 30, tzinfo=UTC).astimezone(ZoneInfo("Asia/Seoul"))  # Wednesday the 11th


@pytest.mark.parametrize(
    ("request_", "days"),
    [
        ("What's the date today?", ""),
        ("the day after tomorrow", "2026-03-13"),
        ("next Friday", "2026-03-13"),
        ("next Wednesday", "2026-03-18"),
        ("last Wednesday", "2026-03-04"),
        ("Friday next week", "2026-03-20"),
        ("in three weeks", "2026-04-01"),
        ("1,000 days ago", "2023-06-15"),
        ("2 weeks and 3 days from today", "2026-03-28"),
        ("a month after January 31, 2024", "2024-02-29"),
        ("3 business days from now", "2026-03-16"),
        ("5 working days before 2026-03-15", "2026-03-09"),
        ("days until 1 March", "2027-03-01"),
        ("days since Christmas", "2025-12-25"),
        ("until Feb 29", "2028-02-29"),
        ("between 20 December and 5 January", "2026-12-20 2027-01-05"),
        ("between March 1 and June 1", "2026-03-01 2026-06-01"),
        ("between March 1 and June 1, 2020", "2020-03-01 2020-06-01"),
        ("25/12/2026", "2026-12-25"),
        ("the end of next month", "2026-04-30"),
        ("지난주 월요일", "2026-03-02"),
        ("다다음 주 일요일", "2026-03-29"),
        ("오늘부터 100일 뒤", "2026-06-19"),
        ("2026년 1월 1일부터 100일째", "2026-04-10"),
        ("한 달 전", "2026-02-11"),
        ("일주일 후", "2026-03-18"),
        ("내년 5월 5일은 무슨 요일?", "2027-05-05"),
        ("다음 달 15일까지", "2026-04-15"),
        ("올해 며칠 남았어?", "2026-12-31"),
        ("Christmas in 2030", "2030-12-25"),
        ("the end of March", "2026-03-31"),
        ("3월 말까지", "2026-03-31"),
        ("2026-01-31 minus 10 days", "2026-01-21"),
        ("the day after Christmas", "2026-12-26"),
        ("크리스마스 전날", "2026-12-24"),
        ("2주 뒤 월요일", "2026-03-23"),
        ("between Monday and Friday", "2026-03-16 2026-03-20"),
        ("tomorrow, and in 10 days", "2026-03-12 2026-03-21"),
        ("I start on 1 April. What is the date 90 days later?", "2026-06-30"),
        ("from 1 January to today", "2026-01-01"),
        ("It was moved to 5 June. How many days until then?", "2026-06-05"),
    ],
)
def test_finds_the_days_that_a_request_names(request_, days):
    assert [found.day for found in find_days(request_, NOW.date()).mentions] == list(
        map(date.fromisoformat, days.split())
    )


def test_answers_in_korean_with_the_date_in_seoul():
    found = describe("수행평가 다음 주 금요일까지인데 그게 며칠이고 오늘부터 며칠 남았어?", NOW)
    assert found.report == (
        "오늘은 2026년 3월 11일 수요일입니다(08:30, Asia/Seoul). "
        "“다음 주 금요일”: 2026년 3월 20일 금요일이고, 오늘부터 9일 남았습니다."
    )


def test_counts_the_days_between_two_dates():
    assert describe("How many days from 2024-02-01 to 2024-03-01?", NOW).value == "29 days"


def test_working_days_are_not_answered_with_calendar_days():
    assert describe("How many business days until 23 March?", NOW).value == "8 days"


def test_the_time_here_is_not_given_for_an_unknown_place(call):
    with pytest.raises(ToolError, match="San Diego is not known"):
        call("today", "What time is it in San Diego?")


def test_says_when_it_finds_no_date_to_count_to():
    found = describe("How many days until my exam?", NOW)
    assert found.value is None
    assert "No other date" in found.notes[0]


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ("30 February", "does not exist"),
        ("3/4/2026", "two ways"),
        ("in 99999 years", "does not exist"),
        ("1.5 years ago", "whole"),
    ],
)
def test_refuses_a_date_that_it_would_have_to_guess(request_, cause):
    with pytest.raises(ToolError, match=cause):
        describe(request_, NOW)


@pytest.mark.parametrize(
    "request_",
    [
        "What date is the first Monday of April?",
        "What is the date 30 days after my birthday?",
        "What date is half a year from now?",
        "What date is one hundred and twenty days from now?",
        "How many days until Chinese New Year?",
        "How many days from my exam to 1 June?",
        "How many days from 1 May to my birthday?",
        "5월 1일부터 시험까지 며칠이야?",
        "If today is Monday, what day is it in 3 days?",
        "What day is 12/25?",
        "음력 8월 15일은 며칠이야?",
        "시험 3일 전은 며칠이야?",
        "다섯 달 뒤 날짜",
        "3월 1일부터 15일까지 며칠이야?",
    ],
)
def test_a_date_that_is_read_only_in_part_is_refused(request_):
    with pytest.raises(ToolError, match="2030-03-14"):
        describe(request_, NOW)


@pytest.mark.parametrize(
    ("request_", "value"),
    [
        ("What is today's date?", "2026-03-11"),
        ("오늘 무슨 요일이야?", "2026-03-11"),
        ("지금 뉴욕은 몇 시야?", "19:30"),
        ("How many days are left before Christmas?", "289 days"),
        ("그럼 오늘부터 100일 뒤는 며칠이야?", "2026-06-19"),
        ("What is the date in California?", None),
        ("지금 하노이는 몇 시야?", None),
    ],
)
def test_the_value_is_what_was_asked_for_or_nothing(request_, value):
    assert describe(request_, NOW).value == value


def test_uses_the_visitors_zone_unless_a_city_is_named(call):
    east, west = (
        call("today", "date?", timezone=zone).value for zone in ("Pacific/Kiritimati", "Etc/GMT+12")
    )
    assert east > west
    assert "America/New_York" in call("today", "What time is it in New York?", timezone="Asia/Seoul").report

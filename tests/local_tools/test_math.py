import re
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.stepwise import solve
from question_answering.errors import ToolError
from question_answering.llm.bound import bind
from question_answering.prompts.tools import FORMULA, NEEDS_STEPS, SOLVER
from question_answering.run import Run
from question_answering.tools.math.calculator import calculate, show
from question_answering.tools.math.working import Working
from tests.scripted import ScriptedModel


def in_steps(working, formula=NEEDS_STEPS, counted="amount"):
    return ScriptedModel(script={"formula": formula, "math": working, "counted": counted})


@pytest.mark.parametrize(
    ("request_", "value"),
    [
        ("(1840/1210)^(1/4)-1", "0.110473"),
        ("1,210 * 3", "3630"),
        ("What is 20.5% of 500?", "102.5"),
        ("15 percent of $80", "12"),
        ("15% off 80", "68"),
        ("80 + 10%", "88"),
        ("1/2 + 25%", "0.75"),
        ("10 % 3", "1"),
        ("3억 5천만 곱하기 2는 얼마야?", "700000000"),
        ("500의 20.5%는?", "102.5"),
        ("$1.21bn - $840m", "370000000"),
        ("1/2 million + .5 million", "1000000"),
        ("1 1/2 x 4", "6"),
        ("3/4 ÷ 1/2", "1.5"),
        ("square root of 1/4", "0.5"),
        ("half of 3/4", "0.375"),
        ("0.1 + 0.2", "0.3"),
        ("2^64", "18446744073709551616"),
        ("-2^2", "-4"),
        ("1e-3 + 1", "1.001"),
        ("factorial(25)", "15511210043330985984000000"),
        ("lcm(2,5)", "10"),
        ("gcd(120,180)", "60"),
        ("sqrt(1,024)", "32"),
        ("round(2.5)", "3"),
        ("sin(30°) + sin(pi)", "0.5"),
        ("cagr(1,210, 1,840, 4)", "11.05%"),
        ("3(x - 1) = x + 7", "5"),
        ("What is the factorial of 21?", "51090942171709440000"),
        ("loan_payment(200000, 6%, 30 years)", "1199.1"),
        ("loan_payment(1200, 0%, 24 months)", "50"),
        ("loan_interest(10000, 5%, 3)", "789.52"),
        ("simple_interest(2000, 3%, months=6)", "30"),
        ("compound(1000, 12%, 1 years, per_year=12)", "1126.83"),
        ("monthly_deposits(100, 12%, years=1)", "1268.25"),
        ("variance(2, 4, 9)", "13"),
        ("pstdev(2, 4, 4, 4, 5, 5, 7, 9)", "2"),
        ("mode(1, 2, 2)", "2"),
        ("percent_of(9, 40)", "22.5%"),
    ],
)
def test_what_code_can_parse_needs_no_model(call, request_, value):
    assert call("llm-math", request_).value == value


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ("age^0.43", "does not know 'age'"),
        ("9**9**9", "too large"),
        ("factorial(10^9)", "too large"),
        ("round(1, 10^9)", "too large"),
        ("2024-03-01 - 2024-02-01", "no dates"),
        ("12/25/2024 - 1/1/2024", "no dates"),
        ("100달러 + 5000원", "mixes currencies"),
        ("mean(1,200,1,500)", "a space after"),
        ("loan_payment(1000, 6, 2)", "like 6%"),
        ("mode(1, 2)", "commonest"),
        ("1/0", "divides by zero"),
        ("sqrt(-1)", "no real value"),
        ("tan(90°)", "undefined"),
        ("lcm(2.5, 3)", "whole numbers"),
        ("sqrt()", "too many or too few"),
        ("2 +* 3", "cannot read"),
        ("x^2 = 4", "only linear"),
        ("open('notes.txt')", "no function 'open'"),
        ("1+" * 600 + "1", "up to 1,000 characters"),
        ("  ", "nothing to calculate"),
    ],
)
def test_a_sum_without_a_value_names_the_cause(call, request_, cause):
    with pytest.raises(ToolError, match=cause):
        call("llm-math", request_)


@given(st.integers(-(10**20), 10**20), st.integers(1, 10**20))
def test_arithmetic_is_exact(a, b):
    assert calculate(f"{a:,} / {b:,} + {b}") == Fraction(a, b) + b


@settings(deadline=None, max_examples=400)
@given(
    st.lists(
        st.sampled_from([*"0129.,+-*/^%()!e x=만", "sqrt(", "max(", "cagr(", "round(", "pi"]), max_size=12
    )
)
def test_any_text_gives_a_value_or_a_tool_error(parts):
    with suppress(ToolError):
        assert show(calculate("".join(parts)))
    Working().check("".join(parts))


@pytest.mark.parametrize(
    ("line", "mended"),
    [
        ("She earns 37 * $12 = $434 a week.", "She earns 37 * $12 = $444"),
        ("6 boxes * 14 eggs per box = 74 eggs", "6 boxes * 14 eggs per box = 84"),
        ("Total = 3 * 4 + 2 = 12 + 2 = 15", "Total = 3 * 4 + 2 = 12 + 2 = 14"),
        ("- 17 / 40 = 45%", "  17 / 40 = 42.5%"),
        ("17 / 40 * 100 = 45%", "17 / 40 * 100 = 42.5%"),
        ("10 / 3 = 3.33 each", None),
        ("32 / 2 = $16 million", None),
        ("Her age + 2 * 3 = 10", None),
        ("Half of 20 + 5 = 15", None),
        ("100 / 5 = 5A / 5", None),
        ("2 hours + 30 minutes = 150 minutes", None),
        ("1 dollar - 25 cents = 75 cents", None),
    ],
)
def test_only_wrong_sums_are_mended(line, mended):
    assert Working().check(line) == mended


def test_the_examples_are_right():
    for *_, reply in SOLVER.examples:
        working = Working()
        assert [working.check(line) for line in reply.split("\n")] == [None] * len(reply.split("\n"))
        assert working.backing(reply.rpartition("answer is")[2]) is not None


@pytest.mark.parametrize(
    ("problem", "formula"), [pair for pair in FORMULA.examples if pair[1] != NEEDS_STEPS]
)
def test_one_expression_is_enough_for_each_example(call, problem, formula):
    found = call("llm-math", problem, ScriptedModel(script={"formula": formula}))
    assert found.working == f"{formula} = {show(calculate(formula))}"


@pytest.mark.parametrize(
    "formula",
    ["5 * 8 + 9 + 17", "5 * 8", "49", "5 * (8 + 9", "5 + 5 + 5 + 5 * 8 + 9"],
    ids=["a number of its own", "a figure left out", "worked out in its head", "broken", "long"],
)
def test_an_expression_that_fails_a_check_gives_way_to_steps(call, formula):
    model = in_steps("5 * 8 = 40\n40 + 9 = 49\nThe answer is 49", formula)
    assert call("llm-math", "5 pens at $8, and $9 for postage?", model).working == "5 * 8 = 40\n40 + 9 = 49"


def test_the_years_between_two_given_ones_may_be_used(call):
    model = ScriptedModel(script={"formula": "cagr(100, 3200, 5 years)"})
    assert call("llm-math", "From 100 in 2019 to 3,200 in 2024: yearly growth?", model).value == "100%"


def test_words_that_change_a_sum_reach_the_model(call):
    assert call("llm-math", "Double 30 + 5", ScriptedModel(script={"formula": "2 * (30 + 5)"})).value == "70"


def test_a_wrong_sum_is_replaced_and_the_model_carries_on(call):
    model = in_steps(
        [
            "37 * 12 = 434 eggs\n434 - 5 = 429\nThe answer is 429",
            " eggs\n444 - 5 = 439\nThe answer is 439",
        ]
    )
    found = call("llm-math", "37 boxes hold 12 eggs each and 5 break. How many are left?", model)
    assert (found.value, found.working) == ("439", "37 * 12 = 444\n444 - 5 = 439")
    assert [request.lead for request in model.requests[1:]] == ["", "37 * 12 = 444"]


def test_code_solves_the_models_equation(call):
    model = in_steps(["So, x + 4x = 85.\n5x = 85\nx = 15\nThe answer is 15", "\nThe answer is 17"])
    assert call("llm-math", "Bo has 4 times what Al has, 85 in all. What has Al?", model).value == "17"


def test_rounding_on_the_way_does_not_reach_the_answer(call):
    model = in_steps("10 / 3 = 3.33\n3.33 * 12 = 40\nThe answer is 40")
    assert call("llm-math", "3 pens cost $10. What do 12 cost?", model).value == "40"


@pytest.mark.parametrize(
    ("problem", "counted", "reply", "value"),
    [
        ("How many buses of 40 for 90 pupils?", "count", " 90 / 40 = 2.25\nThe answer is 3", "3"),
        (
            "$90 is split among 40 pupils. What does each get?",
            "amount",
            " 90 / 40 = 2.25\nThe answer is 2",
            "2.25",
        ),
        (
            "9 of 40 pupils walk. What share is that?",
            "amount",
            " 9 / 40 * 100 = 22.5%\nThe answer is 22.5",
            "22.5%",
        ),
    ],
)
def test_only_a_count_is_rounded_and_a_share_keeps_its_sign(call, problem, counted, reply, value):
    assert call("llm-math", problem, in_steps(reply, counted=counted)).value == value


def test_an_answer_that_no_sum_gave_is_refused(call):
    with pytest.raises(ToolError, match="could not turn this into sums"):
        call(
            "llm-math",
            "What do 3 pens at $4 cost?",
            in_steps("\n3 * 4 = 12\nThe answer is 14"),
        )


def test_an_attempt_that_ignores_a_figure_is_made_again(call):
    model = in_steps(["3 * 4 = 12\nThe answer is 12", " 3 * 4 + 2 = 14\nThe answer is 14"])
    assert call("llm-math", "3 pens at $4, and $2 for postage?", model).value == "14"


def test_scales_reach_the_model_in_one_unit(call):
    model = in_steps("change(900,000,000, 1,080,000,000) = 20%\nThe answer is 20%")
    assert call("llm-math", "Sales went from $900m to $1.08bn. Percent change?", model).value == "20%"
    assert "$900,000,000 to $1,080,000,000" in model.prompts("math")[0]


def test_the_baseline_takes_the_models_word():
    model = in_steps("37 * 42 = 1,454\nThe answer is $1,454 for 37.")
    assert solve(bind(model, Run()), "37 at $42?") == "1454"


def test_the_manuals_examples_hold(call):
    manual = (Path(__file__).parents[2] / "docs/local-tools.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(.+)` \| ([\d.%]+) \|$", manual, re.MULTILINE)
    assert len(rows) > 3
    assert [(text, call("llm-math", text).value) for text, _ in rows] == rows

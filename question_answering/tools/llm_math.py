"""The calculator tool. What code cannot parse, a model sets out in steps, and code does the sums."""

import re
from dataclasses import dataclass

from langchain_core.tools import BaseTool

from question_answering.asking import Model, Role
from question_answering.errors import ToolError
from question_answering.evidence.numbers import CURRENCIES, find_numbers, quantities
from question_answering.evidence.source import Findings
from question_answering.run import current_run
from question_answering.settings import Settings
from question_answering.tools.calculator import NotArithmetic, Value, calculate, plain, show, solve_linear
from question_answering.tools.working import Sum, Working
from question_answering.traits import Traits, make_tool

MAX_TOKENS = 320
MAX_CORRECTIONS = 8
SECONDS_TO_RETRY = 30

SOLVER = Role(
    "math",
    'Solve the problem step by step, one sum a line. End with "The answer is" and the number.',
    (
        (
            "A baker makes 7 trays of 12 rolls. She keeps 9 rolls and sells the rest for $2 each. "
            "How much does she earn?",
            "She makes 7 trays of 12 rolls, so she makes 7 * 12 = 84 rolls.\n"
            "She keeps 9 rolls, so she sells 84 - 9 = 75 rolls.\n"
            "Each roll sells for $2, so she earns 75 * 2 = $150.\n"
            "The answer is 150",
        ),
        (
            "Mina read 18 pages on Monday. On Tuesday she read 5 pages fewer than twice as many. "
            "Her book has 120 pages. How many pages are left?",
            "On Monday she read 18 pages.\n"
            "Twice as many as on Monday is 2 * 18 = 36 pages.\n"
            "On Tuesday she read 5 fewer than that, so she read 36 - 5 = 31 pages.\n"
            "On both days together she read 18 + 31 = 49 pages.\n"
            "The book has 120 pages, so 120 - 49 = 71 pages are left.\n"
            "The answer is 71",
        ),
        (
            "A tank holds 240 litres. 25% of it leaks out, and a third of what remains is used. "
            "The rest is poured into 8-litre cans. How many cans are filled?",
            "25% of the 240 litres leaks out, which is 240 * 0.25 = 60 litres.\n"
            "After the leak, 240 - 60 = 180 litres remain.\n"
            "A third of that is used, which is 180 / 3 = 60 litres.\n"
            "The rest is 180 - 60 = 120 litres.\n"
            "Each can holds 8 litres, so 120 / 8 = 15 cans are filled.\n"
            "The answer is 15",
        ),
    ),
)

# The calculator's formulas are taught by example, and only to requests on their topic: reading is slow.
FORMULAS = (
    (
        r"cagr|annuali[sz]ed|(?:annual|yearly) (?:growth|return)|gr[eo]w.* (?:per|a) year on average|연평균",
        "A town had 52,000 people in 2012 and 67,500 in 2018. What is the compound annual growth rate?",
        "The number of years is 2018 - 2012 = 6.\n"
        "The growth rate is cagr(52,000, 67,500, 6) = 4.44%.\nThe answer is 4.44%",
    ),
    (
        r"(?:percent(?:age)?|%) (?:change|increase|decrease|growth|drop|rise)|by what percent"
        r"|증가율|감소율|변화율",
        "The rent was 640 and is now 712. By what percentage did it change?",
        "The change is change(640, 712) = 11.25%.\nThe answer is 11.25%",
    ),
    (
        r"compound(?:ed| interest)|복리",
        "What does 3,000 grow to in 8 years at 4% a year, compounded?",
        "It grows to compound(3,000, 4%, 8) = 4105.71.\nThe answer is 4105.71",
    ),
    (
        r"median|standard deviation|중앙값|표준\s?편차",
        "The times were 4, 9 and 11. Give their median, then their standard deviation.",
        "The median is median(4, 9, 11) = 9.\n"
        "The standard deviation is stdev(4, 9, 11) = 3.61.\nThe answer is 3.61",
    ),
)
# Decoding is greedy, so a different opening is what makes another attempt differ.
_OPENINGS = ("", "First,", "We know that")

_ASKING = re.compile(
    r"^(?:please\s+)?"
    r"(?:(?:what(?:'s|’s|s| is)|how much is|calculate|compute|evaluate|work out|solve)\b:?)?\s*",
    re.IGNORECASE,
)
_ASKED = re.compile(
    r"(?:[은는을를이가]?\s?(?:얼마|몇이|뭐|계산)[가-힣 ]{0,6}|[은는]|,? please)?[\s=?.]{0,6}$"
)
_COUNT = re.compile(r"how many|number of|몇 ?[개명대번권]", re.IGNORECASE)
_ANSWER = re.compile(r"(?:answer is|####):?(.*\d.*)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Attempt:
    value: Value
    working: Working
    doubts: int


def build(settings: Settings) -> list[BaseTool]:
    def llm_math(problem: str) -> Findings:
        """Calculate: arithmetic, percentages and word problems whose numbers are given."""
        if direct := parse(problem):
            return Findings(value=show(direct.value), working=str(direct))
        best = _reason(current_run().model, in_one_unit(problem))
        return Findings(value=show(best.value), working="\n".join(map(str, best.working.sums)))

    examples = ("What is 17% of 2,340?", "Six friends share a $93 bill. How much does each pay?")
    return [
        make_tool(
            "llm-math",
            llm_math,
            Traits(calculates=True, takes_request=True, outside=False, family="sums", examples=examples),
        )
    ]


def parse(problem: str) -> Sum | None:
    """The result, if the request is only a sum or a linear equation."""
    text = _ASKED.sub("", _ASKING.sub("", problem.strip(), count=1), count=1)
    if not text:
        raise ToolError("There is nothing to calculate. Give a sum or a problem with numbers.")
    letters = re.findall(r"[^\W\d]+", text)
    try:
        if text.count("=") == 1 and len(set(letters)) == 1 and len(letters[0]) == 1:
            left, right = text.split("=")
            if (root := solve_linear(left, right, letters[0].lower())) is None:
                raise ToolError("The calculator solves only linear equations with one solution.")
            return Sum(text, root, letters[0])
        value = calculate(text)
        if len({unit for _, unit in quantities(text)} & CURRENCIES) > 1 and re.fullmatch(r"[^*×x곱/]+", text):
            raise ToolError("That mixes currencies. Give the exchange rate too.")
        return Sum(text, value)
    except NotArithmetic:
        if not letters:
            raise
        return None


def in_one_unit(problem: str, *, commas: bool = True) -> str:
    """Write out "1.2bn" and "3억", since small models mix up scales."""
    for number in reversed(find_numbers(problem)):
        if re.match(r"[\d,.]+\s?[^\d,.]", problem[number.start : number.end]):
            problem = problem[: number.start] + plain(number.value, commas=commas) + problem[number.end :]
    return problem


def _reason(model: Model, problem: str) -> Attempt:
    """Work the problem, and again while the result looks doubtful and no two attempts agree."""
    attempts: list[Attempt] = []
    for opening in _OPENINGS:
        if attempts and current_run().seconds_left < SECONDS_TO_RETRY:
            break
        if attempt := _attempt(model, problem, opening):
            confirmed = any(attempt.value == earlier.value for earlier in attempts)
            if not attempt.doubts or confirmed:
                return attempt
            attempts.append(attempt)
    if not attempts:
        raise ToolError("The model could not turn this into sums. Write it as one, such as 12 * 4 + 3.")
    return min(attempts, key=lambda attempt: attempt.doubts)


def _attempt(model: Model, problem: str, opening: str) -> Attempt | None:
    turns = [
        turn for topic, *example in FORMULAS if re.search(topic, problem, re.IGNORECASE) for turn in example
    ]
    draft = _Draft(opening)
    for _ in range(MAX_CORRECTIONS + 1):
        current_run().check()
        reply = model.ask(
            SOLVER, [*turns, problem], max_tokens=MAX_TOKENS, lead=draft.resume(), on_text=draft.add
        )
        if not reply.cut:
            draft.add("\n")
        if not draft.corrected:
            break
    is_count = bool(_COUNT.search(problem))
    value = draft.working.backing(draft.stated, is_count=is_count)
    if value is None:
        return None
    is_odd = (is_count and value != int(value)) or (value < 0 and not turns)
    return Attempt(
        value, draft.working, 2 * is_odd + draft.working.rounded_answer + draft.working.leaves_out(problem)
    )


class _Draft:
    """The model's text as it arrives. It is interrupted only at a wrong sum, and at its answer."""

    def __init__(self, opening: str) -> None:
        self.text = opening
        self.checked = 0
        self.working = Working()
        self.corrected = False
        self.stated = ""

    def resume(self) -> str:
        self.corrected = False
        return self.text

    def add(self, piece: str) -> bool:
        if not (self.corrected or self.stated):
            self.text += piece
        while not (self.corrected or self.stated) and (end := self.text.find("\n", self.checked)) >= 0:
            line = self.text[self.checked : end]
            if (mended := self.working.check(line)) is not None:
                self.text, self.corrected = self.text[: self.checked] + mended, True
            else:
                self.checked = end + 1
                if answer := _ANSWER.search(line):
                    self.stated = answer[1].rpartition("=")[2]
        return self.corrected or bool(self.stated)

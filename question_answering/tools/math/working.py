"""A model's written working, checked line by line: code does every sum again and has the last word."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from question_answering.errors import ToolError
from question_answering.evidence.numbers import find_numbers
from question_answering.tools.math.calculator import FUNCTIONS, Percent, Value, calculate, show, solve_linear

_NUMBER = r"[$€£₩¥]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
_RESULT = re.compile(rf"\s*(?P<number>(?P<bare>-?{_NUMBER}(?:/\d+)?)(?: (?:thousand|million|billion))?%?)")
_OPERATOR = r"[-+*/×÷^−–]"
_GOES_ON = re.compile(rf"\s*(?:{_OPERATOR}|x\s)\s*[$(\d]|[A-Za-z]\b|\(|:\d| \d+/")
_HAS_OPERATION = re.compile(rf"[\d)%]\s*(?:{_OPERATOR}|x|of\b)|\b(?:{'|'.join(FUNCTIONS)})\(|\d!")
_KEPT_WORDS = "|".join(["x", "pi", "thousand", "million", "billion", *FUNCTIONS])
# What follows a number as its unit: "3 boxes * 12 eggs per box", "$4/hour".
_UNIT = re.compile(
    rf"(?<=\d)(?: (?!(?:{_KEPT_WORDS})\b)[a-z]{{2,}}){{0,4}}(?:/[a-z]{{2,}})?(?=\s*(?:{_OPERATOR}|x |\)|$))"
)
_ALGEBRA = rf"(?:[\d.,$%() ]|{_OPERATOR}|(?<![A-Za-z'])[A-Za-z](?![A-Za-z']))+"
_EQUATION = re.compile(rf"(?:^|:|[A-Za-z]{{2}},? )(?P<left>{_ALGEBRA})=(?P<right>{_ALGEBRA})$")


@dataclass(frozen=True, slots=True)
class Sum:
    text: str
    value: Value
    unknown: str = ""  # set where `text` is an equation that was solved for it

    def __str__(self) -> str:
        return (
            f"{self.text}, so {self.unknown} = {show(self.value)}"
            if self.unknown
            else f"{self.text} = {show(self.value)}"
        )


def agrees(written: str, value: Value) -> bool:
    """Whether `written` is the value, or the value properly rounded to some decimals."""
    if (claimed := _try(written)) is None:
        return False
    decimals = re.search(r"\.(\d+)", written)
    slack = Fraction(1, 2 * 10 ** len(decimals[1])) if decimals else 0
    noise = Fraction(1, 10**12) if isinstance(value, float) else 0
    readings = [claimed, claimed * 100] if isinstance(claimed, Percent) else [claimed]
    slacks = [slack / 100, slack] if isinstance(claimed, Percent) else [slack]
    return any(
        abs(Fraction(reading) - Fraction(value)) <= allowed + abs(Fraction(value)) * noise
        for reading, allowed in zip(readings, slacks, strict=True)
    )


def _try(text: str) -> Value | None:
    try:
        return calculate(text)
    except ToolError:
        return None


def _adds_unlike_things(text: str) -> bool:
    """Then a result that differs may be right: "2 hours + 30 minutes" is not 32."""
    text = text.rpartition("=")[2].rstrip()
    units = {unit.split()[0].removesuffix("s") for unit in _UNIT.findall(text) if unit}
    return len(units) > 1 and not re.search("[*/×÷x]", _UNIT.sub("", text))


def _sum_ending(text: str) -> Sum | None:
    """The whole sum with which `text` ends, if it holds only numbers."""
    text = _UNIT.sub("", text.rstrip())
    for start in re.finditer(r"(?<![^\s=:])(?<!\d:)\S", text):
        candidate = text[start.start() :]
        if not _HAS_OPERATION.search(candidate):
            return None
        if (value := _try(candidate)) is not None:
            # "her age + 2 * 3" ends in a sum, but that is not what the equals sign is about.
            is_part = re.search(
                rf"(?:{_OPERATOR}|\d|\bx|(?i:half|third|quarter) of|\b(?i:half|twice|than|times))\s*$",
                text[: start.start()],
            )
            return None if is_part or re.match(rf"{_OPERATOR}\s", candidate) else Sum(candidate, value)
    return None


@dataclass(slots=True)
class Working:
    sums: list[Sum] = field(default_factory=list)
    rounded_answer: bool = False
    _solved: dict[str, Value] = field(default_factory=dict)
    _rounded: dict[str, str] = field(default_factory=dict)  # "3.33": "10 / 3"

    def check(self, line: str) -> str | None:
        """Note the line's sums. At a wrong one, return the line up to there with the right value."""
        line = re.sub(r"^\s*(?:[-*•]|\d+[.)])\s+(?=\D)|^- ", lambda bullet: " " * len(bullet[0]), line)
        for sign in re.finditer("[=≈]", line):
            before, after = line[: sign.start()], line[sign.end() :]
            result = _RESULT.match(after)
            if not result or _GOES_ON.match(after, result.end()):
                continue
            if found := _sum_ending(before):
                if _adds_unlike_things(before) and not agrees(result["number"], found.value):
                    continue
                found = self._unrounded(found)
                self._note(Sum(found.text, _percent_like(result["number"], found.value)))
                value = found.value
            elif (name := re.search(r"(?:^\s*|[a-z]{2},? |: )([A-Za-z]) ?$", before)) and name[
                1
            ].lower() in self._solved:
                value = self._solved[name[1].lower()]
            else:
                continue
            if not agrees(result["number"], value) and not agrees(result["bare"], value):
                return f"{before}= {_like(result['number'], value)}"
            if (
                "." in result["bare"]
                and found
                and _try(result["bare"]) != value
                and not result["number"].endswith("%")
            ):
                self._rounded[result["bare"].lstrip("$€£₩¥")] = found.text
        self._solve(line)
        return None

    def _unrounded(self, found: Sum) -> Sum:
        """The sum with earlier results in full, so that 10 / 3 times 3 is 10 and not 9.99."""
        text = re.sub(
            r"[\d,]*\.\d+",
            lambda n: f"({self._rounded[n[0]]})" if n[0] in self._rounded else n[0],
            found.text,
        )
        value = _try(text)
        return found if value is None else Sum(text, value)

    def _note(self, found: Sum) -> None:
        if found not in self.sums:
            self.sums.append(found)

    def _solve(self, line: str) -> None:
        """The first linear equation in an unknown settles it, whatever algebra follows."""
        if not (equation := _EQUATION.search(line.rstrip(" ."))):
            return
        left, right = equation["left"].strip(), equation["right"].strip()
        letters = set(re.findall("[a-z]", (left + right).lower()))
        if (
            len(letters) != 1
            or letters <= set(self._solved)
            or len(left) == 1
            or re.match(_OPERATOR + " ", left)
        ):
            return
        unknown = letters.pop()
        try:
            root = solve_linear(left, right, unknown)
        except ToolError:
            return
        if root is not None:
            self._solved[unknown] = root
            self._note(Sum(f"{left} = {right}", root, unknown))

    def backing(self, stated: str, is_count: Callable[[], bool] = bool) -> Value | None:
        """The computed value behind a stated answer. Only a count may be rounded to a whole number."""
        if not (result := _RESULT.search(stated)) or (claimed := _try(result["number"])) is None:
            return None
        for found in reversed(self.sums):
            if agrees(result["number"], found.value):
                return _percent_like(result["number"], found.value)
            if isinstance(found.value, Percent) and agrees(result["number"] + "%", found.value):
                return found.value
            if not result["number"].endswith("%") and agrees(
                result["bare"], found.value
            ):  # worked in millions
                scale = result["number"].removeprefix(result["bare"])
                self._note(Sum(f"{show(found.value)} * 1{scale}", found.value * calculate(f"1{scale}")))
                return self.sums[-1].value
        for found in self.sums[-1:]:
            for name in ("floor", "ceil"):
                if FUNCTIONS[name](found.value) == claimed:
                    if not is_count():
                        return found.value
                    self._note(Sum(f"{name}({show(found.value)})", claimed))
                    self.rounded_answer = True
                    return claimed
        return None


def leaves_out(sums: Iterable[Sum], problem: str) -> bool:
    """Whether a figure in the problem went into no sum."""
    used = {number.value for found in sums for number in find_numbers(found.text)}
    given = [number.value for number in find_numbers(problem) if problem[number.start].isdigit()]
    return any(not used & {n, 1 / n, n / 100, 1 + n / 100, 1 - n / 100} for n in given if n not in (0, 1))


def _percent_like(written: str, value: Value) -> Value:
    """The value as a percentage, if the model wrote one: both "1 / 4" and "1 / 4 * 100" give 25%."""
    if not written.endswith("%") or isinstance(value, Percent):
        return value
    claimed = Fraction(calculate(written))
    return Percent(min(Fraction(value), Fraction(value) / 100, key=lambda reading: abs(reading - claimed)))


def _like(written: str, value: Value) -> str:
    """The right value in the dress of the wrong one."""
    currency = "".join(re.findall("[$€£₩¥]", written)) if value >= 0 else ""
    return currency + show(_percent_like(written, value))

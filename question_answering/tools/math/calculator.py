"""Exact arithmetic on sums as people write them. The text is parsed and walked, never executed."""

import ast
import math
import operator
import re
import statistics
from collections.abc import Callable, Mapping
from decimal import Context, Decimal
from fractions import Fraction

from question_answering.errors import ToolError
from question_answering.evidence.numbers import find_numbers

MAX_CHARS = 1000
MAX_DIGITS = 1000
_TOO_LARGE = f"The result is too large or too small: the calculator stops at {MAX_DIGITS:,} digits."

Value = Fraction | float  # a float only where the result is irrational


class Percent(Fraction):
    """A ratio that is shown as a percentage."""


class Money(Fraction):
    """An amount that is shown to the cent."""


class NotArithmetic(ToolError):
    """The text is not a sum at all. It may still be a problem in words."""


def _whole(value: Value) -> int:
    if value != int(value):
        raise ValueError("it needs whole numbers")
    return int(value)


def _small(value: Value) -> int:
    if value > 10 * MAX_DIGITS:
        raise OverflowError
    return _whole(value)


def _power(base: Value, exponent: Value) -> Value:
    ratio = Fraction(base)
    size = max(abs(ratio.numerator), ratio.denominator)
    if (
        isinstance(base, Fraction)
        and exponent == int(exponent)
        and abs(int(exponent)) * math.log10(size) <= MAX_DIGITS
    ):
        return base ** int(exponent)
    if not (result := math.pow(base, exponent)) and base:
        raise OverflowError
    return result


def _round(value: Value, places: Value = Fraction(0)) -> Value:
    """Halves go away from zero, as at school; Python's own `round` takes them to the even digit."""
    unit = Fraction(_power(Fraction(10), Fraction(-_whole(places))))
    return math.floor(abs(Fraction(value)) / unit + Fraction(1, 2)) * unit * (-1 if value < 0 else 1)


def _trigonometric(function: Callable[[float], float]) -> Callable[[Value], float]:
    def apply(angle: Value) -> float:
        result = function(float(angle))
        if abs(result) > 1e15:
            raise ValueError("it is undefined")
        return 0.0 if abs(result) < 1e-15 and abs(float(angle)) > 1 else result  # sin(pi) is 0

    return apply


def _rate(rate: Value) -> Value:
    if rate >= 1 and not isinstance(rate, Percent):
        raise ValueError("a rate is written like 6% or 0.06")
    return rate


def _simple_interest(amount: Value, rate: Value, years: Value) -> Money:
    return Money(amount * _rate(rate) * years)


def _compound(amount: Value, rate: Value, years: Value, per_year: Value = Fraction(1)) -> Money:
    return Money(amount * _power(1 + rate / per_year, years * per_year))


def _monthly_deposits(deposit: Value, rate: Value, years: Value) -> Money:
    """What deposits at the end of each month grow to."""
    monthly, months = _rate(rate) / 12, years * 12
    return Money(deposit * ((_power(1 + monthly, months) - 1) / monthly if monthly else months))


def _loan_payment(loan: Value, rate: Value, years: Value) -> Money:
    """The equal monthly payment that clears the loan."""
    monthly, months = _rate(rate) / 12, years * 12
    return Money(loan * monthly / (1 - _power(1 + monthly, -months)) if monthly else loan / months)


def _change(old: Value, new: Value) -> Percent:
    return Percent((new - old) / max(old, -old))


def _mode(*values: Value) -> Value:
    commonest, *tied = statistics.multimode(values)
    if tied:
        raise ValueError("no one number is the commonest")
    return commonest


def _of_all(function: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *values: function([Fraction(value) for value in values])


_STATISTICS = "mean median stdev pstdev variance pvariance"
_FROM_MATH = "sqrt cbrt exp log2 log10 asin acos atan floor ceil radians degrees"
_OF_ONE: dict[str, Callable[..., Value | int]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    **{name: _trigonometric(getattr(math, name)) for name in ("sin", "cos", "tan")},
    "ln": math.log,
    "abs": abs,
    "factorial": lambda n: math.factorial(_small(n)),
    "percent": lambda n: Percent(Fraction(n) / 100),
}
_OF_SEVERAL: dict[str, Callable[..., Value | int]] = {
    "log": lambda value, base=10: math.log(value, base),
    "pow": _power,
    "round": _round,
    "gcd": lambda *values: math.gcd(*map(_whole, values)),
    "lcm": lambda *values: math.lcm(*map(_whole, values)),
    "comb": lambda n, k: math.comb(_whole(n), _small(k)),
    "perm": lambda n, k: math.perm(_whole(n), _small(k)),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    **{name: _of_all(getattr(statistics, name)) for name in _STATISTICS.split()},
    "average": _of_all(statistics.mean),
    "mode": _mode,
    "percent_of": lambda part, whole: Percent(part / whole),
    "change": _change,
    "percent_change": _change,
    "cagr": lambda first, last, years: Percent(_power(last / first, 1 / years) - 1),
    "simple_interest": _simple_interest,
    "compound": _compound,
    "monthly_deposits": _monthly_deposits,
    "loan_payment": _loan_payment,
    "loan_interest": lambda loan, rate, years: Money(_loan_payment(loan, rate, years) * years * 12 - loan),
}
FUNCTIONS = _OF_ONE | _OF_SEVERAL
_CONSTANTS: dict[str, Value] = {"pi": math.pi, "e": math.e}
_OPERATORS: dict[type, Callable[[Value, Value], Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
}

_N = r"\d+(?:\.\d+)?"
_SYMBOLS = str.maketrans(
    {
        "×": "*",
        "·": "*",
        "÷": "/",
        "−": "-",
        "–": "-",
        "^": "**",
        "²": "**2",
        "³": "**3",
        "π": "pi",
        "[": "(",
        "]": ")",
        "\n": " ",
    }
)
_NAMES = {
    **dict.fromkeys(["dollars", "dollar", "euros", "euro", "won", "원", "달러"], ""),
    **dict.fromkeys(["percent", "per cent", "퍼센트", "프로"], "%"),
    **dict.fromkeys(["plus", "더하기"], "+"),
    **dict.fromkeys(["minus", "빼기"], "-"),
    **dict.fromkeys(["times", "multiplied by", "곱하기"], "*"),
    **dict.fromkeys(["divided by", "나누기"], " /"),
    **dict.fromkeys(["the square root of", "square root of", "루트"], "√"),
    **{"to the power of": " **", "squared": "**2", "cubed": "**3", "degrees": "°"},
}
_NAME = re.compile(rf"(?<![a-z_])(?!percent\(|degrees\()(?:{'|'.join(_NAMES)})(?![a-z_])")
# Applied in order, once every number is in plain digits and every name is its sign.
_NOTATION = (
    (r"[$€£₩¥]|\bmath\.", ""),
    (r"(?<=[\d)%])\s*x\s*(?=[\d(])", "*"),
    (rf"√\s*({_N})", r"sqrt(\1)"),
    (r"√", "sqrt"),
    (r"^half of\b", "1/2 *"),
    (rf"\b({'|'.join(_OF_ONE)}) of ({_N})$", r"\1(\2)"),
    (rf"(?<=, )({_N}) (years|months)(?=[,)])", r"\2=\1"),
    (rf"({_N})\s?°", r"radians(\1)"),
    (r"(?<![\d.])(\d+)!", r"factorial(\1)"),
    (rf"({_N})\s?% off\b", r"(1 - \1%) *"),
    (rf"({_N})\s?%(?!\s*[\d(])", r"percent(\1)"),
    (r"\bmod\b", "%"),
    (r"\bof\b|의(?=\s*percent)", "*"),
    (r"(?<![\w.])0+(?=\d)", ""),
    (rf"((?<![\w.]){_N}|\))\s*(?=\(|pi\b|sqrt\b)|(\d)(?=[a-z]\b(?![+-]\d)|[a-df-z]\b)", r"\1\2*"),
)


def plain(number: Decimal, *, commas: bool = False) -> str:
    text = f"{number:,f}" if commas else f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _to_python(text: str) -> str:
    text = _NAME.sub(lambda name: _NAMES[name[0]], text.lower())
    text = re.sub(r"(÷|\s/|√|\s\*\*)\s?(\d+/\d+)(?![\d.,/])", r"\1 (\2)", text)
    text = re.sub(r"(?<!\d)\.(?=\d)", "0.", text.translate(_SYMBOLS))
    # "gcd(120,180)" has two numbers; "max(1,200, 900)" sets its own apart with a space.
    text = re.sub(
        rf"\b(?:{'|'.join(_OF_SEVERAL)})\([^()]*\)",
        lambda call: call[0] if ", " in call[0] else call[0].replace(",", ", "),
        text,
    )
    text = re.sub(r"(?<![\d./])(\d+) (\d+/\d+)", r"(\1 + \2)", text)
    text = re.sub(r"(/\d+\)?) (?=thousand|[mb]illion|trillion)", r"\1 * 1 ", text)
    for number in reversed(find_numbers(text)):
        if not re.fullmatch(_N, text[number.start : number.end]):
            text = text[: number.start] + plain(number.value) + text[number.end :]
    for pattern, replacement in _NOTATION:
        text = re.sub(pattern, replacement, text)
    return text.strip()


def calculate(text: str, names: Mapping[str, Value] | None = None) -> Value:
    """The value of a sum. Raises `NotArithmetic` for words, and `ToolError` for a sum that has no value."""
    if len(text) > MAX_CHARS:
        raise NotArithmetic(f"The calculator takes sums of up to {MAX_CHARS:,} characters.")
    if re.search(r"\b\d{4}-[01]\d-[0-3]\d\b|\b\d\d?/\d\d?/(?:19|20)\d\d\b", text):
        raise NotArithmetic("The calculator takes no dates. The today tool counts the days between two.")
    if re.search(r"\([^() ]*\b\d\d?,\d{3},\d\d?,\d{3}\b[^() ]*\)", text):
        raise ToolError("Put a space after each comma between two numbers: mean(1,200, 1,500).")
    source = _to_python(text)
    try:
        if re.search(r"\d(?:and|else|for|i[fns]|not|or)", source):  # Python would print a warning about it
            raise SyntaxError
        return _evaluate(ast.parse(source, mode="eval").body, source, {**_CONSTANTS, **(names or {})})
    except (SyntaxError, RecursionError):
        raise NotArithmetic(f"The calculator cannot read {text!r}. Write it like (12 + 3) * 4^2.") from None
    except ZeroDivisionError:
        raise ToolError(f"{text} divides by zero.") from None
    except OverflowError:
        raise ToolError(_TOO_LARGE) from None
    except TypeError:
        raise ToolError(f"A function in {text} has too many or too few numbers.") from None
    except ValueError as error:
        raise ToolError(f"{text} has no real value: {error}.") from None


def _evaluate(node: ast.expr, source: str, names: Mapping[str, Value]) -> Value:
    result: Value | int
    match node:
        case ast.Constant(value=int() | float()):
            digits = ast.get_source_segment(source, node) or ""
            if not re.fullmatch(r"[\d.]+(?:e[+-]?\d{1,4})?", digits):
                raise SyntaxError
            result = Fraction(digits)
        case ast.Name(id=name) if name in names:
            result = names[name]
        case ast.Name(id=name):
            raise ToolError(f"The calculator does not know {name!r}. Put a number in its place.")
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            operand = _evaluate(node.operand, source, names)
            result = type(operand)(-operand) if isinstance(node.op, ast.USub) else operand
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            result = _combine(op, _evaluate(node.left, source, names), _evaluate(node.right, source, names))
        case ast.Call(func=ast.Name(id=name)):
            if name not in FUNCTIONS:
                raise ToolError(f"The calculator has no function {name!r}. It has {', '.join(FUNCTIONS)}.")
            listed = [item for given in node.args for item in getattr(given, "elts", [given])]
            named = {str(given.arg): _evaluate(given.value, source, names) for given in node.keywords}
            if "months" in named:
                named["years"] = named.get("years", 0) + named.pop("months") / 12
            result = FUNCTIONS[name](*(_evaluate(item, source, names) for item in listed), **named)
        case _:
            raise SyntaxError
    ratio = Fraction(result)  # an infinite float overflows here
    if abs(ratio.numerator) // ratio.denominator >= 10**MAX_DIGITS or ratio.denominator > 10 ** (
        3 * MAX_DIGITS
    ):
        raise OverflowError
    return ratio if isinstance(result, int) else result


def _combine(op: ast.operator, left: Value, right: Value) -> Value:
    apply = _OPERATORS[type(op)]
    if isinstance(op, ast.Add | ast.Sub) and isinstance(right, Percent):
        if isinstance(left, Percent):
            return Percent(apply(left, right))
        if not -1 <= left <= 1:
            return apply(left, left * right)  # as on a desk calculator, 80 + 10% is 88
    return apply(left, right)


def show(value: Value) -> str:
    """Exact where the digits end; otherwise to six decimals, and percentages and money to two."""
    if isinstance(value, Percent):
        return _digits(value * 100, places=2, significant=3) + "%"
    if isinstance(value, Money):
        return _digits(value, places=2, significant=4)
    return _digits(value, places=6, significant=6)


def _digits(value: Value, places: int, significant: int) -> str:
    if isinstance(value, float) and (abs(value) >= 1e15 or 0 < abs(value) < 1e-9):
        return f"{value:.10g}"
    ratio = Fraction(f"{value:.14g}") if isinstance(value, float) else value
    context = Context(prec=2 * MAX_DIGITS)
    number = context.divide(ratio.numerator, ratio.denominator)
    if isinstance(value, Fraction) and 10**12 % ratio.denominator == 0:
        return plain(number)
    if number.adjusted() < -9:
        return f"{number.normalize(Context(prec=10)):g}"
    last_place = min(-places, number.adjusted() - significant + 1)
    return plain(number.quantize(Decimal(1).scaleb(last_place), context=context))


def solve_linear(left: str, right: str, unknown: str) -> Value | None:
    """The value of `unknown` that makes the sides equal, if the equation is linear in it."""

    def gap(guess: Value) -> Value:
        return calculate(left, {unknown: guess}) - calculate(right, {unknown: guess})

    first, second, far = (gap(Fraction(guess)) for guess in (101, 102, -899))
    slope = second - first
    if not slope or far != first - 1000 * slope:
        return None
    root = 101 - first / slope
    return None if gap(root) else root

"""Formulas as a person would type them: "x^2 + (a + b)/2"."""

import re
from html.entities import name2codepoint

from lxml.html import HtmlElement

from question_answering.files.readers.text import clean

_SIGNS = {"cdot": "·", "leq": "≤", "geq": "≥", "neq": "≠", "approx": "≈", "pm": "±", "infty": "∞"}
_SIGNS |= {"sqrt": "√", "to": "→", "in": "∈", "ldots": "…", "dots": "…", "cdots": "…", "sim": "~"}
_STYLING = re.compile(
    r"\\(?:(?:display|text|script)style|math[a-z]+|text[a-z]*|operatorname|boldsymbol|left|right|q?quad)\b"
    r"|\\(?:begin|end)\{\w+\*?\}|\\[,;:! \\]|&"
)


def write_out_formulas(tree: HtmlElement) -> None:
    for element in tree.xpath(".//*[contains(@class,'mwe-math-element')]|.//math"):
        math = next(element.iter("math"), None)
        latex = "".join(element.xpath(".//img/@alt")) or element.text_content().strip(" $")
        text = _from_latex(latex) if math is None else _from_mathml(math)
        element.clear(keep_tail=True)
        element.tag, element.text = "span", text


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w.]*|.|\([^()]*\)", text) else f"({text})"


def _from_mathml(element: HtmlElement) -> str:
    if not isinstance(element.tag, str) or element.tag.startswith("annotation"):
        return ""
    spaced = [_from_mathml(child) for child in element]
    parts = [part.strip() for part in spaced]
    match element.tag, parts:
        case "mo", []:
            sign = clean(element.text or "")
            return f" {sign} " if sign and sign in "=+−<>≤≥≠≈∈⟺→" else sign
        case "mspace", _:
            return " "
        case "msup", [base, power]:
            return f"{base}^{_grouped(power)}"
        case (("msub" | "munder"), [base, index]):
            return f"{base}_{_grouped(index)} "
        case (("msubsup" | "munderover"), [base, index, power]):
            return f"{base}_{_grouped(index)}^{_grouped(power)} "
        case "mover", [base, mark]:
            return _grouped(base) + mark
        case "mfrac", [above, below]:
            return f"{_grouped(above)}/{_grouped(below)} "
        case "msqrt", _:
            return "√" + _grouped("".join(parts))
        case "mroot", [base, degree]:
            return f"{_grouped(base)}^(1/{degree})"
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return " ".join(parts)
    return ("" if len(element) else re.sub(r"\s+", " ", element.text or "")) + "".join(spaced)


def _from_latex(latex: str) -> str:
    def sign(command: re.Match[str]) -> str:
        name = command[1].removeprefix("var")
        return _SIGNS.get(name) or (chr(name2codepoint[name]) if name in name2codepoint else f" {name} ")

    text, changed = re.sub(r"\\(?![dt]?frac)([A-Za-z]+)", sign, _STYLING.sub(" ", latex)), 1
    while changed:  # from the innermost braces outwards
        text, changed = re.subn(
            r"\\[dt]?frac\s*\{([^{}]*)\}\s*\{([^{}]*)\}",
            lambda found: f"{_grouped(found[1].strip())}/{_grouped(found[2].strip())}",
            text,
        )
        if not changed:
            text, changed = re.subn(
                r"([_^]|√)\s*\{([^{}]*)\}", lambda found: f"{found[1]}{_grouped(found[2].strip())}", text
            )
    return clean(re.sub(r"[{}\\]", "", text))

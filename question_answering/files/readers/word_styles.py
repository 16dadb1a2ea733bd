"""What a Word paragraph's style and list put in front of its text: a heading's mark, and its number."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from question_answering.files.readers.captions import CAPTION
from question_answering.files.readers.numbering import Level, next_label

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKS = {"heading": "## ", "title": "## ", "caption": CAPTION}  # by the first word of a style's name
_NUMERALS = {"lowerLetter": "letter", "upperLetter": "LETTER", "lowerRoman": "roman", "upperRoman": "ROMAN"}
_NUMERALS |= {"decimalEnclosedCircle": "circled", "decimalZero": "padded"}
_DEEPEST_STYLE = 20  # styles can be based on each other in a ring


def value(element: Any, path: str) -> str:
    found = element.find("/".join(W + name for name in path.split("/")))
    return "" if found is None else found.get(f"{W}val", "true")


class Styles:
    """Ask for each paragraph's number once, in the order of the document."""

    def __init__(self, styles: Any, numbering: Any) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in styles.iterfind(f"{W}style")}
        self._lists = {one.get(f"{W}numId"): one for one in numbering.iterfind(f"{W}num")}
        rules = numbering.findall(f"{W}abstractNum")
        self._rules = {rule.get(f"{W}abstractNumId"): rule for rule in rules}
        self._shared = {value(rule, "styleLink"): rule for rule in rules if value(rule, "styleLink")}
        self._counts: dict[Any, dict[int, int]] = defaultdict(dict)  # lists of one rule count on together
        self._begun: set[tuple[str, int]] = set()

    def _lineage(self, paragraph: Any) -> Iterator[Any]:
        yield paragraph
        name = value(paragraph, "pPr/pStyle")
        for _ in range(_DEEPEST_STYLE):
            if name not in self._styles:
                return
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")

    def _inherited(self, paragraph: Any, path: str) -> str:
        return next(filter(None, (value(owner, path) for owner in self._lineage(paragraph))), "")

    def mark(self, paragraph: Any) -> str:
        named = _MARKS.get(self._inherited(paragraph, "name").split(" ")[0].lower())
        return named or ("" if self._inherited(paragraph, "pPr/outlineLvl") in ("", "9") else "## ")

    def number(self, paragraph: Any) -> str:
        one = self._lists.get(name := self._inherited(paragraph, "pPr/numPr/numId"))
        if one is None or (rule := self._rules.get(value(one, "abstractNumId"))) is None:
            return ""
        rule = self._shared.get(value(rule, "numStyleLink"), rule)
        found = {
            int(level.get(f"{W}ilvl", 0)): level for level in (*rule.iter(f"{W}lvl"), *one.iter(f"{W}lvl"))
        }
        style = value(paragraph, "pPr/pStyle")
        tied = [depth for depth, level in found.items() if style and value(level, "pStyle") == style]
        own, inherited = value(paragraph, "pPr/numPr/ilvl"), self._inherited(paragraph, "pPr/numPr/ilvl")
        depth = int(own) if own else tied[0] if tied else int(inherited or 0)
        if (name, depth) not in self._begun:
            self._begun.add((name, depth))
            if (restart := one.find(f"{W}lvlOverride[@{W}ilvl='{depth}']/{W}startOverride")) is not None:
                self._counts[rule][depth] = int(restart.get(f"{W}val")) - 1
        return next_label({key: _level(level) for key, level in found.items()}, self._counts[rule], depth)


def _level(element: Any) -> Level:
    style = value(element, "numFmt")
    pattern = "" if style == "bullet" else value(element, "lvlText")
    start, digits_only = int(value(element, "start") or 0), value(element, "isLgl") in ("true", "1")
    return Level(pattern, _NUMERALS.get(style, style), start, digits_only)

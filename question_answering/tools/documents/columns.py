"""A table's columns, with their numbers read however they were written."""

import calendar
import operator
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice

from question_answering.evidence.words import fold
from question_answering.files.readers.sheets import Table

FEW_VALUES = 12
_SAMPLE = 2000
_BLANK = {"", "-", "–", "—", ".", "?", "na", "n/a", "#n/a", "nan", "null"}
_YES_NO = [
    ("1", "0"),
    ("yes", "no"),
    ("y", "n"),
    ("true", "false"),
    ("o", "x"),
    ("예", "아니오"),
    ("예", "아니요"),
]
_AMOUNT = re.compile(
    r"(?P<sign>[-−(]?) ?(?P<before>[$€£₩¥\\]|USD|EUR"
    r"|KRW)? ?(?P<inner>[-+−]?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)"
    r"(?P<power>[eE][-+]?\d{1,3})? ?(?P<after>[%$€£원명개건세]|USD|EUR|KRW|kg|km|cm)?\)?(?P<trailing>-?)"
)
_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:(?:,\d\d)*[,' ]\d{3})+|\d*)(?:\.\d+)?")
_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[.' ]\d{3})+|\d*)(?:,\d+)?")
_YEAR_FIRST = re.compile(r"((?:19|20)\d\d)(?:[-/]|\. ?|년 ?)(\d\d?)(?:[-/.월]|$)")
_YEAR_LAST = re.compile(
    r"(?:(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]"
    r"|(?:\d\d?[ -])?(?P<name>[A-Za-z]{3})[a-z]*[ -](?:\d\d?, )?)(?P<year>(?:19|20)\d\d)\b"
)
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
LABEL = re.compile(r"(?:\b|_)(?i:id|no|year)\b|[a-z]I[dD]$|번호|연도")
_PEOPLE = re.compile(
    r"(?:^|full|person|\brep|seller|agent|owner|manager|employee|staff|student|customer|client|member|user|payer)"
    r"(?:[ _]?name)?$(?<=.)|\bby$|^이름$|성명|담당|사원|직원|판매자|작성자|학생|고객명?$",
    re.IGNORECASE,
)
_COMPARISONS = {
    ">": operator.gt,
    "≥": operator.ge,
    "<": operator.lt,
    "≤": operator.le,
    "=": operator.eq,
    "≠": operator.ne,
}


class Column:
    def __init__(self, name: str, cells: list[str], table: Table, part_of_date: str = "") -> None:
        self.name, self.table, self.part_of_date = name, table, part_of_date
        spelling: dict[str, str] = dict.fromkeys(_BLANK, "")  # "Seoul" and "SEOUL" are one value
        same = {cell: spelling.setdefault(fold(cell), cell) for cell in dict.fromkeys(cells)}
        if not self._mostly_amounts(cells) and "NA" in same:
            same["NA"] = "NA"  # among words it may be North America
        self.cells = [same[cell] for cell in cells]
        self.values = Counter(filter(None, self.cells))

    @staticmethod
    def _mostly_amounts(cells: list[str]) -> bool:
        sample = [cell for cell in cells[:: len(cells) // 500 + 1] if cell.lower() not in _BLANK]
        return sum(bool(_AMOUNT.fullmatch(cell)) for cell in sample) * 2 > len(sample)

    @cached_property
    def _amounts(self) -> dict[str, re.Match[str]]:
        found = {
            value: _AMOUNT.fullmatch(unicodedata.normalize("NFKC", value))
            for value in self.values
            if self._is_amounts
        }
        return {value: match for value, match in found.items() if match}

    @cached_property
    def _is_amounts(self) -> bool:
        return self._mostly_amounts(self.cells)

    @cached_property
    def _style(self) -> re.Pattern[str] | None:
        """Whether the point or the comma marks decimals; None if the file does not show which."""
        stored = self.table.stored
        digits = [match["digits"] for value, match in self._amounts.items() if value not in stored]
        style = _likelier_style(digits)
        if style or self.table.delimiter == "," or not any("." in text or "," in text for text in digits):
            return style or _POINT
        others = (
            _AMOUNT.fullmatch(cell) for row in self.table.rows[:2000] for cell in row if cell not in stored
        )
        style = _likelier_style([match["digits"] for match in others if match])
        return style or (None if self.table.delimiter == ";" else _POINT)

    @property
    def ambiguous(self) -> str:
        return "" if self._style else next(value for value in self._amounts if "." in value or "," in value)

    @cached_property
    def numbers(self) -> dict[str, Decimal]:
        found = {}
        for value, match in self._amounts.items():
            style = _POINT if value in self.table.stored else self._style or _POINT
            if style.fullmatch(match["digits"]):
                digits = re.sub("[,' ]" if style is _POINT else "[.' ]", "", match["digits"]).replace(
                    ",", "."
                )
                negative = match["sign"] or match["trailing"] or match["inner"] in ("-", "−")
                found[value] = Decimal(("-" if negative else "") + digits + (match["power"] or ""))
        return found

    @property
    def units(self) -> list[str]:
        return sorted({match["before"] or match["after"] for match in self._amounts.values()} - {None})

    @cached_property
    def is_numeric(self) -> bool:
        if len(self.values) > _SAMPLE:  # most columns are never summed, so not every cell is worth parsing
            filled = list(filter(None, self.cells))
            return Column(self.name, filled[:: len(filled) // _SAMPLE + 1], self.table).is_numeric
        return sum(self.values[value] for value in self.numbers) * 2 > self.values.total()

    @cached_property
    def is_label(self) -> bool:
        """It names rows, so its numbers are not amounts."""
        sample = list(islice(self.values, _SAMPLE))
        codes = sum(bool(re.match(r"[A-Z].*\d", value)) and not _AMOUNT.fullmatch(value) for value in sample)
        return bool(self.part_of_date or LABEL.search(self.name)) or codes > max(2, len(sample) / 10)

    @property
    def is_amount(self) -> bool:
        return self.is_numeric and not self.is_label

    @property
    def is_graded(self) -> bool:
        """Its few numbers stand for kinds, as those of a class do."""
        few = len(self.values) <= min(FEW_VALUES, len(self.cells) / 10)
        return few and not re.search("[^s]s$|qty|quantity|count|수량", self.name.lower())

    @property
    def is_repeated(self) -> bool:
        """Its values recur, and not just as namesakes do."""
        return len(self.values) < 0.9 * len(self.cells)

    @property
    def is_people(self) -> bool:
        return bool(_PEOPLE.search(self.name)) and not self.is_numeric

    @cached_property
    def yes_and_no(self) -> tuple[str, ...]:
        spelled = {value.lower(): value for value in self.values} if len(self.values) == 2 else {}
        return next(
            (tuple(spelled[word] for word in pair) for pair in _YES_NO if set(pair) == set(spelled)), ()
        )


def _likelier_style(digits: list[str]) -> re.Pattern[str] | None:
    point, comma = (sum(bool(style.fullmatch(text)) for text in digits) for style in (_POINT, _COMMA))
    return None if point == comma else _POINT if point > comma else _COMMA


def columns_of(table: Table) -> list[Column]:
    """Its own, and the year and month of its first column of dates."""
    columns = [Column(name, [row[i] for row in table.rows], table) for i, name in enumerate(table.header)]
    for column in columns:
        if column.values and _year_and_month(next(iter(column.values)))[0]:
            place = _month_place(column)
            dates = {value: _year_and_month(value, place) for value in ["", *column.values]}
            for index, part in enumerate(("year", "month")):
                cells = [dates[cell][index] for cell in column.cells]
                if any(cells) and not any(other.name.lower() == part for other in columns):
                    columns.append(Column(f"{part} of {column.name}", cells, table, part))
            break
    return columns


def _month_place(column: Column) -> str:
    """01/02/2024 has no month that we could be sure of, unless another date's day is past 12."""
    dates = [found for value in column.values if (found := _YEAR_LAST.match(value)) and found["first"]]
    possible = [place for place in ("first", "second") if all(int(date[place]) <= 12 for date in dates)]
    return possible[0] if len(possible) == 1 else ""


def _year_and_month(text: str, place: str = "") -> tuple[str, str]:
    if found := _YEAR_FIRST.match(text):
        return (
            (found[1], f"{found[1]}-{int(found[2]):02}")
            if 1 <= int(found[2]) <= 12 and len(text) > 6
            else ("", "")
        )
    if found := _YEAR_LAST.match(text):
        month = _MONTHS.get(found["name"].lower()) if found["name"] else place and int(found[place])
        return found["year"], f"{found['year']}-{month:02}" if month else ""
    return "", ""


@dataclass(frozen=True, slots=True)
class Condition:
    column: Column
    sign: str
    wanted: tuple[str, ...] | Decimal  # any of these values ("" is blank), or a number

    def test(self, row: int) -> bool | None:
        """None where the cell does not say."""
        cell = self.column.cells[row]
        if isinstance(self.wanted, tuple):
            return (cell in self.wanted) == (self.sign == "=") if cell or "" in self.wanted else None
        number = self.column.numbers.get(cell)
        return None if number is None else _COMPARISONS[self.sign](number, self.wanted)

    def __str__(self) -> str:
        wanted = (
            " / ".join(v or "blank" for v in self.wanted) if isinstance(self.wanted, tuple) else self.wanted
        )
        return f"{self.column.name} {self.sign} {wanted}"

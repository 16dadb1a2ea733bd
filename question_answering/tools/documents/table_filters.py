"""The conditions that a question puts on a table's rows."""

import calendar
import re
from decimal import Decimal

from question_answering.evidence.numbers import find_numbers
from question_answering.evidence.words import STOP_WORDS, plain, terms, without_particle
from question_answering.tools.documents.columns import FEW_VALUES, LABEL, Column, Condition
from question_answering.tools.documents.table_asides import ASIDE
from question_answering.tools.documents.table_words import (
    OPERATION,
    Mention,
    Unclear,
    Words,
    columns_like,
    is_like,
    synonyms,
)
from question_answering.tools.documents.wording import say

_NOT_BEFORE = re.compile(
    r"(?:\b(?:not|non|except|exclud(?:e|ing)|without|outside|other than)|n['’]t)\W"
    r"(?:(?:in|from|of|for|an?|the|have|any) )*$",
    re.IGNORECASE,
)
_NOT_AFTER = re.compile(r"\w{0,2} ?(?:제외|빼고|아닌|않|못|없)\w*")
_HAS = re.compile(r"\b(?:with|have|has|had|without) (?:an? |any )?$|\bno $", re.IGNORECASE)
_MINE = re.compile(
    r"\bmy\b(?! (?:\w+ )?(?:file|table|\w*sheet|csv|data))|\b(?:mine|by me|(?:did|do|have|was|am) I)\b"
    r"|\bI (?:sold|made|earned|spent|paid|scored|got)\b|\b(?:[내제]가?|[나저][의는])\b(?! (?:파일|엑셀|시트|올린|[줘주봐]))",
    re.IGNORECASE,
)
BLANK = re.compile(r"\b(?:missing|blank|empty|unknown)\b|결측\w*|빈 ?[칸값]?|비어", re.IGNORECASE)
_SIGNS = (  # (sign, the words before a number, the words after it)
    (
        "≥",
        r"at least|no less than|since|>=|≥",
        r"or (?:more|older|above|over|higher|later)|and (?:over|above|older|up)|이상|이후|부터",
    ),
    (
        "≤",
        r"at most|no more than|up to|until|<=|≤",
        r"or (?:less|fewer|younger|below|under|lower)|and (?:under|below)|이하|까지",
    ),
    (
        ">",
        r"(?:more|greater|higher|larger|older|longer) than|over|above|after|exceed\w*|>",
        r"초과\w*|[을를이가]? ?넘\w*|보다 (?:큰|많|높)\w*",
    ),
    (
        "<",
        r"(?:less|fewer|lower|smaller|younger|cheaper) than|under|below|before|<",
        r"미만|[이가]? ?안 ?되는|이전|보다 (?:작|적|낮)\w*",
    ),
)
_PEOPLE = re.compile(
    r"\b(?:people|passengers|men|women|those|staff|employees|students)(?: were| are)? $", re.IGNORECASE
)
_OPPOSITE = {"=": "≠", "≠": "=", ">": "≤", "<": "≥", "≥": "<", "≤": ">"}
_UNIT = re.compile(r"st|nd|rd|th|%|[세살원명개점]|년도?|달러| dollars| points| years?(?: old)?")
_PERIOD = re.compile(
    rf"\b(?P<name>{'|'.join(calendar.month_name[1:])})\b|(?P<month>\d\d?)월"
    r"|(?i:\bQ(?=[1-4]\b)|(?=\d ?분기)|\b(?=\w+ quarter))(?P<quarter>[1-4]|first|second|third|fourth)"
    r"(?:\w\w(?= q))?(?: quarter| ?분기)?|(?P<half>[상하](?=반기)|(?:first|second)(?= half))(?:반기| half)"
)
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


class Filters(Words):
    def __init__(self, question: str, columns: list[Column], subject: str, asked: str = "") -> None:
        super().__init__(question, columns, asked)
        self.subject = subject  # the names of the file and sheet, which say what a row is
        self.found: list[tuple[int, Condition]] = []  # each with its place in the question

    def _require(
        self, start: int, end: int, column: Column, sign: str, wanted: tuple[str, ...] | Decimal
    ) -> None:
        before, after = _NOT_BEFORE.search(self.text[:start]), _NOT_AFTER.match(self.text, end)
        self._use(before.start() if before else start, after.end() if after else end)
        if (before or after) and isinstance(wanted, tuple) and set(wanted) < set(column.yes_and_no):
            wanted = tuple(set(column.yes_and_no) - set(wanted))
        elif before or after:
            sign = _OPPOSITE[sign]
        self.found.append((start, Condition(column, sign, wanted)))

    def own_words_blanked(self) -> str:
        self._full_names()
        self._values()
        return self.rest

    def _values(self) -> None:
        words = list(re.finditer(r"[^\W_]+", self.rest))
        asked = set(terms(self.rest))
        known: dict[str, list[tuple[Column, str]]] = {}
        for column in self.columns:
            for value in (
                column.values
                if not column.is_numeric and not column.part_of_date and len(column.values) <= 50_000
                else ()
            ):
                if len(value) < 80 and asked.issuperset(terms(value)):
                    known.setdefault(plain(value), []).append((column, value))
        for size in range(8, 0, -1):
            for first, last in zip(words, words[size - 1 :], strict=False):
                phrase = plain(self.rest[first.start() : last.end()])
                forms = (
                    phrase,
                    phrase.removesuffix("s"),
                    without_particle(phrase),
                    re.sub("(?:인|만|이고|이랑|이면서)$", "", phrase),
                )
                holders = next((known[form] for form in forms if form in known), [])
                beside = [
                    m
                    for m in self.mentions
                    if self._adjoins(m.end, first.start()) or self._adjoins(last.end(), m.start)
                ]
                pairs = [(m, value) for m in beside for column, value in holders if column is m.column]
                if self.rest[first.start()] == " " or self.rest[last.end() - 1] == " " or not holders:
                    continue
                if pairs and (phrase not in STOP_WORDS or pairs[0][0].end <= first.start()):
                    self.mentions.remove(pairs[0][0])
                    holders = [(pairs[0][0].column, pairs[0][1])]
                elif (phrase in STOP_WORDS and not (first[0].isupper() and len(phrase) > 1)) or (
                    len(phrase) < 2 and phrase.isascii() and not first[0].isupper()
                ):
                    continue
                self._require(first.start(), last.end(), holders[0][0], "=", (holders[0][1],))

    def _periods(self, month: Column) -> None:
        for found in _PERIOD.finditer(self.rest):
            months = "|".join(map(str, _months_of(found)))
            values = tuple(sorted(v for v in month.values if re.search(rf"(?:^|-)0?(?:{months})$", v)))
            opens_range = re.search(
                r"(?:before|after|since|until|between|from|to) (?:the )?$", self.text[: found.start()]
            )
            if not values or opens_range or re.match(r" ?[~–-]|에서 \d", self.text[found.end() :]):
                raise Unclear(found[0])
            self._require(*found.span(), month, "=", values)

    def _numbers(self) -> None:
        dates = {column.part_of_date or column.name.lower(): column for column in self.columns}
        if "month" in dates:
            self._periods(dates["month"])
        spans = [(n.start, n.end, n.value) for n in find_numbers(self.rest)]
        spans += [
            (*f.span(), Decimal(_ORDINALS.index(f[0].lower()) + 1))
            for f in re.finditer(rf"(?i)\b(?:{'|'.join(_ORDINALS)})\b", self.rest)
        ]
        column, in_range = None, False
        previous_end = 0
        for start, end, value in sorted(spans):
            if re.search(r"(?:^|\s)[-−]$", self.text[:start]):
                start, value = start - 1, -value
            if unit := _UNIT.match(self.text, end):
                end = unit.end()
            sign, start, end = self._comparison(start, end)
            if in_range and column:
                self._require(start, end, column, "≤", value)
                in_range = False
                continue
            if opening := re.search(r"\bbetween \W?$|\bfrom (?=$)", self.text[:start]):
                in_range = bool(re.match(r" (?:and|to) \W?\d", self.text[end:]))
                sign, start = "≥" if in_range else sign, opening.start()
            near = self._beside(start, end, sign)
            is_year = 1900 <= value <= 2100 and "," not in self.text[start:end] and "year" in dates
            near = [
                m
                for m in near
                if str(value) in m.column.numbers or sign != "=" or not self.text[m.end : start].strip(" =")
            ]
            if is_year and not (
                near and re.search(r"[<>]|than|over|under|above|below|이[상하]", self.text[start:end])
            ):
                column = dates["year"]
            elif (paid := self._by_verb(start, end)) and not any(m.start >= end for m in near):
                column = paid
            elif near:
                column = near[0].column
                if not re.search(rf"(?:{OPERATION.pattern}) $", self.text[: near[0].start], re.IGNORECASE):
                    self.mentions.remove(near[0])
            elif not (column and re.fullmatch(r"\W*(?:and|or|but|vs)?\W*", self.text[previous_end:start])):
                column = self._compared(start, end, sign)
            self._require(start, end, column, sign, value)
            previous_end = end

    def _comparison(self, start: int, end: int) -> tuple[str, int, int]:
        for sign, before, after in _SIGNS:
            if found := re.search(rf"(?<![a-z])(?:{before}) ?[$€£₩]?$", self.text[:start], re.IGNORECASE):
                return sign, found.start(), end
            if found := re.match(rf" ?(?:{after})", self.text[end:]):
                return sign, start, end + found.end()
        return "=", start, end

    def _beside(self, start: int, end: int, sign: str) -> list[Mention]:
        """The columns that a number may be about, nearest first."""
        found = []
        for mention in (m for m in self.mentions if m.column.is_numeric):
            column, leads = mention.column, self._adjoins(mention.end, start)
            if column.yes_and_no:
                fits = bool(re.fullmatch(r"(?: is|[ =:])+[01]", self.text[mention.end : end]))
            elif column.is_label and sign != "=":  # "passengers over 50" is not about PassengerId
                fits = leads and bool(LABEL.search(self.text[mention.start : mention.end]))
            else:
                fits = self._adjoins(end, mention.start) or (
                    leads and self.text[start:end].lower() not in _ORDINALS
                )
            found += [mention] * fits
        return sorted(found, key=lambda m: max(start - m.end, m.start - end))

    def _by_verb(self, start: int, end: int) -> Column | None:
        """The rewording has taken "paid" out of "paid over 100"."""
        found = re.search(rf"\w+ (?:in )?{re.escape(self.text[start:end].strip())}", self.asked)
        return self._implied(found[0]) if found and found[0] not in self.text else None

    def _compared(self, start: int, end: int, sign: str) -> Column:
        """The column that a number is about, where the question does not name it."""
        words = self.text[start:end].strip()
        if re.search(r"older|younger|years?|[세살]", words):
            return self._age(words)
        if implied := self._implied(words):
            return implied
        if _PEOPLE.search(self.text[:start]) and re.fullmatch(r"(?:over|under) \d\d?", words):
            return self._age(words)
        if sign == "=":
            raise Unclear(words)
        return self._column_for(words, [column for column in self._amounts() if not column.yes_and_no])

    def _age(self, words: str) -> Column:
        return next(iter(columns_like("age", self._amounts())), None) or self._column_for(
            words, self._amounts()
        )

    def _blanks_and_flags(self) -> None:
        if (blank := BLANK.search(self.rest)) and self.mentions:
            nearest = min(self.mentions, key=lambda m: (m.column.is_label, abs(m.start - blank.start())))
            self.mentions.remove(nearest)
            self._require(*blank.span(), nearest.column, "=", ("",))
        for mention in self.mentions:
            column, start, end = mention.column, mention.start, mention.end
            has = _HAS.search(self.text[:start]) or re.match(r"[이가]? (?:있는|없)", self.text[end:])
            if column.yes_and_no:
                self._require(start, end, column, "=", column.yes_and_no[:1])
            elif has and "" in column.cells and not _says_none(column):
                lacks = has[0].lower() == "no "
                self._require(has.start() if lacks else start, end, column, "=" if lacks else "≠", ("",))

    def _own_rows(self) -> None:
        """Nothing says which of a table's people is the one who asks."""
        if mine := _MINE.search(re.sub(ASIDE, "", self.asked, flags=re.IGNORECASE)):
            if any(column.is_people for column in self.columns):
                raise Unclear(mine[0])
            self.meanings[mine[0]] = say("every_row")

    def _other_words(self) -> None:
        options: dict[str, tuple[Column, str]] = {}
        for column in self.columns:
            if column.yes_and_no:
                for name, value in zip((column.name, f"not {column.name}"), column.yes_and_no, strict=True):
                    options[name.lower()] = column, value
            elif not column.is_numeric and not column.part_of_date and len(column.values) <= FEW_VALUES:
                options = {value.lower(): (column, value) for value in column.values} | options
        for found in self._open_words():
            if self.rest[found.start()] == " ":  # the negation of the word before
                continue
            word = without_particle(found[0])
            # A lone letter stands for a word only in a short list of values, as M and F do.
            others = (other.replace("not-", "not ") for other in synonyms(found[0]))
            same = (o for o in others if o in options and (o[1:] or len(options[o][0].values) <= 3))
            choice = next(same, None)
            if not choice and any(is_like(form, self.subject) for form in (word, *synonyms(word))):
                self.meanings[word] = say("every_row")
                continue
            if not choice and not (word[0].isupper() and found.start() > 0):  # a name has no synonym
                choice = self._ask(word, [option for option in options if len(option) > 1])
            if not choice:  # it may be a filter, and a figure without it would be wrong
                raise Unclear(word if word[1:] else found[0])
            column, value = options[choice]
            self.meanings[word] = f"{column.name} = {value}"
            self._require(*found.span(), column, "=", (value,))
        if lost := re.search(r"\b(?:not|no|never|except|without)\b|n['’]t", self.rest, re.IGNORECASE):
            raise Unclear(self.text[lost.start() :].strip("?. "))


def _says_none(column: Column) -> bool:
    """Then a blank is not its only way to have none."""
    return 0 in column.numbers.values() or any(plain(v) in ("none", "no", "없음") for v in column.values)


def _months_of(period: re.Match[str]) -> range:
    text, size = period[str(period.lastgroup)], {"quarter": 3, "half": 6}.get(str(period.lastgroup), 1)
    lists = (_ORDINALS, ("상", "하"), calendar.month_name[1:])
    place = int(text) - 1 if text.isdigit() else next(names.index(text) for names in lists if text in names)
    return range(place * size + 1, (place + 1) * size + 1)
